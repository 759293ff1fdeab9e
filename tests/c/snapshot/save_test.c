/* Saves that go into another world, whose program may have changed. */
#include "support/test.h"

#include "support/saves.h"

static weft_entity hero;

/* The fixture is then a new one. */
static save save_and_start_anew(void) {
  save made = save_of_world();
  use_threads(1);
  return made;
}

static weft_status see_loaded_values(void *user, const weft_snapshot *snapshot) {
  (void)user, (void)snapshot;
  note("restored-%d", (int)points_of(hero));
  return WEFT_OK;
}

TEST(a_load_calls_on_restore_and_no_observer) {
  hero = SPAWN(POINTS(42));
  save bytes = save_and_start_anew();
  SPAWN(POINTS(1));
  SPAWN(POINTS(2));
  OBSERVE(ADD, HEALTH, note_name);
  OBSERVE(SET, HEALTH, note_name);
  OBSERVE(REMOVE, HEALTH, note_name);
  assert_ok(weft_world_set_snapshot_hooks(world,
                                          &(weft_snapshot_hooks){.on_restore = see_loaded_values}));
  assert_ok(load_save(bytes, NULL));
  RUN(1);
  assert_notes("restored-42");
  free(bytes.bytes);
}

TEST(a_world_that_was_used_and_emptied_gets_the_saved_hash) {
  weft_entity used[40];
  SPAWN_MANY(20, POINTS(1), DEFAULT(FROZEN));
  SPAWN(POINTS(2), AT(1, 1));
  uint64_t hash = world_hash(), deep = deep_hash();
  save bytes = save_and_start_anew();
  for (uint32_t i = 0; i < COUNT_OF(used); i++) {
    used[i] = SPAWN(POINTS(i), i % 2 ? DEFAULT(MARKED) : AT(0, 0));
    assert_ok(weft_entity_set_parent(world, used[i], i > 0 ? used[i / 2] : 0));
    assert_ok(weft_world_emit(world, HIT, NULL));
  }
  RUN(3);
  assert_ok(weft_entity_destroy(world, used[0]));
  assert_ok(load_save(bytes, NULL));
  assert_true(world_hash() == hash && deep_hash() == deep);
  free(bytes.bytes);
}

WEFT_STRUCT_DEFINE(Before, int32_t kept, lost; float list[2];);
WEFT_STRUCT_DEFINE(After, double gained, list[3]; int64_t kept;);

static void assert_migrated(const void *value) {
  assert_memory_equal(value, (&(After){9, {1.5, 2.5, 9}, 7}), sizeof(After));
}

TEST(every_kept_value_outlives_new_fields_and_another_order_of_types) {
  const char *const names[] = {"Cargo", "Weather", "Map", "News"};
  const weft_kind kinds[] = {WEFT_KIND_COMPONENT, WEFT_KIND_RESOURCE, WEFT_KIND_BUFFER,
                             WEFT_KIND_EVENT};
  const Before old = {7, 8, {1.5F, 2.5F}};
  weft_type types[COUNT_OF(names)];
  weft_reader *reader;
  weft_events events;
  for (uint32_t i = 0; i < COUNT_OF(names); i++) {
    types[i] = DECLARE(names[i], kinds[i], weft_fields_of_Before(), .defaults = &old,
                       .length = kinds[i] == WEFT_KIND_BUFFER);
  }
  weft_type extra = DECLARE("Extra", .fields = "int32_t n;");
  hero = SPAWN(DEFAULT(types[0]), POINTS(3), {extra, &(int32_t){6}, NULL});
  assert_ok(weft_world_emit(world, types[3], NULL));
  save bytes = save_and_start_anew();
  extra = DECLARE("Extra", .fields = "int32_t n;");
  for (uint32_t i = COUNT_OF(names); i-- > 0;) {
    types[i] = DECLARE(names[i], kinds[i], weft_fields_of_After(), .length = i == 2,
                       .defaults = &(After){9, {9, 9, 9}, 9});
  }
  assert_ok(weft_reader_create(world, types[3], &reader));
  assert_ok(load_save(bytes, &(weft_restore_desc){.report = write_notes}));
  assert_mentions(notes(), "Cargo.lost", "Weather.lost", "Map.lost", "News.lost");
  assert_true(points_of(hero) == 3 && *(const int32_t *)row_of(hero, extra) == 6);
  assert_migrated(row_of(hero, types[0]));
  assert_migrated(data_of(types[1]));
  assert_migrated(data_of(types[2]));
  assert_ok(weft_reader_read(reader, &events));
  assert_int_equal(events.count, 1);
  assert_migrated(events.data);
  free(bytes.bytes);
}

TEST(data_that_the_world_lacks_is_refused_by_name_or_dropped) {
  weft_type mana = DECLARE("Mana", .fields = "int n;");
  DECLARE("Unused", .fields = "int n;");
  hero = SPAWN(POINTS(1), DEFAULT(mana));
  SPAWN_MANY(20, POINTS(2));
  save bytes = save_and_start_anew();
  SPAWN(AT(1, 1));
  assert_refused(load_save(bytes, NULL), WEFT_ERROR_LAYOUT, "Mana", "drop");
  DECLARE("Mana", .kind = WEFT_KIND_TAG);
  assert_refused(load_save(bytes, NULL), WEFT_ERROR_LAYOUT, "Mana", "a tag in this world");
  assert_ok(load_save(bytes, &(weft_restore_desc){true, .report = write_notes}));
  assert_notes("dropped the data of Mana\n");
  assert_true(points_of(hero) == 1 && COUNT(READ(HEALTH)) == 21 && COUNT(READ(POSITION)) == 0);
  free(bytes.bytes);
}

TEST(a_field_that_cannot_be_converted_is_refused) {
  SPAWN(DEFAULT(DECLARE("Label", .fields = "char text[4];")));
  save bytes = save_and_start_anew();
  DECLARE("Label", .fields = "float text;");
  assert_refused(load_save(bytes, &(weft_restore_desc){.drop = true}), WEFT_ERROR_LAYOUT,
                 "Label.text");
  free(bytes.bytes);
}

TEST(entities_are_binned_in_the_grid_that_the_world_has) {
  fill_grid(4, 1, false, NULL);
  save bytes = save_and_start_anew();
  assert_ok(load_save(bytes, NULL));
  assert_ok(weft_world_verify(world));
  GRID(.cell_size = 2, .columns = 2, .rows = 1);
  assert_ok(load_save(bytes, NULL));
  assert_ok(weft_grid_set_tier(world, 1, &(weft_cell_range){1, 0, 1, 0}));
  ADD_QUERY("near", .body = add_point, .query = TERMS(WRITE(HEALTH)), .tiers = 1);
  RUN(1);
  assert_true(points_of(1) == 1 && points_of(2) == 1 && points_of(3) == 0 && points_of(4) == 0);
  free(bytes.bytes);
}

TEST(systems_match_by_name_and_new_ones_start_anew) {
  ADD("old", .kind = WEFT_SYSTEM_STARTUP, .body = note_name);
  ADD("off", .body = note_name);
  ADD("gone", .body = do_nothing);
  assert_ok(weft_schedule_enable(schedule, "off", false));
  RUN(2);
  save bytes = save_and_start_anew();
  ADD("new", .kind = WEFT_SYSTEM_STARTUP, .body = note_name);
  ADD("on", .body = note_name);
  ADD("off", .body = note_name);
  ADD("old", .kind = WEFT_SYSTEM_STARTUP, .body = note_name);
  clear_notes();
  assert_ok(load_save(bytes, NULL));
  RUN(1);
  assert_notes("new on");
  assert_int_equal(weft_schedule_tick(schedule), 3);
  free(bytes.bytes);
}

static weft_status add_section(void *user, weft_snapshot *snapshot) {
  expect_fails(weft_entity_spawn(world, NULL, 0, NULL), WEFT_ERROR_STATE, "");
  return weft_snapshot_set_section(snapshot, &(weft_section){"host", user, sizeof(int32_t)});
}

static weft_status check_section(void *user, const weft_snapshot *snapshot,
                                 weft_restore_desc *desc) {
  (void)desc;
  const weft_section *section = weft_snapshot_section(snapshot, "host");
  return section != NULL && section->size == sizeof(int32_t) &&
                 memcmp(section->data, user, section->size) == 0
             ? WEFT_OK
             : weft_set_error(WEFT_ERROR_FORMAT, "another level");
}

TEST(a_host_carries_a_section_and_can_refuse_a_restore) {
  int32_t level = 3;
  assert_ok(weft_world_set_snapshot_hooks(
      world, &(weft_snapshot_hooks){add_section, check_section, .user = &level}));
  save bytes = save_of_world();
  SPAWN(POINTS(1));
  level = 4;
  assert_refused(load_save(bytes, NULL), WEFT_ERROR_FORMAT, "another level");
  level = 3;
  assert_ok(load_save(bytes, NULL));
  assert_int_equal(weft_world_entity_count(world), 0);
  free(bytes.bytes);
}

TEST(sections_have_a_limit) {
  weft_snapshot *snapshot = take_snapshot(), *again;
  char name[16];
  for (int i = 0; i < WEFT_MAX_SECTIONS; i++) {
    snprintf(name, sizeof name, "s%d", i);
    assert_ok(weft_snapshot_set_section(snapshot, &(weft_section){name, name, (size_t)i % 3}));
  }
  assert_fails(weft_snapshot_set_section(snapshot, &(weft_section){.name = "more"}),
               WEFT_ERROR_LIMIT, "more", "256");
  save bytes = save_of_snapshot(snapshot);
  assert_ok(weft_snapshot_from_bytes(bytes.bytes, bytes.size, NULL, &again));
  assert_string_equal(weft_snapshot_section_at(again, WEFT_MAX_SECTIONS - 1)->name, name);
  assert_ok(weft_world_snapshot(world, &snapshot));
  assert_null(weft_snapshot_section_at(snapshot, 0));
  assert_ok(weft_snapshot_close(snapshot));
  assert_ok(weft_snapshot_close(again));
  free(bytes.bytes);
}

/* Its bytes and its columns get huge pages. */
TEST(a_large_world_comes_back_whole) {
  weft_type page = DECLARE("Page", .fields = "uint32_t words[251];");
  uint32_t words[251] = {0};
  for (uint32_t i = 0; i < 3000; i++) {
    words[i % COUNT_OF(words)] = i;
    SPAWN({page, words, NULL});
  }
  uint64_t hash = deep_hash();
  save bytes = save_and_start_anew();
  DECLARE("Page", .fields = "uint32_t words[251];");
  assert_ok(load_save(bytes, NULL));
  assert_int_equal(deep_hash(), hash);
  free(bytes.bytes);
}

static save save_with_padding(int filler) {
  Hit hit;
  memset(&hit, filler, sizeof hit);
  hit.entity = hit.amount = 1;
  assert_ok(weft_world_emit(world, HIT, &hit));
  return save_and_start_anew();
}

TEST(padding_does_not_reach_a_save) {
  save first = save_with_padding(0x11), second = save_with_padding(0x22);
  assert_int_equal(first.size, second.size);
  assert_memory_equal(first.bytes, second.bytes, first.size);
  free(first.bytes);
  free(second.bytes);
}

int main(void) {
  return run_all_tests();
}
