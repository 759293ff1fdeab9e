/* The strings, lists and enums of the random game, with systems that change them in every way.
 * Like the game it uses no fixture and no assertion. */
#ifndef WEFT_TEST_LORE_H
#define WEFT_TEST_LORE_H

#include "weft/weft.h"

WEFT_STRUCT_DEFINE(Deed, weft_string what; weft_ref whom; WEFT_LIST_OF(uint8_t) marks;);
WEFT_STRUCT_DEFINE(Lore, enum {CALM, ANGRY, AFRAID} mood; weft_string name;
                   WEFT_LIST_OF(Deed) deeds;);

typedef struct lore_types {
  weft_type subject; /* the entities that have this component get a Lore */
  weft_type lore;    /* a component, with the name "nobody" by default */
  weft_type rumour;  /* an event with a Deed's fields */
  weft_type latest;  /* a resource, likewise */
  weft_type archive; /* a buffer of Deeds */
} lore_types;

weft_status declare_lore(weft_world *in, weft_type subject, lore_types *types);
/* `types` must last as long as the systems. */
weft_status add_lore_systems(weft_schedule *to, lore_types *types, const char *phase,
                             uint64_t seed);

#endif
