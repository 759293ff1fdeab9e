/* A C program that owns the loop and the hot body, and leaves the rules to a script.
 * Usage: embed [SCRIPT [TICKS]]. Edit the script while it runs. */
#include <stdio.h>
#include <stdlib.h>
#include <weft/lua.h>

WEFT_STRUCT_DEFINE(Ball, float height, speed; int32_t bounces;);
WEFT_STRUCT_DEFINE(Weather, float gravity;);

enum { RATE = 60 };

static int integrate(weft_context *context) {
  Ball *balls = context->batch.columns[0];
  for (uint32_t index = 0; index < context->batch.count; index++) {
    balls[index].height += balls[index].speed * (float)context->dt;
  }
  return 0;
}

static void print_log(void *user, const char *kind, const char *message) {
  (void)user;
  fprintf(stderr, "%s: %s\n", kind, message);
}

static void check(weft_status status) {
  if (status != WEFT_OK) {
    fprintf(stderr, "embed: %s\n", weft_last_error());
    exit(1);
  }
}

static void print_balls(weft_query *query, long tick) {
  double height = 0;
  long count = 0, bounces = 0;
  weft_iterator *iterator;
  check(weft_query_begin(query, NULL, &iterator));
  for (const weft_batch *batch; (batch = weft_iterator_next(iterator)) != NULL;) {
    const Ball *balls = batch->columns[0];
    for (uint32_t index = 0; index < batch->count; index++, count++) {
      height += balls[index].height;
      bounces += balls[index].bounces;
    }
  }
  check(weft_iterator_end(iterator));
  printf("tick %ld: %ld balls, mean height %.2f, %ld bounces\n", tick, count,
         count > 0 ? height / (double)count : 0, bounces);
}

static void print_failures(const weft_schedule *schedule) {
  const weft_failure *failure;
  for (uint32_t index = 0; (failure = weft_schedule_failure(schedule, index)) != NULL; index++) {
    fprintf(stderr, "fault in %s: %s\n%s\n", failure->system, failure->message, failure->traceback);
  }
}

int main(int argc, char **argv) {
  const char *script = argc > 1 ? argv[1] : DEFAULT_SCRIPT;
  long ticks = argc > 2 ? strtol(argv[2], NULL, 10) : 3 * RATE;

  weft_host *host;
  check(weft_host_create(&(weft_host_desc){.world.threads = WEFT_THREADS_AUTO, .log = print_log},
                         &host));
  weft_world *world = weft_host_world(host);
  weft_type ball, weather_type;
  weft_type_desc ball_desc = {WEFT_STRUCT_DESC(Ball, WEFT_KIND_COMPONENT)};
  weft_type_desc weather_desc = {WEFT_STRUCT_DESC(Weather, WEFT_KIND_CONTEXT)};
  check(weft_type_declare(world, &ball_desc, &ball));
  check(weft_type_declare(world, &weather_desc, &weather_type));
  check(weft_host_register(host, &(weft_native_desc){.name = "integrate", .body = integrate}));

  weft_schedule *schedule;
  weft_query *balls;
  Weather weather = {.gravity = 9.8F};
  check(weft_host_load(host, script, NULL, &schedule));
  check(weft_schedule_bind(schedule, weather_type, &weather));
  check(weft_query_create(world, &(weft_term){.type = ball}, 1, &balls));

  for (long tick = 1; tick <= ticks && !weft_host_quitting(host); tick++) {
    bool reloaded;
    if (weft_host_poll(host, &reloaded) != WEFT_OK) {
      print_log(NULL, "the old script runs on", weft_last_error());
    } else if (reloaded) {
      check(weft_host_reset(host, schedule));
    }
    /* After a fault the game stands still until the next good save. */
    weft_status status = weft_host_run(host, schedule, 1.0 / RATE);
    if (status == WEFT_ERROR_FAULT) {
      print_failures(schedule);
    } else if (status != WEFT_ERROR_FAULTED) {
      check(status);
    }
    if (tick % RATE == 0 || tick == ticks) {
      print_balls(balls, tick);
    }
    weft_clock_sleep(1.0 / RATE);
  }

  bool faulted = weft_schedule_faulted(schedule);
  check(weft_host_close(host));
  return faulted ? 1 : 0;
}
