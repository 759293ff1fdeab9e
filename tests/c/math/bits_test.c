/* weft/math.h gives the same bits on every platform and in every release. */
#include "math/samples.h"

static uint64_t digest;

static void add_to_digest(math_function function, double a, double b) {
  digest = mix(digest, weft_bits_of_double(evaluate(function, a, b)));
}

TEST(the_results_are_the_recorded_ones) {
  dice source = {1};
  visit_special_values(add_to_digest);
  for (int round = 0; round < 20000; round++) {
    visit_random_values(&source, add_to_digest);
  }
  assert_int_equal(digest, UINT64_C(0x993cd8ffd3a9298a));
}

TEST(whole_powers_and_the_roots_of_squares_are_exact) {
  for (int base = 2; base <= 2000; base++) {
    double power = 1;
    for (int exponent = 0; power < 0x1p53; exponent++) {
      assert_true(weft_math_pow(base, exponent) == power);
      assert_true(weft_math_pow(-base, exponent) == (exponent % 2 ? -power : power));
      power *= base;
    }
    assert_true(weft_math_pow(base * base, 0.5) == base);
  }
  for (int exponent = -1074; exponent <= 1023; exponent++) {
    assert_true(weft_math_pow(2, exponent) == ldexp(1, exponent));
  }
}

int main(void) {
  return run_all_tests();
}
