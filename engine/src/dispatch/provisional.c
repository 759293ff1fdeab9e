#include "dispatch/provisional.h"

#include "dispatch/effects.h"

#include <stdlib.h>

typedef struct search {
  weft_system *system;
  const weft_segment *unit;
  weft_type type;
  weft_entity entity;
  const char *row;
  bool out_of_memory;
} search;

static void look_at(void *user, weft_ref *ref) {
  search *s = user;
  uint32_t spawn = weft_provisional_spawn(weft_provisional_in(*ref), s->unit->tag);
  if (spawn != UINT32_MAX) {
    weft_row_ref found = {s->unit->order.major, spawn, s->entity, s->type,
                          (uint32_t)((const char *)ref - s->row)};
    s->out_of_memory |= !WEFT_PUSH(&s->system->world->memory, s->system->scratch.row_refs, found);
  }
}

static void search_cluster(search *s, const weft_entry *entry) {
  const weft_system *system = s->system;
  const weft_cluster *cluster = entry->cluster;
  for (uint32_t i = 0, terms = system->derived.ref_terms; terms; i++, terms >>= 1) {
    char *column = cluster->columns[entry->column_indices[i]];
    if (!(terms & 1) || !column) {
      continue;
    }
    s->type = system->derived.query.terms[i].type;
    const weft_layout *layout = system->world->state.types.items[s->type].form.layout;
    for (size_t row = 0; row < cluster->count; row++, column += layout->size) {
      s->entity = weft_cluster_entities(cluster)[row];
      s->row = column;
      weft_layout_visit_refs(layout, column, look_at, s);
    }
  }
}

static int compare_refs(const void *first, const void *second) {
  const weft_row_ref *a = first;
  const weft_row_ref *b = second;
  return a->major != b->major ? (a->major > b->major) - (a->major < b->major)
                              : (a->spawn > b->spawn) - (a->spawn < b->spawn);
}

/* A body mostly spawns in the order of its rows, and then this has nothing to do. */
static void sort_refs(weft_row_ref *refs, size_t count) {
  for (size_t i = 1; i < count; i++) {
    if (compare_refs(&refs[i - 1], &refs[i]) > 0) {
      qsort(refs, count, sizeof *refs, compare_refs);
      return;
    }
  }
}

weft_status weft_row_refs_find(weft_system *system) {
  weft_system_scratch *scratch = &system->scratch;
  const weft_plan *plan = &scratch->plan;
  WEFT_ASSERT(scratch->row_refs.count == 0);
  WEFT_TRY(weft_effects_merge(system, WEFT_SPAWNERS));
  search s = {.system = system};
  for (size_t i = 0; i < scratch->merged.count; i++) {
    s.unit = &scratch->merged.items[i];
    uint32_t unit = s.unit->order.major - 1;
    WEFT_ASSERT(unit < scratch->unit_count);
    size_t first = scratch->row_refs.count;
    for (uint32_t e = weft_plan_start(plan, unit); e < weft_plan_start(plan, unit + 1); e++) {
      search_cluster(&s, &plan->entries[e]);
    }
    if (scratch->row_refs.count > first) {
      sort_refs(scratch->row_refs.items + first, scratch->row_refs.count - first);
    }
  }
  weft_effects_clear(system, WEFT_SPAWNERS);
  return s.out_of_memory ? WEFT_NO_MEMORY() : WEFT_OK;
}

void weft_row_ref_resolve(weft_world *world, const weft_row_ref *ref, weft_entity provisional,
                          weft_entity real) {
  weft_place place;
  if (!weft_find_place(world, ref->entity, ref->type, &place)) {
    return;
  }
  char *row = weft_place_data(&place, world->state.types.items[ref->type].derived.size);
  weft_ref *field = (weft_ref *)(row + ref->offset);
  if (weft_provisional_in(*field) != provisional) {
    return;
  }
  *field = (weft_ref)real;
  weft_mark_column(world, place.cluster, place.column_index);
  /* A system with a `changed` filter may have seen the provisional id, and must see this too. */
  if (weft_is_watched(world, ref->type)) {
    weft_note_change(world, place.cluster, place.column_index, weft_owner_author(world));
  }
}
