/* Each trait does its one thing, and `scripted` still does all of them. */
#include "support/test.h"

#include "support/stage.h"

static bool builds_with_an_object(weft_system_desc desc) {
  weft_type sprite = DECLARE("Sprite", .kind = WEFT_KIND_OBJECT);
  desc.name = "draw", desc.body = do_nothing, desc.body_on_owner = true;
  desc.reads = (weft_types){&sprite, 1};
  renew_schedule();
  assert_ok(weft_schedule_add(schedule, &desc));
  return weft_schedule_build(schedule) == WEFT_OK;
}

TEST(only_uses_objects_allows_objects) {
  assert_true(builds_with_an_object(*SYSTEM(.traits.uses_objects = true)));
  assert_true(builds_with_an_object(*SYSTEM(.scripted = true)));
  assert_false(builds_with_an_object(*SYSTEM(.traits.follows_layouts = true)));
}

static weft_status change_a_layout_under(weft_system_desc desc) {
  use_threads(1);
  desc.name = "use", desc.body = do_nothing;
  weft_status status = WEFT_OK;
  for (int round = 0; round < 2; round++) {
    (round == 0 ? begin_load : begin_reload)();
    weft_type thing = RELOADABLE("Thing", .fields = round == 0 ? "int a;" : "int b, a;");
    desc.reads = (weft_types){&thing, 1};
    assert_ok(weft_schedule_add(schedule, &desc));
    status = end_stage();
  }
  return status;
}

TEST(only_follows_layouts_allows_a_reload_to_change_them) {
  assert_ok(change_a_layout_under(*SYSTEM(.traits.follows_layouts = true)));
  assert_ok(change_a_layout_under(*SYSTEM(.scripted = true)));
  assert_fails(change_a_layout_under(*SYSTEM(.traits.uses_objects = true)), WEFT_ERROR_LAYOUT,
               "native");
}

static int write_health(weft_context *context) {
  return weft_context_mut(context, 0, HEALTH) != NULL;
}

static int write_health_in_a_loop(weft_context *context) {
  return (int)weft_context_for_each(context, &(weft_for_each_desc){1, .body = write_health});
}

TEST(a_refused_write_offers_the_term_of_the_language) {
  char term[] = "100%d &mut %s%n";
  ADD("write", .body = write_health, .reads = TYPES(HEALTH), .traits.write_term = term);
  memset(term, 0, sizeof term);
  assert_faults("write", WEFT_ERROR_ACCESS, "or use 100%d &mut Health%n in its query");
  renew_schedule();
  ADD("loop", .body = write_health_in_a_loop, .reads = TYPES(HEALTH),
      .traits.write_term = "&mut %s");
  assert_faults("loop", WEFT_ERROR_FAULT, "or use &mut Health in its query");
  renew_schedule();
  ADD("script", .body = write_health, .reads = TYPES(HEALTH), .scripted = true);
  assert_faults("script", WEFT_ERROR_ACCESS, "or use weft.mut(Health) in its query");
  renew_schedule();
  ADD("plain", .body = write_health, .reads = TYPES(HEALTH));
  assert_int_equal(weft_schedule_run(schedule, DT), WEFT_ERROR_FAULT);
  assert_null(strstr(weft_last_error(), "in its query"));
}

static bool append(void *user, const char *text, size_t length) {
  strncat(user, text, length);
  return true;
}

TEST(the_graph_says_where_a_body_runs) {
  char graph[4096] = "";
  ADD("a", .body = do_nothing, .traits.runs_in = "the \"main\" interpreter");
  ADD("b", .body = do_nothing, .scripted = true);
  ADD_CHUNKED("c", .body = do_nothing, .chunks = 1, .scripted = true);
  ADD_CHUNKED("d", .body = do_nothing, .chunks = 1);
  assert_ok(weft_schedule_write_graph(schedule, append, graph));
  assert_mentions(graph, "the \\\"main\\\" interpreter", "owner VM", "worker VMs", "native");
}

TEST(the_words_after_the_traits_and_the_options_are_still_reserved) {
  size_t last_option = offsetof(weft_system_desc, batch_size) - offsetof(weft_system_desc, traits);
  for (size_t word = last_option / 8 + 1; word < 8; word++) {
    weft_system_desc desc = {.name = "later", .body = do_nothing};
    desc.reserved[word] = 1;
    assert_fails(weft_schedule_add(schedule, &desc), WEFT_ERROR_ARGUMENT, "reserved");
  }
}

int main(void) {
  return run_all_tests();
}
