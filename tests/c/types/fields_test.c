/* Strings, lists and enums, as a C host uses them. Closing the fixture checks that all is freed. */
#include "support/test.h"

#include "support/lore.h"
#include "support/stage.h"

static lore_types types;

static const Lore *lore_of(weft_entity entity) {
  return row_of(entity, types.lore);
}

static Lore *mutable_lore(weft_entity entity) {
  void *row;
  assert_ok(weft_entity_mut(world, entity, types.lore, &row));
  return row;
}

static weft_entity spawn_hero(void) {
  char name[] = "hero";
  uint8_t marks[] = {1, 2, 3};
  Deed deeds[] = {{weft_text("won"), 0, weft_items(marks, 3)}, {.what = weft_text("lost")}};
  assert_ok(declare_lore(world, HEALTH, &types));
  weft_entity hero =
      SPAWN({types.lore, &(Lore){ANGRY, weft_text(name), weft_items(deeds, 2)}, NULL});
  name[0] = '?';
  marks[0] = 9;
  return hero;
}

static void assert_hero(const Lore *lore) {
  const Deed *deeds = lore->deeds.items;
  assert_true(lore->mood == ANGRY && lore->name.length == 4 && lore->deeds.length == 2);
  assert_string_equal(lore->name.text, "hero");
  assert_string_equal(deeds[1].what.text, "lost");
  assert_memory_equal(deeds[0].marks.items, ARRAY(uint8_t, 1, 2, 3), 3);
}

TEST(the_fields_are_described) {
  weft_type type = DECLARE("Map", .fields = "enum Kind { sea, land, } kind; int rows[2][][3];");
  const weft_field *kind = weft_type_field(world, type, "kind");
  const weft_field *rows = weft_type_field(world, type, "rows");
  assert_true(kind->scalar == WEFT_ENUM && kind->nested->name_count == 2);
  assert_string_equal(kind->nested->names[1], "land");
  assert_true(rows->scalar == WEFT_LIST && rows->count == 2 && rows->nested->bare);
  assert_int_equal(rows->nested->fields[0].dimensions[0], 3);
  assert_null(weft_type_field(world, type, "kinds"));
  assert_mentions(weft_last_error(), "Map has no field \"kinds\"", "did you mean \"kind\"");
}

TEST(bad_field_lists_are_refused) {
  const char *const cases[][2] = {
      {"enum {} e;", "a name of the enum"},    {"enum { a, a } e;", "\"a\" is repeated"},
      {"enum { a = 1 } e;", "take no values"}, {"enum Kind e;", "as in enum { idle, attack }"},
      {"enum { a b } e;", "\",\" or \"}\""},   {"weft_list l;", "WEFT_LIST_OF(float)"},
      {"WEFT_LIST_OF(float l;", "\")\""}};
  for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
    assert_refused(weft_type_declare(world, TYPE("Bad", .fields = cases[i][0]), NULL),
                   WEFT_ERROR_SCHEMA, cases[i][1]);
  }
  assert_refused(weft_type_declare(world, TYPE("Bad", .fields = "int a[][][][][];"), NULL),
                 WEFT_ERROR_LIMIT, "4 dimensions");
  assert_refused(
      weft_type_declare(world, TYPE("In", WEFT_KIND_CONTEXT, .fields = "int l[];"), NULL),
      WEFT_ERROR_SCHEMA, "\"l\" of In is a list, which a context cannot have");
  weft_type stats = DECLARE("Stats", WEFT_KIND_RESOURCE, .fields = "int n; string best;");
  ADD_PARALLEL("sum", .body = do_nothing, .query = TERMS(READ(HEALTH)),
               .reduce = REDUCE({stats, "n", WEFT_SUM}));
  assert_rejected("\"best\" of Stats is a string, which a resource in reduce cannot have");
}

TEST(a_struct_that_is_named_string_keeps_its_meaning) {
  DECLARE("string", .fields = "float tension;");
  weft_type harp = DECLARE("Harp", .fields = "string low; weft_string maker;");
  assert_int_equal(weft_type_field(world, harp, "low.tension")->scalar, WEFT_FLOAT);
  assert_int_equal(weft_type_field(world, harp, "maker")->scalar, WEFT_STRING);
}

TEST(copies_share_memory_until_one_changes) {
  weft_entity hero = spawn_hero(), twin = 0;
  for (int i = 0; i < 100; i++) {
    twin = SPAWN({types.lore, lore_of(hero), NULL});
  }
  assert_ptr_equal(lore_of(twin)->deeds.items, lore_of(hero)->deeds.items);
  void *deeds, *marks;
  assert_ok(weft_list_resize(world, &mutable_lore(twin)->deeds,
                             weft_type_field(world, types.lore, "deeds"), 3, &deeds));
  assert_ok(weft_list_resize(world, &((Deed *)deeds)->marks,
                             weft_type_field(world, types.lore, "deeds.marks"), 4, &marks));
  assert_memory_equal(marks, ARRAY(uint8_t, 1, 2, 3, 0), 4);
  *(uint8_t *)marks = 7;
  assert_ok(weft_string_set(world, &mutable_lore(twin)->name, "twin", 4));
  assert_hero(lore_of(hero));
}

TEST(a_value_may_be_made_of_its_own_parts) {
  Lore *lore = mutable_lore(spawn_hero());
  assert_ok(weft_string_set(world, &lore->name, lore->name.text + 1, 2));
  assert_string_equal(lore->name.text, "er");
  weft_list last = weft_items((const Deed *)lore->deeds.items + 1, 1);
  assert_ok(
      weft_field_assign(world, weft_type_field(world, types.lore, "deeds"), &lore->deeds, &last));
  assert_string_equal(((const Deed *)lore->deeds.items)->what.text, "lost");
}

TEST(a_value_of_another_world_is_copied) {
  weft_entity hero = spawn_hero(), guest;
  weft_world *other;
  lore_types others;
  const void *row;
  assert_ok(weft_world_create(NULL, &other));
  assert_ok(declare_lore(other, 0, &others));
  assert_ok(weft_entity_spawn(other, VALUES({others.lore, lore_of(hero), NULL}), &guest));
  use_threads(1);
  assert_ok(weft_entity_get(other, guest, others.lore, &row));
  assert_hero(row);
  assert_ok(weft_world_close(other));
}

TEST(a_mask_leaves_the_other_fields_unread) {
  weft_entity hero = spawn_hero();
  Lore value, mask = {0};
  memset(&value, 0xab, sizeof value);
  memset(&mask.name, 1, 1);
  value.name = weft_text("hero");
  assert_ok(set_value(hero, (weft_value){types.lore, &value, &mask}));
  assert_hero(lore_of(hero));
}

TEST(bad_values_are_refused) {
  Lore *lore = mutable_lore(spawn_hero());
  const weft_field *deeds = weft_type_field(world, types.lore, "deeds");
  assert_refused(weft_list_resize(world, &lore->deeds, deeds, UINT32_MAX, NULL), WEFT_ERROR_LIMIT,
                 "past the limit of 2147483647 bytes");
  assert_refused(weft_list_resize(world, &lore->deeds, NULL, 1, NULL), WEFT_ERROR_ARGUMENT,
                 "field");
  assert_refused(weft_string_set(world, &(weft_string){.text = "a", .length = 1}, "b", 1),
                 WEFT_ERROR_ARGUMENT, "not in the world's data");
  Lore broken = {.name = weft_text("fine"), .deeds = weft_items(NULL, 2)};
  assert_refused(weft_entity_spawn(world, VALUES({types.lore, &broken, NULL}), NULL),
                 WEFT_ERROR_ARGUMENT, "deeds has a length, but points to NULL");
  weft_string name = lore->name;
  lore->name = weft_text("assigned");
  assert_fails(weft_world_verify(world), WEFT_ERROR_STATE, "weft_heap_is_sound");
  lore->name = name;
}

static int rename_rows(void *user, uint32_t first, const weft_batch *batch) {
  for (uint32_t i = 0; i < batch->count; i++) {
    char letter = (char)('a' + (first + i) % 26);
    expect_ok(weft_string_set(world, &((Lore *)batch->columns[0])[i].name, &letter, 1));
  }
  return user != NULL && first + batch->count == 20;
}

TEST(spawn_many_gives_each_row_its_own_or_leaves_nothing) {
  weft_entity hero = spawn_hero();
  GRID(.cell_size = 1, .columns = 2, .rows = 2);
  for (uint32_t way = 0; way < 8; way++) {
    weft_iterator *iterator = NULL;
    const weft_value values[] = {{types.lore, lore_of(hero), NULL}, AT(0, 0)};
    uint32_t count = weft_world_entity_count(world);
    assert_ok(way & 1 ? weft_query_begin(QUERY(READ(HEALTH)), NULL, &iterator) : WEFT_OK);
    assert_int_equal(weft_entity_spawn_many(world, 20, values, way & 2 ? 2 : 1, rename_rows,
                                            way & 4 ? &way : NULL),
                     way & 4 ? WEFT_ERROR_FAULT : WEFT_OK);
    assert_ok(iterator != NULL ? weft_iterator_end(iterator) : WEFT_OK);
    assert_int_equal(weft_world_entity_count(world), count + (way & 4 ? 0 : 20));
  }
  assert_hero(lore_of(hero));
  assert_string_equal(lore_of(hero + 25)->name.text, "e");
}

TEST(a_reader_keeps_its_events_when_the_queue_drops_them) {
  weft_reader *reader;
  weft_events events;
  spawn_hero();
  assert_ok(weft_reader_create(world, types.rumour, &reader));
  assert_ok(weft_world_emit(world, types.rumour, &(Deed){.what = weft_text("first")}));
  assert_ok(weft_reader_read(reader, &events));
  for (int i = 0; i < 100; i++) {
    assert_ok(weft_world_emit(world, types.rumour, &(Deed){.what = weft_text("later")}));
  }
  assert_string_equal(((const Deed *)events.data)->what.text, "first");
}

TEST(a_reload_can_give_a_plain_type_strings_and_take_them_away) {
  weft_type sign = RELOADABLE("Sign", .fields = "int size;");
  weft_entity first = SPAWN(DEFAULT(sign)), second = SPAWN(DEFAULT(sign));
  weft_string text = weft_text("stop");
  begin_reload();
  RELOADABLE("Sign", .fields = "string text;", .defaults = &text);
  assert_ok(end_stage());
  assert_ok(weft_entity_destroy(world, first));
  assert_string_equal(((const weft_string *)row_of(second, sign))->text, "stop");
  begin_reload();
  RELOADABLE("Sign", .fields = "int size;");
  assert_ok(end_stage());
}

TEST(growing_by_one_takes_few_allocations_and_shrinking_gives_memory_back) {
  weft_list *marks = &((Deed *)data_of((spawn_hero(), types.latest)))->marks;
  const weft_field *field = weft_type_field(world, types.latest, "marks");
  size_t requests = memory.requests, bytes = memory.bytes;
  for (uint32_t length = 1; length <= 100000; length++) {
    assert_ok(weft_list_resize(world, marks, field, length, NULL));
  }
  assert_in_range(memory.requests - requests, 1, 16);
  assert_ok(weft_list_resize(world, marks, field, 1, NULL));
  assert_in_range(memory.bytes - bytes, 1, 128);
}

/* The stress build soon retires its ids, so there their table grows. */
#ifndef WEFT_STRESS
/* The entities that the systems spawn have no Health, and are cleared away after each tick. */
static size_t bytes_after(uint32_t ticks, weft_snapshot **snapshot) {
  weft_query *strays = QUERY(WITH(types.lore), WITHOUT(HEALTH));
  for (uint32_t tick = 0; tick < ticks; tick++) {
    weft_iterator *iterator;
    RUN(1);
    assert_ok(weft_query_begin(strays, NULL, &iterator));
    for (const weft_batch *batch; (batch = weft_iterator_next(iterator)) != NULL;) {
      for (uint32_t row = 0; row < batch->count; row++) {
        assert_ok(weft_entity_destroy(world, batch->entities[row]));
      }
    }
    assert_ok(weft_iterator_end(iterator));
    assert_ok(tick % 8 == 7 ? weft_world_restore(world, *snapshot, NULL)
                            : weft_world_snapshot(world, snapshot));
  }
  return memory.bytes;
}

TEST(memory_stays_flat_while_strings_and_lists_come_and_go) {
  weft_snapshot *snapshot = NULL;
  use_threads(3);
  assert_ok(declare_lore(world, HEALTH, &types));
  assert_ok(add_lore_systems(schedule, &types, NULL, 3));
  SPAWN_MANY(300, POINTS(1));
  size_t settled = bytes_after(400, &snapshot), requests = memory.requests;
  size_t later = bytes_after(long_mode() ? 40000 : 2000, &snapshot);
  assert_true(memory.requests - requests > 50000);
  assert_in_range(later, 0, settled + 65536);
  assert_ok(weft_snapshot_close(snapshot));
}
#endif

int main(void) {
  return run_all_tests();
}
