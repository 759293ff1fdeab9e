#include "support/test.h"

static weft_status try_declare(const weft_type_desc *desc) {
  weft_type type;
  uint32_t count = weft_type_count(world);
  weft_status status = weft_type_declare(world, desc, &type);
  expect(status == WEFT_OK || weft_type_count(world) == count);
  return status;
}

TEST(types_are_numbered_in_declaration_order_and_found_by_name) {
  assert_int_equal(POSITION, 1);
  assert_int_equal(HIT, weft_type_count(world));
  assert_int_equal(weft_type_find(world, "Health"), HEALTH);
  assert_int_equal(weft_type_find(world, "health"), 0);
  assert_int_equal(weft_type_find(world, NULL), 0);
}

TEST(describe_gives_the_name_kind_layout_and_defaults) {
  weft_type_info info;
  assert_ok(weft_type_describe(world, HEALTH, &info));
  assert_string_equal(info.name, "Health");
  assert_int_equal(info.kind, WEFT_KIND_COMPONENT);
  assert_int_equal(info.layout->size, sizeof(Health));
  assert_int_equal(((const Health *)info.defaults)->points, 100);
  assert_ok(weft_type_describe(world, FROZEN, &info));
  assert_null(info.layout);
  assert_fails(weft_type_describe(world, 0, &info), WEFT_ERROR_ARGUMENT, "");
  assert_fails(weft_type_describe(world, 999, &info), WEFT_ERROR_ARGUMENT, "999");
}

TEST(a_declaration_is_copied) {
  char name[] = "Mass", fields[] = "int kilos;";
  int32_t kilos = 3;
  weft_type mass = DECLARE(name, .fields = fields, .defaults = &kilos);
  name[0] = fields[4] = 'X';
  kilos = 4;
  assert_int_equal(weft_type_find(world, "Mass"), mass);
  assert_int_equal(*(const int32_t *)row_of(SPAWN(DEFAULT(mass)), mass), 3);
}

TEST(declaring_again_gives_the_same_type_and_keeps_its_data) {
  ((Score *)data_of(SCORE))->total = 5;
  assert_int_equal(DECLARE("Position", .fields = "float x; float y"), POSITION);
  assert_int_equal(DECLARE("Frozen", .kind = WEFT_KIND_TAG), FROZEN);
  assert_int_equal(DECLARE(WEFT_STRUCT_DESC(Score, WEFT_KIND_RESOURCE)), SCORE);
  assert_int_equal(((Score *)data_of(SCORE))->total, 5);
}

TEST(declaring_again_differently_is_refused) {
  assert_refused(try_declare(TYPE("Position", .fields = "double x, y;")), WEFT_ERROR_LAYOUT,
                 "Position");
  assert_refused(try_declare(TYPE("Position", .kind = WEFT_KIND_RESOURCE, .fields = "float x, y;")),
                 WEFT_ERROR_LAYOUT, "Position", "component");
  DECLARE("Loose", .fields = "int a;", .reloadable = true);
  assert_refused(try_declare(TYPE("Loose", .fields = "int b;", .reloadable = true)),
                 WEFT_ERROR_LAYOUT, "Loose");
}

TEST(a_struct_that_differs_from_its_fields_is_refused) {
  assert_refused(try_declare(TYPE("Odd", .fields = "float x;", .size = 8)), WEFT_ERROR_LAYOUT,
                 "Odd", "8", "4");
  assert_refused(try_declare(TYPE("Odd", .fields = "float x, y;", .size = 8, .alignment = 8)),
                 WEFT_ERROR_LAYOUT, "Odd", "align");
}

TEST(a_bad_descriptor_is_refused) {
  const weft_type_desc bad[] = {
      {NULL, .fields = "int a;"},
      {"", .fields = "int a;"},
      {"Bad", .kind = (weft_kind)99, .fields = "int a;"},
      {"Bad", .kind = WEFT_KIND_COMPONENT},
      {"Bad", .kind = WEFT_KIND_TAG, .fields = "int a;"},
      {"Bad", .size = 12, .alignment = 3},
      {"Bad", .size = 12, .alignment = 8},
      {"Bad", .fields = "int a;", .reserved[3] = 1},
  };
  for (uint32_t i = 0; i < COUNT_OF(bad); i++) {
    assert_refused(try_declare(&bad[i]), WEFT_ERROR_ARGUMENT, "");
  }
  assert_refused(try_declare(TYPE("Bad", .fields = "int *a;")), WEFT_ERROR_SCHEMA, "Bad");
}

TEST(over_aligned_rows_stay_aligned_through_growth_and_moves) {
  enum { ENTITIES = 300 };
  const uint32_t alignments[] = {32, 256, WEFT_MAX_ALIGNMENT};
  for (uint32_t a = 0; a < COUNT_OF(alignments); a++) {
    use_threads(1);
    weft_type wide = DECLARE("Wide", .size = alignments[a], .alignment = alignments[a]);
    weft_entity entities[ENTITIES];
    for (uint32_t i = 0; i < ENTITIES; i++) {
      void *row;
      entities[i] = SPAWN(POINTS(i), DEFAULT(wide));
      assert_ok(weft_entity_mut(world, entities[i], wide, &row));
      memset(row, (int)i, alignments[a]);
      assert_ok(set_value(entities[i / 2], DEFAULT(VELOCITY)));
    }
    for (uint32_t i = 0; i < ENTITIES; i++) {
      const uint8_t *row = row_of(entities[i], wide);
      assert_int_equal((uintptr_t)row % alignments[a], 0);
      assert_int_equal(row[alignments[a] - 1], i % 256);
    }
  }
}

TEST(over_aligned_resources_buffers_and_events_are_aligned) {
  weft_type resource = DECLARE("R", .kind = WEFT_KIND_RESOURCE, .size = 256, .alignment = 256);
  weft_type buffer =
      DECLARE("B", .kind = WEFT_KIND_BUFFER, .size = 256, .alignment = 256, .length = 1);
  weft_type event = DECLARE("E", .kind = WEFT_KIND_EVENT, .size = 256, .alignment = 256);
  weft_reader *reader;
  weft_events events;
  assert_ok(weft_world_resize(world, buffer, 100));
  assert_ok(weft_reader_create(world, event, &reader));
  assert_ok(weft_world_emit(world, event, NULL));
  assert_ok(weft_reader_read(reader, &events));
  assert_int_equal((uintptr_t)data_of(resource) % 256, 0);
  assert_int_equal((uintptr_t)data_of(buffer) % 256, 0);
  assert_int_equal((uintptr_t)events.data % 256, 0);
}

TEST(size_and_alignment_reach_their_limits) {
  weft_type huge = DECLARE("Huge", .size = WEFT_MAX_TYPE_SIZE, .alignment = 1);
  SPAWN_MANY(20, DEFAULT(huge), POINTS(1));
  assert_refused(try_declare(TYPE("A", .size = WEFT_MAX_TYPE_SIZE + 1, .alignment = 1)),
                 WEFT_ERROR_LIMIT, "65536");
  assert_refused(try_declare(TYPE("A", .size = 8192, .alignment = 8192)), WEFT_ERROR_LIMIT, "4096");
}

TEST(a_name_reaches_its_limit) {
  char *name = repeated("n", WEFT_MAX_NAME_LENGTH + 1);
  assert_ok(try_declare(TYPE(name + 1, .kind = WEFT_KIND_TAG)));
  assert_refused(try_declare(TYPE(name, .kind = WEFT_KIND_TAG)), WEFT_ERROR_LIMIT, "127");
  free(name);
}

static weft_status declare_tag(uint32_t number) {
  char name[32];
  snprintf(name, sizeof name, "Tag%u", (unsigned)number);
  return try_declare(TYPE(name, .kind = WEFT_KIND_TAG));
}

TEST(the_number_of_types_reaches_its_limit) {
  while (weft_type_count(world) < WEFT_MAX_TYPES) {
    assert_ok(declare_tag(weft_type_count(world)));
  }
  assert_refused(declare_tag(0), WEFT_ERROR_LIMIT, "16384");
  assert_ok(declare_tag(WEFT_MAX_TYPES - 1));
  SPAWN(DEFAULT(WEFT_MAX_TYPES), POINTS(1));
  assert_int_equal(COUNT(WITH(WEFT_MAX_TYPES)), 1);
}

TEST(the_components_of_an_entity_reach_their_limit) {
  static weft_value values[WEFT_MAX_ENTITY_COMPONENTS + 1];
  weft_entity entity;
  for (uint32_t i = 0; i < COUNT_OF(values); i++) {
    assert_ok(declare_tag(i));
    values[i] = DEFAULT(weft_type_count(world));
  }
  assert_ok(weft_entity_spawn(world, values, WEFT_MAX_ENTITY_COMPONENTS, &entity));
  assert_refused(set_value(entity, POINTS(1)), WEFT_ERROR_LIMIT, "1024");
  assert_refused(weft_entity_spawn(world, values, COUNT_OF(values), NULL), WEFT_ERROR_LIMIT,
                 "1024");
}

int main(void) {
  return run_all_tests();
}
