/* Red/black diffusion: each entity's heat moves towards the mean of its cell and the four face
 * neighbours, which depends on the order of the colours. lua/diffusion.lua does the same. */
#include "native/movers.h"
#include "workloads.h"

#include <string.h>

enum { SIDE = 64, CELLS = SIDE * SIDE, AWAKE_ONE_IN = 100, SLEEP_AFTER = 2 };

typedef struct diffusion {
  bench_world bench;
  weft_query *heats;
  uint64_t random;
  bool settled;
} diffusion;

static int diffuse(weft_context *context) {
  const diffusion *state = context->user;
  float total = 0;
  uint32_t count = 0;
  for (weft_neighbors walk = {0}; weft_context_neighbors(context, state->heats, &walk);) {
    const float *heat = walk.batch.columns[0];
    for (uint32_t i = 0; i < walk.batch.count; i++) {
      total += heat[i];
    }
    count += walk.batch.count;
  }
  /* A source that alternates, so that a conducting cell never settles. */
  float goal = total / (float)(count ? count : 1) + (context->tick % 2 ? 1.0F : -1.0F);
  float *restrict heat = context->batch.columns[0];
  const float *restrict conductivity = context->batch.columns[1];
  for (uint32_t i = 0; i < context->batch.count; i++) {
    heat[i] += (goal - heat[i]) * conductivity[i];
  }
  return 0;
}

/* Further copies lie below the first. As the grid wraps, each of them evolves alike. */
static int fill(void *user, uint32_t first, const weft_batch *batch) {
  diffusion *state = user;
  Position *positions = batch->columns[0];
  float *heat = batch->columns[1];
  float *conductivity = batch->columns[2];
  uint32_t count = state->bench.setup.count;
  for (uint32_t i = 0; i < batch->count; i++) {
    uint32_t cell = (first + i) / (count / CELLS);
    uint32_t row = cell / SIDE;
    state->random = (first + i) % count == 0 ? 1 : state->random;
    positions[i] = (Position){(float)(cell % SIDE) + 0.5F, (float)row + 0.5F};
    heat[i] = (float)(bench_random(&state->random) * 100);
    conductivity[i] = state->settled && cell % CELLS % AWAKE_ONE_IN != 0 ? 0 : 0.25F;
  }
  return 0;
}

static weft_type declare_float(weft_world *world, const char *name) {
  return bench_declare(world, &(weft_type_desc){.name = name, .fields = "float value;"});
}

bench_side bench_diffusion(const bench_setup *setup) {
  diffusion *state = bench_world_open(setup, sizeof *state);
  weft_world *world = state->bench.world;
  state->settled = setup->mode[0] != '\0';
  weft_type position = bench_declare_movers(world).position;
  weft_type heat = declare_float(world, "Heat");
  weft_type conductivity = declare_float(world, "Conductivity");
  weft_grid_desc grid = {.position = position,
                         .cell_size = 1,
                         .columns = SIDE,
                         .rows = SIDE * setup->copies,
                         .wrap = true};
  bench_check(weft_grid_declare(world, &grid));
  weft_value values[] = {{.type = position}, {.type = heat}, {.type = conductivity}};
  bench_check(weft_entity_spawn_many(world, setup->count * setup->copies, values, 3, fill, state));

  bench_check(weft_query_create(world, &(weft_term){.type = heat}, 1, &state->heats));
  weft_term terms[] = {{.type = heat, .access = WEFT_WRITE}, {.type = conductivity}};
  weft_system_desc desc = {.name = "diffuse",
                           .kind = WEFT_SYSTEM_QUERY,
                           .body = diffuse,
                           .user = state,
                           .query = {terms, 2},
                           .parallel = true,
                           .checkerboard = WEFT_CHECKERBOARD_READ_4};
  bench_check(weft_schedule_add(state->bench.schedule, &desc));
  if (strcmp(setup->mode, "dormant") == 0) {
    bench_check(weft_schedule_dormancy(state->bench.schedule, SLEEP_AFTER, 0));
  }
  return bench_world_side(&state->bench);
}
