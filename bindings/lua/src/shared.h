/* What the module's C and Lua halves share. The build turns this file and the public headers into
 * the FFI's declarations, so it holds plain declarations only.
 *
 * Lua allocates and anchors every struct here. "VM" is one world's use of a Lua state: several
 * worlds may share an owner state, while each worker state belongs to one thread of one world. */
#ifndef WEFT_LUA_SHARED_H
#define WEFT_LUA_SHARED_H

#include "compiler/kernel.h"
#include "weft/weft.h"

/* The head of each checked view (views.lua). A live one is on a slot's list. */
typedef struct weft_lua_view {
  void *data;
  int32_t length;
  int32_t live;
  void *next;
} weft_lua_view;

/* One body on one thread. It is padded, since its neighbours are other threads'. */
typedef struct weft_lua_slot {
  weft_context *context; /* NULL outside the body, which is how a ctx expires */
  void *views;
  struct weft_lua_slot *outer; /* the body that this one runs inside */
  int32_t body_id;
  int32_t generation;  /* of the VM, when the driver was made */
  double dt;           /* here, even the interpreter reads it without making garbage */
  double version;      /* of the captures, when it last ran */
  int32_t lanes;       /* of its compiled code then; -1 in LuaJIT, and 0 before its first run */
  uint32_t regrouping; /* as in weft_body_traits */
  double judged;   /* 1 more than the version of the captures for which that is known; 0 for none */
  void *kernel;    /* the driver's, which C runs by itself while `version` is the latest */
  int32_t outcome; /* what `kernel` has left to the driver; WEFT_LUA_DONE before it runs */
  int32_t padding[13];
} weft_lua_slot;

typedef struct weft_lua_heap weft_lua_heap;

typedef struct weft_lua_vm {
  void *state;               /* a worker's own state, which this struct owns */
  void *retired;             /* its state from before a reload, until a thread closes that */
  void *spare;               /* its state for after a reload, if a worker has loaded that ahead */
  weft_lua_heap *heap;       /* of `state` */
  weft_lua_heap *other_heap; /* of `retired` or `spare`, which never exist together */
  void *thread;              /* the coroutine that bodies run on; NULL until the Lua side is up */
  void *store;               /* a coroutine that never runs, for values that nested bodies need */
  weft_lua_slot *slot;       /* the innermost body */
  int32_t depth;
  int32_t generation; /* changes to have every driver made again */
  uint64_t padding[7];
} weft_lua_vm;

typedef struct weft_lua_runtime {
  weft_lua_vm owner;
  weft_lua_vm *workers;
  weft_world *world;
  uint32_t thread_count;
  uint32_t lanes; /* of compiled bodies, or 0 for none */
  bool checks;
  bool compile;
  bool shares_heaps; /* a 64-bit LuaJIT with 32-bit references refuses lua_newstate */
  bool has_advice;   /* a hint that any thread may set, and the owner reads after a join */
  void (*log)(void *, const char *, const char *);
  void (*prepare_worker)(void);
  void *user;
} weft_lua_runtime;

typedef struct weft_lua_message {
  const char *text;
  uint32_t length;
} weft_lua_message;

/* A table or cdata that is compared with an image of its memory (luajit/watch.lua). */
typedef struct weft_lua_watched {
  const void *object;
  const void *image; /* NULL: it may have changed */
  int32_t size;      /* of cdata; -1 for a table */
  int32_t mask;
} weft_lua_watched;

typedef struct weft_lua_watch {
  weft_lua_watched *items;
  int32_t count;
  int32_t common_mask; /* in a worker, of what any body can reach */
  bool has_refused;    /* in a worker, a body has done what it may not, and may have caught that */
} weft_lua_watch;

/* What one thread has of a channel. */
typedef struct weft_lua_inbox {
  double seen;           /* the version */
  weft_lua_watch *watch; /* over its copies */
} weft_lua_inbox;

/* The captures of some worker bodies, as a log that each thread replays when it next enters one of
 * them. The owner writes it only while none of them runs. Message 0 is a snapshot of version
 * `base`, and message k leads to version base + k. */
typedef struct weft_lua_channel {
  int32_t id;
  double version;
  double base;
  weft_lua_message *messages;
  weft_lua_inbox *inboxes; /* per thread */
} weft_lua_channel;

typedef struct weft_lua_body {
  weft_lua_runtime *runtime;
  weft_lua_vm *vm;      /* NULL: the worker VM of the calling thread */
  weft_lua_slot *slots; /* one, or one per thread */
  weft_lua_channel *channel;
  weft_lua_message spec; /* of a worker body, encoded */
  int32_t id;
  int32_t mask; /* of the copies that a worker body can reach */
} weft_lua_body;

/* The core has one `user` for both hooks, of which each may be Lua or native. */
typedef struct weft_lua_hooks {
  weft_should_run_fn should_run;
  void *should_run_user;
  weft_prepare_fn prepare;
  void *prepare_user;
} weft_lua_hooks;

typedef struct weft_lua_object {
  int32_t count;
  uint32_t next; /* on the list of those whose count reached 0 */
  bool listed;
} weft_lua_object;

typedef struct weft_lua_objects {
  weft_lua_object *items;
  uint32_t capacity;
  uint32_t unused; /* the head of that list, or 0 */
} weft_lua_objects;

/* How compiled code hands a table to C: as item 1 of another table. */
typedef struct weft_lua_holder {
  void *thread;      /* a coroutine that never runs, with that other table on its stack */
  const void *table; /* the same; NULL unless tables are laid out as luajit/layout.h says */
} weft_lua_holder;

typedef struct weft_lua_text {
  char *data;
  size_t length;
  size_t capacity;
} weft_lua_text;

/* A reader's events, out of reach of a finalizer that emits more. */
typedef struct weft_lua_events {
  void *data;
  double length, lost;
} weft_lua_events;

/* The `user` of a world's snapshot hooks, and of its probes. */
typedef struct weft_lua_snapshot_hooks {
  void *thread; /* the coroutine that they run on */
  void *store;  /* a coroutine that never runs, with their Lua function on its stack */
} weft_lua_snapshot_hooks;

typedef enum weft_lua_snapshot_event {
  WEFT_LUA_ON_SNAPSHOT,
  WEFT_LUA_BEFORE_RESTORE,
  WEFT_LUA_ON_RESTORE,
  WEFT_LUA_ON_PROBE
} weft_lua_snapshot_event;

/* What restores have dropped. Lua reads the flag without making garbage, as it cannot a size_t. */
typedef struct weft_lua_report {
  weft_lua_text text;
  bool is_written;
} weft_lua_report;

/* A weft_difference. Its type, its field and its two sides follow it, each padded to 8 bytes. */
typedef struct weft_lua_difference {
  double entity, index;
  int32_t kind, scalars[2];
  uint32_t sizes[4];
  bool present[4];
} weft_lua_difference;

typedef struct weft_lua_differences {
  weft_lua_text text;
  double room; /* for how many more */
  bool failed;
} weft_lua_differences;

/* For the core to call, with a weft_lua_body as the context's `user`. */
int weft_lua_run_body(weft_context *context);
uint32_t weft_lua_regrouping(weft_context *context);
int weft_lua_run_should_run(weft_context *context, bool *run);
int weft_lua_run_prepare(weft_context *context, int64_t *chunks);
/* The same with a weft_lua_hooks. */
int weft_lua_hook_should_run(weft_context *context, bool *run);
int weft_lua_hook_prepare(weft_context *context, int64_t *chunks);

/* Ends the views of a slot. */
void weft_lua_expire(weft_lua_slot *slot);
/* About the held table: see luajit/tables.lua. */
int32_t weft_lua_count_keys(const weft_lua_holder *holder);
double weft_lua_fingerprint_keys(const weft_lua_holder *holder);
/* The index of the next item that shares a bit with the mask and may have changed, or -1. */
int32_t weft_lua_find_suspect(const weft_lua_watch *watch, int32_t mask, int32_t first);
/* A weft_count_fn for a weft_lua_objects. */
void weft_lua_count_object(void *user, uint32_t slot, int32_t change);
/* Takes a slot whose count is still 0 off the list. Returns 0 when there is none. */
uint32_t weft_lua_next_unused(weft_lua_objects *objects);
weft_status weft_lua_copy_events(weft_reader *reader, uint32_t size, weft_lua_events *copy);
void weft_lua_free_events(weft_lua_events *copy);
/* A weft_write_fn for a weft_lua_text. */
bool weft_lua_text_write(void *user, const char *text, size_t length);
void weft_lua_text_free(weft_lua_text *text);
enum { WEFT_LUA_LONGEST_PATH = 4096 };
/* Changes when its file does. */
typedef struct weft_lua_stamp {
  uint64_t words[4];
} weft_lua_stamp;
bool weft_lua_file_stamp(const char *path, weft_lua_stamp *stamp);
/* `path` has room for the longest. */
bool weft_lua_working_folder(char *path);
/* Appends a whole file to `text`. Returns NULL, or else why it failed. */
const char *weft_lua_file_read(const char *path, weft_lua_text *text);
/* For writing. NULL on failure, with the reason in weft_last_error. */
void *weft_lua_file_open(const char *path);
/* A weft_write_fn for such a file. */
bool weft_lua_file_write(void *user, const char *text, size_t length);
bool weft_lua_file_close(void *file);
/* A weft_write_fn for a weft_lua_report. */
bool weft_lua_report_write(void *user, const char *text, size_t length);
/* A weft_difference_fn for a weft_lua_differences. */
bool weft_lua_note_difference(void *user, const weft_difference *difference);
/* A weft_probe_fn for a weft_lua_snapshot_hooks. */
void weft_lua_probe(void *user, const char *system, weft_probe_point point);
/* Whether a snapshot has objects, or a section of Lua values. */
bool weft_lua_has_values(const void *snapshot);

#endif
