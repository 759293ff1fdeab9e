/* Collecting the failures of a run. */
#ifndef WEFT_DISPATCH_FAULTS_H
#define WEFT_DISPATCH_FAULTS_H

#include "schedule/schedule.h"

/* Stops the run and notes a failure. `system` may be NULL, and `unit` -1. From any thread. */
WEFT_COLD void weft_note_failure(weft_schedule *schedule, weft_system *system, int status,
                                 const char *message, const char *traceback, int64_t unit);

/* The same for a status of the engine's, if it is a failure. Returns whether it was none. */
bool weft_note_status(weft_schedule *schedule, weft_system *system, weft_status status);

/* Marks the schedule faulted, and sums its failures up in this thread's message. */
weft_status weft_conclude_fault(weft_schedule *schedule, bool cancelled);

#endif
