/* Destroying an entity with all that goes with it: its descendants, and the sources of the links
 * that destroy them, and so on.
 *
 * First the doomed are listed, then the links to them from those that survive are taken away, and
 * then the doomed go. Only the first two steps can fail, and the world is sound after each link.
 * Observers cannot disturb any of it, since their changes are deferred. Nothing here recurses. */
#include "storage/relations.h"

void weft_erase_tree(weft_world *world, weft_entity entity, bool notifies) {
  WEFT_ASSERT(weft_rows_may_move(world));
  uint32_t root = weft_entity_index(entity);
  bool has_family = weft_has_family(world, entity);
  for (uint32_t index = root;;) {
    while (has_family && world->state.families.items[index].first_child) {
      index = world->state.families.items[index].first_child;
    }
    weft_entity leaf = weft_entity_at(world, index);
    if (notifies && world->derived.observed) {
      weft_notify_all(world, WEFT_NOTICE_REMOVE, leaf);
    }
    for (size_t i = 0; i < world->state.relations.count; i++) {
      weft_unlink_quietly(world, leaf, world->state.relations.items[i]->type, WEFT_SOURCE);
      weft_unlink_quietly(world, leaf, world->state.relations.items[i]->type, WEFT_TARGET);
    }
    uint32_t parent = has_family ? world->state.families.items[index].parent : 0;
    if (has_family) {
      weft_family_detach(world, index);
    }
    weft_erase(world, leaf);
    if (index == root) {
      return;
    }
    index = parent;
  }
}

static bool is_doomed(const weft_world *world, uint32_t index) {
  return world->scratch.is_doomed.items[index / 64] >> index % 64 & 1;
}

static bool doom(weft_world *world, uint32_t index, bool is_root) {
  if (is_doomed(world, index)) {
    return true;
  }
  if (!WEFT_PUSH(&world->memory, world->scratch.doomed, ((weft_doomed){index, is_root}))) {
    return false;
  }
  world->scratch.is_doomed.items[index / 64] |= UINT64_C(1) << index % 64;
  return true;
}

static bool doom_sources(weft_world *world, const weft_links *links, uint32_t index) {
  const weft_link_list *list = weft_links_list(links, index, WEFT_TARGET);
  for (uint32_t place = list->first; place < list->stop; place++) {
    weft_entity source = links->cells.items[list->block + place];
    if (source && !doom(world, weft_entity_index(source), true)) {
      return false;
    }
  }
  return true;
}

static bool doom_dependents(weft_world *world, uint32_t index) {
  const weft_family *families = world->state.families.items;
  uint32_t first = index < world->state.families.count ? families[index].first_child : 0;
  bool listed = true;
  for (uint32_t child = first; listed && child;
       child = families[child].next == first ? 0 : families[child].next) {
    listed = doom(world, child, false);
  }
  for (size_t i = 0; listed && i < world->state.relations.count; i++) {
    const weft_links *links = world->state.relations.items[i];
    listed = !(world->state.types.items[links->type].form.extent & WEFT_RELATION_DESTROYS) ||
             doom_sources(world, links, index);
  }
  return listed;
}

static weft_status list_doomed(weft_world *world, weft_entity entity) {
  bool listed =
      WEFT_EXTEND(&world->memory, world->scratch.is_doomed, world->state.slots.count / 64 + 1) &&
      doom(world, weft_entity_index(entity), true);
  for (size_t i = 0; listed && i < world->scratch.doomed.count; i++) {
    listed = doom_dependents(world, world->scratch.doomed.items[i].index);
  }
  return listed ? WEFT_OK : WEFT_NO_MEMORY();
}

static weft_status unlink_survivors(weft_world *world, uint32_t index) {
  weft_entity target = weft_entity_at(world, index);
  for (size_t i = 0; i < world->state.relations.count; i++) {
    const weft_links *links = world->state.relations.items[i];
    for (weft_entity source = weft_links_first(links, index, WEFT_TARGET); source;) {
      weft_entity next = weft_links_next(links, index, WEFT_TARGET, source);
      if (!is_doomed(world, weft_entity_index(source))) {
        WEFT_TRY(weft_unlink_now(world, source, links->type, target));
      }
      source = next;
    }
  }
  return WEFT_OK;
}

/* The list is gone through backwards, so sources go before their targets, as children do. */
static weft_status destroy_with_links(weft_world *world, weft_entity entity) {
  weft_status status = list_doomed(world, entity);
  for (size_t i = 0; status == WEFT_OK && i < world->scratch.doomed.count; i++) {
    status = unlink_survivors(world, world->scratch.doomed.items[i].index);
  }
  while (world->scratch.doomed.count > 0) {
    weft_doomed last = world->scratch.doomed.items[--world->scratch.doomed.count];
    world->scratch.is_doomed.items[last.index / 64] = 0;
    if (status == WEFT_OK && last.is_root &&
        world->state.slots.items[last.index].cluster < WEFT_SLOT_FREE) {
      weft_erase_tree(world, weft_entity_at(world, last.index), true);
    }
  }
  return status;
}

static bool has_target_in_tree(const weft_world *world, weft_entity entity) {
  uint32_t root = weft_entity_index(entity);
  for (uint32_t index = root; index; index = weft_tree_next(world, root, index)) {
    for (size_t i = 0; i < world->state.relations.count; i++) {
      if (weft_links_list(world->state.relations.items[i], index, WEFT_TARGET)->count > 0) {
        return true;
      }
    }
  }
  return false;
}

weft_status weft_destroy_now(weft_world *world, weft_entity entity) {
  if (world->state.relations.count > 0 && has_target_in_tree(world, entity)) {
    return destroy_with_links(world, entity);
  }
  weft_erase_tree(world, entity, true);
  return WEFT_OK;
}
