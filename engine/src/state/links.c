#include "state/links.h"

#include "base/error.h"
#include "base/hash.h"

static uint32_t *bucket_of(const weft_links *links, uint32_t source, uint32_t target) {
  uint64_t hash = weft_hash_word(links->totals.seed, (uint64_t)source << 32 | target);
  return &links->buckets.items[hash & (links->buckets.count - 1)];
}

uint32_t weft_links_find(const weft_links *links, uint32_t source, uint32_t target) {
  uint32_t record = links->totals.count > 0 ? *bucket_of(links, source, target) : 0;
  while (record && (links->records.items[record].ends[WEFT_SOURCE] != source ||
                    links->records.items[record].ends[WEFT_TARGET] != target)) {
    record = links->records.items[record].next;
  }
  return record;
}

static void enter_bucket(weft_links *links, uint32_t record) {
  weft_link *link = &links->records.items[record];
  uint32_t *bucket = bucket_of(links, link->ends[WEFT_SOURCE], link->ends[WEFT_TARGET]);
  link->next = *bucket;
  *bucket = record;
}

/* The seed comes from the clock, so that no save can be made to fill one bucket. */
static bool reserve_bucket(weft_memory *memory, weft_links *links) {
  if (links->totals.count < links->buckets.count) {
    return true;
  }
  size_t count = WEFT_MAX_OF(2 * links->buckets.count, (size_t)2);
  if (!WEFT_EXTEND(memory, links->buckets, count)) {
    return false;
  }
  memset(links->buckets.items, 0, count * sizeof *links->buckets.items);
  links->totals.seed = weft_clock_nanoseconds();
  for (uint32_t record = 1; record < links->records.count; record++) {
    if (links->records.items[record].ends[WEFT_SOURCE]) {
      enter_bucket(links, record);
    }
  }
  return true;
}

uint32_t weft_links_copy_list(const weft_links *links, uint32_t index, weft_end end,
                              weft_entity previous, weft_entity *others, uint32_t capacity) {
  const weft_link_list *list = weft_links_list(links, index, end);
  if (list->count == 0) {
    return 0;
  }
  const weft_entity *cells = links->cells.items + list->block;
  uint32_t place = list->first;
  uint32_t stop = list->stop;
  if (previous) {
    uint32_t record = weft_links_between(links, index, end, previous);
    place = links->records.items[record].places[end];
    if (!record || cells[place++] != previous) {
      return 0;
    }
  }
  uint32_t count = 0;
  if (capacity > 1 && stop - list->first == list->count) {
    count = WEFT_MIN_OF(stop - place, capacity);
    memcpy(others, cells + place, count * sizeof *others);
    return count;
  }
  for (; place < stop && count < capacity; place++) {
    if (cells[place]) {
      others[count++] = cells[place];
    }
  }
  return count;
}

weft_entity weft_links_previous(const weft_links *links, uint32_t index, weft_end end,
                                weft_entity other) {
  const weft_link_list *list = weft_links_list(links, index, end);
  uint32_t place = links->records.items[weft_links_between(links, index, end, other)].places[end];
  weft_entity previous = 0;
  while (!previous && place > list->first) {
    previous = links->cells.items[list->block + --place];
  }
  return previous;
}

/* The index's page must exist. */
static weft_link_list *list_of(weft_links *links, uint32_t index, weft_end end) {
  WEFT_ASSERT(links->pages.items[index / WEFT_LINK_PAGE]);
  return (weft_link_list *)weft_links_list(links, index, end);
}

static uint32_t capacity_of(const weft_link_list *list) {
  return list->count > 0 ? UINT32_C(1) << list->size_class : 0;
}

static bool reserve_cells(weft_memory *memory, weft_links *links, uint64_t more) {
  return links->cells.count + more < UINT32_MAX &&
         WEFT_RESERVE_MORE(memory, links->cells, (size_t)more);
}

/* There must be an unused block of that class, or room for a new one. */
static uint32_t take_block(weft_links *links, uint32_t size_class) {
  uint32_t *unused = &links->totals.unused_blocks[size_class];
  if (*unused) {
    uint32_t block = *unused - 1;
    *unused = (uint32_t)links->cells.items[block];
    return block;
  }
  links->cells.count += (size_t)1 << size_class;
  WEFT_ASSERT(links->cells.count <= links->cells.capacity);
  return (uint32_t)links->cells.count - (UINT32_C(1) << size_class);
}

static void give_block(weft_links *links, const weft_link_list *list) {
  uint32_t *unused = &links->totals.unused_blocks[list->size_class];
  links->cells.items[list->block] = *unused;
  *unused = list->block + 1;
}

/* Closes the holes of a list that is not empty, in its own block or in one of another class. */
static void pack(weft_links *links, uint32_t index, weft_end end, uint32_t size_class) {
  weft_link_list *list = list_of(links, index, end);
  uint32_t block = size_class == list->size_class ? list->block : take_block(links, size_class);
  uint32_t count = 0;
  for (uint32_t place = list->first; place < list->stop; place++) {
    weft_entity other = links->cells.items[list->block + place];
    if (other && place != count) {
      links->records.items[weft_links_between(links, index, end, other)].places[end] = count;
    }
    if (other) {
      links->cells.items[block + count++] = other;
    }
  }
  if (block != list->block) {
    give_block(links, list);
  }
  list->block = block;
  list->size_class = size_class & (WEFT_LIST_CLASSES - 1);
  list->first = 0;
  list->stop = count;
}

static bool reserve_page(weft_memory *memory, weft_links *links, uint32_t index) {
  size_t page = index / WEFT_LINK_PAGE;
  size_t first = links->lists.count;
  if (!WEFT_EXTEND(memory, links->pages, page + 1)) {
    return false;
  }
  if (!links->pages.items[page] &&
      WEFT_EXTEND(memory, links->lists, first + 2 * (size_t)WEFT_LINK_PAGE)) {
    links->pages.items[page] = (uint32_t)first + 1;
  }
  return links->pages.items[page] != 0;
}

/* The cells that one more entity in the list may take. */
static uint64_t growth_of(const weft_link_list *list) {
  return list->stop == capacity_of(list) ? WEFT_MAX_OF(UINT64_C(2) * list->stop, UINT64_C(1)) : 0;
}

bool weft_links_reserve_fields(weft_memory *memory, weft_links *links, const weft_layout *layout,
                               size_t records) {
  if (!layout || records <= links->fields.size / layout->size) {
    return true;
  }
  weft_scratch grown = {.size = links->fields.size};
  if (records > SIZE_MAX / 2 / layout->size ||
      !weft_scratch_reserve(memory, &grown, records * layout->size, layout->alignment)) {
    return false;
  }
  if (links->fields.data) {
    memcpy(grown.data, links->fields.data, links->fields.size);
  }
  weft_release_aligned(memory, links->fields.data);
  links->fields = grown;
  return true;
}

bool weft_links_reserve(weft_memory *memory, weft_links *links, const weft_layout *layout,
                        uint32_t source, uint32_t target) {
  return WEFT_EXTEND(memory, links->records, 1) && WEFT_RESERVE_MORE(memory, links->records, 1) &&
         reserve_bucket(memory, links) && reserve_page(memory, links, source) &&
         reserve_page(memory, links, target) &&
         reserve_cells(memory, links,
                       growth_of(list_of(links, source, WEFT_SOURCE)) +
                           growth_of(list_of(links, target, WEFT_TARGET))) &&
         weft_links_reserve_fields(memory, links, layout, links->records.count + 1);
}

/* Returns its place. */
static uint32_t append(weft_links *links, uint32_t index, weft_end end, weft_entity other) {
  weft_link_list *list = list_of(links, index, end);
  if (list->count == 0) {
    list->block = take_block(links, 0);
  } else if (list->stop == capacity_of(list)) {
    pack(links, index, end, list->size_class + 1U);
  }
  links->cells.items[list->block + list->stop] = other;
  list->count++;
  return list->stop++;
}

uint32_t weft_links_add(weft_links *links, weft_entity source, weft_entity target) {
  weft_link link = {.ends = {weft_entity_index(source), weft_entity_index(target)}};
  WEFT_ASSERT(!weft_links_find(links, link.ends[WEFT_SOURCE], link.ends[WEFT_TARGET]));
  links->totals.source_count += list_of(links, link.ends[WEFT_SOURCE], WEFT_SOURCE)->count == 0;
  link.places[WEFT_SOURCE] = append(links, link.ends[WEFT_SOURCE], WEFT_SOURCE, target);
  link.places[WEFT_TARGET] = append(links, link.ends[WEFT_TARGET], WEFT_TARGET, source);
  uint32_t record = links->totals.unused_record;
  if (record) {
    links->totals.unused_record = links->records.items[record].next;
  } else {
    record = (uint32_t)links->records.count++;
  }
  links->records.items[record] = link;
  enter_bucket(links, record);
  links->totals.count++;
  return record;
}

static void take_out(weft_memory *memory, weft_links *links, const weft_link *link, weft_end end) {
  weft_link_list *list = list_of(links, link->ends[end], end);
  links->cells.items[list->block + link->places[end]] = 0;
  if (--list->count == 0) {
    give_block(links, list);
    *list = (weft_link_list){0};
    links->totals.source_count -= end == WEFT_SOURCE;
    return;
  }
  while (!links->cells.items[list->block + list->first]) {
    list->first++;
  }
  if (list->count <= list->stop / 2) {
    bool shrinks =
        list->count <= capacity_of(list) / 4 && reserve_cells(memory, links, capacity_of(list) / 2);
    pack(links, link->ends[end], end, list->size_class - (uint32_t)shrinks);
  }
}

void weft_links_remove(weft_memory *memory, weft_links *links, uint32_t record) {
  weft_link *link = &links->records.items[record];
  WEFT_ASSERT(link->ends[WEFT_SOURCE]);
  uint32_t *before = bucket_of(links, link->ends[WEFT_SOURCE], link->ends[WEFT_TARGET]);
  while (*before != record) {
    before = &links->records.items[*before].next;
  }
  *before = link->next;
  take_out(memory, links, link, WEFT_SOURCE);
  take_out(memory, links, link, WEFT_TARGET);
  *link = (weft_link){.next = links->totals.unused_record};
  links->totals.unused_record = record;
  links->totals.count--;
}

bool weft_links_reserve_copy(weft_memory *memory, weft_links *to, const weft_links *from) {
  return WEFT_RESERVE(memory, to->records, from->records.count) &&
         WEFT_RESERVE(memory, to->buckets, from->buckets.count) &&
         WEFT_RESERVE(memory, to->pages, from->pages.count) &&
         WEFT_RESERVE(memory, to->lists, from->lists.count) &&
         WEFT_RESERVE(memory, to->cells, from->cells.count);
}

void weft_links_copy(weft_links *to, const weft_links *from) {
  to->version = from->version;
  to->totals = from->totals;
  WEFT_COPY_ARRAY(to->records, from->records);
  WEFT_COPY_ARRAY(to->buckets, from->buckets);
  WEFT_COPY_ARRAY(to->pages, from->pages);
  WEFT_COPY_ARRAY(to->lists, from->lists);
  WEFT_COPY_ARRAY(to->cells, from->cells);
}

void weft_links_release(weft_memory *memory, weft_links *links) {
  WEFT_RELEASE_ARRAY(memory, links->records);
  WEFT_RELEASE_ARRAY(memory, links->buckets);
  WEFT_RELEASE_ARRAY(memory, links->pages);
  WEFT_RELEASE_ARRAY(memory, links->lists);
  WEFT_RELEASE_ARRAY(memory, links->cells);
  weft_release_aligned(memory, links->fields.data);
}
