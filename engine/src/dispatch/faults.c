/* Collecting the failures of a run, and cancellation. */
#include "dispatch/faults.h"

#include <inttypes.h>
#include <stdio.h>

_Static_assert(sizeof(_Atomic int32_t) == sizeof(weft_token) && ATOMIC_INT_LOCK_FREE == 2,
               "a token is used as a lock-free atomic");

/* Relaxed, both: a token carries no data. */
void weft_token_cancel(weft_token *token) {
  if (token) {
    atomic_store_explicit((_Atomic int32_t *)&token->state, 1, memory_order_relaxed);
  }
}

bool weft_token_cancelled(const weft_token *token) {
  return token &&
         atomic_load_explicit((const _Atomic int32_t *)&token->state, memory_order_relaxed);
}

static const char *keep(weft_world *world, weft_noted_failure *noted, const char *text,
                        const char *fallback) {
  const char *copy = weft_arena_string(&world->memory, &noted->strings, text);
  return copy ? copy : fallback;
}

static bool comes_before(const weft_noted_failure *a, const weft_noted_failure *b) {
  return a->position != b->position ? a->position < b->position
                                    : a->failure.chunk_first < b->failure.chunk_first;
}

void weft_note_failure(weft_schedule *schedule, weft_system *system, int status,
                       const char *message, const char *traceback, int64_t unit) {
  weft_world *world = schedule->world;
  /* A for_each that is cut short by a stopping run gives this status. A body that returns it is no
   * second cause of the fault. */
  if (status == WEFT_ERROR_CANCELLED && weft_is_stopping(world->runtime)) {
    return;
  }
  atomic_store_explicit(&world->runtime->stopping, true, memory_order_relaxed);
  weft_mutex_lock(&schedule->lock);
  if (schedule->fault.failures.count < schedule->fault.failures.capacity) {
    bool ordered = system && weft_kind_is_ordered(system->desc.kind);
    weft_noted_failure noted = {
        .failure = {.status = status, .chunk_first = unit, .chunk_last = unit},
        .position = ordered ? system->derived.position + 1 : 0};
    noted.failure.system = keep(world, &noted, system ? system->desc.name : "", "");
    noted.failure.message = keep(world, &noted, message, "out of memory");
    noted.failure.traceback = keep(world, &noted, traceback, "");
    size_t at = schedule->fault.failures.count++;
    for (; at > 0 && comes_before(&noted, &schedule->fault.failures.items[at - 1]); at--) {
      schedule->fault.failures.items[at] = schedule->fault.failures.items[at - 1];
    }
    schedule->fault.failures.items[at] = noted;
  }
  weft_mutex_unlock(&schedule->lock);
}

bool weft_note_status(weft_schedule *schedule, weft_system *system, weft_status status) {
  /* WEFT_ERROR_FAULT means that a called body failed, and that failure is noted already. */
  if (status != WEFT_OK && status != WEFT_ERROR_FAULT) {
    weft_note_failure(schedule, system, (int)status, weft_last_error(), "", -1);
  }
  return status == WEFT_OK;
}

weft_status weft_conclude_fault(weft_schedule *schedule, bool cancelled) {
  schedule->fault.faulted = true;
  schedule->fault.cancelled = cancelled;
  if (schedule->fault.failures.count == 0) {
    return WEFT_FAIL(WEFT_ERROR_CANCELLED, "the run was cancelled");
  }
  const weft_failure *first = &schedule->fault.failures.items[0].failure;
  char unit[48] = "";
  char more[48] = "";
  if (first->chunk_first >= 0) {
    (void)snprintf(unit, sizeof unit, " in chunk %" PRId64, first->chunk_first);
  }
  if (schedule->fault.failures.count > 1) {
    (void)snprintf(more, sizeof more, " (and %zu more)", schedule->fault.failures.count - 1);
  }
  if (!*first->system) {
    return WEFT_FAIL(WEFT_ERROR_FAULT, "the run failed%s: %s", more, first->message);
  }
  return WEFT_FAIL(WEFT_ERROR_FAULT, "system \"%s\" failed%s%s: %s", first->system, unit, more,
                   first->message);
}

bool weft_schedule_faulted(const weft_schedule *schedule) {
  return schedule && schedule->fault.faulted;
}

bool weft_schedule_cancelled(const weft_schedule *schedule) {
  return schedule && schedule->fault.cancelled;
}

const weft_failure *weft_schedule_failure(const weft_schedule *schedule, uint32_t index) {
  return schedule && schedule->fault.faulted && index < schedule->fault.failures.count
             ? &schedule->fault.failures.items[index].failure
             : NULL;
}

weft_status weft_schedule_reset(weft_schedule *schedule) {
  WEFT_TRY(weft_schedule_require_idle(schedule, "reset a schedule"));
  weft_clear_failures(schedule);
  return WEFT_OK;
}
