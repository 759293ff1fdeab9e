/* Compares tables with images of their memory, and with their shadows. See weft/luajit/watch.lua.
 *
 * A table's image and its shadow always change together, with no step of the collector between. So
 * every key and value that is live in the image is kept alive by the shadow: its address cannot be
 * reused, and it is safe to push. */
#include <string.h>

#include "../private.h"
#include "layout.h"

/* The values of the array part follow it, and then the nodes. */
typedef struct table_image {
  const void *metatable;
  uint32_t array_size, node_mask;
  uint64_t array[];
} table_image;

static size_t array_bytes(const layout_table *object) {
  return object->array_size * sizeof(uint64_t);
}

static size_t node_bytes(const layout_table *object) {
  return ((size_t)object->node_mask + 1) * sizeof(layout_node);
}

static size_t image_bytes(const layout_table *object) {
  return sizeof(table_image) + array_bytes(object) + node_bytes(object);
}

static bool has_same_room(const layout_table *object, const table_image *image) {
  return image->array_size == object->array_size && image->node_mask == object->node_mask;
}

static bool matches(const weft_lua_watched *item) {
  if (item->image == NULL) {
    return false;
  }
  if (item->size >= 0) {
    return memcmp(item->object, item->image, (size_t)item->size) == 0;
  }
  const layout_table *object = item->object;
  const table_image *image = item->image;
  return image->metatable == object->metatable && has_same_room(object, image) &&
         (object->array_size == 0 ||
          memcmp(image->array, object->array, array_bytes(object)) == 0) &&
         memcmp(image->array + image->array_size, object->nodes, node_bytes(object)) == 0;
}

int32_t weft_lua_find_suspect(const weft_lua_watch *watch, int32_t mask, int32_t first) {
  for (int32_t index = first; index < watch->count; index++) {
    if ((watch->items[index].mask & mask) != 0 && !matches(&watch->items[index])) {
      return index;
    }
  }
  return -1;
}

/* The stack of weft_lua_compare_table: its arguments, then two tables that it makes. */
enum { ITEM = 1, OBJECT, SHADOW, IMAGE, FORMER, KNOWN_LAYOUT, KEYS, CARRIER };

/* Unlike lua_rawequal, it keeps the sign of zero, and takes NaN for unchanged. */
static bool is_same(lua_State *lua, int first, int second) {
  if (lua_type(lua, first) != LUA_TNUMBER || lua_type(lua, second) != LUA_TNUMBER) {
    return lua_rawequal(lua, first, second);
  }
  union {
    double number;
    uint64_t bits;
  } one = {lua_tonumber(lua, first)}, other = {lua_tonumber(lua, second)};
  return one.bits == other.bits;
}

/* Compares the entry whose key is on top of the stack, and leaves the key there. */
static void compare_entry(lua_State *lua, int *count) {
  int key = lua_gettop(lua), value = key + 1, old = key + 2;
  lua_pushvalue(lua, key);
  lua_rawget(lua, OBJECT);
  lua_pushvalue(lua, key);
  lua_rawget(lua, SHADOW);
  if (!is_same(lua, value, old)) {
    lua_pushvalue(lua, key);
    lua_rawseti(lua, KEYS, ++*count);
    if (lua_istable(lua, FORMER)) {
      lua_pushvalue(lua, key);
      lua_pushvalue(lua, old);
      lua_rawset(lua, FORMER);
    }
    lua_pushvalue(lua, key);
    lua_pushvalue(lua, value);
    lua_rawset(lua, SHADOW);
  }
  lua_settop(lua, key);
}

static void compare_keys_of(lua_State *lua, int table, int *count) {
  for (lua_pushnil(lua); lua_next(lua, table);) {
    lua_pop(lua, 1);
    compare_entry(lua, count);
  }
}

/* The API cannot push a value from its bits, but it can fetch one from a table that was given them
 * behind its back. */
static void compare_node(lua_State *lua, const layout_node *node, int *count) {
  if (node->value != LAYOUT_NIL) {
    const layout_table *carrier = lua_topointer(lua, CARRIER);
    carrier->array[1] = node->key;
    lua_rawgeti(lua, CARRIER, 1);
    carrier->array[1] = LAYOUT_NIL;
    compare_entry(lua, count);
    lua_pop(lua, 1);
  }
}

enum { SLOTS_PER_BLOCK = 128 };

/* Where a slot begins a block of which the two parts agree, gives the first block that differs.
 * Otherwise it gives that slot. */
static uint32_t skip_equal(const void *now, const void *before, size_t slot_size, uint32_t slot,
                           uint32_t count) {
  while (slot % SLOTS_PER_BLOCK == 0 && count - slot > SLOTS_PER_BLOCK &&
         memcmp((const char *)now + slot * slot_size, (const char *)before + slot * slot_size,
                SLOTS_PER_BLOCK * slot_size) == 0) {
    slot += SLOTS_PER_BLOCK;
  }
  return slot;
}

static void compare_slots(lua_State *lua, const layout_table *object, const table_image *image) {
  int count = 0;
  for (uint32_t i = 0; i < object->array_size; i++) {
    i = skip_equal(object->array, image->array, sizeof(uint64_t), i, object->array_size);
    if (object->array[i] != image->array[i]) {
      lua_pushnumber(lua, i);
      compare_entry(lua, &count);
      lua_pop(lua, 1);
    }
  }
  const layout_node *old = (const layout_node *)(image->array + image->array_size);
  for (uint32_t i = 0; i <= object->node_mask; i++) {
    i = skip_equal(object->nodes, old, sizeof(layout_node), i, object->node_mask + 1);
    if (object->nodes[i].value != old[i].value || object->nodes[i].key != old[i].key) {
      compare_node(lua, &old[i], &count);
      compare_node(lua, &object->nodes[i], &count);
    }
  }
}

static void take_image(const layout_table *object, table_image *image) {
  *image = (table_image){object->metatable, object->array_size, object->node_mask};
  if (object->array_size > 0) {
    memcpy(image->array, object->array, array_bytes(object));
  }
  memcpy(image->array + image->array_size, object->nodes, node_bytes(object));
}

int weft_lua_compare_table(lua_State *lua) {
  lua_settop(lua, KNOWN_LAYOUT);
  weft_lua_watched *item = weft_lua_pointer_at(lua, ITEM);
  const layout_table *object = lua_toboolean(lua, KNOWN_LAYOUT) ? item->object : NULL;
  const table_image *old = item->image;
  /* If memory runs out below, the image is behind the shadow, and must not be used again. */
  item->image = NULL;
  lua_newtable(lua);
  lua_createtable(lua, 1, 0);
  /* Any allocation may run a finalizer that makes the table grow. */
  while (object != NULL && lua_objlen(lua, IMAGE) != image_bytes(object)) {
    lua_newuserdata(lua, image_bytes(object));
    lua_replace(lua, IMAGE);
    old = NULL;
  }

  if (object != NULL && old != NULL && has_same_room(object, old)) {
    compare_slots(lua, object, old);
  } else {
    int count = 0;
    compare_keys_of(lua, SHADOW, &count);
    compare_keys_of(lua, OBJECT, &count);
  }
  if (object != NULL) {
    take_image(object, lua_touserdata(lua, IMAGE));
    item->image = lua_touserdata(lua, IMAGE);
  }
  lua_pushvalue(lua, KEYS);
  lua_pushvalue(lua, IMAGE);
  return 2;
}
