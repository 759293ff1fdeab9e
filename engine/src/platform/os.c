/* The part of weft/os.h that is the same on every system. */
#include "base/error.h"
#include "platform/system.h"

/* Over three weeks, and within every system's timer range. */
static const double LONGEST_SLEEP_SECONDS = 2e6;

/* An interpreter that recurses through C without end can take 120 MB before it reports that. Where
 * address space is short, the workers share a quarter of it. */
size_t weft_worker_stack_size(uint32_t workers) {
  enum { LEAST_MEGABYTES = 1, MOST_MEGABYTES = 160 };
  size_t share = (weft_system_address_space() >> 20) / 4 / workers;
  return WEFT_MAX_OF(WEFT_MIN_OF(share, (size_t)MOST_MEGABYTES), (size_t)LEAST_MEGABYTES) << 20;
}

double weft_clock_seconds(void) {
  return (double)weft_clock_nanoseconds() * 1e-9;
}

void weft_clock_sleep(double seconds) {
  if (seconds > 0) {
    weft_system_sleep((uint64_t)(WEFT_MIN_OF(seconds, LONGEST_SLEEP_SECONDS) * 1e9));
  }
}

/* Without `bytes` it loads the file itself. */
static weft_status open_library(const char *path, const void *bytes, size_t size,
                                weft_library **library) {
  /* The loader would take a missing path to mean the program itself. */
  if (!path || !*path || !library) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "opening a library needs a path and a place for it");
  }
  const char *reason = NULL;
  weft_library *opened = bytes ? weft_system_library_open_copy(path, bytes, size, &reason)
                               : weft_system_library_open(path, &reason);
  if (!opened) {
    return WEFT_FAIL(WEFT_ERROR_PLATFORM, "cannot load library \"%s\": %s", path,
                     reason ? reason : "the system gave no reason");
  }
  *library = opened;
  return WEFT_OK;
}

weft_status weft_library_open(const char *path, weft_library **library) {
  return open_library(path, NULL, 0, library);
}

weft_status weft_library_open_copy(const char *path, const void *bytes, size_t size,
                                   weft_library **library) {
  return bytes ? open_library(path, bytes, size, library)
               : WEFT_FAIL(WEFT_ERROR_ARGUMENT, "a copy of a library needs its bytes");
}

weft_status weft_library_find(weft_library *library, const char *name, weft_symbol *symbol) {
  if (!library || !name || !symbol) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                     "finding a function needs a library, a name and a place for it");
  }
  weft_symbol found = weft_system_library_find(library, name);
  if (!found) {
    return WEFT_FAIL(WEFT_ERROR_PLATFORM, "the library exports no function \"%s\"", name);
  }
  *symbol = found;
  return WEFT_OK;
}

void weft_library_close(weft_library *library) {
  if (library) {
    weft_system_library_close(library);
  }
}
