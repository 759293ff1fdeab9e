/* The host's own work, for threads that would be idle. */
#include "runtime/runtime.h"

static bool work(weft_job *job, uint32_t thread) {
  (void)thread;
  weft_assist *assist = (weft_assist *)job;
  /* Relaxed: it only deals out numbers. The join orders what the calls wrote. An add, as in a
   * weft_range, could wrap once the end has set `next` to a count near the limit. */
  uint32_t item = atomic_load_explicit(&assist->next, memory_order_relaxed);
  while (item < assist->count) {
    if (atomic_compare_exchange_weak_explicit(&assist->next, &item, item + 1, memory_order_relaxed,
                                              memory_order_relaxed)) {
      assist->task(assist->user, item++);
    }
  }
  return true;
}

void weft_assist_end(weft_runtime *runtime) {
  weft_assist *assist = &runtime->assist;
  if (assist->count > 0 && assist->forks == weft_fork_count()) {
    atomic_store_explicit(&assist->next, assist->count, memory_order_relaxed);
    weft_pool_join(&runtime->pool, &assist->job, 0);
  }
  assist->count = 0;
}

weft_status weft_world_assist(weft_world *world, uint32_t count, weft_assist_fn task, void *user) {
  WEFT_TRY(weft_require_idle(world, "give idle threads a task"));
  if (count > 0 && !task) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_world_assist needs a task");
  }
  weft_runtime *runtime = world->runtime;
  bool is_shared = count > 0 && runtime->thread_count > 1;
  WEFT_TRY(is_shared ? weft_enlist_workers(runtime, 0) : WEFT_OK);
  weft_assist_end(runtime);
  if (is_shared) {
    runtime->assist = (weft_assist){
        .job.work = work, .task = task, .user = user, .count = count, .forks = weft_fork_count()};
    weft_pool_fork(&runtime->pool, &runtime->assist.job, count);
  }
  return WEFT_OK;
}
