/* Entities, their components and their hierarchy.
 *
 * "Thread: owner, changing" means between runs or in an exclusive body, and not while declarations
 * are staged. Inside a query iteration or an observer, structural changes are queued until the
 * outermost one ends; a queued spawn has its final id at once, but is not alive until then.
 * "Thread: owner, reading" also allows an owner-thread body, within its declared access.
 *
 * A changing call runs the observers. If one fails, the change stands and the call returns
 * WEFT_ERROR_FAULT. */
#ifndef WEFT_ENTITY_H
#define WEFT_ENTITY_H

#include "weft/base.h"

WEFT_BEGIN_DECLS

/* A component to store. Weft copies the bytes. */
typedef struct weft_value {
  weft_type type;
  const void *data; /* NULL writes nothing: the present value, or else the defaults, stay */
  const void *mask; /* NULL, or a byte for each of `data`: only those with a nonzero one count */
} weft_value;

/* Rows of one cluster. A column is NULL where its term only filters, or is optional and absent;
 * that of a present tag is not NULL, and not to be read. */
typedef struct weft_batch {
  uint32_t count;
  const weft_entity *entities;
  void *const *columns;
} weft_batch;

/* Fills new rows in place; column i belongs to value i, and the batch starts at entity number
 * `first` of the call. Returns 0, or anything else to undo the whole spawn. */
typedef int (*weft_init_fn)(void *user, uint32_t first, const weft_batch *batch);

/* Makes an entity; `entity` may be NULL. Thread: owner, changing. */
WEFT_API weft_status weft_entity_spawn(weft_world *world, const weft_value *values,
                                       uint32_t value_count, weft_entity *entity);
/* Makes `count` entities, or none. `init` may be NULL; structural changes inside it wait as in a
 * query. If it fails, the result is WEFT_ERROR_FAULT. Thread: owner, changing. */
WEFT_API weft_status weft_entity_spawn_many(weft_world *world, uint32_t count,
                                            const weft_value *values, uint32_t value_count,
                                            weft_init_fn init, void *user);
/* Copies an entity and its descendants, with their components and the links from them; `copy` may
 * be NULL. References and links that stay inside the tree lead into the copy. The copy has the same
 * parent, and no names. Thread: owner, changing. */
WEFT_API weft_status weft_entity_clone(weft_world *world, weft_entity entity, weft_entity *copy);
/* Destroys an entity and its descendants, children first. Links to them go, or take their sources
 * along. If memory runs out for that, nothing is destroyed, but some of the links may be gone.
 * Thread: owner, changing. */
WEFT_API weft_status weft_entity_destroy(weft_world *world, weft_entity entity);
/* Writes a component, adding it if it is absent. Thread: owner, changing. */
WEFT_API weft_status weft_entity_set(weft_world *world, weft_entity entity,
                                     const weft_value *value);
/* Removes a component; an absent one is no error. Thread: owner, changing. */
WEFT_API weft_status weft_entity_remove(weft_world *world, weft_entity entity, weft_type type);
/* Whether the id names a living entity. Thread: owner, or any body. */
WEFT_API bool weft_entity_alive(const weft_world *world, weft_entity entity);
/* Whether the entity is alive and has the component. Thread: owner, or any body. */
WEFT_API bool weft_entity_has(const weft_world *world, weft_entity entity, weft_type type);
/* Gives the component's row, or NULL if the entity is dead or lacks it. The world owns the row,
 * which moves at the next structural change, run or reload. Thread: owner, reading. */
WEFT_API weft_status weft_entity_get(weft_world *world, weft_entity entity, weft_type type,
                                     const void **row);
/* As weft_entity_get for each of `count` entities, but quicker. Thread: owner, reading. */
WEFT_API weft_status weft_entity_get_many(weft_world *world, const weft_entity *entities,
                                          uint32_t count, weft_type type, const void **rows);
/* As weft_entity_get, for writing. Thread: owner, changing. */
WEFT_API weft_status weft_entity_mut(weft_world *world, weft_entity entity, weft_type type,
                                     void **row);
/* Makes the entity the last child of `parent`; 0 detaches it. A cycle is refused.
 * Thread: owner, changing. */
WEFT_API weft_status weft_entity_set_parent(weft_world *world, weft_entity entity,
                                            weft_entity parent);
/* The parent, or 0. Thread: owner, or any body. */
WEFT_API weft_entity weft_entity_parent(const weft_world *world, weft_entity entity);
/* The child after `previous` in attach order; the first for 0, and 0 after the last.
 * Thread: owner, or any body. */
WEFT_API weft_entity weft_entity_next_child(const weft_world *world, weft_entity entity,
                                            weft_entity previous);

/* Gives the entity a name that no other has; NULL takes its name away. It does so at once, also
 * inside an iteration. Thread: owner, changing. */
WEFT_API weft_status weft_entity_set_name(weft_world *world, weft_entity entity, const char *name);
/* The name, or NULL. The world owns it, until the next name is set or a restore. Thread: owner, or
 * any body. */
WEFT_API const char *weft_entity_name(const weft_world *world, weft_entity entity);
/* The entity of that name, or 0. Thread: owner, or any body. */
WEFT_API weft_entity weft_entity_lookup(const weft_world *world, const char *name);

/* Gives the tag that disabled entities have, which is named "weft.Disabled" and is declared when it
 * is first needed. Thread: owner; the first time, idle or in an exclusive body. */
WEFT_API weft_status weft_disabled_tag(weft_world *world, weft_type *tag);
/* Removes or adds that tag, on the entity and its descendants. If memory runs out, only some of
 * them have changed. Thread: owner, changing. */
WEFT_API weft_status weft_entity_set_enabled(weft_world *world, weft_entity entity, bool enabled);
/* Whether the entity is alive and lacks that tag. Thread: owner, or any body. */
WEFT_API bool weft_entity_enabled(const weft_world *world, weft_entity entity);

WEFT_END_DECLS
#endif
