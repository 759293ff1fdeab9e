#include "support/test.h"

#include "support/saves.h"

#include <stdalign.h>

#define SIDE 4
#define BONES (SIDE * 2U + 1)

enum blend { BLEND_NONE = 1, BLEND_ADD = 4 };
typedef uint32_t texture_id;
typedef struct device_state {
  double words[3];
} device_state;

WEFT_STRUCT_DEFINE(
    Model, char tag; alignas(16) float matrix[SIDE][SIDE]; size_t count;
    const struct mesh *mesh, **parts; enum blend blend; enum {FLAT = 2, ROUND} shading;
    texture_id texture; union {
      float weight;
      double precise[2];
    } blob;
    struct { int16_t low, high; } range; device_state device; WEFT_LIST_OF(float) path;
    uint8_t bones[BONES]; long ticks;);

static const weft_layout *layout_of(weft_type type) {
  weft_type_info info;
  assert_ok(weft_type_describe(world, type, &info));
  return info.layout;
}

static weft_type declare_model(void) {
  DECLARE("texture_id", WEFT_KIND_STRUCT, .fields = "uint32_t");
  DECLARE("device_state", WEFT_KIND_STRUCT, .size = sizeof(device_state),
          .alignment = alignof(device_state));
  return DECLARE(WEFT_STRUCT_DESC(Model, WEFT_KIND_COMPONENT));
}

TEST(the_fields_of_a_real_struct_lie_where_the_compiler_puts_them) {
#define FIELD(name, scalar)                                                                        \
  { #name, scalar, offsetof(Model, name), sizeof(((Model *)0)->name) }
  const struct {
    const char *name;
    weft_scalar scalar;
    size_t offset, size;
  } wanted[] = {FIELD(tag, WEFT_CHAR),
                FIELD(matrix, WEFT_FLOAT),
                FIELD(count, sizeof(size_t) == 8 ? WEFT_UINT64 : WEFT_UINT32),
                {"mesh", WEFT_STRUCT, offsetof(Model, mesh), sizeof(void *)},
                {"parts", WEFT_STRUCT, offsetof(Model, parts), sizeof(void *)},
                FIELD(blend, WEFT_INT32),
                FIELD(shading, WEFT_INT32),
                FIELD(texture, WEFT_UINT32),
                FIELD(blob, WEFT_STRUCT),
                FIELD(range, WEFT_STRUCT),
                FIELD(device, WEFT_STRUCT),
                FIELD(path, WEFT_LIST),
                FIELD(bones, WEFT_UINT8),
                FIELD(ticks, sizeof(long) == 8 ? WEFT_INT64 : WEFT_INT32)};
  const weft_layout *layout = layout_of(declare_model());
  assert_int_equal(layout->field_count, COUNT_OF(wanted));
  assert_int_equal(layout->alignment, 16);
  for (uint32_t i = 0; i < COUNT_OF(wanted); i++) {
    const weft_field *field = &layout->fields[i];
    assert_string_equal(field->name, wanted[i].name);
    assert_int_equal(field->scalar, wanted[i].scalar);
    assert_int_equal(field->offset, wanted[i].offset);
    assert_int_equal(field->count * field->element_size, wanted[i].size);
  }
  assert_string_equal(layout->fields[9].nested->fields[1].name, "high");
  assert_int_equal(layout->fields[11].nested->fields[0].scalar, WEFT_FLOAT);
}

TEST(a_pointer_is_kept_by_a_snapshot_but_is_neither_hashed_nor_saved) {
  weft_type type = declare_model();
  Model model = {.blob.precise = {1, 2}, .device = {{3, 4, 5}}};
  weft_entity entity = SPAWN({.type = type, .data = &model});
  uint64_t hash = world_hash();
  model.mesh = (const struct mesh *)&model;
  assert_ok(set_value(entity, (weft_value){.type = type, .data = &model}));
  assert_int_equal(world_hash(), hash);

  weft_snapshot *snapshot = take_snapshot();
  save saved = save_of_world();
  assert_ok(load_save(saved, NULL));
  const Model *row = row_of(entity, type);
  assert_true(row->mesh == NULL && row->blob.precise[1] == 2 && row->device.words[2] == 5);
  assert_int_equal(world_hash(), hash);
  RESTORE(snapshot);
  assert_ptr_equal(((const Model *)row_of(entity, type))->mesh, &model);
  assert_ok(weft_snapshot_close(snapshot));
  free(saved.bytes);

  model.blob.precise[1] = 7;
  assert_ok(set_value(entity, (weft_value){.type = type, .data = &model}));
  assert_int_not_equal(world_hash(), hash);
}

TEST(an_opaque_field_survives_a_reload_that_moves_it) {
  DECLARE("Handle", WEFT_KIND_STRUCT, .size = 4, .alignment = 4);
  weft_type type = DECLARE("Sprite", .fields = "Handle image;", .reloadable = true);
  weft_entity entity = SPAWN({.type = type, .data = &(uint32_t){77}});
  assert_ok(weft_stage_begin(world));
  DECLARE("Sprite", .fields = "float size; Handle image;", .reloadable = true);
  assert_ok(weft_stage_commit(world, NULL, NULL));
  assert_int_equal(((const uint32_t *)row_of(entity, type))[1], 77);
}

typedef struct Body {
  unsigned flags : 3;
  alignas(32) float matrix[SIDE * SIDE];
  union {
    int32_t whole;
    float part;
  };
  void (*on_hit)(void);
  uint8_t mode;
} Body;

static weft_status declare_body(const weft_member *members, size_t count) {
  return weft_type_declare(world,
                           TYPE("Body", .size = sizeof(Body), .alignment = alignof(Body),
                                .members = members, .member_count = count),
                           NULL);
}

TEST(members_describe_any_struct_in_any_order) {
  assert_ok(declare_body(LIST(weft_member, WEFT_MEMBER(Body, uint8_t, mode),
                              WEFT_MEMBER(Body, float[SIDE][SIDE], matrix),
                              WEFT_MEMBER(Body, void *, on_hit), WEFT_OPAQUE_MEMBER(Body, whole))));
  weft_type type = weft_type_find(world, "Body");
  const weft_layout *layout = layout_of(type);
  assert_true(layout->field_count == 4 && layout->size == sizeof(Body));
  assert_true(layout->fields[0].offset == 32 && layout->fields[0].rank == 2);
  assert_true(layout->fields[2].nested->is_pointer);
  weft_entity entity = SPAWN({.type = type, .data = &(Body){.flags = 5, .mode = 9}});
  assert_ok(set_value(entity, DEFAULT(FROZEN)));
  const Body *row = row_of(entity, type);
  assert_true(row->flags == 5 && row->mode == 9 && (uintptr_t)row % 32 == 0);
}

TEST(members_that_cannot_be_right_are_refused) {
  assert_fails(declare_body(LIST(weft_member, WEFT_MEMBER(Body, float, matrix))), WEFT_ERROR_LAYOUT,
               "matrix", "another size");
  assert_fails(declare_body(LIST(weft_member, WEFT_MEMBER(Body, int, whole),
                                 WEFT_MEMBER(Body, float, part))),
               WEFT_ERROR_LAYOUT, "part", "overlaps");
  assert_fails(declare_body(LIST(weft_member, {"x", "float", sizeof(Body), 4})), WEFT_ERROR_LAYOUT,
               "outside");
  assert_fails(declare_body(LIST(weft_member, {"x", "float", 2, 4})), WEFT_ERROR_LAYOUT, "aligned");
  assert_fails(declare_body(LIST(weft_member, {"x", NULL, 0, 0})), WEFT_ERROR_LAYOUT, "size");
  assert_fails(declare_body(LIST(weft_member, {"x", "flaot", 0, 4})), WEFT_ERROR_SCHEMA, "float");
  assert_fails(declare_body(LIST(weft_member, {"x y", "float", 0, 4})), WEFT_ERROR_SCHEMA, "name");
  assert_fails(declare_body(LIST(weft_member, {NULL, "float", 0, 4})), WEFT_ERROR_ARGUMENT, "name");
}

TEST(what_c_could_not_compile_is_refused) {
  const char *lists[] = {
      "mesh *a, b;",       "union { string s; } u;", "union { } u;",    "struct { int a; ",
      "alignas(3) int a;", "int a[4 / 0];",          "int a[1 << 40];", "int a[(2];",
      "enum { A = 1 ",     "WEFT_LIST_OF(mesh *) a;"};
  for (uint32_t i = 0; i < COUNT_OF(lists); i++) {
    assert_fails(weft_type_declare(world, TYPE("Bad", .fields = lists[i], .size = 8), NULL),
                 WEFT_ERROR_SCHEMA, "");
  }
}

TEST(a_check_names_the_field_that_differs) {
  weft_type_desc desc = WEFT_STRUCT_TYPE(Position, WEFT_KIND_COMPONENT);
  assert_ok(weft_type_check(world, &desc));
  assert_ok(weft_type_check(world, TYPE("Unknown", .fields = "int a;")));
  assert_int_equal(weft_type_find(world, "Unknown"), 0);
  assert_fails(weft_type_check(world, TYPE("Position", .fields = "float x, y, z;")),
               WEFT_ERROR_LAYOUT, "field z");
  desc.kind = WEFT_KIND_EVENT;
  assert_fails(weft_type_check(world, &desc), WEFT_ERROR_LAYOUT, "a component");
}

int main(void) {
  return run_all_tests();
}
