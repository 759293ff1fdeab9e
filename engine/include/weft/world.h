/* A world owns entities, declarations and the worker pool. */
#ifndef WEFT_WORLD_H
#define WEFT_WORLD_H

#include "weft/base.h"

WEFT_BEGIN_DECLS

/* One function, in the manner of realloc: a NULL `pointer` allocates, a `new_size` of 0 frees, and
 * NULL is returned on failure. Blocks need malloc's alignment. It may be called from any of the
 * world's threads, but never from two at once. */
typedef struct weft_allocator {
  void *(*reallocate)(void *user, void *pointer, size_t old_size, size_t new_size);
  void *user;
} weft_allocator;

typedef void (*weft_work_fn)(void *task);

/* The host's job system, in place of Weft's own workers. A task helps with whatever work there is
 * and then returns. A run never waits for one that has not begun, so tasks may start late, in any
 * order, or inside `submit`. At most `threads` - 1 are unfinished at a time. */
typedef struct weft_executor {
  /* Has `work(task)` called once, on any thread; or returns false, and never calls it. The owner
   * and running tasks call it, also at the same time. */
  bool (*submit)(void *user, weft_work_fn work, void *task);
  /* Returns when every task that was submitted has returned. Closing the world calls it. */
  void (*wait)(void *user);
  void *user;
} weft_executor;

enum { WEFT_THREADS_AUTO = -1 };

typedef struct weft_world_desc {
  int32_t threads;          /* counts the owner; default 1, or with an executor auto */
  bool share_always;        /* offer all work to the workers, even what was measured as too small */
  uint64_t seed;            /* of every random stream */
  weft_allocator allocator; /* default: the C library's */
  WEFT_ANONYMOUS union {
    uint64_t reserved[8];
    weft_executor executor; /* default: Weft starts its own threads */
  };
} weft_world_desc;

/* Makes a world; `desc` may be NULL. The caller owns it and becomes its owner thread.
 * Thread: any. */
WEFT_API weft_status weft_world_create(const weft_world_desc *desc, weft_world **world);
/* Joins the workers, then frees the world with its queries and readers. Refused while it has open
 * schedules, and during a run or an iteration. NULL is accepted. Thread: owner. */
WEFT_API weft_status weft_world_close(weft_world *world);
/* Leaves the world without an owner, so that nothing changes it. Until it is acquired, any threads
 * may read it at once: they may look at entities and types, get rows, read resources and buffers,
 * count, iterate and search with queries that write nothing, and hash. Thread: owner, idle. */
WEFT_API weft_status weft_world_release(weft_world *world);
/* Makes the caller the owner of a released world. The readers must have finished; it is refused
 * while one has an open iterator. Thread: any. */
WEFT_API weft_status weft_world_acquire(weft_world *world);
/* For bindings: while a world is held, weft_world_close refuses. Thread: owner. */
WEFT_API weft_status weft_world_hold(weft_world *world, bool held);
/* The bytes that the world has from its allocator, apart from its own struct. Thread: any. */
WEFT_API size_t weft_world_memory_used(const weft_world *world);
/* The number of threads, the owner included; 1 in a build without threads. Thread: any. */
WEFT_API uint32_t weft_world_thread_count(const weft_world *world);
typedef void (*weft_assist_fn)(void *user, uint32_t item);
/* Returns at once, and has idle threads call `task` for the items from 0 up: workers, or the owner
 * while it waits in a run. It is for work that can as well be done later, such as starting a
 * script's VMs. Another call, or closing the world, waits for the items that have begun and drops
 * the rest; a count of 0 does only that. With one thread no item begins. `task` must not use the
 * world. Thread: owner, idle. */
WEFT_API weft_status weft_world_assist(weft_world *world, uint32_t count, weft_assist_fn task,
                                       void *user);
/* The number of living entities. Thread: owner. */
WEFT_API uint32_t weft_world_entity_count(const weft_world *world);
/* Hashes ids, row order, components, hierarchy, links, names, resources, buffers and kept events.
 * It skips padding and objects and treats all NaNs alike. Thread: owner, idle or in an exclusive
 * body. */
WEFT_API weft_status weft_world_hash(weft_world *world, uint64_t *hash);
/* Draws from the world's seeded stream, in [0, 1). Thread: owner, idle or in an exclusive body. */
WEFT_API weft_status weft_world_random(weft_world *world, double *value);
/* Checks the storage's invariants, in time linear in its size. For tests, and for hunting a stray
 * write. Thread: owner, idle or in an exclusive body. */
WEFT_API weft_status weft_world_verify(weft_world *world);
/* The name of the system whose body or hook that thread is in, or NULL. The schedule owns the
 * string. Thread: any, also a signal handler, while the running schedule stays open. */
WEFT_API const char *weft_world_running(const weft_world *world, uint32_t thread_index);

WEFT_END_DECLS
#endif
