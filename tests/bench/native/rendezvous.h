/* Two items that wait for each other, so that no thread can run both. */
#ifndef BENCH_RENDEZVOUS_H
#define BENCH_RENDEZVOUS_H

#include <sched.h>
#include <stdint.h>

/* `arrivals` has a cache line to itself. The builtins serve both C and C++. */
static inline void bench_rendezvous(uint64_t *arrivals) {
  /* Relaxed: the items exchange nothing but the count. */
  uint64_t both = (__atomic_fetch_add(arrivals, 1, __ATOMIC_RELAXED) | 1) + 1;
  for (unsigned spins = 0; __atomic_load_n(arrivals, __ATOMIC_RELAXED) < both; spins++) {
    /* The other thread may be waiting for this very core. */
    if (spins > 100000) {
      sched_yield();
    }
  }
}

#endif
