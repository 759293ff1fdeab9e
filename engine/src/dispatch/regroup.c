/* Choosing whether an execution's clusters are split or joined. */
#include "dispatch/regroup.h"

#include "dispatch/execute.h"
#include "dispatch/faults.h"
#include "dispatch/sharing.h"

enum { SAMPLES = 16, FEWEST_TO_JOIN = 16, MOST_MEAN_ROWS = 6, UNITS_PER_THREAD = 4 };

/* Judged by a sample. Only neighbours of one archetype can be joined. */
static bool has_short_clusters(const weft_system *system) {
  size_t count = system->scratch.unit_count;
  if (count < FEWEST_TO_JOIN) {
    return false;
  }
  uint32_t rows = 0;
  for (size_t i = 0; i < SAMPLES; i++) {
    const weft_entry *entry = &system->scratch.plan.entries[i * (count - 1) / SAMPLES];
    bool can_join = entry[0].column_indices == entry[1].column_indices;
    rows += can_join ? WEFT_MIN_OF(entry->cluster->count, WEFT_SHORT_CLUSTER) : WEFT_SHORT_CLUSTER;
  }
  return rows <= SAMPLES * MOST_MEAN_ROWS;
}

static bool has_few_heavy_clusters(const weft_system *system) {
  const weft_runtime *runtime = system->world->runtime;
  return runtime->thread_count > 1 && system->scratch.unit_count > 0 &&
         system->scratch.unit_count < UNITS_PER_THREAD * runtime->thread_count &&
         (runtime->share_always || weft_system_is_heavy(system));
}

static uint32_t ask_body(weft_system *system, uint32_t thread) {
  weft_frame *frame = weft_system_frame(system, thread);
  weft_frame_set_role(frame, WEFT_ROLE_BODY);
  weft_stay stay = weft_stay_begin(frame, false);
  uint32_t flags = system->desc.traits.regrouping(&frame->context);
  weft_stay_end(frame, stay, 0);
  return flags;
}

void weft_regroup_begin(weft_system *system, uint32_t thread) {
  weft_system_scratch *scratch = &system->scratch;
  if (system->desc.batch_size > 0) {
    scratch->grouping = WEFT_GROUPING_CUT;
    weft_pieces_open(system);
    return;
  }
  bool joins = has_short_clusters(system) && weft_may_join(system);
  bool splits = has_few_heavy_clusters(system);
  scratch->reconsiders = joins || splits;
  scratch->measured |= system->timing.heavy_runs > 0;
  /* Asking may cost as much as a warm-up. */
  uint32_t allowed =
      (joins || splits) && !weft_system_is_warming(system) ? ask_body(system, thread) : 0;
  if (joins && (allowed & WEFT_MAY_JOIN)) {
    scratch->grouping = WEFT_GROUPING_JOINED;
    scratch->joins_ids = !(allowed & WEFT_IGNORES_IDS);
  } else if (splits && (allowed & WEFT_MAY_SPLIT)) {
    weft_plan_split(system);
  }
}

void weft_regroup_end(weft_system *system, uint32_t thread) {
  weft_system_scratch *scratch = &system->scratch;
  weft_runtime *runtime = system->world->runtime;
  bool failed = atomic_exchange_explicit(&scratch->piece_failed, false, memory_order_relaxed);
  if (scratch->grouping == WEFT_GROUPING_SPLIT) {
    weft_plan_unsplit(system, failed || weft_is_stopping(runtime));
  }
  weft_watch_settle(system->world, &scratch->plan.watches);
  if (failed) {
    scratch->wave = 0;
    weft_system_work(system, thread, NULL, false);
    if (!weft_is_stopping(runtime)) {
      weft_note_status(system->schedule, system, weft_unrepeated_failure());
    }
  }
}
