/* What the harness asks of Linux. */
#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include "weft/base.h"

WEFT_BEGIN_DECLS

/* Without mapped files, so that the program's own code does not count. */
double bench_resident_bytes(void);
/* Of all threads. */
double bench_cpu_seconds(void);
/* Gives the C library's free pages back to the system. */
void bench_return_free_memory(void);
void bench_processor_name(char *name, size_t size);

WEFT_END_DECLS
#endif
