/* Job systems of a host's, from the helpful to the barely legal. One is in use at a time. */
#ifndef WEFT_TEST_EXECUTOR_H
#define WEFT_TEST_EXECUTOR_H

#include "weft/weft.h"

typedef enum executor_kind {
  EXECUTOR_THREADS,    /* each task starts at once, on one of 16 threads */
  EXECUTOR_ONE_THREAD, /* tasks take turns */
  EXECUTOR_LATE,       /* threads that dawdle, and take the newest task first */
  EXECUTOR_AT_THE_END, /* nothing runs until the wait */
  EXECUTOR_INLINE,     /* each task runs inside its submission */
  EXECUTOR_FULL,       /* it refuses two tasks of three */
  EXECUTOR_KINDS
} executor_kind;

/* Its threads start with the first task, and end in its `wait`. */
weft_executor test_executor(executor_kind kind);
/* How many tasks it has accepted, and how many of those have returned. */
uint32_t tasks_submitted(void);
uint32_t tasks_finished(void);

#endif
