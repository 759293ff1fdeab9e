/* The innermost loop: moving a frame from unit to unit. It is inline, since for small systems and
 * small clusters this is most of the engine's cost. */
#ifndef WEFT_DISPATCH_DRIVE_H
#define WEFT_DISPATCH_DRIVE_H

#include "schedule/system.h"

/* Runs the body on all that the frame holds or can claim. Returns its failure, or 0. */
int weft_frame_drive(weft_frame *frame, weft_body_fn body);

/* What weft_context_next calls. */
bool weft_call_next(weft_context *context);

/* Takes the next claim. False if there is none for this thread. */
bool weft_frame_claim(weft_frame *frame);
/* Settles what the last unit wrote, notes what this entry will, and prefetches a later one. */
void weft_frame_open_rows(weft_frame *frame, const weft_entry *entry);
/* For a system that `narrows`: makes the batch that was just shown its entry's rows. */
void weft_frame_narrow(weft_frame *frame);

WEFT_INLINE void weft_frame_show(weft_frame *frame, const weft_entry *entry, uint32_t stride,
                                 void **columns) {
  weft_context *context = &frame->context;
  const weft_cluster *cluster = entry->cluster;
  frame->entry = entry;
  frame->entities += cluster->count;
  context->index = entry->unit;
  context->batch.count = cluster->count;
  context->batch.entities = weft_cluster_entities(cluster);
  if (WEFT_UNLIKELY(cluster->cell != frame->cell)) {
    bool has_cell = cluster->cell != WEFT_NO_CELL;
    frame->cell = cluster->cell;
    context->cell_x = has_cell ? (int32_t)weft_cell_x(cluster->cell) : -1;
    context->cell_y = has_cell ? (int32_t)weft_cell_y(cluster->cell) : -1;
  }
  weft_fill_columns(cluster, entry->column_indices, stride, columns);
}

WEFT_INLINE int weft_frame_loop(weft_frame *frame, weft_body_fn body, uint32_t stride,
                                bool notes_writes) {
  weft_runtime *runtime = frame->context.world->runtime;
  void **columns = frame->per_thread->columns;
  const weft_entry *end = frame->entries + frame->stop;
  for (const weft_entry *entry = frame->entries + frame->next; entry < end; entry++) {
    if (WEFT_UNLIKELY(weft_is_stopping(runtime))) {
      break;
    }
    if (notes_writes) {
      weft_frame_open_rows(frame, entry);
    }
    weft_frame_show(frame, entry, stride, columns);
    if (notes_writes && WEFT_UNLIKELY(frame->system->scratch.narrows)) {
      weft_frame_narrow(frame);
    }
    int failure = weft_frame_outcome(frame, body(&frame->context));
    if (WEFT_UNLIKELY(failure)) {
      return failure;
    }
  }
  return 0;
}

/* Calls a native body with each entry of the claim. Returns its failure, or 0. */
WEFT_INLINE int weft_frame_drive_entries(weft_frame *frame, weft_body_fn body) {
  const weft_system *system = frame->system;
  return WEFT_LIKELY(!system->scratch.notes_writes &&
                     system->derived.query.stride == WEFT_TERM_GROUP)
             ? weft_frame_loop(frame, body, WEFT_TERM_GROUP, false)
             : weft_frame_loop(frame, body, system->derived.query.stride,
                               system->scratch.notes_writes);
}

#endif
