/* What each operating system supplies to os.c, which has checked the arguments. */
#ifndef WEFT_PLATFORM_SYSTEM_H
#define WEFT_PLATFORM_SYSTEM_H

#include "platform/platform.h"

/* The bytes that the process may map. */
size_t weft_system_address_space(void);
void weft_system_sleep(uint64_t nanoseconds);
/* On failure, `reason` is the system's text, which lasts until this thread's next call. */
weft_library *weft_system_library_open(const char *path, const char **reason);
weft_library *weft_system_library_open_copy(const char *path, const void *bytes, size_t size,
                                            const char **reason);
weft_symbol weft_system_library_find(weft_library *library, const char *name);
void weft_system_library_close(weft_library *library);

#endif
