/* A restore has three steps, each of which goes over the types, the storage and the schedules.
 *
 * Invariants:
 * - Preparing does all that can fail. It only reserves room, and makes things that the world does
 *   not list yet; its new archetypes, which the world does list, are the last and are empty.
 * - Committing cannot fail. It swaps what was made for what it replaces.
 * - Cleaning up frees whichever side the restore then holds, and keeps its arrays for the next. */
#ifndef WEFT_SNAPSHOT_RESTORE_H
#define WEFT_SNAPSHOT_RESTORE_H

#include "snapshot/copy.h"

/* What becomes of one of the snapshot's types. */
typedef struct weft_type_match {
  weft_type type; /* the world's, or 0 if it has none of that name and kind */
  bool has_data, converts;
  bool imports; /* its values own memory, and are converted or another world's */
} weft_type_match;

/* What one of the world's types gets. */
typedef struct weft_type_source {
  weft_type saved; /* or 0 */
  char *data;      /* new room for its values, if it needs that */
  uint32_t length, room;
  weft_held_values imported;
  uint32_t readers; /* of it, that have not been given their place yet */
} weft_type_source;

/* What one of the world's archetypes gets. */
typedef struct weft_archetype_source {
  bool is_kept;
  uint16_t first_rows, most_rows;
  size_t clusters;
} weft_archetype_source;

/* A cluster that the world does not list: first a new one, and then the one that it replaced. */
typedef struct weft_spare_cluster {
  weft_cluster *cluster;
  weft_stamp *stamps;
  bool is_new; /* the world's cluster at this index is, or is to be, a new one */
} weft_spare_cluster;

typedef struct weft_restore {
  weft_owned owned;
  weft_world *world;
  const weft_saved_state *saved;
  weft_restore_desc desc;
  weft_printer report; /* silent until the restore is sure to succeed */
  bool same_world;
  bool has_versions; /* that can be compared with the world's */
  bool regrids;      /* the snapshot's cells mean nothing in this world */

  /* While the restore is prepared, the snapshot's grid stands in the world and the world's here. */
  bool replaces_grid;
  weft_grid grid;

  WEFT_ARRAY(weft_type_match) matches;  /* by the snapshot's type */
  WEFT_ARRAY(weft_type_source) sources; /* by the world's */

  size_t old_archetypes;                               /* how many the world had before */
  WEFT_ARRAY(weft_archetype *) targets;                /* by the snapshot's archetype */
  WEFT_ARRAY(weft_archetype *) order;                  /* the same without repeats */
  WEFT_ARRAY(weft_archetype_source) archetype_sources; /* by the world's */
  WEFT_ARRAY(weft_spare_cluster) spares;               /* by cluster index */
  WEFT_ARRAY(weft_held_values) imported; /* beside the snapshot's `columns`, if any is */

  weft_index writers;                /* from the snapshot's ids of systems to the world's */
  WEFT_ARRAY(const char *) startups; /* copies of the names that the schedules lack, in order */
} weft_restore;

/* Matches the types by name, and prints what is dropped. */
weft_status weft_restore_match_types(weft_restore *restore);
/* Making the world's own copy of strings and lists can fail. So values of a type that `imports` are
 * converted ahead, into memory of their own, which the commit copies and the clean-up frees. */
weft_status weft_restore_import(weft_restore *restore, weft_type saved_type, const char *values,
                                size_t count, weft_held_values *imported);
void weft_restore_free_import(weft_restore *restore, weft_held_values *imported);

weft_status weft_restore_prepare_values(weft_restore *restore);
void weft_restore_commit_values(weft_restore *restore);
void weft_restore_clean_values(weft_restore *restore);

weft_status weft_restore_prepare_archetypes(weft_restore *restore);
/* Lists the world's new clusters in their archetypes. */
void weft_restore_commit_archetypes(weft_restore *restore);
void weft_restore_clean_archetypes(weft_restore *restore, bool committed);

weft_status weft_restore_prepare_grid(weft_restore *restore);
void weft_restore_commit_grid(weft_restore *restore);
void weft_restore_clean_grid(weft_restore *restore, bool committed);

weft_status weft_restore_prepare_storage(weft_restore *restore);
void weft_restore_commit_storage(weft_restore *restore);
void weft_restore_clean_storage(weft_restore *restore);

/* The links and the names. They need no cleaning up. */
weft_status weft_restore_prepare_links(weft_restore *restore);
void weft_restore_commit_links(weft_restore *restore);

weft_status weft_restore_prepare_schedules(weft_restore *restore);
void weft_restore_commit_schedules(weft_restore *restore);
void weft_restore_clean_schedules(weft_restore *restore);

/* The world's id for the system that had this one in the snapshot. */
uint32_t weft_restore_writer(const weft_restore *restore, uint32_t id);

#endif
