/* Schedules of many systems: what each costs to run, and to build. */
#include "native/chunks.h"
#include "workloads.h"

#include <stdio.h>

enum { ENTITIES_PER_SYSTEM = 16, COMPONENTS = 64, EDGE_EVERY = 10 };

typedef struct system_name {
  char text[24];
} system_name;

static system_name name_of(uint32_t number) {
  system_name name;
  (void)snprintf(name.text, sizeof name.text, "system %u", number);
  return name;
}

bench_side bench_systems(const bench_setup *setup) {
  bench_world *bench = bench_world_open(setup, sizeof *bench);
  uint64_t random = 1;
  for (uint32_t i = 0; i < setup->count; i++) {
    weft_type tag = bench_declare_numbered(bench->world, "Tag", i, NULL);
    bench_spawn_movers(bench->world, ENTITIES_PER_SYSTEM, &random, &tag, 1);
    bench_add_move(bench, name_of(i).text, tag);
  }
  return bench_world_side(bench);
}

bench_side bench_systems_calls(const bench_setup *setup) {
  return bench_chunks_calls(setup->count * ENTITIES_PER_SYSTEM, setup->count);
}

static int copy_value(weft_context *context) {
  float *to = context->batch.columns[0];
  const float *from = context->batch.columns[1];
  for (uint32_t i = 0; i < context->batch.count; i++) {
    to[i] = from[i];
  }
  return 0;
}

static void build(void *state) {
  bench_check(weft_schedule_build(((bench_world *)state)->schedule));
}

/* Each system writes one random component and reads two others, so conflicts are many. */
bench_side bench_build(const bench_setup *setup) {
  bench_world *bench = bench_world_open(setup, sizeof *bench);
  weft_type types[COMPONENTS];
  for (uint32_t i = 0; i < COMPONENTS; i++) {
    types[i] = bench_declare_numbered(bench->world, "Value", i, "float value;");
  }
  uint64_t random = 1;
  for (uint32_t i = 0; i < setup->count; i++) {
    uint32_t first = (uint32_t)(bench_random(&random) * COMPONENTS);
    weft_term terms[] = {{.type = types[first], .access = WEFT_WRITE},
                         {.type = types[(first + 7) % COMPONENTS]},
                         {.type = types[(first + 23) % COMPONENTS]}};
    system_name name = name_of(i);
    system_name earlier = name_of(i / 2);
    const char *after = earlier.text;
    weft_system_desc desc = {.name = name.text,
                             .kind = WEFT_SYSTEM_QUERY,
                             .body = copy_value,
                             .query = {terms, 3},
                             .parallel = true,
                             .after = {&after, i % EDGE_EVERY == EDGE_EVERY - 1}};
    bench_check(weft_schedule_add(bench->schedule, &desc));
  }
  bench_side side = bench_world_side(bench);
  side.step = build;
  return side;
}
