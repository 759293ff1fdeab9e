#include "support/test.h"

enum { ENTITIES = 300 };

typedef struct circle {
  double x, y, radius;
} circle;

static weft_entity ids[ENTITIES];
static weft_query *wanted; /* all with Health that are not frozen */
static weft_grid_desc grid;
static dice source;

static double way(double to, double from, uint32_t cells) {
  return grid.wrap ? fabs(remainder(to - from, cells * grid.cell_size)) : fabs(to - from);
}

/* NaN for an entity that does not match. Coordinates are quarters, so nothing is rounded. */
static double squared_distance(const Position *position, weft_entity entity, circle around) {
  if (!position || !weft_query_has(wanted, entity)) {
    return NAN;
  }
  double dx = way(position->x, around.x, grid.columns), dy = way(position->y, around.y, grid.rows);
  return dx * dx + dy * dy;
}

static float coordinate(dice *from) {
  return (float)below(from, 321) / 4 - 40;
}

static circle any_circle(dice *from) {
  circle made = {.x = coordinate(from)};
  made.y = coordinate(from);
  made.radius = one_in(from, 12) ? INFINITY : below(from, one_in(from, 4) ? 200 : 30) / 4.0;
  return made;
}

/* Through the context if there is one. */
static void compare_with_a_scan(weft_context *context, circle around, weft_entity except) {
  uint8_t visits[ENTITIES] = {0};
  double distance = 0, reported[ENTITIES] = {0};
  weft_entity nearest = 0;
  if (context) {
    weft_hits hits;
    weft_nearby walk = {.x = around.x, .y = around.y, .radius = around.radius};
    uint32_t row = 0;
    for (bool found = weft_context_within(context, wanted, walk.x, walk.y, walk.radius, &hits);
         found; found = weft_context_more_hits(context, &hits)) {
      for (size_t i = 0; i < hits.count; i++) {
        int32_t number = ((const Health *)hits.rows[2 * i])->points;
        expect(ids[number] == hits.entities[i] && hits.rows[2 * i + 1] == NULL);
        visits[number]++;
        reported[number] = hits.dx[i] * hits.dx[i] + hits.dy[i] * hits.dy[i];
        /* The candidates hold the hits, in the same order. */
        bool has_row = true;
        do {
          if (row == walk.batch.count) {
            row = 0;
            has_row = weft_context_nearby(context, wanted, &walk);
          }
        } while (has_row && walk.batch.entities[row++] != hits.entities[i]);
        expect(has_row);
      }
    }
    nearest = weft_context_nearest(context, wanted, walk.x, walk.y, walk.radius, except, &distance);
  } else {
    weft_iterator *iterator;
    expect_ok(weft_query_begin_within(wanted, around.x, around.y, around.radius, &iterator));
    for (const weft_batch *batch; (batch = weft_iterator_next(iterator)) != NULL;) {
      for (uint32_t i = 0; i < batch->count; i++) {
        visits[((const Health *)batch->columns[0])[i].points]++;
      }
    }
    expect_ok(weft_iterator_end(iterator));
    expect_ok(
        weft_query_nearest(wanted, around.x, around.y, around.radius, except, &nearest, &distance));
  }
  weft_entity best = 0;
  double least = INFINITY;
  for (int i = 0; i < ENTITIES; i++) {
    const Position *position =
        context ? weft_context_get(context, ids[i], POSITION) : row_of(ids[i], POSITION);
    double squared = squared_distance(position, ids[i], around);
    bool inside = squared <= around.radius * around.radius;
    expect(visits[i] == inside && (!context || !inside || reported[i] == squared));
    if (inside && ids[i] != except &&
        (!best || squared < least || (squared == least && ids[i] < best))) {
      best = ids[i];
      least = squared;
    }
  }
  expect(nearest == best && distance == sqrt(least));
}

static void scatter(uint64_t seed) {
  source = (dice){seed};
  use_threads(1 + (int32_t)(seed % 4));
  grid =
      (weft_grid_desc){.position = POSITION, .origin_x = -10.5, .origin_y = -3, .wrap = seed % 2};
  grid.cell_size = (1 + below(&source, 12)) / 2.0;
  grid.columns = 1 + below(&source, one_in(&source, 4) ? 200 : 20);
  grid.rows = 1 + below(&source, 20);
  assert_ok(weft_grid_declare(world, &grid));
  for (int i = 0; i < ENTITIES; i++) {
    float x = one_in(&source, 50) ? NAN : coordinate(&source);
    float y = one_in(&source, 50) ? INFINITY : coordinate(&source);
    weft_type kind = i % 5 == 0 ? FROZEN : i % 2 ? MARKED : VELOCITY;
    ids[i] = i % 40 == 1 ? SPAWN(POINTS(i)) : SPAWN(AT(x, y), POINTS(i), DEFAULT(kind));
  }
  wanted = QUERY(READ(HEALTH), WITHOUT(FROZEN));
}

static void search_once(weft_context *context, dice *from) {
  circle around = any_circle(from);
  compare_with_a_scan(context, around, ids[below(from, ENTITIES)]);
}

static void move_one(Position *position, dice *from) {
  position->x = one_in(from, 40) ? coordinate(from) : position->x + (float)below(from, 5) / 2 - 1;
  position->y += (float)below(from, 5) / 4 - 0.5F;
}

static int search(weft_context *context) {
  dice from = {source.state + context->batch.entities[0] + context->tick};
  if (one_in(&from, 4) || context->index == 0) {
    search_once(context, &from);
  }
  return 0;
}

static int move(weft_context *context) {
  dice from = {source.state + context->batch.entities[0] + context->tick};
  for (uint32_t i = 0; i < context->batch.count; i++) {
    move_one((Position *)context->batch.columns[0] + i, &from);
  }
  return 0;
}

static int move_between_searches(weft_context *context) {
  Position *other = weft_context_mut(context, ids[below(&source, ENTITIES)], POSITION);
  search(context);
  move(context);
  if (other) {
    move_one(other, &source);
  }
  return search(context);
}

static void search_in_bodies(uint64_t seed) {
  scatter(seed);
  ADD_PARALLEL("before", .body = search, .query = TERMS(READ(POSITION), READ(HEALTH)));
  ADD_PARALLEL("move", .body = move, .query = TERMS(WRITE(POSITION)));
  ADD_PARALLEL("after", .body = search, .query = TERMS(READ(POSITION), READ(HEALTH)));
  ADD_QUERY("beside", .body = search, .query = TERMS(READ(POSITION), READ(HEALTH)));
  ADD_QUERY("serial", .body = move_between_searches, .query = TERMS(WRITE(POSITION), READ(HEALTH)),
            .exclusive = seed % 3 == 0);
  RUN(2);
}

TEST(a_body_finds_what_a_scan_finds_also_among_entities_that_wait_for_their_cell) {
  for_seeds(16, search_in_bodies);
}

static void search_as_the_owner(uint64_t seed) {
  scatter(seed);
  void *kept;
  assert_ok(weft_entity_mut(world, ids[2], POSITION, &kept));
  for (int round = 0; round < 20; round++) {
    search_once(NULL, &source);
    *(Position *)kept = (Position){(float)round * 3 - 30, (float)round};
    compare_with_a_scan(NULL, (circle){round * 3 - 30, round, 0}, 0);
    assert_ok(set_value(ids[3 + below(&source, 30)], AT(round * 2, -round)));
  }
  weft_iterator *iterator;
  assert_ok(weft_query_begin(QUERY(WRITE(POSITION)), NULL, &iterator));
  for (const weft_batch *batch; (batch = weft_iterator_next(iterator)) != NULL;) {
    if (one_in(&source, 4)) {
      search_once(NULL, &source);
    }
    move_one(batch->columns[0], &source);
  }
  assert_ok(weft_iterator_end(iterator));
  uint64_t before = deep_hash();
  search_once(NULL, &source);
  assert_int_equal(deep_hash(), before);
}

TEST(the_owner_finds_what_a_scan_finds) {
  for_seeds(40, search_as_the_owner);
}

static circle asked;

static int ask(weft_context *context) {
  weft_hits hits;
  weft_context_within(context, wanted, asked.x, asked.y, asked.radius, &hits);
  return 0;
}

TEST(a_bad_circle_is_refused_with_its_cause) {
  weft_entity entity;
  weft_iterator *iterator;
  wanted = QUERY(READ(HEALTH));
  assert_refused(weft_query_nearest(wanted, 0, 0, 1, 0, &entity, NULL), WEFT_ERROR_STATE, "grid");
  fill_grid(2, 2, false, NULL);
  assert_refused(weft_query_nearest(wanted, 0, 0, -2, 0, &entity, NULL), WEFT_ERROR_ARGUMENT,
                 "radius", "negative (-2)");
  assert_refused(weft_query_begin_within(wanted, 0, 0, NAN, &iterator), WEFT_ERROR_ARGUMENT,
                 "radius", "NaN");
  assert_refused(weft_query_begin_within(wanted, INFINITY, 0, 1, &iterator), WEFT_ERROR_ARGUMENT,
                 "centre", "infinite");
  asked = (circle){0, 0, -1};
  ADD("ask", .body = ask);
  assert_faults("ask", WEFT_ERROR_ARGUMENT, "negative");
}

static uint32_t counts[36];

static int count_around(weft_context *context) {
  weft_hits hits = {0};
  if (context->batch.count > 0) {
    weft_context_within(context, wanted, context->cell_x + 0.5, context->cell_y + 0.5, asked.radius,
                        &hits);
    counts[context->cell_y * 6 + context->cell_x] = hits.count;
  }
  return 0;
}

#define assert_search_denied(word, ...)                                                            \
  (ADD_PARALLEL("look", .body = count_around, __VA_ARGS__),                                        \
   assert_faults("look", WEFT_ERROR_ACCESS, word), renew_schedule())
#define assert_search_finds(count, ...)                                                            \
  (ADD_PARALLEL("look", .body = count_around, __VA_ARGS__), RUN(1),                                \
   assert_int_equal(counts[0], count), renew_schedule())

TEST(what_a_system_writes_can_only_be_searched_within_its_reach) {
  use_threads(4);
  fill_grid(6, 6, true, NULL);
  weft_terms writes_health = TERMS(READ(POSITION), WRITE(HEALTH));
  weft_terms writes_position = TERMS(WRITE(POSITION), READ(HEALTH));
  wanted = QUERY(READ(HEALTH));
  asked.radius = 1;
  assert_search_denied("Position", .query = TERMS(READ(HEALTH)));
  assert_search_denied("Health", .query = TERMS(READ(POSITION)));
  assert_search_denied("checkerboard", .query = writes_health);
  assert_search_denied("checkerboard", .query = writes_position);
  assert_search_finds(5, .query = writes_health, .checkerboard = WEFT_CHECKERBOARD_READ_4);
  assert_search_finds(5, .query = writes_position, .checkerboard = WEFT_CHECKERBOARD_READ_8);
  asked.radius = 2;
  assert_search_denied("8 neighbors", .query = writes_health,
                       .checkerboard = WEFT_CHECKERBOARD_READ_8);
  assert_search_denied("8 neighbors", .query = writes_position,
                       .checkerboard = WEFT_CHECKERBOARD_READ_8);
  wanted = QUERY(READ(POSITION));
  assert_search_finds(13, .query = writes_health, .checkerboard = WEFT_CHECKERBOARD_READ_4);
  wanted = QUERY(WRITE(HEALTH));
  asked.radius = 1.5;
  assert_search_denied("write access", .query = writes_health,
                       .checkerboard = WEFT_CHECKERBOARD_READ_8);
  assert_search_finds(9, .query = writes_health, .checkerboard = WEFT_CHECKERBOARD_WRITE_8);
}

static int change_the_world_midway(weft_context *context) {
  weft_hits hits;
  expect(weft_context_within(context, wanted, 0, 0, 9, &hits) && !hits.is_last);
  weft_entity made;
  expect_ok(weft_entity_spawn(world, VALUES(DEFAULT(MARKED)), &made));
  expect(!weft_context_more_hits(context, &hits));
  return 0;
}

TEST(a_search_does_not_go_on_over_clusters_that_have_changed) {
  fill_grid(2, 2, false, NULL);
  SPAWN_MANY(100, AT(1, 1), POINTS(1));
  wanted = QUERY(READ(HEALTH));
  ADD("change", .body = change_the_world_midway);
  assert_faults("change", WEFT_ERROR_EXPIRED, "direct change");
}

int main(void) {
  return run_all_tests();
}
