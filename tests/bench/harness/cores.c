#include "harness/cores.h"

#include "harness/support.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { CHAINS = 6, PASSES = 100000 };
/* Two threads on one core take twice as long as one, and on two cores hardly longer. */
static const double SHARED_CORE_FACTOR = 1.4;

/* Enough independent chains to keep a core's multiplier busy. */
static double time_multiplies(void) {
  uint64_t chains[CHAINS] = {3, 5, 7, 9, 11, 13};
  double began = weft_clock_seconds();
  for (int pass = 0; pass < PASSES; pass++) {
#pragma GCC unroll 6
    for (int i = 0; i < CHAINS; i++) {
      chains[i] *= chains[i];
      __asm__ volatile("" : "+r"(chains[i]));
    }
  }
  return weft_clock_seconds() - began;
}

typedef struct partner {
  atomic_bool started, dismissed;
} partner;

static void *keep_busy(void *user) {
  partner *other = user;
  atomic_store(&other->started, true);
  while (!atomic_load(&other->dismissed)) {
    (void)time_multiplies();
  }
  return NULL;
}

bool bench_has_two_cores(void) {
  double alone = time_multiplies();
  cpu_set_t elsewhere;
  if (sched_getaffinity(0, sizeof elsewhere, &elsewhere) != 0 || CPU_COUNT(&elsewhere) < 2) {
    return false;
  }
  CPU_CLR((size_t)sched_getcpu(), &elsewhere);
  partner other = {false, false};
  pthread_t thread;
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0 ||
      pthread_attr_setaffinity_np(&attributes, sizeof elsewhere, &elsewhere) != 0 ||
      pthread_create(&thread, &attributes, keep_busy, &other) != 0) {
    bench_fail("cannot start a thread");
  }
  pthread_attr_destroy(&attributes);
  while (!atomic_load(&other.started)) {
    sched_yield();
  }
  double together = time_multiplies();
  atomic_store(&other.dismissed, true);
  pthread_join(thread, NULL);
  return together < alone * SHARED_CORE_FACTOR;
}
