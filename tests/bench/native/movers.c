#include "native/movers.h"

#include <stdlib.h>

enum { MOST_TAGS = 16 };

/* A tick moves (|vx| + |vy|) * dt, on average 0.32: 2% of the movers leave a cell of side 16. */
static const double TOP_SPEED = 20.48;

static void fill(Position *positions, Velocity *velocities, uint32_t count, uint64_t *random) {
  for (uint32_t i = 0; i < count; i++) {
    positions[i].x = (float)(bench_random(random) * BENCH_FIELD_SIDE);
    positions[i].y = (float)(bench_random(random) * BENCH_FIELD_SIDE);
    velocities[i].x = (float)((bench_random(random) * 2 - 1) * TOP_SPEED);
    velocities[i].y = (float)((bench_random(random) * 2 - 1) * TOP_SPEED);
  }
}

bench_arrays bench_arrays_make(uint32_t count, uint64_t *random) {
  bench_arrays arrays = {bench_allocate(count, sizeof(Position)),
                         bench_allocate(count, sizeof(Velocity)), count};
  fill(arrays.positions, arrays.velocities, count, random);
  return arrays;
}

void bench_arrays_free(const bench_arrays *arrays) {
  free(arrays->positions);
  free(arrays->velocities);
}

bench_types bench_declare_movers(weft_world *world) {
  bench_types types;
  types.position =
      bench_declare(world, &(weft_type_desc){WEFT_STRUCT_DESC(Position, WEFT_KIND_COMPONENT)});
  types.velocity =
      bench_declare(world, &(weft_type_desc){WEFT_STRUCT_DESC(Velocity, WEFT_KIND_COMPONENT)});
  return types;
}

static int fill_batch(void *random, uint32_t first, const weft_batch *batch) {
  (void)first;
  fill(batch->columns[0], batch->columns[1], batch->count, random);
  return 0;
}

void bench_spawn_movers(weft_world *world, uint32_t count, uint64_t *random, const weft_type *tags,
                        uint32_t tag_count) {
  if (tag_count > MOST_TAGS) {
    bench_fail("too many tags");
  }
  bench_types types = bench_declare_movers(world);
  weft_value values[2 + MOST_TAGS] = {{.type = types.position}, {.type = types.velocity}};
  for (uint32_t i = 0; i < tag_count; i++) {
    values[2 + i].type = tags[i];
  }
  bench_check(weft_entity_spawn_many(world, count, values, 2 + tag_count, fill_batch, random));
}

static int move(weft_context *context) {
  const weft_batch *batch = &context->batch;
  bench_move_rows(batch->columns[0], batch->columns[1], batch->count, (float)context->dt);
  return 0;
}

void bench_add_move(const bench_world *bench, const char *name, weft_type tag) {
  bench_types types = bench_declare_movers(bench->world);
  weft_term terms[] = {{.type = types.position, .access = WEFT_WRITE},
                       {.type = types.velocity},
                       {.type = tag, .access = WEFT_WITH}};
  bench_check(weft_schedule_add(bench->schedule, &(weft_system_desc){.name = name,
                                                                     .kind = WEFT_SYSTEM_QUERY,
                                                                     .body = move,
                                                                     .query = {terms, tag ? 3 : 2},
                                                                     .parallel = true}));
}
