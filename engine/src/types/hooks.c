#include "types/hooks.h"

#include "types/heap.h"

enum { LARGEST_SIZE = WEFT_MAX_TYPE_SIZE - sizeof(weft_string) };

const weft_field *weft_hidden_field(const weft_layout *saved) {
  const weft_field *last = saved->field_count > 0 ? &saved->fields[saved->field_count - 1] : NULL;
  return last && last->scalar == WEFT_STRING && last->rank == 0 &&
                 strcmp(last->name, WEFT_HIDDEN_FIELD) == 0
             ? last
             : NULL;
}

bool weft_is_saved_form(const weft_layout *saved, const weft_layout *layout) {
  bool same = saved && layout && layout->hooks && weft_hidden_field(saved) &&
              saved->field_count == layout->field_count + 1 &&
              saved->size == weft_hidden_offset(layout) + sizeof(weft_string);
  for (uint32_t f = 0; same && f < layout->field_count; f++) {
    same = weft_field_equal(&saved->fields[f], &layout->fields[f]);
  }
  return same;
}

weft_status weft_hooks_check(const weft_type_desc *desc) {
  const weft_hooks *hooks = desc->hooks;
  WEFT_TRY(WEFT_CHECK_RESERVED(hooks, "weft_hooks"));
  const char *problem = desc->kind != WEFT_KIND_COMPONENT ? "must be a component"
                        : !hooks->copy || !hooks->destroy ? "needs at least copy and destroy"
                        : !hooks->save != !hooks->load    ? "needs both save and load, or neither"
                        : desc->defaults                  ? "takes its defaults from construct"
                        : desc->reloadable                ? "cannot be reloadable"
                                                          : NULL;
  if (problem) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "%s has hooks, so it %s", desc->name, problem);
  }
  return WEFT_OK;
}

weft_status weft_hooks_attach(weft_world *world, const weft_type_desc *desc,
                              const weft_layout **layout) {
  weft_layout shape = **layout;
  shape.name = desc->name;
  shape.hooks = desc->hooks;
  WEFT_TRY(weft_require_plain(&shape, "a type with hooks"));
  if (shape.size > LARGEST_SIZE || shape.field_count == WEFT_MAX_FIELDS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT,
                     "%s has hooks, and is past their limit of %d bytes and %d fields", desc->name,
                     LARGEST_SIZE, WEFT_MAX_FIELDS - 1);
  }
  const weft_layout *plain = *layout;
  *layout = weft_layout_create(&world->memory, &shape);
  weft_layout_drop(&world->memory, plain);
  world->heap.has_move_hooks |= desc->hooks->move != NULL;
  return *layout ? weft_layout_make_lasting(world, layout) : WEFT_NO_MEMORY();
}

void weft_hooks_construct(const weft_layout *layout, void *to, size_t count) {
  const weft_hooks *hooks = layout->hooks;
  memset(to, 0, count * layout->size);
  for (size_t i = 0; hooks->construct && i < count; i++) {
    hooks->construct(hooks->user, (char *)to + i * layout->size);
  }
}

void weft_hooks_copy(const weft_layout *layout, void *to, const void *from, size_t count) {
  for (size_t at = 0; at < count * layout->size; at += layout->size) {
    layout->hooks->copy(layout->hooks->user, (char *)to + at, (const char *)from + at);
  }
}

void weft_hooks_moved(const weft_layout *layout, void *to, void *from, size_t count) {
  for (size_t at = 0; layout->hooks->move && at < count * layout->size; at += layout->size) {
    layout->hooks->move(layout->hooks->user, (char *)to + at, (char *)from + at);
  }
}

void weft_hooks_destroy(const weft_layout *layout, void *values, size_t count) {
  for (size_t at = 0; at < count * layout->size; at += layout->size) {
    layout->hooks->destroy(layout->hooks->user, (char *)values + at);
  }
}

void weft_hooks_merge(const weft_layout *layout, const weft_value *value, char *to) {
  for (uint32_t f = 0; f < layout->field_count; f++) {
    const weft_field *field = &layout->fields[f];
    for (size_t at = field->offset, end = at + (size_t)field->count * field->element_size; at < end;
         at++) {
      if (((const char *)value->mask)[at]) {
        to[at] = ((const char *)value->data)[at];
      }
    }
  }
}

weft_status weft_hooks_load(const weft_layout *saved, const char *from, const weft_layout *layout,
                            char *to, size_t count) {
  const weft_field *hidden = weft_hidden_field(saved);
  const weft_hooks *hooks = layout->hooks;
  for (size_t i = 0; hidden && hooks->load && i < count; i++) {
    weft_list bytes = weft_list_load(from + i * saved->size + hidden->offset);
    if (!hooks->load(hooks->user, to + i * layout->size, bytes.items ? bytes.items : "",
                     bytes.length)) {
      return WEFT_FAIL(WEFT_ERROR_FORMAT, "the load hook of %s refused a value of the save",
                       layout->name);
    }
  }
  return WEFT_OK;
}

/* FNV-1a, which is the same however the bytes are cut into pieces. */
static bool hash_piece(void *user, const char *bytes, size_t size) {
  uint64_t *hash = user;
  for (size_t i = 0; i < size; i++) {
    *hash = (*hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
  }
  return true;
}

uint64_t weft_hidden_hash(const weft_layout *layout, const void *value) {
  uint64_t hash = UINT64_C(0xcbf29ce484222325);
  const weft_field *hidden = weft_hidden_field(layout);
  if (hidden) {
    weft_list bytes = weft_list_load((const char *)value + hidden->offset);
    return hash_piece(&hash, bytes.items, bytes.length) ? hash : 0;
  }
  const weft_hooks *hooks = layout->hooks;
  return hooks && hooks->save && hooks->save(hooks->user, value, hash_piece, &hash) ? hash : 0;
}

void *weft_box_create(weft_memory *memory, const weft_layout *layout, const void *from) {
  void *box = weft_allocate_aligned(memory, layout->size, layout->alignment);
  weft_hooks_copy(layout, box, from, box != NULL);
  return box;
}

void weft_box_free(weft_memory *memory, const weft_layout *layout, const void *box) {
  weft_hooks_destroy(layout, (void *)box, box != NULL);
  weft_release_aligned(memory, (void *)box);
}
