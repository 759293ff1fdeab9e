/* A row sets Weft against a baseline. Each is a side: a workload that the harness opens, steps,
 * sums and closes. Both sides take the same steps, so their checksums must be equal. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "weft/weft.h"

typedef struct bench_setup {
  uint32_t count;  /* entities, or whatever the row is counted in */
  uint32_t copies; /* the same data this many times over, which multiplies the checksum */
  int32_t threads;
  const char *script;  /* from the repository's root */
  const char *mode;    /* the workload's own switch; never NULL */
  const char *result;  /* the component, buffer or resource to sum; NULL for the world's hash */
  const char *compile; /* the world option, for a script; NULL for the default */
  bool smoke;
} bench_setup;

typedef struct bench_side {
  void *state;
  void (*step)(void *state);
  void (*warm)(void *state); /* an untimed step; default: `step` */
  uint64_t (*checksum)(void *state);
  double (*counter)(void *state); /* for BENCH_COUNTER */
  void (*close)(void *state);
} bench_side;

typedef bench_side (*bench_open_fn)(const bench_setup *setup);

typedef struct bench_contender {
  bench_open_fn open; /* NULL if it was not built */
  const char *name;   /* NULL for a row without a baseline */
  int32_t threads;    /* default 1 */
  uint32_t copies;    /* default 1 */
  const char *script;
  const char *mode;
  const char *compile;
} bench_contender;

/* With a baseline, a row's figure is the ratio of the two readings; but see BENCH_DURATION. */
typedef enum bench_meter {
  BENCH_TIME,     /* nanoseconds per item */
  BENCH_DURATION, /* milliseconds per step, less the baseline's */
  BENCH_RESIDENT, /* bytes per item, from before the side opened */
  BENCH_CPU,      /* percent of one core */
  BENCH_COUNTER   /* the side's own counter, per step */
} bench_meter;

typedef struct bench_row {
  const char *id; /* a number, and a letter for each variant */
  const char *work;
  double target;
  bench_contender weft, baseline;
  bench_meter meter;
  uint32_t count;
  const char *unit; /* of a reading */
  const char *result;
  uint32_t settle; /* untimed steps after opening: for the JIT, and for Weft's cost estimates */
  uint32_t warm;   /* untimed steps before each timed stretch: they wake workers and fill caches */
  uint32_t steps;  /* timed steps in a round; default 1 */
  bool fresh;      /* each round opens both sides anew */
  bool slow;       /* gets the fewest rounds that are allowed */
  bool forced;     /* needs two threads that really run */
  bool paced;      /* after each step it sleeps out a frame at 60 Hz, which is not timed */
  bool ticks;      /* it also reports the median and the 99th percentile of Weft's steps */
} bench_row;

extern const bench_row bench_rows[];
extern const size_t bench_row_count;

#endif
