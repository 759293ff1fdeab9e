#include "support/test.h"

#include "support/stage.h"

TEST(world_data_cannot_change_while_staging) {
  void *data;
  double value;
  weft_entity entity = SPAWN(POINTS(1));
  uint64_t hash = world_hash();
  begin_reload();
  assert_fails(weft_entity_spawn(world, NULL, 0, NULL), WEFT_ERROR_STATE, "startup");
  assert_fails(weft_entity_destroy(world, entity), WEFT_ERROR_STATE, "");
  assert_fails(set_value(entity, POINTS(2)), WEFT_ERROR_STATE, "");
  assert_fails(weft_entity_mut(world, entity, HEALTH, &data), WEFT_ERROR_STATE, "");
  assert_fails(weft_world_write(world, SCORE, &data, NULL), WEFT_ERROR_STATE, "");
  assert_fails(weft_world_resize(world, FRONT, 1), WEFT_ERROR_STATE, "");
  assert_fails(weft_world_emit(world, HIT, NULL), WEFT_ERROR_STATE, "");
  assert_fails(weft_world_random(world, &value), WEFT_ERROR_STATE, "");
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_STATE, "");
  assert_fails(weft_stage_begin(world), WEFT_ERROR_STATE, "");
  assert_int_equal(points_of(entity), 1);
  assert_ok(end_stage());
  assert_int_equal(world_hash(), hash);
}

TEST(staging_calls_need_a_begin) {
  weft_schedule *draft;
  assert_fails(weft_stage_replace(schedule, &draft), WEFT_ERROR_STATE, "");
  assert_fails(weft_stage_commit(world, NULL, NULL), WEFT_ERROR_STATE, "");
  assert_fails(weft_stage_abort(world), WEFT_ERROR_STATE, "");
}

TEST(a_schedule_from_before_the_stage_changes_only_through_its_one_draft) {
  weft_schedule *live = schedule, *second;
  begin_reload();
  assert_fails(weft_schedule_add(live, SYSTEM("new", .body = do_nothing)), WEFT_ERROR_STATE,
               "undo");
  assert_fails(weft_schedule_close(live), WEFT_ERROR_STATE, "undo");
  assert_fails(weft_stage_replace(live, &second), WEFT_ERROR_STATE, "draft");
  assert_fails(weft_schedule_close(schedule), WEFT_ERROR_STATE, "draft");
  abort_stage();
}

TEST(a_running_schedule_cannot_be_reloaded_into_one_with_an_unbound_context) {
  RUN(1);
  begin_reload();
  ADD("needy", .body = do_nothing,
      .context = RELOADABLE("Input", .kind = WEFT_KIND_CONTEXT, .fields = "int n;"));
  assert_fails(end_stage(), WEFT_ERROR_BUILD, "needy", "Input");
  RUN(1);
}

TEST(the_hosts_tick_hook_carries_on) {
  assert_ok(weft_schedule_on_tick(schedule, spawn_marked, NULL));
  begin_reload();
  assert_ok(end_stage());
  RUN(1);
  assert_int_equal(COUNT(WITH(MARKED)), 1);
}

TEST(an_abort_forgets_all_that_was_staged) {
  weft_reader *reader;
  uint64_t hash = world_hash();
  size_t bytes = 0;
  for (int round = 0; round < 20; round++) {
    begin_load();
    weft_type fresh = RELOADABLE("Fresh", .fields = "float x, y;");
    assert_ok(weft_reader_create(
        world, RELOADABLE("Ping", .kind = WEFT_KIND_EVENT, .fields = "int n;"), &reader));
    QUERY(READ(fresh));
    GRID(.cell_size = 1, .columns = 4, .rows = 4);
    ADD_QUERY("new", .body = note_name, .query = TERMS(READ(fresh)), .changed = TYPES(fresh));
    OBSERVE(ADD, HEALTH, note_name);
    assert_ok(weft_schedule_build(schedule));
    abort_stage();
    bytes = round == 0 ? memory.bytes : bytes;
  }
  assert_int_equal(memory.bytes, bytes);
  assert_int_equal(weft_type_find(world, "Fresh"), 0);
  assert_int_equal(world_hash(), hash);
  assert_fails(weft_grid_set_tier(world, 1, NULL), WEFT_ERROR_STATE, "grid");
  SPAWN(POINTS(1), DEFAULT(DECLARE("Fresh", .kind = WEFT_KIND_TAG)));
  assert_notes("");
}

TEST(a_reload_swaps_what_staging_gave_and_keeps_what_the_host_added) {
  begin_load();
  ADD("old", .body = note_name);
  ADD("old_observer", .kind = WEFT_SYSTEM_ON_ADD, .observed = HEALTH, .body = note_name);
  assert_ok(weft_schedule_on_tick(schedule, spawn_marked, NULL));
  assert_ok(end_stage());
  ADD("host", .body = note_name);
  ADD("host_observer", .kind = WEFT_SYSTEM_ON_SET, .observed = HEALTH, .body = note_name);
  RUN(1);
  assert_notes("old host");
  begin_reload();
  PHASES("first", "second");
  ADD("last", .body = note_name, .phase = "second");
  ADD("new", .body = note_name, .before = NAMES("host"));
  ADD("new_observer", .kind = WEFT_SYSTEM_ON_ADD, .observed = HEALTH, .body = note_name);
  assert_ok(end_stage());
  RUN(1);
  assert_ok(set_value(SPAWN(POINTS(1)), POINTS(2)));
  assert_notes("new host last new_observer host_observer");
  assert_int_equal(COUNT(WITH(MARKED)), 1);
  assert_int_equal(weft_schedule_tick(schedule), 2);
}

TEST(after_a_failed_build_the_old_schedule_runs_on) {
  begin_load();
  ADD("old", .body = note_name);
  assert_ok(end_stage());
  begin_reload();
  ADD("new", .body = note_name, .after = NAMES("nobody"));
  OBSERVE(ADD, HEALTH, note_name);
  assert_fails(end_stage(), WEFT_ERROR_BUILD, "nobody");
  RUN(1);
  SPAWN(POINTS(1));
  assert_notes("old");
}

TEST(a_startup_runs_once_per_name_but_a_failed_one_runs_again_after_a_reload) {
  begin_load();
  ADD("done", .kind = WEFT_SYSTEM_STARTUP, .body = note_name);
  ADD("mended", .kind = WEFT_SYSTEM_STARTUP, .body = break_down);
  assert_ok(end_stage());
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_FAULT, "mended");
  begin_reload();
  ADD("mended", .kind = WEFT_SYSTEM_STARTUP, .body = note_name);
  assert_ok(end_stage());
  assert_string_equal(weft_schedule_failure(schedule, 0)->system, "mended");
  assert_ok(weft_schedule_reset(schedule));
  RUN(1);
  begin_reload();
  ADD("done", .kind = WEFT_SYSTEM_STARTUP, .body = note_name);
  ADD("mended", .kind = WEFT_SYSTEM_STARTUP, .body = note_name);
  ADD("added", .kind = WEFT_SYSTEM_STARTUP, .body = note_name);
  assert_ok(end_stage());
  RUN(1);
  assert_notes("done mended added");
}

static int note_hit_count(weft_context *context) {
  weft_events events = {0};
  weft_context_events(context, HIT, &events);
  note("%s%u", context->system, (unsigned)events.count);
  return 0;
}

static void add_stateful_systems(const char *reader) {
  ADD("kept", .body = note_hit_count, .reads = TYPES(HIT), .writes = TYPES(HEALTH));
  ADD(reader, .body = note_hit_count, .reads = TYPES(HIT), .writes = TYPES(HEALTH));
  ADD_QUERY("watch", .body = note_name, .query = TERMS(READ(HEALTH)), .changed = TYPES(HEALTH));
  ADD("off", .body = note_name);
}

TEST(a_system_that_kept_its_name_keeps_its_cursors_switch_and_counts) {
  SPAWN(POINTS(1));
  assert_ok(weft_world_emit(world, HIT, NULL));
  begin_load();
  add_stateful_systems("before");
  assert_ok(end_stage());
  assert_ok(weft_schedule_enable(schedule, "off", false));
  RUN(1);
  assert_notes("kept1 before1 watch");
  assert_ok(weft_world_emit(world, HIT, NULL));
  begin_reload();
  add_stateful_systems("after");
  assert_ok(end_stage());
  RUN(1);
  assert_notes("kept1 after2");
  assert_int_equal(stats_of("kept").runs, 2);
}

static int defer_twice(weft_context *context) {
  weft_context_defer(context, "kept", (int32_t[]){1, 2});
  return (int)weft_context_defer(context, "gone", NULL);
}

static int defer_relay(weft_context *context) {
  return (int)weft_context_defer(context, "relay", NULL);
}

static int note_double(weft_context *context) {
  note("%g", *(const double *)context->record);
  return 0;
}

TEST(waiting_follow_ups_are_migrated_or_reported_as_dropped) {
  begin_load();
  ADD("start", .body = defer_relay, .reads = NO_TYPES);
  ADD("relay", .kind = WEFT_SYSTEM_FOLLOW_UP, .body = defer_twice);
  ADD("kept", .kind = WEFT_SYSTEM_FOLLOW_UP, .body = break_down, .record = "int a, b;");
  ADD("gone", .kind = WEFT_SYSTEM_FOLLOW_UP, .body = break_down);
  assert_ok(end_stage());
  RUN(1);
  begin_reload();
  ADD("kept", .kind = WEFT_SYSTEM_FOLLOW_UP, .body = note_double, .record = "double b;");
  assert_ok(end_stage());
  assert_mentions(notes(), "gone");
  clear_notes();
  RUN(1);
  assert_notes("2");
}

TEST(many_reloads_keep_memory_flat) {
  size_t bytes = 0;
  begin_load();
  for (int round = 0; round < 10000; round++) {
    weft_type moving = RELOADABLE("Moving", .fields = round % 2 ? "int a;" : "double b, a;");
    ADD_QUERY("move", .body = do_nothing, .query = TERMS(WRITE(moving)), .scripted = true,
              .changed = TYPES(moving));
    OBSERVE(ADD, HEALTH, do_nothing);
    assert_ok(end_stage());
    if (round == 0) {
      SPAWN_MANY(10, DEFAULT(moving));
    }
    RUN(1);
    clear_notes();
    bytes = round == 99 ? memory.bytes : bytes;
    assert_true(round != 9999 || memory.bytes == bytes);
    begin_reload();
  }
  abort_stage();
}

static void amortize_by_reload(bool measured) {
  use_threads(1);
  fill_grid(8, 1, false, NULL);
  begin_load();
  ADD_QUERY("look", .body = do_nothing, .query = TERMS(READ(HEALTH)));
  assert_ok(end_stage());
  assert_ok(weft_schedule_measure(schedule, measured));
  RUN(3);
  begin_reload();
  ADD_QUERY("look", .body = note_column, .query = TERMS(READ(HEALTH)), .tiers = 1,
            .cell_amortize = 8);
  assert_ok(end_stage());
  RUN(1);
}

TEST(a_rotation_that_a_reload_starts_does_not_depend_on_how_earlier_ticks_ran) {
  amortize_by_reload(true);
  amortize_by_reload(false);
  assert_notes("3 3");
}

static latch entered;

static bool owner_is_idle(void *unused) {
  (void)unused;
  return weft_world_running(world, 0) == NULL;
}

static int end_on_a_worker(weft_context *context) {
  latch_meet(&entered, context->thread_count * ((unsigned)context->tick + 1));
  if (context->thread_index != 0) {
    await_condition(owner_is_idle, NULL);
    linger(3);
  }
  return 0;
}

static int expect_the_owner(weft_context *context) {
  expect(context->thread_index == 0);
  return count_calls(context);
}

TEST(after_a_reload_a_worker_leaves_the_scripts_that_follow_its_system_to_the_owner) {
  latch calls = 0;
  need_threads(2);
  entered = 0;
  begin_load();
  assert_ok(end_stage());
  for (int round = 0; round <= 10; round++) {
    begin_reload();
    ADD_CHUNKED("shared", .body = end_on_a_worker, .chunks = 2, .writes = TYPES(FRONT));
    ADD_CHUNKED("next", .body = round > 0 ? expect_the_owner : count_calls, .user = &calls,
                .chunks = 1, .writes = TYPES(FRONT), .scripted = round % 2 == 0,
                .traits.warm_up_ticks = round % 2 == 0 ? 0 : 16);
    assert_ok(end_stage());
    RUN(3);
  }
  assert_int_equal(calls, 33);
}

int main(void) {
  return run_all_tests();
}
