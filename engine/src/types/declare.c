/* Declaring names and looking them up. */
#include "base/hash.h"
#include "types/heap.h"
#include "types/prefab.h"

#include <stdio.h>

enum { DEFAULT_EVENT_CAPACITY = 65536 };

const char *weft_kind_name(weft_kind kind) {
  static const char *const names[] = {"a component", "a tag",    "an object", "a resource",
                                      "a buffer",    "an event", "a context", "a struct",
                                      "a relation",  "a prefab"};
  return names[kind];
}

void weft_explain_kind(const weft_world *world, weft_type type, unsigned kinds) {
  if (!weft_is_kind(world, type, WEFT_KINDS_ALL)) {
    weft_error_format("type %u is not declared in this world", type);
    return;
  }
  weft_kind first = WEFT_KIND_COMPONENT;
  while (first < WEFT_KIND_COUNT - 1 && !(kinds >> first & 1)) {
    first++;
  }
  const char *wanted = kinds == WEFT_KINDS_SHARED ? "a resource or a buffer"
                       : kinds == WEFT_KINDS_DATA ? "a component with data"
                                                  : weft_kind_name(first);
  weft_error_format("%s is %s, but %s is needed here", weft_name_of(world, type),
                    weft_kind_name(world->state.types.items[type].kind), wanted);
}

void weft_derive_from_form(weft_declaration *declaration) {
  const weft_layout *layout = declaration->form.layout;
  declaration->derived.size = weft_stored_size(declaration->kind, layout);
  declaration->derived.has_refs = weft_layout_has_refs(layout);
  declaration->derived.managed = declaration->count || (layout && layout->owns_memory);
}

void weft_form_destroy(weft_world *world, weft_form *form) {
  if (form->defaults) {
    weft_heap_release(&world->memory, form->layout, form->defaults, 1);
  }
  weft_layout_drop(&world->memory, form->layout);
  weft_release_aligned(&world->memory, form->defaults);
  weft_prefab_destroy(world, form->prefab);
  *form = (weft_form){0};
}

void weft_types_truncate(weft_world *world, size_t count) {
  while (world->state.types.count > count) {
    weft_declaration *declaration = &world->state.types.items[--world->state.types.count];
    const weft_declaration_state *values = &declaration->state;
    if (values->length > 0) {
      weft_heap_release(&world->memory, declaration->form.layout,
                        values->data + (size_t)values->offset * declaration->derived.size,
                        values->length);
    }
    weft_form_destroy(world, &declaration->form);
    weft_form_destroy(world, &declaration->staged);
    weft_release_string(&world->memory, declaration->name);
    weft_release_aligned(&world->memory, declaration->state.data);
    if (declaration->links) {
      weft_links_release(&world->memory, declaration->links);
      weft_release(&world->memory, declaration->links, sizeof *declaration->links);
      world->state.relations.count--;
    }
  }
  world->derived.disabled = world->derived.disabled < count ? world->derived.disabled : 0;
  weft_index_clear(&world->derived.type_index);
  for (weft_type type = 1; type < world->state.types.count; type++) {
    weft_index_insert(&world->derived.type_index, weft_hash_string(0, weft_name_of(world, type)),
                      type);
  }
}

static weft_status check_options(const weft_type_desc *desc) {
  WEFT_TRY(WEFT_CHECK_RESERVED_AFTER(desc, hooks, "weft_type_desc"));
  WEFT_TRY(weft_check_name(desc->name, "type"));
  if (desc->kind == WEFT_KIND_RELATION || desc->kind == WEFT_KIND_PREFAB) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "%s is %s, which weft_%s_declare declares", desc->name,
                     weft_kind_name(desc->kind), weft_kind_name(desc->kind) + 2);
  }
  if ((unsigned)desc->kind >= WEFT_KIND_COUNT) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "%s has an unknown kind", desc->name);
  }
  bool dataless = desc->kind == WEFT_KIND_TAG || desc->kind == WEFT_KIND_OBJECT;
  bool is_struct = desc->kind == WEFT_KIND_STRUCT;
  if (is_struct && !desc->fields && !desc->size) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "%s is a struct, which needs fields or a size",
                     desc->name);
  }
  if ((desc->members != NULL) != (desc->member_count > 0) ||
      (desc->members && (desc->fields || dataless))) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                     "%s needs members together with their count and without fields; if it has "
                     "none, the reserved words of weft_type_desc must be zero",
                     desc->name);
  }
  WEFT_TRY(desc->hooks ? weft_hooks_check(desc) : WEFT_OK);
  if (desc->member_count > WEFT_MAX_FIELDS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "%s is past the limit of %d members", desc->name,
                     WEFT_MAX_FIELDS);
  }
  const char *stray = dataless && (desc->fields || desc->size)          ? "fields"
                      : (dataless || is_struct) && desc->defaults       ? "defaults"
                      : desc->length && desc->kind != WEFT_KIND_BUFFER  ? "length"
                      : desc->capacity && desc->kind != WEFT_KIND_EVENT ? "capacity"
                      : desc->count && desc->kind != WEFT_KIND_OBJECT   ? "count function"
                                                                        : NULL;
  if (stray) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "%s is %s, which takes no %s", desc->name,
                     weft_kind_name(desc->kind), stray);
  }
  if (desc->length > WEFT_MAX_BUFFER_LENGTH || desc->capacity > WEFT_MAX_EVENT_CAPACITY) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "the %s of %s is past the limit of %d",
                     desc->length ? "length" : "capacity", desc->name,
                     desc->length ? WEFT_MAX_BUFFER_LENGTH : WEFT_MAX_EVENT_CAPACITY);
  }
  return WEFT_OK;
}

static weft_status check_size(const char *name, uint32_t size, uint32_t alignment) {
  if (size > WEFT_MAX_TYPE_SIZE || alignment > WEFT_MAX_ALIGNMENT) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "%s is past the limit of %d bytes, aligned to at most %d",
                     name, WEFT_MAX_TYPE_SIZE, WEFT_MAX_ALIGNMENT);
  }
  if (size == 0 || alignment == 0 || (alignment & (alignment - 1)) || size % alignment) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                     "%s needs fields, or else a size that is a multiple of its alignment, a power "
                     "of two; it has size %u and alignment %u",
                     name, size, alignment);
  }
  return WEFT_OK;
}

static weft_status make_opaque(weft_world *world, uint32_t size, uint32_t alignment,
                               const weft_layout **layout) {
  *layout =
      weft_layout_create(&world->memory, &(weft_layout){.size = size, .alignment = alignment});
  return *layout ? WEFT_OK : WEFT_NO_MEMORY();
}

static weft_status make_layout(weft_world *world, const weft_type_desc *desc,
                               const weft_layout **layout) {
  if (desc->kind == WEFT_KIND_OBJECT) {
    return make_opaque(world, sizeof(uint32_t), _Alignof(uint32_t), layout);
  }
  WEFT_TRY(desc->fields ? WEFT_OK : check_size(desc->name, desc->size, desc->alignment));
  if (!desc->fields && !desc->members) {
    return make_opaque(world, desc->size, desc->alignment, layout);
  }
  WEFT_TRY(weft_schema_of_type(world, desc, layout));
  if ((desc->size && desc->size != (*layout)->size) ||
      (desc->alignment && desc->alignment != (*layout)->alignment)) {
    return WEFT_FAIL(WEFT_ERROR_LAYOUT,
                     "the fields of %s give size %u and alignment %u, but its C type has size %u "
                     "and alignment %u",
                     desc->name, (*layout)->size, (*layout)->alignment, desc->size,
                     desc->alignment);
  }
  bool is_plain = desc->kind == WEFT_KIND_CONTEXT || desc->kind == WEFT_KIND_RELATION;
  return is_plain ? weft_require_plain(*layout, weft_kind_name(desc->kind)) : WEFT_OK;
}

static weft_status make_form(weft_world *world, const weft_type_desc *desc, weft_form *form) {
  if (desc->kind == WEFT_KIND_TAG || (desc->kind == WEFT_KIND_RELATION && !desc->fields)) {
    return WEFT_OK;
  }
  WEFT_TRY(make_layout(world, desc, &form->layout));
  WEFT_TRY(desc->hooks ? weft_hooks_attach(world, desc, &form->layout) : WEFT_OK);
  form->defaults =
      weft_allocate_aligned(&world->memory, form->layout->size, form->layout->alignment);
  if (!form->defaults) {
    return WEFT_NO_MEMORY();
  }
  if (desc->hooks) {
    weft_hooks_construct(form->layout, form->defaults, 1);
  } else if (desc->defaults) {
    memcpy(form->defaults, desc->defaults, form->layout->size);
    WEFT_TRY(weft_heap_adopt(world, form->layout, form->defaults, 1));
  } else {
    memset(form->defaults, 0, form->layout->size);
  }
  form->extent = desc->kind != WEFT_KIND_EVENT ? desc->length
                 : desc->capacity              ? desc->capacity
                                               : DEFAULT_EVENT_CAPACITY;
  return WEFT_OK;
}

static void swap_forms(weft_form *a, weft_form *b) {
  weft_form kept = *a;
  *a = *b;
  *b = kept;
}

static weft_status open_links(weft_world *world, weft_declaration *relation) {
  if (world->state.relations.count == WEFT_MAX_RELATIONS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "%s is past the limit of %d relations", relation->name,
                     WEFT_MAX_RELATIONS);
  }
  if (!WEFT_RESERVE_MORE(&world->memory, world->state.relations, 1) ||
      !(relation->links = weft_allocate_zeroed(&world->memory, sizeof *relation->links))) {
    return WEFT_NO_MEMORY();
  }
  relation->links->type = (weft_type)world->state.types.count;
  world->state.relations.items[world->state.relations.count++] = relation->links;
  return WEFT_OK;
}

/* On success it takes what it keeps out of `form`. */
static weft_status declare_new(weft_world *world, const weft_type_desc *desc, weft_form *form,
                               weft_type *type) {
  weft_memory *memory = &world->memory;
  if (world->state.types.count > WEFT_MAX_TYPES) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "%s is past the limit of %d declarations", desc->name,
                     WEFT_MAX_TYPES);
  }
  if (!WEFT_RESERVE_MORE(memory, world->state.types, 1) ||
      !weft_index_reserve(memory, &world->derived.type_index)) {
    return WEFT_NO_MEMORY();
  }
  weft_declaration made = {.kind = desc->kind,
                           .derived.key = weft_mix(world->state.types.count),
                           .pinned = !desc->reloadable,
                           .name = weft_copy_string(memory, desc->name),
                           .count = desc->count,
                           .user = desc->user};
  if (!made.name) {
    return WEFT_NO_MEMORY();
  }
  if (form->layout && (WEFT_KINDS_SHARED >> desc->kind & 1)) {
    made.state.length = desc->kind == WEFT_KIND_BUFFER ? desc->length : 1;
    made.state.data = weft_allocate_values(world, form->layout, made.state.length);
    if (!made.state.data) {
      weft_release_string(memory, made.name);
      return WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory for %s", desc->name);
    }
    weft_fill(made.state.data, form->defaults, form->layout->size, made.state.length);
    weft_heap_share(form->layout, made.state.data, made.state.length);
  }
  weft_status status = desc->kind == WEFT_KIND_RELATION ? open_links(world, &made) : WEFT_OK;
  if (status != WEFT_OK) {
    weft_release_string(memory, made.name);
    return status;
  }
  swap_forms(&made.form, form);
  weft_derive_from_form(&made);
  *type = (weft_type)world->state.types.count;
  if (strcmp(made.name, WEFT_DISABLED_NAME) == 0) {
    world->derived.disabled = *type;
  }
  world->derived.has_objects |= made.kind == WEFT_KIND_OBJECT;
  world->state.types.items[world->state.types.count++] = made;
  weft_index_insert(&world->derived.type_index, weft_hash_string(0, made.name), *type);
  return WEFT_OK;
}

/* In place, since weft_type_describe has given the address out. The layouts are equal. */
static void copy_defaults(weft_world *world, const weft_form *to, const weft_form *from) {
  weft_heap_release(&world->memory, to->layout, to->defaults, 1);
  weft_heap_copy(to->layout, to->defaults, from->defaults, 1);
}

static weft_status declare_again(weft_world *world, const weft_type_desc *desc, weft_form *form,
                                 weft_type type) {
  weft_declaration *known = &world->state.types.items[type];
  if (known->kind != desc->kind) {
    return WEFT_FAIL(WEFT_ERROR_LAYOUT, "%s is already %s, and cannot become %s", known->name,
                     weft_kind_name(known->kind), weft_kind_name(desc->kind));
  }
  if (desc->count && (desc->count != known->count || desc->user != known->user)) {
    return WEFT_FAIL(WEFT_ERROR_LAYOUT,
                     "the object %s is already declared by other code, whose handles it holds; "
                     "choose another name, or find it in place of declaring it",
                     known->name);
  }
  bool staging = world->access.mode == WEFT_MODE_STAGING;
  bool may_change = staging && type < world->staging.first_type && !known->is_staged;
  weft_form *present = known->is_staged ? &known->staged : &known->form;
  bool same = weft_layout_equal(present->layout, form->layout);
  bool same_options = desc->kind != WEFT_KIND_RELATION || present->extent == form->extent;
  if (!(same && same_options) && (known->pinned || !may_change)) {
    return WEFT_FAIL(WEFT_ERROR_LAYOUT, "%s is already declared with %s, %s", known->name,
                     same ? "other options" : "another layout",
                     may_change ? "which C code depends on" : "and only a reload can change it");
  }
  if (may_change) {
    /* A script that names a type of the host's, without defaults, leaves it the host's. */
    if (known->pinned && !desc->defaults && form->layout) {
      copy_defaults(world, form, present);
    }
    swap_forms(&known->staged, form);
    known->is_staged = true;
    world->derived.layout_version += !same;
  } else if (form->prefab) {
    swap_forms(present, form);
  } else if (desc->defaults) {
    copy_defaults(world, present, form);
  }
  *(known->is_staged ? &known->staged_pin : &known->pinned) |= !desc->reloadable;
  return WEFT_OK;
}

weft_status weft_require_declaring(const weft_world *world) {
  WEFT_TRY(weft_require_owner(world));
  return world->access.mode == WEFT_MODE_SHARED ? weft_refuse(world) : WEFT_OK;
}

weft_status weft_declare_form(weft_world *world, const weft_type_desc *desc, weft_form *form,
                              weft_status status, weft_type *type) {
  weft_type found = weft_type_find(world, desc->name);
  if (status == WEFT_OK && desc->kind != WEFT_KIND_TAG &&
      strcmp(desc->name, WEFT_DISABLED_NAME) == 0) {
    status = WEFT_FAIL(WEFT_ERROR_ARGUMENT, "%s is the engine's own tag", desc->name);
  }
  if (status == WEFT_OK) {
    status =
        found ? declare_again(world, desc, form, found) : declare_new(world, desc, form, &found);
    world->derived.form_version++;
  }
  weft_form_destroy(world, form);
  if (status == WEFT_OK && type) {
    *type = found;
  }
  return status;
}

weft_status weft_type_declare(weft_world *world, const weft_type_desc *desc, weft_type *type) {
  WEFT_TRY(weft_require_declaring(world));
  if (!desc) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_type_declare needs a descriptor");
  }
  WEFT_TRY(check_options(desc));
  weft_form form = {0};
  return weft_declare_form(world, desc, &form, make_form(world, desc, &form), type);
}

weft_status weft_relation_declare(weft_world *world, const weft_relation_desc *desc,
                                  weft_type *relation) {
  WEFT_TRY(weft_require_declaring(world));
  if (!desc) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_relation_declare needs a descriptor");
  }
  WEFT_TRY(WEFT_CHECK_RESERVED(desc, "weft_relation_desc"));
  WEFT_TRY(weft_check_name(desc->name, "relation"));
  if ((unsigned)desc->on_destroy > WEFT_DESTROY_SOURCES || (desc->defaults && !desc->fields)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "%s has %s", desc->name,
                     desc->defaults && !desc->fields ? "defaults, but no fields"
                                                     : "an unknown on_destroy");
  }
  weft_type_desc type = {desc->name, WEFT_KIND_RELATION, desc->fields, .defaults = desc->defaults,
                         .reloadable = desc->reloadable};
  weft_form form = {0};
  weft_status status = make_form(world, &type, &form);
  form.extent = (desc->many ? WEFT_RELATION_MANY : 0U) |
                (desc->on_destroy == WEFT_DESTROY_SOURCES ? WEFT_RELATION_DESTROYS : 0U);
  return weft_declare_form(world, &type, &form, status, relation);
}

static const char *first_difference(const weft_layout *a, const weft_layout *b) {
  for (uint32_t f = 0; f < a->field_count; f++) {
    const weft_field *field = &a->fields[f];
    const weft_field *other = weft_layout_field(b, field->name);
    if (!other || !weft_field_equal(field, other)) {
      return field->name;
    }
  }
  return NULL;
}

static weft_status compare_layouts(const char *name, const weft_layout *declared,
                                   const weft_layout *expected) {
  if (declared->signature == expected->signature) {
    return WEFT_OK;
  }
  const char *field = first_difference(declared, expected);
  field = field ? field : first_difference(expected, declared);
  return WEFT_FAIL(WEFT_ERROR_LAYOUT, "%s is declared with another layout: the two differ in %s%s",
                   name, field ? "the field " : "size or alignment", field ? field : "");
}

weft_status weft_type_check(weft_world *world, const weft_type_desc *desc) {
  WEFT_TRY(weft_require_owner(world));
  WEFT_TRY(desc ? check_options(desc)
                : WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_type_check needs a descriptor"));
  weft_type type = weft_type_find(world, desc->name);
  if (type && world->state.types.items[type].kind != desc->kind) {
    return WEFT_FAIL(WEFT_ERROR_LAYOUT, "%s is declared as %s, and not as %s", desc->name,
                     weft_kind_name(world->state.types.items[type].kind),
                     weft_kind_name(desc->kind));
  }
  const weft_layout *declared = type ? weft_declared_form(world, type)->layout : NULL;
  const weft_layout *expected = NULL;
  weft_status status = declared ? make_layout(world, desc, &expected) : WEFT_OK;
  if (status == WEFT_OK && expected) {
    status = compare_layouts(desc->name, declared, expected);
  }
  weft_layout_drop(&world->memory, expected);
  return status;
}

weft_type weft_type_find(const weft_world *world, const char *name) {
  if (!world || !name) {
    return 0;
  }
  uint64_t hash = weft_hash_string(0, name);
  uint32_t probe = 0;
  weft_type type;
  do {
    type = weft_index_next(&world->derived.type_index, hash, &probe);
  } while (type && strcmp(weft_name_of(world, type), name) != 0);
  return type;
}

void weft_suggest_type(const weft_world *world, weft_suggestion *suggestion) {
  for (weft_type type = 1; type < world->state.types.count; type++) {
    weft_suggest(suggestion, weft_name_of(world, type));
  }
}

uint32_t weft_type_count(const weft_world *world) {
  return world ? (uint32_t)world->state.types.count - 1 : 0;
}

weft_status weft_type_describe(const weft_world *world, weft_type type, weft_type_info *info) {
  if (!world || !info) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_type_describe needs a world and a result");
  }
  WEFT_TRY(weft_require_kind(world, type, WEFT_KINDS_ALL));
  const weft_form *form = weft_declared_form(world, type);
  *info = (weft_type_info){.name = weft_name_of(world, type),
                           .kind = world->state.types.items[type].kind,
                           .layout = form->layout,
                           .defaults = form->defaults,
                           .count = world->state.types.items[type].count};
  return WEFT_OK;
}

static const weft_field *find_field(const weft_layout *layout, const char *name, const char *type,
                                    const char *path) {
  /* The elements of a list of lists have no name of their own. */
  while (layout && layout->bare && strcmp(name, layout->fields[0].name) != 0) {
    layout = layout->fields[0].nested;
  }
  const weft_field *field = weft_layout_field(layout, name);
  if (!field) {
    weft_suggestion suggestion = {.wanted = name};
    for (uint32_t f = 0; layout && f < layout->field_count; f++) {
      weft_suggest(&suggestion, layout->fields[f].name);
    }
    weft_error_format("%s has no field \"%s\"%s", type, path, suggestion.text);
  }
  return field;
}

const weft_field *weft_type_field(const weft_world *world, weft_type type, const char *path) {
  if (!world || !path) {
    weft_error_format("weft_type_field needs a world and a path");
    return NULL;
  }
  if (weft_require_kind(world, type, WEFT_KINDS_ALL) != WEFT_OK) {
    return NULL;
  }
  const weft_layout *layout = weft_declared_form(world, type)->layout;
  for (const char *rest = path;; rest++) {
    char name[WEFT_MAX_NAME_LENGTH + 2];
    size_t length = strcspn(rest, ".");
    (void)snprintf(name, sizeof name, "%.*s", (int)WEFT_MIN_OF(length, sizeof name - 1), rest);
    const weft_field *field = find_field(layout, name, weft_name_of(world, type), path);
    rest += length;
    if (!field || !*rest) {
      return field;
    }
    layout = field->nested;
  }
}
