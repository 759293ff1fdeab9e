/* Counts and times of a schedule's systems. */
#include "report/report.h"

static double mean_seconds(uint64_t nanoseconds, uint64_t count) {
  return count ? (double)nanoseconds / (double)count * 1e-9 : 0;
}

static double seconds_of(const weft_system *system) {
  return mean_seconds(system->timing.counts.nanoseconds, system->timing.counts.timed_runs);
}

uint64_t weft_system_entities(const weft_system *system) {
  uint64_t entities = system->timing.counts.entities;
  for (uint32_t t = 0; t < system->world->runtime->thread_count; t++) {
    entities += system->scratch.lanes[t].frame.entities;
  }
  return entities;
}

void weft_count_parallel(weft_runtime *runtime, int change) {
  if (!runtime->timed) {
    return;
  }
  weft_schedule *schedule = runtime->running;
  weft_mutex_lock(&schedule->lock);
  uint64_t now = weft_clock_nanoseconds();
  weft_schedule_timing *timing = &schedule->timing;
  timing->parallel += timing->parallel_sections > 0 ? now - timing->last_change : 0;
  timing->parallel_sections += change;
  timing->last_change = now;
  weft_mutex_unlock(&schedule->lock);
}

static void extend_path(weft_system *from, weft_system *to) {
  if (!to->timing.path_previous ||
      from->timing.path_seconds > to->timing.path_previous->timing.path_seconds) {
    to->timing.path_previous = from;
  }
}

/* Marks the step's longest chain and returns its length. Edges follow the schedule order. */
static double mark_critical_path(weft_system *const *systems, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    systems[i]->timing.path_previous = NULL;
    systems[i]->timing.critical = false;
  }
  weft_system *last = NULL;
  for (uint32_t i = 0; i < count; i++) {
    weft_system *system = systems[i];
    system->timing.path_seconds =
        seconds_of(system) +
        (system->timing.path_previous ? system->timing.path_previous->timing.path_seconds : 0);
    for (size_t s = 0; s < system->derived.successors.count; s++) {
      extend_path(system, system->derived.successors.items[s]);
    }
    if (system->derived.next_on_owner && !system->derived.parallel) {
      extend_path(system, system->derived.next_on_owner);
    }
    last = !last || system->timing.path_seconds >= last->timing.path_seconds ? system : last;
  }
  for (weft_system *system = last; system; system = system->timing.path_previous) {
    system->timing.critical = true;
  }
  return last ? last->timing.path_seconds : 0;
}

static weft_status require_result(weft_schedule *schedule, const void *result) {
  WEFT_TRY(weft_schedule_require_idle(schedule, "read the statistics"));
  return result ? weft_schedule_build(schedule)
                : WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the place for the statistics is NULL");
}

weft_status weft_schedule_measure(weft_schedule *schedule, bool every_tick) {
  WEFT_TRY(weft_schedule_require_idle(schedule, "change how a schedule is measured"));
  (schedule->replaces ? schedule->replaces : schedule)->timing.measure_all = every_tick;
  return WEFT_OK;
}

weft_status weft_schedule_get_stats(weft_schedule *schedule, weft_schedule_stats *stats) {
  WEFT_TRY(require_result(schedule, stats));
  const weft_program *program = &schedule->program;
  const weft_schedule_timing *timing = &schedule->timing;
  *stats = (weft_schedule_stats){.system_count =
                                     (uint32_t)(program->systems.count - program->observers.count),
                                 .ticks = schedule->state.tick,
                                 .timed_ticks = timing->ticks,
                                 .seconds = mean_seconds(timing->total, timing->ticks),
                                 .playback_seconds = mean_seconds(timing->playback, timing->ticks),
                                 .rebin_seconds = mean_seconds(timing->rebin, timing->ticks)};
  for (size_t i = 0; i < program->steps.count; i++) {
    const weft_step *step = &program->steps.items[i];
    stats->critical_seconds +=
        step->count ? mark_critical_path(program->order.items + step->first, step->count) : 0;
  }
  stats->serial_seconds =
      mean_seconds(timing->total - WEFT_MIN_OF(timing->parallel, timing->total), timing->ticks);
  return WEFT_OK;
}

static const weft_system *listed_system(const weft_program *program, size_t index) {
  if (index < program->order.count) {
    return program->order.items[index];
  }
  index -= program->order.count;
  for (size_t i = 0; i < program->systems.count; i++) {
    weft_system_kind kind = program->systems.items[i]->desc.kind;
    if (!weft_kind_is_ordered(kind) && !weft_kind_is_observer(kind) && index-- == 0) {
      return program->systems.items[i];
    }
  }
  return NULL;
}

weft_status weft_schedule_get_system_stats(weft_schedule *schedule, uint32_t index,
                                           weft_system_stats *stats) {
  WEFT_TRY(require_result(schedule, stats));
  const weft_program *program = &schedule->program;
  const weft_system *system = listed_system(program, index);
  if (!system) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the schedule has no system number %u", index);
  }
  const weft_counts *counts = &system->timing.counts;
  bool has_phase = program->phases.count > 0 && weft_kind_is_ordered(system->desc.kind);
  *stats = (weft_system_stats){
      .name = system->desc.name,
      .phase = has_phase ? program->phases.items[system->derived.phase] : "",
      .runs = counts->runs,
      .skips = counts->skips,
      .entities = weft_system_entities(system),
      .units = counts->units,
      .skipped_commands = counts->skipped_commands,
      .lost_events = counts->lost_events,
      .seconds = seconds_of(system),
      .busy_seconds = mean_seconds(counts->busy_nanoseconds, counts->timed_runs),
      .critical = system->timing.critical};
  stats->timed_runs = counts->timed_runs;
  stats->disabled = system->state.disabled;
  return WEFT_OK;
}

weft_status weft_schedule_get_thread_use(weft_schedule *schedule, uint32_t thread_index,
                                         double *share) {
  WEFT_TRY(require_result(schedule, share));
  if (thread_index >= schedule->world->runtime->thread_count) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the world has no thread %u", thread_index);
  }
  uint64_t total = schedule->timing.total;
  *share =
      total ? (double)WEFT_MIN_OF(schedule->timing.busy[thread_index], total) / (double)total : 0;
  return WEFT_OK;
}
