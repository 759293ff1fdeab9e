/* Runs the interleaved rounds of one row and judges them. */
#include "harness/measure.h"

#include "harness/cores.h"
#include "harness/machine.h"
#include "harness/support.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 31, SLOW_ROUNDS = 11, SMOKE_ROUNDS = 2, SMOKE_SHRINK = 64, SMOKE_STEPS = 3 };
static const double NEAR_FACTOR = 1.25;
static const double PATIENCE_SECONDS = 20;
static const double FRAME_SECONDS = 1.0 / 60;

typedef struct runner {
  const bench_row *row;
  bench_open_fn open; /* NULL if this side sits out */
  bench_setup setup;
  bench_side side;
  double resident_before;
  uint64_t checksum; /* summed over every time that the side was opened */
  double *readings;
  double *ticks; /* the seconds of each timed step, by round; NULL unless the row has `ticks` */
} runner;

static uint32_t at_least(uint32_t value, uint32_t least) {
  return value > least ? value : least;
}

static runner make_runner(const bench_row *row, const bench_contender *contender, bool smoke,
                          uint32_t rounds) {
  uint32_t count = at_least(row->count, 1);
  size_t steps = (size_t)rounds * at_least(row->steps, 1);
  return (runner){
      .row = row,
      .ticks = row->ticks ? bench_allocate(steps, sizeof(double)) : NULL,
      .open = contender->open,
      .readings = bench_allocate(rounds, sizeof(double)),
      .setup = {.count = smoke ? at_least(count / SMOKE_SHRINK, count < 16 ? count : 16) : count,
                .copies = at_least(contender->copies, 1),
                .threads = contender->threads ? contender->threads : 1,
                .script = contender->script,
                .mode = contender->mode ? contender->mode : "",
                .compile = contender->compile,
                .result = row->result,
                .smoke = smoke}};
}

static uint32_t steps_for(const runner *run, uint32_t steps) {
  return run->setup.smoke && steps > SMOKE_STEPS ? SMOKE_STEPS : steps;
}

static uint32_t timed_steps(const runner *run) {
  return steps_for(run, at_least(run->row->steps, 1));
}

/* Returns the seconds of the step alone. */
static double take_step(const runner *run, void (*step)(void *state)) {
  double began = weft_clock_seconds();
  step(run->side.state);
  double seconds = weft_clock_seconds() - began;
  if (run->row->paced) {
    weft_clock_sleep(fmax(FRAME_SECONDS - seconds, 0));
  }
  return seconds;
}

static void warm(const runner *run, uint32_t steps) {
  for (uint32_t i = steps_for(run, steps); i > 0; i--) {
    take_step(run, run->side.warm ? run->side.warm : run->side.step);
  }
}

/* Returns the seconds of a round's steps. The clock is read between them only where that is needed,
 * since some are not much longer than reading it. */
static double take_steps(const runner *run, uint32_t round) {
  uint32_t steps = timed_steps(run);
  if (!run->row->paced && !run->ticks) {
    double began = weft_clock_seconds();
    for (uint32_t i = 0; i < steps; i++) {
      run->side.step(run->side.state);
    }
    return weft_clock_seconds() - began;
  }
  double sum = 0;
  for (uint32_t i = 0; i < steps; i++) {
    double seconds = take_step(run, run->side.step);
    sum += seconds;
    if (run->ticks) {
      run->ticks[(size_t)round * steps + i] = seconds;
    }
  }
  return sum;
}

static void open_side(runner *run) {
  /* Otherwise a side could inherit pages that the other has already paid for. */
  bench_return_free_memory();
  run->resident_before = bench_resident_bytes();
  run->side = run->open(&run->setup);
  warm(run, run->row->settle);
}

static void close_side(runner *run) {
  run->checksum += run->side.checksum ? run->side.checksum(run->side.state) : 0;
  run->side.close(run->side.state);
  run->side.state = NULL;
}

static double read_round(const runner *run, uint32_t round) {
  const bench_side *side = &run->side;
  bench_meter meter = run->row->meter;
  uint32_t steps = timed_steps(run);
  double items = (double)run->setup.count * run->setup.copies;

  warm(run, run->row->warm);
  double counted = meter == BENCH_COUNTER ? side->counter(side->state) : 0;
  double cpu = meter == BENCH_CPU ? bench_cpu_seconds() : 0;
  double began = weft_clock_seconds();
  double seconds = take_steps(run, round);

  switch (meter) {
  case BENCH_DURATION:
    return seconds * 1e3 / steps;
  case BENCH_RESIDENT:
    return (bench_resident_bytes() - run->resident_before) / items;
  case BENCH_CPU:
    return (bench_cpu_seconds() - cpu) / (weft_clock_seconds() - began) * 100;
  case BENCH_COUNTER:
    return (side->counter(side->state) - counted) / steps;
  default:
    return seconds * 1e9 / steps / items;
  }
}

static double take_turn(runner *run, uint32_t round) {
  if (!run->open) {
    return NAN;
  }
  if (!run->side.state) {
    open_side(run);
  }
  double reading = read_round(run, round);
  if (run->row->fresh) {
    close_side(run);
  }
  return reading;
}

static void take_turns(runner *runners, uint32_t round) {
  for (int i = 0; i < 2; i++) {
    runners[i].readings[round] = take_turn(&runners[i], round);
  }
}

/* A round counts if the machine had two cores before and after it, whatever its readings are.
 * Returns false if waiting for them took too long, so that some rounds went without. */
static bool take_rounds_on_two_cores(runner *runners, uint32_t rounds) {
  double patience = PATIENCE_SECONDS;
  bool has_two = bench_has_two_cores();
  for (uint32_t round = 0; round < rounds;) {
    double began = weft_clock_seconds();
    bool had_two = has_two;
    if (had_two || patience <= 0) {
      take_turns(runners, round);
    } else {
      weft_clock_sleep(0.01);
    }
    has_two = bench_has_two_cores();
    if ((had_two && has_two) || patience <= 0) {
      round++;
    } else {
      patience -= weft_clock_seconds() - began;
    }
  }
  return patience > 0;
}

/* Only times depend on the cores, and a profile of one side should show nothing else. */
static bool needs_two_cores(const bench_row *row, const bench_options *options) {
  return row->weft.threads > 1 && (row->meter == BENCH_TIME || row->meter == BENCH_DURATION) &&
         !options->smoke && !options->without_weft && !options->without_baseline &&
         weft_usable_cores() >= 2;
}

static int compare(const void *first, const void *second) {
  double a = *(const double *)first;
  double b = *(const double *)second;
  return (a > b) - (a < b);
}

/* Sorts the values. */
static double quantile(double *values, uint32_t count, double share) {
  qsort(values, count, sizeof *values, compare);
  return values[lround(share * (count - 1))];
}

bool bench_is_ratio(const bench_row *row) {
  return row->baseline.name && row->meter != BENCH_DURATION;
}

static double figure_of(const bench_row *row, double weft, double baseline) {
  if (!row->baseline.name) {
    return weft;
  }
  return bench_is_ratio(row) ? weft / baseline : weft - baseline;
}

static void summarize(runner *weft, runner *baseline, bench_result *result) {
  const bench_row *row = weft->row;
  double *figures = bench_allocate(result->rounds, sizeof *figures);
  for (uint32_t i = 0; i < result->rounds; i++) {
    figures[i] = figure_of(row, weft->readings[i], baseline->readings[i]);
  }
  result->low = quantile(figures, result->rounds, 0.25);
  /* Neighbouring stretches meet the same noise, so their figure is steadier than either. */
  result->figure = quantile(figures, result->rounds, 0.5);
  result->high = quantile(figures, result->rounds, 0.75);
  result->weft = quantile(weft->readings, result->rounds, 0.5);
  result->baseline = quantile(baseline->readings, result->rounds, 0.5);
  free(figures);
  if (weft->open && weft->ticks) {
    uint32_t count = result->rounds * timed_steps(weft);
    result->tick = quantile(weft->ticks, count, 0.5) * 1e3;
    result->tick_99 = quantile(weft->ticks, count, 0.99) * 1e3;
  }
}

static void judge(const runner *weft, const runner *baseline, bench_result *result) {
  double target = weft->row->target;
  uint64_t expected = baseline->checksum * weft->setup.copies;
  /* A sum of nothing is 0, and two sides that did nothing prove nothing. */
  if (weft->open && baseline->open && (weft->checksum != expected || expected == 0)) {
    result->outcome = BENCH_MISMATCH;
    (void)snprintf(result->note, sizeof result->note, "%016" PRIx64 " against %016" PRIx64,
                   weft->checksum, expected);
  } else if (weft->setup.smoke || isnan(result->figure)) {
    result->outcome = BENCH_UNJUDGED;
  } else if (result->figure <= target) {
    result->outcome = BENCH_MET;
  } else {
    result->outcome = result->figure <= target * NEAR_FACTOR ? BENCH_NEAR : BENCH_MISS;
  }
}

static uint32_t rounds_for(const bench_row *row, const bench_options *options) {
  if (row->meter == BENCH_RESIDENT) {
    return 1; /* memory does not vary */
  }
  if (options->rounds) {
    return options->rounds;
  }
  if (options->smoke) {
    return SMOKE_ROUNDS;
  }
  return row->slow || row->fresh ? SLOW_ROUNDS : ROUNDS;
}

static bool has_two_threads(void) {
  weft_world *world;
  bench_check(weft_world_create(&(weft_world_desc){.threads = 2}, &world));
  bool has = weft_world_thread_count(world) == 2 && weft_usable_cores() >= 2;
  bench_check(weft_world_close(world));
  return has;
}

static const char *lacking(const bench_row *row, const bench_options *options) {
  if (!row->weft.open) {
    return row->weft.compile ? "LuaJIT, and that instruction set" : "LuaJIT";
  }
  if (row->forced && !has_two_threads()) {
    return "two threads on two cores";
  }
  return row->baseline.open || options->without_baseline ? NULL : row->baseline.name;
}

bench_result bench_blank_result(void) {
  return (bench_result){.figure = NAN,
                        .low = NAN,
                        .high = NAN,
                        .weft = NAN,
                        .baseline = NAN,
                        .tick = NAN,
                        .tick_99 = NAN};
}

bench_result bench_measure(const bench_row *row, const bench_options *options) {
  bench_result result = bench_blank_result();
  const char *lack = lacking(row, options);
  /* The smoke test still runs Weft's side where only the peer is missing. */
  if (lack && !(options->smoke && lack == row->baseline.name)) {
    result.outcome = BENCH_SKIPPED;
    (void)snprintf(result.note, sizeof result.note, "needs %s", lack);
    return result;
  }
  if (lack) {
    (void)snprintf(result.note, sizeof result.note, "not compared: needs %s", lack);
  }

  result.rounds = rounds_for(row, options);
  runner runners[] = {make_runner(row, &row->weft, options->smoke, result.rounds),
                      make_runner(row, &row->baseline, options->smoke, result.rounds)};
  runners[0].open = options->without_weft ? NULL : runners[0].open;
  runners[1].open = options->without_baseline ? NULL : runners[1].open;
  /* The first turn is a warm-up, except where it is the one that takes the memory. */
  for (int i = 0; i < 2 && row->meter != BENCH_RESIDENT; i++) {
    take_turn(&runners[i], 0);
  }
  if (!needs_two_cores(row, options)) {
    for (uint32_t round = 0; round < result.rounds; round++) {
      take_turns(runners, round);
    }
  } else if (!take_rounds_on_two_cores(runners, result.rounds)) {
    (void)snprintf(result.note, sizeof result.note, "the threads may have shared a core");
  }
  for (int i = 0; i < 2; i++) {
    if (runners[i].side.state) {
      close_side(&runners[i]);
    }
  }
  summarize(&runners[0], &runners[1], &result);
  judge(&runners[0], &runners[1], &result);
  for (int i = 0; i < 2; i++) {
    free(runners[i].readings);
    free(runners[i].ticks);
  }
  return result;
}
