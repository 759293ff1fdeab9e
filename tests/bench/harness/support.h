/* What the workloads share: failing, memory, checksums, random data and a side for any world. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include "harness/bench.h"

WEFT_BEGIN_DECLS

/* A power of two, so that a move gives the same floats in C and in Lua's doubles. */
#define BENCH_DT (1.0F / 64)

/* Ends the row's process. */
__attribute__((noreturn)) void bench_fail(const char *message);

static inline void bench_check(weft_status status) {
  if (status != WEFT_OK) {
    bench_fail(weft_last_error());
  }
}

/* Zeroed, and on a 64-byte boundary. It is released with free. */
void *bench_allocate(size_t count, size_t size);

/* A checksum is the sum of a hash of each float, so that no order of rows affects it. */
uint64_t bench_sum(const void *floats, size_t bytes);
/* Sums a component, buffer or resource of floats. For a NULL name it is the world's hash. */
uint64_t bench_sum_world(weft_world *world, const char *name);

/* In (0, 1); the state starts at 1. lua/data.lua has the same generator. */
static inline double bench_random(uint64_t *state) {
  *state = *state * 48271 % 2147483647;
  return (double)*state / 2147483647;
}

/* The C library's allocator, which also counts each allocation. */
weft_allocator bench_counting_allocator(uint64_t *count);

/* The state of most native sides. */
typedef struct bench_world {
  weft_world *world;
  weft_schedule *schedule;
  bench_setup setup;
  uint64_t allocations;
} bench_world;

/* Makes a state of `size` bytes that starts with a bench_world. */
void *bench_world_open(const bench_setup *setup, size_t size);
/* The same, with an allocator that counts in `allocations`. */
void *bench_world_open_counted(const bench_setup *setup, size_t size);
void bench_world_close(void *state);
/* A side whose step is one tick. */
bench_side bench_world_side(bench_world *bench);
weft_type bench_declare(weft_world *world, const weft_type_desc *desc);
/* Declares a component, or without `fields` a tag, called `prefix` and `number`. */
weft_type bench_declare_numbered(weft_world *world, const char *prefix, uint32_t number,
                                 const char *fields);

WEFT_END_DECLS
#endif
