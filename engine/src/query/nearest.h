/* The search for the nearest match. It reads only positions and ids. */
#ifndef WEFT_QUERY_NEAREST_H
#define WEFT_QUERY_NEAREST_H

#include "query/query.h"
#include "space/circle.h"
#include "space/sweep.h"

typedef struct weft_nearest {
  weft_circle circle;
  weft_entity except;
  weft_entity entity; /* the best so far, or 0 */
  double squared;     /* its distance */
} weft_nearest;

/* Tries the rows of a cluster that matches. */
void weft_nearest_try(const weft_world *world, weft_nearest *nearest, const weft_cluster *cluster);
/* Searches the whole circle, from its centre outwards. The drift must have been surveyed. */
void weft_nearest_find(const weft_world *world, const weft_query *query, weft_nearest *nearest);

/* Hands the result to a user; `distance` may be NULL. */
static inline weft_entity weft_nearest_result(const weft_nearest *nearest, double *distance) {
  if (distance) {
    *distance = nearest->entity ? sqrt(nearest->squared) : INFINITY;
  }
  return nearest->entity;
}

#endif
