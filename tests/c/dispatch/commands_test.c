#include "support/test.h"

static weft_entity subject, other;

#define COMMANDING(name, function) ADD(name, .body = (function), .reads = NO_TYPES)

static int destroy_subject(weft_context *context) {
  weft_context_destroy(context, subject);
  expect(weft_context_alive(context, subject));
  return 0;
}

static int change_subject(weft_context *context) {
  weft_context_set(context, subject, &AT(1, 2));
  weft_context_remove(context, subject, HEALTH);
  weft_context_set_parent(context, other, subject);
  return 0;
}

TEST(commands_on_a_dead_entity_are_skipped_and_counted) {
  subject = SPAWN(POINTS(1));
  other = SPAWN(POINTS(2));
  COMMANDING("destroy", destroy_subject);
  COMMANDING("change", change_subject);
  COMMANDING("again", destroy_subject);
  RUN(1);
  assert_false(weft_entity_alive(world, subject));
  assert_int_equal(weft_entity_parent(world, other), 0);
  assert_int_equal(stats_of("destroy").skipped_commands, 0);
  assert_int_equal(stats_of("change").skipped_commands, 3);
  assert_int_equal(stats_of("again").skipped_commands, 1);
}

static int add_and_remove(weft_context *context) {
  weft_context_set(context, subject, &AT(1, 2));
  weft_context_remove(context, subject, HEALTH);
  weft_context_remove(context, other, HEALTH);
  weft_context_set(context, other, &AT(1, 2));
  return 0;
}

TEST(an_add_and_a_remove_both_apply_in_either_order) {
  const weft_entity entities[] = {subject = SPAWN(POINTS(1)), other = SPAWN(POINTS(1))};
  COMMANDING("change", add_and_remove);
  RUN(1);
  for (int i = 0; i < 2; i++) {
    assert_false(weft_entity_has(world, entities[i], HEALTH));
    assert_memory_equal(row_of(entities[i], POSITION), (&(Position){1, 2}), sizeof(Position));
  }
}

static int rewrite_health(weft_context *context) {
  Health value = {1, 2};
  uint8_t mask[sizeof value] = {0, 0, 0, 0, 1, 1, 1, 1};
  weft_context_set(context, subject, &POINTS(50));
  weft_context_remove(context, subject, HEALTH);
  weft_context_set(context, subject, &(weft_value){HEALTH, &value, mask});
  weft_context_set(context, other, &(weft_value){HEALTH, &value, mask});
  memset(&value, 0, sizeof value);
  memset(mask, 1, sizeof mask);
  return 0;
}

TEST(commands_copy_their_values_and_merge_at_playback_in_the_order_given) {
  subject = SPAWN(POINTS(1));
  other = SPAWN(POINTS(8));
  COMMANDING("rewrite", rewrite_health);
  ADD_QUERY("later", .body = add_point, .query = TERMS(WRITE(HEALTH)), .after = NAMES("rewrite"));
  RUN(1);
  assert_memory_equal(row_of(subject, HEALTH), (&(Health){100, 2}), sizeof(Health));
  assert_memory_equal(row_of(other, HEALTH), (&(Health){9, 2}), sizeof(Health));
}

static int spawn_and_destroy(weft_context *context) {
  return (int)weft_context_destroy(context, weft_context_spawn(context, VALUES(POINTS(1))));
}

TEST(a_spawn_destroyed_before_playback_is_gone_and_its_observers_balance) {
  ADD("added", .kind = WEFT_SYSTEM_ON_ADD, .observed = HEALTH, .body = note_name);
  ADD("removed", .kind = WEFT_SYSTEM_ON_REMOVE, .observed = HEALTH, .body = note_name);
  COMMANDING("flicker", spawn_and_destroy);
  RUN(1);
  assert_int_equal(weft_world_entity_count(world), 0);
  assert_notes("added removed");
}

WEFT_STRUCT_DEFINE(Squad, char flag; Target members[2];);

static weft_type SQUAD;

static int spawn_family(weft_context *context) {
  weft_entity parent = weft_context_spawn(context, VALUES(POINTS(1)));
  weft_entity child = weft_context_spawn(context, VALUES(POINTS(2), AIMING_AT(parent)));
  expect(parent != 0 && parent != child && child < (uint64_t)1 << 53);
  expect(!weft_context_alive(context, parent));
  weft_context_set_parent(context, child, parent);
  Squad squad = {.members = {{(weft_ref)subject}, {(weft_ref)child}}};
  weft_context_set(context, subject, &(weft_value){SQUAD, &squad, NULL});
  weft_context_emit(context, HIT, &(Hit){(weft_ref)parent, 0});
  weft_context_defer(context, "greet", &(Target){(weft_ref)child});
  return 0;
}

static int note_target(weft_context *context) {
  note("%d", points_of((weft_entity)((const Target *)context->record)->entity));
  return 0;
}

static int note_hits(weft_context *context) {
  weft_events events = {0};
  weft_context_events(context, HIT, &events);
  for (uint32_t i = 0; i < events.count; i++) {
    note("hit%d", points_of((weft_entity)((const Hit *)events.data)[i].entity));
  }
  return 0;
}

TEST(a_provisional_id_is_resolved_in_commands_events_follow_ups_and_nested_fields) {
  SQUAD = DECLARE(WEFT_STRUCT_DESC(Squad, WEFT_KIND_COMPONENT));
  subject = SPAWN(POINTS(0));
  ADD("family", .body = spawn_family, .writes = TYPES(HIT));
  ADD("greet", .kind = WEFT_SYSTEM_FOLLOW_UP, .body = note_target, .record = "weft_ref entity;");
  ADD("listen", .body = note_hits);
  RUN(1);
  assert_notes("2 hit1");
  const Squad *squad = row_of(subject, SQUAD);
  weft_entity child = (weft_entity)squad->members[1].entity;
  assert_int_equal((weft_entity)squad->members[0].entity, subject);
  assert_int_equal(points_of(child), 2);
  assert_int_equal(points_of(weft_entity_parent(world, child)), 1);
  assert_int_equal((weft_entity)((const Target *)row_of(child, TARGET))->entity,
                   weft_entity_parent(world, child));
}

static int leak_id(weft_context *context) {
  weft_entity fresh = weft_context_spawn(context, VALUES(POINTS(1)));
  if (subject != 0) {
    weft_context_destroy(context, subject);
    weft_context_set(context, fresh, &AIMING_AT(subject));
  }
  subject = fresh;
  return 0;
}

static int expect_dead_targets(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    weft_ref target = ((const Target *)context->batch.columns[0])[i].entity;
    expect(!weft_context_alive(context, (weft_entity)target));
  }
  return 0;
}

TEST(a_provisional_id_is_never_alive_in_another_unit_system_or_tick) {
  subject = 0;
  GRID(.cell_size = 1, .columns = 3, .rows = 1);
  SPAWN(AT(0, 0));
  SPAWN(AT(2, 0));
  ADD_QUERY("units", .body = leak_id, .query = TERMS(READ(POSITION)));
  ADD("system", .body = leak_id, .reads = NO_TYPES, .after = NAMES("units"));
  ADD_QUERY("check", .body = expect_dead_targets, .query = TERMS(READ(TARGET)));
  RUN(3);
  assert_int_equal(COUNT(WITH(HEALTH)), 9);
  assert_false(weft_entity_alive(world, subject));
}

static int spawn_in_unit_order(weft_context *context) {
  linger(context->index % 2 ? 0 : 3);
  weft_context_spawn(context, VALUES(POINTS(context->cell_x), DEFAULT(MARKED)));
  weft_context_set(context, subject, &POINTS(context->cell_x));
  return 0;
}

static int spawn_late(weft_context *context) {
  weft_context_spawn(context, VALUES(POINTS(99), DEFAULT(MARKED)));
  return 0;
}

TEST(commands_apply_by_schedule_order_then_colour_then_unit) {
  for (int32_t threads = 1; threads <= 8; threads *= 2) {
    use_threads(threads);
    fill_grid(6, 1, false, NULL);
    subject = SPAWN(POINTS(-1));
    ADD_PARALLEL("cells", .body = spawn_in_unit_order, .query = TERMS(READ(POSITION)),
                 .checkerboard = WEFT_CHECKERBOARD_READ_4);
    COMMANDING("late", spawn_late);
    ADD_QUERY("look", .body = note_points, .query = TERMS(READ(HEALTH), WITH(MARKED)),
              .exclusive = true);
    RUN(1);
    assert_notes("0 2 4 1 3 5 99");
    assert_int_equal(points_of(subject), 5);
  }
}

static int make_cycle(weft_context *context) {
  weft_context_set_parent(context, subject, other);
  weft_context_set_parent(context, other, subject);
  return 0;
}

TEST(a_cycle_fails_the_run_at_playback) {
  subject = SPAWN(POINTS(1));
  other = SPAWN(POINTS(2));
  COMMANDING("knot", make_cycle);
  assert_faults("knot", WEFT_ERROR_ARGUMENT, "cycle");
  assert_int_equal(weft_entity_parent(world, subject), other);
  assert_int_equal(weft_entity_parent(world, other), 0);
}

static int queue_nonsense(weft_context *context) {
  expect(weft_context_spawn(context, VALUES(POINTS(1), POINTS(2))) == 0);
  expect_fails(weft_context_set(context, subject, NULL), WEFT_ERROR_ARGUMENT, "");
  expect_fails(weft_context_remove(context, subject, 999), WEFT_ERROR_ARGUMENT, "999");
  expect_fails(weft_context_set(context, subject, &DEFAULT(SCORE)), WEFT_ERROR_ARGUMENT, "Score");
  return 0;
}

TEST(a_bad_command_fails_at_the_call) {
  subject = SPAWN(POINTS(1));
  uint64_t hash = world_hash();
  COMMANDING("nonsense", queue_nonsense);
  assert_faults("nonsense", WEFT_ERROR_ARGUMENT, "");
  assert_int_equal(world_hash(), hash);
}

TEST(an_event_read_before_the_playback_holds_an_id_that_is_not_alive) {
  SQUAD = DECLARE(WEFT_STRUCT_DESC(Squad, WEFT_KIND_COMPONENT));
  subject = SPAWN(POINTS(0));
  ADD("family", .body = spawn_family, .writes = TYPES(HIT));
  ADD("greet", .kind = WEFT_SYSTEM_FOLLOW_UP, .body = do_nothing, .record = "weft_ref entity;");
  ADD("early", .body = note_hits, .reads = TYPES(HIT, HEALTH), .body_on_owner = true);
  RUN(1);
  assert_notes("hit-2147483648");
}

int main(void) {
  return run_all_tests();
}
