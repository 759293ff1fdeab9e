/* One light native system: over one archetype or many, and on a grid. */
#include "native/chunks.h"
#include "workloads.h"

#include <math.h>
#include <string.h>

enum { TAGS = 10, ARCHETYPES = 1 << TAGS, SPARSE_PER_CELL = 4, THIN_SIDE = 64 };

static void declare_grid(weft_world *world, uint32_t side) {
  weft_grid_desc grid = {.position = bench_declare_movers(world).position,
                         .cell_size = (double)BENCH_FIELD_SIDE / side,
                         .columns = side,
                         .rows = side,
                         .wrap = true};
  bench_check(weft_grid_declare(world, &grid));
}

bench_side bench_move(const bench_setup *setup) {
  bench_world *bench = bench_world_open(setup, sizeof *bench);
  if (strcmp(setup->mode, "rebin") == 0) {
    declare_grid(bench->world, BENCH_REBIN_SIDE);
  } else if (strcmp(setup->mode, "sparse") == 0) {
    declare_grid(bench->world, (uint32_t)sqrt((double)setup->count / SPARSE_PER_CELL));
  }
  for (uint32_t copy = 0; copy < setup->copies; copy++) {
    uint64_t random = 1;
    bench_spawn_movers(bench->world, setup->count, &random, NULL, 0);
  }
  bench_add_move(bench, "move", 0);
  return bench_world_side(bench);
}

bench_side bench_move_arrays(const bench_setup *setup) {
  return bench_chunks_loop(setup->count, 1);
}

bench_side bench_move_archetypes(const bench_setup *setup) {
  bench_world *bench = bench_world_open(setup, sizeof *bench);
  uint64_t random = 1;
  for (uint32_t archetype = 0; archetype < ARCHETYPES; archetype++) {
    weft_type tags[TAGS];
    uint32_t tag_count = 0;
    for (uint32_t bit = 0; bit < TAGS; bit++) {
      if (archetype >> bit & 1) {
        tags[tag_count++] = bench_declare_numbered(bench->world, "Tag", bit, NULL);
      }
    }
    uint32_t count = bench_share(setup->count, ARCHETYPES, archetype);
    bench_spawn_movers(bench->world, count, &random, tags, tag_count);
  }
  bench_add_move(bench, "move", 0);
  return bench_world_side(bench);
}

bench_side bench_move_chunks(const bench_setup *setup) {
  return bench_chunks_loop(setup->count, ARCHETYPES);
}

static int drag(weft_context *context) {
  Velocity *velocities = context->batch.columns[0];
  float kept = 1 - (float)context->dt / 64;
  for (size_t i = 0, count = context->batch.count; i < count; i++) {
    velocities[i].x *= kept;
    velocities[i].y *= kept;
  }
  return 0;
}

bench_side bench_drag(const bench_setup *setup) {
  bench_world *bench = bench_world_open(setup, sizeof *bench);
  if (strcmp(setup->mode, "grid") == 0) {
    declare_grid(bench->world, THIN_SIDE);
  }
  uint64_t random = 1;
  bench_spawn_movers(bench->world, setup->count, &random, NULL, 0);
  weft_term term = {.type = bench_declare_movers(bench->world).velocity, .access = WEFT_WRITE};
  bench_check(weft_schedule_add(bench->schedule, &(weft_system_desc){.name = "drag",
                                                                     .kind = WEFT_SYSTEM_QUERY,
                                                                     .body = drag,
                                                                     .query = {&term, 1},
                                                                     .parallel = true}));
  return bench_world_side(bench);
}
