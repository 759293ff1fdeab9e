#include "harness/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };

void bench_fail(const char *message) {
  (void)fprintf(stderr, "weft-bench: %s\n", message);
  /* Workers may still be running, so no exit handler can be trusted. */
  _Exit(1);
}

void *bench_allocate(size_t count, size_t size) {
  size_t lines = (count * size + ALIGNMENT - 1) / ALIGNMENT;
  size_t bytes = (lines ? lines : 1) * ALIGNMENT;
  void *block = aligned_alloc(ALIGNMENT, bytes);
  if (!block) {
    bench_fail("out of memory");
  }
  return memset(block, 0, bytes);
}

uint64_t bench_sum(const void *floats, size_t bytes) {
  uint64_t sum = 0;
  for (size_t at = 0; at < bytes; at += sizeof(uint32_t)) {
    uint32_t word;
    memcpy(&word, (const char *)floats + at, sizeof word);
    uint64_t hash = (word + UINT64_C(1)) * UINT64_C(0x9e3779b97f4a7c15);
    sum += hash ^ (hash >> 29);
  }
  return sum;
}

static uint64_t sum_component(weft_world *world, weft_type type, size_t size) {
  weft_query *query;
  weft_iterator *iterator;
  bench_check(weft_query_create(world, &(weft_term){.type = type}, 1, &query));
  bench_check(weft_query_begin(query, NULL, &iterator));
  uint64_t sum = 0;
  for (const weft_batch *batch; (batch = weft_iterator_next(iterator));) {
    sum += bench_sum(batch->columns[0], batch->count * size);
  }
  bench_check(weft_iterator_end(iterator));
  bench_check(weft_query_close(query));
  return sum;
}

uint64_t bench_sum_world(weft_world *world, const char *name) {
  if (!name) {
    uint64_t hash;
    bench_check(weft_world_hash(world, &hash));
    return hash;
  }
  weft_type type = weft_type_find(world, name);
  weft_type_info info;
  bench_check(weft_type_describe(world, type, &info));
  if (info.kind == WEFT_KIND_COMPONENT) {
    return sum_component(world, type, info.layout->size);
  }
  const void *data;
  uint32_t length;
  bench_check(weft_world_read(world, type, &data, &length));
  return bench_sum(data, (size_t)length * info.layout->size);
}

static void *count_allocation(void *user, void *pointer, size_t old_size, size_t new_size) {
  (void)old_size;
  if (new_size == 0) {
    free(pointer);
    return NULL;
  }
  ++*(uint64_t *)user;
  return realloc(pointer, new_size);
}

weft_allocator bench_counting_allocator(uint64_t *count) {
  return (weft_allocator){count_allocation, count};
}

static void *open_world(const bench_setup *setup, size_t size, bool counted) {
  bench_world *bench = bench_allocate(1, size);
  bench->setup = *setup;
  weft_world_desc desc = {.threads = setup->threads};
  if (counted) {
    desc.allocator = bench_counting_allocator(&bench->allocations);
  }
  bench_check(weft_world_create(&desc, &bench->world));
  bench_check(weft_schedule_create(bench->world, &bench->schedule));
  return bench;
}

void *bench_world_open(const bench_setup *setup, size_t size) {
  return open_world(setup, size, false);
}

void *bench_world_open_counted(const bench_setup *setup, size_t size) {
  return open_world(setup, size, true);
}

void bench_world_close(void *state) {
  bench_world *bench = state;
  bench_check(weft_schedule_close(bench->schedule));
  bench_check(weft_world_close(bench->world));
  free(bench);
}

static void tick(void *state) {
  bench_check(weft_schedule_run(((bench_world *)state)->schedule, BENCH_DT));
}

static uint64_t sum_result(void *state) {
  bench_world *bench = state;
  return bench_sum_world(bench->world, bench->setup.result);
}

static double allocations(void *state) {
  return (double)((bench_world *)state)->allocations;
}

bench_side bench_world_side(bench_world *bench) {
  return (bench_side){.state = bench,
                      .step = tick,
                      .checksum = sum_result,
                      .counter = allocations,
                      .close = bench_world_close};
}

weft_type bench_declare(weft_world *world, const weft_type_desc *desc) {
  weft_type type;
  bench_check(weft_type_declare(world, desc, &type));
  return type;
}

weft_type bench_declare_numbered(weft_world *world, const char *prefix, uint32_t number,
                                 const char *fields) {
  char name[32];
  (void)snprintf(name, sizeof name, "%s%u", prefix, number);
  weft_kind kind = fields ? WEFT_KIND_COMPONENT : WEFT_KIND_TAG;
  return bench_declare(world, &(weft_type_desc){.name = name, .kind = kind, .fields = fields});
}
