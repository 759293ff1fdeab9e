/* What the descriptors' `scripted` flag stands for. Hosts of release 0.1 set it, so these values
 * are frozen. A binding sets the traits itself, and the rest of the core knows only those. */
#ifndef WEFT_SCHEDULE_SCRIPTED_H
#define WEFT_SCHEDULE_SCRIPTED_H

#include "weft/schedule.h"

#define WEFT_SCRIPTED_WRITE_TERM "weft.mut(%s)"

/* Fills in the traits that are zero, if the descriptor has the flag. */
static inline void weft_expand_scripted(weft_system_desc *desc) {
  if (!desc->scripted) {
    return;
  }
  weft_body_traits *traits = &desc->traits;
  traits->follows_layouts = traits->uses_objects = true;
  if (traits->warm_up_ticks == 0) {
    traits->warm_up_ticks = 16;
  }
  if (traits->warm_up_microseconds == 0) {
    traits->warm_up_microseconds = 1000;
  }
  if (!traits->runs_in) {
    traits->runs_in =
        desc->parallel || desc->kind == WEFT_SYSTEM_CHUNKED ? "worker VMs" : "owner VM";
  }
  if (!traits->write_term) {
    traits->write_term = WEFT_SCRIPTED_WRITE_TERM;
  }
}

#endif
