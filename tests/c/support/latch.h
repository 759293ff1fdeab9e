/* Waiting for other threads without guessing how long they take. Only a wait that would never end
 * meets the watchdog, which fails the test. */
#ifndef WEFT_TEST_LATCH_H
#define WEFT_TEST_LATCH_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Counts arrivals. It starts zeroed. */
typedef atomic_uint latch;

void latch_arrive(latch *gate);
void latch_await(latch *gate, unsigned arrivals);
/* Returns only if that many threads are here at the same time. */
void latch_meet(latch *gate, unsigned arrivals);
void await_condition(bool (*condition)(void *), void *user);
/* Gives the other threads a chance to do what they must not. */
void linger(uint32_t turns);
/* Calls the function on a new thread and joins it. Not in a build without threads. */
void on_another_thread(void (*function)(void *), void *user);

#endif
