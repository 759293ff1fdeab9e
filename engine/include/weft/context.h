/* What a body or hook sees and may do.
 *
 * Every function here is inline and calls through the context, so a library of native bodies needs
 * this header and links against nothing. Each may be called only by the body or hook that was given
 * the context, on its thread, before it returns. Weft owns the context and all that it hands out,
 * which lasts for the present unit; in an exclusive body, until its next direct change.
 *
 * A call that fails also sets `status`, and a body that returns with `status` set has failed. */
#ifndef WEFT_CONTEXT_H
#define WEFT_CONTEXT_H

#include "weft/data.h"
#include "weft/fields.h"
#include "weft/limits.h"
#include "weft/query.h"
#include "weft/types.h"

WEFT_BEGIN_DECLS

/* Bodies and hooks return 0, or anything else to fail the run. */
typedef int (*weft_body_fn)(weft_context *context);
/* `*run` starts as true. */
typedef int (*weft_should_run_fn)(weft_context *context, bool *run);
/* `*chunks` starts as -1, the static count or, without one, the number of planned records. 0 skips
 * the system and n > 0 holds for this tick. */
typedef int (*weft_prepare_fn)(weft_context *context, int64_t *chunks);

typedef struct weft_types {
  const weft_type *items;
  uint32_t count;
} weft_types;

typedef struct weft_for_each_desc {
  uint32_t count;
  weft_body_fn body; /* once per item, which is the context's `index` */
  void *user;
  uint32_t chunk;   /* items claimed at a time; default: a share that balances the threads */
  uint32_t minimum; /* with fewer items, all run on the caller; default 2 */
  weft_types reads; /* inside a system: within its own access, and by default all of that */
  weft_types writes;
  bool pull;     /* see weft_context_next */
  bool scripted; /* as in weft_system_desc; of the traits, a loop has only `write_term` */
  WEFT_ANONYMOUS union {
    uint64_t reserved[4];
    /* Makes the items its matching clusters, each the context's `batch`, in place of `count`. Its
     * terms add to `reads` and `writes`. */
    const weft_query *query;
  };
} weft_for_each_desc;

/* Walks the clusters around a cell. It starts zeroed. */
typedef struct weft_neighbors {
  weft_batch batch;
  int32_t cell_x, cell_y; /* of `batch` */
  void *columns[WEFT_MAX_TERMS];
  uint64_t state[6];
} weft_neighbors;

enum { WEFT_HITS = 64, WEFT_HIT_ROWS = 256 };

/* Some of the entities that weft_context_within has found. It needs no initial value. */
typedef struct weft_hits {
  uint32_t count;
  bool is_last; /* weft_context_more_hits would give no more */
  weft_entity entities[WEFT_HITS];
  /* From the centre to each position; on a grid that wraps, the shorter way round. */
  double dx[WEFT_HITS], dy[WEFT_HITS];
  void *rows[WEFT_HIT_ROWS]; /* hit i's row of term t is at i * the number of terms + t */
  uint64_t state[24];
} weft_hits;

/* Walks the clusters that may reach into a circle. It starts zeroed, but for the circle. */
typedef struct weft_nearby {
  double x, y, radius;
  weft_batch batch;
  const void *positions;     /* the batch's column of the grid's position */
  size_t position_size;      /* of one of those */
  const weft_field *axes[2]; /* its fields that the grid goes by */
  void *columns[WEFT_MAX_TERMS];
  uint64_t state[32];
} weft_nearby;

/* New calls are added at the end. WEFT_CONTEXT_HAS tells whether the running core has one. */
typedef struct weft_context_calls {
  bool (*next)(weft_context *);
  int (*fail)(weft_context *, const char *, const char *);
  const char *(*message)(weft_context *);
  bool (*cancelled)(weft_context *);
  double (*random)(weft_context *);
  const void *(*read)(weft_context *, weft_type, uint32_t *);
  void *(*write)(weft_context *, weft_type, uint32_t *);
  weft_status (*swap)(weft_context *, weft_type, weft_type);
  const void *(*get)(weft_context *, weft_entity, weft_type);
  void *(*mut)(weft_context *, weft_entity, weft_type);
  bool (*has)(weft_context *, weft_entity, weft_type);
  bool (*alive)(weft_context *, weft_entity);
  weft_entity (*parent)(weft_context *, weft_entity);
  weft_entity (*next_child)(weft_context *, weft_entity, weft_entity);
  bool (*neighbors)(weft_context *, const weft_query *, weft_neighbors *);
  weft_entity (*spawn)(weft_context *, const weft_value *, uint32_t);
  weft_status (*destroy)(weft_context *, weft_entity);
  weft_status (*set)(weft_context *, weft_entity, const weft_value *);
  weft_status (*remove)(weft_context *, weft_entity, weft_type);
  weft_status (*set_parent)(weft_context *, weft_entity, weft_entity);
  weft_status (*emit)(weft_context *, weft_type, const void *);
  weft_status (*events)(weft_context *, weft_type, weft_events *);
  weft_status (*defer)(weft_context *, const char *, const void *);
  void *(*plan)(weft_context *, uint32_t);
  weft_status (*for_each)(weft_context *, const weft_for_each_desc *);
  const weft_layout *(*layout)(weft_context *, const char *);
  weft_type (*find)(weft_context *, const char *);
  /* The table of release 0.1 ends above, so read this only through weft_context_calls_size. */
  size_t size;
  bool (*within)(weft_context *, const weft_query *, double, double, double, weft_hits *);
  bool (*more_hits)(weft_context *, weft_hits *);
  bool (*nearby)(weft_context *, const weft_query *, weft_nearby *);
  weft_entity (*nearest)(weft_context *, const weft_query *, double, double, double, weft_entity,
                         double *);
  const weft_field *(*field)(weft_context *, weft_type, const char *);
  weft_status (*set_string)(weft_context *, weft_string *, const char *, size_t);
  void *(*resize_list)(weft_context *, weft_list *, const weft_field *, uint32_t);
  weft_status (*assign_field)(weft_context *, const weft_field *, void *, const void *);
  bool (*linked)(weft_context *, weft_entity, weft_type, weft_entity);
  weft_entity (*target)(weft_context *, weft_entity, weft_type);
  uint32_t (*targets)(weft_context *, weft_entity, weft_type, weft_entity, weft_entity *, uint32_t);
  uint32_t (*sources)(weft_context *, weft_entity, weft_type, weft_entity, weft_entity *, uint32_t);
  const void *(*link_get)(weft_context *, weft_entity, weft_type, weft_entity);
  void *(*link_mut)(weft_context *, weft_entity, weft_type, weft_entity);
  weft_status (*link)(weft_context *, weft_entity, const weft_value *, weft_entity);
  weft_status (*unlink)(weft_context *, weft_entity, weft_type, weft_entity);
  weft_entity (*spawn_prefab)(weft_context *, weft_type, const weft_value *, uint32_t);
  const char *(*name)(weft_context *, weft_entity);
  weft_entity (*lookup)(weft_context *, const char *);
  bool (*enabled)(weft_context *, weft_entity);
  weft_status (*set_enabled)(weft_context *, weft_entity, bool);
  /* For Weft's own compiled bodies: the state behind `random`, whose meaning any release may
   * change. */
  uint64_t *(*stream)(weft_context *);
} weft_context_calls;

/* Read-only, but for `status`. Only Weft makes these, and new fields are added at the end. */
struct weft_context {
  weft_batch batch; /* a query body's rows; an observer's one entity */
  void *user;
  double dt;
  double amortized_dt;
  uint64_t tick;
  weft_status status;
  uint32_t index;       /* the unit: a chunk, a for_each item, or the number of a cluster or cell */
  uint32_t index_count; /* how many there are */
  uint32_t thread_index;
  uint32_t thread_count;
  int32_t color;  /* 0 without a checkerboard */
  int32_t cell_x; /* -1 without a cell */
  int32_t cell_y;
  void *record; /* a chunk's record; a follow-up's value */
  void *bound;  /* the typed context */
  const char *system;
  weft_world *world;
  const weft_context_calls *calls;
};

#ifndef WEFT_NO_INLINE
/* How many bytes of `context->calls` the running core has, which may be older than this header.
 * Release 0.1 has no `size`. It is told apart by its `message`, which ignores its argument and
 * never returns NULL; that of any later core returns NULL for NULL. */
static inline size_t weft_context_calls_size(const weft_context *context) {
  if (context == NULL || context->calls == NULL) {
    return 0;
  }
  return context->calls->message(NULL) != NULL ? offsetof(weft_context_calls, size)
                                               : context->calls->size;
}

/* Whether the running core has a call, as in WEFT_CONTEXT_HAS(context, find). */
#define WEFT_CONTEXT_HAS(context, call)                                                            \
  (offsetof(weft_context_calls, call) < weft_context_calls_size(context))

#define WEFT_CONTEXT_CALL(context, invalid, call)                                                  \
  ((context) != NULL && (context)->calls != NULL ? (context)->calls->call : (invalid))

/* A body declared with `pull` is entered once per thread and takes its own batches, chunks or
 * items: `while (weft_context_next(context)) { ... }`. That spares a script layer a call into its
 * VM for each. It must go on until this returns false, or fail. */
static inline bool weft_context_next(weft_context *context) {
  return WEFT_CONTEXT_CALL(context, false, next(context));
}
/* Copies the text of a failure; `traceback` may be NULL. The body returns the result. */
static inline int weft_context_fail(weft_context *context, const char *message,
                                    const char *traceback) {
  return WEFT_CONTEXT_CALL(context, (int)WEFT_ERROR_EXPIRED, fail(context, message, traceback));
}
/* The message of the latest failed call, as weft_last_error. */
static inline const char *weft_context_message(weft_context *context) {
  return WEFT_CONTEXT_CALL(context, "the context is not valid", message(context));
}
/* Whether the run is stopping, so that a long body can return early. */
static inline bool weft_context_cancelled(weft_context *context) {
  return WEFT_CONTEXT_CALL(context, true, cancelled(context));
}
/* Draws from this unit's stream, in [0, 1). */
static inline double weft_context_random(weft_context *context) {
  return WEFT_CONTEXT_CALL(context, 0.0, random(context));
}
/* The type of that name, for a body whose types a script declares. 0 only on failure. */
static inline weft_type weft_context_find(weft_context *context, const char *name) {
  return WEFT_CONTEXT_CALL(context, 0, find(context, name));
}
/* A declared resource or buffer; `length` may be NULL. NULL only on failure. */
static inline const void *weft_context_read(weft_context *context, weft_type type,
                                            uint32_t *length) {
  return WEFT_CONTEXT_CALL(context, NULL, read(context, type, length));
}
/* The same for writing. For a reduced resource it is this unit's private copy. */
static inline void *weft_context_write(weft_context *context, weft_type type, uint32_t *length) {
  return WEFT_CONTEXT_CALL(context, NULL, write(context, type, length));
}
/* Exchanges the contents of two written buffers of one layout. Not in a parallel body. */
static inline weft_status weft_context_swap(weft_context *context, weft_type first,
                                            weft_type second) {
  return WEFT_CONTEXT_CALL(context, WEFT_ERROR_EXPIRED, swap(context, first, second));
}
/* The row of a declared component. NULL if the entity is dead or lacks it, and on failure. */
static inline const void *weft_context_get(weft_context *context, weft_entity entity,
                                           weft_type type) {
  return WEFT_CONTEXT_CALL(context, NULL, get(context, entity, type));
}
/* The same for writing. */
static inline void *weft_context_mut(weft_context *context, weft_entity entity, weft_type type) {
  return WEFT_CONTEXT_CALL(context, NULL, mut(context, entity, type));
}
/* Whether the entity is alive and has the component. It needs no declared access. */
static inline bool weft_context_has(weft_context *context, weft_entity entity, weft_type type) {
  return WEFT_CONTEXT_CALL(context, false, has(context, entity, type));
}
/* Whether the id names a living entity. */
static inline bool weft_context_alive(weft_context *context, weft_entity entity) {
  return WEFT_CONTEXT_CALL(context, false, alive(context, entity));
}
/* As weft_entity_parent. */
static inline weft_entity weft_context_parent(weft_context *context, weft_entity entity) {
  return WEFT_CONTEXT_CALL(context, 0, parent(context, entity));
}
/* As weft_entity_next_child. */
static inline weft_entity weft_context_next_child(weft_context *context, weft_entity entity,
                                                  weft_entity previous) {
  return WEFT_CONTEXT_CALL(context, 0, next_child(context, entity, previous));
}
/* As weft_entity_linked. Like the next three, it needs no declared access. */
static inline bool weft_context_linked(weft_context *context, weft_entity entity,
                                       weft_type relation, weft_entity target) {
  return WEFT_CONTEXT_CALL(context, false, linked(context, entity, relation, target));
}
/* As weft_entity_target. */
static inline weft_entity weft_context_target(weft_context *context, weft_entity entity,
                                              weft_type relation) {
  return WEFT_CONTEXT_CALL(context, 0, target(context, entity, relation));
}
/* As weft_entity_targets. */
static inline uint32_t weft_context_targets(weft_context *context, weft_entity entity,
                                            weft_type relation, weft_entity previous,
                                            weft_entity *others, uint32_t capacity) {
  return WEFT_CONTEXT_CALL(context, 0,
                           targets(context, entity, relation, previous, others, capacity));
}
/* As weft_entity_sources. */
static inline uint32_t weft_context_sources(weft_context *context, weft_entity target,
                                            weft_type relation, weft_entity previous,
                                            weft_entity *others, uint32_t capacity) {
  return WEFT_CONTEXT_CALL(context, 0,
                           sources(context, target, relation, previous, others, capacity));
}
/* The fields of a link of a declared relation. NULL if there is no such link, and on failure. */
static inline const void *weft_context_link_get(weft_context *context, weft_entity entity,
                                                weft_type relation, weft_entity target) {
  return WEFT_CONTEXT_CALL(context, NULL, link_get(context, entity, relation, target));
}
/* The same for writing. Not in a parallel body. */
static inline void *weft_context_link_mut(weft_context *context, weft_entity entity,
                                          weft_type relation, weft_entity target) {
  return WEFT_CONTEXT_CALL(context, NULL, link_mut(context, entity, relation, target));
}
/* As weft_entity_name. */
static inline const char *weft_context_name(weft_context *context, weft_entity entity) {
  return WEFT_CONTEXT_CALL(context, NULL, name(context, entity));
}
/* As weft_entity_lookup. */
static inline weft_entity weft_context_lookup(weft_context *context, const char *name) {
  return WEFT_CONTEXT_CALL(context, 0, lookup(context, name));
}
/* As weft_entity_enabled. */
static inline bool weft_context_enabled(weft_context *context, weft_entity entity) {
  return WEFT_CONTEXT_CALL(context, false, enabled(context, entity));
}
/* Moves the caller's `walk` to the next matching cluster of the own cell and its neighbours.
 * False at the end, and on failure. */
static inline bool weft_context_neighbors(weft_context *context, const weft_query *query,
                                          weft_neighbors *walk) {
  return WEFT_CONTEXT_CALL(context, false, neighbors(context, query, walk));
}
/* Gives the first of the matches whose position is within `radius` of (x, y), edge included. False
 * if there is none, and on failure. The system must declare the position and the query's terms.
 * While no entity changes its cluster or row, any two entities come in the same order in every
 * search that finds both. */
static inline bool weft_context_within(weft_context *context, const weft_query *query, double x,
                                       double y, double radius, weft_hits *hits) {
  return WEFT_CONTEXT_CALL(context, false, within(context, query, x, y, radius, hits));
}
/* Replaces the hits with the next ones of their search. False at the end, and on failure. */
static inline bool weft_context_more_hits(weft_context *context, weft_hits *hits) {
  return WEFT_CONTEXT_CALL(context, false, more_hits(context, hits));
}
/* For vector code that tests the distances itself: moves `walk` to the next matching cluster that
 * may have a row in the circle, in the order of weft_context_within. False at the end, and on
 * failure. A checkerboard's reach applies to every cluster that it gives. */
static inline bool weft_context_nearby(weft_context *context, const weft_query *query,
                                       weft_nearby *walk) {
  return WEFT_CONTEXT_CALL(context, false, nearby(context, query, walk));
}
/* As weft_query_nearest. 0 if there is none, and on failure. It needs only the position declared.
 */
static inline weft_entity weft_context_nearest(weft_context *context, const weft_query *query,
                                               double x, double y, double radius,
                                               weft_entity except, double *distance) {
  return WEFT_CONTEXT_CALL(context, 0, nearest(context, query, x, y, radius, except, distance));
}
/* Queues a spawn and returns a provisional id, or 0 on failure. Playback puts the real id in its
 * place in this unit's later commands, events and follow-ups, and in the weft_ref fields of the
 * unit's own rows, in the columns that its query writes. Until then, and anywhere else, the id
 * is never alive. */
static inline weft_entity weft_context_spawn(weft_context *context, const weft_value *values,
                                             uint32_t value_count) {
  return WEFT_CONTEXT_CALL(context, 0, spawn(context, values, value_count));
}
/* The same for weft_prefab_spawn. The id is that of the root. */
static inline weft_entity weft_context_spawn_prefab(weft_context *context, weft_type prefab,
                                                    const weft_value *values,
                                                    uint32_t value_count) {
  return WEFT_CONTEXT_CALL(context, 0, spawn_prefab(context, prefab, values, value_count));
}
/* Queues weft_entity_destroy. Like every command, it is skipped if the entity is dead by then. */
static inline weft_status weft_context_destroy(weft_context *context, weft_entity entity) {
  return WEFT_CONTEXT_CALL(context, WEFT_ERROR_EXPIRED, destroy(context, entity));
}
/* Queues weft_entity_set, with a copy of the value. */
static inline weft_status weft_context_set(weft_context *context, weft_entity entity,
                                           const weft_value *value) {
  return WEFT_CONTEXT_CALL(context, WEFT_ERROR_EXPIRED, set(context, entity, value));
}
/* Queues weft_entity_remove. */
static inline weft_status weft_context_remove(weft_context *context, weft_entity entity,
                                              weft_type type) {
  return WEFT_CONTEXT_CALL(context, WEFT_ERROR_EXPIRED, remove(context, entity, type));
}
/* Queues weft_entity_set_parent. A cycle fails the run at playback. */
static inline weft_status weft_context_set_parent(weft_context *context, weft_entity entity,
                                                  weft_entity parent) {
  return WEFT_CONTEXT_CALL(context, WEFT_ERROR_EXPIRED, set_parent(context, entity, parent));
}
/* Queues weft_entity_link, with a copy of the value. It is skipped if either is dead by then. */
static inline weft_status weft_context_link(weft_context *context, weft_entity entity,
                                            const weft_value *value, weft_entity target) {
  return WEFT_CONTEXT_CALL(context, WEFT_ERROR_EXPIRED, link(context, entity, value, target));
}
/* Queues weft_entity_unlink. */
static inline weft_status weft_context_unlink(weft_context *context, weft_entity entity,
                                              weft_type relation, weft_entity target) {
  return WEFT_CONTEXT_CALL(context, WEFT_ERROR_EXPIRED, unlink(context, entity, relation, target));
}
/* Queues weft_entity_set_enabled. */
static inline weft_status weft_context_set_enabled(weft_context *context, weft_entity entity,
                                                   bool enabled) {
  return WEFT_CONTEXT_CALL(context, WEFT_ERROR_EXPIRED, set_enabled(context, entity, enabled));
}
/* Emits a copy of `data`, published when the system ends; NULL means the defaults. */
static inline weft_status weft_context_emit(weft_context *context, weft_type event,
                                            const void *data) {
  return WEFT_CONTEXT_CALL(context, WEFT_ERROR_EXPIRED, emit(context, event, data));
}
/* The events that this system has not seen. Every body of one system run gets the same. */
static inline weft_status weft_context_events(weft_context *context, weft_type event,
                                              weft_events *events) {
  return WEFT_CONTEXT_CALL(context, WEFT_ERROR_EXPIRED, events(context, event, events));
}
/* Queues the schedule's follow-up of that name with a copy of `data`; NULL means zeros. */
static inline weft_status weft_context_defer(weft_context *context, const char *name,
                                             const void *data) {
  return WEFT_CONTEXT_CALL(context, WEFT_ERROR_EXPIRED, defer(context, name, data));
}
/* In `prepare`: gives `count` zeroed records for this tick's chunks. NULL only on failure. */
static inline void *weft_context_plan(weft_context *context, uint32_t count) {
  return WEFT_CONTEXT_CALL(context, NULL, plan(context, count));
}
/* As weft_world_for_each. Inside a parallel body all items run on the caller. */
static inline weft_status weft_context_for_each(weft_context *context,
                                                const weft_for_each_desc *desc) {
  return WEFT_CONTEXT_CALL(context, WEFT_ERROR_EXPIRED, for_each(context, desc));
}
/* The layout of the value that a follow-up takes or, for a NULL name, of this system's `record`.
 * NULL if there is none, and on failure. */
static inline const weft_layout *weft_context_layout(weft_context *context, const char *follow_up) {
  return WEFT_CONTEXT_CALL(context, NULL, layout(context, follow_up));
}
/* As weft_type_field. NULL only on failure. */
static inline const weft_field *weft_context_field(weft_context *context, weft_type type,
                                                   const char *path) {
  return WEFT_CONTEXT_CALL(context, NULL, field(context, type, path));
}
/* As weft_string_set. */
static inline weft_status weft_context_set_string(weft_context *context, weft_string *string,
                                                  const char *text, size_t length) {
  return WEFT_CONTEXT_CALL(context, WEFT_ERROR_EXPIRED, set_string(context, string, text, length));
}
/* As weft_list_resize. It gives the elements; NULL on failure, and perhaps for a length of 0. */
static inline void *weft_context_resize_list(weft_context *context, weft_list *list,
                                             const weft_field *field, uint32_t length) {
  return WEFT_CONTEXT_CALL(context, NULL, resize_list(context, list, field, length));
}
/* As weft_field_assign. */
static inline weft_status weft_context_assign_field(weft_context *context, const weft_field *field,
                                                    void *to, const void *from) {
  return WEFT_CONTEXT_CALL(context, WEFT_ERROR_EXPIRED, assign_field(context, field, to, from));
}
/* This chunk's share of `length` items: from `*first` up to, but without, `*stop`. */
static inline void weft_context_slice(const weft_context *context, uint64_t length, uint64_t *first,
                                      uint64_t *stop) {
  uint64_t count = context->index_count > 0 ? context->index_count : 1;
  uint64_t share = length / count;
  uint64_t extra = length % count;
  uint64_t index = context->index;
  *first = index * share + (index < extra ? index : extra);
  *stop = *first + share + (index < extra ? 1 : 0);
}
#endif

/* Runs the body for each item on the workers and the caller, and returns after the join. Its
 * commands and events apply in item order. A failure gives WEFT_ERROR_FAULT, with the text of the
 * first failed item as the message. Inside a body it is weft_context_for_each. Thread: any; on a
 * thread that is not the world's, all items run on the caller and have no access to the world. */
WEFT_API weft_status weft_world_for_each(weft_world *world, const weft_for_each_desc *desc);

WEFT_END_DECLS
#endif
