#include "runtime/frame.h"

#include "base/text.h"

#include <stdio.h>

void weft_frame_init(weft_frame *frame, weft_world *world, uint32_t thread) {
  *frame = (weft_frame){.context = {.thread_index = thread,
                                    .thread_count = world->runtime->thread_count,
                                    .cell_x = -1,
                                    .cell_y = -1,
                                    .world = world,
                                    .calls = world->runtime->calls},
                        .per_thread = &world->runtime->per_thread[thread],
                        .role = WEFT_ROLE_BODY,
                        .cell = WEFT_NO_CELL,
                        .unit_frame = frame};
  frame->context.batch.columns = frame->per_thread->columns;
}

weft_status weft_frame_refuse(weft_frame *frame) {
  if (weft_frame_is_current(frame)) {
    return WEFT_FAIL(WEFT_ERROR_THREAD, "a for_each on a thread that is not the world's has no "
                                        "access to the world");
  }
  if (atomic_load_explicit(&frame->per_thread->frame, memory_order_relaxed) == frame) {
    return WEFT_FAIL(WEFT_ERROR_THREAD, "a context is used on another thread than its body's");
  }
  return WEFT_FAIL(WEFT_ERROR_EXPIRED, "a context is used outside its body; each body uses the one "
                                       "that it was given, until it returns");
}

void weft_frame_keep_text(weft_frame *frame, const char *message, const char *traceback) {
  weft_per_thread *per_thread = frame->per_thread;
  (void)snprintf(per_thread->message, sizeof per_thread->message, "%s", message);
  (void)snprintf(per_thread->traceback, sizeof per_thread->traceback, "%s",
                 traceback ? traceback : "");
  weft_make_utf8(per_thread->message);
  weft_make_utf8(per_thread->traceback);
  frame->has_message = true;
}

void weft_frame_reject(weft_frame *frame, weft_status status) {
  /* A context that is not this thread's now may be another's, and must not be written. */
  if (weft_frame_is_current(frame) && frame->context.status == WEFT_OK) {
    frame->context.status = status;
    weft_frame_keep_text(frame, weft_last_error(), NULL);
  }
}

int weft_frame_explain(weft_frame *frame, int result) {
  /* A body that cleared its status has dealt with that failure. */
  if (!frame->has_message || frame->context.status == WEFT_OK) {
    char message[64];
    (void)snprintf(message, sizeof message, "the %s returned status %d",
                   frame->role <= WEFT_ROLE_PREPARE ? "hook" : "body", result);
    weft_frame_keep_text(frame, message, NULL);
  }
  return result ? result : (int)frame->context.status;
}
