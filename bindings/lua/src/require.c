/* The built-in Lua modules. They have a `require` of their own, so package.loaded never shows them
 * and nothing that a host or a test runner does to it can load one twice. */
#include <string.h>

#include "private.h"

static const char loaded_key[] = "weft.loaded";
/* It shares the first line, so line numbers are those of the file. */
static const char prefix[] = "local require = ...; ";

typedef struct reading {
  const weft_lua_source *source;
  int piece;
} reading;

static const char *read_piece(lua_State *lua, void *user, size_t *size) {
  reading *self = user;
  (void)lua;
  switch (self->piece++) {
  case 0:
    *size = sizeof prefix - 1;
    return prefix;
  case 1:
    *size = self->source->length;
    return (const char *)self->source->text;
  default:
    *size = 0;
    return NULL;
  }
}

static int require_function(lua_State *lua) {
  weft_lua_require(lua, luaL_checkstring(lua, 1));
  return 1;
}

static void push_glue(lua_State *lua) {
  lua_newtable(lua);
  luaL_register(lua, NULL, weft_lua_call_functions);
  luaL_register(lua, NULL, weft_lua_vm_functions);
  lua_pushlightuserdata(lua, (void *)weft_lua_functions);
  lua_setfield(lua, -2, "functions");
}

static void run_source(lua_State *lua, const weft_lua_source *source) {
  reading self = {source, 0};
  if (lua_load(lua, read_piece, &self, source->chunk_name) != 0) {
    lua_error(lua);
  }
  lua_pushcfunction(lua, require_function);
  lua_call(lua, 1, 1);
}

static const weft_lua_source *find_source(const char *name) {
  for (const weft_lua_source *source = weft_lua_sources; source->module != NULL; source++) {
    if (strcmp(source->module, name) == 0) {
      return source;
    }
  }
  return NULL;
}

static void push_new(lua_State *lua, const char *name) {
  const weft_lua_source *source = find_source(name);
  if (source != NULL) {
    run_source(lua, source);
  } else if (strcmp(name, "weft.glue") == 0) {
    push_glue(lua);
  } else {
    lua_getglobal(lua, "require");
    lua_pushstring(lua, name);
    lua_call(lua, 1, 1);
  }
}

void weft_lua_require(lua_State *lua, const char *name) {
  luaL_newmetatable(lua, loaded_key);
  lua_getfield(lua, -1, name);
  if (lua_isnil(lua, -1)) {
    lua_pop(lua, 1);
    push_new(lua, name);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -3, name);
  }
  lua_remove(lua, -2);
}
