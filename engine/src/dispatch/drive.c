#include "dispatch/drive.h"

#include "dispatch/loop.h"
#include "dispatch/regroup.h"
#include "schedule/schedule.h"

bool weft_frame_claim(weft_frame *frame) {
  if (!frame->range) {
    return false;
  }
  if (frame->yields && weft_pool_owner_is_wanted(&frame->context.world->runtime->pool)) {
    frame->yielded = true;
  } else if (weft_range_claim(frame->range, frame->context.thread_index, &frame->emptied,
                              &frame->next, &frame->stop)) {
    if (frame->entries) {
      frame->next = weft_plan_start(&frame->system->scratch.plan, frame->next);
      frame->stop = weft_plan_start(&frame->system->scratch.plan, frame->stop);
    }
    return true;
  }
  frame->range = NULL;
  return false;
}

/* The clusters of a grid are short and drift apart in memory, where the processor cannot guess the
 * next. So the header is fetched well ahead, and the start of each column once that is there. */
static void prefetch(const weft_frame *frame, const weft_entry *entry) {
  enum { COLUMNS_AHEAD = 3, HEADER_AHEAD = 8, MOST_BYTES = 1024 };
  const weft_entry *end = frame->entries + frame->stop;
  if (end - entry > HEADER_AHEAD) {
    WEFT_PREFETCH(entry[HEADER_AHEAD].cluster);
  }
  if (end - entry <= COLUMNS_AHEAD || entry[COLUMNS_AHEAD].cluster->cell == WEFT_NO_CELL) {
    return;
  }
  const weft_cluster *cluster = entry[COLUMNS_AHEAD].cluster;
  for (uint32_t i = 0; i < frame->system->derived.query.term_count; i++) {
    uint32_t column_index = entry[COLUMNS_AHEAD].column_indices[i];
    if (column_index >= WEFT_COLUMN_DATA) {
      size_t size = (size_t)cluster->count * weft_column_at(cluster->archetype, column_index)->size;
      weft_prefetch_bytes(cluster->columns[column_index], WEFT_MIN_OF(size, (size_t)MOST_BYTES));
    }
  }
}

void weft_frame_open_rows(weft_frame *frame, const weft_entry *entry) {
  weft_system *system = frame->system;
  prefetch(frame, entry);
  if (!system->scratch.opens_rows || system->scratch.grouping >= WEFT_GROUPING_CUT) {
    return;
  }
  weft_bytes *watches = &frame->per_thread->watches;
  if (watches->count > 0 && entry->unit != frame->context.index) {
    weft_watch_settle(system->world, watches);
  }
  weft_row_range rows = weft_entry_rows(entry);
  weft_frame_release(frame);
  if (weft_query_open_rows(system->world, &system->derived.query, entry->column_indices, rows,
                           watches, system->derived.rights.author)) {
    weft_frame_hold(frame, entry->cluster);
  }
}

void weft_frame_narrow(weft_frame *frame) {
  const weft_system *system = frame->system;
  const weft_query *query = &system->derived.query;
  weft_row_range rows = weft_entry_rows(frame->entry);
  if (rows.count == 0) {
    return;
  }
  if (system->scratch.grouping == WEFT_GROUPING_SPLIT) {
    frame->unit.serial = 0; /* each piece has an order of its own */
  }
  const void **room = system->scratch.rows_above.items;
  room = room ? room + frame->context.thread_index * weft_query_room_above(query) : NULL;
  frame->entities -= rows.cluster->count - rows.count;
  frame->context.batch.count = rows.count;
  frame->context.batch.entities += rows.first;
  weft_query_fill_range(system->world, query, frame->entry->column_indices, rows, room,
                        frame->per_thread->columns);
}

WEFT_INLINE bool must_stop(const weft_frame *frame) {
  if (!frame->loop) {
    return weft_is_stopping(frame->context.world->runtime);
  }
  return atomic_load_explicit(&frame->loop->failed, memory_order_relaxed) ||
         (frame->role != WEFT_ROLE_DETACHED && weft_is_stopping(frame->context.world->runtime));
}

WEFT_INLINE bool advance(weft_frame *frame) {
  if (WEFT_UNLIKELY(frame->joined > 0)) {
    weft_frame_disperse(frame);
  }
  if (WEFT_UNLIKELY(must_stop(frame))) {
    frame->next = frame->stop;
    frame->range = NULL;
    return false;
  }
  if (frame->next == frame->stop && (!frame->range || !weft_frame_claim(frame))) {
    return false;
  }
  if (WEFT_UNLIKELY(frame->joins) && weft_frame_join(frame)) {
    return true;
  }
  uint32_t number = frame->next++;
  const weft_system *system = frame->system;
  if (frame->entries) {
    if (WEFT_UNLIKELY(system->scratch.notes_writes)) {
      weft_frame_open_rows(frame, &frame->entries[number]);
    }
    weft_frame_show(frame, &frame->entries[number], system->derived.query.stride,
                    frame->per_thread->columns);
    if (WEFT_UNLIKELY(system->scratch.narrows)) {
      weft_frame_narrow(frame);
    }
    return true;
  }
  if (WEFT_UNLIKELY(frame->loop_batch)) {
    weft_loop_end_item(frame);
    weft_loop_show(frame, number);
  }
  frame->context.index = number;
  if (!frame->loop && system->scratch.has_records) {
    frame->context.record =
        (char *)system->scratch.records.data + (size_t)number * system->derived.record->size;
  }
  return true;
}

bool weft_call_next(weft_context *context) {
  weft_frame *frame = (weft_frame *)context;
  if (WEFT_LIKELY(weft_frame_is_current(frame) && frame->pulls)) {
    return context->status == WEFT_OK && advance(frame);
  }
  weft_frame_reject(frame, weft_frame_is_current(frame)
                               ? WEFT_FAIL(WEFT_ERROR_STATE, "only a body that is declared with "
                                                             "pull may call weft_context_next")
                               : weft_frame_refuse(frame));
  return false;
}

static int pull(weft_frame *frame, weft_body_fn body) {
  int result = body(&frame->context);
  if (WEFT_UNLIKELY(frame->next < frame->stop || frame->range || frame->joined > 0) &&
      result == 0 && !must_stop(frame)) {
    weft_frame_reject(frame,
                      WEFT_FAIL(WEFT_ERROR_STATE, "a body that is declared with pull returned "
                                                  "before weft_context_next gave false"));
  }
  return weft_frame_outcome(frame, result);
}

/* After a failure in a joined batch, of which nothing has reached the clusters. */
static WEFT_COLD int pull_again(weft_frame *frame, weft_body_fn body) {
  frame->stop = frame->next;
  frame->next -= frame->joined;
  frame->range = NULL;
  frame->joined = 0;
  frame->joins = frame->has_message = false;
  frame->context.status = WEFT_OK;
  int failure = pull(frame, body);
  if (!failure && !must_stop(frame)) {
    weft_frame_reject(frame, weft_unrepeated_failure());
    failure = weft_frame_outcome(frame, 0);
  }
  return failure;
}

int weft_frame_drive(weft_frame *frame, weft_body_fn body) {
  /* Claimed first, so that a thread that comes too late does not enter a body that pulls. */
  if ((frame->next == frame->stop && !weft_frame_claim(frame)) || must_stop(frame)) {
    return 0;
  }
  int failure = 0;
  if (frame->pulls) {
    failure = pull(frame, body);
    return WEFT_UNLIKELY(frame->joined > 0) ? pull_again(frame, body) : failure;
  }
  if (frame->entries) {
    do {
      failure = weft_frame_drive_entries(frame, body);
    } while (!failure && !must_stop(frame) && weft_frame_claim(frame));
    return failure;
  }
  while (!failure && advance(frame)) {
    failure = weft_frame_outcome(frame, body(&frame->context));
  }
  return failure;
}
