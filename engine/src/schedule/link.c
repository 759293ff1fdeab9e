/* From the schedule order to steps, and each step's DAG.
 *
 * A system follows the last writer of each type that it uses, and a writer also follows the readers
 * since then. Every other conflict is ordered through those, so the edges stay linear in the
 * declared access. */
#include "schedule/schedule.h"

typedef struct usage {
  uint32_t step; /* plus 1; the rest is stale in any other */
  weft_system *writer;
  weft_systems readers;
} usage;

static weft_status divide(weft_schedule *schedule) {
  weft_program *program = &schedule->program;
  weft_memory *memory = &schedule->world->memory;
  program->steps.count = 0;
  const weft_system *previous = NULL;
  for (uint32_t i = 0; i < program->order.count; i++) {
    weft_system *system = program->order.items[i];
    if (!previous || previous->derived.phase != system->derived.phase ||
        previous->derived.exclusive || system->derived.exclusive) {
      weft_step step = {.first = i, .exclusive = system->derived.exclusive, .cost = -1};
      if (!WEFT_PUSH(memory, program->steps, step)) {
        return WEFT_NO_MEMORY();
      }
    }
    system->derived.step = (uint32_t)program->steps.count - 1;
    weft_step *step = &program->steps.items[system->derived.step];
    step->count++;
    step->has_depths |= system->desc.parent_first;
    step->ends_phase = i + 1 == program->order.count ||
                       program->order.items[i + 1]->derived.phase != system->derived.phase;
    system->derived.predecessor_count = 0;
    system->derived.successors.count = 0;
    system->derived.next_on_owner = NULL;
    previous = system;
  }
  /* Even a schedule without systems has a playback, for its follow-ups. */
  weft_step empty = {.ends_phase = true};
  return previous || WEFT_PUSH(memory, program->steps, empty) ? WEFT_OK : WEFT_NO_MEMORY();
}

static bool depend(weft_system *from, weft_system *to) {
  WEFT_ASSERT(from->derived.position < to->derived.position);
  bool known = from->derived.successors.count > 0 &&
               from->derived.successors.items[from->derived.successors.count - 1] == to;
  if (known || from->derived.step != to->derived.step) {
    return true;
  }
  to->derived.predecessor_count++;
  return WEFT_PUSH(&to->world->memory, from->derived.successors, to);
}

static bool conflict(weft_system *from, weft_system *to, weft_reason reason, weft_type type) {
  weft_edge edge = {from, to, reason, type};
  return WEFT_PUSH(&to->world->memory, to->schedule->program.edges, edge) && depend(from, to);
}

static bool use(usage *used, weft_system *system, weft_type type) {
  if (used->step != system->derived.step + 1) {
    used->step = system->derived.step + 1;
    used->writer = NULL;
    used->readers.count = 0;
  }
  if (!(system->derived.rights.by_type[type] & (WEFT_MAY_WRITE | WEFT_MAY_REDUCE))) {
    return (!used->writer || conflict(used->writer, system, WEFT_REASON_WRITE_READ, type)) &&
           WEFT_PUSH(&system->world->memory, used->readers, system);
  }
  bool linked = !used->writer || used->readers.count > 0 ||
                conflict(used->writer, system, WEFT_REASON_WRITE_WRITE, type);
  for (size_t i = 0; linked && i < used->readers.count; i++) {
    linked = conflict(used->readers.items[i], system, WEFT_REASON_READ_WRITE, type);
  }
  used->writer = system;
  used->readers.count = 0;
  return linked;
}

static bool link_systems(weft_schedule *schedule, usage *usages) {
  weft_program *program = &schedule->program;
  bool linked = true;
  for (size_t i = 0; linked && i < program->edges.count; i++) {
    linked = depend(program->edges.items[i].from, program->edges.items[i].to);
  }
  weft_system *on_owner = NULL;
  for (size_t i = 0; linked && i < program->order.count; i++) {
    weft_system *system = program->order.items[i];
    for (weft_type type = 1;
         linked && !system->derived.exclusive && type < system->derived.rights.limit; type++) {
      linked = !system->derived.rights.by_type[type] || use(&usages[type], system, type);
    }
    if (system->derived.on_owner && on_owner && on_owner->derived.step == system->derived.step) {
      on_owner->derived.next_on_owner = system;
      system->derived.predecessor_count++;
      weft_edge edge = {on_owner, system, WEFT_REASON_OWNER, 0};
      linked = linked && WEFT_PUSH(&schedule->world->memory, program->edges, edge);
    }
    on_owner = system->derived.on_owner ? system : on_owner;
  }
  return linked;
}

weft_status weft_program_link(weft_schedule *schedule) {
  weft_world *world = schedule->world;
  WEFT_TRY(divide(schedule));
  usage *usages = weft_allocate_zeroed(&world->memory, world->state.types.count * sizeof *usages);
  bool linked = usages && link_systems(schedule, usages);
  for (size_t i = 0; usages && i < world->state.types.count; i++) {
    WEFT_RELEASE_ARRAY(&world->memory, usages[i].readers);
  }
  weft_release(&world->memory, usages, world->state.types.count * sizeof *usages);
  return linked ? WEFT_OK : WEFT_NO_MEMORY();
}
