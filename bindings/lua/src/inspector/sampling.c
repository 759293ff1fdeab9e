/* The inspector's loops over all entities. They write into arrays that Lua gives. */
#include <string.h>

#include "private.h"

/* (world, query or nil, part of a name, offset, ids, capacity, matches) fills the doubles `ids`
 * with a page of the matches, in the order of their ids' indices. Without a name to look for,
 * `matches` is their known number. Returns how many it filled in, and how many match. */
static int page_entities(lua_State *lua) {
  const weft_world *world = weft_lua_pointer_at(lua, 1);
  const weft_query *query = lua_isnil(lua, 2) ? NULL : weft_lua_pointer_at(lua, 2);
  const char *part = luaL_checkstring(lua, 3);
  lua_Integer offset = luaL_checkinteger(lua, 4);
  double *ids = weft_lua_struct_at(lua, 5);
  lua_Integer capacity = luaL_checkinteger(lua, 6);
  lua_Integer count = 0;
  lua_Integer matches = 0;
  for (weft_entity entity = weft_world_next_entity(world, 0);
       entity != 0 && (count < capacity || *part != '\0');
       entity = weft_world_next_entity(world, entity)) {
    const char *name = *part != '\0' ? weft_entity_name(world, entity) : "";
    if (name != NULL && strstr(name, part) != NULL &&
        (query == NULL || weft_query_has(query, entity)) && matches++ >= offset &&
        count < capacity) {
      ids[count++] = (double)entity;
    }
  }
  lua_pushinteger(lua, count);
  lua_pushinteger(lua, *part != '\0' ? matches : luaL_checkinteger(lua, 7));
  return 2;
}

typedef struct point {
  double id, x, y, archetype;
} point;

/* It keeps the entities whose id has no bit of `mask` once it is mixed, and widens the mask when
 * the array is full. So the same ones are shown from one tick to the next. */
typedef struct sample {
  const weft_field *axes[2];
  size_t row_size;
  const weft_area *area;
  point *points;
  size_t count, capacity, total;
  uint64_t mask;
} sample;

static double read_axis(const char *row, const weft_field *axis) {
  const void *at = row + axis->offset;
#define READ(scalar, type)                                                                         \
  case scalar:                                                                                     \
    return (double)*(const type *)at
  switch (axis->scalar) {
    READ(WEFT_INT8, int8_t);
    READ(WEFT_UINT8, uint8_t);
    READ(WEFT_INT16, int16_t);
    READ(WEFT_UINT16, uint16_t);
    READ(WEFT_INT32, int32_t);
    READ(WEFT_UINT32, uint32_t);
    READ(WEFT_INT64, int64_t);
    READ(WEFT_UINT64, uint64_t);
    READ(WEFT_FLOAT, float);
    READ(WEFT_DOUBLE, double);
  default:
    return 0;
  }
}

static bool is_kept(const sample *self, weft_entity entity) {
  return ((entity * UINT64_C(0x9e3779b97f4a7c15)) >> 32 & self->mask) == 0;
}

static void thin_out(sample *self) {
  size_t kept = 0;
  self->mask = self->mask * 2 + 1;
  for (size_t index = 0; index < self->count; index++) {
    if (is_kept(self, (weft_entity)self->points[index].id)) {
      self->points[kept++] = self->points[index];
    }
  }
  self->count = kept;
}

static void add_batch(sample *self, const weft_batch *batch) {
  const weft_area *area = self->area;
  for (uint32_t index = 0; index < batch->count; index++) {
    const char *row = (const char *)batch->columns[0] + index * self->row_size;
    double x = read_axis(row, self->axes[0]);
    double y = read_axis(row, self->axes[1]);
    if (!(x >= area->x0 && x <= area->x1 && y >= area->y0 && y <= area->y1)) {
      continue;
    }
    self->total++;
    if (self->count == self->capacity) {
      thin_out(self);
    }
    if (self->count < self->capacity && is_kept(self, batch->entities[index])) {
      self->points[self->count++] = (point){(double)batch->entities[index], x, y, 0};
    }
  }
}

/* (query, layout, x field, y field, area, points, capacity) fills `points` with an even sample of
 * the matches in the area. The query's first term has that layout, in which the fields are counted
 * from 0. Returns the status, how many it filled in, and how many are in the area. */
static int sample_positions(lua_State *lua) {
  weft_query *query = weft_lua_pointer_at(lua, 1);
  const weft_layout *layout = weft_lua_pointer_at(lua, 2);
  sample self = {.axes = {&layout->fields[luaL_checkinteger(lua, 3)],
                          &layout->fields[luaL_checkinteger(lua, 4)]},
                 .row_size = layout->size,
                 .area = weft_lua_struct_at(lua, 5),
                 .points = weft_lua_struct_at(lua, 6),
                 .capacity = (size_t)luaL_checkinteger(lua, 7)};
  weft_iterator *iterator = NULL;
  weft_status status = weft_query_begin(query, NULL, &iterator);
  if (status == WEFT_OK) {
    for (const weft_batch *batch; (batch = weft_iterator_next(iterator)) != NULL;) {
      add_batch(&self, batch);
    }
    status = weft_iterator_end(iterator);
  }
  lua_pushinteger(lua, status);
  lua_pushinteger(lua, (lua_Integer)self.count);
  lua_pushinteger(lua, (lua_Integer)self.total);
  return 3;
}

/* (world, points, count) gives each point the number of its entity's archetype. Points come
 * grouped by archetype, in the order of the numbers. */
static int mark_archetypes(lua_State *lua) {
  const weft_world *world = weft_lua_pointer_at(lua, 1);
  point *points = weft_lua_struct_at(lua, 2);
  lua_Integer count = luaL_checkinteger(lua, 3);
  uint32_t next = 0;
  weft_archetype_info info = {0};
  for (lua_Integer index = 0; index < count; index++) {
    weft_types types = {0};
    (void)weft_entity_types(world, (weft_entity)points[index].id, &types);
    while (info.types.items != types.items &&
           weft_archetype_describe(world, next, &info) == WEFT_OK) {
      next++;
    }
    points[index].archetype = next - 1;
  }
  return 0;
}

const luaL_Reg weft_lua_sampling_functions[] = {
    {"page_entities", page_entities},
    {"sample_positions", sample_positions},
    {"mark_archetypes", mark_archetypes},
    {NULL, NULL},
};
