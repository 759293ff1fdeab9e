#include "query/query.h"

#include "storage/relations.h"

static weft_status check_term(const weft_world *world, const weft_term *terms, uint32_t index) {
  const weft_term *term = &terms[index];
  bool is_above = term->access == WEFT_UP;
  WEFT_TRY(weft_require_kind(world, term->type,
                             is_above ? 1 << WEFT_KIND_COMPONENT : WEFT_KINDS_ARCHETYPE));
  const char *name = weft_name_of(world, term->type);
  if (is_above) {
    return term->relation ? weft_require_kind(world, term->relation, WEFT_KINDS_RELATION) : WEFT_OK;
  }
  if ((unsigned)term->access > WEFT_ANY || term->reserved) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the term for %s has an unknown access", name);
  }
  if (term->optional && term->access > WEFT_WRITE) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the term for %s only filters, so it cannot be optional",
                     name);
  }
  if (term->access == WEFT_WRITE && !weft_term_has_data(world, term)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "%s is %s, so it has nothing to write", name,
                     weft_kind_name(world->state.types.items[term->type].kind));
  }
  for (const weft_term *other = terms; other < term; other++) {
    if (other->type != term->type || other->access == WEFT_UP) {
      continue;
    }
    if (other->access <= WEFT_WRITE && term->access <= WEFT_WRITE) {
      return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the query names %s twice", name);
    }
    if ((other->access == WEFT_WITHOUT) != (term->access == WEFT_WITHOUT)) {
      return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the query both asks for %s and excludes it", name);
    }
  }
  return WEFT_OK;
}

weft_status weft_query_init(weft_world *world, weft_query *query, const weft_term *terms,
                            uint32_t term_count) {
  if (term_count > WEFT_MAX_TERMS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "a query of %u terms is past the limit of %d", term_count,
                     WEFT_MAX_TERMS);
  }
  if (!terms && term_count > 0) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the query's terms are NULL");
  }
  *query = (weft_query){.term_count = term_count};
  query->stride = WEFT_MAX_OF(term_count, (uint32_t)WEFT_TERM_GROUP);
  for (uint32_t i = 0; i < term_count; i++) {
    WEFT_TRY(check_term(world, terms, i));
    query->terms[i] = terms[i];
    query->written |= (uint32_t)(terms[i].access == WEFT_WRITE) << i;
    query->above |= (uint32_t)(terms[i].access == WEFT_UP) << i;
    query->sees_disabled |= terms[i].type == world->derived.disabled;
  }
  return WEFT_OK;
}

void weft_query_release(weft_world *world, weft_query *query) {
  WEFT_RELEASE_ARRAY(&world->memory, query->matches);
  WEFT_RELEASE_ARRAY(&world->memory, query->column_indices);
  WEFT_RELEASE_ARRAY(&world->memory, query->ranking);
  query->seen = 0;
}

static bool has_any(const weft_query *query, const weft_archetype *archetype, uint8_t group) {
  for (uint32_t i = 0; i < query->term_count; i++) {
    const weft_term *term = &query->terms[i];
    if (term->access == WEFT_ANY && term->group == group && weft_column_of(archetype, term->type)) {
      return true;
    }
  }
  return false;
}

bool weft_query_match(const weft_query *query, const weft_archetype *archetype,
                      uint16_t *column_indices) {
  if (archetype->disabled && !query->sees_disabled) {
    return false;
  }
  for (uint32_t i = 0; i < query->term_count; i++) {
    const weft_term *term = &query->terms[i];
    uint32_t column_index = weft_column_of(archetype, term->type);
    bool holds = term->access == WEFT_WITHOUT ? column_index == WEFT_COLUMN_ABSENT
                 : term->access == WEFT_ANY   ? has_any(query, archetype, term->group)
                                            : column_index != WEFT_COLUMN_ABSENT || term->optional;
    if (!holds && term->access != WEFT_UP) {
      return false;
    }
    column_indices[i] = (uint16_t)(term->access <= WEFT_WRITE ? column_index : WEFT_COLUMN_ABSENT);
  }
  for (uint32_t i = query->term_count; i < query->stride; i++) {
    column_indices[i] = WEFT_COLUMN_ABSENT;
  }
  return true;
}

weft_status weft_query_refresh(weft_world *world, weft_query *query) {
  for (; query->seen < world->state.archetypes.count; query->seen++) {
    weft_archetype *archetype = world->state.archetypes.items[query->seen];
    uint16_t column_indices[WEFT_MAX_TERMS];
    if (!weft_query_match(query, archetype, column_indices)) {
      continue;
    }
    if (!WEFT_RESERVE_MORE(&world->memory, query->column_indices, query->stride) ||
        !WEFT_PUSH(&world->memory, query->matches, archetype)) {
      return WEFT_NO_MEMORY();
    }
    memcpy(query->column_indices.items + query->column_indices.count, column_indices,
           query->stride * sizeof *column_indices);
    query->column_indices.count += query->stride;
  }
  return WEFT_OK;
}

weft_status weft_query_check_rights(const weft_world *world, const weft_query *query,
                                    const weft_rights *rights) {
  for (uint32_t i = 0; i < query->term_count; i++) {
    const weft_term *term = &query->terms[i];
    unsigned right = term->access == WEFT_WRITE ? WEFT_MAY_WRITE : WEFT_MAY_READ;
    bool has_data = weft_term_has_data(world, term) || term->access == WEFT_UP;
    if (has_data && !(weft_rights_on(rights, term->type) & right)) {
      return weft_refuse_access(world, rights, term->type, right);
    }
  }
  return WEFT_OK;
}

bool weft_query_open_rows(weft_world *world, const weft_query *query,
                          const uint16_t *column_indices, weft_row_range rows, weft_bytes *log,
                          weft_author author) {
  bool moves = false;
  for (uint32_t i = 0, written = query->written; written; i++, written >>= 1) {
    if ((written & 1) && column_indices[i] != WEFT_COLUMN_ABSENT) {
      weft_place place = {rows.cluster, rows.first, column_indices[i]};
      moves |= weft_open_rows(world, log, &place, query->terms[i].type, rows.count, author);
    }
  }
  return moves;
}

weft_type weft_query_first_relation(const weft_query *query) {
  for (uint32_t i = 0; i < query->term_count; i++) {
    if (query->above >> i & 1) {
      return query->terms[i].relation;
    }
  }
  return 0;
}

size_t weft_query_room_above(const weft_query *query) {
  size_t room = 0;
  for (uint32_t above = query->above; above; above &= above - 1) {
    room += WEFT_CLUSTER_ROWS;
  }
  return room;
}

void weft_query_fill_range(const weft_world *world, const weft_query *query,
                           const uint16_t *column_indices, weft_row_range rows, const void **room,
                           void **columns) {
  weft_fill_columns(rows.cluster, column_indices, query->stride, columns);
  for (uint32_t i = 0; (rows.first > 0 || query->above) && i < query->term_count; i++) {
    if (query->above >> i & 1) {
      weft_find_rows_above(world, weft_cluster_entities(rows.cluster) + rows.first, rows.count,
                           &query->terms[i], room);
      columns[i] = (void *)room;
      room += WEFT_CLUSTER_ROWS;
    } else if (columns[i]) {
      size_t size = world->state.types.items[query->terms[i].type].derived.size;
      columns[i] = (char *)columns[i] + rows.first * size;
    }
  }
}

weft_status weft_query_require_own_rows(const weft_world *world, const weft_query *query,
                                        const char *what) {
  for (uint32_t i = 0; query->above && i < query->term_count; i++) {
    if (query->above >> i & 1) {
      return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                       "%s gives only each entity's own rows, so its query cannot have an up term "
                       "for %s; get that from the parent or the target",
                       what, weft_name_of(world, query->terms[i].type));
    }
  }
  return WEFT_OK;
}

static void destroy_query(weft_owned *owned) {
  weft_query_release(owned->world, (weft_query *)owned);
  weft_release(&owned->world->memory, owned, sizeof(weft_query));
}

weft_query *weft_query_of(weft_owned *owned) {
  return owned->destroy == destroy_query ? (weft_query *)owned : NULL;
}

weft_status weft_query_create(weft_world *world, const weft_term *terms, uint32_t term_count,
                              weft_query **query) {
  WEFT_TRY(weft_require_owner(world));
  if (!query) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_query_create needs a result");
  }
  weft_query made;
  WEFT_TRY(weft_query_init(world, &made, terms, term_count));
  *query = weft_allocate(&world->memory, sizeof made);
  if (!*query) {
    return WEFT_NO_MEMORY();
  }
  **query = made;
  weft_owned_add(world, &(*query)->owned, destroy_query);
  return WEFT_OK;
}

weft_status weft_query_close(weft_query *query) {
  if (!query) {
    return WEFT_OK;
  }
  WEFT_TRY(weft_require_owner(query->owned.world));
  if (query->iterators > 0) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "cannot close a query while it is being iterated");
  }
  weft_owned_destroy(&query->owned);
  return WEFT_OK;
}

bool weft_query_has(const weft_query *query, weft_entity entity) {
  const weft_slot *slot = query ? weft_locate(query->owned.world, entity) : NULL;
  uint16_t column_indices[WEFT_MAX_TERMS];
  return slot &&
         weft_query_match(query, query->owned.world->state.clusters.items[slot->cluster]->archetype,
                          column_indices);
}

weft_status weft_query_count(weft_query *query, uint32_t *count) {
  if (!query || !count) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_query_count needs a query and a result");
  }
  WEFT_TRY(weft_require_reader(query->owned.world));
  weft_world *turn = weft_take_turn(query->owned.world);
  WEFT_TRY(weft_end_turn(turn, weft_query_refresh(query->owned.world, query)));
  *count = 0;
  for (size_t m = 0; m < query->matches.count; m++) {
    const weft_archetype *archetype = query->matches.items[m];
    for (size_t c = 0; c < archetype->clusters.count; c++) {
      *count += archetype->clusters.items[c]->count;
    }
  }
  return WEFT_OK;
}
