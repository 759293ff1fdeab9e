#include "support/stage.h"

#include "support/text.h"

static weft_schedule *replaced;

void begin_load(void) {
  assert_ok(weft_schedule_close(schedule));
  assert_ok(weft_stage_begin(world));
  assert_ok(weft_schedule_create(world, &schedule));
  replaced = NULL;
}

void begin_reload(void) {
  replaced = schedule;
  assert_ok(weft_stage_begin(world));
  assert_ok(weft_stage_replace(replaced, &schedule));
}

void abort_stage(void) {
  schedule = replaced;
  assert_ok(weft_stage_abort(world));
}

weft_status end_stage(void) {
  weft_status status = weft_stage_commit(world, write_notes, NULL);
  if (status != WEFT_OK) {
    abort_stage();
    return status;
  }
  schedule = replaced != NULL ? replaced : schedule;
  return weft_schedule_build(schedule);
}
