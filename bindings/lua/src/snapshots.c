/* Snapshots: the core's hooks, which lead to one Lua function, and the calls that run them.
 *
 * The hooks also serve a C host that uses the core's calls on a world with scripts. They run on a
 * coroutine of their own, since the one for bodies must be free for what `on_restore` sets off. */
#include <string.h>

#include "private.h"

/* The function raises nothing itself. It returns nil, or a message and a status. */
static weft_status call_hook(weft_lua_snapshot_hooks *hooks, weft_lua_snapshot_event event,
                             const void *subject, const void *detail) {
  lua_State *lua = hooks->thread;
  int top = lua_gettop(lua);
  lua_pushvalue(hooks->store, 1);
  lua_xmove(hooks->store, lua, 1);
  lua_pushinteger(lua, event);
  lua_pushlightuserdata(lua, (void *)subject);
  lua_pushlightuserdata(lua, (void *)detail);
  weft_status status = WEFT_OK;
  if (lua_pcall(lua, 3, 2, 0) != 0) {
    status = weft_set_error(WEFT_ERROR_MEMORY, "out of memory for a snapshot's Lua values");
  } else if (lua_type(lua, -2) == LUA_TSTRING) {
    status = weft_set_error((weft_status)lua_tointeger(lua, -1), lua_tostring(lua, -2));
  }
  lua_settop(lua, top);
  return status;
}

static weft_status on_snapshot(void *user, weft_snapshot *snapshot) {
  return call_hook(user, WEFT_LUA_ON_SNAPSHOT, snapshot, NULL);
}

static weft_status before_restore(void *user, const weft_snapshot *snapshot,
                                  weft_restore_desc *desc) {
  return call_hook(user, WEFT_LUA_BEFORE_RESTORE, snapshot, desc);
}

static weft_status on_restore(void *user, const weft_snapshot *snapshot) {
  return call_hook(user, WEFT_LUA_ON_RESTORE, snapshot, NULL);
}

void weft_lua_probe(void *user, const char *system, weft_probe_point point) {
  (void)call_hook(user, WEFT_LUA_ON_PROBE, system, &point);
}

/* (world, weft_lua_snapshot_hooks, function) returns two coroutines for the caller to anchor, and
 * the status. */
static int set_snapshot_hooks(lua_State *lua) {
  weft_lua_snapshot_hooks *own = weft_lua_struct_at(lua, 2);
  own->thread = lua_newthread(lua);
  own->store = lua_newthread(lua);
  lua_pushvalue(lua, 3);
  lua_xmove(lua, own->store, 1);
  weft_snapshot_hooks hooks = {.on_snapshot = on_snapshot,
                               .before_restore = before_restore,
                               .on_restore = on_restore,
                               .user = own};
  lua_pushinteger(lua, weft_world_set_snapshot_hooks(weft_lua_pointer_at(lua, 1), &hooks));
  return 3;
}

/* (world, array of one snapshot) */
static int world_snapshot(lua_State *lua) {
  lua_pushinteger(lua,
                  weft_world_snapshot(weft_lua_pointer_at(lua, 1), weft_lua_struct_at(lua, 2)));
  return 1;
}

static int world_restore(lua_State *lua) {
  lua_pushinteger(lua, weft_world_restore(weft_lua_pointer_at(lua, 1), weft_lua_pointer_at(lua, 2),
                                          weft_lua_struct_at(lua, 3)));
  return 1;
}

static int world_save(lua_State *lua) {
  lua_pushinteger(lua, weft_world_save(weft_lua_pointer_at(lua, 1), lua_tostring(lua, 2)));
  return 1;
}

const luaL_Reg weft_lua_snapshot_functions[] = {
    {"set_snapshot_hooks", set_snapshot_hooks},
    {"world_snapshot", world_snapshot},
    {"world_restore", world_restore},
    {"world_save", world_save},
    {NULL, NULL},
};

bool weft_lua_has_values(const void *snapshot) {
  size_t objects = 0;
  (void)weft_snapshot_objects(snapshot, &objects);
  return objects > 0 || weft_snapshot_section(snapshot, "lua") != NULL;
}

bool weft_lua_report_write(void *user, const char *text, size_t length) {
  weft_lua_report *report = user;
  report->is_written = true;
  return weft_lua_text_write(&report->text, text, length);
}

static uint32_t length_of(const char *text) {
  return text != NULL ? (uint32_t)strlen(text) : 0;
}

static bool append_padded(weft_lua_text *text, const void *data, size_t size) {
  static const char padding[8] = {0};
  return weft_lua_text_write(text, data, size) && weft_lua_text_write(text, padding, -size & 7);
}

bool weft_lua_note_difference(void *user, const weft_difference *difference) {
  weft_lua_differences *list = user;
  const void *parts[] = {difference->type, difference->field, difference->before.data,
                         difference->after.data};
  weft_lua_difference head = {
      .entity = (double)difference->entity,
      .index = (double)difference->index,
      .kind = difference->kind,
      .scalars = {difference->before.scalar, difference->after.scalar},
      .sizes = {length_of(difference->type), length_of(difference->field), difference->before.size,
                difference->after.size},
  };
  for (int part = 0; part < 4; part++) {
    head.present[part] = parts[part] != NULL;
    head.sizes[part] = head.present[part] ? head.sizes[part] : 0;
  }
  bool stored = append_padded(&list->text, &head, sizeof head);
  for (int part = 0; stored && part < 4; part++) {
    stored = append_padded(&list->text, parts[part], head.sizes[part]);
  }
  list->failed = !stored;
  return stored && --list->room > 0;
}
