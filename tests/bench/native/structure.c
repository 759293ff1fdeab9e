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
  weft_type parts[BENCH_PARTS];
  double total;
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

static void require_none_healthy(const structure *state) {
  uint32_t left;
  bench_check(weft_query_count(state->healthy, &left));
  if (left > 0) {
    bench_fail("entities kept a removed component");
  }
}

/* A step starts and ends with Health present, so that the checksum can see it. */
static void toggle(void *user) {
  structure *state = user;
  weft_world *world = state->bench.world;
  for (uint32_t i = 0; i < state->bench.setup.count; i++) {
    bench_check(weft_entity_remove(world, state->entities[i], state->health));
  }
  require_none_healthy(state);
  state->pass++;
  for (uint32_t i = 0; i < state->bench.setup.count; i++) {
    Health health = {(float)(i + state->pass)};
    weft_value value = {.type = state->health, .data = &health};
    bench_check(weft_entity_set(world, state->entities[i], &value));
  }
}

/* The archetype between the two calls holds no other entity. */
static void replace_position(void *user) {
  structure *state = user;
  weft_world *world = state->bench.world;
  state->pass++;
  for (uint32_t i = 0; i < state->bench.setup.count; i++) {
    Position position = bench_position_of(i + state->pass);
    weft_value value = {.type = state->types.position, .data = &position};
    bench_check(weft_entity_remove(world, state->entities[i], value.type));
    bench_check(weft_entity_set(world, state->entities[i], &value));
  }
}

/* The first part is read back, so that the checksum sees it survive the other additions. */
static void add_and_remove_parts(void *user) {
  structure *state = user;
  weft_world *world = state->bench.world;
  state->pass++;
  for (uint32_t i = 0; i < state->bench.setup.count / BENCH_PARTS; i++) {
    weft_entity entity = state->entities[i];
    for (uint32_t part = 0; part < BENCH_PARTS; part++) {
      float x = (float)(i + part + state->pass);
      bench_check(weft_entity_set(world, entity, &(weft_value){state->parts[part], &x, NULL}));
    }
    const void *first;
    bench_check(weft_entity_get(world, entity, state->parts[0], &first));
    state->total += *(const float *)first;
    for (uint32_t part = 0; part < BENCH_PARTS; part++) {
      bench_check(weft_entity_remove(world, entity, state->parts[part]));
    }
  }
}

static uint64_t sum_total(void *user) {
  float total = (float)((structure *)user)->total;
  return bench_sum(&total, sizeof total);
}

static int remove_health(weft_context *context) {
  const structure *state = context->user;
  for (uint32_t i = 0; i < context->batch.count; i++) {
    bench_check(weft_context_remove(context, context->batch.entities[i], state->health));
  }
  return 0;
}

static int check_removed(weft_context *context) {
  require_none_healthy(context->user);
  return 0;
}

static int add_health(weft_context *context) {
  const structure *state = context->user;
  const Position *positions = context->batch.columns[0];
  for (uint32_t i = 0; i < context->batch.count; i++) {
    Health health = {positions[i].x + (float)state->pass};
    weft_value value = {.type = state->health, .data = &health};
    bench_check(weft_context_set(context, context->batch.entities[i], &value));
  }
  return 0;
}

static void tick(void *user) {
  structure *state = user;
  state->pass++;
  bench_check(weft_schedule_run(state->bench.schedule, BENCH_DT));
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

bench_side bench_replace(const bench_setup *setup) {
  return open_structure(setup, setup->count, replace_position);
}

bench_side bench_parts(const bench_setup *setup) {
  bench_side side = open_structure(setup, 0, add_and_remove_parts);
  structure *state = side.state;
  free(state->entities);
  state->entities = bench_allocate(setup->count / BENCH_PARTS, sizeof *state->entities);
  for (uint32_t i = 0; i < setup->count / BENCH_PARTS; i++) {
    bench_check(weft_entity_spawn(state->bench.world, NULL, 0, &state->entities[i]));
  }
  for (uint32_t part = 0; part < BENCH_PARTS; part++) {
    state->parts[part] = bench_declare_numbered(state->bench.world, "Part", part, "float x;");
  }
  side.checksum = sum_total;
  return side;
}

/* The exclusive system between the two makes the first one's commands take effect. */
bench_side bench_toggle_by_commands(const bench_setup *setup) {
  bench_side side = open_structure(setup, setup->count, tick);
  structure *state = side.state;
  weft_term healthy = {.type = state->health, .access = WEFT_WITH};
  weft_term others[] = {{.type = state->types.position},
                        {.type = state->health, .access = WEFT_WITHOUT}};
  weft_system_desc systems[] = {
      {"remove", WEFT_SYSTEM_QUERY, remove_health, state, .query = {&healthy, 1}},
      {"check", WEFT_SYSTEM_CALLBACK, check_removed, state, .exclusive = true},
      {"add", WEFT_SYSTEM_QUERY, add_health, state, .query = {others, 2}}};
  for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
    bench_check(weft_schedule_add(state->bench.schedule, &systems[i]));
  }
  return side;
}
