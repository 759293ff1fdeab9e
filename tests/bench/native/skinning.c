/* Linear blend skinning with four bones to a vertex and a mesh to an item. lua/skinning.lua does
 * the same. */
#include "harness/support.h"
#include "workloads.h"

#include <stdlib.h>
#include <string.h>

enum { MESHES = 100, BONES = 32, INFLUENCES = 4, MATRIX = 12 };

typedef struct vertex {
  float x, y, z;
  float weights[INFLUENCES];
  uint8_t bones[INFLUENCES];
} vertex;

typedef struct point {
  float x, y, z;
} point;

typedef struct skinning {
  bench_world bench;
  size_t per_mesh;
  vertex *vertices;
  float *matrices;
  point *skinned;
} skinning;

/* Not inlined, so that both sides run the very same instructions. */
__attribute__((noinline)) static void skin(const skinning *state, size_t mesh) {
  const vertex *restrict vertices = state->vertices + mesh * state->per_mesh;
  const float *restrict matrices = state->matrices + mesh * BONES * MATRIX;
  point *restrict skinned = state->skinned + mesh * state->per_mesh;
  for (size_t i = 0; i < state->per_mesh; i++) {
    const vertex *v = &vertices[i];
    point sum = {0};
    for (int k = 0; k < INFLUENCES; k++) {
      const float *m = &matrices[(size_t)v->bones[k] * MATRIX];
      sum.x += v->weights[k] * (m[0] * v->x + m[1] * v->y + m[2] * v->z + m[3]);
      sum.y += v->weights[k] * (m[4] * v->x + m[5] * v->y + m[6] * v->z + m[7]);
      sum.z += v->weights[k] * (m[8] * v->x + m[9] * v->y + m[10] * v->z + m[11]);
    }
    skinned[i] = sum;
  }
}

/* Each step gives other results, so the checksum notices a mesh that the last one left out. */
static void animate(const skinning *state) {
  for (size_t mesh = 0; mesh < MESHES; mesh++) {
    state->matrices[mesh * BONES * MATRIX + 3] += 1;
  }
}

static int skin_item(weft_context *context) {
  skin(context->user, context->index);
  return 0;
}

static void skin_in_parallel(void *user) {
  const skinning *state = user;
  animate(state);
  weft_for_each_desc desc = {.count = MESHES, .body = skin_item, .user = user};
  bench_check(weft_world_for_each(state->bench.world, &desc));
}

static void skin_serially(void *user) {
  animate(user);
  for (size_t mesh = 0; mesh < MESHES; mesh++) {
    skin(user, mesh);
  }
}

static uint64_t sum_skinned(void *user) {
  const skinning *state = user;
  return bench_sum(state->skinned, MESHES * state->per_mesh * sizeof(point));
}

static void close_skinning(void *user) {
  skinning *state = user;
  free(state->vertices);
  free(state->matrices);
  free(state->skinned);
  bench_world_close(state);
}

bench_side bench_skinning(const bench_setup *setup) {
  skinning *state = bench_world_open(setup, sizeof *state);
  state->per_mesh = setup->count / MESHES;
  state->vertices = bench_allocate(setup->count, sizeof(vertex));
  state->matrices = bench_allocate((size_t)MESHES * BONES * MATRIX, sizeof(float));
  state->skinned = bench_allocate(setup->count, sizeof(point));
  uint64_t random = 1;
  for (int i = 0; i < MESHES * BONES * MATRIX; i++) {
    state->matrices[i] = (float)bench_random(&random);
  }
  for (uint32_t i = 0; i < setup->count; i++) {
    vertex *v = &state->vertices[i];
    v->x = (float)bench_random(&random);
    v->y = (float)bench_random(&random);
    v->z = (float)bench_random(&random);
    for (int k = 0; k < INFLUENCES; k++) {
      v->weights[k] = (float)(bench_random(&random) / 2);
      v->bones[k] = (uint8_t)(bench_random(&random) * BONES);
    }
  }
  bool serial = strcmp(setup->mode, "serial") == 0;
  return (bench_side){.state = state,
                      .step = serial ? skin_serially : skin_in_parallel,
                      .checksum = sum_skinned,
                      .close = close_skinning};
}
