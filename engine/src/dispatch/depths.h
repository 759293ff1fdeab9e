/* Planning a `parent_first` system, which visits entities by their depth in the hierarchy, or along
 * a relation.
 *
 * Consecutive rows of one depth are a run, and a body gets one run at a time. A cluster's runs of
 * one depth are a unit, and in a parallel system the units of one depth are a wave. To make the
 * runs long, the rows of each matching cluster are sorted by depth before the system's step.
 *
 * Invariants:
 * - The runs are right for rows in any order, so the sorting only ever saves time.
 * - Whether the runs are up to date is decided by comparing the clusters' ids with a copy, so no
 *   code that moves rows needs to know of them.
 * - Sorting is stable, and is left out only where it would move no row. So what the cache holds,
 *   after a restore for example, affects no result. */
#ifndef WEFT_DISPATCH_DEPTHS_H
#define WEFT_DISPATCH_DEPTHS_H

#include "schedule/system.h"

/* Sorts the rows of the system's clusters. For the owner, before a step. */
weft_status weft_depths_sort(weft_system *system);
/* Divides the clusters that the plan has chosen into runs, units and waves. */
weft_status weft_depths_plan(weft_system *system);

#endif
