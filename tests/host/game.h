/* A host whose files are strings and whose memory is counted. Scripts can call note(text). */
#ifndef WEFT_TEST_GAME_H
#define WEFT_TEST_GAME_H

#include "support/test.h"
#include "weft/lua.h"

/* The declarations start on line 2. */
#define SCRIPT(declarations)                                                                       \
  "local weft = require('weft') return function(world, schedule, args)\n" declarations "\nend"

extern weft_host *host;
extern weft_schedule *game;
extern test_memory host_memory;
extern char host_log[4096];

/* Adds the reader, the log and the allocator to a descriptor, and forgets all files. */
weft_host_desc test_desc(weft_host_desc desc);
void open_host(weft_host_desc desc);
/* Also checks that every byte came back. */
void close_host(void);
void save_file(const char *path, const char *text);
/* Saves game.lua and loads it as `game`. */
void load_game(const char *text);
void run_game(uint32_t ticks);
uint64_t host_hash(void);

#endif
