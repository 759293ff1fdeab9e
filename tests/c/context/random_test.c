#include "support/test.h"

enum { CHUNKS = 8, TICKS = 4, DRAWS = 4, ALL = CHUNKS * TICKS * DRAWS };

static int draw(weft_context *context) {
  double *values = (double *)context->user + (context->tick * CHUNKS + context->index) * DRAWS;
  for (int i = 0; i < DRAWS; i++) {
    values[i] = weft_context_random(context);
    expect(values[i] >= 0 && values[i] < 1);
  }
  return 0;
}

static void draw_all(uint64_t seed, int32_t threads, const char *name, double *values) {
  static double ignored[ALL];
  close_fixture();
  open_fixture((weft_world_desc){threads, .share_always = true, .seed = seed});
  if (threads > 1) {
    ADD_CHUNKED("unrelated", .body = draw, .user = ignored, .chunks = CHUNKS);
  }
  ADD_CHUNKED(name, .body = draw, .user = values, .chunks = CHUNKS);
  RUN(TICKS);
}

TEST(streams_differ_by_seed_name_tick_and_unit) {
  double values[3 * ALL];
  draw_all(1, 1, "a", values);
  draw_all(2, 1, "a", values + ALL);
  draw_all(1, 1, "b", values + 2 * ALL);
  for (uint32_t i = 0; i < COUNT_OF(values); i++) {
    for (uint32_t j = 0; j < i; j++) {
      assert_true(values[i] != values[j]);
    }
  }
}

TEST(streams_ignore_the_threads_and_other_systems) {
  double alone[ALL], shared[ALL];
  draw_all(1, 1, "a", alone);
  draw_all(1, 5, "a", shared);
  assert_memory_equal(alone, shared, sizeof alone);
}

static int note_draw(weft_context *context) {
  note("<%.15f>", weft_context_random(context));
  return 0;
}

static int draw_everywhere(weft_context *context) {
  for (int i = 0; i < 2; i++) {
    note_draw(context);
    weft_context_for_each(context, &(weft_for_each_desc){2, .body = note_draw});
    weft_context_defer(context, "later", NULL);
    spawn_marked(context);
  }
  return 0;
}

TEST(items_follow_ups_and_observers_each_get_a_fresh_stream) {
  fill_grid(2, 1, false, NULL);
  ADD_PARALLEL("draw", .body = draw_everywhere, .query = TERMS(READ(HEALTH)));
  ADD("later", .kind = WEFT_SYSTEM_FOLLOW_UP, .body = note_draw);
  OBSERVE(ADD, MARKED, note_draw);
  RUN(2);
  assert_int_equal(occurrences(notes(), "<"), 40);
  for (const char *word = notes(); (word = strchr(word, '<')) != NULL; word++) {
    char value[20] = "";
    memcpy(value, word, sizeof value - 1);
    assert_int_equal(occurrences(notes(), value), 1);
  }
}

int main(void) {
  return run_all_tests();
}
