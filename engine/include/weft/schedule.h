/* Schedules: systems, their order, runs and faults.
 * "Thread: owner, idle" means between runs, and outside any iteration or observer. */
#ifndef WEFT_SCHEDULE_H
#define WEFT_SCHEDULE_H

#include "weft/context.h"

WEFT_BEGIN_DECLS

typedef enum weft_system_kind {
  WEFT_SYSTEM_CALLBACK,  /* once per tick */
  WEFT_SYSTEM_QUERY,     /* once per cluster */
  WEFT_SYSTEM_CHUNKED,   /* once per chunk, in parallel */
  WEFT_SYSTEM_STARTUP,   /* once, exclusive, at the start of the next run */
  WEFT_SYSTEM_FOLLOW_UP, /* once per weft_context_defer, exclusive */
  WEFT_SYSTEM_ON_ADD,    /* observers of `observed`; they need no name */
  WEFT_SYSTEM_ON_SET,
  WEFT_SYSTEM_ON_REMOVE
} weft_system_kind;

typedef struct weft_names {
  const char *const *items;
  uint32_t count;
} weft_names;

typedef struct weft_terms {
  const weft_term *items;
  uint32_t count;
} weft_terms;

typedef enum weft_operation { WEFT_SUM, WEFT_MIN, WEFT_MAX } weft_operation;

/* A numeric field, or array of them, that units write privately and the system merges. */
typedef struct weft_reduction {
  weft_type resource;
  const char *field;
  weft_operation operation;
} weft_reduction;

typedef struct weft_reductions {
  const weft_reduction *items;
  uint32_t count;
} weft_reductions;

/* The value is the number of colours. */
typedef enum weft_checkerboard {
  WEFT_CHECKERBOARD_NONE = 0,
  WEFT_CHECKERBOARD_READ_4 = 2, /* red/black: write the own cell, read the face neighbours */
  WEFT_CHECKERBOARD_READ_8 = 4,
  WEFT_CHECKERBOARD_WRITE_4 = 5,
  WEFT_CHECKERBOARD_WRITE_8 = 9
} weft_checkerboard;

/* For bindings: what Weft may do for a body that treats each row by itself. Such a body does not
 * look at its unit, its cell or its batch's size. It draws no random number, spawns nothing, starts
 * no for_each, and has no effect but on its rows' plain fields and through commands and events.
 * After a failure it may be given the same rows again. */
typedef enum weft_regrouping {
  WEFT_MAY_SPLIT = 1,  /* give it pieces of a cluster, on several threads */
  WEFT_MAY_JOIN = 2,   /* give it copies of the rows of several clusters, as one batch */
  WEFT_IGNORES_IDS = 4 /* leave the `entities` of such a batch unset */
} weft_regrouping;

/* For bindings: how a body differs from plain compiled C, which is what zeros describe. */
typedef struct weft_body_traits {
  /* It finds fields by reflection, so a reload may change the layouts that it uses. */
  bool follows_layouts;
  /* It may declare access to object components, provided that it runs on the owner thread. */
  bool uses_objects;
  /* For a body that, after a reload, is slow the first time that each thread runs it, by about
   * `warm_up_microseconds`. Unless its work is longer than that, it then stays on one thread for
   * up to `warm_up_ticks`. Systems wait for different times, so no one tick pays for all. */
  uint16_t warm_up_ticks;
  uint32_t warm_up_microseconds;
  const char *runs_in; /* where the graph says that it runs; default: "native" */
  /* How its language asks for a query term that writes, with %s for the component. A refused write
   * then offers that as a mend. */
  const char *write_term;
  /* For a parallel query body with `pull`: its present weft_regrouping flags. It may be asked
   * before any execution, on any thread, and makes no context call but weft_context_layout. */
  uint32_t (*regrouping)(weft_context *context);
} weft_body_traits;

typedef struct weft_system_desc {
  const char *name;
  weft_system_kind kind;
  weft_body_fn body;
  void *user; /* the context's `user`; the caller keeps it alive while the system exists */

  const char *phase; /* default: the first */
  weft_names after;
  weft_names before;
  /* A callback whose `reads.items` and `writes.items` are both NULL is exclusive. */
  weft_types reads;
  weft_types writes;
  bool exclusive;
  weft_should_run_fn should_run;
  void *hook_user;   /* the context's `user` in hooks; default: `user` */
  weft_type context; /* see weft_schedule_bind */
  weft_reductions reduce;

  /* Query systems. */
  weft_terms query;
  bool parallel;
  uint32_t chunks_per_worker; /* claims that the units are grouped into, per thread */
  weft_types changed;
  uint32_t tiers; /* bit t keeps the cells of tier t; default: no tier filter */
  uint32_t cell_amortize;
  weft_checkerboard checkerboard;
  uint32_t neighbors; /* 4 or 8: allows weft_context_neighbors without colours */
  bool include_sleeping;

  /* Chunked systems. */
  uint32_t chunks; /* may be 0 if `prepare` gives the count */
  weft_prepare_fn prepare;
  const char *record; /* the fields of a chunk's record, or of a follow-up's value */

  weft_type observed;

  /* Owner-thread work runs in schedule order and may read the world within its declared access.
   * Other non-exclusive bodies and hooks run on any thread. */
  bool body_on_owner; /* not for parallel bodies */
  bool hooks_on_owner;

  /* For bindings. */
  bool pull;     /* query and chunked bodies: see weft_context_next */
  bool scripted; /* gives each trait that is zero the value that release 0.1 had for a script */
  const char *source; /* "file:line" of the declaration, for messages */

  WEFT_ANONYMOUS union {
    uint64_t reserved[8];
    WEFT_ANONYMOUS struct {
      weft_body_traits traits;
      /* It does not see the events from before it was added, nor those from while it was off. */
      bool skips_missed_events;
      /* A query system visits parents before their children; or, if its first WEFT_UP term has a
       * relation, targets before their sources. A parallel one shares the work of each depth. */
      bool parent_first;
      /* A parallel query system cuts each cluster into units of at most this many rows, so that
       * a few heavy entities can use several threads. Its columns then start at any row. */
      uint32_t batch_size;
    };
  };
} weft_system_desc;

/* Starts zeroed. The caller owns it and keeps it alive through the runs that use it. */
typedef struct weft_token {
  int32_t state;
} weft_token;

typedef struct weft_run_desc {
  double dt;
  weft_token *token;
  uint64_t reserved[4];
} weft_run_desc;

/* Only Weft makes these. */
typedef struct weft_failure {
  const char *system; /* "" if the engine itself failed */
  const char *message;
  const char *traceback; /* "" without one */
  int32_t status;        /* what the body returned, or the weft_status of its failed call */
  int64_t chunk_first;   /* the units that failed; -1 for a hook or a body without units */
  int64_t chunk_last;
} weft_failure;

/* Makes an empty schedule, which the caller closes before the world. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_create(weft_world *world, weft_schedule **schedule);
/* Frees a schedule, faulted or not. NULL is accepted. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_close(weft_schedule *schedule);
/* For bindings: while a schedule is held, weft_schedule_close refuses. Thread: owner. */
WEFT_API weft_status weft_schedule_hold(weft_schedule *schedule, bool held);
/* Names the phases, in order, in place of any earlier list. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_phases(weft_schedule *schedule, const char *const *names,
                                          uint32_t count);
/* Adds a system. Its options are checked by the next build. An observer is checked here, and acts
 * from now on, also between runs. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_add(weft_schedule *schedule, const weft_system_desc *desc);
/* Takes out the last system of that name, such as one that a build has refused, with the calls that
 * wait for it. What a load added is changed only by a reload. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_remove(weft_schedule *schedule, const char *name);
/* Puts a system in the place of the last one of its name, which has the same kind and is not a
 * script's. As in a reload it keeps that one's place in the order, switch, event cursors and
 * statistics; a follow-up keeps the waiting calls if its record is the same. Thread: owner, idle.
 */
WEFT_API weft_status weft_schedule_replace(weft_schedule *schedule, const weft_system_desc *desc);
/* Lets clusters sleep after that many ticks without a change. A `heartbeat` other than 0 wakes each
 * once in that many. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_dormancy(weft_schedule *schedule, uint32_t after,
                                            uint32_t heartbeat);
/* Calls `hook` on the owner thread in every run, after the startups; NULL removes it. It is
 * exclusive, and fails like a body. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_on_tick(weft_schedule *schedule, weft_body_fn hook, void *user);
/* For bindings: a second hook, after that one, for bringing interpreters up to date. It must not
 * change the world. It is set at once, also while staging, and a reload leaves it.
 * Thread: owner, idle. */
WEFT_API weft_status weft_schedule_on_sync(weft_schedule *schedule, weft_body_fn hook, void *user);
/* Validates and orders the systems, unless nothing changed since the last build. A run does so
 * too. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_build(weft_schedule *schedule);
/* Binds a typed context to the caller's struct, which must outlive the runs. It builds the
 * schedule first. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_bind(weft_schedule *schedule, weft_type context, void *value);
/* The same with a copy that the schedule owns and a reload can migrate; NULL means the defaults.
 * Thread: owner, idle. */
WEFT_API weft_status weft_schedule_bind_copy(weft_schedule *schedule, weft_type context,
                                             const void *value);
/* Switches a system off or on. During a run, that takes effect as the run ends.
 * Thread: owner, idle or in an exclusive body. */
WEFT_API weft_status weft_schedule_enable(weft_schedule *schedule, const char *name, bool on);
/* Runs one tick, and returns when no body is running. WEFT_ERROR_FAULT and WEFT_ERROR_CANCELLED
 * leave the schedule faulted: finished writes and earlier playback stay, unplayed commands are
 * dropped and the tick counts. Any other error means that no tick started; an unbound context is
 * WEFT_ERROR_BUILD. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_run(weft_schedule *schedule, double dt);
/* The same with options. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_run_with(weft_schedule *schedule, const weft_run_desc *desc);
/* The number of finished ticks. Thread: owner. */
WEFT_API uint64_t weft_schedule_tick(const weft_schedule *schedule);
/* Whether the last run failed or was cancelled, with no reset since. Thread: owner. */
WEFT_API bool weft_schedule_faulted(const weft_schedule *schedule);
/* Whether the schedule is faulted and its run saw a cancelled token. Thread: owner. */
WEFT_API bool weft_schedule_cancelled(const weft_schedule *schedule);
/* A failure of the faulted run, by schedule order and then unit, or NULL past the last. The
 * schedule owns it until the reset. Thread: owner. */
WEFT_API const weft_failure *weft_schedule_failure(const weft_schedule *schedule, uint32_t index);
/* Allows runs again. It retries nothing. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_reset(weft_schedule *schedule);

/* Stops the new work of every run that uses the token, with one lock-free store.
 * Thread: any, also a signal handler. */
WEFT_API void weft_token_cancel(weft_token *token);
/* Whether the token was cancelled. Thread: any, also a signal handler. */
WEFT_API bool weft_token_cancelled(const weft_token *token);

WEFT_END_DECLS
#endif
