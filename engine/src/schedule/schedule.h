/* A schedule: a program, which a reload replaces, and the state that outlives it. */
#ifndef WEFT_SCHEDULE_SCHEDULE_H
#define WEFT_SCHEDULE_SCHEDULE_H

#include "schedule/system.h"
#include "space/grid.h"

typedef WEFT_ARRAY(weft_system *) weft_systems;

/* Systems that run with no playback between them: one exclusive system, or a DAG. */
typedef struct weft_step {
  uint32_t first, count; /* in the schedule order */
  bool exclusive, ends_phase;
  double cost;     /* nanoseconds; negative until measured */
  bool has_depths; /* one of its systems is `parent_first` */
} weft_step;

/* Why one system must follow another, for the graph. */
typedef enum weft_reason {
  WEFT_REASON_AFTER,
  WEFT_REASON_BEFORE,
  WEFT_REASON_WRITE_READ,
  WEFT_REASON_READ_WRITE,
  WEFT_REASON_WRITE_WRITE,
  WEFT_REASON_OWNER
} weft_reason;

typedef struct weft_edge {
  weft_system *from, *to;
  weft_reason reason;
  weft_type type;
} weft_edge;

typedef struct weft_dormancy {
  uint32_t after, heartbeat; /* `after` is 0 without it */
  bool staged;
} weft_dormancy;

/* What a schedule runs. The parts that are marked as staged came from a script, and a reload
 * replaces them. The others came from the host, and are carried over. */
typedef struct weft_program {
  weft_systems systems; /* in declaration order */
  weft_systems observers, follow_ups;
  weft_names phases;
  weft_arena phase_names;
  bool phases_staged;
  weft_dormancy dormancy;
  weft_system *tick_hook;

  /* The rest is derived by the build. */
  bool built, has_contexts;
  bool has_startups;   /* false once a run has found none left to call */
  weft_grid_desc grid; /* that it was built for, as is the version */
  uint64_t layout_version;
  weft_systems order;
  WEFT_ARRAY(weft_step) steps;
  WEFT_ARRAY(weft_edge) edges;
} weft_program;

/* The value of a typed context: the host's struct, or a copy that the schedule owns. */
typedef struct weft_binding {
  weft_type type;
  void *value;
  bool is_copy;
} weft_binding;

/* What dormancy knows of one cluster. */
typedef struct weft_sleeper {
  uint64_t woke; /* the clock at the start of the tick that last woke it */
  uint32_t quiet_ticks;
  bool asleep;
} weft_sleeper;

/* A call of a follow-up that waits for the next playback. Its value comes after it. */
typedef struct weft_queued_call {
  weft_system *follow_up;
  size_t size; /* of both */
} weft_queued_call;

typedef struct weft_noted_failure {
  weft_failure failure;
  uint32_t position;
  weft_arena strings;
} weft_noted_failure;

/* Sums over the timed ticks, in nanoseconds. They never affect a result. */
typedef struct weft_schedule_timing {
  bool measure_all;
  uint64_t ticks, total, playback, rebin;
  uint64_t *busy;       /* by thread */
  uint64_t parallel;    /* while at least one parallel section was open */
  uint64_t last_change; /* of `parallel_sections` */
  int parallel_sections;
} weft_schedule_timing;

/* Decides later ticks, and outlives a reload. */
typedef struct weft_schedule_state {
  uint64_t tick;
  double dt;               /* of the latest run, which observers also see between runs */
  weft_bytes queued_calls; /* weft_queued_call, each with its value */
  /* by name, so that a reload does not run them again */
  WEFT_ARRAY(const char *) finished_startups;
  WEFT_ARRAY(weft_sleeper) sleepers; /* by cluster index */
  uint64_t sleep_clock;              /* the world's clock when dormancy was last decided */
} weft_schedule_state;

typedef struct weft_schedule_scratch {
  uint32_t played;          /* the systems before this position have no commands left */
  weft_bytes running_calls; /* the round of queued calls that is being made */
} weft_schedule_scratch;

/* How the last run ended. It only keeps the next from starting, until a reset. */
typedef struct weft_fault {
  bool faulted, cancelled;
  WEFT_ARRAY(weft_noted_failure) failures; /* with room for all that one run can have */
} weft_fault;

/* state/world.h explains the names of the parts. */
struct weft_schedule {
  weft_world *world;
  weft_program program;
  weft_system *sync_hook; /* a binding's; it has no state, and a reload leaves it */
  bool held;              /* by a binding, which alone may close it */
  weft_schedule_state state;
  weft_schedule_scratch scratch;
  weft_fault fault;
  weft_schedule_timing timing;
  weft_mutex lock; /* of `fault` and `timing`, during a run */

  WEFT_ARRAY(weft_binding) bindings; /* the host's input, which is no part of the state */
  bool is_new;                       /* made in the present stage */
  bool was_built;                    /* at some time */
  bool is_probed;
  weft_probe_desc probe;
  weft_schedule *replaces; /* if it is a draft */
};

/* For calls that need the world idle. `action` is for the message. */
weft_status weft_schedule_require_idle(const weft_schedule *schedule, const char *action);
/* The same for changes, which staging allows only on what it made. */
weft_status weft_schedule_require_editable(const weft_schedule *schedule, const char *action);
/* An empty schedule that the world lists. */
weft_status weft_schedule_new(weft_world *world, weft_schedule **schedule);
void weft_schedule_destroy(weft_schedule *schedule);
/* Adds a system with a name; one that is `staged` goes before those that are not. */
weft_status weft_program_add(weft_schedule *schedule, const weft_system_desc *desc, bool staged);
weft_status weft_program_set_phases(weft_schedule *schedule, weft_names phases, bool staged);
weft_status weft_program_set_hook(weft_schedule *schedule, weft_body_fn hook, void *user,
                                  bool staged);
void weft_program_destroy(weft_world *world, weft_program *program);
weft_system *weft_find_system(const weft_systems *systems, const char *name);
/* The last system of that name, unless a script declared it. */
weft_status weft_find_own_system(const weft_schedule *schedule, const char *name,
                                 weft_system **found);
WEFT_COLD weft_status weft_refuse_unknown_system(const weft_schedule *schedule, const char *name);
weft_binding *weft_find_binding(const weft_schedule *schedule, weft_type type);
/* Adds a binding, for which there is room, or replaces the one of its type. */
void weft_put_binding(weft_schedule *schedule, weft_binding binding);

bool weft_startup_has_finished(const weft_schedule *schedule, const char *startup);

static inline bool weft_schedule_is_built(const weft_schedule *schedule) {
  const weft_program *program = &schedule->program;
  return program->built && program->layout_version == schedule->world->derived.layout_version &&
         weft_grid_equal(weft_declared_grid(schedule->world), &program->grid);
}

/* Finds the schedule order. The systems are built. */
weft_status weft_program_order(weft_schedule *schedule);
/* Divides the order into steps and links their DAGs. */
weft_status weft_program_link(weft_schedule *schedule);

/* Switches the systems that exclusive bodies asked for during the run that is ending. */
void weft_switches_apply(weft_runtime *runtime);

void weft_clear_failures(weft_schedule *schedule);

/* Recomputes which types are observed and watched, after schedules came, went or changed. */
void weft_refresh_interests(weft_world *world);

#endif
