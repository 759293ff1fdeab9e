/* Dormancy is decided once, at the start of a tick, so that systems that run together cannot see
 * each other wake a cluster. */
#include "dispatch/execute.h"

static void count_quiet_ticks(weft_schedule *schedule, uint64_t now) {
  const weft_world *world = schedule->world;
  weft_dormancy dormancy = schedule->program.dormancy;
  /* The heartbeat wakes cluster i when tick + i is a multiple of it, which spreads them out. */
  uint32_t phase = dormancy.heartbeat ? (uint32_t)(schedule->state.tick % dormancy.heartbeat) : 0;
  for (size_t index = 1; index < world->state.clusters.count; index++) {
    weft_sleeper *sleeper = &schedule->state.sleepers.items[index];
    bool beats = ++phase == dormancy.heartbeat;
    phase = beats ? 0 : phase;
    bool changed = atomic_load_explicit(&world->state.tracks.items[index].active,
                                        memory_order_relaxed) >= schedule->state.sleep_clock;
    sleeper->quiet_ticks = changed ? 0 : sleeper->quiet_ticks + (sleeper->quiet_ticks < UINT32_MAX);
    bool quiet = sleeper->quiet_ticks >= dormancy.after;
    sleeper->asleep = quiet && !beats;
    if (changed || (quiet && beats)) {
      sleeper->woke = now;
    }
  }
}

/* A system with `cell_amortize` visits a cluster only every few ticks. This keeps a cluster
 * awake until the system has had a turn at it, so that it cannot wake and fall asleep again
 * unseen. */
static weft_status wait_for_turn(weft_schedule *schedule, weft_system *system) {
  weft_world *world = schedule->world;
  if (system->derived.query.seen < world->state.archetypes.count) {
    system->scratch.plan.version = 0; /* it points into the matches, which are about to move */
    WEFT_TRY(weft_query_refresh(world, &system->derived.query));
  }
  if (!WEFT_EXTEND(&world->memory, system->state.visits, world->state.clusters.count)) {
    return WEFT_NO_MEMORY();
  }
  for (size_t m = 0; m < system->derived.query.matches.count; m++) {
    const weft_archetype *archetype = system->derived.query.matches.items[m];
    for (size_t c = 0; c < archetype->clusters.count; c++) {
      const weft_cluster *cluster = archetype->clusters.items[c];
      weft_sleeper *sleeper = &schedule->state.sleepers.items[cluster->index];
      if (system->state.visits.items[cluster->index] < sleeper->woke &&
          (system->desc.tiers >> weft_cell_tier(&world->state.grid, cluster->cell) & 1)) {
        sleeper->asleep = false;
      }
    }
  }
  return WEFT_OK;
}

weft_status weft_dormancy_update(weft_schedule *schedule) {
  weft_world *world = schedule->world;
  if (!WEFT_EXTEND(&world->memory, schedule->state.sleepers, world->state.clusters.count)) {
    return WEFT_NO_MEMORY();
  }
  count_quiet_ticks(schedule, ++world->state.clock);
  schedule->state.sleep_clock = world->state.clock;
  for (size_t i = 0; i < schedule->program.order.count; i++) {
    weft_system *system = schedule->program.order.items[i];
    if (system->derived.sleeps && system->desc.cell_amortize && !system->state.disabled) {
      WEFT_TRY(wait_for_turn(schedule, system));
    }
  }
  return WEFT_OK;
}
