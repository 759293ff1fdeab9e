/* What compiled bodies, their C side and the compiler (weft/compiler) share. Like shared.h, this is
 * also turned into the FFI's declarations.
 *
 * A kernel is one body's machine code and memory, for one thread. */
#ifndef WEFT_LUA_KERNEL_H
#define WEFT_LUA_KERNEL_H

#include "weft/weft.h"

enum { WEFT_LUA_MOST_LANES = 8 };

/* One vector in memory. A mask is passed as a word with a bit for each lane. */
typedef union weft_lua_lanes {
  double numbers[WEFT_LUA_MOST_LANES];
  uint64_t bits[WEFT_LUA_MOST_LANES];
  void *addresses[WEFT_LUA_MOST_LANES];
} weft_lua_lanes;

typedef struct weft_lua_bytes {
  char *data;
  size_t size, capacity;
} weft_lua_bytes;

/* What machine code can ask of C. services.c says what each takes and gives. */
enum {
  WEFT_LUA_READ,
  WEFT_LUA_WRITE,
  WEFT_LUA_STREAM,
  WEFT_LUA_EVENTS,
  WEFT_LUA_NEIGHBORS,
  WEFT_LUA_WITHIN,
  WEFT_LUA_NEAREST,
  WEFT_LUA_GET,
  WEFT_LUA_HAS,
  WEFT_LUA_ALIVE,
  WEFT_LUA_PARENT,
  WEFT_LUA_TARGET,
  WEFT_LUA_MATH1,
  WEFT_LUA_MATH2,
  WEFT_LUA_CONFLICT,
  WEFT_LUA_DRAWS,
  WEFT_LUA_SAVE,
  WEFT_LUA_NOTE,
  WEFT_LUA_ISSUE
};

/* A box around the centres of some searches, and the greatest of their radii. */
typedef struct weft_lua_reach {
  double low[2], high[2], radius;
} weft_lua_reach;

/* One place in the code that calls a service. */
typedef struct weft_lua_site {
  int32_t service;
  weft_type type;
  uint32_t columns; /* or the size of an item */
  void *target;     /* a query, a function or a command */
  void *room;       /* in the frame: the sizes of the columns' items, or a second result */
  const void *data; /* what the service has found */
  uint64_t length;
  weft_lua_reach reach;       /* of the searches that `data` serves */
  uint64_t serial;            /* of the unit that it was listed for */
  weft_lua_bytes list;        /* memory for `data` */
  struct weft_lua_site *next; /* of those whose list has memory */
} weft_lua_site;

/* An entity near a search, followed by the address of its row in each column. */
typedef struct weft_lua_candidate {
  double x, y;
  double turns_x, turns_y; /* to take off the way to it, on a grid that wraps */
  weft_entity entity;
} weft_lua_candidate;

enum {
  WEFT_LUA_SPAWN,
  WEFT_LUA_DESTROY,
  WEFT_LUA_SET,
  WEFT_LUA_REMOVE,
  WEFT_LUA_SET_PARENT,
  WEFT_LUA_LINK,
  WEFT_LUA_UNLINK,
  WEFT_LUA_SET_ENABLED,
  WEFT_LUA_EMIT,
  WEFT_LUA_DEFER
};

/* Some bytes of a command. Without `from`, they are the next of its arguments. */
typedef struct weft_lua_piece {
  void *to;
  const void *from;
  uint32_t size;
  bool is_float; /* the argument is a double */
} weft_lua_piece;

/* A call of the context, which is complete once its pieces are copied. */
typedef struct weft_lua_command {
  int32_t code;
  uint32_t value_count, piece_count, argument_count;
  weft_entity entity, other;
  const char *name;
  const weft_value *values;
  const weft_lua_piece *pieces;
} weft_lua_command;

/* The start of a kernel's frame, which is aligned for vectors. */
typedef struct weft_lua_kernel {
  weft_lua_lanes result; /* of a service */
  weft_lua_lanes *arguments;
  /* Each returns 0, or 1 to leave the work to Lua. */
  int (*setup)(struct weft_lua_kernel *);
  int (*unit)(struct weft_lua_kernel *);
  int (*serve)(struct weft_lua_kernel *, weft_lua_site *);
  const void *blank; /* zeros, as many as any row has bytes */
  weft_context *context;
  uint64_t row;    /* in `each`, the first that is not done */
  uint64_t taken;  /* how many of the present lanes count */
  uint64_t serial; /* changes with each unit */
  uint32_t lanes;
  bool is_each;

  /* What Lua is to do instead. In `each`, that is the rows of `rest`, and otherwise the whole unit.
   * The first `issued` of its commands and events are made already. */
  weft_batch rest;
  void *columns[WEFT_MAX_TERMS];
  uint32_t sizes[WEFT_MAX_TERMS]; /* of their items */
  uint32_t column_count;
  uint32_t issued;

  /* How to take a unit back. Each entry of the log is the old bytes, padded to 8, then their
   * address and their count. */
  char *undo, *undo_top, *undo_end;
  uint64_t *stream;
  uint64_t stream_before;

  weft_lua_bytes notes; /* of commands: each is its weft_lua_command, its lane and its arguments */
  weft_lua_site *sites;

  /* How well it has gone lately. */
  uint64_t units, rows, replays, lost_lanes;
  uint32_t rests; /* how many more runs Lua gets, after it has gone badly */

  void *memory;
  void *code;
  size_t code_size;
} weft_lua_kernel;

/* The lanes of the widest vectors that this processor has, or 0 if the compiler does not know it.
 */
uint32_t weft_lua_most_lanes(void);
/* A function of the C library, by its name in Lua's `math`. */
void *weft_lua_math_function(const char *name);

/* A zeroed frame with a copy of the code, whose second function starts at `unit`. NULL without
 * memory, or if the system forbids machine code. */
weft_lua_kernel *weft_lua_kernel_open(size_t frame_size, const char *code, size_t size,
                                      size_t unit);
void weft_lua_kernel_close(weft_lua_kernel *kernel);

enum { WEFT_LUA_DONE, WEFT_LUA_REPLAY, WEFT_LUA_RESTING };

/* Takes the units of a body that pulls. The context comes by its address, since Lua would make
 * garbage to read it. After WEFT_LUA_RESTING, no unit was taken. */
int weft_lua_kernel_enter(weft_lua_kernel *kernel, weft_context *const *context);
/* Goes on after WEFT_LUA_REPLAY, once Lua has done its part. */
int weft_lua_kernel_resume(weft_lua_kernel *kernel);

#endif
