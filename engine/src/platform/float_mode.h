/* How a thread's floating-point unit rounds, and whether it flushes tiny numbers to zero. Each
 * thread has its own mode: game engines often switch flushing on, and MinGW gives only the main
 * thread the x87's full precision. */
#ifndef WEFT_PLATFORM_FLOAT_MODE_H
#define WEFT_PLATFORM_FLOAT_MODE_H

#include <stdint.h>

typedef uint16_t weft_float_mode;

#if defined(__GNUC__) && defined(__x86_64__)

/* The mode has MXCSR's control bits in their places. Below them, where that register has flags, are
 * the x87's bits for precision and rounding. */
enum { WEFT_SSE_MODE = 0xffc0, WEFT_X87_MODE = 0x0f00, WEFT_X87_SHIFT = 8 };

static inline weft_float_mode weft_get_float_mode(void) {
  uint32_t sse;
  uint16_t x87;
  __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(sse), "=m"(x87));
  return (weft_float_mode)((sse & WEFT_SSE_MODE) | (x87 & WEFT_X87_MODE) >> WEFT_X87_SHIFT);
}

static inline void weft_set_float_mode(weft_float_mode mode) {
  uint32_t sse = mode & WEFT_SSE_MODE;
  uint16_t x87;
  __asm__ volatile("fnstcw %0" : "=m"(x87));
  x87 = (uint16_t)((x87 & ~WEFT_X87_MODE) | (mode << WEFT_X87_SHIFT & WEFT_X87_MODE));
  __asm__ volatile("ldmxcsr %0; fldcw %1" : : "m"(sse), "m"(x87) : "memory");
}

#elif defined(__GNUC__) && defined(__aarch64__)

/* The mode is the part of FPCR above its masks for traps. */
enum { WEFT_FPCR_SHIFT = 16 };

static inline weft_float_mode weft_get_float_mode(void) {
  uint64_t control;
  __asm__ volatile("mrs %0, fpcr" : "=r"(control));
  return (weft_float_mode)(control >> WEFT_FPCR_SHIFT);
}

static inline void weft_set_float_mode(weft_float_mode mode) {
  uint64_t control;
  __asm__ volatile("mrs %0, fpcr" : "=r"(control));
  control = (uint16_t)control | (uint64_t)mode << WEFT_FPCR_SHIFT;
  __asm__ volatile("msr fpcr, %0" : : "r"(control) : "memory");
}

#else

static inline weft_float_mode weft_get_float_mode(void) {
  return 0;
}

static inline void weft_set_float_mode(weft_float_mode mode) {
  (void)mode;
}

#endif

/* Setting costs far more than looking. */
static inline void weft_adopt_float_mode(weft_float_mode mode) {
  if (mode != weft_get_float_mode()) {
    weft_set_float_mode(mode);
  }
}

#endif
