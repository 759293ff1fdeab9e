#include "support/latch.h"

#include "platform/platform.h"
#include "support/check.h"

enum { WATCHDOG_SECONDS = 60 };

typedef struct wait {
  latch *gate;
  unsigned arrivals;
} wait;

static bool all_arrived(void *user) {
  const wait *waiting = user;
  return atomic_load(waiting->gate) >= waiting->arrivals;
}

void await_condition(bool (*condition)(void *), void *user) {
  double deadline = weft_clock_seconds() + WATCHDOG_SECONDS;
  while (!condition(user) && expect(weft_clock_seconds() < deadline)) {
    weft_thread_yield();
  }
}

void latch_arrive(latch *gate) {
  atomic_fetch_add(gate, 1);
}

void latch_await(latch *gate, unsigned arrivals) {
  await_condition(all_arrived, &(wait){gate, arrivals});
}

void latch_meet(latch *gate, unsigned arrivals) {
  latch_arrive(gate);
  latch_await(gate, arrivals);
}

void linger(uint32_t turns) {
  for (uint32_t i = 0; i < turns; i++) {
    weft_thread_yield();
  }
}

void on_another_thread(void (*function)(void *), void *user) {
  weft_thread thread;
  if (expect_ok(weft_thread_start(&thread, 0, weft_worker_stack_size(1), function, user))) {
    weft_thread_join(&thread);
  }
}
