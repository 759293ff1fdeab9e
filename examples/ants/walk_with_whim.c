/* The native walk for copies of release 0.1.0's colony, whose ants have a Whim. It has no branches,
 * so the compiler vectorises it. */
#include <math.h>
#include <weft/weft.h>

/* The layouts that the script declares. */
typedef struct vector {
  float x, y;
} vector;

typedef struct ant {
  int32_t laden;
  float vigor;
} ant;

typedef struct whim {
  uint32_t state;
  float keenness;
} whim;

typedef struct gait {
  int32_t width;
  float speed, ahead, aside, turn, wander, faint, tiring;
} gait;

int ants_walk(weft_context *context);

static inline int32_t tile_at(int32_t width, float x, float y) {
  return (int32_t)y * width + (int32_t)x;
}

static inline uint32_t next_whim(uint32_t state) {
  state ^= state << 13;
  state ^= state >> 17;
  return state ^ state << 5;
}

/* `restrict` tells the compiler that no two of the arrays overlap. */
static void walk(uint32_t count, vector *restrict positions, vector *restrict headings,
                 ant *restrict ants, whim *restrict whims, const float *restrict ground,
                 const float *restrict scent, gait g) {
  for (uint32_t i = 0; i < count; i++) {
    float x = positions[i].x;
    float y = positions[i].y;
    float dx = headings[i].x;
    float dy = headings[i].y;

    float front_x = x + dx * g.ahead;
    float front_y = y + dy * g.ahead;
    int32_t left_tile = tile_at(g.width, front_x + dy * g.aside, front_y - dx * g.aside);
    int32_t right_tile = tile_at(g.width, front_x - dy * g.aside, front_y + dx * g.aside);
    float left = scent[left_tile * 2 + ants[i].laden];
    float right = scent[right_tile * 2 + ants[i].laden];
    whims[i].state = next_whim(whims[i].state);
    float keenness = whims[i].keenness + (1 - whims[i].keenness) * (float)ants[i].laden;
    float pull = keenness * (right - left) / (right + left + g.faint);
    float turn = g.turn * pull + g.wander * (float)(int32_t)whims[i].state * 0x1p-31F;
    float turned_x = dx - dy * turn;
    float turned_y = dy + dx * turn;
    float shrink = 1 / sqrtf(turned_x * turned_x + turned_y * turned_y);
    dx = turned_x * shrink;
    dy = turned_y * shrink;

    float open = ground[tile_at(g.width, x + dx * g.speed, y + dy * g.speed)];
    positions[i].x = x + dx * g.speed * open;
    positions[i].y = y + dy * g.speed * open;
    headings[i].x = dx * open - dy * (1 - open);
    headings[i].y = dy * open + dx * (1 - open);
    ants[i].vigor = ants[i].vigor * g.tiring + 1e-12F;
  }
}

/* Terms: mut(Position), mut(Heading), mut(Ant), mut(Whim). */
int ants_walk(weft_context *context) {
  const float *ground = weft_context_read(context, weft_context_find(context, "Ground"), NULL);
  const float *scent = weft_context_read(context, weft_context_find(context, "Scent"), NULL);
  const gait *settings = weft_context_read(context, weft_context_find(context, "Gait"), NULL);
  if (ground && scent && settings) {
    void *const *columns = context->batch.columns;
    walk(context->batch.count, columns[0], columns[1], columns[2], columns[3], ground, scent,
         *settings);
  }
  return (int)context->status;
}
