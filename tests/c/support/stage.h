/* Loading and reloading the fixture's schedule, as a script layer does. */
#ifndef WEFT_TEST_STAGE_H
#define WEFT_TEST_STAGE_H

#include "support/fixture.h"

#define RELOADABLE(...) DECLARE(__VA_ARGS__, .reloadable = true)

/* Starts staging, with a new schedule. */
void begin_load(void);
/* Starts staging; until its end, `schedule` is the draft. */
void begin_reload(void);
/* Commits and builds, or aborts if the commit fails. The report goes to the notes. */
weft_status end_stage(void);
void abort_stage(void);

#endif
