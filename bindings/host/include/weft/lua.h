/* Runs Lua scripts from a C program. A host is a world together with its owner VM.
 *
 * Use the core's API on the host's world and schedules for all that this header lacks: declaring
 * types, adding C systems, binding contexts, reading data, failures, stats and traces. Only
 * building, running, resetting and closing go through the host, which keeps the VMs in step.
 * base.h has the conventions, and schedule.h explains "idle". */
#ifndef WEFT_LUA_H
#define WEFT_LUA_H

#include "weft/weft.h"

#if defined(_WIN32) && defined(WEFT_LUA_BUILD_SHARED)
#define WEFT_LUA_API __declspec(dllexport)
#else
#define WEFT_LUA_API WEFT_API
#endif

WEFT_BEGIN_DECLS

struct lua_State;
typedef struct weft_host weft_host;

/* The callbacks run on the owner thread, get `user`, and must not call the host. */
typedef struct weft_host_desc {
  weft_world_desc world; /* its allocator serves the world and the host; VMs use LuaJIT's */
  bool unchecked;        /* gives Lua bodies raw pointers, as `checks = false` does */
  /* A LuaJIT state with the standard libraries open, which the caller closes after the host.
   * Default: the host makes and owns one. */
  struct lua_State *lua;
  /* `kind` is "warning", "advice" or "reload". Both strings last for the call. Default: silence. */
  void (*log)(void *user, const char *kind, const char *message);
  /* Passes the text of a script or module to `write`, in any number of pieces, with `sink` as its
   * first argument. Returns false if there is no such file. Default: the file system. */
  bool (*read)(void *user, const char *path, weft_write_fn write, void *sink);
  /* A number that changes when the file does. Without it, a poll has to `read` every file. */
  double (*mtime)(void *user, const char *path);
  /* Runs in protected mode for each new worker VM, which Weft owns. A C function that it sets as a
   * global, or in a global table, stands for the owner VM's function of the same name. */
  void (*prepare_worker)(void *user, struct lua_State *worker, uint32_t thread_index);
  void *user;
  WEFT_ANONYMOUS union {
    uint64_t reserved[8];
    const char *compile; /* as the world option: "auto", "avx2" or "off"; NULL for the default */
  };
} weft_host_desc;

/* A C function that scripts name, as in `native = "integrate"`. Set one of the three. */
typedef struct weft_native_desc {
  const char *name;
  weft_body_fn body;
  weft_should_run_fn should_run;
  weft_prepare_fn prepare;
  void *user; /* the context's `user`; the caller keeps it alive until the host closes */
  uint64_t reserved[4];
} weft_native_desc;

/* Makes a host with an empty world; `desc` may be NULL. The caller owns it and becomes its owner
 * thread. Thread: any. */
WEFT_LUA_API weft_status weft_host_create(const weft_host_desc *desc, weft_host **host);
/* Closes the loaded schedules, calls the scripts' `on_close` functions and closes the world, then
 * the VM if the host made it. Refused while a schedule from weft_schedule_create is open, though
 * only after those first two steps. If an `on_close` fails, the result is WEFT_ERROR_SCRIPT and
 * the host is gone all the same. NULL is accepted. Thread: owner, idle. */
WEFT_LUA_API weft_status weft_host_close(weft_host *host);
/* As weft_world_release, for the world together with the owner VM, which no thread may use until
 * the host is acquired. Thread: owner, idle. */
WEFT_LUA_API weft_status weft_host_release(weft_host *host);
/* As weft_world_acquire, for a host that was released. Thread: any. */
WEFT_LUA_API weft_status weft_host_acquire(weft_host *host);
/* The world, which the host owns. Thread: any. */
WEFT_LUA_API weft_world *weft_host_world(const weft_host *host);
/* The owner VM, where `require("weft")` works. Only the owner thread may use it. Thread: any. */
WEFT_LUA_API struct lua_State *weft_host_lua(const weft_host *host);
/* Pushes the Lua handle of a loaded schedule, or of the world if `schedule` is NULL, on the owner
 * VM's stack. The host still owns what it names. Thread: owner, idle. */
WEFT_LUA_API weft_status weft_host_push(weft_host *host, weft_schedule *schedule);
/* Names a C function for the scripts that load or reload from now on. Thread: owner, idle. */
WEFT_LUA_API weft_status weft_host_register(weft_host *host, const weft_native_desc *desc);

/* For a lua_CFunction, in the owner VM or a worker VM. Like luaL_checkudata, these three give what
 * the argument at `index` holds, or raise a Lua error. The pointer lasts until the function returns
 * or changes the world. Thread: that of the VM. */

/* A row, or a struct in one, of the type with that name and size. */
WEFT_LUA_API const void *weft_host_check_row(struct lua_State *lua, int index, const char *type,
                                             size_t size);
/* The same for one that the script may write. */
WEFT_LUA_API void *weft_host_check_mut(struct lua_State *lua, int index, const char *type,
                                       size_t size);
/* The `ctx` of a body that is running. A call on it that fails also fails that body. */
WEFT_LUA_API weft_context *weft_host_check_context(struct lua_State *lua, int index);

/* Runs a script, which gets a copy of `args` as a list; `args` may be NULL. The host owns the
 * schedule, which is not built yet and keeps its address through reloads. A failure is
 * WEFT_ERROR_SCRIPT, with the file and line in the message. Thread: owner, idle. */
WEFT_LUA_API weft_status weft_host_load(weft_host *host, const char *path, const weft_names *args,
                                        weft_schedule **schedule);
/* Closes a loaded schedule, and stops watching its script. Thread: owner, idle. */
WEFT_LUA_API weft_status weft_host_unload(weft_host *host, weft_schedule *schedule);
/* As weft_schedule_build, and also checks what worker bodies capture. A run does so too.
 * Thread: owner, idle. */
WEFT_LUA_API weft_status weft_host_build(weft_host *host, weft_schedule *schedule);
/* As weft_schedule_run, under the host's token. After a fault the message has every failure with
 * its traceback, as far as they fit; weft_schedule_failure has each whole. Thread: owner, idle. */
WEFT_LUA_API weft_status weft_host_run(weft_host *host, weft_schedule *schedule, double dt);
/* The token of the host's runs, for weft_token_cancel. The host owns it.
 * Thread: any, also a signal handler. */
WEFT_LUA_API weft_token *weft_host_token(const weft_host *host);
/* As weft_schedule_reset. If the run was cancelled, it clears the token. Thread: owner, idle. */
WEFT_LUA_API weft_status weft_host_reset(weft_host *host, weft_schedule *schedule);
/* Whether a script has called `world:quit()`. Thread: owner, idle; otherwise false. */
WEFT_LUA_API bool weft_host_quitting(weft_host *host);

/* Runs every loaded script and its modules again and swaps them in, all or nothing. It works while
 * faulted, and does not reset. After WEFT_ERROR_SCRIPT the old code runs on. Thread: owner, idle.
 */
WEFT_LUA_API weft_status weft_host_reload(weft_host *host);
/* Reloads if one of those files has changed; `reloaded` may be NULL. A broken save fails once. It
 * is cheap enough for every frame. Thread: owner, idle. */
WEFT_LUA_API weft_status weft_host_poll(weft_host *host, bool *reloaded);

/* As weft_schedule_write_warnings, with those about Lua bodies. Thread: owner, idle. */
WEFT_LUA_API weft_status weft_host_write_warnings(weft_host *host, weft_schedule *schedule,
                                                  weft_write_fn write, void *user);
/* Writes a line for each Lua body that the JIT could not compile so far. Thread: owner, idle. */
WEFT_LUA_API weft_status weft_host_write_advice(weft_host *host, weft_write_fn write, void *user);

typedef struct weft_inspect_desc {
  uint16_t port;          /* on 127.0.0.1; default: a free one */
  bool paused;            /* no tick is allowed until the page resumes */
  bool no_history;        /* takes no snapshots, so there is no rewinding */
  uint64_t history_bytes; /* the most that those snapshots may take; default: 256 MB */
  uint64_t reserved[4];
} weft_inspect_desc;

/* Serves the inspector's page until the host closes; `desc` may be NULL. The host owns `*url`. A
 * second call gives the same address and changes nothing. A port in use, or a build without the
 * inspector, is WEFT_ERROR_PLATFORM. Thread: owner, idle. */
WEFT_LUA_API weft_status weft_host_inspect(weft_host *host, const weft_inspect_desc *desc,
                                           const char **url);
/* Answers the inspector's requests, and says whether to run a tick now, which is always so without
 * an inspector. While it is paused, this first waits up to `seconds` for a request.
 * Thread: owner, idle. */
WEFT_LUA_API weft_status weft_host_next_tick(weft_host *host, double seconds, bool *run);

WEFT_END_DECLS
#endif
