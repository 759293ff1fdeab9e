/* Batches that are not whole clusters: by a batch_size, by a split and by joining. */
#include "support/test.h"

#include "support/executor.h"

enum { FEW = 200, SIDE = 24, NOBODY = -1 };

/* Enough for a piece on each of 16 threads, in one cluster or, in the stress build, two. */
#ifdef WEFT_STRESS
enum { CROWD = 16 };
#else
enum { CROWD = 150 };
#endif

static const int32_t THREAD_COUNTS[] = {1, 2, 3, 8, 16};

static int note_batch(weft_context *context) {
  const Health *health = context->batch.columns[0];
  note("%u/%u:%d+%u", context->index, context->index_count, health->points, context->batch.count);
  return 0;
}

TEST(a_batch_size_cuts_each_cluster_into_units) {
  use_threads(1);
  for (int i = 0; i < 3; i++) {
    SPAWN(POINTS(i));
  }
  ADD_PARALLEL("cut", .body = note_batch, .query = TERMS(READ(HEALTH)), .batch_size = 2);
  RUN(2);
  assert_notes("0/2:0+2 1/2:2+1 0/2:0+2 1/2:2+1");
  SPAWN(POINTS(3));
  SPAWN(POINTS(9), DEFAULT(FROZEN));
  RUN(1);
  assert_notes("0/3:0+2 1/3:2+2 2/3:9+1");
  assert_int_equal(stats_of("cut").entities, 11);
}

TEST(a_batch_size_lets_every_thread_into_one_cluster) {
  need_threads(16);
  latch gate = 0;
  SPAWN_MANY(16, POINTS(0));
  ADD_PARALLEL("meet", .body = meet_all_threads, .user = &gate, .query = TERMS(WRITE(HEALTH)),
               .batch_size = 1);
  RUN(1);
  assert_int_equal(gate, 16);
}

static int use_every_effect(weft_context *context) {
  Health *health = context->batch.columns[0];
  Target *targets = context->batch.columns[1];
  Score *score = weft_context_write(context, SCORE, NULL);
  for (uint32_t i = 0; i < context->batch.count; i++) {
    double drawn = weft_context_random(context);
    score->sum += drawn;
    health[i].points += drawn < 0.1;
    if (drawn > 0.9) {
      targets[i].entity = (weft_ref)weft_context_spawn(context, VALUES(POINTS(drawn * 1000)));
      weft_context_emit(context, HIT, &(Hit){targets[i].entity, (int32_t)context->index});
    }
  }
  return 0;
}

TEST(a_batch_size_gives_one_result_on_any_number_of_threads) {
  uint64_t wanted = 0;
  for (uint32_t i = 0; i < COUNT_OF(THREAD_COUNTS); i++) {
    use_threads(THREAD_COUNTS[i]);
    SPAWN_MANY(FEW, POINTS(0), DEFAULT(TARGET));
    ADD_PARALLEL("all", .body = use_every_effect, .query = TERMS(WRITE(HEALTH), WRITE(TARGET)),
                 .writes = TYPES(HIT), .reduce = REDUCE({SCORE, "sum", WEFT_SUM}), .batch_size = 3);
    ADD_QUERY("watch", .body = spawn_marked, .query = TERMS(READ(HEALTH)),
              .changed = TYPES(HEALTH));
    RUN(4);
    assert_true(COUNT(READ(HEALTH)) > FEW + 40);
    wanted = i == 0 ? deep_hash() : wanted;
    assert_int_equal(deep_hash(), wanted);
  }
}

/* What follows compares a body that says that it ignores batches with the same body that does not.
 */
static struct {
  bool ignores;
  int32_t fails_at; /* the `armor` of a row, or NOBODY */
  int32_t cancels_at;
  weft_token token;
  bool meets; /* each thread waits at the gate before its first batch */
  latch gate;
  latch batches;
} trial;

static uint32_t answer(weft_context *context) {
  (void)context;
  return trial.ignores ? WEFT_MAY_SPLIT | WEFT_MAY_JOIN : 0;
}

static int treat_row(weft_context *context, uint32_t row) {
  Health *health = (Health *)context->batch.columns[0] + row;
  Position *position = (Position *)context->batch.columns[1] + row;
  const Velocity *velocities = context->batch.columns[2];
  weft_entity entity = context->batch.entities[row];
  health->points += health->armor % 5 == 0 || trial.cancels_at != NOBODY;
  if (health->armor == trial.fails_at) {
    return break_down(context);
  }
  if (health->armor == trial.cancels_at) {
    weft_token_cancel(&trial.token);
  }
  position->x += velocities ? velocities[row].x : 0;
  if (((uint64_t)health->armor + context->tick) % 7 == 0) {
    weft_context_emit(context, HIT, &(Hit){(weft_ref)entity, health->points});
    weft_context_set(context, entity, &AIMING_AT(entity));
  }
  return 0;
}

static int treat_rows(weft_context *context) {
  if (trial.meets) {
    latch_meet(&trial.gate, context->thread_count);
  }
  while (weft_context_next(context)) {
    latch_arrive(&trial.batches);
    for (uint32_t row = 0; row < context->batch.count; row++) {
      int failure = treat_row(context, row);
      if (failure) {
        return failure;
      }
    }
  }
  return 0;
}

static void add_rows_system(bool ignores) {
  memset(&trial, 0, sizeof trial);
  trial.ignores = ignores;
  trial.fails_at = trial.cancels_at = NOBODY;
  ADD_PARALLEL("rows", .body = treat_rows, .pull = true, .traits.regrouping = answer,
               .query = TERMS(WRITE(HEALTH), WRITE(POSITION), MAYBE(VELOCITY)),
               .writes = TYPES(HIT));
}

/* Each entity's number is its `armor`. With `thin`, they are scattered over a grid. */
static void start_trial(uint64_t seed, bool thin, bool ignores) {
  dice source = {seed};
  if (thin) {
    GRID(.cell_size = 1, .columns = SIDE, .rows = SIDE, .wrap = true);
  }
  for (int32_t i = 0, count = thin ? 4 * FEW : CROWD; i < count; i++) {
    bool is_in_crowd = i % 20 == 0;
    weft_value at =
        AT(is_in_crowd ? 5 : below(&source, SIDE), is_in_crowd ? 5 : below(&source, SIDE));
    weft_entity entity = SPAWN(at, {HEALTH, &(Health){0, i}, NULL});
    if (thin && i > 3 * FEW) {
      assert_ok(set_value(entity, (weft_value){VELOCITY, &(Velocity){0.4F, 0}, NULL}));
    }
  }
  add_rows_system(ignores);
  if (seed % 2) {
    ADD_QUERY("watch", .body = spawn_marked, .query = TERMS(READ(HEALTH)),
              .changed = TYPES(HEALTH));
  }
}

static void compare_results(uint64_t seed) {
  bool thin = seed / 2 % 2;
  use_threads(1);
  start_trial(seed, thin, false);
  RUN(5);
  uint64_t wanted = deep_hash();
  uint64_t entities = stats_of("rows").entities;
  unsigned batches = trial.batches;
  for (uint32_t i = 0; i < COUNT_OF(THREAD_COUNTS) + EXECUTOR_KINDS; i++) {
    close_fixture();
    weft_world_desc desc = {THREAD_COUNTS[i % COUNT_OF(THREAD_COUNTS)], .share_always = true};
    if (i >= COUNT_OF(THREAD_COUNTS)) {
      desc.executor = test_executor((executor_kind)(i - COUNT_OF(THREAD_COUNTS)));
    }
    open_fixture(desc);
    start_trial(seed, thin, true);
    RUN(5);
    assert_int_equal(deep_hash(), wanted);
    assert_int_equal(stats_of("rows").entities, entities);
    if (thin && i == 0) {
      assert_true(trial.batches < batches / 4);
    }
  }
}

TEST(splitting_and_joining_change_no_result) {
  for_seeds(4, compare_results);
}

TEST(a_split_lets_every_thread_into_one_cluster) {
  need_threads(16);
  SPAWN_MANY(CROWD, AT(0, 0), POINTS(0));
  add_rows_system(true);
  trial.meets = true;
  RUN(1);
  assert_int_equal(trial.gate, 16);
}

/* The deep hash that the fault leaves, mixed with its unit. */
static uint64_t fail_once(uint64_t seed, bool thin, bool ignores) {
  start_trial(seed, thin, ignores);
  trial.fails_at = (int32_t)(seed * 37 % (thin ? 4 * FEW : CROWD));
  assert_int_equal(weft_schedule_run(schedule, DT), WEFT_ERROR_FAULT);
  assert_null(weft_schedule_failure(schedule, 1));
  const weft_failure *failure = weft_schedule_failure(schedule, 0);
  assert_string_equal(failure->message, "broken");
  assert_int_equal(failure->status, BODY_FAILED);
  uint64_t unit = (uint64_t)failure->chunk_first;
  assert_ok(weft_schedule_reset(schedule));
  uint64_t hash = deep_hash();
  trial.fails_at = NOBODY;
  RUN(1);
  return mix(mix(hash, unit), deep_hash());
}

static void compare_faults(uint64_t seed) {
  for (int thin = 0; thin < 2; thin++) {
    use_threads(1);
    uint64_t wanted = fail_once(seed, thin, false);
    /* Which other clusters were reached does depend on the threads. */
    for (uint32_t i = 0; i < (thin ? 1 : COUNT_OF(THREAD_COUNTS)); i++) {
      use_threads(THREAD_COUNTS[i]);
      assert_int_equal(fail_once(seed, thin, true), wanted);
    }
  }
}

TEST(a_fault_names_the_same_unit_and_keeps_the_same_writes) {
  for_seeds(12, compare_faults);
}

TEST(a_cancelled_split_leaves_no_cluster_half_written) {
  need_threads(4);
  start_trial(2, false, true);
  uint64_t points = 0;
  trial.cancels_at = 3;
  assert_int_equal(weft_schedule_run_with(schedule, &(weft_run_desc){.token = &trial.token}),
                   WEFT_ERROR_CANCELLED);
  weft_iterator *iterator;
  assert_ok(weft_query_begin(QUERY(READ(HEALTH)), NULL, &iterator));
  for (const weft_batch *batch; (batch = weft_iterator_next(iterator)) != NULL;) {
    for (uint32_t row = 0; row < batch->count; row++) {
      points += (uint64_t)((const Health *)batch->columns[0])[row].points;
    }
  }
  assert_ok(weft_iterator_end(iterator));
  assert_true(trial.batches > 0);
  assert_int_equal(points, 0);
}

TEST(a_snapshot_sees_what_joined_and_split_batches_write) {
  for (int thin = 0; thin < 2; thin++) {
    use_threads(2);
    start_trial(2, thin, true);
    RUN(1);
    weft_snapshot *snapshot = NULL;
    assert_ok(weft_world_snapshot(world, &snapshot));
    uint64_t before = world_hash();
    RUN(1);
    assert_int_not_equal(world_hash(), before);
    assert_ok(weft_world_restore(world, snapshot, NULL));
    assert_int_equal(world_hash(), before);
    assert_ok(weft_snapshot_close(snapshot));
  }
}

int main(void) {
  return run_all_tests();
}
