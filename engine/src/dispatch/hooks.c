/* A system's `should_run` and `prepare` hooks. */
#include "dispatch/bookkeeping.h"
#include "dispatch/execute.h"

#include <inttypes.h>

static uint32_t count_of(const weft_system *system, int64_t chunks) {
  return chunks >= 0           ? (uint32_t)chunks
         : system->desc.chunks ? system->desc.chunks
                               : system->scratch.record_count;
}

static weft_status check_chunks(const weft_system *system, int64_t chunks) {
  if (chunks < -1 || chunks > WEFT_MAX_CHUNKS) {
    return WEFT_FAIL(chunks < 0 ? WEFT_ERROR_ARGUMENT : WEFT_ERROR_LIMIT,
                     "prepare returned %" PRId64 "; it must return 0 to skip, a chunk count up to "
                     "the limit of %d, or -1 for the static count",
                     chunks, WEFT_MAX_CHUNKS);
  }
  if (chunks < 0 && system->desc.chunks == 0 && !system->scratch.has_records) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "prepare gave no count of chunks, and the system has no "
                                       "chunks option; return one, or 0 to skip");
  }
  uint32_t count = count_of(system, chunks);
  if (system->derived.record && count > 0 &&
      (!system->scratch.has_records || system->scratch.record_count < count)) {
    return WEFT_FAIL(WEFT_ERROR_STATE,
                     "prepare planned %u records for %u chunks; it must reset the plan with a "
                     "record for each, on every tick that dispatches",
                     system->scratch.has_records ? system->scratch.record_count : 0, count);
  }
  return WEFT_OK;
}

static int call_hooks(weft_frame *frame, bool *run) {
  weft_system *system = frame->system;
  const weft_system_desc *desc = &system->desc;
  int failure = 0;
  if (desc->should_run) {
    weft_frame_set_role(frame, WEFT_ROLE_SHOULD_RUN);
    failure = weft_frame_outcome(frame, desc->should_run(&frame->context, run));
  }
  if (failure || !*run || !desc->prepare || weft_is_stopping(system->world->runtime)) {
    return failure;
  }
  int64_t chunks = -1;
  weft_frame_set_role(frame, WEFT_ROLE_PREPARE);
  int result = desc->prepare(&frame->context, &chunks);
  if (result == 0 && weft_frame_answer(frame, check_chunks(system, chunks)) == WEFT_OK) {
    system->scratch.unit_count = count_of(system, chunks);
    *run = system->scratch.unit_count > 0;
  }
  return weft_frame_outcome(frame, result);
}

bool weft_run_hooks(weft_system *system, uint32_t thread) {
  weft_frame *frame = weft_system_frame(system, thread);
  weft_context *context = &frame->context;
  context->batch.count = context->index = 0;
  context->index_count = system->desc.chunks;
  context->color = 0;
  context->cell_x = context->cell_y = -1;
  context->record = NULL;
  frame->cell = WEFT_NO_CELL;
  frame->entry = NULL;
  bool run = true;
  weft_stay stay = weft_stay_begin(frame, system->derived.on_owner);
  return !weft_stay_end(frame, stay, call_hooks(frame, &run)) && run;
}
