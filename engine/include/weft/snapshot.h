/* Snapshots of a world's whole state, for rollback and saved games. schedule.h explains "idle".
 *
 * After a restore, every later tick is the one that an unbroken run gives. A snapshot holds no
 * code: types match by name, schedules by order and systems by name. Bound contexts, statistics and
 * the grid's options are not state, and stay as they are.
 *
 * A snapshot uses the allocator of the world that it was taken from, and may outlive that world.
 * "Thread: any" here means that nobody overwrites or closes the snapshot meanwhile. */
#ifndef WEFT_SNAPSHOT_H
#define WEFT_SNAPSHOT_H

#include "weft/context.h"
#include "weft/world.h"

WEFT_BEGIN_DECLS

typedef struct weft_snapshot weft_snapshot;

/* Taking and restoring */

#define WEFT_SAME_HANDLE UINT32_MAX

typedef struct weft_restore_desc {
  bool drop;            /* leave out the data of types that the world lacks, and do not refuse it */
  weft_write_fn report; /* gets a line for each thing that was dropped, and must not call Weft */
  void *user;           /* for `report` */
  /* For bindings: the handle to store for each of weft_snapshot_objects, in that order. Without
   * it the handles stay as they were, which is refused for counted ones of another world. So does
   * one that is given as WEFT_SAME_HANDLE. */
  const uint32_t *handles;
  uint64_t reserved[4];
} weft_restore_desc;

/* Copies the world's state. If `*snapshot` is NULL it makes one, which the caller closes. Otherwise
 * it overwrites that one, and then copies only the columns, ids and events that changed, and
 * allocates only to grow. A failure leaves that one empty. Thread: owner, idle or in a probe. */
WEFT_API weft_status weft_world_snapshot(weft_world *world, weft_snapshot **snapshot);
/* Puts a snapshot of this or any other world in place, all or nothing; `desc` may be NULL. Layouts
 * migrate as in a reload. What the snapshot does not know starts anew. It clears the faults of the
 * schedules and calls no observer. Rows move, and so does a buffer whose length changes; resources
 * and other buffers stay where they are. Data of a type that the world lacks, or that it cannot
 * convert, gives WEFT_ERROR_LAYOUT. Thread: owner, idle. */
WEFT_API weft_status weft_world_restore(weft_world *world, const weft_snapshot *snapshot,
                                        const weft_restore_desc *desc);
/* Frees a snapshot. NULL is accepted. Thread: that of the world that it was taken from, at any
 * moment; any for one that was read. */
WEFT_API weft_status weft_snapshot_close(weft_snapshot *snapshot);
/* Says whether snapshots leave a resource or buffer out, and restores leave it alone. It takes
 * effect at once, also while staging. Thread: owner, idle. */
WEFT_API weft_status weft_world_exclude(weft_world *world, weft_type type, bool excluded);

/* Bytes and files, in the format of docs/save-format.md. Bytes that are empty, cut short, damaged,
 * from a later release or no save at all give WEFT_ERROR_FORMAT, and a message that says which. */

/* Fills up to `capacity` bytes and sets `*length`, to 0 at the end. Returns false if it failed. */
typedef bool (*weft_read_fn)(void *user, void *buffer, size_t capacity, size_t *length);

/* Gives the snapshot's bytes to `write`, piece by piece. Thread: any. */
WEFT_API weft_status weft_snapshot_write(const weft_snapshot *snapshot, weft_write_fn write,
                                         void *user);
/* Makes a snapshot, which the caller closes, from all that `read` gives. The bytes are not trusted:
 * all is checked, and memory is bounded by their size. `allocator` may be NULL. Thread: any. */
WEFT_API weft_status weft_snapshot_read(weft_read_fn read, void *user,
                                        const weft_allocator *allocator, weft_snapshot **snapshot);
/* The same from bytes in memory, which it copies. Thread: any. */
WEFT_API weft_status weft_snapshot_from_bytes(const void *bytes, size_t size,
                                              const weft_allocator *allocator,
                                              weft_snapshot **snapshot);
/* Writes a file beside `path`, which is UTF-8, and renames it once all is on the disk. So a crash
 * or a full disk leaves the old file whole. Thread: any. */
WEFT_API weft_status weft_snapshot_save(const weft_snapshot *snapshot, const char *path);
/* As weft_snapshot_read, from a file. Thread: any. */
WEFT_API weft_status weft_snapshot_load(const char *path, const weft_allocator *allocator,
                                        weft_snapshot **snapshot);
/* Writes the bytes of a snapshot of the world, without copying its rows first. `write` must not
 * call Weft. Thread: owner, idle. */
WEFT_API weft_status weft_world_save_to(weft_world *world, weft_write_fn write, void *user);
/* The same to a file, as weft_snapshot_save does. Thread: owner, idle. */
WEFT_API weft_status weft_world_save(weft_world *world, const char *path);
/* Loads a file and restores it. Thread: owner, idle. */
WEFT_API weft_status weft_world_resume(weft_world *world, const char *path,
                                       const weft_restore_desc *desc);
/* The same from bytes in memory, which it only reads. If they are aligned to 8 bytes, plain rows go
 * from there straight into the world. Thread: owner, idle. */
WEFT_API weft_status weft_world_resume_from(weft_world *world, const void *bytes, size_t size,
                                            const weft_restore_desc *desc);

/* Looking into a snapshot, which needs no world. Its types are numbered from 1, as in the world
 * that it came from. It owns all that these calls give, until it is overwritten or closed. Values
 * are aligned to at most 8 bytes. Thread: any. */

typedef struct weft_snapshot_info {
  uint32_t entity_count;
  uint32_t type_count;
  uint32_t schedule_count;
  uint32_t section_count;
  uint64_t seed;
  uint64_t reserved[4];
} weft_snapshot_info;

/* A resource (length 1), a buffer, or the kept events of a queue. */
typedef struct weft_snapshot_values {
  const void *data;
  uint32_t length;
  bool excluded;  /* it was left out, and has no data here */
  uint64_t first; /* how many events of the queue came before these */
} weft_snapshot_values;

/* Fills the caller's struct. */
WEFT_API weft_status weft_snapshot_describe(const weft_snapshot *snapshot,
                                            weft_snapshot_info *info);
/* As weft_type_describe, but `defaults` is NULL. */
WEFT_API weft_status weft_snapshot_type(const weft_snapshot *snapshot, weft_type type,
                                        weft_type_info *info);
/* The finished ticks of the schedule at that place in their order, from 0; or 0 past the last. */
WEFT_API uint64_t weft_snapshot_tick(const weft_snapshot *snapshot, uint32_t schedule);
/* The living entity after `previous`, by the index in its id; the first for 0, and 0 at the end. */
WEFT_API weft_entity weft_snapshot_next_entity(const weft_snapshot *snapshot, weft_entity previous);
/* As weft_entity_types. */
WEFT_API weft_status weft_snapshot_entity_types(const weft_snapshot *snapshot, weft_entity entity,
                                                weft_types *types);
/* The component's value. NULL if the entity is dead or lacks it, and for a tag. */
WEFT_API const void *weft_snapshot_get(const weft_snapshot *snapshot, weft_entity entity,
                                       weft_type type);
/* As weft_entity_parent. */
WEFT_API weft_entity weft_snapshot_parent(const weft_snapshot *snapshot, weft_entity entity);
/* As weft_entity_next_child. */
WEFT_API weft_entity weft_snapshot_next_child(const weft_snapshot *snapshot, weft_entity entity,
                                              weft_entity previous);
/* As weft_entity_name. */
WEFT_API const char *weft_snapshot_name(const weft_snapshot *snapshot, weft_entity entity);
/* The entity's target after `previous`; the first for 0, and 0 after the last. Unless `fields` is
 * NULL it gets those of that link, or NULL. */
WEFT_API weft_entity weft_snapshot_next_target(const weft_snapshot *snapshot, weft_entity entity,
                                               weft_type relation, weft_entity previous,
                                               const void **fields);
/* The values of a resource, a buffer or an event. */
WEFT_API weft_status weft_snapshot_data(const weft_snapshot *snapshot, weft_type type,
                                        weft_snapshot_values *values);

/* Comparing */

typedef enum weft_difference_kind {
  WEFT_DIFFERENT_ENTITY,    /* it is alive on one side only; the sides are bools */
  WEFT_DIFFERENT_COMPONENT, /* it is alive on both, and has `type` on one; bools */
  WEFT_DIFFERENT_VALUE,     /* a field of a component, link, resource, element or event */
  /* The sides are weft_refs. Without a `type`, `field` is "parent", or "sibling" for the one before
   * it. With a relation it is "target", for the one at `index` in link order; or "sibling", for the
   * source before it among those of that target. */
  WEFT_DIFFERENT_LINK,
  WEFT_DIFFERENT_LENGTH, /* of a buffer or a list, or all events of a queue so far; uint64_t */
  /* What a game does not read as data, as uint64_t. `field` is "tick", with the schedule as
   * `index`, or "random"; or "row order", "free ids" or "tiers", whose sides are hashes. */
  WEFT_DIFFERENT_COURSE,
  WEFT_DIFFERENT_NAME /* texts, with no `data` on a side where the entity has no name */
} weft_difference_kind;

/* One number; or the whole text of a char array, of a string or of an enum's name; or, as
 * WEFT_STRUCT, the bytes of an opaque type. `data` is NULL if this side lacks the field. */
typedef struct weft_difference_side {
  const void *data;
  uint32_t size;
  weft_scalar scalar;
} weft_difference_side;

/* Only Weft makes these. It and all that it points to last for the call. */
typedef struct weft_difference {
  weft_difference_kind kind;
  weft_entity entity; /* or 0 */
  const char *type;   /* or NULL */
  int64_t index;      /* of a buffer's element or a link, or the number of an event; else -1 */
  const char *field;  /* such as "path[2].x"; NULL if there is none, or for a lone element type */
  weft_difference_side before, after;
} weft_difference;

/* Returns whether to go on. */
typedef bool (*weft_difference_fn)(void *user, const weft_difference *difference);

/* Calls `visit` with each difference: by entity, then by type for what no entity has, and the
 * course last. Types and fields match by name. It skips padding, the values of objects, sections
 * and what is excluded, and treats all NaNs alike. Thread: any. */
WEFT_API weft_status weft_snapshot_diff(const weft_snapshot *before, const weft_snapshot *after,
                                        weft_difference_fn visit, void *user);

/* State that lives outside the core: a host's own, or the values of a binding. */

/* Bytes under a name, which the core carries along and does not look into. */
typedef struct weft_section {
  const char *name;
  const void *data;
  size_t size;
} weft_section;

/* Copies a section into the snapshot, in place of any of that name. Overwriting a snapshot removes
 * its sections. Thread: as weft_snapshot_close. */
WEFT_API weft_status weft_snapshot_set_section(weft_snapshot *snapshot,
                                               const weft_section *section);
/* The section of that name, or NULL. If the snapshot was read, its bytes deserve no trust. It lasts
 * until a section is set. Thread: any. */
WEFT_API const weft_section *weft_snapshot_section(const weft_snapshot *snapshot, const char *name);
/* The same by position, from 0; NULL past the last. Thread: any. */
WEFT_API const weft_section *weft_snapshot_section_at(const weft_snapshot *snapshot,
                                                      uint32_t index);

/* A row that holds an object's handle, other than 0. */
typedef struct weft_object {
  weft_entity entity;
  weft_type type; /* the snapshot's */
  uint32_t handle;
} weft_object;

/* All such rows, in an order that writing and reading keep; `count` may not be NULL. While its
 * world is open, a snapshot counts as one more copy of each, so no handle is reused under it. A
 * restore counts the handles that it stores, and then those that it replaces. If it fails it counts
 * none. Thread: any. */
WEFT_API const weft_object *weft_snapshot_objects(const weft_snapshot *snapshot, size_t *count);

/* Values that a binding has copied in its own memory, for restores in the same world. */
typedef struct weft_memento {
  uint32_t handle;     /* the binding's number for them; not 0 */
  weft_count_fn count; /* hears when the snapshot takes the handle, and when it lets go */
  void *user;          /* for `count` */
  /* NULL if the sections have these values too. Otherwise why they cannot, which is then the error
   * of writing the snapshot, and of restoring it in another world. */
  const char *refusal;
  uint64_t reserved[4];
} weft_memento;

/* Gives a snapshot its one memento, which it counts until it is overwritten or it or its world
 * closes. A save keeps none, and gives the refusal at once. Thread: owner, in `on_snapshot`. */
WEFT_API weft_status weft_snapshot_set_memento(weft_snapshot *snapshot,
                                               const weft_memento *memento);
/* The handle of its memento if that has this `user`, or else 0. Thread: any. */
WEFT_API uint32_t weft_snapshot_memento(const weft_snapshot *snapshot, const void *user);

/* Each may be NULL, and runs on the owner thread. It returns WEFT_OK, or a status with the message
 * from weft_set_error, which the call that caused it then returns. */
typedef struct weft_snapshot_hooks {
  /* When the core's part of a snapshot or a save is complete, to set sections. It must not change
   * the world. */
  weft_status (*on_snapshot)(void *user, weft_snapshot *snapshot);
  /* Before a restore changes anything, to decode sections and to set `desc->handles`. It must not
   * change the world, and the restore may still fail afterwards. */
  weft_status (*before_restore)(void *user, const weft_snapshot *snapshot, weft_restore_desc *desc);
  /* After a restore, with the world idle. If it fails the restore stands, and later hooks run. */
  weft_status (*on_restore)(void *user, const weft_snapshot *snapshot);
  void *user;
  uint64_t reserved[4];
} weft_snapshot_hooks;

/* Adds hooks, which run after earlier ones, or replaces those with the same `user`. Without any
 * function it removes them. It takes effect at once, also while staging. Thread: owner, idle. */
WEFT_API weft_status weft_world_set_snapshot_hooks(weft_world *world,
                                                   const weft_snapshot_hooks *hooks);

WEFT_END_DECLS
#endif
