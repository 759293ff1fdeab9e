/* Whether the machine has two cores to give at this moment. A virtual machine's host may run both
 * of its processors on one core for a while, and then no program gains from a second thread. */
#ifndef BENCH_CORES_H
#define BENCH_CORES_H

#include <stdbool.h>

/* Times a loop on one plain thread and on two, which takes about a millisecond. */
bool bench_has_two_cores(void);

#endif
