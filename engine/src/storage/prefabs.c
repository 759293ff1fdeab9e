#include "storage/prefabs.h"

#include <stdlib.h>

static size_t room_for(const weft_world *world, weft_type type) {
  const weft_declaration *declaration = &world->state.types.items[type];
  return sizeof(weft_value) + (weft_align_up(declaration->derived.size, sizeof(uint64_t))
                               << weft_has_hooks(declaration));
}

static const weft_value *find_value(const weft_value *values, uint32_t count, weft_type type) {
  for (uint32_t i = 0; i < count; i++) {
    if (values[i].type == type) {
      return &values[i];
    }
  }
  return NULL;
}

typedef struct overlay {
  const weft_value *value;
  const char *result;
} overlay;

/* A string or a list is replaced as a whole, even if a mask marks only some of its bytes. */
static void take_whole(void *user, const weft_field *field, char *at) {
  (void)field;
  static const char zeros[sizeof(weft_list)];
  const overlay *o = user;
  size_t offset = (size_t)(at - o->result);
  if (memcmp((const char *)o->value->mask + offset, zeros, sizeof zeros) != 0) {
    memcpy(at, (const char *)o->value->data + offset, sizeof zeros);
  }
}

/* A whole value with hooks stays where it is, and only `upper` can be one. Members stay masked. */
static void add_with_hooks(const weft_layout *layout, weft_value *value, char **end,
                           const weft_value *lower, const weft_value *upper) {
  if (upper && upper->data && !upper->mask) {
    *value = *upper;
    return;
  }
  char *data = *end -= 2 * weft_align_up(layout->size, sizeof(uint64_t));
  char *mask = (char *)memset(data, 0, 2 * (size_t)layout->size) + layout->size;
  const weft_value *layers[] = {lower, upper};
  for (size_t i = 0; i < 2; i++) {
    if (layers[i] && layers[i]->data) {
      weft_hooks_merge(layout, layers[i], data);
      weft_hooks_merge(layout, &(weft_value){.data = layers[i]->mask, .mask = layers[i]->mask},
                       mask);
      *value = (weft_value){value->type, data, mask};
    }
  }
}

/* Adds a value: the defaults, under `lower`, under `upper`. Either may be NULL. The data fills the
 * block from its end. It is only bytes, which borrow their strings, lists and objects. */
static void add_value(const weft_world *world, weft_merged *merged, char **end,
                      const weft_value *lower, const weft_value *upper) {
  const weft_value *first = lower ? lower : upper;
  const weft_declaration *type = &world->state.types.items[first->type];
  weft_value *value = &merged->values[merged->count++];
  *value = (weft_value){.type = first->type};
  if (weft_has_hooks(type)) {
    add_with_hooks(type->form.layout, value, end, lower, upper);
  } else if (type->derived.size > 0) {
    value->data = *end -= weft_align_up(type->derived.size, sizeof(uint64_t));
    weft_value_compose(type, *end, first);
    if (lower && upper) {
      weft_value_merge(upper, *end, type->derived.size);
    }
    if (WEFT_UNLIKELY(type->derived.managed) && upper && upper->data && upper->mask) {
      weft_heap_visit(type->form.layout, *end, 1, take_whole, &(overlay){upper, *end});
    }
  }
}

weft_status weft_values_lay_over(weft_world *world, const weft_merged *under,
                                 const weft_value *over, uint32_t count, weft_merged *merged) {
  *merged = (weft_merged){.size = sizeof(uint64_t)};
  for (uint32_t i = 0; i < under->count + count; i++) {
    merged->size += room_for(world, i < count ? over[i].type : under->values[i - count].type);
  }
  merged->values = weft_block_take(&world->memory, &world->blocks, merged->size, 0);
  if (!merged->values) {
    return WEFT_NO_MEMORY();
  }
  char *end = (char *)merged->values + merged->size;
  for (uint32_t i = 0; i < count; i++) {
    if (over[i].data || !over[i].mask) {
      add_value(world, merged, &end, find_value(under->values, under->count, over[i].type),
                &over[i]);
    }
  }
  for (uint32_t i = 0; i < under->count; i++) {
    if (!find_value(over, count, under->values[i].type)) {
      add_value(world, merged, &end, &under->values[i], NULL);
    }
  }
  weft_status status = weft_check_values(world, merged->values, merged->count);
  if (status != WEFT_OK) {
    weft_merged_release(world, merged);
  }
  return status;
}

/* A declared value in its type's present layout. The arena notes a failure. */
static weft_value convert(weft_world *world, weft_arena *arena, weft_prefab_value *kept) {
  const weft_form *form = &world->state.types.items[kept->value.type].form;
  if (!kept->layout || weft_layout_equal(kept->layout, form->layout)) {
    return kept->value;
  }
  void *data = weft_arena_copy(&world->memory, arena, NULL, form->layout->size);
  void *mask = weft_arena_copy(&world->memory, arena, NULL, form->layout->size);
  if (!data || !mask ||
      weft_values_convert(world, kept->layout, kept->value.data, form->layout, data, form->defaults,
                          1) != WEFT_OK) {
    arena->failed = true;
    return kept->value;
  }
  kept->converted = weft_hold_values(form->layout, data, 1);
  weft_layout_convert_mask(kept->layout, kept->value.mask, form->layout, mask);
  return (weft_value){kept->value.type, data, mask};
}

static int compare_types(const void *a, const void *b) {
  return (int)((const weft_value *)a)->type - (int)((const weft_value *)b)->type;
}

static weft_status resolve(weft_world *world, weft_prefab *prefab) {
  static const weft_merged nothing = {0};
  weft_arena *arena = &prefab->conversions;
  weft_prefab_forget_resolved(world, prefab);
  weft_value *own = weft_arena_copy(&world->memory, arena, NULL, prefab->value_count * sizeof *own);
  for (uint32_t i = 0; own && i < prefab->value_count; i++) {
    own[i] = convert(world, arena, &prefab->values[i]);
  }
  const weft_merged *base =
      prefab->base ? &weft_prefab_of(world, prefab->base)->resolved : &nothing;
  if (!own || arena->failed) {
    return WEFT_NO_MEMORY();
  }
  WEFT_TRY(weft_values_lay_over(world, base, own, prefab->value_count, &prefab->resolved));
  qsort(prefab->resolved.values, prefab->resolved.count, sizeof(weft_value), compare_types);
  prefab->version = world->derived.form_version;
  return WEFT_OK;
}

/* The survey bounds this recursion, and that of weft_spawn_children. */
weft_status weft_prefab_resolve_anew(weft_world *world, weft_type type) {
  WEFT_ASSERT(world->access.mode == WEFT_MODE_FREE);
  weft_prefab *prefab = weft_prefab_of(world, type);
  WEFT_TRY(weft_prefab_survey(world, weft_name_of(world, type), prefab));
  WEFT_TRY(prefab->base ? weft_prefab_resolve(world, prefab->base) : WEFT_OK);
  return resolve(world, prefab);
}

static WEFT_NOINLINE weft_status spawn_disabled(weft_world *world, const weft_merged *values,
                                                uint32_t parent, weft_entity *child) {
  weft_merged merged;
  WEFT_TRY(weft_values_lay_over(world, values, &(weft_value){.type = world->derived.disabled}, 1,
                                &merged));
  weft_status status = weft_spawn_quietly(world, merged.values, merged.count, parent, child);
  weft_merged_release(world, &merged);
  return status;
}

weft_status weft_spawn_children(weft_world *world, weft_type type, weft_entity parent) {
  WEFT_TRY(weft_prefab_resolve(world, type));
  const weft_prefab *prefab = weft_prefab_of(world, type);
  WEFT_TRY(prefab->base ? weft_spawn_children(world, prefab->base, parent) : WEFT_OK);
  uint32_t index = weft_entity_index(parent);
  for (uint32_t i = 0; i < prefab->child_count; i++) {
    WEFT_TRY(weft_prefab_resolve(world, prefab->children[i]));
    const weft_merged *values = &weft_prefab_of(world, prefab->children[i])->resolved;
    weft_entity child = 0;
    WEFT_TRY(weft_entity_enabled(world, parent)
                 ? weft_spawn_quietly(world, values->values, values->count, index, &child)
                 : spawn_disabled(world, values, index, &child));
    WEFT_TRY(weft_spawn_children(world, prefab->children[i], child));
  }
  return WEFT_OK;
}

weft_status weft_spawn_tree_now(weft_world *world, weft_type prefab, const weft_value *values,
                                uint32_t count, weft_entity *entity) {
  WEFT_TRY(weft_spawn_quietly(world, values, count, 0, entity));
  return weft_finish_tree(world, entity, weft_spawn_children(world, prefab, *entity));
}
