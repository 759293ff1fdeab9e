#include "storage/relations.h"

uint32_t weft_find_link(const weft_world *world, weft_entity source, weft_type relation,
                        weft_entity target) {
  return weft_locate(world, source) && weft_locate(world, target)
             ? weft_links_between(weft_links_of(world, relation), weft_entity_index(source),
                                  WEFT_SOURCE, target)
             : 0;
}

/* The value may be the fields of another link, and then moves with them. */
static weft_status reserve_link(weft_world *world, weft_entity source, weft_value *value,
                                weft_entity target) {
  const weft_declaration *relation = &world->state.types.items[value->type];
  weft_links *links = relation->links;
  if (links->totals.count == WEFT_MAX_LINKS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "%s is at the limit of %d links", relation->name,
                     WEFT_MAX_LINKS);
  }
  size_t offset = (uintptr_t)value->data - (uintptr_t)links->fields.data;
  bool is_own = value->data && offset < links->fields.size;
  links->version = ++world->derived.edits;
  if (!weft_links_reserve(&world->memory, links, relation->form.layout, weft_entity_index(source),
                          weft_entity_index(target))) {
    return WEFT_NO_MEMORY();
  }
  value->data = is_own ? (const char *)links->fields.data + offset : value->data;
  return WEFT_OK;
}

/* Every value that a link gets goes through here. */
static void store_fields(const weft_world *world, const weft_value *value, uint32_t record,
                         bool is_new) {
  const weft_declaration *relation = &world->state.types.items[value->type];
  const weft_layout *layout = relation->form.layout;
  char *fields = layout ? weft_link_fields(relation->links, layout, record) : NULL;
  if (fields && is_new) {
    memcpy(fields, relation->form.defaults, layout->size);
  }
  if (fields && value->data != fields) {
    weft_value_merge(value, fields, layout->size);
  }
}

static void remove_link(weft_world *world, weft_links *links, uint32_t record) {
  links->version = ++world->derived.edits;
  weft_links_remove(&world->memory, links, record);
}

weft_status weft_link_quietly(weft_world *world, weft_entity source, const weft_value *value,
                              weft_entity target) {
  weft_value own = *value;
  WEFT_TRY(reserve_link(world, source, &own, target));
  store_fields(world, &own, weft_links_add(weft_links_of(world, own.type), source, target), true);
  return WEFT_OK;
}

void weft_unlink_quietly(weft_world *world, weft_entity entity, weft_type relation, weft_end end) {
  weft_links *links = weft_links_of(world, relation);
  uint32_t index = weft_entity_index(entity);
  for (weft_entity other; (other = weft_links_first(links, index, end));) {
    remove_link(world, links, weft_links_between(links, index, end, other));
  }
}

/* All that can fail comes first, and the row moves last, since the value may lie in it. */
static weft_status add_link(weft_world *world, weft_entity source, weft_value value,
                            weft_entity target) {
  weft_links *links = weft_links_of(world, value.type);
  weft_entity former = weft_links_first(links, weft_entity_index(source), WEFT_SOURCE);
  weft_place place = weft_place_of(world, source, value.type);
  weft_cluster *to = NULL;
  WEFT_TRY(reserve_link(world, source, &value, target));
  WEFT_TRY(former ? WEFT_OK : weft_room_for_toggle(world, place.cluster, value.type, &to));
  store_fields(world, &value, weft_links_add(links, source, target), true);
  if (to) {
    weft_row_move(world, place.cluster, place.row, to);
    weft_notify(world, WEFT_NOTICE_ADD, value.type, source);
  } else if (!(world->state.types.items[value.type].form.extent & WEFT_RELATION_MANY)) {
    remove_link(world, links, weft_find_link(world, source, value.type, former));
  }
  return WEFT_OK;
}

weft_status weft_link_now(weft_world *world, weft_entity source, const weft_value *value,
                          weft_entity target) {
  weft_type relation = value->type;
  uint32_t record = weft_find_link(world, source, relation, target);
  if (record) {
    store_fields(world, value, record, false);
  } else {
    WEFT_TRY(add_link(world, source, *value, target));
  }
  weft_notify(world, WEFT_NOTICE_SET, relation, source);
  return WEFT_OK;
}

weft_status weft_unlink_now(weft_world *world, weft_entity source, weft_type relation,
                            weft_entity target) {
  weft_links *links = weft_links_of(world, relation);
  uint32_t record = weft_find_link(world, source, relation, target);
  if (record && weft_links_list(links, weft_entity_index(source), WEFT_SOURCE)->count == 1) {
    return weft_remove_now(world, source, relation);
  }
  if (record) {
    remove_link(world, links, record);
  }
  return WEFT_OK;
}

static bool may_have_links(const weft_world *world, weft_entity entity, weft_type relation) {
  return world && weft_is_kind(world, relation, WEFT_KINDS_RELATION) && weft_locate(world, entity);
}

bool weft_entity_linked(const weft_world *world, weft_entity entity, weft_type relation,
                        weft_entity target) {
  return may_have_links(world, entity, relation) && weft_find_link(world, entity, relation, target);
}

weft_entity weft_entity_target(const weft_world *world, weft_entity entity, weft_type relation) {
  return may_have_links(world, entity, relation)
             ? weft_links_first(weft_links_of(world, relation), weft_entity_index(entity),
                                WEFT_SOURCE)
             : 0;
}

static uint32_t copy_list(const weft_world *world, weft_entity entity, weft_type relation,
                          weft_end end, weft_entity previous, weft_entity *others,
                          uint32_t capacity) {
  return others && may_have_links(world, entity, relation)
             ? weft_links_copy_list(weft_links_of(world, relation), weft_entity_index(entity), end,
                                    previous, others, capacity)
             : 0;
}

uint32_t weft_entity_targets(const weft_world *world, weft_entity entity, weft_type relation,
                             weft_entity previous, weft_entity *targets, uint32_t capacity) {
  return copy_list(world, entity, relation, WEFT_SOURCE, previous, targets, capacity);
}

uint32_t weft_entity_sources(const weft_world *world, weft_entity target, weft_type relation,
                             weft_entity previous, weft_entity *sources, uint32_t capacity) {
  return copy_list(world, target, relation, WEFT_TARGET, previous, sources, capacity);
}

weft_status weft_require_link_fields(const weft_world *world, weft_type relation) {
  WEFT_TRY(weft_require_kind(world, relation, WEFT_KINDS_RELATION));
  return world->state.types.items[relation].form.layout
             ? WEFT_OK
             : WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the links of %s have no fields",
                         weft_name_of(world, relation));
}

void *weft_find_link_fields(const weft_world *world, weft_entity source, weft_type relation,
                            weft_entity target) {
  const weft_declaration *declaration = &world->state.types.items[relation];
  uint32_t record = weft_find_link(world, source, relation, target);
  return record ? weft_link_fields(declaration->links, declaration->form.layout, record) : NULL;
}

weft_status weft_link_get(weft_world *world, weft_entity entity, weft_type relation,
                          weft_entity target, const void **fields) {
  WEFT_TRY(weft_require_owner(world));
  WEFT_TRY(weft_require_link_fields(world, relation));
  WEFT_TRY(weft_require_reading(world, relation));
  if (!fields) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the place for the fields is NULL");
  }
  *fields = weft_find_link_fields(world, entity, relation, target);
  return WEFT_OK;
}

weft_status weft_link_mut(weft_world *world, weft_entity entity, weft_type relation,
                          weft_entity target, void **fields) {
  WEFT_TRY(weft_require_free(world));
  return weft_link_get(world, entity, relation, target, (const void **)fields);
}

void weft_convert_link_fields(const weft_links *links, const weft_layout *from, const weft_form *to,
                              char *values) {
  const weft_link *records = links->records.items;
  for (uint32_t first = 1; to->layout && first < links->records.count; first++) {
    uint32_t stop = first;
    while (stop < links->records.count && records[stop].ends[WEFT_SOURCE]) {
      stop++;
    }
    weft_layout_convert(from, from && stop > first ? weft_link_fields(links, from, first) : NULL,
                        to->layout, values + (size_t)first * to->layout->size, to->defaults,
                        stop - first);
    first = stop;
  }
}

weft_status weft_check_links_fit(const char *name, const weft_links *links, const weft_form *form) {
  return (form->extent & WEFT_RELATION_MANY) || !weft_links_are_many(links)
             ? WEFT_OK
             : WEFT_FAIL(WEFT_ERROR_LAYOUT,
                         "%s must be declared with many, since some entity has several targets",
                         name);
}

WEFT_INLINE void find_rows_above(const weft_world *world, const weft_links *links,
                                 const weft_entity *entities, uint32_t count, weft_type type,
                                 const void **restrict rows) {
  weft_row_finder finder = weft_row_finder_for(world, type);
  for (uint32_t i = 0; i < count; i++) {
    uint32_t above = weft_index_above(world, links, weft_entity_index(entities[i]));
    rows[i] = above ? weft_find_row(&finder, world->state.slots.items[above]) : NULL;
  }
}

void weft_find_rows_above(const weft_world *world, const weft_entity *entities, uint32_t count,
                          const weft_term *term, const void **rows) {
  if (term->relation) {
    find_rows_above(world, weft_links_of(world, term->relation), entities, count, term->type, rows);
  } else {
    find_rows_above(world, NULL, entities, count, term->type, rows);
  }
}
