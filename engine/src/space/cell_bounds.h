/* A quick test of many positions against one cell. It clears nearly all that are inside, and leaves
 * the others, the suspects, to the exact test. */
#ifndef WEFT_SPACE_CELL_BOUNDS_H
#define WEFT_SPACE_CELL_BOUNDS_H

#include "storage/cells.h"

#include <math.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { WEFT_ROWS_PER_TEST = 16 };

/* Floats strictly inside these bounds are surely in the cell. */
typedef struct weft_bounds {
  float low[2], high[2];
} weft_bounds;

static inline void weft_bound_axis(const weft_grid_desc *grid, double origin, uint32_t index,
                                   uint32_t extent, float *low, float *high) {
  double start = origin + index * grid->cell_size;
  double margin = (fabs(origin) + fabs(start) + grid->cell_size) * 0x1p-22 + 0x1p-140;
  *low = index == 0 && !grid->wrap ? -INFINITY : (float)(start + margin);
  *high = index == extent - 1 && !grid->wrap ? INFINITY : (float)(start + grid->cell_size - margin);
}

static inline weft_bounds weft_cell_bounds(const weft_grid_desc *grid, uint32_t cell) {
  weft_bounds box;
  weft_bound_axis(grid, grid->origin_x, weft_cell_x(cell), grid->columns, &box.low[0],
                  &box.high[0]);
  weft_bound_axis(grid, grid->origin_y, weft_cell_y(cell), grid->rows, &box.low[1], &box.high[1]);
  return box;
}

/* A bit for each of the first rows, up to WEFT_ROWS_PER_TEST of `count`, that is surely inside.
 * Further bits mean nothing. Both coordinates must be floats. */
static inline uint32_t weft_rows_inside(const weft_grid *grid, const weft_bounds *box,
                                        const char *rows, size_t size, uint32_t count) {
  uint32_t inside = 0;
  for (uint32_t i = 0; i < count && i < WEFT_ROWS_PER_TEST; i++) {
    float x = *(const float *)(rows + i * size + grid->x.offset);
    float y = *(const float *)(rows + i * size + grid->y.offset);
    inside |=
        (uint32_t)((x > box->low[0]) & (x < box->high[0]) & (y > box->low[1]) & (y < box->high[1]))
        << i;
  }
  return inside;
}

/* What follows is for rows that are only an x and a y, from the start of a cache line. Columns are
 * padded to whole lines, so it may read to the end of the last row's. */
#ifdef __SSE2__

/* The address of the two rows from 2 * `pair` on, or of earlier ones if their line is not there. */
WEFT_INLINE const float *weft_pair_at(const char *rows, uint32_t count, size_t pair) {
  size_t line = pair >= 4 && count > WEFT_ROWS_PER_TEST / 2;
  return (const float *)(rows + line * WEFT_CACHE_LINE) + pair % 4 * 4;
}

/* A bit for each row whose two comparisons hold. */
WEFT_INLINE uint32_t weft_pairs_mask(const __m128 tests[WEFT_ROWS_PER_TEST / 2]) {
  __m128i lines[2];
  for (size_t i = 0; i < 2; i++, tests += 4) {
    __m128i first = _mm_packs_epi32(_mm_castps_si128(tests[0]), _mm_castps_si128(tests[1]));
    __m128i second = _mm_packs_epi32(_mm_castps_si128(tests[2]), _mm_castps_si128(tests[3]));
    lines[i] = _mm_cmpeq_epi16(_mm_packs_epi16(first, second), _mm_set1_epi16(-1));
  }
  return (uint32_t)_mm_movemask_epi8(_mm_packs_epi16(lines[0], lines[1]));
}

WEFT_INLINE __m128 weft_twice(double x, double y) {
  return _mm_setr_ps((float)x, (float)y, (float)x, (float)y);
}

WEFT_INLINE uint32_t weft_pairs_inside(const weft_bounds *box, const char *rows, uint32_t count) {
  __m128 low = weft_twice(box->low[0], box->low[1]);
  __m128 high = weft_twice(box->high[0], box->high[1]);
  __m128 tests[WEFT_ROWS_PER_TEST / 2];
  for (size_t pair = 0; pair < WEFT_ROWS_PER_TEST / 2; pair++) {
    __m128 xy = _mm_load_ps(weft_pair_at(rows, count, pair));
    tests[pair] = _mm_and_ps(_mm_cmplt_ps(low, xy), _mm_cmplt_ps(xy, high));
  }
  return weft_pairs_mask(tests);
}

/* For a grid that wraps: it also clears positions that are whole turns away from the cell. The
 * rounding errors stay below 2^-21 of the distance from the cell and of the cell's from 0. */
static inline uint32_t weft_pairs_inside_wrapped(const weft_grid_desc *grid, uint32_t cell,
                                                 const char *rows, uint32_t count) {
  double size = grid->cell_size;
  double x = grid->origin_x + (weft_cell_x(cell) + 0.5) * size;
  double y = grid->origin_y + (weft_cell_y(cell) + 0.5) * size;
  double extent = fabs(grid->origin_x) + fabs(grid->origin_y) + fabs(x) + fabs(y) + size;
  __m128 reach = _mm_set1_ps((float)(size / 2 - extent * 0x1p-21 - 0x1p-110));
  __m128 center = weft_twice(x, y);
  __m128 turn = weft_twice(grid->columns * size, grid->rows * size);
  __m128 per_turn = _mm_div_ps(_mm_set1_ps(1), turn);
  __m128 sign = _mm_set1_ps(-0.0F);
  __m128 tests[WEFT_ROWS_PER_TEST / 2];
  for (size_t pair = 0; pair < WEFT_ROWS_PER_TEST / 2; pair++) {
    __m128 away = _mm_sub_ps(_mm_load_ps(weft_pair_at(rows, count, pair)), center);
    __m128 turns = _mm_cvtepi32_ps(_mm_cvtps_epi32(_mm_mul_ps(away, per_turn)));
    __m128 rest = _mm_andnot_ps(sign, _mm_sub_ps(away, _mm_mul_ps(turns, turn)));
    __m128 error = _mm_mul_ps(_mm_andnot_ps(sign, away), _mm_set1_ps(0x1p-21F));
    tests[pair] = _mm_cmplt_ps(_mm_add_ps(rest, error), reach);
  }
  return weft_pairs_mask(tests);
}

#endif

#endif
