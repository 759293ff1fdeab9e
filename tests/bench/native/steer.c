/* The steering of lua/movers.lua in C, with its doubles and its results. Each branch is written as
 * a choice, so that the compiler vectorises the loop. */
#include "native/movers.h"
#include "workloads.h"

#include <math.h>
#include <stdlib.h>

enum { TARGET_X = 700, TARGET_Y = 1200, ACCELERATION = 4, TOP_SPEED = 16 };

static inline void bounce(double from, double speed, double dt, float *position, float *velocity) {
  double to = from + speed * dt;
  double mirrored = to < 0 ? -to : 2 * BENCH_FIELD_SIDE - to;
  bool is_outside = (to < 0) | (to > BENCH_FIELD_SIDE);
  *position = (float)(is_outside ? mirrored : to);
  *velocity = (float)(is_outside ? -speed : speed);
}

static void steer_rows(Position *restrict positions, Velocity *restrict velocities, size_t count,
                       double dt) {
  for (size_t i = 0; i < count; i++) {
    double x = positions[i].x, y = positions[i].y;
    double vx = velocities[i].x, vy = velocities[i].y;
    double dx = TARGET_X - x, dy = TARGET_Y - y;
    double distance = sqrt(dx * dx + dy * dy);
    double push = ACCELERATION * dt / distance;
    vx = distance > 0 ? vx + dx * push : vx;
    vy = distance > 0 ? vy + dy * push : vy;
    double speed = sqrt(vx * vx + vy * vy);
    double scale = TOP_SPEED / speed;
    bounce(x, speed > TOP_SPEED ? vx * scale : vx, dt, &positions[i].x, &velocities[i].x);
    bounce(y, speed > TOP_SPEED ? vy * scale : vy, dt, &positions[i].y, &velocities[i].y);
  }
}

static void steer(void *state) {
  const bench_arrays *arrays = state;
  steer_rows(arrays->positions, arrays->velocities, arrays->count, BENCH_DT);
}

static uint64_t sum_positions(void *state) {
  const bench_arrays *arrays = state;
  return bench_sum(arrays->positions, arrays->count * sizeof(Position));
}

static void close_arrays(void *state) {
  bench_arrays_free(state);
  free(state);
}

bench_side bench_steer_arrays(const bench_setup *setup) {
  uint64_t random = 1;
  bench_arrays *arrays = bench_allocate(1, sizeof *arrays);
  *arrays = bench_arrays_make(setup->count, &random);
  return (bench_side){
      .state = arrays, .step = steer, .checksum = sum_positions, .close = close_arrays};
}
