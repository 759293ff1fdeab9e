/* A tick that uses all that could allocate: a grid, events, commands and records. lua/steady.lua
 * does the same. */
#include "native/movers.h"
#include "workloads.h"

enum { SIDE = 16, CHUNKS = 8, LOG_CAPACITY = 1024 };

typedef struct steady {
  bench_world bench;
  weft_type health, ping;
  uint64_t heard;
} steady;

static int ping(weft_context *context) {
  const steady *state = context->user;
  weft_context_emit(context, state->ping, NULL);
  weft_context_spawn(context, &(weft_value){.type = state->health}, 1);
  return 0;
}

static int expire(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    weft_context_destroy(context, context->batch.entities[i]);
  }
  return 0;
}

static int listen(weft_context *context) {
  steady *state = context->user;
  weft_events events = {0};
  weft_context_events(context, state->ping, &events);
  state->heard += events.count;
  return 0;
}

static int plan(weft_context *context, int64_t *chunks) {
  *chunks = CHUNKS;
  return weft_context_plan(context, CHUNKS) == NULL;
}

static int execute(weft_context *context) {
  *(double *)context->record = weft_context_random(context);
  return 0;
}

bench_side bench_steady(const bench_setup *setup) {
  steady *state = bench_world_open_counted(setup, sizeof *state);
  weft_world *world = state->bench.world;
  weft_type position = bench_declare_movers(world).position;
  state->health =
      bench_declare(world, &(weft_type_desc){WEFT_STRUCT_DESC(Health, WEFT_KIND_COMPONENT)});
  state->ping = bench_declare(world, &(weft_type_desc){.name = "Ping",
                                                       .kind = WEFT_KIND_EVENT,
                                                       .fields = "float x;",
                                                       .capacity = LOG_CAPACITY});
  weft_grid_desc grid = {.position = position,
                         .cell_size = (double)BENCH_FIELD_SIDE / SIDE,
                         .columns = SIDE,
                         .rows = SIDE,
                         .wrap = true};
  bench_check(weft_grid_declare(world, &grid));
  uint64_t random = 1;
  bench_spawn_movers(world, setup->count, &random, NULL, 0);

  bench_add_move(&state->bench, "move", 0);
  weft_system_desc systems[] = {
      {.name = "ping",
       .kind = WEFT_SYSTEM_QUERY,
       .body = ping,
       .query = {&(weft_term){.type = position}, 1},
       .writes = {&state->ping, 1},
       .parallel = true},
      {.name = "expire",
       .kind = WEFT_SYSTEM_QUERY,
       .body = expire,
       .query = {&(weft_term){.type = state->health}, 1}},
      {.name = "listen", .body = listen, .reads = {&state->ping, 1}},
      {.name = "work",
       .kind = WEFT_SYSTEM_CHUNKED,
       .body = execute,
       .chunks = CHUNKS,
       .prepare = plan,
       .record = "double value;"},
  };
  for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
    systems[i].user = state;
    bench_check(weft_schedule_add(state->bench.schedule, &systems[i]));
  }
  return bench_world_side(&state->bench);
}
