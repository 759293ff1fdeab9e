#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "harness/bench.h"

typedef struct bench_options {
  uint32_t rounds; /* 0: the row's own number */
  bool smoke;
  bool without_weft, without_baseline;
} bench_options;

typedef enum bench_outcome {
  BENCH_FAILED, /* zero, so that it stands when the row's process dies */
  BENCH_MISMATCH,
  BENCH_SKIPPED,
  BENCH_UNJUDGED, /* tiny sizes, or one side alone */
  BENCH_MISS,
  BENCH_NEAR,
  BENCH_MET
} bench_outcome;

typedef struct bench_result {
  bench_outcome outcome;
  uint32_t rounds;
  double figure;         /* the median of the rounds' figures; NaN if there is none */
  double low, high;      /* their quartiles */
  double weft, baseline; /* medians; NaN for a side that did not run */
  double tick, tick_99;  /* milliseconds; NaN unless the row has `ticks` */
  char note[96];
} bench_result;

bool bench_is_ratio(const bench_row *row);
bench_result bench_blank_result(void);
bench_result bench_measure(const bench_row *row, const bench_options *options);

#endif
