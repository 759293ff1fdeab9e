/* The little of the operating system that a host loop or a script layer needs. */
#ifndef WEFT_OS_H
#define WEFT_OS_H

#include "weft/base.h"

WEFT_BEGIN_DECLS

typedef struct weft_library weft_library;
typedef void (*weft_symbol)(void);

/* A monotonic clock, in seconds. Thread: any. */
WEFT_API double weft_clock_seconds(void);
/* Sleeps; a signal may end it early. Thread: any. */
WEFT_API void weft_clock_sleep(double seconds);
/* The cores that this process may use, under its affinity mask and cgroup quota. Thread: any. */
WEFT_API uint32_t weft_usable_cores(void);
/* Loads a shared library, which the caller closes. Thread: any. */
WEFT_API weft_status weft_library_open(const char *path, weft_library **library);
/* For bindings: loads a private copy of `bytes`, which were read from `path`. So that file can be
 * overwritten, and each version of it is a library of its own. Thread: any. */
WEFT_API weft_status weft_library_open_copy(const char *path, const void *bytes, size_t size,
                                            weft_library **library);
/* For bindings: whether the process has loaded that file already. Thread: any. */
WEFT_API bool weft_library_is_loaded(const char *path);
/* Finds a function, which lasts while the library is open. Thread: any. */
WEFT_API weft_status weft_library_find(weft_library *library, const char *name,
                                       weft_symbol *symbol);
/* Unloads a library. NULL is accepted. Thread: any. */
WEFT_API void weft_library_close(weft_library *library);

WEFT_END_DECLS
#endif
