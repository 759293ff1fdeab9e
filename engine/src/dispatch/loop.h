/* A for_each that is under way. */
#ifndef WEFT_DISPATCH_LOOP_H
#define WEFT_DISPATCH_LOOP_H

#include "runtime/frame.h"

/* What the frames of one for_each share. A helper finds all that it needs here, in a few adjacent
 * cache lines, since following pointers into another core's cache is most of a short loop's time.
 */
typedef struct weft_loop {
  _Alignas(WEFT_CACHE_LINE) weft_job job;
  const weft_for_each_desc *desc;
  weft_frame *caller;
  weft_body_fn body;
  bool pulls, nested, no_entities;
  weft_system *system;
  weft_context context; /* the caller's, with the loop's `user` and `index_count` */
  weft_rights rights;
  weft_range range;
  weft_order order; /* of item 0 */
  uint32_t depth;
  const weft_query *query;       /* NULL if its items are plain numbers */
  weft_cluster *const *clusters; /* its items otherwise */
  weft_author author;            /* of what they write there */
  atomic_bool failed; /* relaxed: it only stops new items, and the join orders the rest */
  atomic_bool locked; /* guards the failure */
  uint32_t failed_item;
  char message[WEFT_MESSAGE_SIZE];
} weft_loop;

typedef WEFT_ARRAY(weft_cluster *) weft_loop_clusters;

/* What one thread needs for its present item of a loop over a query. The body that called the loop
 * is still using the thread's own columns and log. */
typedef struct weft_loop_batch {
  weft_cluster *cluster; /* NULL between items */
  weft_matcher matcher;
  weft_bytes watches;
  void *columns[WEFT_MAX_TERMS];
} weft_loop_batch;

void weft_loop_show(weft_frame *frame, uint32_t item);
/* To be called before the context's `index` changes, and before the frame is left. */
void weft_loop_end_item(weft_frame *frame);

#endif
