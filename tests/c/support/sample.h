/* A small game that leaves every kind of state in a save. tests/saves has its saves from each
 * version of the format, so what it declares and does may grow, but not change. It uses no fixture
 * and no assertion, and its bodies take any values, since the fuzzer runs it too. */
#ifndef WEFT_TEST_SAMPLE_H
#define WEFT_TEST_SAMPLE_H

#include "weft/weft.h"

WEFT_STRUCT_DEFINE(Spot, float x, y;);
WEFT_STRUCT_DEFINE(Kit, int8_t i8; uint16_t u16; int64_t i64; bool on; char name[5]; double weight;
                   weft_ref friend_of; Spot path[2]; uint8_t table[2][3];);
WEFT_STRUCT_DEFINE(Share, uint8_t slot; double share;);
WEFT_STRUCT_DEFINE(Tally, uint32_t seen, heard, followed;);

WEFT_STRUCT_DEFINE(Tale, enum {SHORT_TALE, TALL_TALE} kind; weft_string title;
                   WEFT_LIST_OF(weft_string) lines; WEFT_LIST_OF(Spot) places;);

enum { SAMPLE_ENTITIES = 10, SAMPLE_TICKS = 5, SAMPLE_SEED = 77 };

typedef struct sample {
  weft_world *world;
  weft_schedule *schedule;
  weft_reader *reader;
  weft_type spot, kit, blob, mark, sprite, tally, camera, heights, ping, input, tale;
  weft_type owns, follows, pair; /* two relations and a prefab */
  weft_entity entities[SAMPLE_ENTITIES];
} sample;

/* Makes the world and its program. It must be closed also after a failure. */
weft_status open_sample(sample *game, const weft_allocator *allocator);
/* Fills it, and runs it for SAMPLE_TICKS. */
weft_status play_sample(sample *game);
/* Then gives it links, names and a disabled entity. */
weft_status link_sample(sample *game);
weft_status close_sample(sample *game);

#endif
