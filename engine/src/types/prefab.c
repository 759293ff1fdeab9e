#include "types/prefab.h"

static void count_object(const weft_prefab_value *kept, int32_t change) {
  const uint32_t *handle = kept->value.data;
  if (kept->count && handle && *handle) {
    kept->count(kept->user, *handle, change);
  }
}

/* Every value that a recipe gets goes through here. */
static weft_prefab_value keep(weft_world *world, weft_arena *arena, const weft_value *value) {
  static const char left_out = 0;
  const weft_declaration *type = &world->state.types.items[value->type];
  weft_prefab_value kept = {.value.type = value->type, .count = type->count, .user = type->user};
  const weft_layout *layout = weft_declared_form(world, value->type)->layout;
  if (!value->data || !layout) {
    kept.value.mask = !value->data && value->mask ? &left_out : NULL;
    return kept;
  }
  kept.layout = weft_layout_retain(layout);
  char *data = weft_arena_copy(&world->memory, arena, value->data, layout->size);
  char *mask =
      value->mask ? weft_arena_copy(&world->memory, arena, value->mask, layout->size) : NULL;
  if (arena->failed || weft_heap_adopt_masked(world, layout, data, mask) != WEFT_OK) {
    arena->failed = true;
    return kept;
  }
  kept.value = (weft_value){value->type, data, mask};
  count_object(&kept, 1);
  return kept;
}

weft_prefab *weft_prefab_create(weft_world *world, const weft_prefab_desc *desc) {
  weft_memory *memory = &world->memory;
  weft_prefab *prefab = weft_allocate_zeroed(memory, sizeof *prefab);
  if (!prefab) {
    return NULL;
  }
  prefab->base = desc->base;
  prefab->child_count = desc->child_count;
  prefab->children = weft_arena_copy(memory, &prefab->arena, desc->children,
                                     desc->child_count * sizeof *desc->children);
  prefab->values =
      weft_arena_copy(memory, &prefab->arena, NULL, desc->value_count * sizeof *prefab->values);
  for (uint32_t i = 0; !prefab->arena.failed && i < desc->value_count; i++) {
    prefab->values[prefab->value_count++] = keep(world, &prefab->arena, &desc->values[i]);
  }
  if (prefab->arena.failed) {
    weft_prefab_destroy(world, prefab);
    return NULL;
  }
  return prefab;
}

void weft_merged_release(weft_world *world, weft_merged *merged) {
  weft_block_give(&world->memory, &world->blocks, merged->values, merged->size, 0);
  *merged = (weft_merged){0};
}

void weft_prefab_forget_resolved(weft_world *world, weft_prefab *prefab) {
  for (uint32_t i = 0; i < prefab->value_count; i++) {
    weft_release_held(&world->memory, &prefab->values[i].converted);
  }
  weft_arena_release(&world->memory, &prefab->conversions);
  prefab->conversions = (weft_arena){0};
  weft_merged_release(world, &prefab->resolved);
}

void weft_prefab_destroy(weft_world *world, weft_prefab *prefab) {
  if (!prefab) {
    return;
  }
  weft_prefab_forget_resolved(world, prefab);
  for (uint32_t i = 0; i < prefab->value_count; i++) {
    const weft_prefab_value *kept = &prefab->values[i];
    count_object(kept, -1);
    if (kept->value.data && !kept->layout->hooks) {
      weft_heap_release(&world->memory, kept->layout, (void *)kept->value.data, 1);
    }
    weft_layout_drop(&world->memory, kept->layout);
  }
  weft_arena_release(&world->memory, &prefab->arena);
  weft_release(&world->memory, prefab, sizeof *prefab);
}

typedef struct survey {
  weft_world *world;
  uint64_t number;
  const char *name;
  weft_type self; /* 0 for a new name */
} survey;

static weft_status too_deep(const survey *s) {
  return WEFT_FAIL(WEFT_ERROR_LIMIT,
                   "the bases and children of the prefab %s nest past the limit of %d", s->name,
                   WEFT_MAX_PREFAB_DEPTH);
}

/* Each recipe is measured once in a survey, however many others use it. */
static weft_status measure(const survey *s, const char *name, weft_prefab *prefab, uint32_t level) {
  WEFT_TRY(level <= WEFT_MAX_PREFAB_DEPTH ? WEFT_OK : too_deep(s));
  weft_prefab_extent extent = {s->number, 1, 1};
  for (uint32_t i = prefab->base ? 0 : 1; i <= prefab->child_count; i++) {
    weft_type type = i == 0 ? prefab->base : prefab->children[i - 1];
    if (type == s->self) {
      return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                       "the prefab %s would be part of itself: it is %s of %s, which makes a cycle",
                       s->name, i == 0 ? "the base" : "a child", name);
    }
    weft_prefab *part = weft_declared_form(s->world, type)->prefab;
    if (part->extent.survey != s->number) {
      WEFT_TRY(measure(s, weft_name_of(s->world, type), part, level + 1));
    }
    extent.entities += part->extent.entities - (i == 0);
    extent.depth = WEFT_MAX_OF(extent.depth, part->extent.depth + 1);
    if (extent.entities > WEFT_MAX_PREFAB_ENTITIES) {
      return WEFT_FAIL(WEFT_ERROR_LIMIT, "the prefab %s is past the limit of %d entities", s->name,
                       WEFT_MAX_PREFAB_ENTITIES);
    }
  }
  prefab->extent = extent;
  return extent.depth <= WEFT_MAX_PREFAB_DEPTH ? WEFT_OK : too_deep(s);
}

weft_status weft_prefab_survey(weft_world *world, const char *name, weft_prefab *prefab) {
  survey s = {world, ++world->derived.edits, name, weft_type_find(world, name)};
  return measure(&s, name, prefab, 1);
}

weft_status weft_prefabs_check_conversion(const weft_world *world) {
  weft_printer silence = {0};
  for (weft_type type = 1; type < world->state.types.count; type++) {
    const weft_prefab *prefab = weft_declared_form(world, type)->prefab;
    for (uint32_t i = 0; prefab && i < prefab->value_count; i++) {
      const weft_prefab_value *kept = &prefab->values[i];
      if (kept->layout &&
          weft_layout_check_conversion(weft_name_of(world, kept->value.type), kept->layout,
                                       weft_declared_form(world, kept->value.type)->layout,
                                       &silence) != WEFT_OK) {
        return WEFT_FAIL(WEFT_ERROR_LAYOUT, "the prefab %s: %s", weft_name_of(world, type),
                         weft_last_error());
      }
    }
  }
  return WEFT_OK;
}
