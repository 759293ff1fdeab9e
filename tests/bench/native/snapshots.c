/* Snapshots and saves of crates, and a plain copy of their data. */
#include "harness/machine.h"
#include "native/crates.h"
#include "workloads.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const PART_NAMES[BENCH_CRATE_PARTS] = {"Place", "Motion", "Body", "Stats"};

typedef struct depot {
  bench_world bench;
  weft_type parts[BENCH_CRATE_PARTS];
  weft_snapshot *snapshot;
  bench_archive archive;
  double written; /* bytes, over all steps */
} depot;

/* It replaces one crate by its like, so that the cluster's ids must be copied too. */
static int touch_cluster(weft_context *context) {
  const depot *state = context->user;
  weft_value values[BENCH_CRATE_PARTS + 1] = {0};
  for (uint32_t part = 0; part < BENCH_CRATE_PARTS; part++) {
    values[part] = (weft_value){state->parts[part], context->batch.columns[part], NULL};
  }
  values[BENCH_CRATE_PARTS].type = weft_context_find(context, "Busy");
  weft_context_destroy(context, context->batch.entities[0]);
  return weft_context_spawn(context, values, BENCH_CRATE_PARTS + 1) == 0;
}

/* Declares the crates, and a system that writes those that are busy. Returns that tag. */
static weft_type declare_crates(depot *state) {
  weft_world *world = state->bench.world;
  weft_type busy = bench_declare(world, &(weft_type_desc){"Busy", .kind = WEFT_KIND_TAG});
  weft_term terms[BENCH_CRATE_PARTS + 1] = {[BENCH_CRATE_PARTS] = {busy, .access = WEFT_WITH}};
  for (uint32_t part = 0; part < BENCH_CRATE_PARTS; part++) {
    char fields[32];
    (void)snprintf(fields, sizeof fields, "float values[%u];",
                   bench_part_start(part + 1) - bench_part_start(part));
    state->parts[part] =
        bench_declare(world, &(weft_type_desc){PART_NAMES[part], .fields = fields});
    terms[part] = (weft_term){state->parts[part], .access = WEFT_WRITE};
  }
  bench_check(weft_schedule_add(
      state->bench.schedule, &(weft_system_desc){"touch", WEFT_SYSTEM_QUERY, touch_cluster, state,
                                                 .query = {terms, BENCH_CRATE_PARTS + 1}}));
  return busy;
}

static depot *open_depot(const bench_setup *setup) {
  depot *state = bench_world_open(setup, sizeof *state);
  weft_type busy = declare_crates(state);
  uint32_t count = setup->count * setup->copies;
  uint32_t busy_count = strcmp(setup->mode, "few") == 0 ? count / 100 : count;
  for (uint32_t i = 0; i < count; i++) {
    float floats[BENCH_CRATE_FLOATS];
    weft_value values[BENCH_CRATE_PARTS + 1] = {[BENCH_CRATE_PARTS] = {.type = busy}};
    bench_fill_crate(i % setup->count, floats);
    for (uint32_t part = 0; part < BENCH_CRATE_PARTS; part++) {
      values[part] = (weft_value){state->parts[part], floats + bench_part_start(part), NULL};
    }
    bench_check(
        weft_entity_spawn(state->bench.world, values, BENCH_CRATE_PARTS + (i < busy_count), NULL));
  }
  return state;
}

static bool fail_at_difference(void *user, const weft_difference *difference) {
  (void)user, (void)difference;
  bench_fail("the snapshot differs from the world");
}

static uint64_t sum_depot(void *user) {
  depot *state = user;
  weft_snapshot *now = NULL;
  if (state->snapshot && state->bench.setup.copies == 1) {
    bench_check(weft_world_snapshot(state->bench.world, &now));
    bench_check(weft_snapshot_diff(state->snapshot, now, fail_at_difference, NULL));
    bench_check(weft_snapshot_close(now));
  }
  uint64_t sum = 0;
  for (uint32_t part = 0; part < BENCH_CRATE_PARTS; part++) {
    sum += bench_sum_world(state->bench.world, PART_NAMES[part]);
  }
  return sum;
}

static double bytes_written(void *user) {
  return ((depot *)user)->written;
}

static void close_depot(void *user) {
  depot *state = user;
  bench_check(weft_snapshot_close(state->snapshot));
  free(state->archive.bytes);
  bench_world_close(state);
}

static bench_side depot_side(depot *state, void (*step)(void *)) {
  return (bench_side){state, step, .checksum = sum_depot, .counter = bytes_written,
                      .close = close_depot};
}

static void tick_and_take(void *user) {
  depot *state = user;
  bench_check(weft_schedule_run(state->bench.schedule, BENCH_DT));
  bench_check(weft_world_snapshot(state->bench.world, &state->snapshot));
}

bench_side bench_snapshot(const bench_setup *setup) {
  return depot_side(open_depot(setup), tick_and_take);
}

static void tick_and_restore(void *user) {
  depot *state = user;
  bench_check(weft_schedule_run(state->bench.schedule, BENCH_DT));
  bench_check(weft_world_restore(state->bench.world, state->snapshot, NULL));
}

bench_side bench_restore(const bench_setup *setup) {
  depot *state = open_depot(setup);
  tick_and_take(state);
  return depot_side(state, tick_and_restore);
}

static void save(void *user) {
  depot *state = user;
  state->archive.size = 0;
  bench_check(weft_world_save_to(state->bench.world, bench_archive_append, &state->archive));
  state->written += (double)state->archive.size;
}

bench_side bench_save(const bench_setup *setup) {
  depot *state = open_depot(setup);
  state->archive = bench_archive_for(setup->count * setup->copies);
  return depot_side(state, save);
}

static void load(void *user) {
  depot *state = user;
  bench_check(
      weft_world_resume_from(state->bench.world, state->archive.bytes, state->archive.size, NULL));
}

bench_side bench_load(const bench_setup *setup) {
  depot *source = bench_save(setup).state;
  depot *state = bench_world_open(setup, sizeof *state);
  declare_crates(state);
  save(source);
  state->archive = source->archive;
  bench_world_close(source);
  bench_return_free_memory();
  return depot_side(state, load);
}

typedef struct plain {
  float *from, *to;
  size_t size;
  double copied;
} plain;

static void copy_plain(void *user) {
  plain *state = user;
  memcpy(state->to, state->from, state->size);
  state->copied += (double)state->size;
}

static uint64_t sum_plain(void *user) {
  return bench_sum(((plain *)user)->to, ((plain *)user)->size);
}

static double bytes_copied(void *user) {
  return ((plain *)user)->copied;
}

static void close_plain(void *user) {
  free(((plain *)user)->from);
  free(((plain *)user)->to);
  free(user);
}

bench_side bench_copy_crates(const bench_setup *setup) {
  plain *state = bench_allocate(1, sizeof *state);
  state->size = (size_t)setup->count * BENCH_CRATE_SIZE;
  state->from = bench_allocate(state->size, 1);
  state->to = bench_allocate(state->size, 1);
  for (uint32_t i = 0; i < setup->count; i++) {
    bench_fill_crate(i, state->from + (size_t)i * BENCH_CRATE_FLOATS);
  }
  return (bench_side){state, copy_plain, .checksum = sum_plain, .counter = bytes_copied,
                      .close = close_plain};
}
