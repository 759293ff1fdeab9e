/* The smallest for_each that needs both threads. peers/tbb.cpp does the same. */
#include "harness/support.h"
#include "native/rendezvous.h"
#include "workloads.h"

typedef struct fork_join {
  bench_world bench;
  _Alignas(64) uint64_t arrivals;
} fork_join;

static int meet(weft_context *context) {
  bench_rendezvous(context->user);
  return 0;
}

static void step(void *user) {
  fork_join *state = user;
  weft_for_each_desc desc = {.count = 2, .body = meet, .user = &state->arrivals};
  bench_check(weft_world_for_each(state->bench.world, &desc));
}

static uint64_t arrivals(void *user) {
  return ((fork_join *)user)->arrivals;
}

bench_side bench_fork_join(const bench_setup *setup) {
  return (bench_side){.state = bench_world_open(setup, sizeof(fork_join)),
                      .step = step,
                      .checksum = arrivals,
                      .close = bench_world_close};
}
