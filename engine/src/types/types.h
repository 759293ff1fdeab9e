/* Looking at the declarations of a world. */
#ifndef WEFT_TYPES_TYPES_H
#define WEFT_TYPES_TYPES_H

#include "base/suggest.h"
#include "state/access.h"
#include "types/layout.h"

enum { WEFT_KIND_COUNT = WEFT_KIND_PREFAB + 1 };

/* Sets of kinds. */
enum {
  WEFT_KINDS_DATA = 1 << WEFT_KIND_COMPONENT | 1 << WEFT_KIND_OBJECT,
  WEFT_KINDS_COMPONENT = WEFT_KINDS_DATA | 1 << WEFT_KIND_TAG,
  WEFT_KINDS_RELATION = 1 << WEFT_KIND_RELATION,
  WEFT_KINDS_ARCHETYPE = WEFT_KINDS_COMPONENT | WEFT_KINDS_RELATION, /* what an entity can have */
  WEFT_KINDS_PREFAB = 1 << WEFT_KIND_PREFAB,
  WEFT_KINDS_BUFFER = 1 << WEFT_KIND_BUFFER,
  WEFT_KINDS_SHARED = 1 << WEFT_KIND_RESOURCE | WEFT_KINDS_BUFFER,
  WEFT_KINDS_EVENT = 1 << WEFT_KIND_EVENT,
  WEFT_KINDS_ALL = (1 << WEFT_KIND_COUNT) - 1
};

#define WEFT_DISABLED_NAME "weft.Disabled"

const char *weft_kind_name(weft_kind kind);
WEFT_COLD void weft_explain_kind(const weft_world *world, weft_type type, unsigned kinds);

static inline bool weft_is_kind(const weft_world *world, weft_type type, unsigned kinds) {
  return type != 0 && type < world->state.types.count &&
         (kinds >> world->state.types.items[type].kind & 1);
}

static inline weft_status weft_require_kind(const weft_world *world, weft_type type,
                                            unsigned kinds) {
  if (WEFT_LIKELY(weft_is_kind(world, type, kinds))) {
    return WEFT_OK;
  }
  weft_explain_kind(world, type, kinds);
  return WEFT_ERROR_ARGUMENT;
}

static inline const char *weft_name_of(const weft_world *world, weft_type type) {
  return world->state.types.items[type].name;
}

/* The form that holds once the present stage, if any, is committed. */
static inline const weft_form *weft_declared_form(const weft_world *world, weft_type type) {
  const weft_declaration *declaration = &world->state.types.items[type];
  return declaration->is_staged ? &declaration->staged : &declaration->form;
}

static inline bool weft_layout_will_change(const weft_world *world, weft_type type) {
  return !weft_layout_equal(world->state.types.items[type].form.layout,
                            weft_declared_form(world, type)->layout);
}

/* Aligned room for that many values, or NULL. Freed with weft_release_aligned. */
static inline void *weft_allocate_values(weft_world *world, const weft_layout *layout,
                                         size_t count) {
  return count > SIZE_MAX / layout->size
             ? NULL
             : weft_allocate_aligned(&world->memory, count * layout->size, layout->alignment);
}

/* The size of a value in a column, a resource, a buffer or a queue. */
static inline uint32_t weft_stored_size(weft_kind kind, const weft_layout *layout) {
  return layout && kind != WEFT_KIND_RELATION ? layout->size : 0;
}

/* Sets what follows from the declaration's form. */
void weft_derive_from_form(weft_declaration *declaration);
void weft_form_destroy(weft_world *world, weft_form *form);

/* The first and the last step of every declaration. The last frees the form, and declares nothing
 * unless `status`, which the making of that gave, is WEFT_OK. */
weft_status weft_require_declaring(const weft_world *world);
weft_status weft_declare_form(weft_world *world, const weft_type_desc *desc, weft_form *form,
                              weft_status status, weft_type *type);

/* Frees the declarations from type `count` on. */
void weft_types_truncate(weft_world *world, size_t count);

/* Offers the name of every type. */
void weft_suggest_type(const weft_world *world, weft_suggestion *suggestion);

#endif
