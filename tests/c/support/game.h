/* A random game: a world and a schedule made from a seed, using every kind of system, access,
 * filter and effect. Each body folds all that it may read into all that it may write, so any
 * difference in order ends up in the world's hash. It uses no fixture and no assertion. */
#ifndef WEFT_TEST_GAME_H
#define WEFT_TEST_GAME_H

#include "support/lore.h"

/* What a system can declare access to. */
typedef enum game_part {
  PART_POSITION,
  PART_HEALTH,
  PART_TARGET,
  PART_SCORE,
  PART_BUFFER,
  PART_EVENT,
  PART_COUNT
} game_part;

enum { GAME_SYSTEMS = 12, GAME_BUFFER_LENGTH = 16, COMPONENT_PARTS = PART_SCORE };

typedef struct game game;

typedef struct game_system {
  game *owner;
  char name[8];
  weft_system_kind kind;
  uint32_t reads, writes; /* bits of game_part; `reads` includes `writes` */
  bool parallel, exclusive, pull, reduces, walks;
} game_system;

struct game {
  weft_world *world;
  weft_schedule *schedule; /* the caller closes it */
  weft_type types[PART_COUNT];
  weft_type tags[2];
  lore_types lore;
  weft_type aims, holds, squad; /* two relations and a prefab */
  weft_query *near;
  weft_query *patients; /* those with Health, to write, that are not marked */
  game_system systems[GAME_SYSTEMS];
  /* If set, every body and hook calls it first and fails with its result. `optional` marks work
   * that a stopping run must not start. */
  int (*checkpoint)(weft_context *context, bool optional);
};

weft_status start_game(game *play, weft_world *in, uint64_t seed);
/* Adds the game's systems to a schedule, or to a draft. */
weft_status add_game_systems(game *play, weft_schedule *to, uint64_t seed);

/* The bodies, for game.c. `user` is a game_system for the first three, and else the game. */
int game_body(weft_context *context);
int game_should_run(weft_context *context, bool *run);
int game_prepare(weft_context *context, int64_t *chunks);
int game_startup(weft_context *context);
int game_follow_up(weft_context *context);
int game_observer(weft_context *context);
/* The part of the game that has links, prefabs, clones, names and disabled entities. */
weft_status declare_game_links(game *play);
weft_status add_game_link_systems(game *play, weft_schedule *to, uint64_t seed);

#endif
