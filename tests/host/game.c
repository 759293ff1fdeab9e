#include "game.h"

#include <lauxlib.h>

weft_host *host;
weft_schedule *game;
test_memory host_memory;
char host_log[4096];

static struct {
  const char *path;
  const char *text;
} files[8];

void save_file(const char *path, const char *text) {
  uint32_t index = 0;
  while (files[index].path != NULL && strcmp(files[index].path, path) != 0) {
    index++;
  }
  files[index].path = path;
  files[index].text = text;
}

static bool read_in_halves(void *user, const char *path, weft_write_fn write, void *sink) {
  (void)user;
  for (uint32_t index = 0; files[index].path != NULL; index++) {
    if (strcmp(files[index].path, path) == 0) {
      const char *text = files[index].text;
      size_t half = strlen(text) / 2;
      return write(sink, text, half) && write(sink, text + half, strlen(text) - half);
    }
  }
  return false;
}

static void keep_log(void *user, const char *kind, const char *message) {
  (void)user;
  size_t used = strlen(host_log);
  snprintf(host_log + used, sizeof host_log - used, "%s: %s\n", kind, message);
}

static int note_from_lua(lua_State *lua) {
  note("%s", luaL_checkstring(lua, 1));
  return 0;
}

weft_host_desc test_desc(weft_host_desc desc) {
  memset(files, 0, sizeof files);
  memset(&host_memory, 0, sizeof host_memory);
  host_log[0] = '\0';
  desc.world.allocator = counting_allocator(&host_memory);
  desc.read = read_in_halves;
  desc.log = keep_log;
  return desc;
}

void open_host(weft_host_desc desc) {
  desc = test_desc(desc);
  assert_ok(weft_host_create(&desc, &host));
  lua_register(weft_host_lua(host), "note", note_from_lua);
}

void close_host(void) {
  assert_ok(weft_host_close(host));
  assert_int_equal(host_memory.bytes, 0);
  host = NULL;
}

void load_game(const char *text) {
  save_file("game.lua", text);
  assert_ok(weft_host_load(host, "game.lua", NULL, &game));
}

void run_game(uint32_t ticks) {
  for (uint32_t tick = 0; tick < ticks; tick++) {
    assert_ok(weft_host_run(host, game, DT));
  }
}

uint64_t host_hash(void) {
  uint64_t hash = 0;
  assert_ok(weft_world_hash(weft_host_world(host), &hash));
  return hash;
}
