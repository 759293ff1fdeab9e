/* Reading every entity's position by id, in a random order or that of their spawning. */
#include "native/movers.h"
#include "workloads.h"

#include <stdlib.h>
#include <string.h>

/* lua/get.lua makes the same order. */
static void shuffle(uint64_t *ids, uint32_t count, uint64_t *random) {
  for (uint32_t left = count; left > 1; left--) {
    uint32_t pick = (uint32_t)(bench_random(random) * left);
    uint64_t id = ids[pick];
    ids[pick] = ids[left - 1];
    ids[left - 1] = id;
  }
}

typedef struct getter {
  bench_world bench;
  weft_type position;
  weft_entity *entities;
  float total;
} getter;

static void get_all(void *user) {
  getter *state = user;
  double total = 0;
  for (uint32_t i = 0; i < state->bench.setup.count; i++) {
    const void *row;
    bench_check(weft_entity_get(state->bench.world, state->entities[i], state->position, &row));
    total += row ? ((const Position *)row)->x : 0;
  }
  state->total = (float)total;
}

static uint64_t sum_getter(void *user) {
  return bench_sum(&((getter *)user)->total, sizeof(float));
}

static void close_getter(void *user) {
  free(((getter *)user)->entities);
  bench_world_close(user);
}

static void list_entities(weft_world *world, weft_type type, weft_entity *entities) {
  weft_query *query;
  weft_iterator *iterator;
  bench_check(weft_query_create(world, &(weft_term){.type = type}, 1, &query));
  bench_check(weft_query_begin(query, NULL, &iterator));
  for (const weft_batch *batch; (batch = weft_iterator_next(iterator)); entities += batch->count) {
    memcpy(entities, batch->entities, batch->count * sizeof *entities);
  }
  bench_check(weft_iterator_end(iterator));
}

bench_side bench_get(const bench_setup *setup) {
  getter *state = bench_world_open(setup, sizeof *state);
  uint64_t random = 1;
  bench_spawn_movers(state->bench.world, setup->count, &random, NULL, 0);
  state->position = bench_declare_movers(state->bench.world).position;
  state->entities = bench_allocate(setup->count, sizeof *state->entities);
  list_entities(state->bench.world, state->position, state->entities);
  if (strcmp(setup->mode, "in order") != 0) {
    shuffle(state->entities, setup->count, &random);
  }
  return (bench_side){
      .state = state, .step = get_all, .checksum = sum_getter, .close = close_getter};
}

/* The least that a generational id needs: an index in its low half, checked against a slot. */
typedef struct slot {
  uint32_t generation, row;
} slot;

typedef struct table {
  bench_arrays arrays;
  slot *slots;
  uint64_t *ids;
  float total;
} table;

static void look_up_all(void *user) {
  table *state = user;
  double total = 0;
  for (uint32_t i = 0; i < state->arrays.count; i++) {
    uint64_t id = state->ids[i];
    slot found = state->slots[(uint32_t)id];
    total += found.generation == id >> 32 ? state->arrays.positions[found.row].x : 0;
  }
  state->total = (float)total;
}

static uint64_t sum_table(void *user) {
  return bench_sum(&((table *)user)->total, sizeof(float));
}

static void close_table(void *user) {
  table *state = user;
  bench_arrays_free(&state->arrays);
  free(state->slots);
  free(state->ids);
  free(state);
}

bench_side bench_get_table(const bench_setup *setup) {
  table *state = bench_allocate(1, sizeof *state);
  uint64_t random = 1;
  state->arrays = bench_arrays_make(setup->count, &random);
  state->slots = bench_allocate(setup->count, sizeof *state->slots);
  state->ids = bench_allocate(setup->count, sizeof *state->ids);
  for (uint32_t i = 0; i < setup->count; i++) {
    state->slots[i] = (slot){1, i};
    state->ids[i] = UINT64_C(1) << 32 | i;
  }
  shuffle(state->ids, setup->count, &random);
  return (bench_side){
      .state = state, .step = look_up_all, .checksum = sum_table, .close = close_table};
}
