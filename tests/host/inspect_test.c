#include "client.h"
#include "game.h"

#include <stdlib.h>
#include <string.h>

static client page;

static const char *ask(const char *request) {
  const char *body = client_ask(&page, host, request);
  assert_non_null(body);
  return body;
}

static bool may_run(void) {
  bool run = false;
  assert_ok(weft_host_next_tick(host, 0, &run));
  return run;
}

TEST(a_hosts_loop_honours_pause_and_step) {
  open_host((weft_host_desc){0});
  load_game(SCRIPT("schedule:system('a', { run = function() world:spawn() end })"));
  assert_true(may_run());
  const char *url = NULL;
  assert_ok(weft_host_inspect(host, &(weft_inspect_desc){.paused = true}, &url));
  assert_false(may_run());
  assert_true(client_open(&page, url));
  ask("POST /api/step");
  assert_true(page.may_run);
  run_game(1);
  assert_false(may_run());
  assert_mentions(ask("GET /api/state"), "\"tick\":1", "\"entities\":1", "\"frames\":1");
  ask("POST /api/resume");
  assert_true(may_run());
  client_close(&page);
  close_host();
}

TEST(a_second_call_gives_the_same_address_and_another_host_cannot_have_the_port) {
  open_host((weft_host_desc){0});
  const char *first = NULL;
  const char *second = NULL;
  assert_ok(weft_host_inspect(host, NULL, &first));
  assert_ok(weft_host_inspect(host, NULL, &second));
  assert_string_equal(first, second);
  weft_host *other = NULL;
  weft_inspect_desc desc = {.port = (uint16_t)strtoul(strrchr(first, ':') + 1, NULL, 10)};
  assert_ok(weft_host_create(NULL, &other));
  assert_fails(weft_host_inspect(other, &desc, &second), WEFT_ERROR_PLATFORM, "in use");
  close_host();
  assert_ok(weft_host_inspect(other, &desc, &second));
  assert_ok(weft_host_close(other));
}

int main(void) {
  return run_all_tests();
}
