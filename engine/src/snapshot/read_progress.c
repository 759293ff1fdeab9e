/* Decoding how far the schedules of a save had come, and what change tracking knew. */
#include "snapshot/input.h"

/* In bytes. */
enum {
  SMALLEST_NAME = 5,
  SMALLEST_CALL = 9,
  CURSOR_SIZE = 12,
  SLEEPER_SIZE = 16,
  SMALLEST_WATCH = 25,
  SMALLEST_SCHEDULE = 28,
  SMALLEST_SYSTEM = 33
};

/* An observer without a name gets one from its component's. */
enum { LONGEST_SYSTEM_NAME = 255 };

#define PUSH(in, array, item)                                                                      \
  weft_expect_memory(in, WEFT_PUSH((in)->decoder->snapshot->memory, array, item))

static weft_saved_state *state_of(const weft_input *in) {
  return &in->decoder->snapshot->state;
}

static weft_saved_cursor get_cursor(weft_input *in) {
  weft_saved_cursor cursor = {.type = weft_get_type(in, WEFT_KINDS_EVENT)};
  cursor.position = weft_get_u64(in);
  weft_expect(in,
              cursor.position <= weft_values_end(&state_of(in)->types.items[cursor.type].values),
              "a cursor is past the last event");
  return cursor;
}

static void get_system(weft_input *in) {
  weft_saved_state *saved = state_of(in);
  weft_saved_system system = {.cursors.first = saved->cursors.count,
                              .recent_dt.first = saved->recent_dt.count};
  weft_get_name(in, LONGEST_SYSTEM_NAME, &system.name);
  system.ordered = weft_get_flag(in);
  system.disabled = weft_get_flag(in);
  system.started = weft_get_flag(in);
  system.executions = weft_get_counter(in);
  system.cursors.count = weft_get_count(in, CURSOR_SIZE);
  for (size_t i = 0; i < system.cursors.count && weft_input_ok(in); i++) {
    PUSH(in, saved->cursors, get_cursor(in));
  }
  system.recent_dt.count = weft_get_at_most(in, WEFT_MAX_AMORTIZE, "a system has too many turns");
  for (size_t i = 0; i < system.recent_dt.count && weft_input_ok(in); i++) {
    PUSH(in, saved->recent_dt, weft_get_finite(in));
  }
  PUSH(in, saved->systems, system);
}

static void get_call(weft_input *in) {
  weft_memory *memory = in->decoder->snapshot->memory;
  weft_saved_state *saved = state_of(in);
  weft_saved_call call = {.value = saved->call_values.count};
  weft_get_name(in, LONGEST_SYSTEM_NAME, &call.follow_up);
  if (!weft_expect_memory(in, WEFT_RESERVE_MORE(memory, saved->calls, 1))) {
    return;
  }
  call.layout = weft_get_flag(in) ? weft_get_layout(in) : NULL;
  saved->calls.items[saved->calls.count++] = call;
  weft_expect(in, !call.layout || !call.layout->owns_memory, "a call has a string or a list");
  const char *value = call.layout ? weft_get_values(in, call.layout, 1) : NULL;
  weft_expect_memory(in,
                     !value || WEFT_APPEND(memory, saved->call_values, value, call.layout->size));
}

static void get_schedule(weft_input *in) {
  weft_saved_state *saved = state_of(in);
  weft_saved_schedule schedule = {.tick = weft_get_counter(in),
                                  .startups.first = saved->startups.count,
                                  .calls.first = saved->calls.count,
                                  .systems.first = saved->systems.count};
  schedule.dt = weft_get_finite(in);
  schedule.startups.count = weft_get_count(in, SMALLEST_NAME);
  weft_saved_name name;
  for (size_t i = 0; i < schedule.startups.count && weft_get_name(in, LONGEST_SYSTEM_NAME, &name);
       i++) {
    PUSH(in, saved->startups, name);
  }
  schedule.calls.count = weft_get_count(in, SMALLEST_CALL);
  for (size_t i = 0; i < schedule.calls.count && weft_input_ok(in); i++) {
    get_call(in);
  }
  schedule.systems.count = weft_get_count(in, SMALLEST_SYSTEM);
  weft_expect(in, schedule.systems.count <= WEFT_MAX_SYSTEMS + 1, "it has too many systems");
  for (size_t i = 0; i < schedule.systems.count && weft_input_ok(in); i++) {
    get_system(in);
  }
  PUSH(in, saved->schedules, schedule);
}

void weft_decode_progress(weft_input *in) {
  weft_saved_state *saved = state_of(in);
  saved->seed = weft_get_u64(in);
  saved->random = weft_get_u64(in);
  for (uint32_t left = weft_get_count(in, CURSOR_SIZE); left > 0 && weft_input_ok(in); left--) {
    PUSH(in, saved->readers, get_cursor(in));
  }
  get_system(in);
  for (uint32_t left = weft_get_count(in, SMALLEST_SCHEDULE); left > 0 && weft_input_ok(in);
       left--) {
    get_schedule(in);
  }
}

static void get_stamps(weft_input *in) {
  weft_saved_state *saved = state_of(in);
  weft_expect_memory(
      in, WEFT_EXTEND(in->decoder->snapshot->memory, saved->stamps, saved->columns.count));
  for (size_t index = 1; index < saved->cluster_count && weft_input_ok(in); index++) {
    weft_saved_cluster *cluster = &saved->clusters.items[index];
    cluster->arrival = weft_get_u64(in);
    cluster->active = weft_get_u64(in);
    size_t columns =
        cluster->count > 0 ? weft_saved_archetype_of(saved, cluster)->columns.count : 0;
    for (size_t column = 0; column < columns; column++) {
      weft_stamp *stamp = &saved->stamps.items[cluster->ids + 1 + column];
      stamp->latest = weft_get_u64(in);
      stamp->by_other = weft_get_u64(in);
      stamp->writer = weft_get_u32(in);
    }
  }
}

static void get_watch(weft_input *in) {
  weft_saved_state *saved = state_of(in);
  weft_watch watch = {.entity = weft_get_u64(in)};
  watch.type = weft_get_type(in, WEFT_KINDS_DATA);
  watch.author.id = weft_get_u32(in);
  watch.author.stamp = weft_get_u64(in);
  const weft_layout *layout = saved->types.items[watch.type].layout;
  const void *row = NULL;
  weft_digest digest = {.rows = 1};
  if (layout && layout->owns_memory) {
    digest.hash = weft_get_u64(in);
    watch.size = sizeof digest;
    row = &digest;
  } else if (layout) {
    watch.size = layout->size;
    row = weft_get_values(in, layout, 1);
  }
  size_t offset = saved->watches.count;
  if (row && weft_expect_memory(in, WEFT_EXTEND(in->decoder->snapshot->memory, saved->watches,
                                                offset + weft_watch_size(&watch)))) {
    memcpy(saved->watches.items + offset, &watch, sizeof watch);
    memcpy(saved->watches.items + offset + sizeof watch, row, watch.size);
  }
}

static size_t get_cluster_count(weft_input *in, size_t item_size) {
  size_t count = weft_get_count(in, item_size);
  return weft_expect(in, count <= state_of(in)->cluster_count, "a table of clusters is too long")
             ? count
             : 0;
}

static void get_sleepers(weft_input *in, weft_saved_schedule *schedule) {
  weft_saved_state *saved = state_of(in);
  schedule->sleep_clock = weft_get_u64(in);
  schedule->sleepers = (weft_slice){saved->sleepers.count, get_cluster_count(in, SLEEPER_SIZE)};
  for (size_t i = 0; i < schedule->sleepers.count && weft_input_ok(in); i++) {
    weft_sleeper sleeper = {.woke = weft_get_u64(in)};
    sleeper.quiet_ticks = weft_get_u32(in);
    sleeper.asleep = weft_get_flag(in);
    PUSH(in, saved->sleepers, sleeper);
  }
}

void weft_decode_books(weft_input *books) {
  weft_saved_state *saved = state_of(books);
  saved->clock = books->decoder->has_books ? weft_get_counter(books) : 1;
  weft_expect(books, saved->clock > 0, "the clock has not started");
  saved->tracking = books->decoder->has_books && weft_get_flag(books);
  if (!saved->tracking) {
    return;
  }
  get_stamps(books);
  for (uint32_t left = weft_get_count(books, SMALLEST_WATCH); left > 0 && weft_input_ok(books);
       left--) {
    get_watch(books);
  }
  for (size_t s = 0; s < saved->systems.count; s++) {
    weft_saved_system *system = &saved->systems.items[s];
    system->id = weft_get_u32(books);
    system->visits = (weft_slice){saved->visits.count, get_cluster_count(books, sizeof(uint64_t))};
    for (size_t i = 0; i < system->visits.count && weft_input_ok(books); i++) {
      PUSH(books, saved->visits, weft_get_u64(books));
    }
  }
  for (size_t s = 0; s < saved->schedules.count; s++) {
    get_sleepers(books, &saved->schedules.items[s]);
  }
}
