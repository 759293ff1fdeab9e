/* Version, statuses and the handle types that every other header uses.
 *
 * Conventions of the whole API:
 * - A descriptor's zero fields mean "the default". Its `reserved` words must not be set; later
 *   releases put new options there.
 * - Weft copies what a descriptor points to, except `user` pointers.
 * - "Thread: owner" means the thread that created the world, or that last acquired it. Any other
 *   gets WEFT_ERROR_THREAD, but for the readers of a released world (world.h).
 * - A call that fails changes nothing, unless its comment says otherwise. */
#ifndef WEFT_BASE_H
#define WEFT_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WEFT_VERSION_MAJOR 0
#define WEFT_VERSION_MINOR 1
#define WEFT_VERSION_PATCH 0
#define WEFT_VERSION (WEFT_VERSION_MAJOR * 10000 + WEFT_VERSION_MINOR * 100 + WEFT_VERSION_PATCH)

#if defined(_WIN32) && defined(WEFT_BUILD_SHARED)
#define WEFT_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define WEFT_API __attribute__((visibility("default")))
#else
#define WEFT_API
#endif

/* For a function of a native library's that scripts name. */
#ifdef __cplusplus
#define WEFT_C_LINKAGE extern "C"
#else
#define WEFT_C_LINKAGE
#endif
#ifdef _WIN32
#define WEFT_EXPORT WEFT_C_LINKAGE __declspec(dllexport)
#else
#define WEFT_EXPORT WEFT_C_LINKAGE WEFT_API
#endif

/* Lets a host that is compiled as strict C99 have the anonymous unions of C11. */
#ifdef __GNUC__
#define WEFT_ANONYMOUS __extension__
#else
#define WEFT_ANONYMOUS
#endif

#ifdef __cplusplus
#define WEFT_BEGIN_DECLS extern "C" {
#define WEFT_END_DECLS }
#define WEFT_ALIGNOF(type) alignof(type)
#else
#define WEFT_BEGIN_DECLS
#define WEFT_END_DECLS
#define WEFT_ALIGNOF(type) _Alignof(type)
#endif

WEFT_BEGIN_DECLS

/* New statuses are added at the end, so the numbers are stable. */
#define WEFT_STATUS_TABLE(X)                                                                       \
  X(WEFT_OK, "no error")                                                                           \
  X(WEFT_ERROR_ARGUMENT, "an argument or option is invalid")                                       \
  X(WEFT_ERROR_MEMORY, "out of memory")                                                            \
  X(WEFT_ERROR_LIMIT, "a stated limit was passed")                                                 \
  X(WEFT_ERROR_SCHEMA, "a field list does not parse")                                              \
  X(WEFT_ERROR_LAYOUT, "a layout conflicts with an earlier one")                                   \
  X(WEFT_ERROR_DEAD, "the entity is not alive")                                                    \
  X(WEFT_ERROR_ACCESS, "the body may not touch this")                                              \
  X(WEFT_ERROR_STATE, "the call is not allowed at this moment")                                    \
  X(WEFT_ERROR_THREAD, "the call came from the wrong thread")                                      \
  X(WEFT_ERROR_EXPIRED, "the context is used after its body returned")                             \
  X(WEFT_ERROR_BUILD, "the schedule is invalid")                                                   \
  X(WEFT_ERROR_FAULT, "a body or hook failed")                                                     \
  X(WEFT_ERROR_CANCELLED, "the run was cancelled")                                                 \
  X(WEFT_ERROR_FAULTED, "the schedule needs a reset after its last run")                           \
  X(WEFT_ERROR_PLATFORM, "the operating system refused")                                           \
  X(WEFT_ERROR_SCRIPT, "a script failed to load")                                                  \
  X(WEFT_ERROR_FORMAT, "the bytes are not a save that can be read")

#define WEFT_STATUS_ENUMERATOR(name, text) name,
typedef enum weft_status { WEFT_STATUS_TABLE(WEFT_STATUS_ENUMERATOR) } weft_status;

typedef struct weft_world weft_world;
typedef struct weft_schedule weft_schedule;
typedef struct weft_query weft_query;
typedef struct weft_context weft_context;

/* A generational id below 2^46; 0 is none. */
typedef uint64_t weft_entity;
/* An entity stored in a field. It is a double so that Lua reads a plain number. */
typedef double weft_ref;
/* A declared name of one world: a component, a resource or any other weft_kind. 0 is none. */
typedef uint32_t weft_type;

/* Receives text, which is not terminated and lasts for the call. Returns false if it failed. */
typedef bool (*weft_write_fn)(void *user, const char *text, size_t length);

/* The WEFT_VERSION that the library was built with. Thread: any. */
WEFT_API int weft_version(void);
/* The status's identifier, as a static string. Thread: any. */
WEFT_API const char *weft_status_name(weft_status status);
/* A general description of the status, as a static string. Thread: any. */
WEFT_API const char *weft_status_text(weft_status status);
/* The message of this thread's latest failed call, in UTF-8. Weft owns it, and the thread's next
 * failure overwrites it. Thread: any. */
WEFT_API const char *weft_last_error(void);
/* Copies `message` to where weft_last_error finds it and returns `status`. For layers that are
 * built on Weft and report errors in the same way. Thread: any. */
WEFT_API weft_status weft_set_error(weft_status status, const char *message);
/* The one of `names` that `word` is most likely a typing error for, or NULL if none is near. For
 * layers that say "did you mean" as Weft does. An edit adds, drops or replaces a byte, or swaps
 * two neighbours; the case of ASCII letters is ignored. Near is 1 edit if the longer of the two
 * has 2 to 4 bytes, 2 up to 7 bytes, and 3 up to WEFT_MAX_NAME_LENGTH. Of equally near names it
 * gives the first in strcmp order. Thread: any. */
WEFT_API const char *weft_nearest_name(const char *word, const char *const *names, uint32_t count);

WEFT_END_DECLS
#endif
