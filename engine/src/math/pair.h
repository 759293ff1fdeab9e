/* Arithmetic with about twice the precision of a double.
 *
 * All of math/ uses only the four operations that IEEE 754 rounds in one way, in a fixed order,
 * which is why its results are the same everywhere. The compiler must not fuse or reorder them. */
#ifndef WEFT_MATH_PAIR_H
#define WEFT_MATH_PAIR_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __FAST_MATH__
#error "Weft's results depend on exact floating-point arithmetic; compile it without -ffast-math"
#endif

/* The number high + low, where low is far smaller than high. */
typedef struct weft_pair {
  double high, low;
} weft_pair;

static inline uint64_t weft_bits_of_double(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline double weft_double_of_bits(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* Processors differ in the sign of the NaN that they compute, so this one is returned instead. */
static inline double weft_fixed_nan(void) {
  return weft_double_of_bits(UINT64_C(0x7ff8000000000000));
}

/* For exponents from -1022 to 1023. */
static inline double weft_power_of_two(int exponent) {
  return weft_double_of_bits((uint64_t)(exponent + 1023) << 52);
}

static inline int weft_nearest_int(double value) {
  return (int)(value + (value < 0 ? -0.5 : 0.5));
}

/* a + b, with nothing lost. */
static inline weft_pair weft_exact_sum(double a, double b) {
  double sum = a + b, from_b = sum - a;
  return (weft_pair){sum, (a - (sum - from_b)) + (b - from_b)};
}

/* Two halves of 26 bits, so that a product of halves is exact. */
static inline weft_pair weft_halves(double value) {
  double spread = value * (0x1p27 + 1), high = spread - (spread - value);
  return (weft_pair){high, value - high};
}

/* a * b, with nothing lost, if neither is near the ends of the range of doubles. */
static inline weft_pair weft_exact_product(double a, double b) {
  weft_pair x = weft_halves(a), y = weft_halves(b);
  double product = a * b;
  double lost = ((x.high * y.high - product) + x.high * y.low + x.low * y.high) + x.low * y.low;
  return (weft_pair){product, lost};
}

static inline weft_pair weft_pair_add(weft_pair a, weft_pair b) {
  weft_pair sum = weft_exact_sum(a.high, b.high);
  return (weft_pair){sum.high, sum.low + (a.low + b.low)};
}

static inline weft_pair weft_pair_multiply(weft_pair a, weft_pair b) {
  weft_pair product = weft_exact_product(a.high, b.high);
  return (weft_pair){product.high, product.low + (a.high * b.low + a.low * b.high)};
}

static inline weft_pair weft_pair_divide(double a, weft_pair b) {
  double quotient = a / b.high;
  weft_pair back = weft_exact_product(quotient, b.high);
  return (weft_pair){quotient, (((a - back.high) - back.low) - quotient * b.low) / b.high};
}

static inline weft_pair weft_pair_negate(weft_pair a) {
  return (weft_pair){-a.high, -a.low};
}

/* terms[0] + terms[1] * x + terms[2] * x * x and so on. The even and the odd terms are summed
 * apart, which lets a processor work on both at once. `count` is even. */
static inline double weft_polynomial(double x, const double *terms, size_t count) {
  double square = x * x, even = terms[count - 2], odd = terms[count - 1];
  for (size_t index = count - 2; index > 0; index -= 2) {
    even = even * square + terms[index - 2];
    odd = odd * square + terms[index - 1];
  }
  return even + odd * x;
}

#define WEFT_POLYNOMIAL(x, terms) weft_polynomial(x, terms, sizeof(terms) / sizeof(double))

#endif
