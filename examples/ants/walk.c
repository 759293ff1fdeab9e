/* The walk of ants.lua as a native body. */
#include <math.h>
#include <weft/weft.h>

/* The layouts that the script declares. */
typedef struct vector {
  float x, y;
} vector;

typedef struct ant {
  int32_t laden;
  float vigor, keenness;
} ant;

typedef struct gait {
  int32_t width;
  float speed, ahead, aside, turn, wander, faint, tiring;
} gait;

int ants_follow_scent(weft_context *context);

static inline int32_t tile_at(int32_t width, float x, float y) {
  return (int32_t)y * width + (int32_t)x;
}

static void walk(vector *position, vector *heading, ant *own, const float *ground,
                 const float *scent, const gait *g, float chance) {
  float x = position->x;
  float y = position->y;
  float dx = heading->x;
  float dy = heading->y;

  float front_x = x + dx * g->ahead;
  float front_y = y + dy * g->ahead;
  int32_t left_tile = tile_at(g->width, front_x + dy * g->aside, front_y - dx * g->aside);
  int32_t right_tile = tile_at(g->width, front_x - dy * g->aside, front_y + dx * g->aside);
  float left = scent[left_tile * 2 + own->laden];
  float right = scent[right_tile * 2 + own->laden];
  float keenness = own->laden == 1 ? 1 : own->keenness;
  float pull = keenness * (right - left) / (right + left + g->faint);
  float turn = g->turn * pull + g->wander * (chance * 2 - 1);
  float turned_x = dx - dy * turn;
  float turned_y = dy + dx * turn;
  float shrink = 1 / sqrtf(turned_x * turned_x + turned_y * turned_y);
  dx = turned_x * shrink;
  dy = turned_y * shrink;

  x += dx * g->speed;
  y += dy * g->speed;
  if (ground[tile_at(g->width, x, y)] > 0) {
    *position = (vector){x, y};
    *heading = (vector){dx, dy};
  } else {
    *heading = (vector){-dy, dx};
  }
  own->vigor = own->vigor * g->tiring + 1e-12F;
}

/* Terms: mut(Position), mut(Heading), mut(Ant). */
int ants_follow_scent(weft_context *context) {
  const float *ground = weft_context_read(context, weft_context_find(context, "Ground"), NULL);
  const float *scent = weft_context_read(context, weft_context_find(context, "Scent"), NULL);
  const gait *settings = weft_context_read(context, weft_context_find(context, "Gait"), NULL);
  vector *positions = context->batch.columns[0];
  vector *headings = context->batch.columns[1];
  ant *ants = context->batch.columns[2];
  for (uint32_t i = 0; ground && scent && settings && i < context->batch.count; i++) {
    float chance = (float)weft_context_random(context);
    walk(&positions[i], &headings[i], &ants[i], ground, scent, settings, chance);
  }
  return (int)context->status;
}
