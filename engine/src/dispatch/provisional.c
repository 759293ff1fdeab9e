#include "dispatch/provisional.h"

#include "dispatch/effects.h"

#include <stdlib.h>

typedef struct search {
  weft_system *system;
  const weft_segment *unit;
  weft_type type;
  weft_entity entity;
  const char *row;
  size_t row_size;
  uint32_t listed; /* 1 more than the last spawn that is in the row's lists, or 0 */
  bool out_of_memory;
} search;

static void note(search *s, uint32_t spawn, uint32_t offset) {
  weft_row_ref found = {s->unit->order.major, spawn, s->entity, s->type, offset};
  s->out_of_memory |= !WEFT_PUSH(&s->system->world->memory, s->system->scratch.row_refs, found);
}

static void look_at(void *user, weft_ref *ref) {
  search *s = user;
  uint32_t spawn = weft_provisional_spawn(weft_provisional_in(*ref), s->unit->tag);
  uintptr_t offset = (uintptr_t)ref - (uintptr_t)s->row;
  if (spawn != UINT32_MAX && offset < s->row_size) {
    note(s, spawn, (uint32_t)offset);
  } else if (spawn != UINT32_MAX) {
    s->listed = WEFT_MAX_OF(s->listed, spawn + 1);
  }
}

static void search_cluster(search *s, const weft_entry *entry) {
  const weft_system *system = s->system;
  const weft_cluster *cluster = entry->cluster;
  weft_row_range rows = weft_entry_rows(entry);
  for (uint32_t i = 0, terms = system->derived.ref_terms; terms; i++, terms >>= 1) {
    char *column = cluster->columns[entry->column_indices[i]];
    if (!(terms & 1) || !column) {
      continue;
    }
    s->type = system->derived.query.terms[i].type;
    const weft_layout *layout = system->world->state.types.items[s->type].form.layout;
    column += (size_t)rows.first * layout->size;
    for (size_t row = rows.first; row < rows.first + rows.count; row++, column += layout->size) {
      s->entity = weft_cluster_entities(cluster)[row];
      s->row = column;
      s->row_size = layout->size;
      s->listed = 0;
      weft_layout_visit_refs(layout, column, look_at, s);
      if (s->listed > 0) {
        note(s, s->listed - 1, WEFT_IN_LISTS);
      }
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
