#include "support/test.h"

#define ALL_OF_SCORE                                                                               \
  REDUCE({SCORE, "total", WEFT_SUM}, {SCORE, "low", WEFT_MIN}, {SCORE, "high", WEFT_MAX})

static int score_rows(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    int32_t points = ((const Health *)context->batch.columns[0])[i].points;
    Score *score = weft_context_write(context, SCORE, NULL);
    score->total += points;
    score->low = points < score->low ? points : score->low;
    score->high = points > score->high ? points : score->high;
    score->sum = -1;
  }
  return 0;
}

TEST(the_merged_result_replaces_the_reduced_fields_only) {
  for (int sign = -1; sign <= 1; sign += 2) {
    use_threads(4);
    GRID(.cell_size = 1, .columns = 10, .rows = 1);
    for (int i = 1; i <= 100; i++) {
      SPAWN(POINTS(sign * i), AT(i % 10, 0));
    }
    *(Score *)data_of(SCORE) = (Score){1000, 2.5, -1000, 1000};
    ADD_PARALLEL("score", .body = score_rows, .query = TERMS(READ(HEALTH)), .reduce = ALL_OF_SCORE);
    RUN(2);
    Score wanted = {sign * 5050, 2.5, sign > 0 ? 1 : -100, sign > 0 ? 100 : -1};
    assert_memory_equal(data_of(SCORE), &wanted, sizeof wanted);
  }
}

TEST(a_sum_over_nothing_is_zero_but_a_skipped_system_changes_nothing) {
  bool on = false;
  ((Score *)data_of(SCORE))->total = 5;
  ADD_PARALLEL("score", .body = score_rows, .query = TERMS(READ(HEALTH)), .reduce = ALL_OF_SCORE,
               .should_run = run_if_set, .user = &on);
  RUN(1);
  assert_int_equal(((Score *)data_of(SCORE))->total, 5);
  on = true;
  RUN(1);
  assert_int_equal(((Score *)data_of(SCORE))->total, 0);
}

static double term_of(uint32_t index) {
  return (index % 2 ? 1e15 : -1e15) / (index + 1) + 0.1 * index;
}

static int add_term(weft_context *context) {
  Score *score = weft_context_write(context, SCORE, NULL);
  expect(score->sum == 0);
  linger(context->index % 50 == 0);
  score->sum += term_of(context->index);
  return 0;
}

TEST(a_floating_sum_is_merged_in_unit_order_on_any_thread_count) {
  double wanted = 0;
  for (uint32_t i = 0; i < 500; i++) {
    wanted += term_of(i);
  }
  for (int32_t threads = 1; threads <= 9; threads += 4) {
    use_threads(threads);
    ADD_CHUNKED("sum", .body = add_term, .chunks = 500, .reduce = REDUCE({SCORE, "sum", WEFT_SUM}));
    RUN(1);
    assert_memory_equal(&((Score *)data_of(SCORE))->sum, &wanted, sizeof wanted);
  }
}

WEFT_STRUCT_DEFINE(Tally, uint8_t bins[4]; float least; uint64_t most; int64_t wrapped;);

static int tally_chunk(weft_context *context) {
  Tally *tally = weft_context_write(context, *(weft_type *)context->user, NULL);
  tally->bins[context->index % 3]++;
  tally->least = 2.5f + (float)context->index;
  tally->most = UINT64_MAX - context->index;
  tally->wrapped = INT64_MAX;
  ((Score *)weft_context_write(context, SCORE, NULL))->total = 2;
  return 0;
}

TEST(arrays_wide_integers_and_several_resources_are_merged) {
  use_threads(3);
  weft_type type = DECLARE(WEFT_STRUCT_DESC(Tally, WEFT_KIND_RESOURCE));
  ADD_CHUNKED("tally", .body = tally_chunk, .user = &type, .chunks = 10,
              .reduce = REDUCE({type, "bins", WEFT_SUM}, {SCORE, "total", WEFT_SUM},
                               {type, "least", WEFT_MIN}, {type, "most", WEFT_MAX},
                               {type, "wrapped", WEFT_SUM}));
  RUN(1);
  assert_memory_equal(data_of(type), (&(Tally){{4, 3, 3, 0}, 2.5f, UINT64_MAX, -10}),
                      sizeof(Tally));
  assert_int_equal(((Score *)data_of(SCORE))->total, 20);
}

static int count_after_reading(weft_context *context) {
  note("%d", (int)((const Score *)weft_context_read(context, SCORE, NULL))->total);
  ((Score *)weft_context_write(context, SCORE, NULL))->total++;
  return context->tick == 2 && context->index == 1;
}

TEST(bodies_read_the_old_value_and_a_failed_system_merges_nothing) {
  ADD_CHUNKED("count", .body = count_after_reading, .chunks = 3,
              .reduce = REDUCE({SCORE, "total", WEFT_SUM}));
  RUN(2);
  assert_notes("0 0 0 3 3 3");
  assert_faults("count", 1, "");
  assert_int_equal(((Score *)data_of(SCORE))->total, 3);
  RUN(1);
  assert_int_equal(((Score *)data_of(SCORE))->total, 3);
}

static int count_around_loops(weft_context *context) {
  Score *score = weft_context_write(context, SCORE, NULL);
  for (int i = 0; i < 100; i++) {
    weft_context_for_each(context, &(weft_for_each_desc){2, .body = do_nothing});
    score->total++;
    expect(weft_context_write(context, SCORE, NULL) == score);
  }
  return 0;
}

TEST(a_private_copy_lasts_for_its_unit_across_a_for_each) {
  ADD("count", .body = count_around_loops, .reads = NO_TYPES, .reduce = ALL_OF_SCORE);
  RUN(1);
  assert_int_equal(((Score *)data_of(SCORE))->total, 100);
}

int main(void) {
  return run_all_tests();
}
