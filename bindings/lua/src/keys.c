/* Counts a table's keys for compiled code, which calls this through the FFI. That is safe because
 * it runs no Lua, allocates nothing and cannot raise.
 *
 * Every spawn and set checks its tables for unknown keys, and lua_next would be half of their time.
 * So the table's slots are read directly where a probe has confirmed the layout below, which all
 * 64-bit releases of LuaJIT 2.1 share so far. Anywhere else lua_next does the counting. */
#include "private.h"

typedef struct node {
  uint64_t value, key, next;
} node;

typedef struct table {
  uint64_t header[2];
  const uint64_t *array;
  uint64_t links[2];
  const node *nodes;
  uint32_t array_size, node_mask;
} table;

#define NIL UINT64_MAX
#define ADDRESS_MASK ((UINT64_C(1) << 47) - 1)

static const table *first_item(const table *holder) {
  return (const table *)(uintptr_t)(holder->array[1] & ADDRESS_MASK);
}

static int32_t count_slots(const table *object) {
  int32_t count = 0;
  for (uint32_t i = 0; i < object->array_size; i++) {
    count += object->array[i] != NIL;
  }
  for (uint32_t i = 0; i <= object->node_mask; i++) {
    count += object->nodes[i].value != NIL;
  }
  return count;
}

static int32_t count_by_next(lua_State *thread) {
  int32_t count = 0;
  lua_rawgeti(thread, 1, 1);
  lua_pushnil(thread);
  for (; lua_next(thread, 2); count++) {
    lua_settop(thread, 3);
  }
  lua_settop(thread, 1);
  return count;
}

int32_t weft_lua_count_keys(const weft_lua_counter *counter) {
  return counter->holder != NULL ? count_slots(first_item(counter->holder))
                                 : count_by_next(counter->thread);
}

/* It follows no pointer until the sizes were found where they are expected. */
static bool has_known_layout(lua_State *lua) {
  static const char *const names[] = {"a", "b", "c", "d", "e"};
  enum { ITEMS = 6, NODES = 16, NAMES = sizeof names / sizeof *names };
  lua_createtable(lua, ITEMS, NODES);
  lua_pushvalue(lua, -1);
  lua_rawseti(lua, -2, 1);
  for (int i = 0; i < NAMES; i++) {
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, names[i]);
  }
  const table *probe = lua_topointer(lua, -1);
  bool known = probe->array_size == ITEMS + 1 && probe->node_mask == NODES - 1 &&
               first_item(probe) == probe && count_slots(probe) == NAMES + 1;
  lua_pop(lua, 1);
  return known;
}

int weft_lua_open_counter(lua_State *lua) {
  weft_lua_counter *counter = weft_lua_struct_at(lua, 1);
  if (lua_toboolean(lua, 3) && has_known_layout(lua)) {
    counter->holder = lua_topointer(lua, 2);
  }
  counter->thread = lua_newthread(lua);
  lua_pushvalue(lua, 2);
  lua_xmove(lua, counter->thread, 1);
  return 1;
}
