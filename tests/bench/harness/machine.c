#include "harness/machine.h"

#include "harness/support.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Copies what follows the colon on the first line that starts with `key`. */
static bool find_entry(const char *path, const char *key, char *value, size_t size) {
  FILE *file = fopen(path, "r");
  if (!file) {
    return false;
  }
  char line[256];
  bool found = false;
  while (!found && fgets(line, sizeof line, file)) {
    const char *text = strchr(line, ':');
    found = text && strncmp(line, key, strlen(key)) == 0;
    if (found) {
      text += 1 + strspn(text + 1, " \t");
      (void)snprintf(value, size, "%.*s", (int)strcspn(text, "\n"), text);
    }
  }
  (void)fclose(file);
  return found;
}

double bench_resident_bytes(void) {
  char kilobytes[64];
  if (!find_entry("/proc/self/status", "RssAnon", kilobytes, sizeof kilobytes)) {
    bench_fail("/proc/self/status does not give the resident memory");
  }
  return strtod(kilobytes, NULL) * 1024;
}

double bench_cpu_seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void bench_return_free_memory(void) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void bench_processor_name(char *name, size_t size) {
  if (!find_entry("/proc/cpuinfo", "model name", name, size)) {
    (void)snprintf(name, size, "an unnamed processor");
  }
}
