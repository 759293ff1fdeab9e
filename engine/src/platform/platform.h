/* The thread layer and the clock: all that the core asks of the operating system.
 * With WEFT_NO_THREADS, locks do nothing and no thread starts. */
#ifndef WEFT_PLATFORM_H
#define WEFT_PLATFORM_H

#include "weft/os.h"

/* Address space, not memory. A script that recurses through string.gsub takes about 120 MB before
 * LuaJIT reports the overflow. */
enum { WEFT_WORKER_STACK_SIZE = (sizeof(void *) < 8 ? 64 : 160) << 20 };

/* Storage for the system's own objects, so that its headers stay out of the core. */
typedef struct weft_mutex {
  _Alignas(16) unsigned char storage[64];
} weft_mutex;

typedef struct weft_condition {
  _Alignas(16) unsigned char storage[64];
} weft_condition;

/* It must stay in place from the start to the join. */
typedef struct weft_thread {
  _Alignas(16) unsigned char storage[16];
  void (*entry)(void *argument);
  void *argument;
  uint32_t index;
} weft_thread;

void weft_mutex_init(weft_mutex *mutex);
void weft_mutex_destroy(weft_mutex *mutex);
void weft_mutex_lock(weft_mutex *mutex);
void weft_mutex_unlock(weft_mutex *mutex);

void weft_condition_init(weft_condition *condition);
void weft_condition_destroy(weft_condition *condition);
void weft_condition_wait(weft_condition *condition, weft_mutex *mutex);
void weft_condition_signal(weft_condition *condition);
void weft_condition_broadcast(weft_condition *condition);

/* Starts worker `index`, named "weft-<index>". It gets that stack, and blocks asynchronous signals,
 * which belong to the host's threads. A failure is WEFT_ERROR_PLATFORM, with a message. */
weft_status weft_thread_start(weft_thread *thread, uint32_t index, void (*entry)(void *),
                              void *argument);
void weft_thread_join(weft_thread *thread);
void weft_thread_yield(void);
uintptr_t weft_thread_system_id(void);

/* Never 0. Every owner call compares it, so it is one instruction where the compiler has that. */
static inline uintptr_t weft_thread_id(void) {
#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__)) &&                         \
    (__GNUC__ >= 11 || (defined(__clang__) && __clang_major__ >= 14))
  return (uintptr_t)__builtin_thread_pointer();
#else
  return weft_thread_system_id();
#endif
}

/* Tells the processor that this is a spin loop. */
static inline void weft_cpu_relax(void) {
#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__))
  __builtin_ia32_pause();
#elif defined(__GNUC__) && defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

uint64_t weft_clock_nanoseconds(void);

/* A hint, for a block from malloc. Lookups by entity miss the TLB far less with these. */
enum { WEFT_HUGE_PAGE = 2 << 20 };
void weft_ask_for_huge_pages(void *block, size_t size);

#endif
