/* Hints that the code is correct without. */
#ifndef WEFT_BASE_COMPILER_H
#define WEFT_BASE_COMPILER_H

#ifdef __GNUC__
#define WEFT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WEFT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define WEFT_INLINE static inline __attribute__((always_inline))
#define WEFT_NOINLINE __attribute__((noinline))
#define WEFT_COLD __attribute__((cold, noinline))
/* The empty statement stops GCC from dropping a loop that only prefetches. */
#define WEFT_PREFETCH(address)                                                                     \
  do {                                                                                             \
    __builtin_prefetch(address, 0, 2);                                                             \
    __asm__ volatile("");                                                                          \
  } while (0)
#else
#define WEFT_LIKELY(condition) (condition)
#define WEFT_UNLIKELY(condition) (condition)
#define WEFT_INLINE static inline
#define WEFT_NOINLINE
#define WEFT_COLD
#define WEFT_PREFETCH(address) ((void)(address))
#endif

#if defined(__MINGW32__) && !defined(__clang__)
#define WEFT_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(__GNUC__)
#define WEFT_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define WEFT_PRINTF(text, first)
#endif

#define WEFT_MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define WEFT_MAX_OF(a, b) ((a) > (b) ? (a) : (b))

enum { WEFT_CACHE_LINE = 64 };

#endif
