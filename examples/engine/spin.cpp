// A native library. Change it and build it while the game runs.
#include "transform.hpp"

#include <cmath>

#ifndef TURNS_PER_SECOND
#define TURNS_PER_SECOND 0.25F
#endif

// If Transform changes, the running game refuses this library, and goes on with the one it has.
WEFT_EXPECT_TYPES(WEFT_STRUCT_TYPE(Transform, WEFT_KIND_COMPONENT));

// Terms: mut(Transform).
WEFT_EXPORT int spin(weft_context *context) {
  float angle = 2 * pi * TURNS_PER_SECOND * static_cast<float>(context->dt);
  float cosine = std::cos(angle), sine = std::sin(angle);
  auto *transforms = weft::column<Transform>(context->batch, 0);
  for (uint32_t row = 0; row < context->batch.count; row++) {
    for (float *axis : {transforms[row].matrix[0], transforms[row].matrix[1]}) {
      float x = axis[0], y = axis[1];
      axis[0] = x * cosine - y * sine;
      axis[1] = x * sine + y * cosine;
    }
  }
  return 0;
}
