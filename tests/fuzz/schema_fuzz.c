/* Any text either fails to parse with a message, or gives a sound layout that can be declared,
 * stored, hashed, and written out as text that parses to the same layout. */
#include "require.h"

#include <string.h>

static void check_layout(const weft_layout *layout) {
  REQUIRE(layout->size > 0 && layout->size <= WEFT_MAX_TYPE_SIZE);
  REQUIRE(layout->alignment > 0 && (layout->alignment & (layout->alignment - 1)) == 0);
  REQUIRE(layout->size % layout->alignment == 0);
  REQUIRE(layout->field_count > 0 && layout->field_count <= WEFT_MAX_FIELDS);
  uint64_t end = 0;
  for (uint32_t i = 0; i < layout->field_count; i++) {
    const weft_field *field = &layout->fields[i];
    REQUIRE((field->scalar == WEFT_STRUCT) == (field->nested != NULL));
    REQUIRE(field->rank <= WEFT_MAX_ARRAY_RANK && strlen(field->name) <= WEFT_MAX_NAME_LENGTH);
    uint64_t alignment = field->nested != NULL ? field->nested->alignment : field->element_size;
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < field->rank; axis++) {
      count *= field->dimensions[axis];
    }
    REQUIRE(count > 0 && count == field->count && alignment > 0);
    REQUIRE(field->offset == (end + alignment - 1) / alignment * alignment);
    end = field->offset + count * field->element_size;
  }
  REQUIRE(end <= layout->size && layout->size - end < layout->alignment);
}

static void check_round_trip(weft_world *world, const weft_layout *layout) {
  static const char *const SCALARS[] = {"int8_t",   "uint8_t", "int16_t",  "uint16_t", "int32_t",
                                        "uint32_t", "int64_t", "uint64_t", "float",    "double",
                                        "bool",     "char",    "weft_ref"};
  static char text[WEFT_MAX_FIELDS * 256];
  size_t length = 0;
  for (uint32_t i = 0; i < layout->field_count; i++) {
    const weft_field *field = &layout->fields[i];
    const char *type = field->nested == NULL ? SCALARS[field->scalar] : "Pair";
    length += (size_t)snprintf(text + length, sizeof text - length, "%s %s", type, field->name);
    for (uint32_t axis = 0; axis < field->rank; axis++) {
      length += (size_t)snprintf(text + length, sizeof text - length, "[%u]",
                                 (unsigned)field->dimensions[axis]);
    }
    length += (size_t)snprintf(text + length, sizeof text - length, ";");
  }
  const weft_layout *again = NULL;
  if (length <= WEFT_MAX_SCHEMA_LENGTH) {
    REQUIRE(weft_layout_parse(world, text, &again) == WEFT_OK);
    REQUIRE(again->signature == layout->signature && again->size == layout->size);
  }
  weft_layout_release(world, again);
}

static void check_storage(weft_world *world, const char *fields) {
  weft_type_desc desc = {"A buffer", WEFT_KIND_BUFFER, fields, .length = 2};
  weft_type type;
  uint64_t hash;
  REQUIRE(weft_type_declare(world, &desc, &type) == WEFT_OK);
  REQUIRE(weft_world_hash(world, &hash) == WEFT_OK && weft_world_verify(world) == WEFT_OK);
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

  const weft_layout *layout = NULL;
  weft_set_error(WEFT_OK, "");
  weft_status status = weft_layout_parse(world, fields, &layout);
  if (status != WEFT_OK) {
    REQUIRE(status == WEFT_ERROR_SCHEMA || status == WEFT_ERROR_LIMIT);
    REQUIRE(weft_last_error()[0] != '\0');
  } else {
    check_layout(layout);
    if (!layout->bare) {
      check_round_trip(world, layout);
    }
    check_storage(world, fields);
    weft_layout_release(world, layout);
  }
  free(fields);
  REQUIRE(weft_world_close(world) == WEFT_OK);
  return 0;
}
