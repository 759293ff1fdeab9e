/* Turning a prefab into values and into children. types/prefab.h has its recipe. */
#ifndef WEFT_STORAGE_PREFABS_H
#define WEFT_STORAGE_PREFABS_H

#include "storage/entity.h"
#include "types/prefab.h"

weft_status weft_prefab_resolve_anew(weft_world *world, weft_type type);

/* Brings the recipe's `resolved` and `extent` up to date. The world is not staging. */
static inline weft_status weft_prefab_resolve(weft_world *world, weft_type type) {
  return WEFT_LIKELY(weft_prefab_of(world, type)->version == world->derived.form_version)
             ? WEFT_OK
             : weft_prefab_resolve_anew(world, type);
}

/* A resolved prefab if it has children, or else 0. */
static inline weft_type weft_prefab_if_parent(const weft_world *world, weft_type type) {
  return weft_prefab_of(world, type)->extent.entities > 1 ? type : 0;
}

/* Lays distinct values over resolved ones. The result has those first, in their order, and then
 * the rest of `under`, in its order. The caller releases it. */
weft_status weft_values_lay_over(weft_world *world, const weft_merged *under,
                                 const weft_value *over, uint32_t count, weft_merged *merged);

/* Gives an entity the children of a prefab, without observers. After a failure it may have some. */
weft_status weft_spawn_children(weft_world *world, weft_type type, weft_entity parent);
/* As weft_spawn_now, with the children of a prefab: all of them, or nothing. */
weft_status weft_spawn_tree_now(weft_world *world, weft_type prefab, const weft_value *values,
                                uint32_t count, weft_entity *entity);

#endif
