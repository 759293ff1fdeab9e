/* The clock, the core count and shared libraries on POSIX systems. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "platform/system.h"

#ifndef _WIN32

#include "platform/cgroup.h"

#include <dlfcn.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS_PER_SECOND = 1000000000 };

uint64_t weft_clock_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void weft_ask_for_huge_pages(void *block, size_t size) {
#ifdef MADV_HUGEPAGE
  /* From the start of its page: advice on part of a mapping would stop realloc from remapping it.
   */
  size_t before = (uintptr_t)block % (uintptr_t)sysconf(_SC_PAGESIZE);
  (void)madvise((char *)block - before, before + size, MADV_HUGEPAGE);
#else
  (void)block;
  (void)size;
#endif
}

size_t weft_system_address_space(void) {
  struct rlimit limit;
  bool is_limited = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < SIZE_MAX / 2;
  return is_limited ? (size_t)limit.rlim_cur : SIZE_MAX / 2;
}

void weft_system_sleep(uint64_t nanoseconds) {
  struct timespec duration = {.tv_sec = (time_t)(nanoseconds / NANOSECONDS_PER_SECOND),
                              .tv_nsec = (long)(nanoseconds % NANOSECONDS_PER_SECOND)};
  nanosleep(&duration, NULL);
}

static uint32_t allowed_cores(void) {
#ifdef __linux__
  /* The kernel refuses a mask smaller than its own, and is built for at most 8,192 cores. */
  cpu_set_t masks[8192 / CPU_SETSIZE];
  if (sched_getaffinity(0, sizeof masks, masks) == 0) {
    return (uint32_t)CPU_COUNT_S(sizeof masks, masks);
  }
#endif
  long online = sysconf(_SC_NPROCESSORS_ONLN);
  return online > 0 ? (uint32_t)online : 1;
}

uint32_t weft_usable_cores(void) {
#ifdef __linux__
  return weft_cgroup_limit_cores("", allowed_cores());
#else
  return allowed_cores();
#endif
}

weft_library *weft_system_library_open(const char *path, const char **reason) {
#ifdef __EMSCRIPTEN__
  /* There dlopen ends the program, unless that was linked for it. */
  (void)path;
  *reason = "WebAssembly loads no libraries; link the code into the program";
  return NULL;
#else
  /* Binding now turns a missing symbol into an error here, and not a crash inside a body. */
  weft_library *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    *reason = dlerror();
  }
  return library;
#endif
}

weft_symbol weft_system_library_find(weft_library *library, const char *name) {
  /* ISO C has no cast from an object pointer to a function pointer. */
  void *address = dlsym(library, name);
  weft_symbol symbol;
  memcpy(&symbol, &address, sizeof symbol);
  return symbol;
}

void weft_system_library_close(weft_library *library) {
  dlclose(library);
}

#endif
