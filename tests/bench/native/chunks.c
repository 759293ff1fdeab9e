#include "native/chunks.h"

#include <stdlib.h>

typedef void (*move_fn)(const bench_arrays *arrays, float dt);

/* All that a step uses is read from here, so the compiler knows as little as it does of a body. */
typedef struct chunks {
  uint32_t count;
  float dt;
  bench_arrays *items;
  move_fn *calls;
} chunks;

static void move_chunk(const bench_arrays *arrays, float dt) {
  bench_move_rows(arrays->positions, arrays->velocities, arrays->count, dt);
}

static void loop(void *state) {
  const chunks *all = state;
  for (uint32_t i = 0; i < all->count; i++) {
    move_chunk(&all->items[i], all->dt);
  }
}

static void call_each(void *state) {
  const chunks *all = state;
  for (uint32_t i = 0; i < all->count; i++) {
    all->calls[i](&all->items[i], all->dt);
  }
}

static uint64_t sum_positions(void *state) {
  const chunks *all = state;
  uint64_t sum = 0;
  for (uint32_t i = 0; i < all->count; i++) {
    sum += bench_sum(all->items[i].positions, all->items[i].count * sizeof(Position));
  }
  return sum;
}

static void close_chunks(void *state) {
  chunks *all = state;
  for (uint32_t i = 0; i < all->count; i++) {
    bench_arrays_free(&all->items[i]);
  }
  free(all->items);
  free(all->calls);
  free(all);
}

bench_side bench_chunks_loop(uint32_t count, uint32_t chunk_count) {
  chunks *all = bench_allocate(1, sizeof *all);
  *all = (chunks){chunk_count, BENCH_DT, bench_allocate(chunk_count, sizeof *all->items),
                  bench_allocate(chunk_count, sizeof *all->calls)};
  uint64_t random = 1;
  for (uint32_t i = 0; i < chunk_count; i++) {
    all->items[i] = bench_arrays_make(bench_share(count, chunk_count, i), &random);
    all->calls[i] = move_chunk;
  }
  return (bench_side){.state = all, .step = loop, .checksum = sum_positions, .close = close_chunks};
}

bench_side bench_chunks_calls(uint32_t count, uint32_t chunk_count) {
  bench_side side = bench_chunks_loop(count, chunk_count);
  side.step = call_each;
  return side;
}
