/* Looking at what a world has, for tools. types.h lists and describes the declarations, and
 * profile.h a schedule's systems. schedule.h explains "idle". */
#ifndef WEFT_REFLECT_H
#define WEFT_REFLECT_H

#include "weft/context.h"
#include "weft/grid.h"

WEFT_BEGIN_DECLS

/* The components, tags and objects of an entity, in declaration order. The world owns the list,
 * until the next restore. Thread: owner, or any body. */
WEFT_API weft_status weft_entity_types(const weft_world *world, weft_entity entity,
                                       weft_types *types);
/* The living entity after `previous`, by the index in its id; the first for 0, and 0 at the end.
 * Thread: owner, or any body. */
WEFT_API weft_entity weft_world_next_entity(const weft_world *world, weft_entity previous);
/* The open schedule at that place in the order of their making, from 0; NULL past the last. Drafts
 * do not count. Thread: owner. */
WEFT_API weft_schedule *weft_world_schedule(const weft_world *world, uint32_t index);

/* The entities that have one set of components. There may be none left. */
typedef struct weft_archetype_info {
  weft_types types; /* as from weft_entity_types */
  uint32_t entity_count;
  uint32_t cluster_count;
  uint64_t reserved[4];
} weft_archetype_info;

/* Archetypes are numbered from 0 up to this, in the order that queries visit them.
 * Thread: owner, or any body. */
WEFT_API uint32_t weft_archetype_count(const weft_world *world);
/* Fills the caller's struct. Thread: owner, or any body. */
WEFT_API weft_status weft_archetype_describe(const weft_world *world, uint32_t index,
                                             weft_archetype_info *info);

/* Gives the grid's options, whose `position` is 0 without a grid. Thread: owner, or any body. */
WEFT_API weft_status weft_grid_describe(const weft_world *world, weft_grid_desc *desc);
/* The tier that a cell has in the present tick. Thread: owner, or any body. */
WEFT_API weft_status weft_grid_get_tier(const weft_world *world, int32_t cell_x, int32_t cell_y,
                                        uint32_t *tier);

/* The bits of a cell's byte. A cluster is awake unless some schedule's dormancy has it asleep. */
enum { WEFT_CELL_TIER = 3, WEFT_CELL_HAS_AWAKE = 4, WEFT_CELL_HAS_ASLEEP = 8 };

/* Fills a byte for each cell of a range that lies within the grid, row after row.
 * Thread: owner. */
WEFT_API weft_status weft_grid_survey(const weft_world *world, const weft_cell_range *range,
                                      uint8_t *cells);

/* A probe looks at the world between the parts of a tick, to find the part at which two runs go
 * different ways. A correct program gives the same results with it as without. */
typedef enum weft_probe_point {
  WEFT_AFTER_BODY,    /* of a system, a startup, a follow-up, or "tick start" for the tick hook */
  WEFT_AFTER_COMMANDS /* of a system, if it had any, have been played, with their observers */
} weft_probe_point;

/* It runs on the owner while no body does. It may read the world, hash it and take a snapshot,
 * which cannot be restored. It must change nothing. The schedule owns `system`. */
typedef void (*weft_probe_fn)(void *user, const char *system, weft_probe_point point);

typedef struct weft_probe_desc {
  weft_probe_fn probe; /* may be NULL */
  void *user;
  /* Runs the clusters or chunks of each parallel system on the owner, from the last to the first.
   * That shows, with no need for a race, if one of them reads or writes what another writes. */
  bool backwards;
  uint64_t reserved[4];
} weft_probe_desc;

/* From now on the schedule runs one system at a time, in schedule order, and calls the probe after
 * each. A parallel system still uses all threads. NULL ends that. Thread: owner, idle. */
WEFT_API weft_status weft_schedule_probe(weft_schedule *schedule, const weft_probe_desc *desc);

WEFT_END_DECLS
#endif
