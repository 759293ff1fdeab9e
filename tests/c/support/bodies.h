/* Small bodies that many tests use. */
#ifndef WEFT_TEST_BODIES_H
#define WEFT_TEST_BODIES_H

#include "weft/weft.h"

enum { BODY_FAILED = 1234 };

int do_nothing(weft_context *context);
/* Fails with the message "broken" and the status BODY_FAILED. */
int break_down(weft_context *context);
int note_name(weft_context *context);
/* Note the cell's x, or its "x,y". */
int note_column(weft_context *context);
int note_cell(weft_context *context);
/* Notes `points` of each row of column 0, which is Health. */
int note_points(weft_context *context);
/* Adds 1 to `points` of each row of column 0, which is Health. */
int add_point(weft_context *context);
/* Add to the latch that is `user`: 1, or the number of rows. */
int count_calls(weft_context *context);
int count_rows(weft_context *context);
/* Waits at the latch that is `user` until every thread of the world is there. */
int meet_all_threads(weft_context *context);
/* Queues the spawn of a Marked entity. */
int spawn_marked(weft_context *context);
/* Cancels the token that is `user`. */
int cancel_token(weft_context *context);
/* Runs the system only while the bool that is `user` is true. */
int run_if_set(weft_context *context, bool *run);

#endif
