/* The names of entities.
 *
 * Each name is a record in `words`. Records that were given up stay there until they are half of
 * it, and then the others move together. All lies in flat arrays that hold no pointer, so a
 * snapshot copies them whole. Where a record lies affects no result. */
#ifndef WEFT_STATE_NAMES_H
#define WEFT_STATE_NAMES_H

#include "memory/memory.h"

typedef struct weft_name_record {
  uint32_t index; /* of its entity; 0 once it is given up */
  uint32_t next;  /* in its bucket */
  char text[];    /* terminated, and padded to a word */
} weft_name_record;

typedef struct weft_name_totals {
  size_t count, unused_words;
  uint64_t seed;
} weft_name_totals;

/* It starts zeroed. A record goes by its first word, which is never word 0. */
typedef struct weft_entity_names {
  uint64_t version; /* within one world, equal versions mean equal names */
  weft_name_totals totals;
  WEFT_ARRAY(uint32_t) records; /* by entity index, as far as any has had a name */
  WEFT_ARRAY(uint32_t) buckets;
  WEFT_ARRAY(uint32_t) words;
} weft_entity_names;

static inline weft_name_record *weft_name_record_at(const weft_entity_names *names, size_t word) {
  return (weft_name_record *)(names->words.items + word);
}

/* The name of an entity index, or NULL. */
static inline const char *weft_names_get(const weft_entity_names *names, size_t index) {
  return index < names->records.count && names->records.items[index]
             ? weft_name_record_at(names, names->records.items[index])->text
             : NULL;
}

/* The entity index that has the name, or 0. */
uint32_t weft_names_find(const weft_entity_names *names, const char *text);
/* Gives an index a name that none has, in place of its own. `text` must not lie in `names`. */
bool weft_names_set(weft_memory *memory, weft_entity_names *names, uint32_t index,
                    const char *text);
/* For an index that has a name. */
void weft_names_remove(weft_entity_names *names, uint32_t index);

/* A copy has two steps, of which only the first can fail. */
bool weft_names_reserve_copy(weft_memory *memory, weft_entity_names *to,
                             const weft_entity_names *from);
void weft_names_copy(weft_entity_names *to, const weft_entity_names *from);
void weft_names_release(weft_memory *memory, weft_entity_names *names);

#endif
