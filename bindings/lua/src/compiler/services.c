/* What machine code asks of C. A service finds its arguments in the kernel, leaves its result
 * there, and returns false to leave the work to Lua. None of them changes what Lua would then find.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "services.h"

typedef bool service(weft_lua_kernel *kernel, weft_lua_site *site);

void *weft_lua_extend(weft_lua_bytes *bytes, size_t size) {
  if (bytes->size + size > bytes->capacity) {
    size_t capacity = 2 * (bytes->size + size);
    char *data = realloc(bytes->data, capacity);
    if (data == NULL) {
      return NULL;
    }
    bytes->data = data;
    bytes->capacity = capacity;
  }
  bytes->size += size;
  return bytes->data + bytes->size - size;
}

bool weft_lua_start_list(weft_lua_kernel *kernel, weft_lua_site *site, size_t item_size) {
  bool is_new = site->list.data == NULL;
  site->list.size = 0;
  if (weft_lua_extend(&site->list, item_size) == NULL) {
    return false;
  }
  if (is_new) {
    site->next = kernel->sites;
    kernel->sites = site;
  }
  memset(site->list.data, 0, item_size);
  site->list.size = 0;
  return true;
}

bool weft_lua_give_items(weft_lua_kernel *kernel, weft_lua_site *site, const void *data,
                         uint64_t length) {
  site->data = data;
  site->length = length;
  kernel->result.addresses[0] = site;
  return kernel->context->status == WEFT_OK;
}

/* () gives the site, with a resource or a buffer. */
static bool open_shared(weft_lua_kernel *kernel, weft_lua_site *site) {
  uint32_t length = 0;
  const void *data = site->service == WEFT_LUA_READ
                         ? weft_context_read(kernel->context, site->type, &length)
                         : weft_context_write(kernel->context, site->type, &length);
  return weft_lua_give_items(kernel, site, data, length);
}

/* () gives the address of the unit's random state. */
static bool open_stream(weft_lua_kernel *kernel, weft_lua_site *site) {
  (void)site;
  kernel->stream = kernel->context->calls->stream(kernel->context);
  kernel->result.addresses[0] = kernel->stream;
  kernel->stream_before = kernel->stream != NULL ? *kernel->stream : 0;
  return kernel->stream != NULL;
}

/* () gives the site, with the events. */
static bool open_events(weft_lua_kernel *kernel, weft_lua_site *site) {
  weft_events events = {0};
  (void)weft_context_events(kernel->context, site->type, &events);
  return weft_lua_start_list(kernel, site, site->columns + 1) &&
         weft_lua_give_items(kernel, site, events.count > 0 ? events.data : site->list.data,
                             events.count);
}

/* () gives the site, with the count, the entities and the columns of each cluster. */
static bool list_neighbors(weft_lua_kernel *kernel, weft_lua_site *site) {
  size_t size = (2 + (size_t)site->columns) * sizeof(uint64_t);
  if (!weft_lua_start_list(kernel, site, size)) {
    return false;
  }
  weft_neighbors walk = {0};
  uint64_t count = 0;
  for (; weft_context_neighbors(kernel->context, site->target, &walk); count++) {
    uint64_t *item = weft_lua_extend(&site->list, size);
    if (item == NULL) {
      return false;
    }
    item[0] = walk.batch.count;
    item[1] = (uintptr_t)walk.batch.entities;
    for (uint32_t i = 0; i < site->columns; i++) {
      item[2 + i] = (uintptr_t)walk.batch.columns[i];
    }
  }
  return weft_lua_give_items(kernel, site, site->list.data, count);
}

/* (lanes, entities) gives an address, a truth or an entity for each. */
static bool ask_about(weft_lua_kernel *kernel, weft_lua_site *site) {
  weft_context *context = kernel->context;
  const weft_context_calls *calls = context->calls;
  for (uint32_t lane = 0; lane < kernel->lanes; lane++) {
    weft_entity entity = kernel->arguments[1].bits[lane];
    uint64_t *answer = &kernel->result.bits[lane];
    if (!weft_lua_has_lane(kernel->arguments[0].bits[0], lane)) {
      *answer = 0;
    } else if (site->service == WEFT_LUA_GET) {
      *answer = (uintptr_t)calls->get(context, entity, site->type);
    } else if (site->service == WEFT_LUA_HAS) {
      *answer = calls->has(context, entity, site->type);
    } else if (site->service == WEFT_LUA_TARGET) {
      *answer = calls->target(context, entity, site->type);
    } else {
      *answer = site->service == WEFT_LUA_ALIVE ? calls->alive(context, entity)
                                                : calls->parent(context, entity);
    }
  }
  return context->status == WEFT_OK;
}

/* (lanes, x [, y]) gives a function's results. A lane that is like the one before shares its. */
static bool apply(weft_lua_kernel *kernel, weft_lua_site *site) {
  double (*of_one)(double);
  double (*of_two)(double, double);
  memcpy((void *)&of_one, (void *)&site->target, sizeof of_one);
  memcpy((void *)&of_two, (void *)&site->target, sizeof of_two);
  bool takes_two = site->service == WEFT_LUA_MATH2;
  const weft_lua_lanes *x = &kernel->arguments[1];
  const weft_lua_lanes *y = &kernel->arguments[takes_two ? 2 : 1];
  uint64_t lanes = kernel->arguments[0].bits[0];
  double *results = kernel->result.numbers;
  for (uint32_t lane = 0; lane < kernel->lanes; lane++) {
    if (!weft_lua_has_lane(lanes, lane)) {
      continue;
    }
    if (weft_lua_has_lane(lanes << 1, lane) && x->bits[lane] == x->bits[lane - 1] &&
        y->bits[lane] == y->bits[lane - 1]) {
      results[lane] = results[lane - 1];
    } else {
      results[lane] =
          takes_two ? of_two(x->numbers[lane], y->numbers[lane]) : of_one(x->numbers[lane]);
    }
  }
  return true;
}

void weft_lua_cut(weft_lua_kernel *kernel, uint32_t lane) {
  if (lane < kernel->taken) {
    kernel->lost_lanes += kernel->taken - lane;
    kernel->taken = lane;
  }
}

/* (readers, addresses, writers, addresses) cuts before a lane that has read what an earlier writes.
 */
static bool find_conflict(weft_lua_kernel *kernel, weft_lua_site *site) {
  (void)site;
  const weft_lua_lanes *given = kernel->arguments;
  for (uint32_t writer = 0; writer < kernel->taken; writer++) {
    if (!weft_lua_has_lane(given[2].bits[0], writer)) {
      continue;
    }
    for (uint32_t reader = writer + 1; reader < kernel->taken; reader++) {
      if (given[1].bits[reader] == given[3].bits[writer] &&
          weft_lua_has_lane(given[0].bits[0], reader)) {
        weft_lua_cut(kernel, reader);
      }
    }
  }
  return true;
}

/* (lanes, first states, last states) cuts before a lane that did not go on from the one before it,
 * and guesses again. A row that was left out will likely draw as often as it did now, and a new one
 * as often as two neighbours last agreed on. */
static bool check_draws(weft_lua_kernel *kernel, weft_lua_site *site) {
  uint64_t lanes = kernel->arguments[0].bits[0];
  const uint64_t *first = kernel->arguments[1].bits;
  const uint64_t *last = kernel->arguments[2].bits;
  for (uint32_t lane = 1; weft_lua_has_lane(lanes, lane); lane++) {
    if (first[lane] != last[lane - 1]) {
      weft_lua_cut(kernel, lane);
    }
    if (last[lane] - first[lane] == last[lane - 1] - first[lane - 1]) {
      site->length = last[lane] - first[lane];
    }
  }
  uint64_t *distances = site->target;
  for (uint32_t lane = 1; lane < kernel->lanes; lane++) {
    uint32_t before = lane - 1 + (uint32_t)kernel->taken;
    uint64_t own = weft_lua_has_lane(lanes, before) ? last[before] - first[before] : site->length;
    distances[lane] = distances[lane - 1] + own;
  }
  return true;
}

/* (items, length, first, stop) puts those of the items that exist into the undo log. */
static bool save_items(weft_lua_kernel *kernel, weft_lua_site *site) {
  const weft_lua_lanes *given = kernel->arguments;
  int64_t length = (int64_t)given[1].bits[0];
  int64_t first = (int64_t)given[2].bits[0];
  int64_t stop = (int64_t)given[3].bits[0];
  first = first > 0 ? first : 0;
  stop = stop < length ? stop : length;
  if (first >= stop) {
    return true;
  }
  char *items = (char *)given[0].addresses[0] + first * site->columns;
  uint64_t entry[2] = {(uintptr_t)items, (uint64_t)(stop - first) * site->columns};
  size_t padded = (entry[1] + 7) / 8 * 8;
  if (!weft_lua_undo_reserve(kernel, padded + sizeof entry)) {
    return false;
  }
  memcpy(kernel->undo_top, items, entry[1]);
  memcpy(kernel->undo_top + padded, entry, sizeof entry);
  kernel->undo_top += padded + sizeof entry;
  return true;
}

typedef struct note {
  const weft_lua_command *command;
  uint64_t lane;
  uint64_t arguments[];
} note;

static size_t size_of_note(const weft_lua_command *command) {
  return sizeof(note) + command->argument_count * sizeof(uint64_t);
}

/* (lanes, ...) keeps a command's arguments for each lane. */
static bool take_notes(weft_lua_kernel *kernel, weft_lua_site *site) {
  const weft_lua_command *command = site->target;
  for (uint32_t lane = 0; lane < kernel->lanes; lane++) {
    if (!weft_lua_has_lane(kernel->arguments[0].bits[0], lane)) {
      continue;
    }
    note *own = weft_lua_extend(&kernel->notes, size_of_note(command));
    if (own == NULL) {
      return false;
    }
    own->command = command;
    own->lane = lane;
    for (uint32_t i = 0; i < command->argument_count; i++) {
      own->arguments[i] = kernel->arguments[1 + i].bits[lane];
    }
  }
  return true;
}

static void copy_pieces(const weft_lua_command *command, const uint64_t *arguments) {
  for (uint32_t i = 0; i < command->piece_count; i++) {
    const weft_lua_piece *piece = &command->pieces[i];
    const void *from = piece->from != NULL ? piece->from : arguments++;
    if (piece->is_float) {
      double number;
      memcpy(&number, from, sizeof number);
      *(float *)piece->to = (float)number;
    } else {
      memcpy(piece->to, from, piece->size);
    }
  }
}

static void issue(weft_context *context, const weft_lua_command *command) {
  const weft_value *value = command->values;
  switch (command->code) {
  case WEFT_LUA_SPAWN:
    (void)weft_context_spawn(context, value, command->value_count);
    break;
  case WEFT_LUA_DESTROY:
    (void)weft_context_destroy(context, command->entity);
    break;
  case WEFT_LUA_SET:
    (void)weft_context_set(context, command->entity, value);
    break;
  case WEFT_LUA_REMOVE:
    (void)weft_context_remove(context, command->entity, value->type);
    break;
  case WEFT_LUA_SET_PARENT:
    (void)weft_context_set_parent(context, command->entity, command->other);
    break;
  case WEFT_LUA_LINK:
    (void)context->calls->link(context, command->entity, value, command->other);
    break;
  case WEFT_LUA_UNLINK:
    (void)context->calls->unlink(context, command->entity, value->type, command->other);
    break;
  case WEFT_LUA_SET_ENABLED:
    (void)context->calls->set_enabled(context, command->entity, command->other != 0);
    break;
  case WEFT_LUA_EMIT:
    (void)weft_context_emit(context, value->type, value->data);
    break;
  default:
    (void)weft_context_defer(context, command->name, value->data);
  }
}

/* () gives the noted commands to the core, lane by lane. Those cannot be taken back, so they are
 * counted, and Lua leaves out as many. In `each` nothing can fail after this. */
static bool issue_notes(weft_lua_kernel *kernel, weft_lua_site *site) {
  (void)site;
  for (uint64_t lane = 0; lane < kernel->taken; lane++) {
    for (size_t at = 0; at < kernel->notes.size;) {
      const note *own = (const note *)(kernel->notes.data + at);
      at += size_of_note(own->command);
      if (own->lane != lane) {
        continue;
      }
      copy_pieces(own->command, own->arguments);
      issue(kernel->context, own->command);
      if (kernel->context->status != WEFT_OK) {
        return false;
      }
      kernel->issued++;
    }
  }
  kernel->notes.size = 0;
  kernel->issued = kernel->is_each ? 0 : kernel->issued;
  return true;
}

static service *const services[] = {
    [WEFT_LUA_READ] = open_shared,
    [WEFT_LUA_WRITE] = open_shared,
    [WEFT_LUA_STREAM] = open_stream,
    [WEFT_LUA_EVENTS] = open_events,
    [WEFT_LUA_NEIGHBORS] = list_neighbors,
    [WEFT_LUA_WITHIN] = weft_lua_serve_within,
    [WEFT_LUA_NEAREST] = weft_lua_serve_nearest,
    [WEFT_LUA_GET] = ask_about,
    [WEFT_LUA_HAS] = ask_about,
    [WEFT_LUA_ALIVE] = ask_about,
    [WEFT_LUA_PARENT] = ask_about,
    [WEFT_LUA_TARGET] = ask_about,
    [WEFT_LUA_MATH1] = apply,
    [WEFT_LUA_MATH2] = apply,
    [WEFT_LUA_CONFLICT] = find_conflict,
    [WEFT_LUA_DRAWS] = check_draws,
    [WEFT_LUA_SAVE] = save_items,
    [WEFT_LUA_NOTE] = take_notes,
    [WEFT_LUA_ISSUE] = issue_notes,
};

int weft_lua_kernel_serve(weft_lua_kernel *kernel, weft_lua_site *site) {
  return !services[site->service](kernel, site);
}

typedef void (*any_function)(void);
#define NAMED(name)                                                                                \
  { #name, (any_function)(name) }

void *weft_lua_math_function(const char *name) {
  static const struct {
    const char *name;
    any_function function;
  } functions[] = {NAMED(sin),  NAMED(cos),   NAMED(tan),   NAMED(asin), NAMED(acos),
                   NAMED(atan), NAMED(sinh),  NAMED(cosh),  NAMED(tanh), NAMED(exp),
                   NAMED(log),  NAMED(log10), NAMED(atan2), NAMED(fmod), NAMED(pow)};
  void *address = NULL;
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    if (strcmp(functions[i].name, name) == 0) {
      memcpy((void *)&address, (const void *)&functions[i].function, sizeof address);
    }
  }
  return address;
}
