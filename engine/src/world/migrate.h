/* Committing staged declarations. All that can fail happens in the preparation, on copies. */
#ifndef WEFT_WORLD_MIGRATE_H
#define WEFT_WORLD_MIGRATE_H

#include "storage/cells.h"
#include "types/heap.h"

typedef struct weft_moved_column {
  weft_cluster *cluster;
  weft_column_block block;
  weft_held_values held;
} weft_moved_column;

/* A resource, a buffer, an event queue, or the fields of a relation's links. */
typedef struct weft_moved_data {
  weft_type type;
  char *data;
  uint32_t length;
  weft_held_values held;
} weft_moved_data;

/* It starts zeroed. */
typedef struct weft_migration {
  WEFT_ARRAY(weft_moved_column) columns;
  WEFT_ARRAY(weft_moved_data) data;
  weft_grid grid;
} weft_migration;

/* Prints what the staged layouts drop, or says why one cannot be converted to. */
weft_status weft_migration_check(const weft_world *world, weft_printer *report);
weft_status weft_migration_prepare(weft_world *world, weft_migration *migration);
/* Swaps the copies and the staged forms in, and ends the stage. */
void weft_migration_apply(weft_world *world, weft_migration *migration);
/* Frees whichever side it holds. */
void weft_migration_destroy(weft_world *world, weft_migration *migration);
/* Ends the stage, and forgets the staged forms and grid. */
void weft_unstage(weft_world *world);

#endif
