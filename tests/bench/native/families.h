/* The shapes of the links and trees that families.c and peers/entt_families.cpp both build. */
#ifndef BENCH_FAMILIES_H
#define BENCH_FAMILIES_H

#include "native/movers.h"

enum { BENCH_TARGETS = 1000, BENCH_FAN = 3, BENCH_TREE = 1 + 3 + 9 + 27 };

static inline uint32_t bench_draw_target(uint64_t *random) {
  return (uint32_t)(bench_random(random) * (double)BENCH_TARGETS);
}

/* Trees are made one after the other. The number of an entity's parent; for a root, its own. */
static inline uint32_t bench_parent_of(uint32_t i) {
  uint32_t place = i % BENCH_TREE;
  return place ? i - place + (place - 1) / BENCH_FAN : i;
}

#endif
