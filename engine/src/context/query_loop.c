/* A for_each over a query, whose items are the matching clusters. */
#include "context/calls.h"
#include "dispatch/loop.h"

static weft_status grant_terms(weft_loop *loop, const weft_query *query) {
  const weft_frame *caller = loop->caller;
  const weft_world *world = caller->context.world;
  for (uint32_t i = 0; i < query->term_count; i++) {
    const weft_term *term = &query->terms[i];
    if (!weft_term_has_data(world, term)) {
      continue;
    }
    WEFT_TRY(weft_loop_grant(loop, (weft_types){&term->type, 1},
                             term->access == WEFT_WRITE ? WEFT_MAY_WRITE : WEFT_MAY_READ));
    if (caller->parallel &&
        (weft_rights_on(caller->unit_frame->rights, term->type) & WEFT_MAY_WRITE)) {
      return WEFT_FAIL(WEFT_ERROR_ACCESS,
                       "%s is parallel and writes %s, so it cannot loop over other entities' rows "
                       "of it",
                       weft_frame_title(caller), weft_name_of(world, term->type));
    }
  }
  return WEFT_OK;
}

/* It leaves the query's cache alone, since other threads may be looping over the same query. */
weft_status weft_loop_list_clusters(weft_loop *loop, weft_loop_clusters *list) {
  const weft_query *query = loop->query;
  const weft_frame *caller = loop->caller;
  weft_world *world = caller->context.world;
  if (query->owned.world != world) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the query of a for_each is another world's");
  }
  WEFT_TRY(weft_frame_require_entities(caller));
  WEFT_TRY(weft_query_require_own_rows(world, query, "a parallel loop"));
  WEFT_TRY(grant_terms(loop, query));
  list->count = 0;
  for (size_t a = 0; a < world->state.archetypes.count; a++) {
    const weft_archetype *archetype = world->state.archetypes.items[a];
    uint16_t column_indices[WEFT_MAX_TERMS];
    bool matches = weft_query_match(query, archetype, column_indices);
    for (size_t c = 0; matches && c < archetype->clusters.count; c++) {
      weft_cluster *cluster = archetype->clusters.items[c];
      if (cluster->count > 0 && !WEFT_PUSH(&world->memory, *list, cluster)) {
        return WEFT_NO_MEMORY();
      }
    }
  }
  loop->clusters = list->items;
  loop->context.index_count = (uint32_t)list->count;
  loop->author = caller->rights ? caller->system->derived.rights.author : weft_owner_author(world);
  return WEFT_OK;
}
