/* What a run tells the statistics and the trace. */
#ifndef WEFT_REPORT_REPORT_H
#define WEFT_REPORT_REPORT_H

#include "schedule/schedule.h"

/* Opens or closes, with 1 or -1, a section that any number of threads could share. */
void weft_count_parallel(weft_runtime *runtime, int change);

/* Adds a span to the trace, if one is being written. */
void weft_trace_span(weft_world *world, uint32_t thread, const char *name, uint64_t begin,
                     uint64_t end);

/* Writes the spans out, while the names that they point to still exist. */
void weft_trace_flush(weft_world *world);

/* How many entities it has visited, on all threads. */
uint64_t weft_system_entities(const weft_system *system);

#endif
