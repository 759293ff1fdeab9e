#include "support/bodies.h"

#include "support/fixture.h"
#include "support/latch.h"
#include "support/text.h"

int do_nothing(weft_context *context) {
  (void)context;
  return 0;
}

int break_down(weft_context *context) {
  weft_context_fail(context, "broken", NULL);
  return BODY_FAILED;
}

int note_name(weft_context *context) {
  note("%s", context->system);
  return 0;
}

int note_column(weft_context *context) {
  note("%d", context->cell_x);
  return 0;
}

int note_cell(weft_context *context) {
  note("%d,%d", context->cell_x, context->cell_y);
  return 0;
}

int note_points(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    note("%d", ((const Health *)context->batch.columns[0])[i].points);
  }
  return 0;
}

int add_point(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    ((Health *)context->batch.columns[0])[i].points++;
  }
  return 0;
}

int count_calls(weft_context *context) {
  latch_arrive(context->user);
  return 0;
}

int count_rows(weft_context *context) {
  atomic_fetch_add((latch *)context->user, context->batch.count);
  return 0;
}

int meet_all_threads(weft_context *context) {
  latch_meet(context->user, context->thread_count);
  return 0;
}

int spawn_marked(weft_context *context) {
  weft_context_spawn(context, VALUES(DEFAULT(MARKED)));
  return 0;
}

int cancel_token(weft_context *context) {
  weft_token_cancel(context->user);
  return 0;
}

int run_if_set(weft_context *context, bool *run) {
  *run = *(const bool *)context->user;
  return 0;
}
