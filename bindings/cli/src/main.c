/* The weft command. Its logic is in ../weft/cli; this file starts that, and lends it the system. */
#include <lauxlib.h>
#include <stdio.h>
#include <string.h>

#include "interrupt.h"
#include "module.h"
#include "system.h"
#include "vms.h"

typedef struct command {
  const char *program;
  int word_count;
  char **words;
  int status;
  char last_line[64];
  int diverted_output; /* the real standard output while it is diverted, or -1 */
} command;

static int sleep_for(lua_State *lua) {
  weft_clock_sleep(luaL_checknumber(lua, 1));
  return 0;
}

static int watch(lua_State *lua) {
  lua_settop(lua, 2);
  interrupt_watch(weft_lua_to_world(lua, 1), weft_lua_to_token(lua, 2));
  /* The signal handlers use both, so neither may be collected. */
  lua_setfield(lua, LUA_REGISTRYINDEX, "weft.cli.token");
  lua_setfield(lua, LUA_REGISTRYINDEX, "weft.cli.world");
  return 0;
}

static int divert(lua_State *lua) {
  command *self = lua_touserdata(lua, lua_upvalueindex(1));
  fflush(stdout);
  if (lua_toboolean(lua, 1)) {
    self->diverted_output = system_divert_output(strcmp(luaL_checkstring(lua, 1), "nowhere") == 0);
  } else {
    system_restore_output(self->diverted_output);
    self->diverted_output = -1;
  }
  return 0;
}

static int run_command(lua_State *lua) {
  static const luaL_Reg system[] = {{"sleep", sleep_for}, {"watch", watch}, {NULL, NULL}};
  command *self = lua_touserdata(lua, 1);
  vm_start(lua, self->program, "weft.cli");

  lua_newtable(lua);
  luaL_register(lua, NULL, system);
  lua_pushlightuserdata(lua, self);
  lua_pushcclosure(lua, divert, 1);
  lua_setfield(lua, -2, "divert");
  vm_push_opener(lua, self->program);
  lua_setfield(lua, -2, "open");
  luaL_checkstack(lua, self->word_count, "too many arguments");
  for (int index = 0; index < self->word_count; index++) {
    lua_pushstring(lua, self->words[index]);
  }
  lua_call(lua, 1 + self->word_count, 2);
  self->status = (int)lua_tointeger(lua, -2);
  if (lua_isstring(lua, -1)) {
    snprintf(self->last_line, sizeof self->last_line, "%s\n", lua_tostring(lua, -1));
  }
  return 0;
}

int main(int argc, char **argv) {
  command self = {.program = argv[0],
                  .word_count = argc - 1,
                  .words = argv + 1,
                  .status = 1,
                  .diverted_output = -1};
  system_prepare_streams();
  lua_State *lua = luaL_newstate();
  if (lua == NULL) {
    fputs("weft: out of memory\n", stderr);
    return 1;
  }
  if (lua_cpcall(lua, run_command, &self) != 0) {
    fprintf(stderr, "weft: %s\n", lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "unknown error");
  }
  interrupt_watch(NULL, NULL);
  /* Finalizers may print, so the last line waits for them. */
  lua_close(lua);
  fputs(self.last_line, stdout);
  if (fflush(stdout) != 0 || ferror(stdout)) {
    fputs("weft: cannot write to standard output\n", stderr);
    return 1;
  }
  return self.status;
}
