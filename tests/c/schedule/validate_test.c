#include "support/test.h"

#define CALLBACK_SYSTEM "odd", .body = do_nothing
#define QUERY_SYSTEM                                                                               \
  "odd", .kind = WEFT_SYSTEM_QUERY, .body = do_nothing, .query = TERMS(WRITE(HEALTH))
#define PARALLEL_SYSTEM QUERY_SYSTEM, .parallel = true
#define CHUNKED_SYSTEM "odd", .kind = WEFT_SYSTEM_CHUNKED, .body = do_nothing, .chunks = 2

/* The system is refused by name and with the word, before any tick. */
#define assert_invalid(word, ...)                                                                  \
  check_invalid(ASSERT_SITE, WEFT_ERROR_BUILD, word, SYSTEM(__VA_ARGS__))
#define assert_past_limit(word, ...)                                                               \
  check_invalid(ASSERT_SITE, WEFT_ERROR_LIMIT, word, SYSTEM(__VA_ARGS__))

static void check_invalid(check_site site, weft_status wanted, const char *word,
                          const weft_system_desc *desc) {
  check_status(site, weft_schedule_add(schedule, desc), WEFT_OK, NULL);
  check_status(site, weft_schedule_run(schedule, DT), wanted, WORDS("odd", word));
  assert_int_equal(weft_schedule_tick(schedule), 0);
  assert_false(weft_schedule_faulted(schedule));
  renew_schedule();
}

static int no_plan(weft_context *context, int64_t *chunks) {
  (void)context;
  *chunks = 0;
  return 0;
}

TEST(a_system_needs_a_name_a_kind_and_a_body) {
  char *name = repeated("n", WEFT_MAX_NAME_LENGTH + 1);
  assert_fails(weft_schedule_add(schedule, SYSTEM(name, .body = do_nothing)), WEFT_ERROR_LIMIT,
               "127");
  free(name);
  assert_fails(weft_schedule_add(schedule, SYSTEM(.body = do_nothing)), WEFT_ERROR_ARGUMENT,
               "name");
  assert_invalid("body", .name = "odd");
  assert_fails(weft_schedule_add(schedule, SYSTEM(CALLBACK_SYSTEM, .kind = (weft_system_kind)42)),
               WEFT_ERROR_ARGUMENT, "kind");
  assert_fails(weft_schedule_add(schedule, SYSTEM(CALLBACK_SYSTEM, .reserved[7] = 1)),
               WEFT_ERROR_ARGUMENT, "reserved");
  assert_fails(weft_schedule_add(schedule, SYSTEM(CALLBACK_SYSTEM, .reads = {NULL, 2})),
               WEFT_ERROR_ARGUMENT, "");
  assert_fails(weft_schedule_add(schedule, SYSTEM(CALLBACK_SYSTEM, .after = NAMES(NULL))),
               WEFT_ERROR_ARGUMENT, "");
  RUN(1);
}

TEST(a_message_gives_the_place_of_the_declaration) {
  assert_invalid("game.lua:14", CALLBACK_SYSTEM, .parallel = true, .source = "game.lua:14");
}

TEST(unknown_names_and_types_are_rejected) {
  assert_invalid("nobody", CALLBACK_SYSTEM, .after = NAMES("nobody"));
  assert_invalid("nobody", CALLBACK_SYSTEM, .before = NAMES("nobody"));
  assert_invalid("never", CALLBACK_SYSTEM, .phase = "never");
  assert_invalid("999", CALLBACK_SYSTEM, .reads = TYPES(999));
  assert_invalid("999", CALLBACK_SYSTEM, .writes = TYPES(999));
  assert_invalid("Score", CALLBACK_SYSTEM, .kind = WEFT_SYSTEM_QUERY, .query = TERMS(READ(SCORE)));
  assert_invalid("Score", QUERY_SYSTEM, .changed = TYPES(SCORE));
  assert_invalid("empty", QUERY_SYSTEM, .changed = NO_TYPES);
  assert_invalid("Score", CALLBACK_SYSTEM, .context = SCORE);
}

TEST(query_options_are_rejected_on_every_other_kind) {
  const struct {
    const char *word;
    weft_system_desc desc;
  } options[] = {{"query", {.query = TERMS(READ(HEALTH))}},
                 {"parallel", {.parallel = true}},
                 {"chunks_per_worker", {.chunks_per_worker = 2}},
                 {"batch_size", {.batch_size = 2}},
                 {"changed", {.changed = TYPES(HEALTH)}},
                 {"tier", {.tiers = 1}},
                 {"cell_amortize", {.cell_amortize = 2}},
                 {"checkerboard", {.checkerboard = WEFT_CHECKERBOARD_READ_4}},
                 {"neighbors", {.neighbors = 4}},
                 {"include_sleeping", {.include_sleeping = true}}};
  const weft_system_kind kinds[] = {WEFT_SYSTEM_CALLBACK, WEFT_SYSTEM_CHUNKED, WEFT_SYSTEM_STARTUP,
                                    WEFT_SYSTEM_FOLLOW_UP};
  GRID(.cell_size = 1, .columns = 4, .rows = 4);
  for (uint32_t i = 0; i < COUNT_OF(options) * COUNT_OF(kinds); i++) {
    weft_system_desc desc = options[i / COUNT_OF(kinds)].desc;
    desc.name = "odd";
    desc.body = do_nothing;
    desc.kind = kinds[i % COUNT_OF(kinds)];
    desc.chunks = desc.kind == WEFT_SYSTEM_CHUNKED;
    check_invalid(ASSERT_SITE, WEFT_ERROR_BUILD, options[i / COUNT_OF(kinds)].word, &desc);
  }
}

TEST(chunk_options_are_rejected_on_other_kinds) {
  assert_invalid("chunks", QUERY_SYSTEM, .chunks = 2);
  assert_invalid("chunks", CALLBACK_SYSTEM, .chunks = 2);
  assert_invalid("prepare", QUERY_SYSTEM, .prepare = no_plan);
  assert_invalid("record", CALLBACK_SYSTEM, .record = "int n;");
  assert_invalid("pull", CALLBACK_SYSTEM, .pull = true);
  assert_invalid("observed", QUERY_SYSTEM, .observed = HEALTH);
}

TEST(a_startup_takes_no_ordering_or_access) {
  ADD("other", .body = do_nothing);
  assert_invalid("after", CALLBACK_SYSTEM, .kind = WEFT_SYSTEM_STARTUP, .after = NAMES("other"));
  assert_invalid("writes", CALLBACK_SYSTEM, .kind = WEFT_SYSTEM_STARTUP, .writes = TYPES(SCORE));
  assert_invalid("should_run", CALLBACK_SYSTEM, .kind = WEFT_SYSTEM_STARTUP,
                 .should_run = run_if_set);
}

TEST(a_chunked_system_needs_chunks_and_a_prepare_for_its_records) {
  assert_invalid("chunks", CALLBACK_SYSTEM, .kind = WEFT_SYSTEM_CHUNKED);
  assert_invalid("prepare", CHUNKED_SYSTEM, .record = "int n;");

  assert_past_limit("16777216", CALLBACK_SYSTEM, .kind = WEFT_SYSTEM_CHUNKED,
                    .chunks = WEFT_MAX_CHUNKS + 1);
}

TEST(a_parallel_body_cannot_write_a_resource_or_stay_on_the_owner) {
  assert_invalid("reduce", PARALLEL_SYSTEM, .writes = TYPES(SCORE));
  assert_invalid("Score", CHUNKED_SYSTEM, .writes = TYPES(SCORE));
  assert_invalid("owner", PARALLEL_SYSTEM, .body_on_owner = true);
  assert_invalid("owner", CHUNKED_SYSTEM, .body_on_owner = true);
  assert_invalid("exclusive", PARALLEL_SYSTEM, .exclusive = true);
}

TEST(a_reduction_needs_a_numeric_field_of_a_resource) {
  weft_type mixed =
      DECLARE("Mixed", .kind = WEFT_KIND_RESOURCE, .fields = "Position at; weft_ref who;");
  assert_invalid("both", CALLBACK_SYSTEM, .writes = TYPES(SCORE),
                 .reduce = REDUCE({SCORE, "low", WEFT_MIN}));
  assert_invalid("Health", CHUNKED_SYSTEM, .reduce = REDUCE({HEALTH, "points", WEFT_SUM}));
  assert_invalid("nothing", CHUNKED_SYSTEM, .reduce = REDUCE({SCORE, "nothing", WEFT_SUM}));
  assert_invalid("at", CHUNKED_SYSTEM, .reduce = REDUCE({mixed, "at", WEFT_SUM}));
  assert_invalid("who", CHUNKED_SYSTEM, .reduce = REDUCE({mixed, "who", WEFT_SUM}));
  assert_invalid("", CHUNKED_SYSTEM, .reduce = REDUCE({SCORE, "low", (weft_operation)9}));
  assert_invalid("low", CHUNKED_SYSTEM,
                 .reduce = REDUCE({SCORE, "low", WEFT_MIN}, {SCORE, "low", WEFT_MAX}));
}

TEST(spatial_options_must_fit_together) {
  GRID(.cell_size = 1, .columns = 4, .rows = 4);
  assert_invalid("parallel", QUERY_SYSTEM, .checkerboard = WEFT_CHECKERBOARD_READ_4);
  assert_invalid("checkerboard", PARALLEL_SYSTEM, .checkerboard = (weft_checkerboard)3);
  assert_invalid("parallel", QUERY_SYSTEM, .chunks_per_worker = 2);
  assert_invalid("parallel", QUERY_SYSTEM, .batch_size = 2);
  assert_invalid("parent_first", PARALLEL_SYSTEM, .batch_size = 2, .parent_first = true);
  assert_invalid("checkerboard", PARALLEL_SYSTEM, .batch_size = 2,
                 .checkerboard = WEFT_CHECKERBOARD_READ_4);
  assert_invalid("tier", QUERY_SYSTEM, .cell_amortize = 2);
  assert_invalid("tier", QUERY_SYSTEM, .tiers = 1 << 4);
  assert_invalid("neighbors", PARALLEL_SYSTEM, .neighbors = 6);
  assert_invalid("neighbors", PARALLEL_SYSTEM, .neighbors = 8,
                 .checkerboard = WEFT_CHECKERBOARD_READ_4);
  assert_past_limit("1024", QUERY_SYSTEM, .tiers = 1, .cell_amortize = WEFT_MAX_AMORTIZE + 1);
}

TEST(a_wrap_that_breaks_the_colouring_is_rejected) {
  const weft_checkerboard boards[] = {2, 4, 5, 9};
  const uint32_t periods[] = {2, 2, 5, 3};
  for (uint32_t i = 0; i < COUNT_OF(boards); i++) {
    for (uint32_t broken = 0; broken < 3; broken++) {
      use_threads(1);
      GRID(.cell_size = 1, .columns = 2 * periods[i] + (broken == 1),
           .rows = 3 * periods[i] + (broken == 2), .wrap = true);
      if (broken) {
        assert_invalid("wrap", PARALLEL_SYSTEM, .checkerboard = boards[i]);
      } else {
        ADD(PARALLEL_SYSTEM, .checkerboard = boards[i]);
        RUN(1);
      }
    }
  }
}

TEST(a_grid_declared_after_the_build_is_checked_too) {
  ADD(PARALLEL_SYSTEM, .checkerboard = WEFT_CHECKERBOARD_READ_4);
  RUN(1);
  GRID(.cell_size = 1, .columns = 3, .rows = 3, .wrap = true);
  assert_fails(weft_schedule_run(schedule, DT), WEFT_ERROR_BUILD, "odd", "wrap");
}

TEST(a_run_needs_a_finite_dt) {
  assert_refused(weft_schedule_run(schedule, NAN), WEFT_ERROR_ARGUMENT, "dt");
  assert_refused(weft_schedule_run(schedule, INFINITY), WEFT_ERROR_ARGUMENT, "dt");
  assert_refused(weft_schedule_run_with(schedule, &(weft_run_desc){.reserved[0] = 1}),
                 WEFT_ERROR_ARGUMENT, "reserved");
  assert_int_equal(weft_schedule_tick(schedule), 0);
}

TEST(the_number_of_systems_reaches_its_limit) {
  latch calls = 0;
  for (unsigned i = 0; i < WEFT_MAX_SYSTEMS; i++) {
    char name[16];
    snprintf(name, sizeof name, "s%u", i);
    ADD(name, .body = count_calls, .user = &calls, .writes = i % 100 ? NO_TYPES : TYPES(SCORE),
        .reads = TYPES(SCORE));
  }
  assert_fails(weft_schedule_add(schedule, SYSTEM(CALLBACK_SYSTEM)), WEFT_ERROR_LIMIT, "16384");
  RUN(1);
  assert_int_equal(calls, WEFT_MAX_SYSTEMS);
}

TEST(phases_have_distinct_names_up_to_their_limit) {
  char texts[WEFT_MAX_PHASES + 1][8];
  const char *names[WEFT_MAX_PHASES + 1];
  for (unsigned i = 0; i < COUNT_OF(names); i++) {
    snprintf(texts[i], sizeof texts[i], "p%u", i);
    names[i] = texts[i];
  }
  assert_ok(weft_schedule_phases(schedule, names, WEFT_MAX_PHASES));
  assert_fails(weft_schedule_phases(schedule, names, COUNT_OF(names)), WEFT_ERROR_LIMIT, "256");
  assert_fails(weft_schedule_phases(schedule, LIST(char *const, "twin", "twin")),
               WEFT_ERROR_ARGUMENT, "twin");
  ADD("last", .body = note_name, .phase = "p255");
  RUN(1);
  assert_notes("last");
}

int main(void) {
  return run_all_tests();
}
