/* Copying a tree of entities, or none of it. The copies are made and mended in silence, and
 * observers hear of them only when all are whole. */
#include "base/hash.h"
#include "storage/relations.h"

typedef struct cloning {
  weft_world *world;
  uint32_t root;     /* the index of the original's */
  weft_entity copy;  /* of the root, once it is made */
  weft_index copies; /* from the index of an original to that of its copy */
  weft_bytes row;    /* of the original, whose own place may be vacated as its cluster grows */
} cloning;

/* The hash is a bijection, so a hit needs no comparison. */
static uint32_t index_of_copy(const cloning *c, uint32_t index) {
  return weft_index_next(&c->copies, weft_mix(index), &(uint32_t){0});
}

/* An entity outside the tree stands for itself. */
static weft_entity copy_of(const cloning *c, weft_entity entity) {
  uint32_t index = weft_locate(c->world, entity) ? index_of_copy(c, weft_entity_index(entity)) : 0;
  return index ? weft_entity_at(c->world, index) : entity;
}

static void redirect(void *user, weft_ref *ref) {
  if (*ref > 0 && *ref < (double)WEFT_PROVISIONAL && *ref == (double)(weft_entity)*ref) {
    *ref = (weft_ref)copy_of(user, (weft_entity)*ref);
  }
}

static void free_boxes(weft_world *world, const weft_value *values, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    const weft_declaration *type = &world->state.types.items[values[i].type];
    if (weft_has_hooks(type)) {
      weft_box_free(&world->memory, type->form.layout, values[i].data);
    }
  }
}

/* `*copy` is an id that was taken for it, or 0. */
static weft_status copy_entity(cloning *c, uint32_t index, weft_entity *copy) {
  weft_world *world = c->world;
  weft_place place = weft_place_of(world, weft_entity_at(world, index), 0);
  const weft_archetype *archetype = place.cluster->archetype;
  weft_value values[WEFT_MAX_ENTITY_COMPONENTS];
  c->row.count = 0;
  if (!WEFT_RESERVE_MORE(&world->memory, c->row, archetype->row_size) ||
      !weft_index_reserve(&world->memory, &c->copies)) {
    return WEFT_NO_MEMORY();
  }
  weft_status status = WEFT_OK;
  for (uint32_t i = 0; i < archetype->type_count; i++) {
    const weft_declaration *type = &world->state.types.items[archetype->types[i]];
    size_t size = type->derived.size;
    place.column_index = weft_column_of(archetype, archetype->types[i]);
    values[i] = (weft_value){.type = archetype->types[i]};
    if (weft_has_hooks(type)) {
      values[i].data =
          weft_box_create(&world->memory, type->form.layout, weft_place_data(&place, size));
      status = values[i].data ? status : WEFT_NO_MEMORY();
    } else if (size > 0) {
      values[i].data = memcpy(c->row.items + c->row.count, weft_place_data(&place, size), size);
      c->row.count += size;
    }
  }
  uint32_t parent = index == c->root ? 0 : index_of_copy(c, weft_index_above(world, NULL, index));
  if (status == WEFT_OK) {
    status = weft_spawn_quietly(world, values, archetype->type_count, parent, copy);
  }
  free_boxes(world, values, archetype->type_count);
  WEFT_TRY(status);
  weft_index_insert(&c->copies, weft_mix(index), weft_entity_index(*copy));
  return WEFT_OK;
}

static weft_status copy_links(cloning *c, weft_entity original, weft_type relation) {
  weft_world *world = c->world;
  const weft_layout *layout = world->state.types.items[relation].form.layout;
  weft_entity source = copy_of(c, original);
  for (weft_entity target = 0;
       (target = weft_links_next(weft_links_of(world, relation), weft_entity_index(original),
                                 WEFT_SOURCE, target));) {
    weft_value value = {.type = relation};
    value.data = layout ? weft_find_link_fields(world, original, relation, target) : NULL;
    WEFT_TRY(weft_link_quietly(world, source, &value, copy_of(c, target)));
    if (weft_layout_has_refs(layout)) {
      weft_layout_visit_refs(
          layout, weft_find_link_fields(world, source, relation, copy_of(c, target)), redirect, c);
    }
  }
  return WEFT_OK;
}

static weft_status connect(cloning *c, weft_entity original) {
  weft_world *world = c->world;
  weft_place place = weft_place_of(world, copy_of(c, original), 0);
  const weft_archetype *archetype = place.cluster->archetype;
  for (uint32_t i = 0; i < archetype->type_count; i++) {
    const weft_declaration *type = &world->state.types.items[archetype->types[i]];
    if (type->kind == WEFT_KIND_RELATION) {
      WEFT_TRY(copy_links(c, original, archetype->types[i]));
    } else if (type->derived.has_refs) {
      place.column_index = weft_column_of(archetype, archetype->types[i]);
      void *row = weft_place_data(&place, type->derived.size);
      WEFT_TRY(weft_heap_unshare_refs(world, type->form.layout, row));
      weft_layout_visit_refs(type->form.layout, row, redirect, c);
    }
  }
  return WEFT_OK;
}

static weft_status copy_tree(cloning *c, weft_entity *copy) {
  weft_world *world = c->world;
  WEFT_TRY(copy_entity(c, c->root, copy));
  c->copy = *copy;
  for (uint32_t index = c->root; (index = weft_tree_next(world, c->root, index));) {
    WEFT_TRY(copy_entity(c, index, &(weft_entity){0}));
  }
  for (uint32_t index = c->root; index; index = weft_tree_next(world, c->root, index)) {
    WEFT_TRY(connect(c, weft_entity_at(world, index)));
  }
  uint32_t parent = weft_index_above(world, NULL, c->root);
  return parent ? weft_set_parent_now(world, c->copy, weft_entity_at(world, parent)) : WEFT_OK;
}

weft_status weft_clone_now(weft_world *world, weft_entity entity, weft_entity *copy) {
  cloning c = {.world = world, .root = weft_entity_index(entity)};
  weft_status status = copy_tree(&c, copy);
  weft_index_destroy(&world->memory, &c.copies);
  WEFT_RELEASE_ARRAY(&world->memory, c.row);
  return c.copy ? weft_finish_tree(world, copy, status) : status;
}
