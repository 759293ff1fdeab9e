/* Decoding the declarations of a save, and what belongs to them and to no entity. */
#include "snapshot/input.h"

enum { SMALLEST_FIELD = 17, SMALLEST_TYPE = 17 }; /* in bytes */

/* Bindings put the names of fields into declarations of their own. */
static bool is_identifier(const char *name) {
  static const char letters[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return name[strspn(name, letters)] == '\0' && (name[0] < '0' || name[0] > '9');
}

static uint32_t scalar_size(weft_scalar scalar) {
  if (weft_scalar_owns_memory(scalar)) {
    return sizeof(weft_list);
  }
  return weft_scalar_is_integer(scalar)                ? 1U << (scalar / 2)
         : scalar == WEFT_FLOAT || scalar == WEFT_ENUM ? sizeof(float)
         : scalar == WEFT_BOOL || scalar == WEFT_CHAR  ? 1
                                                       : sizeof(double);
}

/* The name of a field or of an enum's value, in the arena; or NULL. */
static const char *get_identifier(weft_input *in, weft_arena *arena) {
  weft_snapshot *snapshot = in->decoder->snapshot;
  weft_saved_name name;
  if (!weft_get_name(in, WEFT_MAX_NAME_LENGTH, &name)) {
    return NULL;
  }
  const char *text =
      weft_arena_string(snapshot->memory, arena, weft_saved_text(&snapshot->state, name));
  snapshot->state.text.count = name;
  return weft_expect_memory(in, text != NULL) &&
                 weft_expect(in, is_identifier(text), "a name in a layout is no identifier")
             ? text
             : NULL;
}

static const weft_layout *get_enum(weft_input *in) {
  weft_memory *memory = in->decoder->snapshot->memory;
  uint32_t count = weft_get_at_most(in, WEFT_MAX_ENUM_NAMES, "an enum has too many names");
  const char *names[WEFT_MAX_ENUM_NAMES];
  weft_layout shape = {.size = sizeof(int32_t), .alignment = _Alignof(int32_t), .names = names};
  weft_arena arena = {0};
  weft_expect(in, count > 0, "an enum has no names");
  for (const char *name; shape.name_count < count && (name = get_identifier(in, &arena));) {
    weft_expect(in, weft_enum_value(&shape, name) == shape.name_count, "an enum repeats a name");
    names[shape.name_count++] = name;
  }
  const weft_layout *layout = weft_input_ok(in) ? weft_layout_create(memory, &shape) : NULL;
  weft_expect_memory(in, layout != NULL);
  weft_arena_release(memory, &arena);
  return layout;
}

static const weft_layout *get_layout(weft_input *in, uint32_t depth);

static void get_field_type(weft_input *in, uint32_t depth, weft_field *field) {
  uint32_t scalar = weft_get_u32(in);
  field->scalar =
      weft_expect_known(in, scalar <= WEFT_LIST, "a type of field") ? (weft_scalar)scalar : 0;
  field->offset = weft_get_u32(in);
  field->rank = weft_get_at_most(in, WEFT_MAX_ARRAY_RANK, "an array has too many dimensions");
  field->count = 1;
  for (uint32_t d = 0; d < field->rank; d++) {
    field->dimensions[d] = weft_get_u32(in);
    uint64_t count = (uint64_t)field->count * field->dimensions[d];
    if (weft_expect(in, count > 0 && count <= WEFT_MAX_TYPE_SIZE,
                    "an array is empty or too long")) {
      field->count = (uint32_t)count;
    }
  }
  field->element_size = scalar_size(field->scalar);
  if (field->scalar == WEFT_STRUCT && (field->nested = get_layout(in, depth + 1))) {
    field->element_size = field->nested->size;
    weft_expect(in, !field->nested->bare, "a nested struct has no named fields");
  } else if (field->scalar == WEFT_LIST && (field->nested = get_layout(in, depth + 1))) {
    weft_expect(in, field->nested->field_count > 0, "the elements of a list have no type");
  } else if (field->scalar == WEFT_ENUM) {
    weft_expect(in, depth < WEFT_MAX_SCHEMA_DEPTH, "structs nest too deeply");
    field->nested = get_enum(in);
  }
}

/* Adds a field to the shape, which has room. Some processors align 8 bytes to only 4. */
static void get_field(weft_input *in, uint32_t depth, weft_layout *shape, weft_arena *names) {
  const char *name = get_identifier(in, names);
  if (!name || !weft_expect(in, !weft_layout_field(shape, name), "a field is repeated")) {
    return;
  }
  weft_field *field = (weft_field *)&shape->fields[shape->field_count++];
  field->name = name;
  get_field_type(in, depth, field);
  const weft_field *before = field > shape->fields ? field - 1 : NULL;
  uint32_t alignment = field->scalar == WEFT_STRUCT && field->nested ? field->nested->alignment
                                                                     : field->element_size;
  alignment = WEFT_MIN_OF(alignment, 4U);
  weft_expect(
      in,
      field->offset % alignment == 0 && shape->alignment >= alignment &&
          (!before || field->offset >= before->offset + before->count * before->element_size) &&
          field->offset + (uint64_t)field->count * field->element_size <= shape->size,
      "a field is out of place");
}

static const weft_layout *get_layout(weft_input *in, uint32_t depth) {
  weft_memory *memory = in->decoder->snapshot->memory;
  weft_expect(in, depth <= WEFT_MAX_SCHEMA_DEPTH, "structs nest too deeply");
  weft_layout shape = {.size = weft_get_at_most(in, WEFT_MAX_TYPE_SIZE, "a type is too large")};
  shape.alignment = weft_get_at_most(in, WEFT_MAX_ALIGNMENT, "an alignment is too large");
  uint32_t form = weft_get_at_most(in, WEFT_SAVED_POINTER, "a layout has an unknown form");
  shape.bare = form == 1;
  shape.is_pointer = form == WEFT_SAVED_POINTER;
  uint32_t count = weft_get_count(in, SMALLEST_FIELD);
  bool is_sound = shape.size > 0 && shape.alignment > 0 &&
                  (shape.alignment & (shape.alignment - 1)) == 0 &&
                  shape.size % shape.alignment == 0 && count <= WEFT_MAX_FIELDS &&
                  (!shape.bare || count == 1) && (!shape.is_pointer || count == 0);
  if (!weft_expect(in, is_sound, "a layout is impossible")) {
    return NULL;
  }
  weft_arena arena = {0};
  shape.fields = weft_arena_copy(memory, &arena, NULL, count * sizeof(weft_field));
  while (weft_expect_memory(in, shape.fields != NULL) && shape.field_count < count) {
    get_field(in, depth, &shape, &arena);
  }
  const weft_layout *layout = weft_input_ok(in) ? weft_layout_create(memory, &shape) : NULL;
  weft_expect_memory(in, layout != NULL);
  for (uint32_t i = 0; i < shape.field_count; i++) {
    weft_layout_drop(memory, shape.fields[i].nested);
  }
  weft_arena_release(memory, &arena);
  return layout;
}

const weft_layout *weft_get_layout(weft_input *in) {
  return get_layout(in, 1);
}

static void get_type(weft_input *in) {
  weft_snapshot *snapshot = in->decoder->snapshot;
  const weft_saved_state *saved = &snapshot->state;
  weft_saved_type type = {0};
  if (!weft_get_name(in, WEFT_MAX_NAME_LENGTH, &type.name)) {
    return;
  }
  weft_expect(in, !weft_saved_find_type(saved, weft_saved_text(saved, type.name)),
              "two types have one name");
  uint32_t kind = weft_get_u32(in);
  uint32_t flags = weft_get_u32(in);
  if (!weft_expect_known(in, kind < WEFT_KIND_COUNT && flags <= WEFT_TYPE_EXCLUDED,
                         "a kind of type")) {
    return;
  }
  type.kind = (weft_kind)kind;
  type.excluded = flags & WEFT_TYPE_EXCLUDED;
  weft_expect(in, !type.excluded || (WEFT_KINDS_SHARED >> type.kind & 1),
              "what is excluded is no resource or buffer");
  type.extent = weft_get_at_most(
      in, type.kind == WEFT_KIND_EVENT ? WEFT_MAX_EVENT_CAPACITY : WEFT_MAX_BUFFER_LENGTH,
      "a length or a capacity is past the limit");
  bool has_layout = type.kind == WEFT_KIND_RELATION
                        ? weft_get_flag(in)
                        : type.kind != WEFT_KIND_TAG && type.kind != WEFT_KIND_PREFAB;
  type.layout = has_layout ? weft_get_layout(in) : NULL;
  weft_expect(in, type.kind != WEFT_KIND_RELATION || !type.layout || !type.layout->owns_memory,
              "a link has strings or lists");
  if (type.kind == WEFT_KIND_OBJECT && type.layout) {
    weft_expect(in,
                type.layout->size == sizeof(uint32_t) && type.layout->field_count == 0 &&
                    type.layout->alignment == _Alignof(uint32_t),
                "an object is no handle");
  }
  weft_expect_memory(in, weft_saved_add_type(snapshot, type));
}

void weft_decode_types(weft_input *in) {
  weft_snapshot *snapshot = in->decoder->snapshot;
  uint32_t count = weft_get_count(in, SMALLEST_TYPE);
  weft_expect(in, count <= WEFT_MAX_TYPES, "it has too many types");
  weft_expect_memory(in, WEFT_EXTEND(snapshot->memory, snapshot->state.types, 1));
  for (uint32_t i = 0; i < count && weft_input_ok(in); i++) {
    get_type(in);
  }
}

static weft_field get_axis(weft_input *in, const weft_layout *position, const char *name) {
  const weft_field *axis = weft_layout_field(position, name);
  bool is_number = axis && axis->rank == 0 && weft_scalar_is_number(axis->scalar);
  return weft_expect(in, is_number, "the grid's position lacks an axis") ? *axis : (weft_field){0};
}

/* `name` is zeroed. */
static void get_axis_name(weft_input *in, char *name) {
  uint32_t length = weft_get_at_most(in, WEFT_MAX_AXIS_LENGTH, "the name of an axis is too long");
  const char *text = weft_get_bytes(in, length);
  if (text) {
    memcpy(name, text, length);
  }
}

void weft_decode_grid(weft_input *in) {
  weft_snapshot *snapshot = in->decoder->snapshot;
  weft_saved_state *saved = &snapshot->state;
  weft_grid_desc *grid = &saved->grid;
  grid->position = weft_input_has_more(in) ? weft_get_type(in, 1 << WEFT_KIND_COMPONENT) : 0;
  if (!grid->position) {
    return;
  }
  grid->columns = weft_get_at_most(in, WEFT_MAX_GRID_SIDE, "the grid is too wide");
  grid->rows = weft_get_at_most(in, WEFT_MAX_GRID_SIDE, "the grid is too high");
  grid->wrap = weft_get_flag(in);
  grid->cell_size = weft_get_finite(in);
  grid->origin_x = weft_get_finite(in);
  grid->origin_y = weft_get_finite(in);
  const weft_saved_type *position = &saved->types.items[grid->position];
  uint64_t cells = (uint64_t)grid->columns * grid->rows;
  weft_expect(in, grid->cell_size > 0 && cells > 0 && cells <= WEFT_MAX_GRID_CELLS,
              "the grid is impossible");
  size_t size = weft_get_flag(in) ? weft_tier_bytes(grid) : 0;
  const char *tiers = weft_get_bytes(in, size);
  weft_expect_memory(in, !tiers || WEFT_APPEND(snapshot->memory, saved->tiers, tiers, size));
  if (weft_input_has_more(in)) {
    saved->grid_replaced = weft_get_flag(in);
    get_axis_name(in, grid->axes[0]);
    get_axis_name(in, grid->axes[1]);
  }
  in->decoder->grid = (weft_grid){*grid, get_axis(in, position->layout, weft_axis_name(grid, 0)),
                                  .y = get_axis(in, position->layout, weft_axis_name(grid, 1))};
}

void weft_decode_values(weft_input *in) {
  weft_saved_state *saved = &in->decoder->snapshot->state;
  for (size_t i = 1; i < saved->types.count && weft_input_ok(in); i++) {
    weft_saved_type *type = &saved->types.items[i];
    if (!weft_kind_has_values(type->kind) || type->excluded) {
      continue;
    }
    weft_declaration_state *values = &type->values;
    values->first = weft_get_counter(in);
    values->length = values->room = weft_get_count(in, type->size);
    weft_expect(in,
                type->kind == WEFT_KIND_EVENT    ? values->length <= type->extent
                : type->kind == WEFT_KIND_BUFFER ? values->length <= WEFT_MAX_BUFFER_LENGTH
                                                 : values->length == 1,
                "a resource, a buffer or a queue has an impossible length");
    weft_expect(in, type->kind == WEFT_KIND_EVENT || values->first == 0,
                "a resource or a buffer is numbered like a queue");
    values->data = weft_get_values(in, type->layout, values->length);
  }
}

void weft_decode_sections(weft_input *in) {
  weft_snapshot *snapshot = in->decoder->snapshot;
  weft_saved_name name;
  while (weft_input_has_more(in) && weft_get_name(in, WEFT_MAX_NAME_LENGTH, &name)) {
    weft_expect(in, snapshot->state.section_count < WEFT_MAX_SECTIONS, "it has too many sections");
    uint64_t size = weft_get_u64(in);
    weft_section section = {weft_saved_text(&snapshot->state, name), weft_get_bytes(in, size),
                            (size_t)size};
    if (weft_expect(in, !weft_snapshot_section(snapshot, section.name),
                    "two sections have one name")) {
      weft_expect_memory(in, weft_snapshot_set_section(snapshot, &section) == WEFT_OK);
    }
  }
}
