/* Any text either fails to parse with a message, or gives a sound layout that can be declared,
 * filled, hashed, saved, and written out as text that parses to the same layout. */
#include "require.h"

#include <string.h>

/* Without `alignas`, each field is as early as its type allows. */
static bool is_natural;

static void check_layout(const weft_layout *layout) {
  REQUIRE(layout->size > 0 && layout->size <= WEFT_MAX_TYPE_SIZE);
  REQUIRE(layout->alignment > 0 && (layout->alignment & (layout->alignment - 1)) == 0);
  REQUIRE(layout->size % layout->alignment == 0);
  REQUIRE(layout->field_count > 0 && layout->field_count <= WEFT_MAX_FIELDS);
  uint64_t end = 0;
  for (uint32_t i = 0; i < layout->field_count; i++) {
    const weft_field *field = &layout->fields[i];
    REQUIRE((field->scalar >= WEFT_STRUCT && field->scalar != WEFT_STRING) ==
            (field->nested != NULL));
    if (field->scalar == WEFT_ENUM) {
      REQUIRE(field->nested->name_count > 0 && field->nested->name_count <= WEFT_MAX_ENUM_NAMES);
    } else if (field->nested != NULL) {
      check_layout(field->nested);
    }
    bool owns_memory = field->scalar == WEFT_STRING || field->scalar == WEFT_LIST;
    REQUIRE(layout->owns_memory || !owns_memory);
    REQUIRE(field->rank <= WEFT_MAX_ARRAY_RANK && strlen(field->name) <= WEFT_MAX_NAME_LENGTH);
    uint64_t alignment = owns_memory             ? _Alignof(weft_list)
                         : field->nested != NULL ? field->nested->alignment
                                                 : field->element_size;
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < field->rank; axis++) {
      count *= field->dimensions[axis];
    }
    REQUIRE(count > 0 && count == field->count && alignment > 0);
    REQUIRE(field->offset >= end && field->offset % alignment == 0);
    REQUIRE(!is_natural || field->offset - end < alignment);
    end = field->offset + count * field->element_size;
  }
  REQUIRE(end <= layout->size && layout->size - end < layout->alignment);
}

/* What does not fit is past the limit of a field list anyway. */
static char text[WEFT_MAX_SCHEMA_LENGTH + 2];
static size_t length;

static void add(const char *first, const char *second) {
  (void)snprintf(text + length, sizeof text - length, "%s%s", first, second);
  length += strlen(text + length);
}

static void add_dimensions(const weft_field *field) {
  for (uint32_t axis = 0; axis < field->rank; axis++) {
    char dimension[16];
    (void)snprintf(dimension, sizeof dimension, "[%u]", (unsigned)field->dimensions[axis]);
    add(dimension, "");
  }
}

static bool is_list_of_lone_type(const weft_field *field) {
  return field->scalar == WEFT_LIST && field->nested->bare;
}

/* The innermost lists go by WEFT_LIST_OF, since brackets are limited, and the others by brackets.
 */
static const weft_field *last_with_dimensions(const weft_field *field) {
  const weft_field *last = field;
  while (is_list_of_lone_type(field)) {
    field = field->nested->fields;
    last = field->rank > 0 ? field : last;
  }
  return last;
}

static void add_type(const weft_field *field) {
  static const char *const SCALARS[] = {
      "int8_t",   "uint8_t",  "int16_t", "uint16_t", "int32_t",      "uint32_t",
      "int64_t",  "uint64_t", "float",   "double",   "bool",         "char",
      "weft_ref", "Pair",     "enum {",  "string",   "WEFT_LIST_OF("};
  add(SCALARS[field->scalar], "");
  for (uint32_t i = 0; field->scalar == WEFT_ENUM && i < field->nested->name_count; i++) {
    add(field->nested->names[i], i + 1 < field->nested->name_count ? "," : "}");
  }
  if (is_list_of_lone_type(field)) {
    add_type(field->nested->fields);
    add(")", "");
  } else if (field->scalar == WEFT_LIST) {
    add("Pair", ")");
  }
}

static void check_round_trip(weft_world *world, const weft_layout *layout) {
  length = 0;
  for (uint32_t i = 0; i < layout->field_count; i++) {
    const weft_field *field = &layout->fields[i];
    const weft_field *last = last_with_dimensions(field);
    add_type(last);
    add(" ", field->name);
    for (add_dimensions(field); field != last; add_dimensions(field)) {
      add("[]", "");
      field = field->nested->fields;
    }
    add(";", "");
  }
  const weft_layout *again = NULL;
  if (length <= WEFT_MAX_SCHEMA_LENGTH) {
    REQUIRE(weft_layout_parse(world, text, &again) == WEFT_OK);
    REQUIRE(again->signature == layout->signature && again->size == layout->size);
  }
  weft_layout_release(world, again);
}

/* Gives the first string or list of each field some contents, at every depth. */
static void fill(weft_world *world, const weft_layout *layout, char *value) {
  for (uint32_t i = 0; i < layout->field_count; i++) {
    const weft_field *field = &layout->fields[i];
    void *at = value + field->offset;
    if (field->scalar == WEFT_STRING) {
      REQUIRE(weft_string_set(world, at, "text", 4) == WEFT_OK);
    } else if (field->scalar == WEFT_LIST) {
      REQUIRE(weft_list_resize(world, at, field, 2, &at) == WEFT_OK);
      fill(world, field->nested, at);
    }
  }
}

static bool append(void *user, const char *bytes, size_t size) {
  weft_list *save = user;
  char *grown = realloc((void *)save->items, save->length + size);
  REQUIRE(grown != NULL);
  memcpy(grown + save->length, bytes, size);
  *save = weft_items(grown, save->length + (uint32_t)size);
  return true;
}

static void check_save(weft_world *world, uint64_t hash) {
  weft_list save = {0};
  weft_snapshot *snapshot;
  uint64_t again;
  REQUIRE(weft_world_save_to(world, append, &save) == WEFT_OK);
  REQUIRE(weft_snapshot_from_bytes(save.items, save.length, NULL, &snapshot) == WEFT_OK);
  REQUIRE(weft_world_restore(world, snapshot, NULL) == WEFT_OK);
  REQUIRE(weft_snapshot_close(snapshot) == WEFT_OK);
  REQUIRE(weft_world_hash(world, &again) == WEFT_OK && again == hash);
  free((void *)save.items);
}

static void check_storage(weft_world *world, const char *fields, const weft_layout *layout) {
  weft_type_desc desc = {"A buffer", WEFT_KIND_BUFFER, fields, .length = 2};
  weft_type type;
  uint64_t hash;
  REQUIRE(weft_type_declare(world, &desc, &type) == WEFT_OK);
  void *values;
  REQUIRE(weft_world_write(world, type, &values, NULL) == WEFT_OK);
  fill(world, layout, values);
  REQUIRE(weft_world_hash(world, &hash) == WEFT_OK && weft_world_verify(world) == WEFT_OK);
  check_save(world, hash);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const weft_type_desc earlier[] = {{"Pair", .fields = "char tag; double values[2];"},
                                    {"Blob", .size = 64, .alignment = 32},
                                    {"Tag", .kind = WEFT_KIND_TAG}};
  weft_world *world = NULL;
  REQUIRE(weft_world_create(NULL, &world) == WEFT_OK);
  for (size_t i = 0; i < sizeof earlier / sizeof *earlier; i++) {
    weft_type type;
    REQUIRE(weft_type_declare(world, &earlier[i], &type) == WEFT_OK);
  }
  char *fields = calloc(size + 1, 1);
  REQUIRE(fields != NULL);
  memcpy(fields, data, size);
  is_natural = strstr(fields, "lignas") == NULL;

  const weft_layout *layout = NULL;
  weft_set_error(WEFT_OK, "");
  weft_status status = weft_layout_parse(world, fields, &layout);
  if (status != WEFT_OK) {
    REQUIRE(status == WEFT_ERROR_SCHEMA || status == WEFT_ERROR_LIMIT);
    REQUIRE(weft_last_error()[0] != '\0');
  } else {
    check_layout(layout);
    if (!layout->bare && is_natural) {
      check_round_trip(world, layout);
    }
    check_storage(world, fields, layout);
    weft_layout_release(world, layout);
  }
  /* With the size of a C struct, the list may also have pointers and unions. */
  status = weft_type_declare(world, &(weft_type_desc){"Real", .fields = fields, .size = 16}, NULL);
  REQUIRE(status == WEFT_OK || status == WEFT_ERROR_SCHEMA || status == WEFT_ERROR_LIMIT ||
          status == WEFT_ERROR_LAYOUT);
  free(fields);
  REQUIRE(weft_world_close(world) == WEFT_OK);
  return 0;
}
