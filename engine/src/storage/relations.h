/* A world's links, below the checks and the deferral of the public calls.
 *
 * Invariants:
 * - Both ends of a link are alive.
 * - An entity's archetype has a relation exactly while the entity is the source of one of its
 *   links. Only one that is in the middle of being destroyed or cloned may have it without. */
#ifndef WEFT_STORAGE_RELATIONS_H
#define WEFT_STORAGE_RELATIONS_H

#include "storage/entity.h"

static inline weft_links *weft_links_of(const weft_world *world, weft_type relation) {
  return world->state.types.items[relation].links;
}

/* The record of the link between two entities, which may be dead; or 0. */
uint32_t weft_find_link(const weft_world *world, weft_entity source, weft_type relation,
                        weft_entity target);
/* Refuses what is no relation, or one whose links hold nothing. */
weft_status weft_require_link_fields(const weft_world *world, weft_type relation);
/* The fields of a link of such a relation, or NULL. */
void *weft_find_link_fields(const weft_world *world, weft_entity source, weft_type relation,
                            weft_entity target);

weft_status weft_link_now(weft_world *world, weft_entity source, const weft_value *value,
                          weft_entity target);
/* The target may be dead. */
weft_status weft_unlink_now(weft_world *world, weft_entity source, weft_type relation,
                            weft_entity target);

/* These two change no archetype and tell no observer. The first adds a link that is absent, and the
 * second takes away all in one of an entity's lists. */
weft_status weft_link_quietly(weft_world *world, weft_entity source, const weft_value *value,
                              weft_entity target);
void weft_unlink_quietly(weft_world *world, weft_entity entity, weft_type relation, weft_end end);

/* Converts the fields of each link into `values`, which has room for all records. `from` may be
 * NULL. Every copy of a whole relation's fields goes through here. */
void weft_convert_link_fields(const weft_links *links, const weft_layout *from, const weft_form *to,
                              char *values);
/* Refuses links that a relation with that form cannot have. */
weft_status weft_check_links_fit(const char *name, const weft_links *links, const weft_form *form);

/* Fills the column of a WEFT_UP term: for each entity, the row that its parent has, or with a
 * relation its first target; or NULL. */
void weft_find_rows_above(const weft_world *world, const weft_entity *entities, uint32_t count,
                          const weft_term *term, const void **rows);

/* The index of an entity's parent, or with `links` of its first target; or 0. */
WEFT_INLINE uint32_t weft_index_above(const weft_world *world, const weft_links *links,
                                      uint32_t index) {
  if (links) {
    return weft_entity_index(weft_links_first(links, index, WEFT_SOURCE));
  }
  return index < world->state.families.count ? world->state.families.items[index].parent : 0;
}

#endif
