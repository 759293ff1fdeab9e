/* Opening and closing a world: its storage together with its runtime. */
#include "base/hash.h"
#include "context/calls.h"
#include "dispatch/execute.h"
#include "world/storage.h"

enum { MOST_AUTO_WORKERS = 15, SPARED_CORES = 2 };

static uint32_t count_threads(int32_t wanted) {
#ifdef WEFT_NO_THREADS
  (void)wanted;
  return 1;
#else
  if (wanted != WEFT_THREADS_AUTO) {
    return wanted == 0 ? 1 : (uint32_t)wanted;
  }
  uint32_t cores = weft_usable_cores();
  uint32_t workers = cores > SPARED_CORES ? cores - SPARED_CORES : cores > 1;
  return 1 + WEFT_MIN_OF(workers, (uint32_t)MOST_AUTO_WORKERS);
#endif
}

static void *allocate_lines(weft_world *world, size_t size) {
  void *block = weft_allocate_aligned(&world->memory, size, WEFT_CACHE_LINE);
  return block ? memset(block, 0, size) : NULL;
}

static int do_nothing(weft_context *context) {
  (void)context;
  return 0;
}

static weft_status create_runtime(weft_world *world, const weft_world_desc *desc) {
  weft_runtime *runtime = world->runtime = allocate_lines(world, sizeof *runtime);
  if (!runtime) {
    return WEFT_NO_MEMORY();
  }
  bool is_auto = desc->threads == 0 && desc->executor.submit;
  uint32_t threads = count_threads(is_auto ? WEFT_THREADS_AUTO : desc->threads);
  runtime->thread_count = threads;
  runtime->share_always = desc->share_always;
  runtime->token = &runtime->no_token;
  runtime->calls = &weft_calls;
  WEFT_TRY(weft_pool_init(&runtime->pool, &world->memory, threads));
  weft_pool_use_executor(&runtime->pool, desc->executor, &world->access.owner);
  runtime->per_thread = allocate_lines(world, threads * sizeof *runtime->per_thread);
  runtime->parts = allocate_lines(world, threads * sizeof *runtime->parts);
  runtime->no_cluster =
      allocate_lines(world, sizeof(weft_cluster) + WEFT_COLUMN_DATA * sizeof(void *));
  if (!runtime->per_thread || !runtime->parts || !runtime->no_cluster) {
    return WEFT_NO_MEMORY();
  }
  runtime->no_cluster->cell = WEFT_NO_CELL;
  world->observe = weft_run_observers;
  weft_system_desc idle_system = {
      .name = "for_each", .kind = WEFT_SYSTEM_STARTUP, .body = do_nothing};
  return weft_system_create(world, NULL, &idle_system, &runtime->idle_system);
}

static void destroy_runtime(weft_world *world) {
  weft_runtime *runtime = world->runtime;
  weft_memory *memory = &world->memory;
  weft_assist_end(runtime);
  weft_pool_destroy(&runtime->pool, memory);
  weft_system_destroy(runtime->idle_system);
  for (uint32_t i = 0; runtime->per_thread && i < runtime->thread_count; i++) {
    weft_loops_destroy(world, &runtime->per_thread[i]);
    WEFT_RELEASE_ARRAY(memory, runtime->per_thread[i].watches);
    WEFT_RELEASE_ARRAY(memory, runtime->per_thread[i].spans);
    weft_release_aligned(memory, runtime->per_thread[i].joined.data);
  }
  WEFT_RELEASE_ARRAY(memory, runtime->schedules);
  weft_release_aligned(memory, runtime->per_thread);
  weft_release_aligned(memory, runtime->parts);
  weft_release_aligned(memory, runtime->no_cluster);
  weft_release_aligned(memory, runtime);
}

static void destroy(weft_world *world) {
  if (world->runtime) {
    destroy_runtime(world);
  }
  weft_storage_destroy(world);
  weft_owner_release(&world->access.owner);
  weft_allocator allocator = world->memory.allocator;
  weft_memory_destroy(&world->memory);
  allocator.reallocate(allocator.user, world, sizeof *world, 0);
}

weft_status weft_world_create(const weft_world_desc *desc, weft_world **world) {
  static const weft_world_desc defaults = {0};
  desc = desc ? desc : &defaults;
  if (!world) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_world_create needs a result");
  }
  *world = NULL;
  WEFT_TRY(WEFT_CHECK_RESERVED_AFTER(desc, executor, "weft_world_desc"));
  const weft_executor *executor = &desc->executor;
  if ((executor->submit || executor->wait || executor->user) &&
      !(executor->submit && executor->wait)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "an executor needs both submit and wait; without one, "
                                          "the reserved words of weft_world_desc must be zero");
  }
  if (desc->threads > WEFT_MAX_THREADS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "%d threads are past the limit of %d", desc->threads,
                     WEFT_MAX_THREADS);
  }
  if (desc->threads < WEFT_THREADS_AUTO) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "threads is %d; it must be at least 1, or auto",
                     desc->threads);
  }
  weft_allocator allocator = weft_allocator_or_default(desc->allocator);
  weft_world *made = allocator.reallocate(allocator.user, NULL, 0, sizeof *made);
  if (!made) {
    return WEFT_NO_MEMORY();
  }
  memset(made, 0, sizeof *made);
  weft_memory_init(&made->memory, allocator);
  weft_status status = weft_owner_claim(&made->access.owner)
                           ? weft_storage_init(made, desc->seed)
                           : WEFT_FAIL(WEFT_ERROR_PLATFORM, "the process is out of thread keys");
  status = status == WEFT_OK ? create_runtime(made, desc) : status;
  if (status == WEFT_OK) {
    *world = made;
  } else {
    destroy(made);
  }
  return status;
}

weft_status weft_world_close(weft_world *world) {
  if (!world) {
    return WEFT_OK;
  }
  WEFT_TRY(weft_require_idle(world, "close the world"));
  if (world->access.held) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "the world belongs to a host or another binding; close it "
                                       "through that, as with weft_host_close");
  }
  if (world->runtime->schedules.count > 0) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "the world has %zu open schedules; close them first",
                     world->runtime->schedules.count);
  }
  if (world->runtime->tracing) {
    (void)weft_trace_stop(world);
  }
  destroy(world);
  return WEFT_OK;
}

weft_status weft_world_hold(weft_world *world, bool held) {
  WEFT_TRY(weft_require_owner(world));
  world->access.held = held;
  return WEFT_OK;
}

size_t weft_world_memory_used(const weft_world *world) {
  return world ? atomic_load_explicit(&world->memory.bytes, memory_order_relaxed) : 0;
}

uint32_t weft_world_thread_count(const weft_world *world) {
  return world ? world->runtime->thread_count : 0;
}

const char *weft_world_running(const weft_world *world, uint32_t thread_index) {
  if (!world || thread_index >= world->runtime->thread_count) {
    return NULL;
  }
  const weft_frame *frame =
      atomic_load_explicit(&world->runtime->per_thread[thread_index].frame, memory_order_acquire);
  return frame ? frame->context.system : NULL;
}

uint32_t weft_world_entity_count(const weft_world *world) {
  return world ? world->state.entity_count : 0;
}

weft_status weft_world_random(weft_world *world, double *value) {
  WEFT_TRY(weft_require_free(world));
  if (!value) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_world_random needs a result");
  }
  *value = weft_random_next(&world->state.random);
  return WEFT_OK;
}
