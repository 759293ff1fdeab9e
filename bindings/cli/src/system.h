/* What the command needs of the operating system, from system_posix.c or system_win32.c. */
#ifndef WEFT_CLI_SYSTEM_H
#define WEFT_CLI_SYSTEM_H

#include <stdbool.h>

#ifdef _WIN32
#define SYSTEM_MODULE_SUFFIX ".dll"
#else
#define SYSTEM_MODULE_SUFFIX ".so"
#endif

/* Makes the standard streams take UTF-8, and standard error unbuffered. */
void system_prepare_streams(void);

/* The folder of this program, for the caller to free, or NULL. `program` is its argv[0]. */
char *system_program_folder(const char *program);

/* Sends standard output to standard error, or nowhere. Returns what system_restore_output takes. */
int system_divert_output(bool to_nowhere);
void system_restore_output(int saved);

/* Writes to standard error, also from a signal handler. */
void system_say(const char *text);

/* Has interrupt_on_request called at each Ctrl-C, and interrupt_on_timer after the wait that it
 * asks for. */
void system_catch_interrupts(void);
/* Returns when no other thread is still in a call of those two that had begun. */
void system_await_handlers(void);

#endif
