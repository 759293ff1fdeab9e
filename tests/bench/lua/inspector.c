/* An example under the inspector. */
#include "../../host/client.h"
#include "harness/support.h"
#include "workloads.h"

#include <stdlib.h>

enum { TICKS_PER_REFRESH = 30 };

typedef struct inspected {
  bench_side game;
  bool has_page;
  uint32_t ticks;
  client page;
} inspected;

static void require(bool is_done) {
  bench_check(is_done ? WEFT_OK : weft_set_error(WEFT_ERROR_STATE, "the inspector did not answer"));
}

static void tick(void *user) {
  static const char *const refresh[] = {"GET /api/state", "GET /api/entities", "GET /api/types",
                                        "GET /api/entity?id=1"};
  inspected *state = user;
  weft_host *host = bench_script_host(&state->game);
  if (state->has_page && ++state->ticks % TICKS_PER_REFRESH == 0) {
    for (size_t i = 0; i < sizeof refresh / sizeof *refresh; i++) {
      require(client_ask(&state->page, host, refresh[i]) != NULL);
    }
  }
  bool run = false;
  bench_check(weft_host_next_tick(host, 0, &run));
  require(run);
  state->game.step(state->game.state);
}

static uint64_t checksum(void *user) {
  const inspected *state = user;
  return state->game.checksum(state->game.state);
}

static void close_inspected(void *user) {
  inspected *state = user;
  if (state->has_page) {
    client_close(&state->page);
  }
  state->game.close(state->game.state);
  free(state);
}

static bench_side open_inspected(const bench_setup *setup, bool has_page) {
  inspected *state = bench_allocate(1, sizeof *state);
  state->game = bench_example(setup);
  state->has_page = has_page;
  const char *url = NULL;
  weft_inspect_desc desc = {.no_history = has_page};
  bench_check(weft_host_inspect(bench_script_host(&state->game), &desc, &url));
  require(!has_page || client_open(&state->page, url));
  return (bench_side){.state = state, .step = tick, .checksum = checksum, .close = close_inspected};
}

bench_side bench_inspected(const bench_setup *setup) {
  return open_inspected(setup, false);
}

bench_side bench_inspected_with_page(const bench_setup *setup) {
  return open_inspected(setup, true);
}
