/* Moving the frame of a for_each over a query from cluster to cluster. */
#include "dispatch/loop.h"

#include "dispatch/effects.h"
#include "dispatch/provisional.h"

void weft_loop_show(weft_frame *frame, uint32_t item) {
  const weft_loop *loop = frame->loop;
  weft_loop_batch *batch = frame->loop_batch;
  weft_cluster *cluster = batch->cluster = loop->clusters[item];
  weft_context *context = &frame->context;
  weft_matcher_test(&batch->matcher, loop->query, cluster->archetype);
  weft_query_open_rows(context->world, loop->query, batch->matcher.column_indices,
                       (weft_row_range){cluster, 0, cluster->count}, &batch->watches, loop->author);
  weft_fill_columns(cluster, batch->matcher.column_indices, loop->query->stride, batch->columns);
  context->batch = (weft_batch){cluster->count, weft_cluster_entities(cluster), batch->columns};
  bool has_cell = cluster->cell != WEFT_NO_CELL;
  context->cell_x = has_cell ? (int32_t)weft_cell_x(cluster->cell) : -1;
  context->cell_y = has_cell ? (int32_t)weft_cell_y(cluster->cell) : -1;
}

typedef struct row_search {
  uint32_t tag;
  bool found;
} row_search;

static void look_for_spawn(void *user, weft_ref *ref) {
  row_search *search = user;
  search->found |= weft_provisional_spawn(weft_provisional_in(*ref), search->tag) != UINT32_MAX;
}

static void queue_resolution(weft_frame *frame, weft_entity entity, weft_type type) {
  weft_command command = {.code = WEFT_COMMAND_RESOLVE_ROW, .entity = entity, .other = type};
  weft_bytes *stream = weft_effect_stream(frame, WEFT_COMMANDS);
  if (!stream || !weft_command_append(frame->context.world, stream, command, 0)) {
    weft_frame_reject(frame, WEFT_NO_MEMORY());
  }
}

/* Has playback put real ids where the item wrote those of its spawns. The loop's rows may have
 * moved by the time that its caller ends, so they are searched now. */
static void find_row_refs(weft_frame *frame) {
  const weft_query *query = frame->loop->query;
  const weft_loop_batch *batch = frame->loop_batch;
  for (uint32_t i = 0; i < query->term_count; i++) {
    weft_type type = query->terms[i].type;
    const weft_layout *layout = frame->context.world->state.types.items[type].form.layout;
    bool has_refs = (query->written >> i & 1) && batch->columns[i] && weft_layout_has_refs(layout);
    for (size_t row = 0; has_refs && row < batch->cluster->count; row++) {
      row_search search = {.tag = frame->unit.tag};
      weft_layout_visit_refs(layout, (char *)batch->columns[i] + row * layout->size, look_for_spawn,
                             &search);
      if (search.found) {
        queue_resolution(frame, weft_cluster_entities(batch->cluster)[row], type);
      }
    }
  }
}

void weft_loop_end_item(weft_frame *frame) {
  weft_loop_batch *batch = frame->loop_batch;
  if (batch->cluster && frame->unit.serial == frame->context.index + UINT64_C(2) &&
      frame->unit.spawns > 0) {
    find_row_refs(frame);
  }
  batch->cluster = NULL;
  if (batch->watches.count > 0) {
    weft_watch_settle(frame->context.world, &batch->watches);
  }
}
