/* The exponential function, the logarithm and powers. A power is exp(exponent * log(base)), which
 * magnifies the logarithm's error up to 745 times, so that is computed as a pair. */
#include "math/pair.h"
#include "weft/math.h"

#include <math.h>

/* These add up to log(2). The first has 42 bits, so its product with an exponent is exact. */
static const double LOG_2_HIGH = 0x1.62e42fefa38p-1, LOG_2_LOW = 0x1.ef35793c7673p-45;

static double exponential(weft_pair x) {
  static const double TERMS[] = {1.0 / 2,       1.0 / 6,        1.0 / 24,        1.0 / 120,
                                 1.0 / 720,     1.0 / 5040,     1.0 / 40320,     1.0 / 362880,
                                 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800};
  if (x.high > 710) {
    return INFINITY;
  }
  if (x.high < -746) {
    return 0;
  }
  /* exp(x) = 2^twos * exp(rest), where rest is within log(2) / 2 of zero. */
  int twos = weft_nearest_int(x.high * 0x1.71547652b82fep+0);
  weft_pair rest = weft_exact_sum(x.high - twos * LOG_2_HIGH, x.low - twos * LOG_2_LOW);
  weft_pair start = weft_exact_sum(1, rest.high);
  double tail = rest.high * rest.high * WEFT_POLYNOMIAL(rest.high, TERMS) + rest.low * start.high;
  /* Two factors, since 2^twos itself may be out of range. */
  return (start.high + (start.low + tail)) * weft_power_of_two(twos / 2) *
         weft_power_of_two(twos - twos / 2);
}

/* For finite numbers above zero. */
static weft_pair logarithm(double x) {
  static const weft_pair TWO_THIRDS = {0x1.5555555555555p-1, 0x1.5555555555555p-55};
  static const double TERMS[] = {2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11, 2.0 / 13, 2.0 / 15,
                                 2.0 / 17, 2.0 / 19, 2.0 / 21, 2.0 / 23, 2.0 / 25, 2.0 / 27};
  /* x = 2^twos * m, where m is from sqrt(1/2) to sqrt(2). A subnormal x is made normal first. */
  int shift = x < 0x1p-1022 ? 54 : 0;
  uint64_t bits = weft_bits_of_double(x * weft_power_of_two(shift));
  uint64_t fraction = bits & ((UINT64_C(1) << 52) - 1);
  uint64_t new_exponent = fraction > UINT64_C(0x6a09e667f3bcc) ? 1022 : 1023;
  int twos = (int)(bits >> 52) - (int)new_exponent - shift;
  double m = weft_double_of_bits(new_exponent << 52 | fraction);

  /* log(m) = 2 s + 2/3 s^3 + 2/5 s^5 and so on, where s = (m - 1) / (m + 1). */
  weft_pair s = weft_pair_divide(m - 1, weft_exact_sum(m, 1));
  weft_pair square = weft_pair_multiply(s, s);
  double later_terms = square.high * WEFT_POLYNOMIAL(square.high, TERMS);
  weft_pair factor = weft_pair_add(TWO_THIRDS, (weft_pair){later_terms, 0});
  weft_pair tail = weft_pair_multiply(weft_pair_multiply(square, s), factor);
  weft_pair of_m = weft_pair_add((weft_pair){2 * s.high, 2 * s.low}, tail);
  weft_pair sum = weft_pair_add((weft_pair){twos * LOG_2_HIGH, twos * LOG_2_LOW}, of_m);
  return weft_exact_sum(sum.high, sum.low);
}

double weft_math_exp(double x) {
  return isnan(x) ? weft_fixed_nan() : exponential((weft_pair){x, 0});
}

double weft_math_log(double x) {
  if (isnan(x) || x < 0) {
    return weft_fixed_nan();
  }
  if (x == 0) {
    return -INFINITY;
  }
  return isinf(x) ? x : logarithm(x).high;
}

/* For a base that is not negative, and an exponent that is not zero. */
static double power_of_positive(double base, double exponent) {
  if (base == 1) {
    return 1;
  }
  /* From 2^64 up, an exponent takes even the neighbours of 1 out of range. */
  if (base == 0 || isinf(base) || fabs(exponent) > 0x1p64) {
    return (base > 1) == (exponent > 0) ? INFINITY : 0;
  }
  return exponential(weft_pair_multiply(logarithm(base), (weft_pair){exponent, 0}));
}

double weft_math_pow(double base, double exponent) {
  if (exponent == 0 || base == 1) {
    return 1;
  }
  if (isnan(base) || isnan(exponent)) {
    return weft_fixed_nan();
  }
  /* Every double from 2^53 up is an even whole number. */
  bool is_huge = fabs(exponent) >= 0x1p53;
  int64_t whole_part = is_huge ? 0 : (int64_t)exponent;
  bool is_whole = is_huge || (double)whole_part == exponent;
  if (!is_whole && base < 0 && isfinite(base)) {
    return weft_fixed_nan();
  }
  double size = power_of_positive(fabs(base), exponent);
  return signbit(base) && is_whole && whole_part % 2 != 0 ? -size : size;
}
