/* A frame is the engine's side of a context: one thread's stay in a body or hook.
 *
 * Invariants:
 * - Each thread has one present frame, and a context is valid only while its frame is that.
 *   Frames of for_each loops and observers stack on top of the one that caused them.
 * - A frame stays at its address for as long as its system, so a context that is kept too long
 *   is refused and does not dangle.
 *
 * Moving to the next unit only sets the public fields. What a unit needs for effects and random
 * numbers is derived when its body first asks, so a body that does not ask pays nothing. */
#ifndef WEFT_RUNTIME_FRAME_H
#define WEFT_RUNTIME_FRAME_H

#include "runtime/runtime.h"

typedef enum weft_role {
  WEFT_ROLE_SHOULD_RUN,
  WEFT_ROLE_PREPARE,
  WEFT_ROLE_BODY,
  WEFT_ROLE_ITEM,    /* of a for_each whose items are units */
  WEFT_ROLE_NESTED,  /* of a for_each inside a parallel body, whose unit it is part of */
  WEFT_ROLE_DETACHED /* of a for_each on a thread that is not the world's */
} weft_role;

/* Where an effect goes among those of its system: they are sorted by `major`, then `minor`.
 * `major` is 0 for the hooks and 1 more than the unit's number for the body. `minor` is 0 until
 * the unit starts a for_each. The loop's items then get the next minors, one each, and the unit
 * goes on after those. So its effects before the loop, the items' and its effects after the loop
 * stay in that order. */
typedef struct weft_order {
  uint64_t minor;
  uint32_t major;
  bool is_item;
} weft_order;

typedef struct weft_unit {
  uint64_t serial; /* 1 more than the `major` that the rest was derived for; 0 for none */
  weft_order order;
  uint64_t random;
  uint32_t tag;    /* in its provisional ids */
  uint32_t spawns; /* so far */
} weft_unit;

/* A cluster that a query system visits. */
typedef struct weft_entry {
  weft_cluster *cluster;
  const uint16_t *column_indices;
  uint32_t unit;
  uint16_t first, count; /* of its rows; a count of 0 means all */
} weft_entry;

static inline weft_row_range weft_entry_rows(const weft_entry *entry) {
  return (weft_row_range){entry->cluster, entry->first,
                          entry->count ? entry->count : entry->cluster->count};
}

struct weft_frame {
  weft_context context;
  weft_per_thread *per_thread;
  weft_system *system;
  const weft_rights *rights; /* NULL in an exclusive body */
  const weft_entry *entries; /* NULL if its units are plain numbers */
  uint32_t next, stop;       /* what is left of the claim: entries, or numbers */
  const weft_range *range;   /* NULL if there is nothing more to claim */
  const weft_entry *entry;   /* the present one */
  weft_frame *outer;         /* which this one interrupts on its thread */
  weft_role role;
  bool parallel, pulls;
  bool no_entities;  /* it is part of a chunked system */
  bool has_surveyed; /* the drift, which cannot change during its stay */
  bool holds;        /* positions, for writing */
  bool joins;        /* short clusters; see dispatch/regroup.h */
  bool has_message;  /* the thread holds the text of its failure */
  /* The owner stops between claims when work is waiting that only it can do. */
  bool yields, yielded;
  uint32_t joined;   /* entries, from the present one, whose rows the batch has copies of */
  uint32_t emptied;  /* see weft_range_claim */
  uint32_t cell;     /* that the context shows */
  uint64_t entities; /* visited in all its executions, for the statistics */
  weft_unit unit;
  weft_frame *unit_frame;             /* itself, unless it is nested */
  struct weft_loop *loop;             /* of a for_each */
  struct weft_loop_batch *loop_batch; /* of one over a query */
};

void weft_frame_init(weft_frame *frame, weft_world *world, uint32_t thread);

WEFT_INLINE void weft_frame_enter(weft_frame *frame) {
  weft_per_thread *per_thread = frame->per_thread;
  frame->context.status = WEFT_OK;
  frame->has_surveyed = frame->has_message = false;
  frame->unit.serial = 0;
  frame->outer = atomic_load_explicit(&per_thread->frame, memory_order_relaxed);
  WEFT_ASSERT(frame->outer != frame);
  atomic_store_explicit(&per_thread->thread, weft_thread_id(), memory_order_relaxed);
  atomic_store_explicit(&per_thread->frame, frame, memory_order_release);
}

WEFT_INLINE void weft_frame_leave(weft_frame *frame) {
  WEFT_ASSERT(atomic_load_explicit(&frame->per_thread->frame, memory_order_relaxed) == frame);
  atomic_store_explicit(&frame->per_thread->frame, frame->outer, memory_order_release);
}

/* For positions that the present unit gets for writing. While a parallel body writes them, no
 * search measures them. */
static inline void weft_frame_hold(weft_frame *frame, const weft_cluster *cluster) {
  if (!frame->parallel && (frame->rights || frame->entries)) {
    weft_hold_positions(frame->context.world, frame, cluster);
    frame->holds = true;
  }
}

static inline void weft_frame_release(weft_frame *frame) {
  if (WEFT_UNLIKELY(frame->holds)) {
    weft_release_positions(frame->context.world, frame);
    frame->holds = false;
  }
}

/* Where the rows that it hands out for writing are watched. An exclusive body's rows can move
 * before it returns, as the owner's do. */
static inline weft_bytes *weft_frame_log(const weft_frame *frame) {
  return frame->rights ? &frame->per_thread->watches : &frame->context.world->state.watches;
}

WEFT_INLINE bool weft_frame_is_current(const weft_frame *frame) {
  return atomic_load_explicit(&frame->per_thread->frame, memory_order_relaxed) == frame &&
         atomic_load_explicit(&frame->per_thread->thread, memory_order_relaxed) == weft_thread_id();
}

/* Says why a context cannot be used. */
WEFT_COLD weft_status weft_frame_refuse(weft_frame *frame);
/* Notes a failed call, with this thread's message. */
WEFT_COLD void weft_frame_reject(weft_frame *frame, weft_status status);

/* Keeps the text of the body's failure in the thread's state. `traceback` may be NULL. */
void weft_frame_keep_text(weft_frame *frame, const char *message, const char *traceback);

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

/* The failure of a body that returned `result`, or 0. The thread's state then has its text. */
WEFT_COLD int weft_frame_explain(weft_frame *frame, int result);
WEFT_INLINE int weft_frame_outcome(weft_frame *frame, int result) {
  return WEFT_LIKELY((result | (int)frame->context.status) == 0)
             ? 0
             : weft_frame_explain(frame, result);
}

#endif
