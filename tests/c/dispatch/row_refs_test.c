/* An id from a context's spawn that a body writes into its own rows becomes the real one. */
#include "support/test.h"

#include "support/stage.h"

WEFT_STRUCT_DEFINE(Squad, char flag; weft_ref leader; Target members[2]; weft_ref ranks[2][2];);

enum { OWNERS = 2500 };

static weft_type SQUAD;
static weft_entity owners[OWNERS];

static void make_owners(uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    owners[i] = SPAWN(DEFAULT(TARGET), POINTS(i), AT(i % 6, i / 6 % 6));
    if (i % 5 == 0) {
      assert_ok(set_value(owners[i], DEFAULT(MARKED)));
    }
  }
}

static weft_entity target_of(weft_entity entity) {
  return (weft_entity)((const Target *)row_of(entity, TARGET))->entity;
}

static weft_ref spawn_points(weft_context *context, int32_t points) {
  return (weft_ref)weft_context_spawn(context, VALUES(POINTS(points)));
}

/* Each owner gets a pet with its own points. */
static int adopt(weft_context *context) {
  Target *targets = context->batch.columns[0];
  const Health *health = context->batch.columns[1];
  for (uint32_t i = 0; targets && i < context->batch.count; i++) {
    targets[i].entity = spawn_points(context, health[i].points);
  }
  return 0;
}

#define ADOPTERS TERMS(WRITE(TARGET), READ(HEALTH))

static void assert_adopted(uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    if (weft_entity_alive(world, owners[i])) {
      assert_int_not_equal(target_of(owners[i]), owners[i]);
      assert_int_equal(points_of(target_of(owners[i])), i);
    }
  }
}

/* Moves most rows, by removing some and changing the archetype of others. */
static int reshuffle(weft_context *context) {
  for (uint32_t i = 0; i + 1 < OWNERS; i += 3) {
    weft_context_destroy(context, owners[i]);
    weft_context_set(context, owners[i + 1], &DEFAULT(FROZEN));
  }
  return 0;
}

static void check_at_each_thread_count(weft_system_desc desc, bool gridded) {
  uint64_t wanted = 0;
  for (int32_t threads = 1; threads <= 8; threads *= 2) {
    use_threads(threads);
    if (gridded) {
      GRID(.cell_size = 1, .columns = 6, .rows = 6);
    }
    make_owners(OWNERS);
    desc.query = ADOPTERS;
    desc.name = "adopt", desc.kind = WEFT_SYSTEM_QUERY, desc.body = adopt;
    ADD("reshuffle", .body = reshuffle, .reads = NO_TYPES);
    assert_ok(weft_schedule_add(schedule, &desc));
    for (int tick = 0; tick < 3; tick++) {
      RUN(1);
      assert_adopted(OWNERS);
    }
    wanted = threads == 1 ? deep_hash() : wanted;
    assert_int_equal(deep_hash(), wanted);
  }
}

TEST(it_holds_in_every_kind_of_query_system_though_earlier_commands_move_the_rows) {
  check_at_each_thread_count((weft_system_desc){0}, false);
  check_at_each_thread_count((weft_system_desc){.exclusive = true}, false);
  check_at_each_thread_count((weft_system_desc){.parallel = true}, false);
  check_at_each_thread_count((weft_system_desc){.parallel = true, .neighbors = 4}, true);
  check_at_each_thread_count((weft_system_desc){.parallel = true, .tiers = 1}, true);
  check_at_each_thread_count(
      (weft_system_desc){.parallel = true, .checkerboard = WEFT_CHECKERBOARD_READ_8}, true);
}

/* It goes backwards, and moves each row before its spawns are played. */
static int recruit(weft_context *context) {
  Squad *squads = context->batch.columns[0];
  for (uint32_t i = context->batch.count; i-- > 0;) {
    weft_context_set(context, context->batch.entities[i], &DEFAULT(FROZEN));
    squads[i].ranks[1][0] = spawn_points(context, 1);
    squads[i].leader = squads[i].members[1].entity = spawn_points(context, 2);
    squads[i].members[0].entity = (weft_ref)context->batch.entities[i];
    squads[i].ranks[0][1] = NAN;
  }
  return 0;
}

TEST(it_holds_in_arrays_and_nested_structs_and_leaves_other_values_alone) {
  for (int32_t threads = 1; threads <= 4; threads++) {
    use_threads(threads);
    SQUAD = DECLARE(WEFT_STRUCT_DESC(Squad, WEFT_KIND_COMPONENT));
    for (uint32_t i = 0; i < OWNERS; i++) {
      owners[i] = SPAWN(DEFAULT(SQUAD));
    }
    ADD_PARALLEL("recruit", .body = recruit, .query = TERMS(WRITE(SQUAD)));
    RUN(1);
    for (uint32_t i = 0; i < OWNERS; i++) {
      const Squad *squad = row_of(owners[i], SQUAD);
      assert_int_equal(points_of((weft_entity)squad->ranks[1][0]), 1);
      assert_int_equal(points_of((weft_entity)squad->leader), 2);
      assert_true(squad->leader == squad->ranks[1][0] + 1 &&
                  squad->leader == squad->members[1].entity);
      assert_true(squad->members[0].entity == (weft_ref)owners[i] && isnan(squad->ranks[0][1]));
    }
  }
}

TEST(an_optional_column_may_be_absent) {
  make_owners(3);
  SPAWN(POINTS(0));
  weft_term optional = {.type = TARGET, .access = WEFT_WRITE, .optional = true};
  ADD_QUERY("adopt", .body = adopt, .query = TERMS(optional, READ(HEALTH)));
  ADD_QUERY("spawn", .body = spawn_marked, .query = TERMS(optional));
  RUN(1);
  assert_adopted(3);
}

static int spawn_and_loop(weft_context *context) {
  weft_context_spawn(context, NULL, 0);
  weft_context_for_each(context, &(weft_for_each_desc){.count = 3, .body = spawn_marked});
  return adopt(context);
}

static int spawn_in_hook(weft_context *context, bool *run) {
  (void)run;
  return spawn_marked(context);
}

TEST(spawns_of_hooks_and_of_loops_do_not_disturb_it) {
  for (int parallel = 0; parallel < 2; parallel++) {
    use_threads(3);
    make_owners(20);
    ADD_QUERY("adopt", .body = spawn_and_loop, .query = ADOPTERS, .parallel = parallel,
              .should_run = spawn_in_hook);
    RUN(2);
    assert_adopted(20);
  }
}

static int overrule(weft_context *context) {
  ((Target *)weft_context_mut(context, owners[1], TARGET))->entity = (weft_ref)owners[0];
  return 0;
}

static int overrule_by_command(weft_context *context) {
  weft_context_set(context, owners[2], &AIMING_AT(owners[0]));
  return (int)weft_context_remove(context, owners[3], TARGET);
}

TEST(a_field_that_was_overwritten_or_removed_meanwhile_stays_so) {
  make_owners(4);
  ADD("command", .body = overrule_by_command, .reads = NO_TYPES);
  ADD_QUERY("adopt", .body = adopt, .query = ADOPTERS);
  ADD("overrule", .body = overrule, .writes = TYPES(TARGET));
  RUN(1);
  assert_adopted(1);
  assert_int_equal(target_of(owners[1]), owners[0]);
  assert_int_equal(target_of(owners[2]), owners[0]);
  assert_null(row_of(owners[3], TARGET));
}

static int note_pet(weft_context *context) {
  const Target *target = weft_context_get(context, context->batch.entities[0], TARGET);
  note("%s", weft_context_alive(context, (weft_entity)target->entity) ? "alive" : "dead");
  return 0;
}

static int adopt_and_freeze(weft_context *context) {
  adopt(context);
  return (int)weft_context_set(context, context->batch.entities[0], &DEFAULT(FROZEN));
}

TEST(the_observers_of_later_commands_and_changed_filters_see_the_real_id) {
  make_owners(1);
  OBSERVE(SET, TARGET, break_down);
  ADD_QUERY("watch", .body = note_pet, .query = TERMS(READ(TARGET)), .changed = TYPES(TARGET),
            .after = NAMES("adopt"));
  ADD_QUERY("adopt", .body = adopt, .query = ADOPTERS);
  RUN(1);
  assert_ok(weft_schedule_enable(schedule, "adopt", false));
  RUN(2);
  assert_notes("dead alive");
  clear_notes();
  renew_schedule();
  OBSERVE(ADD, FROZEN, note_pet);
  ADD_QUERY("adopt", .body = adopt_and_freeze, .query = ADOPTERS);
  RUN(1);
  assert_notes("alive");
}

TEST(after_a_fault_the_id_of_a_dropped_spawn_stays_dead) {
  make_owners(1);
  ADD_QUERY("adopt", .body = adopt, .query = ADOPTERS);
  ADD("break", .body = break_down, .reads = TYPES(TARGET));
  assert_faults("break", BODY_FAILED, "broken");
  assert_false(weft_entity_alive(world, target_of(owners[0])));
  assert_ok(weft_schedule_enable(schedule, "break", false));
  RUN(1);
  assert_adopted(1);
}

TEST(it_holds_for_a_field_that_a_reload_adds) {
  begin_load();
  weft_type link = RELOADABLE("Link", .fields = "double entity;");
  assert_ok(end_stage());
  weft_entity owner = SPAWN(DEFAULT(link), POINTS(5));
  begin_reload();
  RELOADABLE("Link", .fields = "weft_ref pet;");
  ADD_QUERY("adopt", .body = adopt, .query = TERMS(WRITE(link), READ(HEALTH)));
  assert_ok(end_stage());
  RUN(1);
  assert_int_equal(points_of((weft_entity) * (const weft_ref *)row_of(owner, link)), 5);
}

int main(void) {
  return run_all_tests();
}
