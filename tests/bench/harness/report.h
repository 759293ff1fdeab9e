/* Results as a table for people and as JSON. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "harness/measure.h"

#include <stdio.h>

void bench_print_heading(FILE *out);
void bench_print_result(FILE *out, const bench_row *row, const bench_result *result);
/* `results` has an entry for each row, and only the chosen ones count. */
void bench_print_totals(FILE *out, const bool *chosen, const bench_result *results);
void bench_write_json(FILE *out, const bool *chosen, const bench_result *results);

#endif
