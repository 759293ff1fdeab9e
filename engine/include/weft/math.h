/* Functions that give the same bits on every machine, which the C library's do not.
 *
 * Each is within 2 units in the last place of the exact result, for every argument. Zeros,
 * infinities and NaN are treated as by the C function of the same name, and a NaN that is returned
 * is always the same one. They set no errno, and need the default rounding mode. Thread: any. */
#ifndef WEFT_MATH_H
#define WEFT_MATH_H

#include "weft/base.h"

WEFT_BEGIN_DECLS

WEFT_API double weft_math_sin(double radians);
WEFT_API double weft_math_cos(double radians);
/* The angle of the point (x, y), from -pi to pi. */
WEFT_API double weft_math_atan2(double y, double x);
WEFT_API double weft_math_exp(double x);
/* The natural logarithm. */
WEFT_API double weft_math_log(double x);
WEFT_API double weft_math_pow(double base, double exponent);

WEFT_END_DECLS
#endif
