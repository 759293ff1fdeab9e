/* The thread layer of a build without threads. */
#include "platform/platform.h"

#ifdef WEFT_NO_THREADS

#include "base/error.h"

void weft_mutex_init(weft_mutex *mutex) {
  (void)mutex;
}

void weft_mutex_destroy(weft_mutex *mutex) {
  (void)mutex;
}

void weft_mutex_lock(weft_mutex *mutex) {
  (void)mutex;
}

void weft_mutex_unlock(weft_mutex *mutex) {
  (void)mutex;
}

void weft_condition_init(weft_condition *condition) {
  (void)condition;
}

void weft_condition_destroy(weft_condition *condition) {
  (void)condition;
}

void weft_condition_wait(weft_condition *condition, weft_mutex *mutex) {
  (void)condition;
  (void)mutex;
}

void weft_condition_signal(weft_condition *condition) {
  (void)condition;
}

void weft_condition_broadcast(weft_condition *condition) {
  (void)condition;
}

weft_status weft_thread_start(weft_thread *thread, uint32_t index, size_t stack_size,
                              void (*entry)(void *), void *argument) {
  (void)thread;
  (void)stack_size;
  (void)entry;
  (void)argument;
  return WEFT_FAIL(WEFT_ERROR_PLATFORM, "cannot start worker %u: Weft was built without threads",
                   (unsigned)index);
}

void weft_thread_join(weft_thread *thread) {
  (void)thread;
}

void weft_thread_yield(void) {
}

uint32_t weft_fork_count(void) {
  return 0;
}

#endif
