/* Checking one system's options, and deriving its rights. */
#include "schedule/schedule.h"

#define INVALID(...) WEFT_FAIL(WEFT_ERROR_BUILD, __VA_ARGS__)

enum {
  CALLBACK_KIND = 1 << WEFT_SYSTEM_CALLBACK,
  QUERY_KIND = 1 << WEFT_SYSTEM_QUERY,
  CHUNKED_KIND = 1 << WEFT_SYSTEM_CHUNKED,
  ORDERED_KINDS = CALLBACK_KIND | QUERY_KIND | CHUNKED_KIND,
  OBSERVER_KINDS = 1 << WEFT_SYSTEM_ON_ADD | 1 << WEFT_SYSTEM_ON_SET | 1 << WEFT_SYSTEM_ON_REMOVE
};

static const char *kinds_text(unsigned kinds) {
  switch (kinds) {
  case QUERY_KIND:
    return "query systems";
  case ORDERED_KINDS:
    return "callback, query and chunked systems";
  case QUERY_KIND | CHUNKED_KIND:
    return "query and chunked systems";
  case OBSERVER_KINDS:
    return "observers";
  default:
    return "chunked systems";
  }
}

static weft_status check_options_fit_kind(const weft_system_desc *desc) {
  const struct {
    const char *name;
    bool given;
    unsigned kinds;
  } options[] = {
      {"phase", desc->phase != NULL, ORDERED_KINDS},
      {"after", desc->after.count > 0, ORDERED_KINDS},
      {"before", desc->before.count > 0, ORDERED_KINDS},
      {"reads", desc->reads.count > 0, ORDERED_KINDS},
      {"writes", desc->writes.count > 0, ORDERED_KINDS},
      {"should_run", desc->should_run != NULL, ORDERED_KINDS},
      {"context", desc->context != 0, ORDERED_KINDS},
      {"reduce", desc->reduce.count > 0, ORDERED_KINDS},
      {"catch_up", desc->skips_missed_events, ORDERED_KINDS},
      {"query", desc->query.count > 0, QUERY_KIND},
      {"checkerboard", desc->checkerboard != WEFT_CHECKERBOARD_NONE, QUERY_KIND},
      {"cell_amortize", desc->cell_amortize > 0, QUERY_KIND},
      {"chunks_per_worker", desc->chunks_per_worker > 0, QUERY_KIND},
      {"changed", desc->changed.items != NULL, QUERY_KIND},
      {"tier", desc->tiers != 0, QUERY_KIND},
      {"neighbors", desc->neighbors > 0, QUERY_KIND},
      {"include_sleeping", desc->include_sleeping, QUERY_KIND},
      {"parallel", desc->parallel, QUERY_KIND},
      {"parent_first", desc->parent_first, QUERY_KIND},
      {"batch_size", desc->batch_size > 0, QUERY_KIND},
      {"chunks", desc->chunks > 0, CHUNKED_KIND},
      {"prepare", desc->prepare != NULL, CHUNKED_KIND},
      {"record", desc->record != NULL, CHUNKED_KIND | 1 << WEFT_SYSTEM_FOLLOW_UP},
      {"pull", desc->pull, QUERY_KIND | CHUNKED_KIND},
      {"observed", desc->observed != 0, OBSERVER_KINDS},
  };
  for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
    if (options[i].given && !(options[i].kinds >> desc->kind & 1)) {
      return INVALID("the option %s is only for %s", options[i].name, kinds_text(options[i].kinds));
    }
  }
  return WEFT_OK;
}

static weft_status check_chunked(const weft_system_desc *desc) {
  if (desc->chunks == 0 && !desc->prepare) {
    return INVALID(
        "a chunked system needs chunks, of at least 1, or a prepare hook that counts them");
  }
  if (desc->chunks > WEFT_MAX_CHUNKS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "%u chunks are past the limit of %d", desc->chunks,
                     WEFT_MAX_CHUNKS);
  }
  return desc->record && !desc->prepare ? INVALID("record needs a prepare hook to fill the records")
                                        : WEFT_OK;
}

static weft_status check_checkerboard(const weft_world *world, const weft_system_desc *desc) {
  static const uint32_t periods[] = {[2] = 2, [4] = 2, [5] = 5, [9] = 3};
  uint32_t colors = (uint32_t)desc->checkerboard;
  if (colors > WEFT_MOST_COLORS || periods[colors] == 0) {
    return INVALID("a checkerboard has 2, 4, 5 or 9 colours, not %u", colors);
  }
  if (!desc->parallel) {
    return INVALID("checkerboard needs parallel = true");
  }
  if (desc->parent_first) {
    return INVALID("give checkerboard or parent_first, not both; each orders the work its own way");
  }
  if (desc->neighbors) {
    return INVALID(
        "give checkerboard or neighbors, not both; a checkerboard has its own neighbors");
  }
  const weft_grid_desc *grid = weft_declared_grid(world);
  uint32_t period = periods[colors];
  if (grid->wrap &&
      ((grid->columns > 1 && grid->columns % period) || (grid->rows > 1 && grid->rows % period))) {
    return INVALID("the grid wraps at %u columns and %u rows, which breaks the %u-colour "
                   "checkerboard at the seam; make both a multiple of %u",
                   grid->columns, grid->rows, colors, period);
  }
  return WEFT_OK;
}

static weft_status check_spatial(const weft_world *world, const weft_system_desc *desc) {
  WEFT_TRY(desc->checkerboard ? check_checkerboard(world, desc) : WEFT_OK);
  if (desc->neighbors != 0 && desc->neighbors != 4 && desc->neighbors != 8) {
    return INVALID("neighbors is %u; it must be 4 or 8", desc->neighbors);
  }
  if (desc->tiers > 0xf) {
    return INVALID("tier names a tier that does not exist; tiers are 0 to 3");
  }
  if (desc->cell_amortize && !desc->tiers) {
    return INVALID("cell_amortize needs tier, to say which cells take turns");
  }
  if (desc->cell_amortize > WEFT_MAX_AMORTIZE) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "a cell_amortize of %u is past the limit of %d",
                     desc->cell_amortize, WEFT_MAX_AMORTIZE);
  }
  if (desc->chunks_per_worker && !desc->parallel) {
    return INVALID("chunks_per_worker needs parallel = true");
  }
  if (desc->batch_size && !desc->parallel) {
    return INVALID("batch_size needs parallel = true");
  }
  if (desc->batch_size && (desc->checkerboard || desc->parent_first)) {
    return INVALID("give batch_size or %s, not both; each cuts the work its own way",
                   desc->checkerboard ? "checkerboard" : "parent_first");
  }
  if (desc->changed.items && desc->changed.count == 0) {
    return INVALID("changed is empty; name the components to watch");
  }
  for (uint32_t i = 0; desc->changed.items && i < desc->changed.count; i++) {
    WEFT_TRY(weft_require_kind(world, desc->changed.items[i], WEFT_KINDS_DATA));
  }
  return WEFT_OK;
}

static weft_status check_options(const weft_system *system) {
  const weft_system_desc *desc = &system->desc;
  if (!desc->body) {
    return INVALID("it has no body");
  }
  WEFT_TRY(check_options_fit_kind(desc));
  if (system->derived.parallel && (desc->exclusive || desc->body_on_owner)) {
    return INVALID("it cannot be both %s and %s", desc->parallel ? "parallel" : "chunked",
                   desc->exclusive ? "exclusive" : "on the owner thread");
  }
  WEFT_TRY(desc->context ? weft_require_kind(system->world, desc->context, 1 << WEFT_KIND_CONTEXT)
                         : WEFT_OK);
  if (weft_kind_is_observer(desc->kind)) {
    return weft_require_kind(system->world, desc->observed, WEFT_KINDS_ARCHETYPE);
  }
  return desc->kind == WEFT_SYSTEM_CHUNKED ? check_chunked(desc)
                                           : check_spatial(system->world, desc);
}

static weft_status visit_list(weft_types types, unsigned rights, weft_access_fn visit, void *user) {
  for (uint32_t i = 0; i < types.count; i++) {
    WEFT_TRY(visit(user, types.items[i], rights));
  }
  return WEFT_OK;
}

weft_status weft_system_each_access(const weft_system *system, weft_access_fn visit, void *user) {
  const weft_system_desc *desc = &system->desc;
  WEFT_TRY(visit_list(desc->reads, WEFT_MAY_READ, visit, user));
  WEFT_TRY(visit_list(desc->writes, WEFT_MAY_WRITE, visit, user));
  WEFT_TRY(visit_list(desc->changed, WEFT_MAY_READ, visit, user));
  for (uint32_t i = 0; i < desc->query.count; i++) {
    const weft_term *term = &desc->query.items[i];
    unsigned rights = term->access == WEFT_WRITE ? WEFT_MAY_WRITE : WEFT_MAY_READ;
    bool uses = term->access <= WEFT_WRITE || term->access == WEFT_UP;
    WEFT_TRY(uses ? visit(user, term->type, rights) : WEFT_OK);
  }
  for (uint32_t i = 0; i < desc->reduce.count; i++) {
    WEFT_TRY(visit(user, desc->reduce.items[i].resource, WEFT_MAY_READ | WEFT_MAY_REDUCE));
  }
  bool writes_context = !system->derived.parallel || desc->should_run || desc->prepare;
  return desc->context ? visit(user, desc->context, writes_context ? WEFT_MAY_WRITE : WEFT_MAY_READ)
                       : WEFT_OK;
}

typedef struct survey {
  weft_system *system;
  uint32_t limit;
} survey;

static weft_status check_access(void *user, weft_type type, unsigned rights) {
  survey *found = user;
  const weft_system *system = found->system;
  WEFT_TRY(weft_require_kind(system->world, type, WEFT_KINDS_ALL));
  const weft_declaration *declaration = &system->world->state.types.items[type];
  if (declaration->kind == WEFT_KIND_STRUCT) {
    return INVALID("%s is a struct, which holds no data; name what has it as a field",
                   declaration->name);
  }
  if (declaration->kind == WEFT_KIND_OBJECT &&
      (system->derived.parallel || !system->desc.traits.uses_objects ||
       !(system->derived.exclusive || system->desc.body_on_owner))) {
    return INVALID("%s is an object, which only a script's body on the owner thread can use, and "
                   "this body is %s",
                   declaration->name,
                   system->derived.parallel           ? "parallel"
                   : system->desc.traits.uses_objects ? "free to run on any thread"
                                                      : "native");
  }
  if (declaration->kind == WEFT_KIND_RESOURCE && (rights & WEFT_MAY_WRITE) &&
      system->derived.parallel) {
    return INVALID("it is parallel, so the resource %s cannot be in its writes; use reduce, which "
                   "gives each unit a private copy",
                   declaration->name);
  }
  if (declaration->kind == WEFT_KIND_RELATION && (rights & WEFT_MAY_WRITE) &&
      system->derived.parallel) {
    return INVALID(
        "it is parallel, so the relation %s cannot be in its writes; link and unlink are "
        "commands, which need no access",
        declaration->name);
  }
  found->limit = WEFT_MAX_OF(found->limit, type + 1);
  return WEFT_OK;
}

static weft_status grant_access(void *user, weft_type type, unsigned rights) {
  weft_system *system = user;
  weft_kind kind = system->world->state.types.items[type].kind;
  if (kind != WEFT_KIND_TAG && kind != WEFT_KIND_PREFAB) {
    weft_rights_grant(system->world, &system->derived.rights, type, rights);
  }
  unsigned granted = system->derived.rights.by_type[type];
  if ((granted & WEFT_MAY_REDUCE) && (granted & WEFT_MAY_WRITE)) {
    return INVALID("%s is in both writes and reduce", weft_name_of(system->world, type));
  }
  bool gets = (WEFT_KINDS_DATA >> kind & 1) && system->desc.kind != WEFT_SYSTEM_CHUNKED &&
              !(system->derived.parallel && (granted & WEFT_MAY_WRITE));
  system->derived.rights.by_type[type] =
      (uint8_t)(gets ? granted | WEFT_MAY_GET : granted & ~(unsigned)WEFT_MAY_GET);
  bool reads_event = kind == WEFT_KIND_EVENT && (rights & WEFT_MAY_READ);
  return !reads_event || weft_cursor_for(system, type) ? WEFT_OK : WEFT_NO_MEMORY();
}

static weft_status derive_rights(weft_system *system) {
  weft_memory *memory = &system->world->memory;
  survey found = {system, 1};
  WEFT_TRY(weft_system_each_access(system, check_access, &found));
  if (!system->derived.rights.by_type) {
    system->derived.rights.by_type = weft_allocate_zeroed(memory, found.limit);
    WEFT_TRY(system->derived.rights.by_type ? WEFT_OK : WEFT_NO_MEMORY());
    system->derived.rights.limit = found.limit;
  }
  return weft_system_each_access(system, grant_access, system);
}

static uint32_t find_ref_terms(const weft_world *world, const weft_query *query) {
  uint32_t terms = 0;
  for (uint32_t i = 0; i < query->term_count; i++) {
    const weft_layout *layout = weft_declared_form(world, query->terms[i].type)->layout;
    terms |= (uint32_t)weft_layout_has_refs(layout) << i;
  }
  return terms & query->written;
}

/* A row above is safe from the other threads if it is not written, or was by an earlier wave. */
static weft_status check_rows_above(const weft_system *system) {
  const weft_query *query = &system->derived.query;
  for (uint32_t i = 0; system->derived.parallel && i < query->term_count; i++) {
    const weft_term *term = &query->terms[i];
    if (term->access != WEFT_UP ||
        !(weft_rights_on(&system->derived.rights, term->type) & WEFT_MAY_WRITE)) {
      continue;
    }
    if (!system->desc.parent_first || term->relation != weft_query_first_relation(query)) {
      return INVALID("it is parallel and writes %s, which an up term reads; %s",
                     weft_name_of(system->world, term->type),
                     system->desc.parent_first
                         ? "put that term first among the up terms, since parent_first follows that"
                         : "add parent_first = true");
    }
  }
  return WEFT_OK;
}

static weft_status build(weft_system *system) {
  weft_world *world = system->world;
  const weft_system_desc *desc = &system->desc;
  WEFT_TRY(check_options(system));
  weft_query_release(world, &system->derived.query);
  system->scratch.plan.version = system->scratch.repeat_version = 0;
  WEFT_TRY(weft_query_init(world, &system->derived.query, desc->query.items, desc->query.count));
  system->derived.ref_terms = find_ref_terms(world, &system->derived.query);
  WEFT_TRY(weft_reductions_build(system));
  WEFT_TRY(derive_rights(system));
  WEFT_TRY(check_rows_above(system));
  if (!WEFT_EXTEND(&world->memory, system->state.recent_dt, (size_t)desc->cell_amortize) ||
      !WEFT_RESERVE(&world->memory, system->scratch.rows_above,
                    world->runtime->thread_count * weft_query_room_above(&system->derived.query))) {
    return WEFT_NO_MEMORY();
  }
  system->derived.narrows = desc->parent_first || system->derived.query.above || desc->batch_size;
  system->derived.regroups =
      desc->batch_size || (desc->traits.regrouping && desc->parallel && desc->pull &&
                           !desc->checkerboard && !system->derived.narrows);
  /* A cluster that sleeps could not follow a parent that moves. */
  system->derived.sleeps = desc->kind == WEFT_SYSTEM_QUERY && !desc->include_sleeping &&
                           !system->derived.query.above &&
                           system->schedule->program.dormancy.after > 0;
  system->derived.filtered = system->derived.sleeps || desc->tiers || desc->changed.count > 0;
  system->derived.repeatable = !system->derived.exclusive && !system->derived.filtered &&
                               !desc->checkerboard && !desc->parent_first && !desc->should_run &&
                               !desc->prepare && !desc->context && desc->reduce.count == 0 &&
                               system->state.cursors.count == 0 && !desc->batch_size;
  return WEFT_OK;
}

weft_status weft_system_build(weft_system *system) {
  return weft_system_blame(system, build(system));
}
