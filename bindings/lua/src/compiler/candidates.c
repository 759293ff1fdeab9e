/* Most of a compiled search's time goes into the rows that it leaves out. So those are tested four
 * at a time with AVX2, which every processor that runs compiled bodies has. */
#include "candidates.h"

#if defined(__x86_64__) && defined(__GNUC__)

#include <immintrin.h>
#include <math.h>

#define WITH_AVX2 __attribute__((target("avx2")))
#define INLINE static inline WITH_AVX2 __attribute__((always_inline))

/* One coordinate of a cluster's rows. */
typedef struct axis {
  const char *first;
  size_t stride;
  weft_scalar scalar;
  weft_lua_span span;
} axis;

static bool is_known(const weft_field *field) {
  return field->scalar == WEFT_FLOAT || field->scalar == WEFT_DOUBLE || field->scalar == WEFT_INT32;
}

INLINE double coordinate_of(const axis *along, size_t row) {
  const void *address = along->first + row * along->stride;
  return along->scalar == WEFT_FLOAT    ? *(const float *)address
         : along->scalar == WEFT_DOUBLE ? *(const double *)address
                                        : (double)*(const int32_t *)address;
}

INLINE float float_of(const axis *along, size_t row) {
  return *(const float *)(const void *)(along->first + row * along->stride);
}

/* What the shorter way round takes off the way to a coordinate. */
INLINE double turns_to(weft_lua_span span, double coordinate) {
  double offset = coordinate - span.centre;
  return fabs(offset) > span.turn / 2 ? span.turn * floor(offset / span.turn + 0.5) : 0;
}

/* The squares of how far four rows are outside the span. It is 0 for one whose shorter way is round
 * the grid, which is too rare to be worth working out. */
INLINE __m256d squared_distances(const axis *along, const size_t *rows) {
  __m256d coordinates =
      along->scalar == WEFT_FLOAT
          ? _mm256_cvtps_pd(_mm_setr_ps(float_of(along, rows[0]), float_of(along, rows[1]),
                                        float_of(along, rows[2]), float_of(along, rows[3])))
          : _mm256_setr_pd(coordinate_of(along, rows[0]), coordinate_of(along, rows[1]),
                           coordinate_of(along, rows[2]), coordinate_of(along, rows[3]));
  __m256d offsets = _mm256_andnot_pd(_mm256_set1_pd(-0.0), coordinates - along->span.centre);
  __m256d outside = _mm256_max_pd(offsets - along->span.half, _mm256_setzero_pd());
  __m256d is_direct = _mm256_cmp_pd(offsets, _mm256_set1_pd(along->span.turn / 2), _CMP_LE_OQ);
  return _mm256_and_pd(is_direct, outside * outside);
}

/* A bit for each of up to 64 rows that is near. A branch on that would be taken at random. */
INLINE uint64_t find_near(const axis *x, const axis *y, double radius, size_t first, size_t count) {
  size_t last = first + count - 1;
  uint64_t bits = 0;
  for (size_t row = first; row <= last; row += 4) {
    size_t rows[4] = {row, row + 1 < last ? row + 1 : last, row + 2 < last ? row + 2 : last,
                      row + 3 < last ? row + 3 : last};
    __m256d squared = squared_distances(x, rows) + squared_distances(y, rows);
    __m256d is_near = _mm256_cmp_pd(squared, _mm256_set1_pd(radius * radius), _CMP_NGT_UQ);
    bits |= (uint64_t)_mm256_movemask_pd(is_near) << (row - first);
  }
  return bits & UINT64_MAX >> (64 - count);
}

/* Returns the list's new end. */
INLINE char *list_rows(char *next, const weft_lua_site *site, const weft_lua_box *box,
                       const weft_nearby *walk, weft_scalar x_scalar, weft_scalar y_scalar) {
  const char *positions = walk->positions;
  const axis x = {positions + walk->axes[0]->offset, walk->position_size, x_scalar, box->across};
  const axis y = {positions + walk->axes[1]->offset, walk->position_size, y_scalar, box->down};
  const weft_batch batch = walk->batch;
  const uint32_t *sizes = site->room;
  uint32_t columns = site->columns;
  for (size_t first = 0; first < batch.count; first += 64) {
    size_t count = batch.count - first < 64 ? batch.count - first : 64;
    for (uint64_t bits = find_near(&x, &y, box->radius, first, count); bits; bits &= bits - 1) {
      size_t row = first + (size_t)__builtin_ctzll(bits);
      double at_x = coordinate_of(&x, row);
      double at_y = coordinate_of(&y, row);
      *(weft_lua_candidate *)next = (weft_lua_candidate){
          at_x, at_y, turns_to(x.span, at_x), turns_to(y.span, at_y), batch.entities[row]};
      next += sizeof(weft_lua_candidate);
      for (uint32_t i = 0; i < columns; i++, next += sizeof(uint64_t)) {
        const char *column = batch.columns[i];
        *(const char **)next = column != NULL ? column + row * sizes[i] : NULL;
      }
    }
  }
  return next;
}

WITH_AVX2 bool weft_lua_add_candidates(weft_lua_site *site, const weft_lua_box *box,
                                       const weft_nearby *walk) {
  size_t size = sizeof(weft_lua_candidate) + site->columns * sizeof(uint64_t);
  char *next = weft_lua_extend(&site->list, walk->batch.count * size);
  if (next == NULL || !is_known(walk->axes[0]) || !is_known(walk->axes[1])) {
    return false;
  }
  weft_scalar x = walk->axes[0]->scalar;
  weft_scalar y = walk->axes[1]->scalar;
  /* Floats are the usual case, and get a copy of the loops without the choice. */
  next = x == WEFT_FLOAT && y == WEFT_FLOAT
             ? list_rows(next, site, box, walk, WEFT_FLOAT, WEFT_FLOAT)
             : list_rows(next, site, box, walk, x, y);
  site->list.size = (size_t)(next - site->list.data);
  return true;
}

#else

/* No body is compiled here. */
bool weft_lua_add_candidates(weft_lua_site *site, const weft_lua_box *box,
                             const weft_nearby *walk) {
  (void)site;
  (void)box;
  (void)walk;
  return false;
}

#endif
