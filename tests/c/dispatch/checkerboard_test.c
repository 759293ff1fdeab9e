#include "support/test.h"

#define ADD_BOARD(board, function, ...)                                                            \
  ADD_PARALLEL("board", .checkerboard = (weft_checkerboard)(board), .body = (function), __VA_ARGS__)

static int note_place(weft_context *context) {
  note("%d@%d,%d*%u", context->color, context->cell_x, context->cell_y,
       (unsigned)context->batch.count);
  return 0;
}

TEST(all_red_cells_run_and_then_all_black_ones) {
  fill_grid(3, 2, false, NULL);
  ADD_BOARD(2, note_place, .query = TERMS(WRITE(HEALTH)));
  ADD("after", .body = note_name, .reads = TYPES(HEALTH));
  RUN(1);
  assert_notes("0@0,0*1 0@2,0*1 0@1,1*1 1@1,0*1 1@0,1*1 1@2,1*1 after");
}

TEST(clusters_without_a_cell_are_red_and_an_empty_colour_is_called_once) {
  SPAWN_MANY(2, POINTS(1));
  SPAWN(POINTS(1), DEFAULT(FROZEN));
  ADD_BOARD(4, note_place, .query = TERMS(WRITE(HEALTH)));
  RUN(1);
  assert_notes("0@-1,-1*2 0@-1,-1*1 1@-1,-1*0 2@-1,-1*0 3@-1,-1*0");
}

TEST(with_no_entities_each_colour_is_called_once) {
  latch calls = 0;
  use_threads(4);
  GRID(.cell_size = 1, .columns = 9, .rows = 9);
  ADD_BOARD(9, count_calls, .user = &calls, .query = TERMS(WRITE(HEALTH)));
  RUN(1);
  assert_int_equal(calls, 9);
}

static int meet_own_colour(weft_context *context) {
  latch *gates = context->user;
  expect(gates[0] == 2 || context->color == 0);
  latch_meet(&gates[context->color], 2);
  return 0;
}

TEST(cells_of_one_colour_overlap) {
  latch gates[2] = {0, 0};
  need_threads(2);
  fill_grid(2, 2, false, NULL);
  ADD_BOARD(2, meet_own_colour, .user = gates, .query = TERMS(WRITE(HEALTH)));
  RUN(1);
  assert_int_equal(gates[1], 2);
}

enum { SIDE = 30 };

static weft_entity entities[SIDE * SIDE];

typedef struct reach {
  uint32_t board;
  bool wrap;
  uint32_t probes;
} reach;

static int distance(int a, int b, bool wrap) {
  return wrap && abs(a - b) > SIDE / 2 ? SIDE - abs(a - b) : abs(a - b);
}

static void expect_reach(weft_context *context, const void *row, bool allowed) {
  expect((row != NULL) == allowed);
  expect(context->status == (allowed ? WEFT_OK : WEFT_ERROR_ACCESS));
  expect(allowed || strstr(weft_context_message(context), "Health") != NULL);
  context->status = WEFT_OK;
}

static int probe_every_cell(weft_context *context) {
  reach *rules = context->user;
  if (context->cell_x % (SIDE - 1) > 1 || context->cell_y % (SIDE - 1) > 1) {
    return 0;
  }
  for (int cell = 0; cell < SIDE * SIDE; cell++, rules->probes++) {
    int dx = distance(cell % SIDE, context->cell_x, rules->wrap);
    int dy = distance(cell / SIDE, context->cell_y, rules->wrap);
    bool near = rules->board == 2 || rules->board == 5 ? dx + dy <= 1 : dx <= 1 && dy <= 1;
    expect_reach(context, weft_context_get(context, entities[cell], HEALTH), near);
    expect_reach(context, weft_context_mut(context, entities[cell], HEALTH),
                 rules->board >= 5 ? near : dx + dy == 0);
    expect_reach(context, weft_context_get(context, entities[cell], POSITION), true);
  }
  return 0;
}

TEST(get_and_mut_reach_exactly_the_area_of_the_colouring) {
  const uint32_t boards[] = {2, 4, 5, 9};
  for (uint32_t i = 0; i < 2 * COUNT_OF(boards); i++) {
    reach rules = {boards[i / 2], i % 2, 0};
    use_threads(1);
    fill_grid(SIDE, SIDE, rules.wrap, entities);
    ADD_BOARD(rules.board, probe_every_cell, .user = &rules,
              .query = TERMS(WRITE(HEALTH), READ(POSITION)));
    RUN(1);
    assert_int_equal(rules.probes, 9 * SIDE * SIDE);
  }
}

static int probe_without_a_cell(weft_context *context) {
  for (uint32_t row = 0; row < context->batch.count; row++) {
    for (int i = 0; i < 3; i++) {
      expect_reach(context, weft_context_mut(context, entities[i], HEALTH),
                   entities[i] == context->batch.entities[row]);
    }
  }
  return count_rows(context);
}

TEST(a_cluster_without_a_cell_is_reached_only_by_itself) {
  latch rows = 0;
  fill_grid(1, 1, false, entities);
  entities[1] = SPAWN(POINTS(1));
  entities[2] = SPAWN(POINTS(1), DEFAULT(FROZEN));
  ADD_BOARD(9, probe_without_a_cell, .user = &rows, .query = TERMS(WRITE(HEALTH)));
  RUN(1);
  assert_int_equal(rows, 3);
}

TEST(all_entities_in_one_cell_take_memory_in_proportion) {
  enum { CROWD = 60000 };
  latch rows = 0;
  use_threads(4);
  GRID(.cell_size = 1, .columns = 64, .rows = 64);
  SPAWN_MANY(CROWD, AT(5, 5), POINTS(1));
  ADD_BOARD(9, count_rows, .user = &rows, .query = TERMS(WRITE(POSITION)));
  RUN(3);
  assert_int_equal(rows, 3 * CROWD);
  assert_true(memory.peak_bytes < 200 * CROWD);
}

static int wander(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    Position *position = &((Position *)context->batch.columns[0])[i];
    position->x = (float)(weft_context_random(context) * 4096);
    position->y = (float)(weft_context_random(context) * 4096);
  }
  return count_rows(context);
}

TEST(an_almost_empty_huge_grid_costs_less_than_a_byte_per_cell) {
  latch rows = 0;
  GRID(.cell_size = 1, .columns = 4096, .rows = 4096);
  SPAWN_MANY(200, AT(0, 0));
  assert_ok(weft_grid_set_tier(world, 1, NULL));
  assert_ok(weft_grid_set_tier(world, 2, &(weft_cell_range){100, 100, 3000, 3000}));
  ADD_BOARD(9, wander, .user = &rows, .query = TERMS(WRITE(POSITION)), .tiers = 1 << 1 | 1 << 2);
  RUN(200);
  assert_int_equal(rows, 200 * 200);
  assert_true(memory.peak_bytes < 4096 * 4096);
}

int main(void) {
  return run_all_tests();
}
