/* Disabling is a tag that queries skip. It is declared when it is first needed, so a world that
 * does not use it has only its own types. */
#include "storage/entity.h"

weft_status weft_disabled_tag(weft_world *world, weft_type *tag) {
  WEFT_TRY(weft_require_owner(world));
  if (!world->derived.disabled) {
    weft_type_desc desc = {.name = WEFT_DISABLED_NAME, .kind = WEFT_KIND_TAG};
    WEFT_TRY(weft_type_declare(world, &desc, NULL));
  }
  if (tag) {
    *tag = world->derived.disabled;
  }
  return WEFT_OK;
}

weft_status weft_set_enabled_now(weft_world *world, weft_entity entity, bool enabled) {
  WEFT_TRY(enabled ? WEFT_OK : weft_disabled_tag(world, NULL));
  weft_value tag = {.type = world->derived.disabled};
  uint32_t root = weft_entity_index(entity);
  for (uint32_t index = root; index; index = weft_tree_next(world, root, index)) {
    weft_entity member = weft_entity_at(world, index);
    if (weft_entity_enabled(world, member) != enabled) {
      WEFT_TRY(enabled ? weft_remove_now(world, member, tag.type)
                       : weft_set_now(world, member, &tag));
    }
  }
  return WEFT_OK;
}

bool weft_entity_enabled(const weft_world *world, weft_entity entity) {
  return world && weft_locate(world, entity) &&
         !weft_place_of(world, entity, 0).cluster->archetype->disabled;
}
