/* Prefabs, links and trees from C. */
#include "native/families.h"
#include "workloads.h"

#include <stdlib.h>
#include <string.h>

enum { PARTS = 8, AT_ONCE = 256 };

typedef struct families {
  bench_world bench;
  bench_types types;
  weft_type prefab, relation;
  Position parts[PARTS];
  weft_value values[PARTS];
  weft_entity targets[BENCH_TARGETS];
  float totals[BENCH_TARGETS];
} families;

static void spawn_singly(void *user) {
  const families *state = user;
  weft_world *world = state->bench.world;
  weft_entity entity;
  for (uint32_t i = 0; i < state->bench.setup.count; i++) {
    bench_check(state->prefab ? weft_prefab_spawn(world, state->prefab, NULL, 0, &entity)
                              : weft_entity_spawn(world, state->values, PARTS, &entity));
  }
}

static void spawn_in_bulk(void *user) {
  const families *state = user;
  weft_world *world = state->bench.world;
  uint32_t count = state->bench.setup.count;
  bench_check(state->prefab
                  ? weft_prefab_spawn_many(world, count, state->prefab, NULL, 0, NULL, NULL)
                  : weft_entity_spawn_many(world, count, state->values, PARTS, NULL, NULL));
}

bench_side bench_spawn_values(const bench_setup *setup) {
  families *state = bench_world_open(setup, sizeof *state);
  for (uint32_t i = 0; i < PARTS; i++) {
    state->parts[i] = bench_position_of(i);
    state->values[i] =
        (weft_value){bench_declare_numbered(state->bench.world, "Part", i, "float x, y;"),
                     &state->parts[i], NULL};
  }
  bench_side side = bench_world_side(&state->bench);
  side.step = strcmp(setup->mode, "bulk") == 0 ? spawn_in_bulk : spawn_singly;
  return side;
}

bench_side bench_spawn_prefab(const bench_setup *setup) {
  bench_side side = bench_spawn_values(setup);
  families *state = side.state;
  weft_prefab_desc desc = {"Unit", .values = state->values, .value_count = PARTS};
  bench_check(weft_prefab_declare(state->bench.world, &desc, &state->prefab));
  return side;
}

static void visit_sources(void *user) {
  families *state = user;
  weft_world *world = state->bench.world;
  weft_entity sources[AT_ONCE];
  const void *rows[AT_ONCE];
  for (uint32_t t = 0; t < BENCH_TARGETS; t++) {
    float total = 0;
    for (uint32_t count = AT_ONCE, done = 0; count == AT_ONCE; done += count) {
      count = weft_entity_sources(world, state->targets[t], state->relation,
                                  done ? sources[AT_ONCE - 1] : 0, sources, AT_ONCE);
      bench_check(weft_entity_get_many(world, sources, count, state->types.position, rows));
      for (uint32_t i = 0; i < count; i++) {
        total += ((const Position *)rows[i])->x;
      }
    }
    state->totals[t] = total;
  }
}

static uint64_t sum_totals(void *user) {
  const families *state = user;
  return bench_sum(state->totals, sizeof state->totals);
}

bench_side bench_sources(const bench_setup *setup) {
  families *state = bench_world_open(setup, sizeof *state);
  weft_world *world = state->bench.world;
  state->types = bench_declare_movers(world);
  bench_check(weft_relation_declare(world, &(weft_relation_desc){.name = "In"}, &state->relation));
  for (uint32_t t = 0; t < BENCH_TARGETS; t++) {
    bench_check(weft_entity_spawn(world, NULL, 0, &state->targets[t]));
  }
  uint64_t random = 1;
  for (uint32_t i = 0; i < setup->count; i++) {
    Position position = bench_position_of(i);
    weft_entity source;
    bench_check(weft_entity_spawn(world, &(weft_value){state->types.position, &position, NULL}, 1,
                                  &source));
    bench_check(weft_entity_link(world, source, &(weft_value){.type = state->relation},
                                 state->targets[bench_draw_target(&random)]));
  }
  return (bench_side){state, visit_sources, .checksum = sum_totals, .close = bench_world_close};
}

/* The velocity serves as the offset from the parent. */
static int transform(weft_context *context) {
  Position *restrict own = context->batch.columns[0];
  const Velocity *offset = context->batch.columns[1];
  const void *const *rows_above = context->batch.columns[2];
  for (uint32_t i = 0, count = context->batch.count; i < count; i++) {
    Position above = rows_above[i] ? *(const Position *)rows_above[i] : (Position){0, 0};
    own[i] = (Position){above.x + offset[i].x, above.y + offset[i].y};
  }
  return 0;
}

bench_side bench_transforms(const bench_setup *setup) {
  bench_world *bench = bench_world_open(setup, sizeof *bench);
  bench_types types = bench_declare_movers(bench->world);
  weft_entity *entities = bench_allocate(setup->count, sizeof *entities);
  for (uint32_t i = 0; i < setup->count; i++) {
    Velocity offset = bench_velocity_of(i);
    weft_value values[] = {{.type = types.position}, {types.velocity, &offset, NULL}};
    bench_check(weft_entity_spawn(bench->world, values, 2, &entities[i]));
    if (bench_parent_of(i) != i) {
      bench_check(weft_entity_set_parent(bench->world, entities[i], entities[bench_parent_of(i)]));
    }
  }
  free(entities);
  weft_term terms[] = {{types.position, .access = WEFT_WRITE},
                       {types.velocity, .access = WEFT_READ},
                       {types.position, .access = WEFT_UP}};
  bench_check(weft_schedule_add(bench->schedule,
                                &(weft_system_desc){"transform", WEFT_SYSTEM_QUERY, transform,
                                                    .query = {terms, 3}, .parallel = true,
                                                    .parent_first = true}));
  return bench_world_side(bench);
}
