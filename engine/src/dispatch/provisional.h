/* Provisional ids. A body's spawn cannot have its real id before playback, since that depends on
 * the spawns of earlier units, which may not have run yet. So it gets one that says which spawn
 * of which unit it is, and playback replaces that in the unit's commands, events, follow-ups and
 * own rows. */
#ifndef WEFT_DISPATCH_PROVISIONAL_H
#define WEFT_DISPATCH_PROVISIONAL_H

#include "commands/interpreter.h"
#include "schedule/system.h"

/* A provisional id is the flag, 21 bits of its unit's tag, and its number among the unit's spawns.
 * The tag differs from unit to unit and from tick to tick, so an id that strays is not taken for
 * another's. */
enum { WEFT_SPAWN_BITS = 24, WEFT_TAG_MASK = (1 << 21) - 1 };

static inline weft_entity weft_provisional_id(uint32_t tag, uint32_t spawn) {
  return WEFT_PROVISIONAL | (uint64_t)tag << WEFT_SPAWN_BITS | spawn;
}

/* Which spawn of the unit with that tag an id stands for, or UINT32_MAX if none. */
static inline uint32_t weft_provisional_spawn(weft_entity entity, uint32_t tag) {
  bool is_own = entity >> WEFT_SPAWN_BITS == weft_provisional_id(tag, 0) >> WEFT_SPAWN_BITS;
  return is_own ? (uint32_t)(entity & ((1U << WEFT_SPAWN_BITS) - 1)) : UINT32_MAX;
}

/* The provisional id in a field, or 0. The field may hold any double. */
static inline weft_entity weft_provisional_in(weft_ref ref) {
  bool in_range = ref >= (double)WEFT_PROVISIONAL && ref < 2.0 * (double)WEFT_PROVISIONAL;
  return in_range ? (weft_entity)ref : 0;
}

/* Searches the rows of the units that spawned for their provisional ids, and lists those in the
 * system's `row_refs`. It is called as the system ends, while the rows are still where its plan has
 * them and no later system has written them. The list names entities, so it holds wherever playback
 * moves the rows. Lists can move by themselves, so all the ids in those of one row are listed as
 * one, under the last of their spawns. */
weft_status weft_row_refs_find(weft_system *system);

#endif
