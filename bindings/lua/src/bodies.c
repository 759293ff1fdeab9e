/* The core's way into Lua: one protected call per body and thread.
 *
 * Nothing here may raise, since the core's frames are on the stack. So all that can allocate
 * happens inside lua_pcall. */
#include <string.h>

#include "compiler/kernel.h"
#include "private.h"

void weft_lua_expire(weft_lua_slot *slot) {
  for (weft_lua_view *view = slot->views; view != NULL; view = view->next) {
    view->length = 0;
    view->live = 0;
  }
  slot->views = NULL;
}

/* The handler puts a NUL between the message and the traceback. An error that bypasses it, such as
 * out of memory, is a plain string. */
static int report(weft_context *context, lua_State *lua) {
  size_t length = 0;
  const char *message = "the body raised a value that is no message";
  if (lua_type(lua, -1) == LUA_TSTRING) {
    message = lua_tolstring(lua, -1, &length);
  }
  size_t split = strlen(message);
  int status = weft_context_fail(context, message, split < length ? message + split + 1 : NULL);
  lua_pop(lua, 1);
  return status;
}

/* The handler fails only if it finds the stack full too, which some releases of LuaJIT report as
 * "error in error handling". */
static int report_overflow(weft_context *context, lua_State *lua) {
  lua_pop(lua, 1);
  return weft_context_fail(context, "stack overflow", NULL);
}

/* Calls a function of runner.lua. Returns what a body would. Without a context, it cannot fail. */
static int serve(weft_context *context, weft_lua_vm *vm, int service, int id, void *argument) {
  lua_State *lua = vm->thread;
  lua_pushvalue(vm->store, STORE_HANDLER);
  lua_rawgeti(vm->store, STORE_SERVICES, service);
  lua_xmove(vm->store, lua, 2);
  lua_pushinteger(lua, id);
  lua_pushlightuserdata(lua, argument);
  int handler = lua_gettop(lua) - 3;
  int status = lua_pcall(lua, 2, 0, handler) == 0 || context == NULL ? 0 : report(context, lua);
  lua_settop(lua, handler - 1);
  return status;
}

static bool is_stale(const weft_lua_body *body, uint32_t thread) {
  return body->channel->inboxes[thread].seen != body->channel->version;
}

static int bring_up_to_date(weft_context *context, weft_lua_body *body, weft_lua_vm *vm,
                            weft_lua_slot *slot) {
  if (vm->thread == NULL && vm->state == NULL) {
    return weft_context_fail(context, "a schedule with Lua bodies must be run from Lua", NULL);
  }
  if (vm->thread == NULL && weft_lua_boot(body->runtime, vm) != 0) {
    return report(context, vm->state);
  }
  int status = 0;
  if (body->channel != NULL) {
    status = serve(context, vm, SERVICE_SYNC, body->channel->id, body->channel);
  }
  if (status == 0 && slot->generation != vm->generation) {
    slot->judged = 0;
    slot->kernel = NULL;
    status = serve(context, vm, SERVICE_PREPARE, body->id, body);
  }
  return status;
}

/* Returns the handler's index. Inside another body, the thread's own copies are out of reach. */
static inline int push_driver(weft_lua_vm *vm, int id) {
  if (vm->depth == 0) {
    lua_rawgeti(vm->thread, STORE_DRIVERS, id);
    return STORE_HANDLER;
  }
  lua_pushvalue(vm->store, STORE_HANDLER);
  lua_rawgeti(vm->store, STORE_DRIVERS, id);
  lua_xmove(vm->store, vm->thread, 2);
  return -2;
}

/* Machine code cannot reach the copies, so they are searched only if Lua did some of the work. */
static bool may_have_changed_copies(const weft_lua_body *body, const weft_lua_slot *slot,
                                    const weft_lua_watch *watch) {
  bool has_run_lua = slot->kernel == NULL || slot->outcome != WEFT_LUA_DONE;
  return watch->has_refused ||
         (has_run_lua && weft_lua_find_suspect(watch, body->mask | watch->common_mask, 0) >= 0);
}

/* Entering Lua would take longer than a small compiled body does. Returns whether all is done. */
static inline bool run_kernel(weft_context *context, const weft_lua_body *body,
                              weft_lua_slot *slot) {
  weft_lua_kernel *kernel = slot->kernel;
  if (kernel == NULL || slot->version != body->channel->version) {
    slot->outcome = WEFT_LUA_DONE;
    return false;
  }
  slot->lanes = (int32_t)kernel->lanes;
  slot->outcome = weft_lua_kernel_enter(kernel, &context);
  return slot->outcome == WEFT_LUA_DONE;
}

/* `result` is NULL for a body, and receives the number that a hook's driver returns. */
static inline int enter(weft_context *context, double *result) {
  weft_lua_body *body = context->user;
  weft_lua_vm *vm = body->vm;
  weft_lua_slot *slot = body->slots;
  const weft_lua_inbox *inbox = NULL;
  if (vm == NULL) {
    vm = &body->runtime->workers[context->thread_index];
    slot += context->thread_index;
    inbox = &body->channel->inboxes[context->thread_index];
  }
  bool stale = inbox != NULL && is_stale(body, context->thread_index);
  if (stale || slot->generation != vm->generation) {
    int status = bring_up_to_date(context, body, vm, slot);
    if (status != 0) {
      return status;
    }
  }

  if (run_kernel(context, body, slot)) {
    return 0;
  }

  lua_State *lua = vm->thread;
  int handler = push_driver(vm, body->id);
  slot->context = context;
  slot->dt = context->dt;
  slot->outer = vm->slot;
  vm->slot = slot;
  vm->depth++;
  int status = lua_pcall(lua, 0, result != NULL, handler);
  vm->depth--;
  vm->slot = slot->outer;
  slot->context = NULL;
  weft_lua_expire(slot);

  if (status != 0) {
    status = status == LUA_ERRERR ? report_overflow(context, lua) : report(context, lua);
    serve(context, vm, SERVICE_ABANDON, body->id, body);
  } else if (result != NULL) {
    *result = lua_tonumber(lua, -1);
    lua_pop(lua, 1);
  }
  if (handler != STORE_HANDLER) {
    lua_pop(lua, 1);
  }
  if (inbox != NULL && may_have_changed_copies(body, slot, inbox->watch)) {
    /* After a failure too, since that also puts the copies back. */
    int verdict = serve(status == 0 ? context : NULL, vm, SERVICE_VERIFY, body->id, body);
    status = status != 0 ? status : verdict;
  }
  return status;
}

int weft_lua_run_body(weft_context *context) {
  return enter(context, NULL);
}

/* A failure is left for the body to meet again, and to report. */
uint32_t weft_lua_regrouping(weft_context *context) {
  weft_lua_body *body = context->user;
  weft_lua_vm *vm = &body->runtime->workers[context->thread_index];
  weft_lua_slot *slot = body->slots + context->thread_index;
  if (is_stale(body, context->thread_index) || slot->generation != vm->generation) {
    if (bring_up_to_date(context, body, vm, slot) != 0) {
      return 0;
    }
  }
  if (slot->judged != body->channel->version + 1) {
    slot->regrouping = 0;
    slot->context = context;
    serve(NULL, vm, SERVICE_JUDGE, body->id, body);
    slot->context = NULL;
  }
  return slot->regrouping;
}

int weft_lua_run_should_run(weft_context *context, bool *run) {
  double result = 0;
  int status = enter(context, &result);
  *run = result != 0;
  return status;
}

int weft_lua_run_prepare(weft_context *context, int64_t *chunks) {
  double result = 0;
  int status = enter(context, &result);
  *chunks = (int64_t)result;
  return status;
}

int weft_lua_hook_should_run(weft_context *context, bool *run) {
  weft_lua_hooks *hooks = context->user;
  context->user = hooks->should_run_user;
  int status = hooks->should_run(context, run);
  context->user = hooks;
  return status;
}

int weft_lua_hook_prepare(weft_context *context, int64_t *chunks) {
  weft_lua_hooks *hooks = context->user;
  context->user = hooks->prepare_user;
  int status = hooks->prepare(context, chunks);
  context->user = hooks;
  return status;
}
