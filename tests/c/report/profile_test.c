#include "support/test.h"

static bool refuse_text(void *user, const char *text, size_t length) {
  (void)user, (void)text, (void)length;
  return false;
}

/* Quotes close and brackets match, in DOT and JSON alike. */
static void assert_well_formed(const char *text) {
  char open[16];
  uint32_t depth = 0;
  bool quoted = false;
  for (; *text != '\0'; text++) {
    if (quoted) {
      assert_true((unsigned char)*text >= ' ');
      quoted = *text != '"';
      text += *text == '\\';
    } else if (*text == '{' || *text == '[') {
      assert_true(depth < sizeof open);
      open[depth++] = *text == '{' ? '}' : ']';
    } else if (*text == '}' || *text == ']') {
      assert_true(depth > 0 && open[--depth] == *text);
    } else {
      assert_true(*text != '\\');
      quoted = *text == '"';
    }
  }
  assert_true(depth == 0 && !quoted);
}

TEST(counts_are_totals_over_all_runs_in_schedule_order) {
  bool on = false;
  weft_schedule_stats totals;
  weft_system_stats stats;
  use_threads(3);
  fill_grid(3, 2, false, NULL);
  SPAWN(AT(0, 0), POINTS(1));
  PHASES("early", "late");
  ADD("start", .kind = WEFT_SYSTEM_STARTUP, .body = do_nothing);
  ADD_PARALLEL("rows", .body = add_point, .query = TERMS(WRITE(HEALTH)), .phase = "late");
  ADD_CHUNKED("chunks", .body = do_nothing, .chunks = 5, .should_run = run_if_set, .user = &on);
  RUN(1);
  on = true;
  RUN(2);
  assert_ok(weft_schedule_get_stats(schedule, &totals));
  assert_int_equal(totals.ticks, 3);
  assert_int_equal(totals.system_count, 3);
  for (uint32_t i = 0; i < 2; i++) {
    assert_ok(weft_schedule_get_system_stats(schedule, i, &stats));
    note("%s:%s,%d,%d,%d,%d", stats.name, stats.phase, (int)stats.runs, (int)stats.skips,
         (int)stats.units, (int)stats.entities);
  }
  assert_notes("chunks:early,2,1,10,0 rows:late,3,0,18,21");
  assert_int_equal(stats_of("start").runs, 1);
  assert_fails(weft_schedule_get_system_stats(schedule, 3, &stats), WEFT_ERROR_ARGUMENT, "3");
}

TEST(the_first_tick_and_one_in_64_are_timed_unless_all_are_asked_for) {
  weft_schedule_stats totals;
  assert_ok(weft_schedule_get_stats(schedule, &totals));
  assert_true(totals.timed_ticks == 0 && totals.seconds == 0);
  RUN(130);
  assert_ok(weft_schedule_measure(schedule, true));
  RUN(5);
  assert_ok(weft_schedule_get_stats(schedule, &totals));
  assert_int_equal(totals.timed_ticks, 3 + 5);
}

/* Ends when the clock has moved on, so that it has a duration on any machine. */
static int let_time_pass(weft_context *context) {
  (void)context;
  double start = weft_clock_seconds();
  while (weft_clock_seconds() < start + 1e-4) {
    linger(1);
  }
  return 0;
}

TEST(times_are_consistent_and_a_lone_chain_is_the_critical_path) {
  weft_schedule_stats totals;
  double share;
  ADD("first", .body = let_time_pass, .writes = TYPES(SCORE));
  ADD_CHUNKED("second", .body = let_time_pass, .chunks = 2, .reads = TYPES(SCORE));
  ADD("aside", .body = let_time_pass, .reads = NO_TYPES);
  assert_ok(weft_schedule_enable(schedule, "aside", false));
  RUN(1);
  weft_system_stats first = stats_of("first"), second = stats_of("second");
  assert_true(first.critical && second.critical && !stats_of("aside").critical);
  assert_true(first.seconds > 0 && second.busy_seconds > 0);
  assert_ok(weft_schedule_get_stats(schedule, &totals));
  assert_true(totals.critical_seconds > second.seconds &&
              totals.critical_seconds <= totals.seconds);
  assert_true(totals.serial_seconds > 0 && totals.serial_seconds < totals.seconds);
  assert_ok(weft_schedule_get_thread_use(schedule, 0, &share));
  assert_true(share > 0 && share <= 1);
  assert_fails(weft_schedule_get_thread_use(schedule, 1, &share), WEFT_ERROR_ARGUMENT, "thread");
}

TEST(the_graph_has_phases_and_the_reason_for_each_edge) {
  PHASES("simulate", "present");
  ADD_PARALLEL("move", .body = do_nothing, .query = TERMS(WRITE(POSITION)));
  ADD("follow", .body = do_nothing, .reads = TYPES(POSITION), .body_on_owner = true);
  ADD("log", .body = do_nothing, .reads = NO_TYPES, .after = NAMES("follow"));
  ADD("draw", .body = do_nothing, .phase = "present");
  assert_ok(weft_schedule_write_graph(schedule, write_notes, NULL));
  assert_mentions(notes(), "digraph", "simulate", "present", "move", "draw", "->", "Position",
                  "after", "owner", "exclusive");
  assert_well_formed(notes());
  assert_int_not_equal(weft_schedule_write_graph(schedule, refuse_text, NULL), WEFT_OK);
}

#define AWKWARD "say \"}\n\t\\"

static void add_awkward_names(void) {
  weft_type type = DECLARE("T" AWKWARD, .kind = WEFT_KIND_RESOURCE, .fields = "int n;");
  PHASES("phase" AWKWARD);
  ADD("one" AWKWARD, .body = do_nothing, .writes = TYPES(type));
  ADD_CHUNKED("two" AWKWARD, .body = do_nothing, .chunks = 4, .reads = TYPES(type));
}

TEST(names_in_the_graph_are_escaped) {
  add_awkward_names();
  assert_ok(weft_schedule_write_graph(schedule, write_notes, NULL));
  assert_mentions(notes(), "onesay \\\"}");
  assert_well_formed(notes());
}

TEST(a_spatial_system_after_a_position_writer_in_one_phase_gets_a_warning) {
  GRID(.cell_size = 1, .columns = 4, .rows = 4);
  PHASES("first", "second");
  ADD_PARALLEL("early", .body = do_nothing, .query = TERMS(READ(POSITION)), .neighbors = 4);
  ADD_PARALLEL("move", .body = do_nothing, .query = TERMS(WRITE(POSITION)));
  ADD_PARALLEL("later", .body = do_nothing, .query = TERMS(READ(POSITION)), .neighbors = 4,
               .phase = "second");
  assert_ok(weft_schedule_write_warnings(schedule, write_notes, NULL));
  assert_notes("");
  ADD_PARALLEL("stale", .body = do_nothing, .query = TERMS(READ(POSITION)), .neighbors = 4);
  assert_ok(weft_schedule_write_warnings(schedule, write_notes, NULL));
  assert_mentions(notes(), "stale", "move", "Position");
  assert_int_equal(occurrences(notes(), "\n"), 1);
}

TEST(a_tier_without_a_grid_gets_a_warning) {
  ADD_QUERY("near", .body = do_nothing, .query = TERMS(READ(HEALTH)), .tiers = 1);
  assert_ok(weft_schedule_write_warnings(schedule, write_notes, NULL));
  assert_mentions(notes(), "near", "tier", "no grid");
}

TEST(a_trace_is_json_with_a_track_per_thread_and_stops_when_told) {
  latch gate = 0;
  need_threads(3);
  add_awkward_names();
  ADD_CHUNKED("everyone", .body = meet_all_threads, .user = &gate, .chunks = 3);
  assert_ok(weft_trace_start(world, write_notes, NULL));
  assert_fails(weft_trace_start(world, write_notes, NULL), WEFT_ERROR_STATE, "trace");
  RUN(1);
  assert_int_equal(occurrences(notes(), "\"everyone\""), 3);
  assert_ok(weft_trace_stop(world));
  assert_mentions(notes(), "\"tid\":1,\"ts\"", "\"tid\":2,\"ts\"", "\"tid\":3,\"ts\"",
                  "onesay \\\"}");
  assert_mentions(notes(), "\"tid\":1,\"args\":{\"name\":\"owner 0\"}");
  assert_int_equal(occurrences(notes(), "\"tid\":0"), 0);
  assert_well_formed(notes());
  clear_notes();
  RUN(1);
  assert_notes("");
}

TEST(closing_the_world_ends_the_trace_also_after_a_fault) {
  ADD("broken", .body = break_down);
  assert_ok(weft_trace_start(world, write_notes, NULL));
  assert_faults("broken", BODY_FAILED, "");
  close_fixture();
  assert_mentions(notes(), "\"broken\"");
  assert_well_formed(notes());
}

static bool write_while_set(void *user, const char *text, size_t length) {
  return *(bool *)user && write_notes(NULL, text, length);
}

TEST(a_trace_that_cannot_be_written_fails_its_stop_but_not_the_run) {
  bool working = true;
  ADD("system", .body = do_nothing);
  assert_ok(weft_trace_start(world, write_while_set, &working));
  working = false;
  RUN(1);
  working = true;
  assert_int_not_equal(weft_trace_stop(world), WEFT_OK);
  assert_mentions(weft_last_error(), "written");
}

int main(void) {
  return run_all_tests();
}
