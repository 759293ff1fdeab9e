#include "support/test.h"

#include "support/stage.h"

WEFT_STRUCT_DEFINE(Before, int32_t dropped; int32_t count; float speeds[3]; Position at;);
WEFT_STRUCT_DEFINE(After, Position at; double count; int16_t speeds[4]; int32_t added;);

static const Before OLD_VALUE = {1, 2, {3.75f, -4, 5}, {6, 7}};
static const After NEW_DEFAULTS = {{0, 0}, -1, {-1, -1, -1, 8}, 9};

static weft_type declare_before(weft_kind kind) {
  return RELOADABLE("Thing", .kind = kind, .fields = weft_fields_of_Before(),
                    .defaults = &OLD_VALUE, .length = kind == WEFT_KIND_BUFFER ? 3 : 0);
}

static void reload_as_after(weft_kind kind) {
  begin_reload();
  RELOADABLE("Thing", .kind = kind, .fields = weft_fields_of_After(), .defaults = &NEW_DEFAULTS,
             .length = kind == WEFT_KIND_BUFFER ? 3 : 0);
  assert_ok(end_stage());
  assert_mentions(notes(), "Thing", "dropped");
  clear_notes();
}

static void assert_migrated(const After *value) {
  assert_true(value->at.x == 6 && value->at.y == 7 && value->count == 2 && value->added == 9);
  assert_memory_equal(value->speeds, ((int16_t[]){3, -4, 5, 8}), sizeof value->speeds);
}

TEST(components_migrate_by_field_name_in_every_archetype_and_cell) {
  static weft_entity entities[3000];
  GRID(.cell_size = 1, .columns = 4, .rows = 1);
  weft_type thing = declare_before(WEFT_KIND_COMPONENT);
  weft_query *query = QUERY(READ(thing));
  for (uint32_t i = 0; i < COUNT_OF(entities); i++) {
    entities[i] = SPAWN(DEFAULT(thing), POINTS(i), i % 10 ? DEFAULT(FROZEN) : AT(i % 4, 0));
  }
  reload_as_after(WEFT_KIND_COMPONENT);
  for (uint32_t i = 0; i < COUNT_OF(entities); i++) {
    assert_ok(weft_entity_remove(world, entities[i], FROZEN));
    assert_migrated(row_of(entities[i], thing));
    assert_int_equal(points_of(entities[i]), i);
  }
  assert_true(((const After *)row_of(SPAWN(DEFAULT(thing)), thing))->count == -1);
  uint32_t count;
  assert_ok(weft_query_count(query, &count));
  assert_int_equal(count, COUNT_OF(entities) + 1);
}

TEST(resources_and_buffers_migrate) {
  for (uint32_t last = 0; last <= 2; last += 2) {
    weft_kind kind = last ? WEFT_KIND_BUFFER : WEFT_KIND_RESOURCE;
    use_threads(1);
    weft_type thing = declare_before(kind);
    reload_as_after(kind);
    assert_migrated((After *)data_of(thing) + last);
  }
}

TEST(queued_events_migrate_and_readers_keep_their_place) {
  weft_reader *reader;
  weft_events events;
  weft_type thing = declare_before(WEFT_KIND_EVENT);
  assert_ok(weft_reader_create(world, thing, &reader));
  for (int i = 0; i < 5; i++) {
    assert_ok(i == 2 ? weft_reader_read(reader, &events) : weft_world_emit(world, thing, NULL));
  }
  reload_as_after(WEFT_KIND_EVENT);
  assert_ok(weft_reader_read(reader, &events));
  assert_int_equal(events.count, 2);
  assert_migrated((const After *)events.data + 1);
}

static int copy_bound(weft_context *context) {
  memcpy(context->user, context->bound, sizeof(After));
  return 0;
}

TEST(a_bound_copy_migrates) {
  After seen;
  begin_load();
  weft_type thing = declare_before(WEFT_KIND_CONTEXT);
  ADD("use", .body = do_nothing, .context = thing, .scripted = true);
  assert_ok(end_stage());
  assert_ok(weft_schedule_bind_copy(schedule, thing, NULL));
  begin_reload();
  RELOADABLE("Thing", .kind = WEFT_KIND_CONTEXT, .fields = weft_fields_of_After(),
             .defaults = &NEW_DEFAULTS);
  ADD("use", .body = copy_bound, .user = &seen, .context = thing, .scripted = true);
  assert_ok(end_stage());
  RUN(1);
  assert_migrated(&seen);
}

TEST(numbers_that_do_not_fit_saturate_and_wide_integers_stay_exact) {
  struct {
    double large, small, undefined;
    int64_t wide;
  } before = {1e30, -1e30, NAN, INT64_MAX - 1};
  weft_type numbers =
      RELOADABLE("Numbers", .kind = WEFT_KIND_RESOURCE,
                 "double large, small, undefined; int64_t wide;", .defaults = &before);
  begin_reload();
  RELOADABLE("Numbers", .kind = WEFT_KIND_RESOURCE,
             .fields = "int64_t large, small, undefined; uint64_t wide;");
  assert_ok(end_stage());
  assert_memory_equal(data_of(numbers), ((int64_t[]){INT64_MAX, INT64_MIN, 0, INT64_MAX - 1}),
                      4 * sizeof(int64_t));
}

static weft_status reload_thing(weft_kind kind, const char *fields) {
  weft_type type;
  begin_reload();
  weft_status status = weft_type_declare(
      world, TYPE("Thing", .kind = kind, .fields = fields, .reloadable = true), &type);
  if (status != WEFT_OK) {
    abort_stage();
    return status;
  }
  return end_stage();
}

TEST(a_change_that_cannot_convert_is_refused_by_name) {
  SPAWN(DEFAULT(declare_before(WEFT_KIND_COMPONENT)));
  assert_refused(reload_thing(WEFT_KIND_COMPONENT, "float at;"), WEFT_ERROR_LAYOUT, "Thing", "at");
  assert_refused(reload_thing(WEFT_KIND_COMPONENT, "Position count;"), WEFT_ERROR_LAYOUT, "count");
  assert_refused(reload_thing(WEFT_KIND_COMPONENT, "weft_ref count;"), WEFT_ERROR_LAYOUT, "count");
  assert_refused(reload_thing(WEFT_KIND_COMPONENT, "float speeds;"), WEFT_ERROR_LAYOUT, "speeds");
  assert_refused(reload_thing(WEFT_KIND_RESOURCE, "int count;"), WEFT_ERROR_LAYOUT, "Thing");
}

TEST(narrower_numbers_and_shorter_arrays_keep_what_fits) {
  weft_type thing =
      RELOADABLE("Thing", .kind = WEFT_KIND_RESOURCE, .fields = "int real, low[3], flag;",
                 .defaults = (int[]){7, -300, 300, 1, 256});
  assert_ok(reload_thing(WEFT_KIND_RESOURCE, "float real; int8_t low[2]; bool flag;"));
  assert_true(*(const float *)data_of(thing) == 7);
  assert_memory_equal((char *)data_of(thing) + sizeof(float), ((int8_t[]){-128, 127, 1}), 3);
  assert_mentions(notes(), "Thing.low", "index 2");
}

TEST(a_layout_bound_to_the_hosts_struct_cannot_change) {
  Before mine;
  weft_type thing = declare_before(WEFT_KIND_CONTEXT);
  ADD("use", .body = do_nothing, .context = thing, .scripted = true);
  assert_ok(weft_schedule_bind(schedule, thing, &mine));
  assert_refused(reload_thing(WEFT_KIND_CONTEXT, "int count;"), WEFT_ERROR_LAYOUT, "Thing",
                 "bound");
}

TEST(a_layout_that_c_declared_cannot_change) {
  declare_before(WEFT_KIND_COMPONENT);
  DECLARE("Thing", .fields = weft_fields_of_Before());
  assert_refused(reload_thing(WEFT_KIND_COMPONENT, "int count;"), WEFT_ERROR_LAYOUT, "Thing");
}

TEST(a_layout_that_a_native_or_unreloaded_system_uses_cannot_change) {
  weft_schedule *other;
  weft_type thing = declare_before(WEFT_KIND_COMPONENT);
  ADD_QUERY("native", .body = do_nothing, .query = TERMS(READ(thing)));
  assert_refused(reload_thing(WEFT_KIND_COMPONENT, "int count;"), WEFT_ERROR_LAYOUT, "Thing",
                 "native");
  renew_schedule();
  assert_ok(weft_schedule_create(world, &other));
  assert_ok(weft_schedule_add(
      other, SYSTEM("unreloaded", .body = do_nothing, .reads = TYPES(thing), .scripted = true)));
  assert_refused(reload_thing(WEFT_KIND_COMPONENT, "int count;"), WEFT_ERROR_LAYOUT, "Thing",
                 "unreloaded");
  assert_ok(weft_schedule_close(other));
  assert_ok(reload_thing(WEFT_KIND_COMPONENT, "int count;"));
}

TEST(a_staged_layout_is_described_until_the_abort) {
  weft_type_info info;
  weft_type thing = declare_before(WEFT_KIND_COMPONENT);
  begin_reload();
  assert_int_equal(RELOADABLE("Thing", .fields = "char c;"), thing);
  assert_ok(weft_type_describe(world, thing, &info));
  assert_int_equal(info.layout->size, 1);
  abort_stage();
  assert_ok(weft_type_describe(world, thing, &info));
  assert_int_equal(info.layout->size, sizeof(Before));
}

TEST(new_defaults_apply_to_new_rows_only) {
  weft_type level = RELOADABLE("Level", .fields = "int n;", .defaults = &(int){1});
  weft_entity old = SPAWN(DEFAULT(level));
  begin_reload();
  RELOADABLE("Level", .fields = "int n;", .defaults = &(int){2});
  assert_ok(end_stage());
  assert_int_equal(*(const int *)row_of(old, level), 1);
  assert_int_equal(*(const int *)row_of(SPAWN(DEFAULT(level)), level), 2);
}

static void stage_grid(const char *fields, double cell_size) {
  weft_type place = RELOADABLE("Place", .fields = fields);
  assert_ok(weft_grid_declare(world, &(weft_grid_desc){place, cell_size, 10, .rows = 10}));
  ADD_QUERY("look", .body = note_cell, .query = TERMS(READ(place)), .scripted = true);
}

TEST(a_changed_grid_or_position_layout_rebins) {
  begin_load();
  stage_grid("float x, y;", 1);
  assert_ok(end_stage());
  SPAWN({weft_type_find(world, "Place"), &(Position){4.75f, 8}, NULL});
  RUN(1);
  begin_reload();
  stage_grid("float x, y;", 1.5);
  assert_ok(end_stage());
  RUN(1);
  begin_reload();
  stage_grid("int8_t y; int64_t x;", 1.5);
  assert_ok(end_stage());
  RUN(1);
  assert_notes("4,8 3,5 2,5");
}

TEST(the_grids_position_cannot_lose_a_coordinate) {
  weft_type thing = RELOADABLE("Thing", .fields = "float x, y;");
  assert_ok(weft_grid_declare(world, &(weft_grid_desc){thing, 1, 10, .rows = 10}));
  SPAWN(DEFAULT(thing));
  uint64_t hash = world_hash();
  assert_int_not_equal(reload_thing(WEFT_KIND_COMPONENT, "float x, z;"), WEFT_OK);
  assert_mentions(weft_last_error(), "Thing", "y");
  assert_int_equal(world_hash(), hash);
}

static int count_chunk(weft_context *context) {
  Before *copy = weft_context_write(context, *(weft_type *)context->user, NULL);
  copy->count++;
  return 0;
}

TEST(a_schedule_built_against_a_staged_layout_forgets_it_at_the_abort) {
  weft_type thing = declare_before(WEFT_KIND_RESOURCE);
  ADD_CHUNKED("count", .body = count_chunk, .user = &thing, .chunks = 5, .scripted = true,
              .reduce = REDUCE({thing, "count", WEFT_SUM}));
  assert_ok(weft_stage_begin(world));
  RELOADABLE("Thing", .kind = WEFT_KIND_RESOURCE, .fields = "char padding[4000]; int count;");
  assert_ok(weft_schedule_build(schedule));
  assert_ok(weft_stage_abort(world));
  RUN(1);
  assert_int_equal(((const Before *)data_of(thing))->count, 5);
}

TEST(a_draft_built_before_a_layout_changed_follows_it) {
  weft_type thing = RELOADABLE("Thing", .kind = WEFT_KIND_RESOURCE, .fields = "int count;");
  begin_reload();
  ADD_CHUNKED("count", .body = count_chunk, .user = &thing, .chunks = 5, .scripted = true,
              .reduce = REDUCE({thing, "count", WEFT_SUM}));
  assert_ok(weft_schedule_build(schedule));
  declare_before(WEFT_KIND_RESOURCE);
  assert_ok(end_stage());
  RUN(1);
  assert_int_equal(((const Before *)data_of(thing))->count, 5);
}

int main(void) {
  return run_all_tests();
}
