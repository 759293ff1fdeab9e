/* Relations: links from one entity, the source, to another, the target. entity.h explains
 * "reading" and "changing".
 *
 * A source has its relation as it would have a tag, for as long as it has a link. So a relation can
 * be a query's term, weft_entity_has asks for it, and weft_entity_remove takes all its links away.
 * Add observers hear of the first link, set observers of each, and remove observers of the loss of
 * the last. Targets split no archetype. */
#ifndef WEFT_RELATION_H
#define WEFT_RELATION_H

#include "weft/entity.h"

WEFT_BEGIN_DECLS

/* What happens when a target is destroyed. */
typedef enum weft_on_destroy { WEFT_UNLINK_SOURCES, WEFT_DESTROY_SOURCES } weft_on_destroy;

typedef struct weft_relation_desc {
  const char *name;
  const char *fields;   /* that each link holds, in C member syntax; default: none */
  const void *defaults; /* one value; default: zeros */
  bool many;            /* a source may have any number of targets, and not only one */
  weft_on_destroy on_destroy;
  bool reloadable; /* a reload may change the fields and the options */
  uint64_t reserved[4];
} weft_relation_desc;

/* As weft_type_declare. Thread: owner, idle or in an exclusive body. */
WEFT_API weft_status weft_relation_declare(weft_world *world, const weft_relation_desc *desc,
                                           weft_type *relation);
/* Links the entity to a living target. The value's type is the relation, and its data the link's
 * fields. A link that exists keeps its place and takes those. Without `many`, a link to another
 * target goes. Thread: owner, changing. */
WEFT_API weft_status weft_entity_link(weft_world *world, weft_entity entity,
                                      const weft_value *value, weft_entity target);
/* Takes away the link to a target; an absent one is no error. Thread: owner, changing. */
WEFT_API weft_status weft_entity_unlink(weft_world *world, weft_entity entity, weft_type relation,
                                        weft_entity target);
/* Whether the entity has a link to that target. Thread: owner, or any body. */
WEFT_API bool weft_entity_linked(const weft_world *world, weft_entity entity, weft_type relation,
                                 weft_entity target);
/* The entity's first target, or 0. Thread: owner, or any body. */
WEFT_API weft_entity weft_entity_target(const weft_world *world, weft_entity entity,
                                        weft_type relation);
/* Copies up to `capacity` of the entity's targets in link order, and returns how many. It starts at
 * the first for a `previous` of 0, and otherwise after that one, which must still be linked.
 * Thread: owner, or any body. */
WEFT_API uint32_t weft_entity_targets(const weft_world *world, weft_entity entity,
                                      weft_type relation, weft_entity previous,
                                      weft_entity *targets, uint32_t capacity);
/* The same for the entities that are linked to a target. Thread: owner, or any body. */
WEFT_API uint32_t weft_entity_sources(const weft_world *world, weft_entity target,
                                      weft_type relation, weft_entity previous,
                                      weft_entity *sources, uint32_t capacity);
/* Gives the fields of a link, or NULL if there is no such link. The world owns them, and they move
 * as rows do. Thread: owner, reading. */
WEFT_API weft_status weft_link_get(weft_world *world, weft_entity entity, weft_type relation,
                                   weft_entity target, const void **fields);
/* As weft_link_get, for writing. Thread: owner, changing. */
WEFT_API weft_status weft_link_mut(weft_world *world, weft_entity entity, weft_type relation,
                                   weft_entity target, void **fields);

WEFT_END_DECLS
#endif
