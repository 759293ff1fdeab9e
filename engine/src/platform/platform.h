/* The thread layer and the clock: all that the core asks of the operating system.
 * With WEFT_NO_THREADS, locks do nothing and no thread starts. */
#ifndef WEFT_PLATFORM_H
#define WEFT_PLATFORM_H

#include "weft/os.h"

#include <stdatomic.h>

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

/* The stack of each of so many workers. It is address space, not memory. */
size_t weft_worker_stack_size(uint32_t workers);
/* Starts worker `index`, named "weft-<index>". It blocks asynchronous signals, which
 * belong to the host's threads. A failure is WEFT_ERROR_PLATFORM, with a message. */
weft_status weft_thread_start(weft_thread *thread, uint32_t index, size_t stack_size,
                              void (*entry)(void *), void *argument);
void weft_thread_join(weft_thread *thread);
void weft_thread_yield(void);

/* Cores are numbered from 1 here. */
enum { WEFT_NO_CORE = 0 };

/* The core that runs the caller at this moment; WEFT_NO_CORE where the system does not say. */
uint32_t weft_present_core(void);

/* A core that a thread is kept off for a while. It starts zeroed. */
typedef struct weft_avoidance {
  uint32_t core; /* that was asked for */
  bool is_applied;
  uint64_t remaining[16]; /* the cores that this left to the thread */
} weft_avoidance;

/* Keeps the thread, or for NULL the caller, off `core` in place of any earlier one; WEFT_NO_CORE
 * ends that. It never takes a thread's last core, and keeps what the host has set meanwhile. */
void weft_thread_avoid_core(weft_thread *thread, weft_avoidance *avoidance, uint32_t core);

/* Goes up in the child of a fork, which has none of the threads that were started before. */
uint32_t weft_fork_count(void);

/* Never 0. Every owner call compares it, so it is one instruction where the compiler has that. A
 * new thread can then get the id of one that has ended. */
#if defined(__linux__) && !defined(WEFT_NO_THREADS) &&                                             \
    (defined(__x86_64__) || defined(__aarch64__)) &&                                               \
    (__GNUC__ >= 11 || (defined(__clang__) && __clang_major__ >= 14))
#define WEFT_THREAD_IDS_REPEAT
static inline uintptr_t weft_thread_id(void) {
  return (uintptr_t)__builtin_thread_pointer();
}
#else
uintptr_t weft_thread_id(void);
#endif

/* The thread that something belongs to. Once that has ended, no thread passes for it. */
typedef struct weft_owner {
  _Atomic uintptr_t id; /* relaxed: each thread only compares it with its own */
  struct weft_owner *next, **link;
} weft_owner;

/* For the calling thread. The struct is zeroed, and stays in place until that thread releases it.
 */
bool weft_owner_claim(weft_owner *owner);
/* It accepts one whose claim failed. */
void weft_owner_release(weft_owner *owner);

static inline bool weft_owner_is_caller(const weft_owner *owner) {
  return atomic_load_explicit(&owner->id, memory_order_relaxed) == weft_thread_id();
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
