#include "dispatch/bookkeeping.h"

#include "dispatch/faults.h"
#include "dispatch/provisional.h"
#include "dispatch/sharing.h"
#include "report/report.h"

int weft_stay_refuse_iterator(weft_frame *frame) {
  weft_frame_reject(frame, WEFT_FAIL(WEFT_ERROR_STATE, "the body left a query iterator open"));
  return weft_frame_outcome(frame, 0);
}

void weft_stay_fail(weft_frame *frame, int failure) {
  weft_system *system = frame->system;
  weft_schedule *running = system->world->runtime->running;
  bool has_units = frame->role == WEFT_ROLE_BODY && (system->desc.kind == WEFT_SYSTEM_QUERY ||
                                                     system->desc.kind == WEFT_SYSTEM_CHUNKED);
  if (running) {
    weft_note_failure(running, system, failure, frame->per_thread->message,
                      frame->per_thread->traceback, has_units ? (int64_t)frame->context.index : -1);
  }
}

void weft_execution_publish(weft_system *system) {
  unsigned effects = atomic_load_explicit(&system->scratch.effects, memory_order_relaxed);
  if (effects & 1 << WEFT_SPAWNERS) {
    weft_note_status(system->schedule, system, weft_row_refs_find(system));
  }
  if (effects & 1 << WEFT_EVENTS) {
    weft_note_status(system->schedule, system, weft_events_publish(system));
  }
  if (effects & 1 << WEFT_COMMANDS) {
    atomic_store_explicit(&system->world->runtime->has_commands, true, memory_order_relaxed);
  }
}

weft_status weft_execution_apply(weft_system *system, weft_status status) {
  if (status == WEFT_OK && !weft_is_stopping(system->world->runtime)) {
    status = weft_events_publish(system);
    status = status == WEFT_OK ? weft_commands_play(system) : status;
  }
  weft_effects_drop(system);
  return status;
}

void weft_timing_add(weft_system *system, uint32_t thread, uint64_t since) {
  weft_runtime *runtime = system->world->runtime;
  uint64_t now = weft_clock_nanoseconds();
  system->scratch.lanes[thread].busy += now - since;
  /* For the thread, an observer's time is already part of the body or playback that caused it. */
  if (runtime->timed && !weft_kind_is_observer(system->desc.kind)) {
    runtime->per_thread[thread].busy += now - since;
    weft_trace_span(system->world, thread, system->desc.name, since, now);
  }
}

void weft_timing_end(weft_system *system, bool ran) {
  const weft_runtime *runtime = system->world->runtime;
  uint64_t busy = 0;
  for (uint32_t i = 0; i < runtime->thread_count; i++) {
    busy += system->scratch.lanes[i].busy;
    system->scratch.lanes[i].busy = 0;
  }
  if (ran) {
    weft_system_note_cost(system, busy);
  }
  if (runtime->timed) {
    weft_counts *counts = &system->timing.counts;
    counts->nanoseconds += weft_clock_nanoseconds() - system->scratch.began;
    counts->busy_nanoseconds += busy;
    counts->timed_runs++;
  }
}
