/* A heap that worker states use, one after the other.
 *
 * A state from luaL_newstate gives its pages back when it closes, and the next one faults them all
 * in again, which is an eighth of a reload. So an empty state stays open to own LuaJIT's allocator,
 * and the others borrow that. */
#include "private.h"

/* The allocator returns pages only where its luck with addresses allows, so a larger heap goes. */
enum { MOST_KEPT_KILOBYTES = 16 << 10 };

struct weft_lua_heap {
  lua_Alloc allocate;
  void *user;
  lua_CFunction panic;
  lua_State *keeper;
};

/* Closing a state that has LuaJIT's own function would destroy the allocator. */
static void *borrow(void *user, void *block, size_t old_size, size_t size) {
  const weft_lua_heap *heap = user;
  return heap->allocate(heap->user, block, old_size, size);
}

static weft_lua_heap *open_heap(void) {
  weft_lua_heap own = {.keeper = luaL_newstate()};
  if (own.keeper == NULL) {
    return NULL;
  }
  own.allocate = lua_getallocf(own.keeper, &own.user);
  own.panic = lua_atpanic(own.keeper, NULL);
  weft_lua_heap *heap = borrow(&own, NULL, 0, sizeof own);
  if (heap == NULL) {
    lua_close(own.keeper);
    return NULL;
  }
  *heap = own;
  return heap;
}

lua_State *weft_lua_heap_new_state(weft_lua_heap **heap) {
  if (*heap == NULL) {
    *heap = open_heap();
  }
  lua_State *lua = *heap != NULL ? lua_newstate(borrow, *heap) : NULL;
  if (lua != NULL) {
    lua_atpanic(lua, (*heap)->panic);
  }
  return lua;
}

void weft_lua_heap_close_state(weft_lua_heap **heap, lua_State *lua) {
  bool is_large = lua_gc(lua, LUA_GCCOUNT, 0) > MOST_KEPT_KILOBYTES;
  lua_close(lua);
  if (is_large) {
    weft_lua_heap_close(heap);
  }
}

void weft_lua_heap_close(weft_lua_heap **heap) {
  if (*heap != NULL) {
    weft_lua_heap own = **heap;
    borrow(&own, *heap, sizeof own, 0);
    lua_close(own.keeper);
    *heap = NULL;
  }
}
