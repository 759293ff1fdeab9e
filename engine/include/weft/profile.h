/* Seeing what a schedule does. schedule.h explains "idle". */
#ifndef WEFT_PROFILE_H
#define WEFT_PROFILE_H

#include "weft/base.h"

WEFT_BEGIN_DECLS

/* Counts are totals over all runs. Times are means over the timed ones. */
typedef struct weft_system_stats {
  const char *name; /* the schedule owns both strings, until it is changed or reloaded */
  const char *phase;
  uint64_t runs;
  uint64_t skips;
  uint64_t entities;
  uint64_t units;
  uint64_t skipped_commands;
  uint64_t lost_events;
  double seconds;      /* from its start to its end */
  double busy_seconds; /* summed over the threads */
  bool critical;       /* it is on the critical path */
  WEFT_ANONYMOUS union {
    uint64_t reserved[4];
    WEFT_ANONYMOUS struct {
      uint64_t timed_runs;
      bool disabled; /* it is switched off */
    };
  };
} weft_system_stats;

typedef struct weft_schedule_stats {
  uint32_t system_count; /* the systems in schedule order, then startups and follow-ups */
  uint64_t ticks;
  uint64_t timed_ticks;
  double seconds;          /* of a tick */
  double critical_seconds; /* the longest chain of dependent systems */
  double playback_seconds;
  double rebin_seconds;
  double serial_seconds; /* what more threads cannot shorten: no parallel work was on offer */
  uint64_t reserved[4];
} weft_schedule_stats;

/* Times every tick, or, as by default, the first and then one in 64. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_measure(weft_schedule *schedule, bool every_tick);
/* Fills the caller's struct. It builds the schedule first. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_get_stats(weft_schedule *schedule, weft_schedule_stats *stats);
/* Fills the caller's struct for a system below `system_count`. `critical` is as of the latest
 * weft_schedule_get_stats. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_get_system_stats(weft_schedule *schedule, uint32_t index,
                                                    weft_system_stats *stats);
/* The share of the timed ticks, 0 to 1, that a thread spent in systems. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_get_thread_use(weft_schedule *schedule, uint32_t thread_index,
                                                  double *share);
/* Builds, then writes the DAG as Graphviz DOT. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_write_graph(weft_schedule *schedule, weft_write_fn write,
                                               void *user);
/* Builds, then writes a line for each thing that is valid but probably a mistake.
 * Thread: owner, idle. */
WEFT_API weft_status weft_schedule_write_warnings(weft_schedule *schedule, weft_write_fn write,
                                                  void *user);
/* Starts Chrome trace JSON. `write` is called on the owner thread, here and after each run, and
 * must not call Weft. The caller keeps `user` alive until the stop. Thread: owner, idle. */
WEFT_API weft_status weft_trace_start(weft_world *world, weft_write_fn write, void *user);
/* Ends the JSON, as closing the world does. Fails if any of it was lost. Thread: owner, idle. */
WEFT_API weft_status weft_trace_stop(weft_world *world);

WEFT_END_DECLS
#endif
