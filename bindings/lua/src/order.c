/* Sorts a table's keys for weft/capture/order.lua.
 *
 * This is in C because compiled code can call C and go on. A Lua function that sorts or makes a
 * closure would end its trace, and leave the body that called `pairs` to the interpreter. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "private.h"

typedef enum key_class { NUMBER, STRING, BOOLEAN, OBJECT } key_class;

typedef struct sort_key {
  key_class class;
  int position;  /* in the list of keys */
  double number; /* for an object, its rank */
  const char *text;
  size_t length;
} sort_key;

/* The arguments of both functions. RANKS gives numbers for tables and functions, which are
 * negative if they are the same in every run. */
enum { TABLE = 1, RANKS };

/* The key is on top of the stack. */
static sort_key read_key(lua_State *lua) {
  sort_key key = {.class = OBJECT, .number = HUGE_VAL};
  switch (lua_type(lua, -1)) {
  case LUA_TNUMBER:
    return (sort_key){.class = NUMBER, .number = lua_tonumber(lua, -1)};
  case LUA_TBOOLEAN:
    return (sort_key){.class = BOOLEAN, .number = lua_toboolean(lua, -1)};
  case LUA_TSTRING:
    key.class = STRING;
    key.text = lua_tolstring(lua, -1, &key.length);
    return key;
  default:
    lua_pushvalue(lua, -1);
    lua_rawget(lua, RANKS);
    key.number = lua_isnumber(lua, -1) ? lua_tonumber(lua, -1) : key.number;
    lua_pop(lua, 1);
    return key;
  }
}

static int compare_keys(const void *first, const void *second) {
  const sort_key *left = first, *right = second;
  if (left->class != right->class) {
    return left->class < right->class ? -1 : 1;
  }
  if (left->class != STRING) {
    return (left->number > right->number) - (left->number < right->number);
  }
  size_t shared = left->length < right->length ? left->length : right->length;
  int order = memcmp(left->text, right->text, shared);
  return order != 0 ? order : (left->length > right->length) - (left->length < right->length);
}

static bool is_unordered(const sort_key *key) {
  return key->class == OBJECT && key->number >= 0;
}

/* (table, ranks) returns the first key, and whether another might come first in another run. */
static int first_key(lua_State *lua) {
  lua_settop(lua, RANKS + 1);
  sort_key least = {0};
  int count = 0;
  for (lua_pushnil(lua); lua_next(lua, TABLE); count++) {
    lua_pop(lua, 1);
    sort_key key = read_key(lua);
    if (count == 0 || compare_keys(&key, &least) < 0) {
      least = key;
      lua_pushvalue(lua, -1);
      lua_replace(lua, RANKS + 1);
    }
  }
  lua_pushboolean(lua, count > 1 && is_unordered(&least));
  return 2;
}

/* (table, ranks, make [, extra key]) returns make(the first key, the key after each, whether the
 * order might differ in another run). */
static int link_keys(lua_State *lua) {
  enum { MAKE = RANKS + 1, EXTRA, LIST };
  lua_settop(lua, EXTRA);
  lua_newtable(lua);
  int count = 0;
  if (!lua_isnil(lua, EXTRA)) {
    lua_pushvalue(lua, EXTRA);
    lua_rawseti(lua, LIST, ++count);
  }
  for (lua_pushnil(lua); lua_next(lua, TABLE);) {
    lua_pop(lua, 1);
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, LIST, ++count);
  }
  sort_key *keys = lua_newuserdata(lua, ((size_t)count + 1) * sizeof *keys);
  for (int i = 0; i < count; i++) {
    lua_rawgeti(lua, LIST, i + 1);
    keys[i] = read_key(lua);
    keys[i].position = i + 1;
    lua_pop(lua, 1);
  }
  qsort(keys, (size_t)count, sizeof *keys, compare_keys);

  lua_pushvalue(lua, MAKE);
  lua_rawgeti(lua, LIST, count > 0 ? keys[0].position : 1);
  lua_createtable(lua, 0, count);
  for (int i = 1; i < count; i++) {
    lua_rawgeti(lua, LIST, keys[i - 1].position);
    lua_rawgeti(lua, LIST, keys[i].position);
    lua_rawset(lua, -3);
  }
  lua_pushboolean(lua, count > 1 && is_unordered(&keys[count - 2]));
  lua_call(lua, 3, 1);
  return 1;
}

const luaL_Reg weft_lua_order_functions[] = {
    {"first_key", first_key},
    {"link_keys", link_keys},
    {NULL, NULL},
};
