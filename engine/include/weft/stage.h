/* Staging: declarations and schedules that take effect together or not at all. Loading and
 * reloading a script are built on it. schedule.h explains "idle".
 *
 * Between begin and commit, changes to world data are refused. A reloadable type may be declared
 * again with another layout, and the grid with other options. */
#ifndef WEFT_STAGE_H
#define WEFT_STAGE_H

#include "weft/base.h"

WEFT_BEGIN_DECLS

/* Starts staging. Thread: owner, idle. */
WEFT_API weft_status weft_stage_begin(weft_world *world);
/* Makes an empty draft that will replace the systems, phases, dormancy and tick hook that staging
 * gave `schedule`. What was added to it outside staging carries on. The world owns the draft, which
 * ends at the commit or abort. Thread: owner, staging. */
WEFT_API weft_status weft_stage_replace(weft_schedule *schedule, weft_schedule **draft);
/* Builds each draft of a built schedule, migrates copies of the data by field name, then swaps all
 * of it in. Systems that kept their name keep their state. `report` may be NULL; it gets a line for
 * each dropped field or follow-up, and must not call Weft. After a failure the world is still
 * staging, and must be aborted. Thread: owner, staging. */
WEFT_API weft_status weft_stage_commit(weft_world *world, weft_write_fn report, void *user);
/* Forgets all that was staged. The types, schedules, queries and readers that were made since the
 * begin are freed, and their handles must not be used again. Thread: owner, staging. */
WEFT_API weft_status weft_stage_abort(weft_world *world);

WEFT_END_DECLS
#endif
