/* The for_each body of main.lua as a native body. */
#include <weft/weft.h>

/* The layouts that the script declares. */
typedef struct vertex {
  float x, y, z, weight;
  int32_t bone;
} vertex;

typedef struct bone {
  float m[12];
} bone;

typedef struct point {
  float x, y, z;
} point;

int skinning_skin(weft_context *context);

static inline float blend(const float *a, const float *b, vertex v) {
  float by_a = a[0] * v.x + a[1] * v.y + a[2] * v.z + a[3];
  float by_b = b[0] * v.x + b[1] * v.y + b[2] * v.z + b[3];
  return by_a + (by_b - by_a) * v.weight;
}

int skinning_skin(weft_context *context) {
  uint32_t vertex_count = 0;
  uint32_t bone_count = 0;
  const vertex *rest =
      weft_context_read(context, weft_context_find(context, "Rest"), &vertex_count);
  const bone *bones = weft_context_read(context, weft_context_find(context, "Bones"), &bone_count);
  point *skin = weft_context_write(context, weft_context_find(context, "Skin"), NULL);
  if (!rest || !bones || !skin) {
    return (int)context->status;
  }
  /* The item is the mesh. */
  bones += (size_t)context->index * (bone_count / context->index_count);
  skin += (size_t)context->index * vertex_count;
  for (uint32_t i = 0; i < vertex_count; i++) {
    const float *a = bones[rest[i].bone].m;
    const float *b = bones[rest[i].bone + 1].m;
    skin[i] =
        (point){blend(a, b, rest[i]), blend(a + 4, b + 4, rest[i]), blend(a + 8, b + 8, rest[i])};
  }
  return 0;
}
