/* Parents and children. They live beside the archetypes, so a parent splits none. */
#include "storage/entity.h"

#include <inttypes.h>

void weft_family_detach(weft_world *world, uint32_t index) {
  weft_family *families = world->state.families.items;
  weft_family *child = &families[index];
  if (!child->parent) {
    return;
  }
  weft_mark_family(world, index);
  world->derived.family_version++;
  families[child->previous].next = child->next;
  families[child->next].previous = child->previous;
  if (families[child->parent].first_child == index) {
    families[child->parent].first_child = child->next == index ? 0 : child->next;
  }
  *child = (weft_family){.first_child = child->first_child};
}

void weft_family_attach(weft_family *families, uint32_t index, uint32_t parent) {
  WEFT_ASSERT(index != parent && !families[index].parent);
  weft_family *child = &families[index];
  uint32_t first = families[parent].first_child;
  child->parent = parent;
  child->next = first ? first : index;
  child->previous = first ? families[first].previous : index;
  families[child->previous].next = index;
  families[child->next].previous = index;
  families[parent].first_child = child->next;
}

uint32_t weft_family_next(const weft_family *families, uint32_t root, uint32_t index) {
  if (families[index].first_child) {
    return families[index].first_child;
  }
  for (; index != root; index = families[index].parent) {
    if (families[index].next != families[families[index].parent].first_child) {
      return families[index].next;
    }
  }
  return 0;
}

/* A descendant is no more steps below its ancestor than that has descendants. So the walk up counts
 * those as it goes, and ends with the shorter of the two: joining n entities in any order takes
 * n log n steps at most. */
static bool is_ancestor(const weft_family *families, uint32_t ancestor, uint32_t index) {
  uint32_t counted = ancestor;
  while (index && index != ancestor && (counted = weft_family_next(families, ancestor, counted))) {
    index = families[index].parent;
  }
  return index == ancestor;
}

weft_status weft_set_parent_now(weft_world *world, weft_entity entity, weft_entity parent) {
  uint32_t index = weft_entity_index(entity);
  uint32_t parent_index = weft_entity_index(parent);
  if (!parent && !weft_has_family(world, entity)) {
    return WEFT_OK;
  }
  if (!WEFT_EXTEND(&world->memory, world->state.families,
                   (size_t)WEFT_MAX_OF(index, parent_index) + 1)) {
    return WEFT_NO_MEMORY();
  }
  if (is_ancestor(world->state.families.items, index, parent_index)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                     "entity %" PRIu64 " cannot become a child of %" PRIu64
                     ": that would make a cycle",
                     entity, parent);
  }
  weft_family_detach(world, index);
  if (parent) {
    weft_family_attach(world->state.families.items, index, parent_index);
    weft_mark_family(world, index);
    world->derived.family_version++;
  }
  return WEFT_OK;
}

static const weft_family *family_of(const weft_world *world, weft_entity entity) {
  static const weft_family none = {0};
  return world && weft_locate(world, entity) && weft_has_family(world, entity)
             ? &world->state.families.items[weft_entity_index(entity)]
             : &none;
}

weft_entity weft_entity_parent(const weft_world *world, weft_entity entity) {
  uint32_t parent = family_of(world, entity)->parent;
  return parent ? weft_entity_at(world, parent) : 0;
}

weft_entity weft_entity_next_child(const weft_world *world, weft_entity entity,
                                   weft_entity previous) {
  uint32_t next = family_of(world, entity)->first_child;
  if (next && previous) {
    const weft_family *sibling = family_of(world, previous);
    next =
        sibling->parent == weft_entity_index(entity) && sibling->next != next ? sibling->next : 0;
  }
  return next ? weft_entity_at(world, next) : 0;
}
