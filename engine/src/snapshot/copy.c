#include "snapshot/copy.h"

static void copy_id_range(weft_id_tables to, weft_id_tables from, size_t first, size_t stop) {
  size_t slots = WEFT_MIN_OF(stop, from.slot_count);
  size_t families = WEFT_MIN_OF(stop, from.family_count);
  if (first < slots) {
    memcpy(to.slots + first, from.slots + first, (slots - first) * sizeof *to.slots);
  }
  if (first < families) {
    memcpy(to.families + first, from.families + first, (families - first) * sizeof *to.families);
  }
}

void weft_copy_ids(weft_id_tables to, weft_id_tables from) {
  if (!from.versions) {
    copy_id_range(to, from, 0, SIZE_MAX);
    return;
  }
  /* The table of families grows without a mark, since a family of zeros is the same as none. */
  if (to.family_count < from.family_count) {
    memset(to.families + to.family_count, 0,
           (from.family_count - to.family_count) * sizeof *to.families);
  }
  size_t known = weft_id_pages(to.slot_count);
  size_t pages = weft_id_pages(from.slot_count);
  for (size_t page = 0; page < pages; page++) {
    size_t first = page;
    for (; page < pages && (page >= known || to.versions[page] != from.versions[page]); page++) {
      to.versions[page] = from.versions[page];
    }
    copy_id_range(to, from, first * WEFT_ID_PAGE, page * WEFT_ID_PAGE);
  }
}

/* Releases the events numbered from `first` up to `stop`. */
static void release_events(weft_memory *memory, const weft_layout *layout,
                           const weft_declaration_state *queue, uint64_t first, uint64_t stop) {
  if (first < stop) {
    char *start = queue->data + (size_t)(queue->offset + first - queue->first) * layout->size;
    weft_heap_release(memory, layout, start, (size_t)(stop - first));
  }
}

static void copy_values(const weft_layout *layout, char *to, const char *from, size_t count) {
  memcpy(to, from, count * layout->size);
  weft_heap_share(layout, to, count);
}

void weft_copy_queue(weft_memory *memory, const weft_layout *layout, weft_declaration_state *to,
                     const weft_declaration_state *from, uint64_t agreed) {
  size_t size = layout->size;
  WEFT_ASSERT(to->room >= from->length);
  uint64_t kept_first = WEFT_MAX_OF(to->first, from->first);
  uint64_t kept_stop = WEFT_MIN_OF(agreed, WEFT_MIN_OF(weft_values_end(to), weft_values_end(from)));
  uint64_t offset = to->offset + from->first - to->first; /* huge if it would be negative */
  if (kept_first >= kept_stop || offset > to->room - from->length) {
    release_events(memory, layout, to, to->first, weft_values_end(to));
    kept_first = kept_stop = from->first;
    offset = 0;
  } else {
    release_events(memory, layout, to, to->first, kept_first);
    release_events(memory, layout, to, kept_stop, weft_values_end(to));
  }
  if (from->length > 0) {
    const char *source = weft_values_start(from, size);
    char *target = to->data + (size_t)offset * size;
    size_t resume = (size_t)(kept_stop - from->first);
    copy_values(layout, target, source, (size_t)(kept_first - from->first));
    copy_values(layout, target + resume * size, source + resume * size, from->length - resume);
  }
  to->offset = (uint32_t)offset;
  to->length = from->length;
  to->first = from->first;
}
