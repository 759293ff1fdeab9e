/* weft/math.h against MPFR, which computes with as many bits as it is asked for. */
#include "math/samples.h"

#include <mpfr.h>

static const char *const NAMES[] = {"sin", "cos", "atan2", "exp", "log", "pow"};
static double worst[FUNCTION_COUNT];

static void compute_exactly(mpfr_t result, math_function function, double a, double b) {
  MPFR_DECL_INIT(x, 53);
  MPFR_DECL_INIT(y, 53);
  mpfr_set_d(x, a, MPFR_RNDN);
  mpfr_set_d(y, b, MPFR_RNDN);
  switch (function) {
  case SIN:
    mpfr_sin(result, x, MPFR_RNDN);
    break;
  case COS:
    mpfr_cos(result, x, MPFR_RNDN);
    break;
  case ATAN2:
    mpfr_atan2(result, x, y, MPFR_RNDN);
    break;
  case EXP:
    mpfr_exp(result, x, MPFR_RNDN);
    break;
  case LOG:
    mpfr_log(result, x, MPFR_RNDN);
    break;
  default:
    mpfr_pow(result, x, y, MPFR_RNDN);
    break;
  }
}

/* In units in the last place. A wrong sign, infinity or NaN is infinitely wrong. */
static double error_of(double actual, mpfr_t exact) {
  double rounded = mpfr_get_d(exact, MPFR_RNDN);
  if (!isfinite(rounded) || !isfinite(actual) || mpfr_zero_p(exact) ||
      !signbit(rounded) != !signbit(actual)) {
    double expected = isnan(rounded) ? weft_fixed_nan() : rounded;
    return weft_bits_of_double(actual) == weft_bits_of_double(expected) ? 0 : INFINITY;
  }
  long last_place = mpfr_get_exp(exact) - 53;
  mpfr_sub_d(exact, exact, actual, MPFR_RNDN);
  mpfr_div_2si(exact, exact, last_place < -1074 ? -1074 : last_place, MPFR_RNDN);
  return fabs(mpfr_get_d(exact, MPFR_RNDN));
}

static void compare(math_function function, double a, double b) {
  MPFR_DECL_INIT(exact, 100);
  compute_exactly(exact, function, a, b);
  double actual = evaluate(function, a, b), error = error_of(actual, exact);
  if (!(error <= 2)) {
    fail_msg("%s(%a, %a) is %a, which is off by %g units", NAMES[function], a, b, actual, error);
  }
  worst[function] = fmax(worst[function], error);
}

TEST(special_values_and_the_ends_of_each_range_are_right) {
  visit_special_values(compare);
}

static void compare_random_values(uint64_t seed) {
  dice source = {seed};
  for (int round = 0; round < 500; round++) {
    visit_random_values(&source, compare);
  }
}

TEST(random_values_are_within_two_units_in_the_last_place) {
  for_seeds(10, compare_random_values);
  for (math_function function = SIN; function < FUNCTION_COUNT; function++) {
    print_message("%s is off by at most %.3f units\n", NAMES[function], worst[function]);
  }
}

int main(void) {
  int status = run_all_tests();
  mpfr_free_cache();
  return status;
}
