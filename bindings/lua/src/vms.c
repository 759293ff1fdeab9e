/* Making, replacing and closing VMs.
 *
 * The owner makes the worker states, which is cheap. Each loads its Lua side on its own thread when
 * it first gets work, and closes the state that it replaces then too. So a thread that never does
 * costs little, and a reload is spread over all.
 *
 * Idle workers take what they can off the owner: while a script loads, they load a spare state for
 * each one that is up, and afterwards one of them closes the owner thread's old state. */
#include <lualib.h>

#include "module.h"
#include "private.h"

enum { FIRST_PAUSE = 400 /* percent */ };

typedef struct worker_start {
  weft_lua_runtime *runtime;
  uint32_t index;
} worker_start;

static int open_worker(lua_State *lua) {
  const worker_start *start = lua_touserdata(lua, 1);
  const weft_lua_runtime *runtime = start->runtime;
  lua_settop(lua, 0);
  luaL_openlibs(lua);
  if (runtime->prepare_worker != NULL) {
    ((void (*)(void *, lua_State *, uint32_t))runtime->prepare_worker)(runtime->user, lua,
                                                                       start->index);
  }
  return 0;
}

static int load_worker(lua_State *lua) {
  /* Loading makes little garbage, and collecting during it takes longer than the loading. */
  lua_gc(lua, LUA_GCSTOP, 0);
  weft_lua_require(lua, "weft.worker");
  return 1;
}

static int load_compiler(lua_State *lua) {
  weft_lua_require(lua, "weft.compiler.driver");
  return 0;
}

static int boot_worker(lua_State *lua) {
  const worker_start *start = lua_touserdata(lua, 1);
  load_worker(lua);
  lua_pushlightuserdata(lua, start->runtime);
  lua_pushinteger(lua, (lua_Integer)start->index);
  lua_call(lua, 2, 0);
  return 0;
}

static lua_State *new_state(const weft_lua_runtime *runtime, weft_lua_heap **heap) {
  return runtime->shares_heaps ? weft_lua_heap_new_state(heap) : luaL_newstate();
}

static void close_state(void **state, weft_lua_heap **heap) {
  if (*state != NULL) {
    weft_lua_heap_close_state(heap, *state);
    *state = NULL;
  }
}

static void close_retired(weft_lua_vm *vm) {
  close_state(&vm->retired, &vm->other_heap);
}

int weft_lua_boot(weft_lua_runtime *runtime, weft_lua_vm *vm) {
  worker_start start = {runtime, (uint32_t)(vm - runtime->workers)};
  if (start.index > 0) {
    close_retired(vm);
  }
  int status = lua_cpcall(vm->state, boot_worker, &start);
  /* The first tick makes about as much again, nearly all to keep, so the first cycle waits. */
  int pause = lua_gc(vm->state, LUA_GCSETPAUSE, FIRST_PAUSE);
  lua_gc(vm->state, LUA_GCRESTART, -1);
  lua_gc(vm->state, LUA_GCSETPAUSE, pause);
  if (status != 0) {
    vm->thread = NULL;
  }
  return status;
}

static void renew(weft_lua_vm *vm) {
  vm->thread = vm->store = NULL;
  vm->generation++;
}

static void close_worker(weft_lua_vm *vm) {
  close_state(&vm->state, &vm->heap);
  renew(vm);
}

/* (runtime) makes the states that are missing. Returns nothing, or why it could not. */
static int open_workers(lua_State *lua) {
  weft_lua_runtime *runtime = weft_lua_struct_at(lua, 1);
  for (uint32_t index = 0; index < runtime->thread_count; index++) {
    weft_lua_vm *vm = &runtime->workers[index];
    if (vm->state != NULL) {
      continue;
    }
    vm->generation++;
    vm->state = new_state(runtime, &vm->heap);
    if (vm->state == NULL) {
      lua_pushliteral(lua, "not enough memory");
      return 1;
    }
    worker_start start = {runtime, index};
    if (lua_cpcall(vm->state, open_worker, &start) != 0) {
      bool is_text = lua_type(vm->state, -1) == LUA_TSTRING;
      weft_set_error(WEFT_ERROR_SCRIPT, is_text ? lua_tostring(vm->state, -1) : "no reason given");
      close_worker(vm);
      lua_pushstring(lua, weft_last_error());
      return 1;
    }
  }
  return 0;
}

/* (runtime), while no worker body runs. */
static int close_workers(lua_State *lua) {
  weft_lua_runtime *runtime = weft_lua_struct_at(lua, 1);
  for (uint32_t index = 0; index < runtime->thread_count; index++) {
    weft_lua_vm *vm = &runtime->workers[index];
    close_retired(vm);
    close_state(&vm->spare, &vm->other_heap);
    close_worker(vm);
    weft_lua_heap_close(&vm->heap);
    weft_lua_heap_close(&vm->other_heap);
  }
  return 0;
}

/* On any worker. After a failure the VM starts as it would without a spare, and says why. */
static void load_spare(void *user, uint32_t index) {
  worker_start start = {user, index};
  weft_lua_vm *vm = &start.runtime->workers[index];
  if (vm->thread == NULL || vm->spare != NULL) {
    return;
  }
  close_retired(vm);
  vm->spare = new_state(start.runtime, &vm->other_heap);
  /* The reload waits for the spares, and the tick after it is mostly the owner thread's. */
  bool needs_compiler = index == 0 && start.runtime->lanes > 0;
  if (vm->spare != NULL && (lua_cpcall(vm->spare, open_worker, &start) != 0 ||
                            lua_cpcall(vm->spare, load_worker, NULL) != 0 ||
                            (needs_compiler && lua_cpcall(vm->spare, load_compiler, NULL) != 0))) {
    close_state(&vm->spare, &vm->other_heap);
  }
}

/* (runtime). A host's prepare_worker is for the owner thread, so such a host gets no spares. */
static int load_spares(lua_State *lua) {
  weft_lua_runtime *runtime = weft_lua_struct_at(lua, 1);
  if (runtime->prepare_worker == NULL) {
    (void)weft_world_assist(runtime->world, runtime->thread_count, load_spare, runtime);
  }
  return 0;
}

static void close_for_owner(void *vm, uint32_t item) {
  (void)item;
  close_retired(vm);
}

/* The spare, if there is one, becomes the state. */
static void retire(weft_lua_vm *vm) {
  weft_lua_heap *heap = vm->heap;
  vm->heap = vm->other_heap;
  vm->other_heap = heap;
  vm->retired = vm->state;
  vm->state = vm->spare;
  vm->spare = NULL;
  renew(vm);
}

/* (runtime), once no spare is being loaded. Leaves the states that are up for workers to close,
 * unless the host prepares them: it may count on an old one being gone before it is given the new.
 * Thread 0's spare shows that a worker is there for it. */
static int retire_workers(lua_State *lua) {
  weft_lua_runtime *runtime = weft_lua_struct_at(lua, 1);
  weft_lua_vm *first = runtime->workers;
  close_retired(first);
  for (weft_lua_vm *vm = first; vm < first + runtime->thread_count; vm++) {
    bool is_left = vm > first && vm->thread != NULL && runtime->prepare_worker == NULL;
    if (is_left || vm->spare != NULL) {
      retire(vm);
    } else {
      close_worker(vm);
    }
  }
  if (first->retired != NULL) {
    (void)weft_world_assist(runtime->world, 1, close_for_owner, first);
  }
  return 0;
}

/* (runtime, world descriptor) */
static int apply_options(lua_State *lua) {
  weft_lua_apply_options(lua, weft_lua_struct_at(lua, 1), weft_lua_struct_at(lua, 2));
  return 0;
}

/* (runtime, kind, message) */
static int log_to_host(lua_State *lua) {
  const weft_lua_runtime *runtime = weft_lua_struct_at(lua, 1);
  if (runtime->log != NULL) {
    runtime->log(runtime->user, lua_tostring(lua, 2), lua_tostring(lua, 3));
  }
  return 0;
}

const luaL_Reg weft_lua_vm_functions[] = {
    {"open_workers", open_workers},
    {"close_workers", close_workers},
    {"load_spares", load_spares},
    {"retire_workers", retire_workers},
    {"apply_options", apply_options},
    {"log_to_host", log_to_host},
    {NULL, NULL},
};
