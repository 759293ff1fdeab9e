/* Once a schedule has seen its load, a tick does not call the allocator. */
#include "support/test.h"

static void assert_steady(void) {
  RUN(200);
  size_t requests = memory.requests;
  RUN(200);
  assert_int_equal(memory.requests, requests);
}

static int plan_records(weft_context *context, int64_t *chunks) {
  *chunks = 1 + (int64_t)(context->tick % 8);
  return weft_context_plan(context, 8) == NULL;
}

static int reduce_and_share(weft_context *context) {
  ((Score *)weft_context_write(context, SCORE, NULL))->total++;
  return (int)weft_context_for_each(context, &(weft_for_each_desc){4, .body = do_nothing});
}

TEST(systems_and_filters_allocate_nothing) {
  for (int32_t threads = 1; threads <= 2; threads++) {
    use_threads(threads);
    fill_grid(8, 8, false, NULL);
    assert_ok(weft_schedule_dormancy(schedule, 2, 5));
    ADD("exclusive", .body = do_nothing);
    ADD_PARALLEL("board", .body = add_point, .query = TERMS(WRITE(HEALTH)), .tiers = 1,
                 .cell_amortize = 3, .checkerboard = WEFT_CHECKERBOARD_WRITE_4);
    ADD_QUERY("watch", .body = do_nothing, .query = TERMS(READ(HEALTH)), .changed = TYPES(HEALTH));
    ADD_CHUNKED("plan", .body = do_nothing, .chunks = 8, .prepare = plan_records,
                .record = "int n");
    assert_steady();
  }
}

static int iterate(weft_context *context) {
  weft_iterator *iterator;
  expect_ok(weft_query_begin(context->user, &(weft_area){1, 1, 5, 5}, &iterator));
  expect(weft_iterator_next(iterator) != NULL);
  return (int)weft_iterator_end(iterator);
}

TEST(reductions_loops_and_owner_queries_allocate_nothing) {
  fill_grid(8, 8, false, NULL);
  ADD_CHUNKED("reduce", .body = reduce_and_share, .chunks = 8,
              .reduce = REDUCE({SCORE, "total", WEFT_SUM}));
  ADD("iterate", .body = iterate, .user = QUERY(READ(HEALTH)));
  assert_steady();
}

/* The stress build keeps no freed blocks, and retires slots at once. */
#ifndef WEFT_STRESS
static int replace_rows(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    weft_entity fresh = weft_context_spawn(context, VALUES(POINTS(1)));
    weft_context_set(context, fresh, &DEFAULT(context->tick % 2 ? FROZEN : MARKED));
    weft_context_destroy(context, context->batch.entities[i]);
    weft_context_emit(context, *(weft_type *)context->user, &(Target){(weft_ref)fresh});
  }
  return (int)weft_context_defer(context, "later", NULL);
}

static int read_events(weft_context *context) {
  weft_events events;
  return (int)weft_context_events(context, *(weft_type *)context->user, &events);
}

TEST(commands_events_follow_ups_and_observers_allocate_nothing) {
  weft_type born =
      DECLARE("Born", .kind = WEFT_KIND_EVENT, .fields = "weft_ref who;", .capacity = 5000);
  SPAWN_MANY(3000, POINTS(1));
  ADD_PARALLEL("replace", .body = replace_rows, .user = &born, .query = TERMS(READ(HEALTH)),
               .writes = TYPES(born));
  ADD("read", .body = read_events, .user = &born, .reads = TYPES(born));
  ADD("later", .kind = WEFT_SYSTEM_FOLLOW_UP, .body = do_nothing);
  OBSERVE(ADD, FROZEN, do_nothing);
  assert_steady();
}

static int circle(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    Position *position = &((Position *)context->batch.columns[0])[i];
    position->x += (float)(1 + context->batch.entities[i] % 3);
  }
  return 0;
}

TEST(rebinning_allocates_nothing) {
  GRID(.cell_size = 1, .columns = 40, .rows = 4, .wrap = true);
  for (int i = 0; i < 1000; i++) {
    SPAWN(AT(i % 7, i % 4));
  }
  ADD_PARALLEL("circle", .body = circle, .query = TERMS(WRITE(POSITION)));
  assert_steady();
}
#endif

int main(void) {
  return run_all_tests();
}
