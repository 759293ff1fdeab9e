/* Usage: run_script SCRIPT [ARGUMENT...]. Runs five ticks of any script through the host. */
#include <weft/lua.h>

#include <stdio.h>

int main(int argc, char **argv) {
  weft_names args = {(const char *const *)argv + 2, (uint32_t)argc - 2};
  weft_host *host = NULL;
  weft_schedule *schedule = NULL;
  bool ok = weft_host_create(&(weft_host_desc){.world.threads = 2}, &host) == WEFT_OK &&
            weft_host_load(host, argv[1], &args, &schedule) == WEFT_OK;
  for (int tick = 0; ok && tick < 5; tick++) {
    ok = weft_host_run(host, schedule, 1.0 / 60) == WEFT_OK;
  }
  if (!ok || weft_host_close(host) != WEFT_OK) {
    fprintf(stderr, "%s\n", weft_last_error());
    return 1;
  }
  return 0;
}
