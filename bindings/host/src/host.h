/* What the host's files share. Every use of the VM goes through weft_host_call, so that no Lua
 * error, not even for memory, can reach the program. */
#ifndef WEFT_HOST_H
#define WEFT_HOST_H

#include <lauxlib.h>
#include <lua.h>

#include "weft/lua.h"

struct weft_host {
  weft_host_desc desc;
  lua_State *lua;
  weft_world *world;
  weft_token *token;
  _Atomic uintptr_t owner; /* a number that no other thread ever gets; 0 while released */
  int handles;             /* in the registry: the Lua handles, keyed by their C pointers */
  bool busy;
  /* The file being read. It is kept here so that a Lua error cannot leak it. */
  char *text;
  size_t text_length;
  size_t text_capacity;
};

typedef struct weft_host_call_state {
  weft_host *host;
  weft_schedule *schedule;
  void *data;
  weft_status on_error; /* for a Lua error without a status; an action may change it */
} weft_host_call_state;

/* Where an action finds things on the stack. */
enum { WEFT_HOST_HANDLES = 1, WEFT_HOST_WORLD, WEFT_HOST_SCHEDULE };
/* The other keys of the handles. */
enum {
  WEFT_HOST_KEY_WORLD = 1,
  WEFT_HOST_KEY_ENTER,
  WEFT_HOST_KEY_RUN_OPTIONS,
  WEFT_HOST_KEY_INSPECTOR
};

typedef void (*weft_host_action)(lua_State *lua, weft_host_call_state *call);

/* Checks the thread and the moment, then runs the action in protected mode. */
weft_status weft_host_call(weft_host_action action, weft_host_call_state call);
/* The same for an action that needs the schedule. */
weft_status weft_host_call_on_schedule(weft_host_action action, weft_host_call_state call);
/* Calls a method of the value at `object` with the `arguments` on top of the stack. */
void weft_host_method(lua_State *lua, int object, const char *name, int arguments, int results);
uintptr_t weft_host_this_thread(void);
void *weft_host_reallocate(const weft_host_desc *desc, void *pointer, size_t old_size,
                           size_t new_size);

/* The function that every protected call goes through. */
int weft_host_enter(lua_State *lua);

#endif
