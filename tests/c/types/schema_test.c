#include "support/test.h"

WEFT_STRUCT_DEFINE(Scalars, int8_t a; uint8_t b; int16_t c; uint16_t d; int32_t e; uint32_t f;
                   int64_t g; uint64_t h; float i; double j; bool k; char l; weft_ref m; int n;);
WEFT_STRUCT_DEFINE(Nested, char flag; Position corners[2][3]; double weight; char name[5];);

static const weft_layout *layout_of(weft_type type) {
  weft_type_info info;
  assert_ok(weft_type_describe(world, type, &info));
  return info.layout;
}

static uint64_t signature_of(const char *fields) {
  const weft_layout *layout;
  assert_ok(weft_layout_parse(world, fields, &layout));
  uint64_t signature = layout->signature;
  weft_layout_release(world, layout);
  return signature;
}

static weft_status parse(const char *fields) {
  const weft_layout *layout = NULL;
  weft_status status = weft_layout_parse(world, fields, &layout);
  weft_layout_release(world, layout);
  return status;
}

TEST(every_scalar_lies_where_the_compiler_puts_it) {
#define FIELD(name, scalar)                                                                        \
  { #name, scalar, offsetof(Scalars, name), sizeof(((Scalars *)0)->name) }
  const struct {
    const char *name;
    weft_scalar scalar;
    size_t offset, size;
  } wanted[] = {FIELD(a, WEFT_INT8),   FIELD(b, WEFT_UINT8),  FIELD(c, WEFT_INT16),
                FIELD(d, WEFT_UINT16), FIELD(e, WEFT_INT32),  FIELD(f, WEFT_UINT32),
                FIELD(g, WEFT_INT64),  FIELD(h, WEFT_UINT64), FIELD(i, WEFT_FLOAT),
                FIELD(j, WEFT_DOUBLE), FIELD(k, WEFT_BOOL),   FIELD(l, WEFT_CHAR),
                FIELD(m, WEFT_REF),    FIELD(n, WEFT_INT32)};
  const weft_layout *layout = layout_of(DECLARE(WEFT_STRUCT_DESC(Scalars, WEFT_KIND_COMPONENT)));
  assert_int_equal(layout->field_count, COUNT_OF(wanted));
  assert_false(layout->bare);
  for (uint32_t i = 0; i < COUNT_OF(wanted); i++) {
    const weft_field *field = &layout->fields[i];
    assert_string_equal(field->name, wanted[i].name);
    assert_int_equal(field->scalar, wanted[i].scalar);
    assert_int_equal(field->offset, wanted[i].offset);
    assert_int_equal(field->element_size, wanted[i].size);
    assert_int_equal(field->count, 1);
    assert_int_equal(field->rank, 0);
  }
}

TEST(arrays_and_earlier_structs_can_be_fields) {
  const weft_layout *layout = layout_of(DECLARE(WEFT_STRUCT_DESC(Nested, WEFT_KIND_COMPONENT)));
  const weft_field *corners = &layout->fields[1];
  assert_int_equal(corners->scalar, WEFT_STRUCT);
  assert_int_equal(corners->nested->signature, layout_of(POSITION)->signature);
  assert_int_equal(corners->offset, offsetof(Nested, corners));
  assert_int_equal(corners->element_size, sizeof(Position));
  assert_int_equal(corners->count, 6);
  assert_int_equal(corners->rank, 2);
  assert_int_equal(corners->dimensions[0], 2);
  assert_int_equal(corners->dimensions[1], 3);
  assert_int_equal(layout->fields[3].offset, offsetof(Nested, name));
}

TEST(spelling_does_not_change_a_layout) {
  uint64_t plain = signature_of("float x; float y;");
  assert_int_equal(signature_of("float x,y"), plain);
  assert_int_equal(signature_of("\tfloat\tx ,\r\n y ;\n"), plain);
  assert_int_equal(signature_of("/* a; */ float x, // b, c\n y; // end"), plain);
  assert_int_equal(signature_of("unsigned int n;"), signature_of("uint32_t n;"));
  assert_int_equal(signature_of("int n;"), signature_of("int32_t n;"));
}

TEST(names_types_order_and_shape_change_a_layout) {
  const char *lists[] = {"float x, y;", "float y, x;",    "float x, z;",    "int x, y;",
                         "float x[2];", "float x[1][2];", "float x[2][1];", "double x;",
                         "weft_ref x;", "Position x;",    "Health x;",      "float x;",
                         "float x[1];", "float xy;",      "float value;",   "float"};
  for (uint32_t i = 0; i < COUNT_OF(lists); i++) {
    for (uint32_t j = 0; j < i; j++) {
      assert_int_not_equal(signature_of(lists[i]), signature_of(lists[j]));
    }
  }
}

TEST(a_signature_is_the_same_in_every_world) {
  uint64_t signature = signature_of("Position at; int n;");
  use_threads(1);
  DECLARE("Unrelated", .fields = "int n;");
  assert_int_equal(signature_of("Position at; int n;"), signature);
}

TEST(a_lone_type_is_one_field_named_value) {
  const weft_layout *layout = layout_of(FRONT);
  assert_true(layout->bare);
  assert_int_equal(layout->size, 4);
  assert_int_equal(layout->field_count, 1);
  assert_string_equal(layout->fields[0].name, "value");
}

TEST(a_lone_struct_is_that_struct) {
  assert_int_equal(signature_of("Position"), layout_of(POSITION)->signature);
}

TEST(only_a_buffer_may_be_a_lone_type) {
  weft_type type;
  assert_refused(weft_type_declare(world, TYPE("Lone", .fields = "float"), &type),
                 WEFT_ERROR_SCHEMA, "Lone");
}

TEST(an_error_gives_the_cause_and_the_position) {
  assert_fails(parse("float x;\nfloat *y;"), WEFT_ERROR_SCHEMA, "pointer", "2", "7");
  assert_fails(parse("float speed, y, speed;"), WEFT_ERROR_SCHEMA, "speed", "17");
  assert_fails(parse("int n; flaot x;"), WEFT_ERROR_SCHEMA, "flaot", "8");
}

TEST(malformed_lists_are_refused) {
  const char *lists[] = {"",
                         " /* only */ ",
                         ";",
                         "float;",
                         "float x y;",
                         "float x,;",
                         "float 1x;",
                         "float x[0];",
                         "float x[-1];",
                         "float x[;",
                         "float x[2;",
                         "float x[n];",
                         "float x[2v];",
                         "float x[08];",
                         "int x : 3;",
                         "int x = 1;",
                         "float x; /* open",
                         "float x; /",
                         "float float;",
                         "unsigned float x;",
                         "long x;",
                         "void x;",
                         "struct { int a; } x;",
                         "float \xc3\xa9;",
                         "Frozen x;",
                         "Later x;"};
  for (uint32_t i = 0; i < COUNT_OF(lists); i++) {
    if (parse(lists[i]) != WEFT_ERROR_SCHEMA) {
      fail_msg("\"%s\" was not refused as a schema error", lists[i]);
    }
  }
  assert_fails(parse(NULL), WEFT_ERROR_ARGUMENT, "");
}

TEST(a_size_that_would_overflow_is_refused) {
  assert_fails(parse("double x[65536][65536];"), WEFT_ERROR_LIMIT, "");
  assert_fails(parse("char x[4294967297];"), WEFT_ERROR_LIMIT, "");
  assert_fails(parse("char x[18446744073709551617];"), WEFT_ERROR_LIMIT, "");
  assert_fails(parse("char x[65536][65536][65536][65536];"), WEFT_ERROR_LIMIT, "");
}

TEST(a_leading_zero_never_means_other_than_in_c) {
  const weft_layout *layout = NULL;
  weft_status status = weft_layout_parse(world, "char x[010];", &layout);
  assert_true(status == WEFT_ERROR_SCHEMA || layout->size == 8);
  weft_layout_release(world, layout);
}

TEST(size_and_rank_reach_their_limits) {
  assert_ok(parse("char x[65536];"));
  assert_fails(parse("char x[65536], y;"), WEFT_ERROR_LIMIT, "65536");
  assert_ok(parse("char x[1][1][1][1];"));
  assert_fails(parse("char x[1][1][1][1][1];"), WEFT_ERROR_LIMIT, "4");
}

static weft_status parse_repeated(const char *piece, uint32_t count) {
  char *fields = repeated(piece, count);
  weft_status status = parse(fields);
  free(fields);
  return status;
}

TEST(the_field_count_reaches_its_limit) {
  assert_ok(parse_repeated("char f#;", WEFT_MAX_FIELDS));
  assert_fails(parse_repeated("char f#;", WEFT_MAX_FIELDS + 1), WEFT_ERROR_LIMIT, "1024");
}

TEST(a_field_name_reaches_its_limit) {
  char fields[sizeof "int " + WEFT_MAX_NAME_LENGTH + 1] = "int ";
  memset(fields + 4, 'n', WEFT_MAX_NAME_LENGTH);
  assert_ok(parse(fields));
  fields[4 + WEFT_MAX_NAME_LENGTH] = 'n';
  assert_fails(parse(fields), WEFT_ERROR_LIMIT, "127");
}

TEST(the_text_reaches_its_limit) {
  char *fields = repeated(" ", WEFT_MAX_SCHEMA_LENGTH + 1);
  snprintf(fields + WEFT_MAX_SCHEMA_LENGTH - 5, 7, "int x;");
  assert_ok(parse(fields + 1));
  assert_fails(parse(fields), WEFT_ERROR_LIMIT, "65536");
  free(fields);
}

static weft_status nest(int level, const char *members) {
  char name[32], fields[64];
  weft_type type;
  snprintf(name, sizeof name, "Level%d", level);
  snprintf(fields, sizeof fields, "Level%d %s;", level - 1, members);
  return weft_type_declare(world, TYPE(name, .fields = level == 1 ? "char x;" : fields), &type);
}

TEST(nesting_reaches_its_limit) {
  for (int level = 1; level <= WEFT_MAX_SCHEMA_DEPTH; level++) {
    assert_ok(nest(level, "a, b"));
  }
  assert_fails(nest(WEFT_MAX_SCHEMA_DEPTH + 1, "a"), WEFT_ERROR_LIMIT, "16");
}

int main(void) {
  return run_all_tests();
}
