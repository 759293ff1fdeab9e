/* Running a compiled body, and handing its work to Lua where it cannot go on.
 *
 * Machine code never raises an error. It stops, with the world as Lua would find it: in `each`
 * before the rows of one vector, and otherwise, after an undo, before the unit. Lua then does that
 * part, so a fault has Lua's own message and leaves what Lua would have written. */
#include <stdlib.h>
#include <string.h>

#include "services.h"

enum {
  ALIGNMENT = sizeof(weft_lua_lanes),
  MOST_UNDO = 64 << 20,
  /* Machine code cannot grow the log, so it is kept with this much room. */
  UNDO_SLACK = 64 << 10,
  RESTS = 1024,
  /* A judgement needs this much to go by, and forgets what is much older. */
  LEAST_REPLAYS = 64,
  LEAST_LOST_LANES = 4096,
  MOST_ROWS = 1 << 23
};

weft_lua_kernel *weft_lua_kernel_open(size_t frame_size, const char *code, size_t size,
                                      size_t unit) {
  char *memory = calloc(1, frame_size + ALIGNMENT);
  char *copy = memory != NULL ? weft_lua_code_open(code, size) : NULL;
  if (copy == NULL) {
    free(memory);
    return NULL;
  }
  weft_lua_kernel *kernel = (weft_lua_kernel *)(memory + ALIGNMENT - (uintptr_t)memory % ALIGNMENT);
  kernel->memory = memory;
  kernel->code = copy;
  kernel->code_size = size;
  kernel->serve = weft_lua_kernel_serve;
  memcpy((void *)&kernel->setup, (void *)&copy, sizeof copy);
  copy += unit;
  memcpy((void *)&kernel->unit, (void *)&copy, sizeof copy);
  return kernel;
}

void weft_lua_kernel_close(weft_lua_kernel *kernel) {
  for (weft_lua_site *site = kernel->sites; site != NULL; site = site->next) {
    free(site->list.data);
  }
  free(kernel->notes.data);
  free(kernel->undo);
  weft_lua_code_close(kernel->code, kernel->code_size);
  free(kernel->memory);
}

bool weft_lua_undo_reserve(weft_lua_kernel *kernel, size_t size) {
  size_t used = (uintptr_t)kernel->undo_top - (uintptr_t)kernel->undo;
  size_t capacity = (uintptr_t)kernel->undo_end - (uintptr_t)kernel->undo;
  size_t wanted = used + size + UNDO_SLACK;
  if (wanted <= capacity) {
    return true;
  }
  capacity = 4 * capacity > wanted ? 4 * capacity : wanted;
  capacity = capacity < MOST_UNDO ? capacity : MOST_UNDO;
  char *undo = wanted <= capacity ? realloc(kernel->undo, capacity) : NULL;
  if (undo != NULL) {
    kernel->undo = undo;
    kernel->undo_top = undo + used;
    kernel->undo_end = undo + capacity;
  }
  return undo != NULL;
}

static void undo_unit(weft_lua_kernel *kernel) {
  /* A full log may be why the code stopped. The next unit then has a larger one. */
  (void)weft_lua_undo_reserve(kernel, 0);
  while (kernel->undo_top != kernel->undo) {
    struct {
      void *address;
      uint64_t size;
    } entry;
    memcpy(&entry, kernel->undo_top - sizeof entry, sizeof entry);
    kernel->undo_top -= sizeof entry + (entry.size + 7) / 8 * 8;
    memcpy(entry.address, kernel->undo_top, entry.size);
  }
  if (kernel->stream != NULL) {
    *kernel->stream = kernel->stream_before;
  }
}

/* Lua gets one vector's rows, or all that are left if the code cannot even start. */
static void leave_rows(weft_lua_kernel *kernel, const weft_batch *batch, bool can_go_on) {
  size_t row = kernel->row;
  uint32_t count = batch->count - (uint32_t)row;
  count = can_go_on && count > kernel->lanes ? kernel->lanes : count;
  for (uint32_t i = 0; i < kernel->column_count; i++) {
    char *column = batch->columns[i];
    kernel->columns[i] = column != NULL ? column + row * kernel->sizes[i] : NULL;
  }
  kernel->rest = (weft_batch){count, batch->entities + row, kernel->columns};
  kernel->row += count;
}

static int replay(weft_lua_kernel *kernel, bool can_go_on) {
  weft_context *context = kernel->context;
  context->status = WEFT_OK; /* Lua makes the call again, and raises then */
  kernel->notes.size = 0;
  kernel->replays++;
  if (kernel->is_each) {
    leave_rows(kernel, &context->batch, can_go_on);
  } else {
    undo_unit(kernel);
    kernel->rest = context->batch;
  }
  return WEFT_LUA_REPLAY;
}

/* Whether Lua alone would have been faster. */
static bool has_gone_badly(const weft_lua_kernel *kernel) {
  uint64_t chances = kernel->is_each ? kernel->rows / 64 : kernel->units / 4;
  return kernel->replays > chances + LEAST_REPLAYS ||
         kernel->lost_lanes > kernel->rows + LEAST_LOST_LANES;
}

static bool should_rest(weft_lua_kernel *kernel) {
  bool is_bad = has_gone_badly(kernel);
  if (is_bad || kernel->rows > MOST_ROWS) {
    kernel->units = kernel->rows = kernel->replays = kernel->lost_lanes = 0;
  }
  kernel->rests = is_bad ? RESTS : kernel->rests - (kernel->rests > 0);
  return kernel->rests > 0;
}

/* With `has_rows`, the present unit is not done yet. */
static int run(weft_lua_kernel *kernel, bool has_rows) {
  weft_context *context = kernel->context;
  for (bool is_set_up = false; has_rows || context->calls->next(context); is_set_up = true) {
    kernel->row = has_rows ? kernel->row : 0;
    kernel->issued = 0;
    kernel->undo_top = kernel->undo;
    kernel->stream = NULL;
    kernel->taken = kernel->lanes;
    kernel->units++;
    kernel->serial++;
    kernel->rows += kernel->is_each && !has_rows ? context->batch.count : 0;
    has_rows = false;
    if (!is_set_up && kernel->setup(kernel) != 0) {
      return replay(kernel, false);
    }
    if (kernel->unit(kernel) != 0) {
      return replay(kernel, true);
    }
  }
  return WEFT_LUA_DONE;
}

int weft_lua_kernel_enter(weft_lua_kernel *kernel, weft_context *const *context) {
  kernel->context = *context;
  return should_rest(kernel) ? WEFT_LUA_RESTING : run(kernel, false);
}

int weft_lua_kernel_resume(weft_lua_kernel *kernel) {
  return run(kernel, kernel->is_each && kernel->row < kernel->context->batch.count);
}
