/* The sine, the cosine and the arc tangent. Each reduces its argument to a short interval around
 * zero, and sums the Taylor series there. */
#include "math/pair.h"
#include "weft/math.h"

#include <math.h>

static const weft_pair HALF_PI = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};

/* An angle as whole quarter turns, of which only the count modulo 4 matters, and a rest from about
 * -pi/4 to pi/4. */
typedef struct reduced_angle {
  uint32_t quarters;
  weft_pair rest;
} reduced_angle;

/* For angles below 2^20. */
static reduced_angle reduce_small(double angle) {
  /* These add up to pi/2. The first three have 33 bits, so their products with `count` are exact.
   */
  static const double PARTS[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                 0x1.b839a252049c1p-104};
  int quarters = weft_nearest_int(angle * 0x1.45f306dc9c883p-1);
  double count = quarters;
  weft_pair first = weft_exact_sum(angle - count * PARTS[0], -count * PARTS[1]);
  weft_pair second = weft_exact_sum(first.high, -count * PARTS[2]);
  double low = (first.low + second.low) - count * PARTS[3];
  return (reduced_angle){(uint32_t)quarters, weft_exact_sum(second.high, low)};
}

/* The 32 bits of 2/pi that follow the first `skipped` after the point. That may be down to -64. */
static uint32_t bits_of_two_over_pi(int skipped) {
  static const uint32_t WORDS[] = {
      0,          0,          0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599,
      0x3c439041, 0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c,
      0xfe1deb1c, 0xb129a73e, 0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639,
      0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f,
      0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b, 0x3d0739f7,
      0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b6bab};
  int word = (skipped + 64) / 32, shift = (skipped + 64) % 32;
  return (uint32_t)(((uint64_t)WORDS[word] << 32 | WORDS[word + 1]) >> (32 - shift));
}

/* For finite angles from 2^20 up. It multiplies by 2/pi in integers, and leaves out the leading
 * bits of that, which would only add whole turns. */
static reduced_angle reduce_large(double angle) {
  enum { WORD_COUNT = 6 };
  uint64_t bits = weft_bits_of_double(angle);
  int exponent = (int)(bits >> 52) - 1075;
  uint64_t low = bits & UINT32_MAX, high = (bits >> 32 & 0xfffff) | 0x100000;

  /* The product has two bits before its point, and its most significant word is the first. */
  uint32_t product[WORD_COUNT];
  uint64_t carry = 0;
  for (int index = WORD_COUNT - 1; index >= 0; index--) {
    uint64_t word = bits_of_two_over_pi(exponent - 2 + 32 * index);
    uint64_t sum = word * low + (carry & UINT32_MAX);
    product[index] = (uint32_t)sum;
    carry = (carry >> 32) + (sum >> 32) + word * high;
  }

  uint32_t fraction = product[0] & 0x3fffffff, rounds_up = fraction >> 29;
  weft_pair rest = {fraction * 0x1p-30 - rounds_up, 0};
  for (int index = 1; index < WORD_COUNT; index++) {
    double part = product[index] * weft_power_of_two(-30 - 32 * index);
    rest = weft_pair_add(rest, (weft_pair){part, 0});
  }
  rest = weft_pair_multiply(rest, HALF_PI);
  return (reduced_angle){(product[0] >> 30) + rounds_up, weft_exact_sum(rest.high, rest.low)};
}

static double sine_near_zero(weft_pair x) {
  static const double TERMS[] = {
      -1.0 / 6,        1.0 / 120,        -1.0 / 5040,          1.0 / 362880,
      -1.0 / 39916800, 1.0 / 6227020800, -1.0 / 1307674368000, 1.0 / 355687428096000};
  double square = x.high * x.high;
  return x.high + (x.high * square * WEFT_POLYNOMIAL(square, TERMS) + x.low * (1 - square / 2));
}

static double cosine_near_zero(weft_pair x) {
  static const double TERMS[] = {
      1.0 / 24,        -1.0 / 720,         1.0 / 40320,          -1.0 / 3628800,
      1.0 / 479001600, -1.0 / 87178291200, 1.0 / 20922789888000, -1.0 / 6402373705728000};
  double square = x.high * x.high;
  weft_pair start = weft_exact_sum(1, -square / 2);
  double rest = square * square * WEFT_POLYNOMIAL(square, TERMS) - x.high * x.low;
  return start.high + (start.low + rest);
}

/* The sine of an angle that is not negative, plus some quarter turns. */
static double turned_sine(double angle, uint32_t quarters) {
  reduced_angle reduced = angle < 0x1p20 ? reduce_small(angle) : reduce_large(angle);
  quarters += reduced.quarters;
  double value = quarters & 1 ? cosine_near_zero(reduced.rest) : sine_near_zero(reduced.rest);
  return quarters & 2 ? -value : value;
}

double weft_math_sin(double radians) {
  return isfinite(radians) ? turned_sine(fabs(radians), signbit(radians) ? 2 : 0)
                           : weft_fixed_nan();
}

double weft_math_cos(double radians) {
  return isfinite(radians) ? turned_sine(fabs(radians), 1) : weft_fixed_nan();
}

/* The arc tangent of small / large, where 0 <= small <= large. */
static weft_pair angle_of_slope(double small, double large) {
  /* The arc tangents of 0, 1/8, 2/8 and so on. */
  static const weft_pair ANGLES[] = {{0, 0},
                                     {0x1.fd5ba9aac2f6ep-4, -0x1.cd37686760c17p-59},
                                     {0x1.f5b75f92c80ddp-3, 0x1.8ab6e3cf7afbdp-57},
                                     {0x1.6f61941e4def1p-2, -0x1.c63aae6f6e918p-56},
                                     {0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56},
                                     {0x1.1e00babdefeb4p-1, -0x1.928df287a668fp-58},
                                     {0x1.4978fa3269ee1p-1, 0x1.2419a87f2a458p-56},
                                     {0x1.700a7c5784634p-1, -0x1.8c34d25aadef6p-56},
                                     {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55}};
  static const double TERMS[] = {-1.0 / 3,  1.0 / 5,  -1.0 / 7,  1.0 / 9,
                                 -1.0 / 11, 1.0 / 13, -1.0 / 15, 1.0 / 17};
  if (small == large) {
    return ANGLES[small == 0 ? 0 : 8];
  }
  if (small / large < 0x1p-30) {
    return (weft_pair){small / large, 0};
  }
  /* The exact division needs room on both sides of its operands. */
  double scale = large > 0x1p500 ? 0x1p-600 : 1;
  scale = large < 0x1p-500 ? 0x1p600 : scale;
  weft_pair slope = weft_pair_divide(small * scale, (weft_pair){large * scale, 0});

  /* atan(s) = atan(k) + atan((s - k) / (1 + s * k)) */
  int eighths = (int)(slope.high * 8);
  double known = eighths / 8.0, divisor = 1 + slope.high * known;
  double rest = (slope.high - known) / divisor, square = rest * rest;
  double tail = rest * square * WEFT_POLYNOMIAL(square, TERMS) + slope.low / divisor;
  return weft_pair_add(ANGLES[eighths], (weft_pair){rest, tail});
}

double weft_math_atan2(double y, double x) {
  if (isnan(x) || isnan(y)) {
    return weft_fixed_nan();
  }
  double across = fabs(x), up = fabs(y);
  weft_pair angle = up > across
                        ? weft_pair_add(HALF_PI, weft_pair_negate(angle_of_slope(across, up)))
                        : angle_of_slope(up, across);
  if (signbit(x)) {
    angle = weft_pair_add((weft_pair){2 * HALF_PI.high, 2 * HALF_PI.low}, weft_pair_negate(angle));
  }
  return copysign(angle.high + angle.low, y);
}
