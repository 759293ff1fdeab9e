/* A built schedule as text: its graph, and warnings about it. */
#include "schedule/schedule.h"

static const char *place_of(const weft_system *system) {
  if (system->desc.traits.runs_in) {
    return system->desc.traits.runs_in;
  }
  return system->derived.exclusive || system->desc.body_on_owner ? "native, owner thread"
                                                                 : "native";
}

static void print_node(weft_printer *out, const weft_system *system) {
  static const char *const kinds[] = {"callback", "query", "chunked", "startup", "follow-up"};
  const weft_system_desc *desc = &system->desc;
  weft_print(out, "    s%u [label=\"", system->derived.declared);
  weft_print_escaped(out, desc->name, false);
  weft_print(out, "\\n%s", weft_kind_is_observer(desc->kind) ? "observer" : kinds[desc->kind]);
  if (desc->checkerboard) {
    weft_print(out, ", %u colours", (unsigned)desc->checkerboard);
  } else if (desc->parallel || (system->derived.exclusive && weft_kind_is_ordered(desc->kind))) {
    weft_print(out, desc->parallel ? ", parallel" : ", exclusive");
  }
  weft_print(out, "\\n");
  weft_print_escaped(out, place_of(system), false);
  weft_print(out, "\", fillcolor=\"%s\"];\n",
             system->derived.exclusive  ? "#fde2c8"
             : system->derived.parallel ? "#d5ecd4"
                                        : "#dbe7f6");
}

static void print_phases(weft_printer *out, const weft_program *program) {
  for (size_t i = 0; i < program->order.count; i++) {
    const weft_system *system = program->order.items[i];
    if (i == 0 || program->order.items[i - 1]->derived.phase != system->derived.phase) {
      weft_print(out, "  subgraph cluster_%u {\n    label=\"", system->derived.phase);
      weft_print_escaped(
          out, program->phases.count ? program->phases.items[system->derived.phase] : "tick",
          false);
      weft_print(out, "\";\n");
    }
    print_node(out, system);
    if (i + 1 == program->order.count ||
        program->order.items[i + 1]->derived.phase != system->derived.phase) {
      weft_print(out, "  }\n");
    }
  }
  if (program->systems.count == program->order.count) {
    return;
  }
  weft_print(out, "  subgraph cluster_other {\n    label=\"outside the phases\";\n");
  for (size_t i = 0; i < program->systems.count; i++) {
    if (!weft_kind_is_ordered(program->systems.items[i]->desc.kind)) {
      print_node(out, program->systems.items[i]);
    }
  }
  weft_print(out, "  }\n");
}

static bool same_ends(const weft_edge *a, const weft_edge *b) {
  return a->from == b->from && a->to == b->to;
}

/* The edges into one system are listed together, so its twins are among the next few. */
static void print_edge(weft_printer *out, const weft_schedule *schedule, size_t index) {
  static const char *const reasons[] = {
      "after", "before", "write, then read", "read, then write", "both write", "owner thread"};
  const weft_edge *edges = schedule->program.edges.items;
  const weft_edge *edge = &edges[index];
  for (size_t i = index; i-- > 0 && edges[i].to == edge->to;) {
    if (same_ends(&edges[i], edge)) {
      return;
    }
  }
  weft_print(out, "  s%u -> s%u [label=\"", edge->from->derived.declared,
             edge->to->derived.declared);
  for (size_t i = index; i < schedule->program.edges.count && edges[i].to == edge->to; i++) {
    if (!same_ends(&edges[i], edge)) {
      continue;
    }
    weft_print(out, "%s", i > index ? "\\n" : "");
    if (edges[i].type) {
      weft_print_escaped(out, weft_name_of(schedule->world, edges[i].type), false);
      weft_print(out, ": ");
    }
    weft_print(out, "%s", reasons[edges[i].reason]);
  }
  weft_print(out, "\"];\n");
}

/* A step starts when all of the last has ended. That is drawn through a point, for few edges. */
static void print_barrier(weft_printer *out, const weft_program *program, size_t index) {
  const weft_step *before = &program->steps.items[index - 1];
  const weft_step *after = &program->steps.items[index];
  weft_print(out, "  b%zu [shape=plain, style=\"\", label=\"%s\"];\n", index,
             after->exclusive || before->ends_phase ? "playback" : "barrier");
  for (uint32_t i = before->first; i < after->first + after->count; i++) {
    const weft_system *system = program->order.items[i];
    const char *reason = before->ends_phase ? "phase" : "exclusive";
    if (i < after->first && system->derived.successors.count == 0) {
      weft_print(out, "  s%u -> b%zu [style=dashed, label=\"%s\"];\n", system->derived.declared,
                 index, reason);
    } else if (i >= after->first && system->derived.predecessor_count == 0) {
      weft_print(out, "  b%zu -> s%u [style=dashed, label=\"%s\"];\n", index,
                 system->derived.declared, reason);
    }
  }
}

static weft_status open_output(weft_schedule *schedule, weft_write_fn write) {
  WEFT_TRY(weft_schedule_require_idle(schedule, "describe a schedule"));
  return write ? weft_schedule_build(schedule)
               : WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the write function is NULL");
}

weft_status weft_schedule_write_graph(weft_schedule *schedule, weft_write_fn write, void *user) {
  WEFT_TRY(open_output(schedule, write));
  const weft_program *program = &schedule->program;
  weft_printer out = {write, user, false};
  weft_print(&out, "digraph schedule {\n"
                   "  graph [fontname=\"sans-serif\", labeljust=l, color=gray60, newrank=true];\n"
                   "  node [fontname=\"sans-serif\", fontsize=11, shape=box, "
                   "style=\"rounded,filled\"];\n"
                   "  edge [fontname=\"sans-serif\", fontsize=9];\n");
  print_phases(&out, program);
  for (size_t i = 0; i < program->edges.count; i++) {
    print_edge(&out, schedule, i);
  }
  for (size_t i = 1; i < program->steps.count; i++) {
    print_barrier(&out, program, i);
  }
  weft_print(&out, "}\n");
  return weft_printer_status(&out);
}

weft_status weft_schedule_write_warnings(weft_schedule *schedule, weft_write_fn write, void *user) {
  WEFT_TRY(open_output(schedule, write));
  weft_printer out = {write, user, false};
  weft_type position = weft_declared_grid(schedule->world)->position;
  const weft_system *mover = NULL;
  for (size_t i = 0; i < schedule->program.order.count; i++) {
    const weft_system *system = schedule->program.order.items[i];
    const weft_system_desc *desc = &system->desc;
    const char *source = desc->source ? desc->source : "";
    const char *colon = desc->source ? ": " : "";
    if (mover && mover->derived.phase == system->derived.phase &&
        (desc->checkerboard || desc->neighbors || desc->tiers)) {
      weft_print(&out,
                 "%s%s%s follows %s, which writes %s, in one phase; entities change cells only at "
                 "a phase's end, so it sees the old cells. Put it in a later phase\n",
                 source, colon, system->derived.rights.title, mover->derived.rights.title,
                 weft_name_of(schedule->world, position));
    }
    if (!position && (desc->neighbors || desc->tiers)) {
      weft_print(&out, "%s%s%s uses %s, but the world has no grid\n", source, colon,
                 system->derived.rights.title, desc->tiers ? "tier" : "neighbors");
    }
    mover = weft_rights_on(&system->derived.rights, position) & WEFT_MAY_WRITE ? system : mover;
  }
  return weft_printer_status(&out);
}
