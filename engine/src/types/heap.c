#include "types/heap.h"

#include "base/hash.h"

#include <inttypes.h>

/* The elements follow, or the bytes of a text and a NUL. */
typedef struct block {
  /* Threads that read different rows may count the same block. A count goes down with release and
   * is read with acquire, so whoever finds 1 comes after all that the others did with the block. */
  _Alignas(8) _Atomic size_t count;
  uint64_t mark;   /* of its world */
  uint32_t length; /* in elements */
  uint32_t room;   /* in bytes */
} block;

enum { LEAST_LIST_ROOM = 32, KEPT_ROOM = 128 };

_Static_assert(sizeof(weft_string) == 16 && sizeof(weft_list) == 16,
               "a string and a list are handled alike, and have one size in every save");

/* A snapshot's blocks outlive their world, and the next one may have the same address. */
void weft_heap_open(weft_world *world) {
  world->heap.mark = weft_hash_word(weft_mix((uintptr_t)world), weft_clock_nanoseconds());
}

void weft_heap_close(weft_world *world) {
  for (size_t i = 0; i < world->heap.layouts.count; i++) {
    weft_layout_drop(&world->memory, world->heap.layouts.items[i]);
  }
  WEFT_RELEASE_ARRAY(&world->memory, world->heap.layouts);
  weft_index_destroy(&world->memory, &world->heap.layout_index);
}

/* For equal layouts. */
static bool have_same_names(const weft_layout *a, const weft_layout *b) {
  bool same = a->name && b->name ? strcmp(a->name, b->name) == 0 : a->name == b->name;
  for (uint32_t f = 0; same && f < a->field_count; f++) {
    same = a->fields[f].nested == b->fields[f].nested ||
           have_same_names(a->fields[f].nested, b->fields[f].nested);
  }
  return same;
}

weft_status weft_layout_make_lasting(weft_world *world, const weft_layout **layout) {
  weft_heap *heap = &world->heap;
  const weft_layout *made = *layout;
  uint64_t hash = weft_hash_string(made->signature, made->name ? made->name : "");
  uint32_t probe = 0;
  for (uint32_t found; (found = weft_index_next(&heap->layout_index, hash, &probe));) {
    const weft_layout *known = heap->layouts.items[found - 1];
    if (weft_layout_equal(known, made) && have_same_names(known, made)) {
      *layout = weft_layout_retain(known);
      weft_layout_drop(&world->memory, made);
      return WEFT_OK;
    }
  }
  if (!weft_index_reserve(&world->memory, &heap->layout_index) ||
      !WEFT_PUSH(&world->memory, heap->layouts, made)) {
    weft_layout_drop(&world->memory, made);
    *layout = NULL;
    return WEFT_NO_MEMORY();
  }
  weft_index_insert(&heap->layout_index, hash, (uint32_t)heap->layouts.count);
  weft_layout_retain(made);
  return WEFT_OK;
}

static uint32_t seal_of(const void *items) {
  return (uint32_t)(uintptr_t)items ^ WEFT_SEAL;
}

/* NULL if it is empty or borrowed. */
static block *block_of(weft_list list) {
  return list.items && list.seal == seal_of(list.items) ? (block *)list.items - 1 : NULL;
}

/* A caller may have shortened its copy of a list, which is then no more than borrowed. */
static block *own_block_of(const weft_world *world, weft_list list) {
  block *found = block_of(list);
  return found && found->mark == world->heap.mark && found->length == list.length ? found : NULL;
}

static bool is_alone(const block *held) {
  return atomic_load_explicit(&held->count, memory_order_acquire) == 1;
}

static char *items_of(block *held) {
  return (char *)(held + 1);
}

static void point(void *at, block *held) {
  weft_list list = {
      .items = items_of(held), .length = held->length, .seal = seal_of(items_of(held))};
  memcpy(at, &list, sizeof list);
}

static block *new_block(weft_world *world, uint32_t length, size_t room) {
  room = weft_align_up(room, sizeof(uint64_t));
  block *made = weft_allocate(&world->memory, sizeof *made + room);
  if (made) {
    atomic_init(&made->count, 1);
    made->mark = world->heap.mark;
    made->length = length;
    made->room = (uint32_t)room;
  }
  return made;
}

/* `element` is NULL for a string. */
static void drop(weft_memory *memory, const weft_layout *element, block *held) {
  if (!held ||
      (!is_alone(held) && atomic_fetch_sub_explicit(&held->count, 1, memory_order_acq_rel) > 1)) {
    return;
  }
  if (element) {
    weft_heap_release(memory, element, items_of(held), held->length);
  }
  weft_release(memory, held, sizeof *held + held->room);
}

static weft_status check_size(const weft_field *field, uint64_t length) {
  uint32_t size = field && field->nested ? field->nested->size : 1;
  if (length <= (uint64_t)WEFT_MAX_FIELD_BYTES / size) {
    return WEFT_OK;
  }
  return WEFT_FAIL(WEFT_ERROR_LIMIT, "a %s of %" PRIu64 " %s is past the limit of %d bytes",
                   field && field->nested ? "list" : "string", length,
                   field && field->nested ? "elements" : "bytes", WEFT_MAX_FIELD_BYTES);
}

static void visit_field(const weft_field *field, char *at, weft_owner_fn visit, void *user) {
  if (field->scalar == WEFT_STRUCT) {
    weft_heap_visit(field->nested, at, field->count, visit, user);
    return;
  }
  for (size_t i = 0; weft_scalar_owns_memory(field->scalar) && i < field->count; i++) {
    visit(user, field, at + i * sizeof(weft_list));
  }
}

void weft_heap_visit(const weft_layout *layout, const void *values, size_t count,
                     weft_owner_fn visit, void *user) {
  for (size_t i = 0; layout->owns_memory && !layout->hooks && i < count; i++) {
    char *value = (char *)values + i * layout->size;
    for (uint32_t f = 0; f < layout->field_count; f++) {
      const weft_field *field = &layout->fields[f];
      if (field->scalar >= WEFT_STRUCT) {
        visit_field(field, value + field->offset, visit, user);
      }
    }
  }
}

static void share(void *user, const weft_field *field, char *at) {
  (void)user;
  (void)field;
  block *held = block_of(weft_list_load(at));
  WEFT_ASSERT(held || weft_list_load(at).length == 0);
  if (held) {
    atomic_fetch_add_explicit(&held->count, 1, memory_order_relaxed);
  }
}

void weft_heap_share(const weft_layout *layout, const void *values, size_t count) {
  WEFT_ASSERT(!layout->hooks || count == 0);
  weft_heap_visit(layout, values, count, share, NULL);
}

void weft_heap_copy(const weft_layout *layout, void *to, const void *from, size_t count) {
  if (layout->hooks) {
    weft_hooks_copy(layout, to, from, count);
    return;
  }
  memcpy(to, from, count * layout->size);
  weft_heap_share(layout, to, count);
}

static void vacate(void *user, const weft_field *field, char *at) {
  (void)user;
  (void)field;
  memset(at, 0, sizeof(weft_list));
}

void weft_heap_vacate(const weft_layout *layout, void *values, size_t count) {
  weft_heap_visit(layout, values, count, vacate, NULL);
}

void weft_heap_release_one(void *memory, const weft_field *field, char *at) {
  drop(memory, field->nested, block_of(weft_list_load(at)));
  vacate(NULL, field, at);
}

void weft_heap_release(weft_memory *memory, const weft_layout *layout, void *values, size_t count) {
  if (layout->hooks) {
    weft_hooks_destroy(layout, values, count);
  }
  weft_heap_visit(layout, values, count, weft_heap_release_one, memory);
}

/* After a failure the rest is only emptied, so that all can be released. */
typedef struct task {
  weft_world *world;
  weft_status status;
} task;

static void adopt(void *user, const weft_field *field, char *at) {
  task *t = user;
  weft_list list = weft_list_load(at);
  if (t->status == WEFT_OK && list.length > 0 && own_block_of(t->world, list)) {
    share(NULL, field, at);
    return;
  }
  vacate(NULL, field, at);
  if (t->status != WEFT_OK || list.length == 0) {
    return;
  }
  t->status = list.items ? check_size(field, list.length)
                         : WEFT_FAIL(WEFT_ERROR_ARGUMENT, "%s has a length, but points to NULL",
                                     field->name);
  if (t->status != WEFT_OK) {
    return;
  }
  const weft_layout *element = field->nested;
  size_t size = (size_t)list.length * (element ? element->size : 1);
  block *made = new_block(t->world, list.length, size + !element);
  if (!made) {
    t->status = WEFT_NO_MEMORY();
    return;
  }
  memcpy(items_of(made), list.items, size);
  point(at, made);
  if (element) {
    weft_heap_visit(element, items_of(made), list.length, adopt, t);
  } else {
    items_of(made)[size] = '\0';
  }
}

weft_status weft_heap_adopt(weft_world *world, const weft_layout *layout, void *values,
                            size_t count) {
  task t = {world, WEFT_OK};
  weft_heap_visit(layout, values, count, adopt, &t);
  if (t.status != WEFT_OK) {
    weft_heap_release(&world->memory, layout, values, count);
  }
  return t.status;
}

/* Finds the block of a field that is to change, or NULL if it is empty. */
static weft_status find_target(const weft_world *world, const void *at, block **held) {
  if (!world || !at) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "changing a string or a list needs it and its world");
  }
  weft_list list = weft_list_load(at);
  *held = own_block_of(world, list);
  return *held || (!list.items && list.length == 0 && list.seal == 0)
             ? WEFT_OK
             : WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                         "this string or list is not in the world's data: its row has moved, or "
                         "its bytes were overwritten");
}

/* Memory follows the length down as well as up, but not at every step. */
static bool fits(const block *held, size_t size) {
  return held && size <= held->room && (held->room <= KEPT_ROOM || size >= held->room / 4) &&
         is_alone(held);
}

weft_status weft_string_set(weft_world *world, weft_string *string, const char *text,
                            size_t length) {
  block *held;
  WEFT_TRY(find_target(world, string, &held));
  WEFT_TRY(check_size(NULL, length));
  if (length == 0) {
    drop(&world->memory, NULL, held);
    vacate(NULL, NULL, (char *)string);
    return WEFT_OK;
  }
  if (!text) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the text has a length, but is NULL");
  }
  if (held && held->length == length && memcmp(items_of(held), text, length) == 0) {
    return WEFT_OK;
  }
  block *to = fits(held, length + 1) ? held : new_block(world, 0, length + 1);
  if (!to) {
    return WEFT_NO_MEMORY();
  }
  memmove(items_of(to), text, length);
  items_of(to)[length] = '\0';
  to->length = (uint32_t)length;
  drop(&world->memory, NULL, to == held ? NULL : held);
  point(string, to);
  return WEFT_OK;
}

/* A new block with as many of the old one's elements as stay, or NULL. */
static block *move_list(weft_world *world, const weft_layout *element, block *held,
                        uint32_t length) {
  size_t size = (size_t)length * element->size;
  size_t before = held ? (size_t)held->length * element->size : 0;
  size_t room = size > before ? WEFT_MAX_OF(size, 2 * before) : size;
  room = WEFT_MIN_OF(WEFT_MAX_OF(room, (size_t)LEAST_LIST_ROOM), (size_t)WEFT_MAX_FIELD_BYTES);
  block *made = new_block(world, held ? WEFT_MIN_OF(length, held->length) : 0, room);
  if (made && held) {
    memcpy(items_of(made), items_of(held), (size_t)made->length * element->size);
    weft_heap_share(element, items_of(made), made->length);
    drop(&world->memory, element, held);
  }
  return made;
}

weft_status weft_list_resize(weft_world *world, weft_list *list, const weft_field *field,
                             uint32_t length, void **items) {
  block *held;
  WEFT_TRY(find_target(world, list, &held));
  if (!field || field->scalar != WEFT_LIST ||
      (held && (uint64_t)held->length * field->nested->size > held->room)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "resizing a list needs the field that it is a value of");
  }
  const weft_layout *element = field->nested;
  uint64_t size = (uint64_t)length * element->size;
  WEFT_TRY(size > WEFT_MAX_FIELD_BYTES ? check_size(field, length) : WEFT_OK);
  if (!fits(held, (size_t)size) && length == 0) {
    weft_heap_release_one(&world->memory, field, (char *)list);
    held = NULL;
  } else if (!fits(held, (size_t)size) && !(held = move_list(world, element, held, length))) {
    return WEFT_NO_MEMORY();
  }
  if (held && length > held->length) {
    size_t before = (size_t)held->length * element->size;
    memset(items_of(held) + before, 0, (size_t)size - before);
  } else if (held && length < held->length) {
    weft_heap_release(&world->memory, element, items_of(held) + size, held->length - length);
  }
  if (held) {
    held->length = length;
    point(list, held);
  }
  if (items) {
    *items = held ? items_of(held) : NULL;
  }
  return WEFT_OK;
}

static void check_target(void *user, const weft_field *field, char *at) {
  (void)field;
  task *t = user;
  block *held;
  t->status = t->status == WEFT_OK ? find_target(t->world, at, &held) : t->status;
}

/* The new value is complete before the old one goes, since it may be made of that one's parts. */
weft_status weft_field_assign(weft_world *world, const weft_field *field, void *to,
                              const void *from) {
  if (!world || !field || !to || !from) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_field_assign needs a world, a field and values");
  }
  task t = {world, WEFT_OK};
  visit_field(field, to, check_target, &t);
  WEFT_TRY(t.status);
  char small[256];
  size_t size = (size_t)field->count * field->element_size;
  char *copy = size <= sizeof small ? small : weft_allocate(&world->memory, size);
  if (!copy) {
    return WEFT_NO_MEMORY();
  }
  visit_field(field, memcpy(copy, from, size), adopt, &t);
  visit_field(field, t.status == WEFT_OK ? to : copy, weft_heap_release_one, &world->memory);
  if (t.status == WEFT_OK) {
    memcpy(to, copy, size);
  }
  weft_release(&world->memory, copy == small ? NULL : copy, size);
  return t.status;
}

static void unshare_refs(void *user, const weft_field *field, char *at) {
  task *t = user;
  uint32_t length = weft_list_load(at).length;
  if (t->status != WEFT_OK || length == 0 || !weft_layout_has_refs(field->nested)) {
    return;
  }
  void *items;
  t->status = weft_list_resize(t->world, (weft_list *)at, field, length, &items);
  if (t->status == WEFT_OK) {
    weft_heap_visit(field->nested, items, length, unshare_refs, t);
  }
}

weft_status weft_heap_unshare_refs(weft_world *world, const weft_layout *layout, void *value) {
  task t = {world, WEFT_OK};
  weft_heap_visit(layout, value, 1, unshare_refs, &t);
  return t.status;
}

static void weigh(void *user, const weft_field *field, char *at) {
  *(size_t *)user += (size_t)weft_list_load(at).length * (field->nested ? field->nested->size : 1);
}

size_t weft_heap_weight(const weft_layout *layout, const void *value) {
  size_t weight = 0;
  weft_heap_visit(layout, value, 1, weigh, &weight);
  return weight;
}

static void check_deeply(void *user, const weft_field *field, char *at) {
  check_target(user, field, at);
  if (((task *)user)->status == WEFT_OK && field->nested) {
    weft_list list = weft_list_load(at);
    weft_heap_visit(field->nested, list.items, list.length, check_deeply, user);
  }
}

bool weft_heap_is_sound(const weft_world *world, const weft_layout *layout, const void *values,
                        size_t count) {
  task t = {(weft_world *)world, WEFT_OK};
  weft_heap_visit(layout, values, count, check_deeply, &t);
  return t.status == WEFT_OK;
}

typedef struct masked {
  const char *value;
  char *mask;
} masked;

/* What the mask leaves out may hold anything. */
static void apply_mask(void *user, const weft_field *field, char *at) {
  (void)field;
  static const char zeros[sizeof(weft_list)];
  const masked *m = user;
  char *mask = m->mask + (at - m->value);
  if (memcmp(mask, zeros, sizeof zeros) == 0) {
    memset(at, 0, sizeof zeros);
  } else {
    memset(mask, 1, sizeof zeros);
  }
}

weft_status weft_heap_adopt_masked(weft_world *world, const weft_layout *layout, char *value,
                                   char *mask) {
  if (mask) {
    weft_heap_visit(layout, value, 1, apply_mask, &(masked){value, mask});
  }
  return weft_heap_adopt(world, layout, value, 1);
}
