/* Which core runs a thread. Only Linux is asked, and elsewhere the system is left to itself. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "platform/platform.h"

#if defined(__linux__) && !defined(__ANDROID__) && !defined(WEFT_NO_THREADS)

#include <pthread.h>
#include <sched.h>
#include <string.h>

_Static_assert(sizeof(cpu_set_t) == sizeof((weft_avoidance *)0)->remaining,
               "weft_avoidance holds a cpu_set_t");

uint32_t weft_present_core(void) {
  return (uint32_t)(sched_getcpu() + 1);
}

void weft_thread_avoid_core(weft_thread *thread, weft_avoidance *avoidance, uint32_t core) {
  pthread_t native = pthread_self();
  if (thread) {
    memcpy(&native, thread->storage, sizeof native);
  }
  cpu_set_t cores;
  if (core == avoidance->core || pthread_getaffinity_np(native, sizeof cores, &cores) != 0) {
    return;
  }
  bool gives_back =
      avoidance->is_applied && memcmp(&cores, avoidance->remaining, sizeof cores) == 0;
  if (gives_back) {
    CPU_SET(avoidance->core - 1, &cores);
  }
  bool takes = core != WEFT_NO_CORE && CPU_ISSET(core - 1, &cores) && CPU_COUNT(&cores) > 1;
  if (takes) {
    CPU_CLR(core - 1, &cores);
  }
  if ((gives_back || takes) && pthread_setaffinity_np(native, sizeof cores, &cores) != 0) {
    return;
  }
  avoidance->core = core;
  avoidance->is_applied = takes;
  memcpy(avoidance->remaining, &cores, sizeof cores);
}

#else

uint32_t weft_present_core(void) {
  return WEFT_NO_CORE;
}

void weft_thread_avoid_core(weft_thread *thread, weft_avoidance *avoidance, uint32_t core) {
  (void)thread;
  avoidance->core = core;
}

#endif
