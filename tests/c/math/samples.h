/* The arguments that the tests of weft/math.h share. They are the same on every machine. */
#ifndef WEFT_TEST_MATH_SAMPLES_H
#define WEFT_TEST_MATH_SAMPLES_H

#include "math/pair.h"
#include "support/test.h"

#include <float.h>

typedef enum math_function { SIN, COS, ATAN2, EXP, LOG, POW, FUNCTION_COUNT } math_function;
typedef void (*sample_visitor)(math_function function, double a, double b);

static inline double evaluate(math_function function, double a, double b) {
  switch (function) {
  case SIN:
    return weft_math_sin(a);
  case COS:
    return weft_math_cos(a);
  case ATAN2:
    return weft_math_atan2(a, b);
  case EXP:
    return weft_math_exp(a);
  case LOG:
    return weft_math_log(a);
  default:
    return weft_math_pow(a, b);
  }
}

/* From -limit to limit. */
static inline double within(dice *source, double limit) {
  return ((double)(roll(source) >> 11) * 0x1p-52 - 1) * limit;
}

static inline void visit_special_values(sample_visitor visit) {
  /* The last is the double that comes closest to a multiple of pi/2. */
  static const double SIZES[] = {0,
                                 0x1p-1074,
                                 0x1p-1040,
                                 DBL_MIN,
                                 1e-300,
                                 1e-9,
                                 0.125,
                                 0.5,
                                 1 - 0x1p-53,
                                 1,
                                 1 + 0x1p-52,
                                 1.5,
                                 2,
                                 3,
                                 10,
                                 709.782712893384,
                                 709.7827128933841,
                                 745.1332191019411,
                                 745.1332191019412,
                                 1023,
                                 1024,
                                 1074,
                                 1075,
                                 0x1p20 - 0x1p-33,
                                 0x1p20,
                                 0x1p53 - 1,
                                 0x1p53,
                                 0x1p63,
                                 0x1p64,
                                 1e22,
                                 1e300,
                                 DBL_MAX,
                                 INFINITY,
                                 NAN,
                                 0x1.6ac5b262ca1ffp+849};
  const size_t count = 2 * sizeof SIZES / sizeof *SIZES;
  for (size_t index = 0; index < count * count; index++) {
    size_t first = index / count, second = index % count;
    double a = first % 2 ? -SIZES[first / 2] : SIZES[first / 2];
    double b = second % 2 ? -SIZES[second / 2] : SIZES[second / 2];
    for (math_function function = SIN; function < FUNCTION_COUNT; function++) {
      if (second == 0 || function == ATAN2 || function == POW) {
        visit(function, a, b);
      }
    }
  }
}

/* Each draw has a statement of its own, since C leaves the order of arguments open. */
static inline void visit_random_values(dice *source, sample_visitor visit) {
  double any = weft_double_of_bits(roll(source));
  double other = weft_double_of_bits(roll(source));
  double unit = within(source, 1);
  double scale = weft_power_of_two((int)below(source, 64) - 32);
  double near_one = 1 + within(source, 0.45);
  double near_axis = below(source, 1 << 21) * 0x1.921fb54442d18p+0;
  double singles[] = {any, unit * 8, unit * scale, unit * 750, near_one, near_axis};
  for (size_t index = 0; index < sizeof singles / sizeof *singles; index++) {
    visit(SIN, singles[index], 0);
    visit(COS, singles[index], 0);
    visit(EXP, singles[index], 0);
    visit(LOG, fabs(singles[index]), 0);
  }
  visit(ATAN2, any, other);
  visit(ATAN2, any * unit, any);
  visit(ATAN2, unit, near_one);
  visit(ATAN2, near_one, unit * scale);
  visit(POW, fabs(any), unit);
  visit(POW, near_one * scale, unit * 8);
  visit(POW, -near_one, (int)(unit * 100));
  /* Results near the ends of the range magnify an error the most. */
  visit(POW, near_one, unit * 750 / weft_math_log(near_one));
  visit(POW, 1 + unit * 0x1p-40, near_one * 0x1p49);
}

#endif
