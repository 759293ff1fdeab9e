#include "interrupt.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "system.h"

enum { HINT_MILLISECONDS = 700, GRACE_MILLISECONDS = 250 };
/* Tools such as timeout(1) signal both the process and its group, which is one request. */
#define SAME_REQUEST_SECONDS 0.05

/* A signal handler has no argument, so these are globals. The default, strongest
 * memory order costs nothing that matters here. */
static _Atomic(weft_world *) watched_world;
static _Atomic(weft_token *) watched_token;
static atomic_int signal_count;
static atomic_bool insisted;
static _Atomic double first_signal_time;

/* Says a line for each system that some thread is in. Returns whether there was one. */
static bool name_systems(const char *before, const char *after) {
  weft_world *world = watched_world;
  const char *named[WEFT_MAX_THREADS];
  uint32_t count = 0;
  for (uint32_t thread = 0; world != NULL && thread < weft_world_thread_count(world); thread++) {
    const char *name = weft_world_running(world, thread);
    for (uint32_t index = 0; index < count && name != NULL; index++) {
      name = strcmp(named[index], name) != 0 ? name : NULL;
    }
    if (name != NULL) {
      named[count++] = name;
      system_say(before);
      system_say(name);
      system_say(after);
    }
  }
  return count > 0;
}

void interrupt_on_timer(void) {
  if (signal_count == 1) {
    name_systems("weft: waiting for system \"", "\"; press Ctrl-C again to end it\n");
  } else if (name_systems("weft: ended while system \"", "\" was stuck\n")) {
    _Exit(1);
  } else if (insisted) {
    system_say("weft: ended while the script was stuck outside any system\n");
    _Exit(1);
  }
}

int interrupt_on_request(void) {
  bool first = signal_count++ == 0;
  weft_token *token = watched_token;
  if (token != NULL) {
    weft_token_cancel(token);
  }
  if (first) {
    first_signal_time = weft_clock_seconds();
  } else if (weft_clock_seconds() - first_signal_time > SAME_REQUEST_SECONDS) {
    insisted = true;
  }
  return first ? HINT_MILLISECONDS : GRACE_MILLISECONDS;
}

void interrupt_watch(weft_world *world, weft_token *token) {
  watched_world = world;
  watched_token = token;
  system_await_handlers();
  system_catch_interrupts();
}
