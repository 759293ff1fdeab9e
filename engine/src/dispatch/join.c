/* Joining short clusters into one batch, by copying their rows. See regroup.h.
 *
 * Entering a script's loop costs as much as a dozen rows of a light body, and vector code fills
 * its lanes from one batch. */
#include "dispatch/regroup.h"

enum {
  JOINED_ROWS = 256, /* so that the copies stay in the first-level cache */
  WIDEST_ROW = 160,  /* in all its terms */
  /* A short column is copied as a block of one of these sizes, whatever its count. That spares a
   * branch which the processor cannot predict. */
  SMALL_BLOCK = 32,
  LARGE_BLOCK = 64
};

static size_t size_of_term(const weft_system *system, uint32_t term) {
  const weft_term *own = &system->derived.query.terms[term];
  return weft_term_has_data(system->world, own)
             ? system->world->state.types.items[own->type].derived.size
             : 0;
}

static size_t room_for(size_t size) {
  return JOINED_ROWS * size + LARGE_BLOCK;
}

bool weft_may_join(const weft_system *system) {
  size_t row_size = 0;
  for (uint32_t i = 0; i < system->derived.query.term_count; i++) {
    size_t size = size_of_term(system, i);
    weft_type type = system->derived.query.terms[i].type;
    const weft_layout *layout = system->world->state.types.items[type].form.layout;
    if (size > 0 && (layout->owns_memory || layout->alignment > WEFT_CACHE_LINE)) {
      return false;
    }
    row_size += size;
  }
  return row_size <= WIDEST_ROW;
}

/* A block may take along rows past a cluster's count, which mean nothing. */
WEFT_INLINE void copy_in_blocks(const weft_entry *entry, const weft_entry *end, uint32_t index,
                                size_t size, char *joined, bool back, size_t block) {
  for (; entry < end; entry++) {
    const weft_cluster *cluster = entry->cluster;
    char *column = cluster->columns[index];
    size_t bytes = cluster->count * size;
    if (WEFT_LIKELY(bytes <= block && cluster->capacity * size >= block)) {
      memcpy(back ? column : joined, back ? joined : column, block);
    } else {
      memcpy(back ? column : joined, back ? joined : column, bytes);
    }
    joined += bytes;
  }
}

WEFT_INLINE void copy_column(const weft_frame *frame, uint32_t index, void *joined, bool back) {
  const weft_entry *end = frame->entry + frame->joined;
  size_t size = weft_column_at(frame->entry->cluster->archetype, index)->size;
  if (size * 4 <= SMALL_BLOCK) {
    copy_in_blocks(frame->entry, end, index, size, joined, back, SMALL_BLOCK);
  } else {
    copy_in_blocks(frame->entry, end, index, size, joined, back, LARGE_BLOCK);
  }
}

bool weft_frame_join(weft_frame *frame) {
  const weft_entry *first = frame->entries + frame->next;
  const weft_entry *entry = first;
  uint32_t rows = 0;
  for (const weft_entry *end = frame->entries + frame->stop;
       entry < end && rows <= JOINED_ROWS - WEFT_SHORT_CLUSTER &&
       entry->column_indices == first->column_indices &&
       entry->cluster->count <= WEFT_SHORT_CLUSTER;
       entry++) {
    rows += entry->cluster->count;
  }
  weft_per_thread *per_thread = frame->per_thread;
  size_t most = room_for(sizeof(weft_entity) + WIDEST_ROW) + (size_t)WEFT_MAX_TERMS * LARGE_BLOCK;
  if (entry - first < 2 || !weft_scratch_reserve(&frame->context.world->memory, &per_thread->joined,
                                                 most, WEFT_CACHE_LINE)) {
    return false;
  }
  frame->entry = first;
  frame->joined = (uint32_t)(entry - first);
  frame->next += frame->joined;
  frame->context.index = first->unit;
  frame->context.batch.count = rows;
  frame->context.batch.entities = per_thread->joined.data;
  if (frame->system->scratch.joins_ids) {
    copy_column(frame, WEFT_COLUMN_ENTITIES, per_thread->joined.data, false);
  }
  char *room = (char *)per_thread->joined.data + room_for(sizeof(weft_entity));
  const weft_query *query = &frame->system->derived.query;
  weft_fill_columns(first->cluster, first->column_indices, query->stride, per_thread->columns);
  for (uint32_t i = 0; i < query->term_count; i++) {
    size_t size = size_of_term(frame->system, i);
    if (size > 0 && first->column_indices[i] >= WEFT_COLUMN_DATA) {
      per_thread->columns[i] = room;
      copy_column(frame, first->column_indices[i], room, false);
      room += room_for(size);
    }
  }
  return true;
}

void weft_frame_disperse(weft_frame *frame) {
  weft_system *system = frame->system;
  const weft_query *query = &system->derived.query;
  const weft_entry *first = frame->entry;
  weft_bytes *watches = &frame->per_thread->watches;
  /* Not before now, so that a batch that fails leaves no mark. */
  for (uint32_t i = 0; system->scratch.opens_rows && i < frame->joined; i++) {
    weft_query_open_rows(system->world, query, first->column_indices, weft_entry_rows(first + i),
                         watches, system->derived.rights.author);
  }
  for (uint32_t i = 0, written = query->written; written; i++, written >>= 1) {
    if ((written & 1) && first->column_indices[i] != WEFT_COLUMN_ABSENT) {
      copy_column(frame, first->column_indices[i], frame->per_thread->columns[i], true);
    }
  }
  weft_watch_settle(system->world, watches);
  frame->entities += frame->context.batch.count;
  frame->joined = 0;
}
