// What the host, its library and its script all use.
#pragma once

#include <weft/weft.hpp>

constexpr float pi = 3.14159265F;

#define MATRIX_SIDE 4

// Rows 0 and 1 are the axes, and row 3 is the position.
WEFT_STRUCT_DEFINE(Transform, alignas(16) float matrix[MATRIX_SIDE][MATRIX_SIDE];);
