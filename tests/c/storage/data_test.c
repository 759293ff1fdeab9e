#include "support/test.h"

static uint32_t length_of(weft_type type) {
  const void *data;
  uint32_t length = 0;
  assert_ok(weft_world_read(world, type, &data, &length));
  assert_non_null(data);
  return length;
}

TEST(a_resource_starts_as_its_defaults_and_is_written_in_place) {
  const void *data;
  weft_type level =
      DECLARE("Level", .kind = WEFT_KIND_RESOURCE, .fields = "int n;", .defaults = &(int){3});
  assert_ok(weft_world_read(world, level, &data, NULL));
  assert_int_equal(*(const int *)data, 3);
  *(int *)data_of(level) = 4;
  assert_int_equal(*(const int *)data, 4);
  assert_int_equal(length_of(level), 1);
}

TEST(resizing_keeps_the_common_part_and_fills_the_rest_with_defaults) {
  weft_type pairs = DECLARE("Pairs", .kind = WEFT_KIND_BUFFER, .fields = "int a, b;",
                            .defaults = (int[]){1, 2}, .length = 3);
  memcpy(data_of(pairs), (int[]){5, 6, 7, 8}, 4 * sizeof(int));
  assert_ok(weft_world_resize(world, pairs, 1));
  assert_ok(weft_world_resize(world, pairs, 3));
  assert_int_equal(length_of(pairs), 3);
  assert_memory_equal(data_of(pairs), ((int[]){5, 6, 1, 2, 1, 2}), 6 * sizeof(int));
}

TEST(a_buffer_can_be_empty) {
  assert_int_equal(length_of(DECLARE("Empty", .kind = WEFT_KIND_BUFFER, .fields = "float")), 0);
  assert_ok(weft_world_resize(world, FRONT, 0));
  assert_int_equal(length_of(FRONT), 0);
}

TEST(declaring_a_buffer_again_keeps_its_length) {
  assert_ok(weft_world_resize(world, FRONT, 5));
  DECLARE("Front", .kind = WEFT_KIND_BUFFER, .fields = "int32_t", .length = BUFFER_LENGTH);
  assert_int_equal(length_of(FRONT), 5);
}

TEST(the_wrong_kind_is_refused) {
  const void *seen;
  void *data;
  assert_refused(weft_world_read(world, HEALTH, &seen, NULL), WEFT_ERROR_ARGUMENT, "Health");
  assert_refused(weft_world_write(world, HIT, &data, NULL), WEFT_ERROR_ARGUMENT, "Hit");
  assert_refused(weft_world_resize(world, SCORE, 2), WEFT_ERROR_ARGUMENT, "Score", "buffer");
}

TEST(a_buffer_too_long_for_the_limit_or_the_memory_is_refused) {
  weft_type type;
  assert_refused(weft_world_resize(world, FRONT, WEFT_MAX_BUFFER_LENGTH + 1u), WEFT_ERROR_LIMIT,
                 "2147483647");
  assert_refused(weft_world_resize(world, FRONT, WEFT_MAX_BUFFER_LENGTH), WEFT_ERROR_MEMORY,
                 "memory");
  assert_refused(weft_type_declare(
                     world,
                     TYPE("Long", .kind = WEFT_KIND_BUFFER, .fields = "char", .length = UINT32_MAX),
                     &type),
                 WEFT_ERROR_LIMIT, "2147483647");
  assert_int_equal(length_of(FRONT), BUFFER_LENGTH);
}

int main(void) {
  return run_all_tests();
}
