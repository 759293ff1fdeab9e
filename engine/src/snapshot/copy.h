/* Copying only what differs, in either direction between a world and a snapshot. */
#ifndef WEFT_SNAPSHOT_COPY_H
#define WEFT_SNAPSHOT_COPY_H

#include "snapshot/snapshot.h"

typedef struct weft_id_tables {
  weft_slot *slots;
  size_t slot_count;
  weft_family *families;
  size_t family_count;
  uint64_t *versions; /* by page; NULL on both sides if they cannot be compared */
} weft_id_tables;

#define WEFT_ID_TABLES(owner, page_versions)                                                       \
  ((weft_id_tables){(owner)->slots.items, (owner)->slots.count, (owner)->families.items,           \
                    (owner)->families.count, page_versions})

/* `to` has room for all of `from`. The caller then gives it those counts. */
void weft_copy_ids(weft_id_tables to, weft_id_tables from);

/* `to` has room for all of `from`. It keeps those of its events below the number `agreed`, if the
 * others fit around them. */
void weft_copy_queue(weft_memory *memory, const weft_layout *layout, weft_declaration_state *to,
                     const weft_declaration_state *from, uint64_t agreed);

#endif
