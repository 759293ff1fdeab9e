/* One native "move" system: over one archetype or many, on a grid, and at a game's pace. */
#include "native/chunks.h"
#include "workloads.h"

#include <math.h>
#include <string.h>

enum { TAGS = 10, ARCHETYPES = 1 << TAGS, REBIN_SIDE = 128, SPARSE_PER_CELL = 4, FRAME_RATE = 60 };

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
    declare_grid(bench->world, REBIN_SIDE);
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

static void frame(void *state) {
  double due = weft_clock_seconds() + 1.0 / FRAME_RATE;
  bench_check(weft_schedule_run(((bench_world *)state)->schedule, BENCH_DT));
  weft_clock_sleep(fmax(due - weft_clock_seconds(), 0));
}

bench_side bench_move_at_60_hz(const bench_setup *setup) {
  bench_side side = bench_move(setup);
  side.step = frame;
  return side;
}
