/* Structural changes from C. peers/entt.cpp does the same work. */
#include "native/movers.h"
#include "workloads.h"

#include <stdlib.h>
#include <string.h>

typedef struct structure {
  bench_world bench;
  bench_types types;
  weft_type health;
  weft_query *healthy;
  weft_entity *entities;
  uint32_t pass;
} structure;

static weft_entity spawn_one(const structure *state, uint32_t i) {
  Position position = bench_position_of(i);
  Velocity velocity = bench_velocity_of(i);
  weft_value values[] = {{.type = state->types.position, .data = &position},
                         {.type = state->types.velocity, .data = &velocity}};
  weft_entity entity;
  bench_check(weft_entity_spawn(state->bench.world, values, 2, &entity));
  return entity;
}

static void spawn_singly(void *user) {
  const structure *state = user;
  for (uint32_t copy = 0; copy < state->bench.setup.copies; copy++) {
    for (uint32_t i = 0; i < state->bench.setup.count; i++) {
      spawn_one(state, i);
    }
  }
}

/* Every entity gets the same values, as with EnTT's `insert`. */
static void spawn_in_bulk(void *user) {
  const structure *state = user;
  Position position = bench_position_of(1);
  Velocity velocity = bench_velocity_of(1);
  weft_value values[] = {{.type = state->types.position, .data = &position},
                         {.type = state->types.velocity, .data = &velocity}};
  uint32_t count = state->bench.setup.count * state->bench.setup.copies;
  bench_check(weft_entity_spawn_many(state->bench.world, count, values, 2, NULL, NULL));
}

static void destroy(void *user) {
  const structure *state = user;
  for (uint32_t i = 0; i < state->bench.setup.count; i++) {
    bench_check(weft_entity_destroy(state->bench.world, state->entities[i]));
  }
}

/* A step starts and ends with Health present, so that the checksum can see it. */
static void toggle(void *user) {
  structure *state = user;
  weft_world *world = state->bench.world;
  for (uint32_t i = 0; i < state->bench.setup.count; i++) {
    bench_check(weft_entity_remove(world, state->entities[i], state->health));
  }
  uint32_t left;
  bench_check(weft_query_count(state->healthy, &left));
  if (left > 0) {
    bench_fail("entities kept a removed component");
  }
  state->pass++;
  for (uint32_t i = 0; i < state->bench.setup.count; i++) {
    Health health = {(float)(i + state->pass)};
    weft_value value = {.type = state->health, .data = &health};
    bench_check(weft_entity_set(world, state->entities[i], &value));
  }
}

static void close_structure(void *user) {
  free(((structure *)user)->entities);
  bench_world_close(user);
}

static bench_side open_structure(const bench_setup *setup, uint32_t present, void (*step)(void *)) {
  structure *state = bench_world_open(setup, sizeof *state);
  weft_world *world = state->bench.world;
  state->types = bench_declare_movers(world);
  state->health =
      bench_declare(world, &(weft_type_desc){WEFT_STRUCT_DESC(Health, WEFT_KIND_COMPONENT)});
  bench_check(weft_query_create(world, &(weft_term){.type = state->health}, 1, &state->healthy));
  state->entities = bench_allocate(present, sizeof *state->entities);
  for (uint32_t i = 0; i < present; i++) {
    state->entities[i] = spawn_one(state, i);
  }
  bench_side side = bench_world_side(&state->bench);
  side.step = step;
  side.close = close_structure;
  return side;
}

bench_side bench_spawn(const bench_setup *setup) {
  return open_structure(setup, 0, strcmp(setup->mode, "bulk") == 0 ? spawn_in_bulk : spawn_singly);
}

bench_side bench_destroy(const bench_setup *setup) {
  return open_structure(setup, setup->count + BENCH_SURVIVORS, destroy);
}

bench_side bench_toggle(const bench_setup *setup) {
  return open_structure(setup, setup->count, toggle);
}
