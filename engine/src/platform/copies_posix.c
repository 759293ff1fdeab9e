/* Loading a copy of a shared library on POSIX systems. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "platform/file.h"
#include "platform/system.h"

#ifndef _WIN32

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

bool weft_library_is_loaded(const char *path) {
#ifdef __EMSCRIPTEN__
  (void)path;
  return false;
#else
  void *library = path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  return library && dlclose(library) == 0;
#endif
}

/* The copy lies beside the file, so that it finds the same libraries through $ORIGIN, and only
 * until it is mapped. The loader knows a library by its name, so none is used twice. */
weft_library *weft_system_library_open_copy(const char *path, const void *bytes, size_t size,
                                            const char **reason) {
  char name[WEFT_LONGEST_PATH + 32];
  (void)snprintf(name, sizeof name, "%s%s.%" PRIx64, strchr(path, '/') ? "" : "./", path,
                 weft_clock_nanoseconds());
  weft_replacement copy;
  *reason = weft_replacement_open(&copy, name);
  if (*reason) {
    return NULL;
  }
  weft_library *library = NULL;
  if (fwrite(bytes, 1, size, copy.file) == size && fflush(copy.file) == 0) {
    library = weft_system_library_open(copy.temporary, reason);
    /* The loader's text starts with the name of the copy, which would mean nothing to a user. */
    size_t length = strlen(copy.temporary);
    if (!library && *reason && strncmp(*reason, copy.temporary, length) == 0) {
      *reason += length + strspn(*reason + length, ": ");
    }
  } else {
    *reason = strerror(errno);
  }
  weft_replacement_abandon(&copy);
  return library;
}

#endif
