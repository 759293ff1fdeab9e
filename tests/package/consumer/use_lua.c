/* Runs one tick of game.lua through the host, and reads its result through the core. */
#include <weft/lua.h>

#include <stdio.h>

int main(void) {
  weft_host *host = NULL;
  weft_schedule *schedule = NULL;
  if (weft_host_create(&(weft_host_desc){.world.threads = 2}, &host) != WEFT_OK ||
      weft_host_load(host, "game.lua", NULL, &schedule) != WEFT_OK ||
      weft_host_run(host, schedule, 0.5) != WEFT_OK) {
    fprintf(stderr, "%s\n", weft_last_error());
    return 1;
  }
  uint32_t entities = weft_world_entity_count(weft_host_world(host));
  return weft_host_close(host) == WEFT_OK && entities == 1000 ? 0 : 1;
}
