/* What every execution of a system must do around its body. There are three ways to execute one,
 * all in execute.c, and a for_each between runs is much like the third. Each is put together
 * from these parts, so a new duty is added once, here.
 *
 * A stay is one thread's time in a body or in the hooks. Between weft_stay_begin and
 * weft_stay_end the frame is that thread's present one, which is what makes its context valid. */
#ifndef WEFT_DISPATCH_BOOKKEEPING_H
#define WEFT_DISPATCH_BOOKKEEPING_H

#include "dispatch/effects.h"
#include "schedule/schedule.h"

/* The system's frame for that thread, showing the present tick. */
WEFT_INLINE weft_frame *weft_system_frame(weft_system *system, uint32_t thread) {
  weft_frame *frame = &system->scratch.lanes[thread].frame;
  frame->context.dt = system->schedule->state.dt;
  frame->context.amortized_dt = system->schedule->state.dt;
  frame->context.tick = system->schedule->state.tick;
  return frame;
}

static inline void weft_frame_set_role(weft_frame *frame, weft_role role) {
  const weft_system *system = frame->system;
  bool is_body = role == WEFT_ROLE_BODY;
  frame->role = role;
  frame->parallel = is_body && system->derived.parallel;
  frame->pulls = is_body && system->desc.pull;
  frame->no_entities = is_body && system->desc.kind == WEFT_SYSTEM_CHUNKED;
  frame->context.user =
      !is_body && system->desc.hook_user ? system->desc.hook_user : system->desc.user;
  frame->context.bound = system->scratch.bound;
}

/* What must be put back when a stay ends. */
typedef struct weft_stay {
  bool on_owner;
  const weft_rights *rights;
  uint32_t writer, open_iterators;
} weft_stay;

/* With `on_owner` the body may also call the world itself, within the system's rights, and its
 * direct changes count as the system's. */
WEFT_INLINE weft_stay weft_stay_begin(weft_frame *frame, bool on_owner) {
  weft_frame_enter(frame);
  if (!on_owner) {
    return (weft_stay){0};
  }
  WEFT_ASSERT(weft_is_owner(frame->context.world));
  weft_world_access *access = &frame->context.world->access;
  weft_stay stay = {true, access->rights, access->writer, access->open_iterators};
  access->rights = &frame->system->derived.rights;
  access->writer = frame->system->state.id;
  return stay;
}

/* Fails the body for an iterator that it did not end. */
WEFT_COLD int weft_stay_refuse_iterator(weft_frame *frame);
/* Stops the run, if there is one, with the text that the frame's thread has kept. */
WEFT_COLD void weft_stay_fail(weft_frame *frame, int failure);

/* Takes the body's failure, or 0, and returns the stay's. */
WEFT_INLINE int weft_stay_end(weft_frame *frame, weft_stay stay, int failure) {
  if (stay.on_owner) {
    weft_world_access *access = &frame->context.world->access;
    access->rights = stay.rights;
    access->writer = stay.writer;
    if (WEFT_UNLIKELY(access->open_iterators > stay.open_iterators) && !failure) {
      failure = weft_stay_refuse_iterator(frame);
    }
  }
  if (WEFT_UNLIKELY(frame->per_thread->watches.count > 0)) {
    weft_watch_settle(frame->context.world, &frame->per_thread->watches);
  }
  weft_frame_release(frame);
  weft_frame_leave(frame);
  if (WEFT_UNLIKELY(failure)) {
    weft_stay_fail(frame, failure);
  }
  return failure;
}

WEFT_INLINE void weft_execution_count(weft_system *system) {
  system->state.executions++;
  system->timing.counts.runs++;
  system->timing.counts.units += system->scratch.unit_count;
}

/* For a system in the DAG that has effects: publishes its events, and leaves its commands for the
 * next playback. */
void weft_execution_publish(weft_system *system);
/* For any other: publishes its events and plays its commands now, unless `status` is a failure or
 * the run is stopping. Then they are dropped. */
weft_status weft_execution_apply(weft_system *system, weft_status status);

/* Ends a call that gave `status`, of a system that is outside the DAG. It counts even if it failed,
 * so that the next call draws other random numbers. */
WEFT_INLINE weft_status weft_execution_end_call(weft_system *system, weft_status status) {
  if (system->state.cursors.count > 0) {
    weft_cursors_close(system, status == WEFT_OK);
  }
  weft_execution_count(system);
  return weft_has_effects(system) ? weft_execution_apply(system, status) : status;
}

WEFT_INLINE void weft_timing_begin(weft_system *system) {
  system->scratch.measured = system->world->runtime->timed;
  system->scratch.began = system->scratch.measured ? weft_clock_nanoseconds() : 0;
}

/* These two are for an execution that is `measured`. The first adds a thread's time up to now. */
void weft_timing_add(weft_system *system, uint32_t thread, uint64_t since);
void weft_timing_end(weft_system *system, bool ran);

#endif
