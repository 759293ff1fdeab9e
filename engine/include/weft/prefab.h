/* Prefabs: named recipes for an entity and its children. entity.h explains "changing".
 *
 * Values lie over a prefab's field by field, as far as their masks say. One with a mask and no data
 * leaves its component out. */
#ifndef WEFT_PREFAB_H
#define WEFT_PREFAB_H

#include "weft/entity.h"

WEFT_BEGIN_DECLS

typedef struct weft_prefab_desc {
  const char *name;
  weft_type base; /* a prefab, whose values lie under these and whose children come first */
  const weft_value *values;
  uint32_t value_count;
  const weft_type *children; /* prefabs, in the order of attaching */
  uint32_t child_count;
  uint64_t reserved[4];
} weft_prefab_desc;

/* Declares a prefab, or replaces the recipe of one. That changes later spawns of it, and of those
 * that are made from it, and no entity. A cycle is refused. Thread: owner, idle or in an exclusive
 * body, outside any iteration. */
WEFT_API weft_status weft_prefab_declare(weft_world *world, const weft_prefab_desc *desc,
                                         weft_type *prefab);
/* As weft_entity_spawn. Observers hear of the entities once the whole tree exists. If the root is
 * disabled, so are the others. Thread: owner, changing. */
WEFT_API weft_status weft_prefab_spawn(weft_world *world, weft_type prefab,
                                       const weft_value *values, uint32_t value_count,
                                       weft_entity *entity);
/* As weft_entity_spawn_many. `init` has a column for each of `values` that is not left out, and
 * then for each of the prefab's other components, by their types. It runs before the children are
 * made. Thread: owner, changing. */
WEFT_API weft_status weft_prefab_spawn_many(weft_world *world, uint32_t count, weft_type prefab,
                                            const weft_value *values, uint32_t value_count,
                                            weft_init_fn init, void *user);
/* Gives the components of the prefab's root, with its base's, in ascending order. It copies up to
 * `capacity` of them, and sets `*count` to how many there are. Thread: owner, changing. */
WEFT_API weft_status weft_prefab_types(weft_world *world, weft_type prefab, weft_type *types,
                                       uint32_t capacity, uint32_t *count);

WEFT_END_DECLS
#endif
