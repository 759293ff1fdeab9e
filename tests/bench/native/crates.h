/* The entities of the snapshot rows, on Weft's side and the baselines': 100 bytes of floats in
 * four components. */
#ifndef BENCH_CRATES_H
#define BENCH_CRATES_H

#include "harness/support.h"

#include <string.h>

WEFT_BEGIN_DECLS

enum { BENCH_CRATE_PARTS = 4, BENCH_CRATE_FLOATS = 25 };
enum { BENCH_CRATE_SIZE = BENCH_CRATE_FLOATS * sizeof(float) };

/* The first float of a component; for the one after the last, the end. */
static inline uint32_t bench_part_start(uint32_t part) {
  static const uint32_t starts[BENCH_CRATE_PARTS + 1] = {0, 3, 9, 17, BENCH_CRATE_FLOATS};
  return starts[part];
}

static inline void bench_fill_crate(uint32_t number, float *floats) {
  for (uint32_t i = 0; i < BENCH_CRATE_FLOATS; i++) {
    floats[i] = (float)(number + i);
  }
}

/* Room that is already there, as a game keeps it for its saves. */
typedef struct bench_archive {
  char *bytes;
  size_t size, capacity;
} bench_archive;

static inline bench_archive bench_archive_for(uint32_t crates) {
  size_t capacity = (size_t)crates * BENCH_CRATE_SIZE / 4 * 5 + 65536;
  bench_archive archive = {(char *)bench_allocate(capacity, 1), 0, capacity};
  return archive;
}

/* A weft_write_fn. */
static inline bool bench_archive_append(void *user, const char *bytes, size_t size) {
  bench_archive *archive = (bench_archive *)user;
  if (size > archive->capacity - archive->size) {
    bench_fail("the archive is full");
  }
  memcpy(archive->bytes + archive->size, bytes, size);
  archive->size += size;
  return true;
}

WEFT_END_DECLS
#endif
