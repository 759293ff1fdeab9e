/* Looks at a table's slots directly, where a probe has confirmed layout.h.
 *
 * Compiled code calls the counter and the fingerprint through the FFI. That is safe because they
 * run no Lua, allocate nothing and cannot raise. Every spawn and set checks its tables for unknown
 * keys, and lua_next would be half of their time. */
#include "../private.h"
#include "layout.h"

static const layout_table *first_item(const layout_table *holder) {
  return (const layout_table *)(uintptr_t)(holder->array[1] & LAYOUT_ADDRESS_MASK);
}

static int32_t count_slots(const layout_table *object) {
  int32_t count = 0;
  for (uint32_t i = 0; i < object->array_size; i++) {
    count += object->array[i] != LAYOUT_NIL;
  }
  for (uint32_t i = 0; i <= object->node_mask; i++) {
    count += object->nodes[i].value != LAYOUT_NIL;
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

int32_t weft_lua_count_keys(const weft_lua_holder *holder) {
  return holder->table != NULL ? count_slots(first_item(holder->table))
                               : count_by_next(holder->thread);
}

static uint64_t scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ (bits >> 29)) * UINT64_C(0xbf58476d1ce4e5b9);
  return bits ^ (bits >> 32);
}

/* A sum, so that the order of the slots does not matter. */
double weft_lua_fingerprint_keys(const weft_lua_holder *holder) {
  if (holder->table == NULL) {
    return -1;
  }
  const layout_table *object = first_item(holder->table);
  uint64_t sum = 0;
  uint32_t count = 0;
  for (uint32_t i = 0; i <= object->node_mask; i++) {
    if (object->nodes[i].value != LAYOUT_NIL) {
      sum += scramble(object->nodes[i].key + 1);
      count++;
    }
  }
  if (count == 0) {
    return 0;
  }
  for (uint32_t i = 0; i < object->array_size; i++) {
    if (object->array[i] != LAYOUT_NIL) {
      sum += scramble(UINT64_C(2) + i);
      count++;
    }
  }
  return count == 1 ? 0 : (double)(int64_t)(sum >> 12) + 0.5;
}

/* It follows no pointer until the sizes were found where they are expected. */
static bool has_known_layout(lua_State *lua) {
  static const char *const names[] = {"a", "b", "c", "d", "e"};
  enum { ITEMS = 6, NODES = 16, NAMES = sizeof names / sizeof *names };
  lua_createtable(lua, ITEMS, NODES);
  lua_pushvalue(lua, -1);
  lua_rawseti(lua, -2, 1);
  lua_pushvalue(lua, -1);
  lua_setmetatable(lua, -2);
  for (int i = 0; i < NAMES; i++) {
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -2, names[i]);
  }
  const layout_table *probe = lua_topointer(lua, -1);
  bool known = probe->array_size == ITEMS + 1 && probe->node_mask == NODES - 1 &&
               probe->metatable == probe && first_item(probe) == probe &&
               count_slots(probe) == NAMES + 1;
  for (int i = 0; known && i < NODES; i++) {
    known = probe->nodes[i].value == LAYOUT_NIL || probe->nodes[i].value == probe->array[1];
  }
  lua_pop(lua, 1);
  return known;
}

/* (weft_lua_holder, its table, whether references have 64 bits) returns a value for the caller to
 * anchor, and whether the layout is known. */
static int open_holder(lua_State *lua) {
  weft_lua_holder *holder = weft_lua_struct_at(lua, 1);
  holder->table = lua_toboolean(lua, 3) && has_known_layout(lua) ? lua_topointer(lua, 2) : NULL;
  holder->thread = lua_newthread(lua);
  lua_pushvalue(lua, 2);
  lua_xmove(lua, holder->thread, 1);
  lua_pushboolean(lua, holder->table != NULL);
  return 2;
}

/* (table) returns the room in its array part and in its hash part. */
static int table_room(lua_State *lua) {
  const layout_table *object = lua_topointer(lua, 1);
  lua_pushnumber(lua, object->array_size > 0 ? object->array_size - 1 : 0);
  lua_pushnumber(lua, object->node_mask > 0 ? object->node_mask + 1 : 0);
  return 2;
}

const luaL_Reg weft_lua_table_functions[] = {
    {"open_holder", open_holder},
    {"table_room", table_room},
    {"compare_table", weft_lua_compare_table},
    {NULL, NULL},
};
