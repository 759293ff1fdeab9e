/* Batches that are not whole clusters. There are three kinds.
 *
 * - A system with a `batch_size` has its clusters cut into units of that many rows. Its body can
 *   see that, so it is always done, and depends on the storage alone.
 * - A heavy system with too few clusters for the threads has them split into pieces (cut.c).
 * - The rows of many short clusters are copied into one long batch, and back (join.c).
 *
 * The last two are chosen from times and thread counts, so they must not show in any result.
 *
 * Invariants, for those two:
 * - The body has said, through its `regrouping` trait, that it cannot tell.
 * - Units keep their numbers. Effects stay in the order of the rows, since a joined batch has the
 *   order of its first unit, and a piece has its first row as its `minor`.
 * - A failure is undone, and the clusters are run again one by one. So what is reported and what
 *   stays written are the same as without. The effects that this repeats are dropped with the run.
 * - When a run stops for another reason, a cluster is written either fully or not at all. */
#ifndef WEFT_DISPATCH_REGROUP_H
#define WEFT_DISPATCH_REGROUP_H

#include "schedule/system.h"

/* Cuts the plan of a system with a `batch_size`. */
weft_status weft_plan_cut(weft_system *system);

/* Chooses the `grouping` of an execution that has its plan, and prepares it. */
void weft_regroup_begin(weft_system *system, uint32_t thread);
/* For a plan that is cut or split, when every thread has left the body. */
void weft_regroup_end(weft_system *system, uint32_t thread);

/* Splits the plan. It does nothing where that would not pay, or without memory. */
void weft_plan_split(weft_system *system);
/* The pieces of one cluster may be on several threads, so they share this step and the settling. */
void weft_pieces_open(weft_system *system);
/* Makes the plan whole again. With `undoes`, the rows get their old values back. */
void weft_plan_unsplit(weft_system *system, bool undoes);

/* Clusters with more rows are worth a batch of their own. */
enum { WEFT_SHORT_CLUSTER = 16 };

/* Whether the columns of the query are small and plain enough to be joined. */
bool weft_may_join(const weft_system *system);
/* Shows the next entries of the claim as one batch, unless the first is better off alone. */
bool weft_frame_join(weft_frame *frame);
/* Copies what the body wrote in a joined batch back to the clusters. */
void weft_frame_disperse(weft_frame *frame);

/* For a failure that the second run did not repeat, which leaves only a lack of memory. */
static inline weft_status weft_unrepeated_failure(void) {
  return WEFT_NO_MEMORY();
}

#endif
