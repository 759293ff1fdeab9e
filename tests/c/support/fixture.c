#include "support/fixture.h"

#include "world/deep_hash.h"

#include <string.h>

weft_world *world;
weft_schedule *schedule;
test_memory memory;
weft_type POSITION, VELOCITY, HEALTH, TARGET, FROZEN, MARKED, SCORE, FRONT, BACK, HIT;

void open_fixture(weft_world_desc desc) {
  desc.allocator = counting_allocator(&memory);
  assert_ok(weft_world_create(&desc, &world));
  POSITION = DECLARE(WEFT_STRUCT_DESC(Position, WEFT_KIND_COMPONENT));
  VELOCITY = DECLARE(WEFT_STRUCT_DESC(Velocity, WEFT_KIND_COMPONENT));
  HEALTH = DECLARE(WEFT_STRUCT_DESC(Health, WEFT_KIND_COMPONENT), .defaults = &(Health){100, 7});
  TARGET = DECLARE(WEFT_STRUCT_DESC(Target, WEFT_KIND_COMPONENT));
  FROZEN = DECLARE(.name = "Frozen", .kind = WEFT_KIND_TAG);
  MARKED = DECLARE(.name = "Marked", .kind = WEFT_KIND_TAG);
  SCORE = DECLARE(WEFT_STRUCT_DESC(Score, WEFT_KIND_RESOURCE));
  FRONT = DECLARE("Front", .kind = WEFT_KIND_BUFFER, .fields = "int32_t", .length = BUFFER_LENGTH);
  BACK = DECLARE("Back", .kind = WEFT_KIND_BUFFER, .fields = "int32_t", .length = BUFFER_LENGTH);
  HIT = DECLARE(WEFT_STRUCT_DESC(Hit, WEFT_KIND_EVENT));
  assert_ok(weft_schedule_create(world, &schedule));
}

void close_fixture(void) {
  stop_failing(&memory);
  if (world != NULL) {
    expect_ok(weft_world_verify(world));
    expect_ok(weft_schedule_close(schedule));
    expect_ok(weft_world_close(world));
  }
  expect(memory.bytes == 0);
  world = NULL;
  schedule = NULL;
}

void use_threads(int32_t threads) {
  close_fixture();
  open_fixture((weft_world_desc){.threads = threads, .share_always = true});
}

void need_threads(int32_t threads) {
  use_threads(threads);
  if (weft_world_thread_count(world) == 1) {
    skip();
  }
}

void renew_schedule(void) {
  assert_ok(weft_schedule_close(schedule));
  assert_ok(weft_schedule_create(world, &schedule));
}

weft_type declare(check_site site, const weft_type_desc *desc) {
  weft_type type = 0;
  check_status(site, weft_type_declare(world, desc, &type), WEFT_OK, NULL);
  return type;
}

weft_entity spawn(check_site site, const weft_value *values, uint32_t count) {
  weft_entity entity = 0;
  check_status(site, weft_entity_spawn(world, values, count, &entity), WEFT_OK, NULL);
  return entity;
}

void run_ticks(check_site site, uint32_t ticks) {
  for (uint32_t i = 0; i < ticks; i++) {
    check_status(site, weft_schedule_run(schedule, DT), WEFT_OK, NULL);
  }
}

void check_fault(check_site site, const char *system, int status, const char *const *words) {
  check_status(site, weft_schedule_run(schedule, DT), WEFT_ERROR_FAULT, NULL);
  const weft_failure *failure = weft_schedule_failure(schedule, 0);
  check_true(site, failure != NULL, "there is a failure");
  if (failure != NULL) {
    check_mentions(site, failure->message, words);
    check_true(site, system == NULL || strcmp(failure->system, system) == 0, failure->system);
    check_true(site, failure->status == status, weft_status_name((weft_status)failure->status));
  }
  check_status(site, weft_schedule_reset(schedule), WEFT_OK, NULL);
}

weft_query *make_query(weft_terms terms) {
  weft_query *query = NULL;
  assert_ok(weft_query_create(world, terms.items, terms.count, &query));
  return query;
}

uint32_t count_matches(weft_terms terms) {
  weft_query *query = NULL;
  uint32_t count = 0;
  expect_ok(weft_query_create(world, terms.items, terms.count, &query));
  expect_ok(weft_query_count(query, &count));
  expect_ok(weft_query_close(query));
  return count;
}

uint64_t world_hash(void) {
  uint64_t hash = 0;
  expect_ok(weft_world_hash(world, &hash));
  return hash;
}

uint64_t deep_hash(void) {
  uint64_t hash = 0;
  assert_ok(weft_world_deep_hash(world, &hash));
  return hash;
}

weft_status set_value(weft_entity entity, weft_value value) {
  return weft_entity_set(world, entity, &value);
}

const void *row_of(weft_entity entity, weft_type type) {
  const void *row = NULL;
  expect_ok(weft_entity_get(world, entity, type, &row));
  return row;
}

int32_t points_of(weft_entity entity) {
  const Health *health = row_of(entity, HEALTH);
  return health != NULL ? health->points : INT32_MIN;
}

void *data_of(weft_type type) {
  void *data = NULL;
  expect_ok(weft_world_write(world, type, &data, NULL));
  return data;
}

weft_system_stats stats_of(const char *system) {
  weft_schedule_stats totals = {0};
  assert_ok(weft_schedule_get_stats(schedule, &totals));
  for (uint32_t i = 0; i < totals.system_count; i++) {
    weft_system_stats stats = {0};
    assert_ok(weft_schedule_get_system_stats(schedule, i, &stats));
    if (strcmp(stats.name, system) == 0) {
      return stats;
    }
  }
  fail_msg("no statistics for %s", system);
  return (weft_system_stats){0};
}

void fill_grid(uint32_t columns, uint32_t rows, bool wrap, weft_entity *entities) {
  GRID(.cell_size = 1, .columns = columns, .rows = rows, .wrap = wrap);
  for (uint32_t y = 0; y < rows; y++) {
    for (uint32_t x = 0; x < columns; x++) {
      weft_entity entity = SPAWN(AT(x + 0.5, y + 0.5), POINTS(0));
      if (entities != NULL) {
        entities[y * columns + x] = entity;
      }
    }
  }
}
