/* Ctrl-C and SIGTERM. The first cancels the run. A second ends the process, since nothing can stop
 * a compiled Lua loop, and names the systems that were still running. */
#ifndef WEFT_CLI_INTERRUPT_H
#define WEFT_CLI_INTERRUPT_H

#include "weft/weft.h"

/* Starts to handle the signals, or stops looking at the world and token if both are NULL. */
void interrupt_watch(weft_world *world, weft_token *token);

/* For the system's handlers. The first returns the milliseconds, under a second, after which the
 * second is due. */
int interrupt_on_request(void);
void interrupt_on_timer(void);

#endif
