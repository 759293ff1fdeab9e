#include "support/test.h"

WEFT_STRUCT_DEFINE(Inner, char flag; float values[2];);
WEFT_STRUCT_DEFINE(Padded, char first; double real; Inner inner[2]; char last;);

static uint64_t seen[32];
static uint32_t seen_count;

static void assert_hash_is_new(void) {
  uint64_t hash = world_hash();
  assert_int_equal(world_hash(), hash);
  for (uint32_t i = 0; i < seen_count; i++) {
    assert_int_not_equal(hash, seen[i]);
  }
  seen[seen_count++] = hash;
}

TEST(every_kind_of_data_changes_the_hash) {
  assert_hash_is_new();
  weft_entity first = SPAWN(POINTS(1)), second = SPAWN(POINTS(1)), third = SPAWN(POINTS(1));
  assert_hash_is_new();
  assert_ok(set_value(first, POINTS(2)));
  assert_hash_is_new();
  assert_ok(set_value(third, DEFAULT(FROZEN)));
  assert_hash_is_new();
  assert_ok(weft_entity_remove(world, third, FROZEN));
  assert_ok(set_value(third, DEFAULT(MARKED)));
  assert_hash_is_new();
  assert_ok(weft_entity_set_parent(world, second, first));
  assert_ok(weft_entity_set_parent(world, third, first));
  assert_hash_is_new();
  assert_ok(weft_entity_set_parent(world, second, first));
  assert_hash_is_new();
  ((Score *)data_of(SCORE))->high = 1;
  assert_hash_is_new();
  ((int32_t *)data_of(BACK))[BUFFER_LENGTH - 1] = 1;
  assert_hash_is_new();
  assert_ok(weft_world_resize(world, FRONT, BUFFER_LENGTH + 1));
  assert_hash_is_new();
  assert_ok(weft_world_emit(world, HIT, NULL));
  assert_hash_is_new();
}

TEST(ids_and_row_order_change_the_hash) {
  weft_entity first = SPAWN(POINTS(1));
  weft_entity second = SPAWN(POINTS(1));
  assert_hash_is_new();
  assert_ok(set_value(first, DEFAULT(FROZEN)));
  assert_ok(weft_entity_remove(world, first, FROZEN));
  assert_hash_is_new();
  assert_ok(weft_entity_destroy(world, second));
  assert_ok(weft_entity_destroy(world, first));
  SPAWN_MANY(2, POINTS(1));
  assert_hash_is_new();
}

static uint64_t hash_with(int padding, uint64_t double_bits, uint32_t float_bits) {
  Padded value;
  memset(&value, padding, sizeof value);
  value.first = value.last = 1;
  memcpy(&value.real, &double_bits, sizeof double_bits);
  for (int i = 0; i < 2; i++) {
    value.inner[i].flag = 1;
    value.inner[i].values[0] = 0;
    memcpy(&value.inner[i].values[1], &float_bits, sizeof float_bits);
  }
  use_threads(1);
  DECLARE(WEFT_STRUCT_DESC(Inner, WEFT_KIND_COMPONENT));
  const char *fields = weft_fields_of_Padded();
  SPAWN({DECLARE("C", .kind = WEFT_KIND_COMPONENT, .fields = fields), &value, NULL});
  DECLARE("R", .kind = WEFT_KIND_RESOURCE, .fields = fields, .defaults = &value);
  DECLARE("B", .kind = WEFT_KIND_BUFFER, .fields = fields, .defaults = &value, .length = 3);
  assert_ok(
      weft_world_emit(world, DECLARE("E", .kind = WEFT_KIND_EVENT, .fields = fields), &value));
  return world_hash();
}

TEST(padding_is_skipped) {
  assert_int_equal(hash_with(0x00, 1, 1), hash_with(0xff, 1, 1));
}

TEST(all_nans_are_alike_and_unlike_infinity) {
  uint64_t hash = hash_with(0, 0x7ff8000000000000u, 0x7fc00000u);
  assert_int_equal(hash_with(0, 0xfff8000000000123u, 0xffc00456u), hash);
  assert_int_not_equal(hash_with(0, 0x7ff0000000000000u, 0x7fc00000u), hash);
  assert_int_not_equal(hash_with(0, 0x7ff8000000000000u, 0x7f800000u), hash);
}

TEST(the_bytes_of_an_opaque_type_count) {
  weft_type opaque = DECLARE("Opaque", .size = 3, .alignment = 1);
  weft_entity entity = SPAWN({opaque, "ab", NULL});
  assert_hash_is_new();
  assert_ok(set_value(entity, (weft_value){opaque, "abc", NULL}));
  assert_hash_is_new();
}

TEST(the_slot_of_an_object_is_skipped) {
  weft_type sprite = DECLARE("Sprite", .kind = WEFT_KIND_OBJECT);
  weft_entity entity = SPAWN({sprite, &(uint32_t){1}, NULL});
  uint64_t hash = world_hash();
  assert_ok(set_value(entity, (weft_value){sprite, &(uint32_t){2}, NULL}));
  assert_int_equal(world_hash(), hash);
}

static uint64_t hash_of_spawn(bool reversed) {
  use_threads(1);
  weft_value values[] = {AT(1, 2), POINTS(3), AT(1, 2)};
  assert_ok(weft_entity_spawn(world, values + reversed, 2, NULL));
  return world_hash();
}

TEST(the_order_of_values_does_not_matter) {
  assert_int_equal(hash_of_spawn(false), hash_of_spawn(true));
}

int main(void) {
  return run_all_tests();
}
