#include "dispatch/effects.h"

#include "base/hash.h"
#include "dispatch/loop.h"
#include "dispatch/provisional.h"
#include "schedule/schedule.h"
#include "storage/events.h"

weft_unit *weft_frame_unit(weft_frame *frame) {
  frame = frame->unit_frame;
  weft_unit *unit = &frame->unit;
  uint32_t major = weft_frame_major(frame);
  if (WEFT_LIKELY(unit->serial == major + UINT64_C(1))) {
    return unit;
  }
  *unit = (weft_unit){.serial = major + UINT64_C(1), .order = {.major = major}};
  if (frame->loop) {
    unit->order = frame->loop->order;
    unit->order.minor += frame->context.index;
  }
  const weft_system *system = frame->system;
  if (frame->entry && system->scratch.grouping == WEFT_GROUPING_SPLIT) {
    unit->order.minor = frame->entry->first;
  }
  uint64_t key = system ? system->derived.key : frame->context.world->state.seed;
  /* A system outside the DAG can be called many times in a tick. Its count of calls goes into the
   * key, so that each call draws other numbers. */
  bool counted = system && !weft_kind_is_ordered(system->desc.kind);
  key = weft_hash_word(key, frame->context.tick + (counted ? system->state.executions << 32 : 0));
  unit->random = weft_hash_word(key + unit->order.major * WEFT_GOLDEN, unit->order.minor);
  unit->tag = (uint32_t)(key + unit->order.major + unit->order.minor * 1021) & WEFT_TAG_MASK;
  return unit;
}

static bool is_before(const weft_order *a, const weft_order *b) {
  return a->major != b->major ? a->major < b->major : a->minor < b->minor;
}

weft_bytes *weft_effect_open(weft_frame *frame, weft_effect effect) {
  weft_system *system = frame->system;
  const weft_unit *unit = weft_frame_unit(frame);
  uint32_t thread = frame->context.thread_index;
  weft_stream *stream = &system->scratch.lanes[thread].streams[effect];
  if (stream->segments.count == 0) {
    atomic_fetch_or_explicit(&system->scratch.effects, (unsigned char)(1U << effect),
                             memory_order_relaxed);
  } else {
    const weft_order *last = &stream->segments.items[stream->segments.count - 1].order;
    /* A unit keeps its one private copy across a for_each, whose items have none. */
    if (last->major == unit->order.major &&
        (last->minor == unit->order.minor || effect == WEFT_REDUCTIONS)) {
      return &stream->bytes;
    }
  }
  weft_segment segment = {unit->order, stream->bytes.count, 0, thread, unit->tag};
  return WEFT_PUSH(&system->world->memory, stream->segments, segment) ? &stream->bytes : NULL;
}

static size_t run_end(const weft_segment *segments, size_t first, size_t count) {
  size_t end = WEFT_MIN_OF(first + 1, count);
  while (end < count && !is_before(&segments[end].order, &segments[end - 1].order)) {
    end++;
  }
  return end;
}

/* Merges neighbouring sorted runs, of which each thread leaves a few. Returns how many remain. */
static size_t merge_pass(const weft_segment *from, weft_segment *to, size_t count) {
  size_t runs = 0;
  for (size_t first = 0; first < count; runs++) {
    size_t middle = run_end(from, first, count);
    size_t end = run_end(from, middle, count);
    for (size_t left = first, right = middle; first < end; first++) {
      bool from_right =
          left == middle || (right < end && is_before(&from[right].order, &from[left].order));
      to[first] = from[from_right ? right++ : left++];
    }
  }
  return runs;
}

weft_status weft_effects_merge(weft_system *system, weft_effect effect) {
  weft_memory *memory = &system->world->memory;
  size_t count = 0;
  for (uint32_t t = 0; t < system->world->runtime->thread_count; t++) {
    const weft_stream *stream = &system->scratch.lanes[t].streams[effect];
    if (!WEFT_RESERVE(memory, system->scratch.merged, count + stream->segments.count) ||
        !WEFT_RESERVE(memory, system->scratch.merge_space, count + stream->segments.count)) {
      return WEFT_NO_MEMORY();
    }
    for (size_t i = 0; i < stream->segments.count; i++, count++) {
      system->scratch.merged.items[count] = stream->segments.items[i];
      system->scratch.merged.items[count].end = i + 1 < stream->segments.count
                                                    ? stream->segments.items[i + 1].begin
                                                    : stream->bytes.count;
    }
  }
  for (bool sorted = run_end(system->scratch.merged.items, 0, count) == count; !sorted;) {
    sorted =
        merge_pass(system->scratch.merged.items, system->scratch.merge_space.items, count) == 1;
    weft_segments result = system->scratch.merge_space;
    system->scratch.merge_space = system->scratch.merged;
    system->scratch.merged = result;
  }
  system->scratch.merged.count = count;
  for (size_t i = 1; i < count; i++) {
    WEFT_ASSERT(is_before(&system->scratch.merged.items[i - 1].order,
                          &system->scratch.merged.items[i].order));
  }
  return WEFT_OK;
}

static void destroy_values(weft_world *world, weft_effect effect, const weft_bytes *bytes) {
  for (size_t offset = 0; effect == WEFT_COMMANDS && offset < bytes->count;) {
    const weft_command *command = (const weft_command *)(bytes->items + offset);
    weft_command_forget(world, command);
    offset += command->size;
  }
  for (size_t offset = 0; effect == WEFT_EVENTS && offset < bytes->count;) {
    weft_emission *emission = (weft_emission *)(bytes->items + offset);
    weft_values_destroy(world, &world->state.types.items[emission->type], emission + 1, 1);
    offset += emission->size;
  }
}

void weft_effects_clear(weft_system *system, weft_effect effect) {
  unsigned effects = atomic_load_explicit(&system->scratch.effects, memory_order_relaxed);
  if (!(effects >> effect & 1)) {
    return;
  }
  if (effect == WEFT_COMMANDS) {
    system->scratch.row_refs.count = 0;
  }
  for (uint32_t t = 0; t < system->world->runtime->thread_count; t++) {
    weft_stream *stream = &system->scratch.lanes[t].streams[effect];
    /* Only the owner's commands can hold objects. */
    if (system->world->heap.layouts.count > 0 ||
        (effect == WEFT_COMMANDS && t == 0 && system->world->derived.has_objects)) {
      destroy_values(system->world, effect, &stream->bytes);
    }
    stream->bytes.count = stream->segments.count = 0;
  }
  atomic_store_explicit(&system->scratch.effects, (unsigned char)(effects & ~(1U << effect)),
                        memory_order_relaxed);
}

void weft_effects_drop(weft_system *system) {
  for (weft_effect effect = 0; effect < WEFT_EFFECTS; effect++) {
    weft_effects_clear(system, effect);
  }
}

static weft_status publish_segment(weft_system *system, const weft_segment *segment) {
  weft_stream *streams = system->scratch.lanes[segment->thread].streams;
  for (size_t offset = segment->begin; offset < segment->end;) {
    const weft_emission *emission = (weft_emission *)(streams[WEFT_EVENTS].bytes.items + offset);
    if (emission->resolver) {
      char *resolver = streams[WEFT_COMMANDS].bytes.items + emission->resolver - 1;
      ((weft_command *)resolver)->entity = weft_events_end(system->world, emission->type);
    }
    WEFT_TRY(weft_event_publish(system->world, emission->type, emission + 1));
    offset += emission->size;
  }
  return WEFT_OK;
}

weft_status weft_events_publish(weft_system *system) {
  weft_status status = weft_effects_merge(system, WEFT_EVENTS);
  for (size_t i = 0; status == WEFT_OK && i < system->scratch.merged.count; i++) {
    status = publish_segment(system, &system->scratch.merged.items[i]);
  }
  weft_effects_clear(system, WEFT_EVENTS);
  return status;
}

weft_status weft_cursor_open(weft_system *system, weft_type type) {
  weft_cursor *cursor = weft_cursor_for(system, type);
  if (!cursor) {
    return WEFT_NO_MEMORY();
  }
  if (!cursor->scratch.open) {
    cursor->scratch.window = weft_events_since(system->world, type, cursor->position);
    /* An exclusive body can emit directly while it reads. For any other, the DAG keeps the queue
     * still. */
    WEFT_TRY(
        system->derived.exclusive
            ? weft_events_copy(system->world, type, &cursor->scratch.window, &cursor->scratch.copy)
            : WEFT_OK);
    cursor->scratch.open = true;
  }
  return WEFT_OK;
}

void weft_cursors_close(weft_system *system, bool advance) {
  for (size_t i = 0; i < system->state.cursors.count; i++) {
    weft_cursor *cursor = &system->state.cursors.items[i];
    if (cursor->scratch.open && advance) {
      cursor->position += cursor->scratch.window.lost + cursor->scratch.window.count;
      system->timing.counts.lost_events += cursor->scratch.window.lost;
    }
    cursor->scratch.open = false;
    weft_release_held(&system->world->memory, &cursor->scratch.copy.held);
  }
}
