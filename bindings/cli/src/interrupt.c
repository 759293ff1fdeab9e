#define _XOPEN_SOURCE 700
#include "interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

enum { HINT_MICROSECONDS = 700000, GRACE_MICROSECONDS = 250000 };
/* Tools such as timeout(1) signal both the process and its group, which is one request. */
#define SAME_REQUEST_SECONDS 0.05

/* A signal handler has no argument, so these are the program's only globals. The default, strongest
 * memory order costs nothing that matters here. */
static _Atomic(weft_world *) watched_world;
static _Atomic(weft_token *) watched_token;
static atomic_int signal_count;
static atomic_bool insisted;
static _Atomic double first_signal_time;

static void say(const char *text) {
  ssize_t written = write(STDERR_FILENO, text, strlen(text));
  (void)written;
}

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
      say(before);
      say(name);
      say(after);
    }
  }
  return count > 0;
}

static void on_timer(int number) {
  (void)number;
  int saved = errno;
  if (signal_count == 1) {
    name_systems("weft: waiting for system \"", "\"; press Ctrl-C again to end it\n");
  } else if (name_systems("weft: ended while system \"", "\" was stuck\n")) {
    _exit(1);
  } else if (insisted) {
    say("weft: ended while the script was stuck outside any system\n");
    _exit(1);
  }
  errno = saved;
}

static void on_interrupt(int number) {
  (void)number;
  int saved = errno;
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
  /* Later signals leave the timer alone, or holding the keys down would put the end off. */
  struct itimerval timer = {.it_value.tv_usec = first ? HINT_MICROSECONDS : GRACE_MICROSECONDS};
  struct itimerval left;
  getitimer(ITIMER_REAL, &left);
  if (left.it_value.tv_usec == 0 || left.it_value.tv_usec > timer.it_value.tv_usec) {
    setitimer(ITIMER_REAL, &timer, NULL);
  }
  errno = saved;
}

void interrupt_watch(weft_world *world, weft_token *token) {
  watched_world = world;
  watched_token = token;
  struct sigaction action = {.sa_handler = on_timer, .sa_flags = SA_RESTART};
  sigfillset(&action.sa_mask);
  sigaction(SIGALRM, &action, NULL);
  action.sa_handler = on_interrupt;
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
}
