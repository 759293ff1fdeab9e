/* The entities and the "move" loop that most rows share, on Weft's side and the baseline's. */
#ifndef BENCH_MOVERS_H
#define BENCH_MOVERS_H

#include "harness/support.h"

WEFT_BEGIN_DECLS

WEFT_STRUCT_DEFINE(Position, float x, y;);
WEFT_STRUCT_DEFINE(Velocity, float x, y;);
WEFT_STRUCT_DEFINE(Health, float hp;);

enum {
  BENCH_FIELD_SIDE = 2048,
  BENCH_REBIN_SIDE = 128, /* in cells */
  BENCH_PARTS = 16,       /* the components that row 44 adds to each entity */
  BENCH_SURVIVORS = 1000  /* what a destroy row leaves for its checksum */
};

/* What spawn rows give entity i. It must cost next to nothing, as it is timed. */
static inline Position bench_position_of(uint32_t i) {
  Position position = {(float)i, 1};
  return position;
}

static inline Velocity bench_velocity_of(uint32_t i) {
  Velocity velocity = {2, (float)i};
  return velocity;
}

static inline void bench_move_rows(Position *__restrict positions,
                                   const Velocity *__restrict velocities, size_t count, float dt) {
  for (size_t i = 0; i < count; i++) {
    positions[i].x += velocities[i].x * dt;
    positions[i].y += velocities[i].y * dt;
  }
}

typedef struct bench_arrays {
  Position *positions;
  Velocity *velocities;
  uint32_t count;
} bench_arrays;

typedef struct bench_types {
  weft_type position, velocity;
} bench_types;

/* Random movers, spread over the field. */
bench_arrays bench_arrays_make(uint32_t count, uint64_t *random);
void bench_arrays_free(const bench_arrays *arrays);
bench_types bench_declare_movers(weft_world *world);
/* Spawns the same movers as bench_arrays_make gives, with these tags. */
void bench_spawn_movers(weft_world *world, uint32_t count, uint64_t *random, const weft_type *tags,
                        uint32_t tag_count);
/* Adds a parallel move over the movers that have `tag`, or for 0 over all. */
void bench_add_move(const bench_world *bench, const char *name, weft_type tag);

WEFT_END_DECLS
#endif
