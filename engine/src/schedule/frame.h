/* A frame is the engine's side of a context: one thread's stay in a body or hook.
 *
 * Moving to the next unit only sets the public fields. What a unit needs for effects and random
 * numbers is derived when its body first asks, so a body that does not ask pays nothing. */
#ifndef WEFT_SCHEDULE_FRAME_H
#define WEFT_SCHEDULE_FRAME_H

#include "schedule/runtime.h"

typedef enum weft_role {
  WEFT_ROLE_SHOULD_RUN,
  WEFT_ROLE_PREPARE,
  WEFT_ROLE_BODY,
  WEFT_ROLE_ITEM,    /* of a for_each whose items are units */
  WEFT_ROLE_NESTED,  /* of a for_each inside a parallel body, whose unit it is part of */
  WEFT_ROLE_DETACHED /* of a for_each on a thread that is not the world's */
} weft_role;

/* A unit's place in the order of effects. Hooks are major 0 and a body's units count from 1. The
 * items of a for_each take minors between the effects of the unit that started it. */
typedef struct weft_order {
  uint64_t minor;
  uint32_t major;
  bool is_item;
} weft_order;

typedef struct weft_unit {
  uint64_t serial; /* tells which unit this was derived for; 0 for none */
  weft_order order;
  uint64_t random;
  uint32_t tag; /* in its provisional ids */
  uint32_t spawns;
} weft_unit;

/* A cluster that a query system visits. */
typedef struct weft_entry {
  weft_cluster *cluster;
  const uint16_t *slots;
  uint32_t unit;
} weft_entry;

struct weft_frame {
  weft_context context;
  weft_seat *seat;
  weft_system *system;
  const weft_rights *rights; /* NULL in an exclusive body */
  const weft_entry *entries; /* NULL if its units are plain numbers */
  uint32_t next, stop;       /* what is left of the claim: entries, or numbers */
  const weft_range *range;   /* NULL if there is nothing more to claim */
  const weft_entry *entry;   /* the present one */
  weft_frame *outer;         /* which this one interrupts on its thread */
  weft_role role;
  bool parallel, pulls, no_entities, has_message;
  bool yields, yielded; /* to the owner's own work, between claims */
  uint32_t emptied;
  uint32_t cell; /* that the context shows */
  uint64_t entities;
  weft_unit unit;
  weft_frame *unit_frame; /* itself, unless it is nested */
  struct weft_loop *loop; /* of a for_each */
};

extern const weft_context_calls weft_calls;

void weft_frame_init(weft_frame *frame, weft_world *world, uint32_t thread);

WEFT_INLINE void weft_frame_enter(weft_frame *frame) {
  weft_seat *seat = frame->seat;
  frame->context.status = WEFT_OK;
  frame->has_message = false;
  frame->unit.serial = 0;
  frame->outer = atomic_load_explicit(&seat->frame, memory_order_relaxed);
  atomic_store_explicit(&seat->thread, weft_thread_id(), memory_order_relaxed);
  atomic_store_explicit(&seat->frame, frame, memory_order_release);
}

WEFT_INLINE void weft_frame_leave(weft_frame *frame) {
  atomic_store_explicit(&frame->seat->frame, frame->outer, memory_order_release);
}

WEFT_INLINE bool weft_frame_is_current(const weft_frame *frame) {
  return atomic_load_explicit(&frame->seat->frame, memory_order_relaxed) == frame &&
         atomic_load_explicit(&frame->seat->thread, memory_order_relaxed) == weft_thread_id();
}

/* Says why a context cannot be used. */
WEFT_COLD weft_status weft_frame_refuse(weft_frame *frame);
/* Notes a failed call, with this thread's message. */
WEFT_COLD void weft_frame_reject(weft_frame *frame, weft_status status);

/* Whether a context may touch the world. */
WEFT_INLINE weft_status weft_frame_check(weft_frame *frame) {
  return WEFT_LIKELY(weft_frame_is_current(frame) && frame->role != WEFT_ROLE_DETACHED)
             ? WEFT_OK
             : weft_frame_refuse(frame);
}

/* Ends a context call that gave `status`. */
WEFT_INLINE weft_status weft_frame_answer(weft_frame *frame, weft_status status) {
  if (WEFT_UNLIKELY(status != WEFT_OK)) {
    weft_frame_reject(frame, status);
  }
  return status;
}

/* The failure of a body that returned `result`, or 0. Its text is then in the seat. */
WEFT_COLD int weft_frame_explain(weft_frame *frame, int result);
WEFT_INLINE int weft_frame_outcome(weft_frame *frame, int result) {
  return WEFT_LIKELY((result | (int)frame->context.status) == 0)
             ? 0
             : weft_frame_explain(frame, result);
}

const char *weft_frame_title(const weft_frame *frame);
/* The state of the present unit. */
weft_unit *weft_frame_unit(weft_frame *frame);
weft_status weft_frame_require_right(const weft_frame *frame, weft_type type, unsigned right);
weft_status weft_frame_require_entities(const weft_frame *frame);
/* Objects belong to the owner thread's script. */
weft_status weft_frame_require_objects(const weft_frame *frame, weft_type type);

/* Runs the body on all that the frame holds or can claim. Returns its failure, or 0. */
int weft_frame_drive(weft_frame *frame, weft_body_fn body);

/* The context calls. */
bool weft_call_next(weft_context *context);
const void *weft_call_read(weft_context *context, weft_type type, uint32_t *length);
void *weft_call_write(weft_context *context, weft_type type, uint32_t *length);
weft_status weft_call_swap(weft_context *context, weft_type first, weft_type second);
const void *weft_call_get(weft_context *context, weft_entity entity, weft_type type);
void *weft_call_mut(weft_context *context, weft_entity entity, weft_type type);
bool weft_call_has(weft_context *context, weft_entity entity, weft_type type);
bool weft_call_alive(weft_context *context, weft_entity entity);
weft_entity weft_call_parent(weft_context *context, weft_entity entity);
weft_entity weft_call_next_child(weft_context *context, weft_entity entity, weft_entity previous);
bool weft_call_neighbors(weft_context *context, const weft_query *query, weft_neighbors *walk);
weft_entity weft_call_spawn(weft_context *context, const weft_value *values, uint32_t count);
weft_status weft_call_destroy(weft_context *context, weft_entity entity);
weft_status weft_call_set(weft_context *context, weft_entity entity, const weft_value *value);
weft_status weft_call_remove(weft_context *context, weft_entity entity, weft_type type);
weft_status weft_call_set_parent(weft_context *context, weft_entity entity, weft_entity parent);
weft_status weft_call_emit(weft_context *context, weft_type event, const void *data);
weft_status weft_call_events(weft_context *context, weft_type event, weft_events *events);
weft_status weft_call_defer(weft_context *context, const char *name, const void *data);
weft_type weft_call_find(weft_context *context, const char *name);
const weft_layout *weft_call_layout(weft_context *context, const char *follow_up);
void *weft_call_plan(weft_context *context, uint32_t count);
weft_status weft_call_for_each(weft_context *context, const weft_for_each_desc *desc);

/* Whether a checkerboard body may read, or write, a cluster of a component that it writes. */
weft_status weft_check_reach(const weft_frame *frame, const weft_cluster *cluster, weft_type type,
                             bool writing);

/* What the frames of one for_each share. A helper finds all that it needs here, in a few adjacent
 * cache lines, since following pointers into another core's cache is most of a short loop's time.
 */
typedef struct weft_loop {
  _Alignas(WEFT_CACHE_LINE) weft_job job;
  const weft_for_each_desc *desc;
  weft_frame *caller;
  weft_body_fn body;
  bool pulls, nested, no_entities;
  weft_system *system;
  weft_context context; /* the caller's, with the loop's `user` and `index_count` */
  weft_rights rights;
  weft_range range;
  weft_order order; /* of item 0 */
  uint32_t depth;
  atomic_bool failed; /* relaxed: it only stops new items, and the join orders the rest */
  atomic_bool locked; /* guards the failure */
  uint32_t failed_item;
  char message[WEFT_MESSAGE_SIZE];
} weft_loop;

#endif
