/* The schedule order: by phase, then by `after` and `before`, then by declaration. */
#include "base/hash.h"
#include "schedule/schedule.h"

#include <stdio.h>

#define INVALID(system, ...) weft_system_blame(system, WEFT_FAIL(WEFT_ERROR_BUILD, __VA_ARGS__))

static weft_system *look_up(const weft_program *program, const weft_index *names,
                            const char *name) {
  uint64_t hash = weft_hash_string(0, name);
  uint32_t probe = 0;
  for (uint32_t found; (found = weft_index_next(names, hash, &probe));) {
    if (strcmp(program->systems.items[found - 1]->desc.name, name) == 0) {
      return program->systems.items[found - 1];
    }
  }
  return NULL;
}

static weft_status find_phase(const weft_program *program, weft_system *system) {
  weft_suggestion suggestion = {.wanted = system->desc.phase};
  for (system->derived.phase = 0; suggestion.wanted; system->derived.phase++) {
    if (system->derived.phase == program->phases.count) {
      return INVALID(system, "its phase \"%s\" is not among the schedule's phases%s",
                     suggestion.wanted, suggestion.text);
    }
    if (strcmp(program->phases.items[system->derived.phase], suggestion.wanted) == 0) {
      break;
    }
    weft_suggest(&suggestion, program->phases.items[system->derived.phase]);
  }
  return WEFT_OK;
}

static weft_status index_names(weft_schedule *schedule, weft_index *names) {
  weft_program *program = &schedule->program;
  for (uint32_t i = 0; i < program->systems.count; i++) {
    weft_system *system = program->systems.items[i];
    const weft_system *twin = look_up(program, names, system->desc.name);
    if (twin) {
      return INVALID(system, "the name is a duplicate; the schedule already has %s%s%s",
                     twin->derived.rights.title, twin->desc.source ? ", from " : "",
                     twin->desc.source ? twin->desc.source : "");
    }
    if (!weft_index_reserve(&schedule->world->memory, names)) {
      return WEFT_NO_MEMORY();
    }
    weft_index_insert(names, weft_hash_string(0, system->desc.name), i + 1);
    WEFT_TRY(find_phase(program, system));
    system->derived.predecessor_count = 0;
    system->derived.successors.count = 0;
    system->derived.declared = i;
    system->derived.position = UINT32_MAX;
  }
  return WEFT_OK;
}

static weft_status add_edge(weft_schedule *schedule, const weft_index *names, weft_system *system,
                            const char *name, weft_reason reason) {
  weft_program *program = &schedule->program;
  const char *word = reason == WEFT_REASON_AFTER ? "after" : "before";
  weft_system *other = look_up(program, names, name);
  if (!other) {
    weft_suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < program->systems.count; i++) {
      weft_suggest(&suggestion, program->systems.items[i]->desc.name);
    }
    return INVALID(system, "it is %s \"%s\", an unknown system%s", word, name, suggestion.text);
  }
  if (!weft_kind_is_ordered(other->desc.kind)) {
    return INVALID(system, "it is %s %s, which has no place in the order of a tick", word,
                   other->derived.rights.title);
  }
  bool after = reason == WEFT_REASON_AFTER;
  weft_edge edge = {after ? other : system, after ? system : other, reason, 0};
  if (edge.from->derived.phase > edge.to->derived.phase) {
    return INVALID(system, "it is %s \"%s\", against the order of their phases \"%s\" and \"%s\"",
                   word, name, program->phases.items[system->derived.phase],
                   program->phases.items[other->derived.phase]);
  }
  edge.to->derived.predecessor_count++;
  weft_memory *memory = &schedule->world->memory;
  return WEFT_PUSH(memory, program->edges, edge) &&
                 WEFT_PUSH(memory, edge.from->derived.successors, edge.to)
             ? WEFT_OK
             : WEFT_NO_MEMORY();
}

static weft_status add_edges(weft_schedule *schedule, const weft_index *names) {
  for (size_t i = 0; i < schedule->program.systems.count; i++) {
    weft_system *system = schedule->program.systems.items[i];
    const weft_system_desc *desc = &system->desc;
    for (uint32_t n = 0; n < desc->after.count; n++) {
      WEFT_TRY(add_edge(schedule, names, system, desc->after.items[n], WEFT_REASON_AFTER));
    }
    for (uint32_t n = 0; n < desc->before.count; n++) {
      WEFT_TRY(add_edge(schedule, names, system, desc->before.items[n], WEFT_REASON_BEFORE));
    }
  }
  return WEFT_OK;
}

static bool is_unplaced(const weft_system *system) {
  return weft_kind_is_ordered(system->desc.kind) && system->derived.position == UINT32_MAX;
}

/* Every system that is left has a predecessor that is left, so going back ends in a cycle. */
static weft_status report_cycle(weft_program *program, weft_system *stuck) {
  for (size_t i = 0; i < program->edges.count; i++) {
    if (is_unplaced(program->edges.items[i].from)) {
      program->edges.items[i].to->timing.path_previous = program->edges.items[i].from;
    }
  }
  for (size_t i = 0; i < program->systems.count; i++) {
    stuck = stuck->timing.path_previous;
  }
  char path[WEFT_MESSAGE_SIZE / 2];
  size_t length = 0;
  const weft_system *system = stuck;
  do {
    int added = snprintf(path + length, sizeof path - length, "\"%s\" after ", system->desc.name);
    length = WEFT_MIN_OF(length + (size_t)added, sizeof path - 1);
    system = system->timing.path_previous;
  } while (system != stuck);
  return INVALID(stuck, "after and before form a cycle: %s\"%s\"", path, stuck->desc.name);
}

/* Always takes the first declared system of the phase that waits for no other. */
static weft_status sort_phase(weft_program *program, uint32_t phase) {
  weft_system **systems = program->systems.items;
  for (size_t next = 0; next < program->systems.count;) {
    weft_system *system = systems[next++];
    if (!is_unplaced(system) || system->derived.phase != phase ||
        system->derived.predecessor_count > 0) {
      continue;
    }
    system->derived.position = (uint32_t)program->order.count;
    program->order.items[program->order.count++] = system;
    for (size_t s = 0; s < system->derived.successors.count; s++) {
      weft_system *successor = system->derived.successors.items[s];
      if (--successor->derived.predecessor_count == 0) {
        next = WEFT_MIN_OF(next, (size_t)successor->derived.declared);
      }
    }
  }
  for (size_t i = 0; i < program->systems.count; i++) {
    if (is_unplaced(systems[i]) && systems[i]->derived.phase == phase) {
      return report_cycle(program, systems[i]);
    }
  }
  return WEFT_OK;
}

weft_status weft_program_order(weft_schedule *schedule) {
  weft_program *program = &schedule->program;
  weft_memory *memory = &schedule->world->memory;
  program->order.count = program->edges.count = 0;
  if (!WEFT_RESERVE(memory, program->order, program->systems.count)) {
    return WEFT_NO_MEMORY();
  }
  weft_index names = {0};
  weft_status status = index_names(schedule, &names);
  status = status == WEFT_OK ? add_edges(schedule, &names) : status;
  weft_index_destroy(memory, &names);
  for (uint32_t phase = 0; status == WEFT_OK && (phase == 0 || phase < program->phases.count);
       phase++) {
    status = sort_phase(program, phase);
  }
  return status;
}
