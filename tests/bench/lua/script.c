/* Sides that run a script in a host with the default options. */
#include "harness/support.h"
#include "weft/lua.h"
#include "workloads.h"

#include <lua.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct script {
  weft_host *host;
  weft_schedule *schedule;
  const char *result;
  uint64_t allocations;
  lua_State *workers[WEFT_MAX_THREADS];
} script;

static void tick(void *user) {
  const script *state = user;
  bench_check(weft_host_run(state->host, state->schedule, BENCH_DT));
}

static void reload_and_tick(void *user) {
  bench_check(weft_host_reload(((script *)user)->host));
  tick(user);
}

static void build(void *user) {
  const script *state = user;
  bench_check(weft_host_build(state->host, state->schedule));
}

static uint64_t sum_result(void *user) {
  const script *state = user;
  return bench_sum_world(weft_host_world(state->host), state->result);
}

static double allocations(void *user) {
  return (double)((script *)user)->allocations;
}

/* It also stops the collector, so that the next reading is larger by exactly the garbage. */
static double heap_bytes(lua_State *lua) {
  lua_gc(lua, LUA_GCSTOP, 0);
  return lua_gc(lua, LUA_GCCOUNT, 0) * 1024.0 + lua_gc(lua, LUA_GCCOUNTB, 0);
}

/* Between runs no worker is in its VM. */
static double all_heap_bytes(void *user) {
  const script *state = user;
  double bytes = heap_bytes(weft_host_lua(state->host));
  for (int i = 0; i < WEFT_MAX_THREADS; i++) {
    bytes += state->workers[i] ? heap_bytes(state->workers[i]) : 0;
  }
  return bytes;
}

static void note_worker(void *user, lua_State *worker, uint32_t thread_index) {
  ((script *)user)->workers[thread_index] = worker;
}

static bool write_to_stderr(void *user, const char *text, size_t length) {
  (void)user;
  return fwrite(text, 1, length, stderr) == length;
}

static void close_script(void *user) {
  script *state = user;
  /* A body that did not compile would explain a bad figure. */
  bench_check(weft_host_write_advice(state->host, write_to_stderr, NULL));
  bench_check(weft_host_close(state->host));
  free(state);
}

typedef enum flavor { WORKLOAD, WATCHED_WORKLOAD, EXAMPLE } flavor;

static bench_side open_script(const bench_setup *setup, flavor kind) {
  script *state = bench_allocate(1, sizeof *state);
  state->result = setup->result;
  weft_host_desc desc = {.world = {.threads = setup->threads}, .user = state};
  desc.compile = setup->compile;
  if (kind == WATCHED_WORKLOAD) {
    desc.world.allocator = bench_counting_allocator(&state->allocations);
    desc.prepare_worker = note_worker;
  }
  bench_check(weft_host_create(&desc, &state->host));

  char path[4096];
  char count[16];
  (void)snprintf(path, sizeof path, "%s/%s", BENCH_ROOT, setup->script);
  (void)snprintf(count, sizeof count, "%u", setup->count);
  const char *arguments[] = {count, setup->mode};
  const char *option[] = {setup->mode, count};
  weft_names names = {kind == EXAMPLE ? option : arguments, 2};
  bench_check(weft_host_load(state->host, path, &names, &state->schedule));
  return (bench_side){
      .state = state, .step = tick, .warm = tick, .checksum = sum_result, .close = close_script};
}

bench_side bench_script(const bench_setup *setup) {
  return open_script(setup, WORKLOAD);
}

bench_side bench_example(const bench_setup *setup) {
  return open_script(setup, EXAMPLE);
}

weft_host *bench_script_host(const bench_side *side) {
  return ((const script *)side->state)->host;
}

bench_side bench_script_reload(const bench_setup *setup) {
  bench_side side = open_script(setup, WORKLOAD);
  side.step = reload_and_tick;
  return side;
}

bench_side bench_script_build(const bench_setup *setup) {
  bench_side side = open_script(setup, WORKLOAD);
  side.step = build;
  return side;
}

bench_side bench_script_allocations(const bench_setup *setup) {
  bench_side side = open_script(setup, WATCHED_WORKLOAD);
  side.counter = allocations;
  return side;
}

bench_side bench_script_garbage(const bench_setup *setup) {
  bench_side side = open_script(setup, WATCHED_WORKLOAD);
  side.counter = all_heap_bytes;
  return side;
}
