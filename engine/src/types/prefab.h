/* The recipe of a prefab: what was declared, and what follows from it and from its base.
 *
 * A value keeps the layout that it was declared with, and is converted by field name when the
 * recipe is resolved. So a recipe that a reload does not declare again still follows its types. */
#ifndef WEFT_TYPES_PREFAB_H
#define WEFT_TYPES_PREFAB_H

#include "types/heap.h"
#include "types/types.h"

typedef struct weft_prefab_value {
  weft_value value;
  const weft_layout *layout;
  weft_count_fn count; /* an object's, whose declaration may be freed before the recipe */
  void *user;
  weft_held_values converted; /* which `resolved` borrows from */
} weft_prefab_value;

/* Values without masks or repeats, in one block with their data. It starts zeroed. */
typedef struct weft_merged {
  weft_value *values;
  uint32_t count;
  size_t size;
} weft_merged;

/* How large a prefab is. */
typedef struct weft_prefab_extent {
  uint64_t survey;   /* the one that found this */
  uint32_t entities; /* in an instance */
  uint32_t depth;    /* of the longest chain of bases and children */
} weft_prefab_extent;

typedef struct weft_prefab {
  weft_type base;
  uint32_t value_count, child_count;
  weft_prefab_value *values;
  const weft_type *children;
  weft_arena arena;

  weft_prefab_extent extent;
  uint64_t version; /* the world's `form_version` when `resolved` was made */
  weft_merged resolved;
  weft_arena conversions;
} weft_prefab;

static inline weft_prefab *weft_prefab_of(const weft_world *world, weft_type type) {
  return world->state.types.items[type].form.prefab;
}

/* Keeps copies of valid values. NULL when out of memory. */
weft_prefab *weft_prefab_create(weft_world *world, const weft_prefab_desc *desc);
void weft_prefab_destroy(weft_world *world, weft_prefab *prefab);
void weft_prefab_forget_resolved(weft_world *world, weft_prefab *prefab);
void weft_merged_release(weft_world *world, weft_merged *merged);

/* Works out the `extent` of a recipe that is, or is to be, that of `name`. It refuses one that
 * leads back to that name, or that is past a limit. */
weft_status weft_prefab_survey(weft_world *world, const char *name, weft_prefab *prefab);
/* Whether the values of all recipes can be converted to the staged layouts. */
weft_status weft_prefabs_check_conversion(const weft_world *world);

#endif
