/* One parallel system whose cost for each entity is chosen by the row, and is all arithmetic. */
#include "native/movers.h"
#include "workloads.h"

#include <stdlib.h>

/* A C body sees its batches, so Weft does not split a lone cluster unless it is asked to. */
enum { FEW = 1024, BATCH_SIZE = 32 };

typedef struct orbits {
  bench_world bench;
  long turns;
} orbits;

/* Each turn waits for the one before it. lua/orbit.lua has the same body. */
static int orbit(weft_context *context) {
  long turns = ((const orbits *)context->user)->turns;
  Position *positions = context->batch.columns[0];
  for (uint32_t i = 0; i < context->batch.count; i++) {
    double x = positions[i].x;
    double y = positions[i].y;
    for (long turn = 0; turn < turns; turn++) {
      x -= y * BENCH_DT;
      y += x * BENCH_DT;
    }
    positions[i] = (Position){(float)x, (float)y};
  }
  return 0;
}

bench_side bench_orbit(const bench_setup *setup) {
  orbits *state = bench_world_open(setup, sizeof *state);
  state->turns = strtol(setup->mode, NULL, 10);
  uint64_t random = 1;
  bench_spawn_movers(state->bench.world, setup->count, &random, NULL, 0);
  weft_term term = {.type = bench_declare_movers(state->bench.world).position,
                    .access = WEFT_WRITE};
  bench_check(
      weft_schedule_add(state->bench.schedule,
                        &(weft_system_desc){.name = "orbit",
                                            .kind = WEFT_SYSTEM_QUERY,
                                            .body = orbit,
                                            .user = state,
                                            .query = {&term, 1},
                                            .parallel = true,
                                            .batch_size = setup->count <= FEW ? BATCH_SIZE : 0}));
  return bench_world_side(&state->bench);
}
