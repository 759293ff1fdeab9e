/* Bytes that are no sound save. */
#include "support/test.h"

#include "support/links.h"
#include "support/saves.h"
#include "support/seal.h"

static save bytes;

static void make_save(void) {
  weft_entity entities[4];
  fill_grid(2, 2, false, entities);
  assert_ok(weft_entity_set_parent(world, entities[1], entities[0]));
  assert_ok(weft_entity_set_parent(world, entities[2], entities[1]));
  assert_ok(weft_entity_destroy(world, entities[3]));
  weft_type likes = RELATION("Likes", .fields = "int much;");
  LINK(entities[0], likes, entities[2]);
  LINK(entities[1], likes, entities[2]);
  assert_ok(weft_entity_set_name(world, entities[0], "anna"));
  assert_ok(weft_entity_set_name(world, entities[1], "bert"));
  assert_ok(weft_world_emit(world, HIT, NULL));
  ADD_QUERY("add", .body = add_point, .query = TERMS(WRITE(HEALTH)), .changed = TYPES(HEALTH));
  RUN(1);
  free(bytes.bytes);
  bytes = save_of_world();
  SPAWN(POINTS(1));
}

static char *contents_of(const char *tag) {
  return find_chunk(bytes, tag) + sizeof(weft_chunk_header);
}

/* Loads the save with one number changed, and a checksum that fits. */
static weft_status load_with(char *at, uint32_t number) {
  uint32_t old;
  memcpy(&old, at, sizeof old);
  memcpy(at, &number, sizeof number);
  seal_save(bytes.bytes, bytes.size);
  weft_status status = load_save(bytes, &(weft_restore_desc){.drop = true});
  memcpy(at, &old, sizeof old);
  seal_save(bytes.bytes, bytes.size);
  return status;
}

#define assert_bad(call, ...) assert_refused(call, WEFT_ERROR_FORMAT, __VA_ARGS__)

TEST(the_message_says_what_is_wrong_with_a_file) {
  make_save();
  assert_bad(load_save((save){bytes.bytes, 0}, NULL), "empty");
  assert_bad(load_save((save){(char[]){"return { hp = 1 }"}, 17}, NULL), "not a Weft save");
  for (size_t size = 1; size < bytes.size; size++) {
    assert_bad(load_save((save){bytes.bytes, size}, NULL), "cut short");
  }
  assert_bad(load_with(bytes.bytes + offsetof(weft_save_header, version), 2), "newer", "format 2");
  assert_bad(load_with(bytes.bytes + 4, 0x1a0a0a54), "line ends");
  assert_true(append_to_save(&bytes, "!", 1));
  assert_bad(load_save(bytes, NULL), "more bytes follow");
}

TEST(what_a_later_release_may_add_is_refused_as_newer) {
  /* The first type is Position, whose first field is x. */
  enum { KIND = 8 + sizeof "Position" - 1, FLAGS = KIND + 4, SCALAR = KIND + 28 + 5 };
  make_save();
  assert_bad(load_with(bytes.bytes + offsetof(weft_save_header, flags), 2), "newer");
  assert_bad(load_with(find_chunk(bytes, "KIDS"), 0x5a5a5a5a), "newer", "kind of data");
  assert_bad(load_with(contents_of("TYPE") + KIND, 100), "newer", "kind of type");
  assert_bad(load_with(contents_of("TYPE") + FLAGS, 1 << 30), "newer", "kind of type");
  assert_bad(load_with(contents_of("TYPE") + SCALAR, 100), "newer", "type of field");
}

TEST(the_checksum_finds_every_flipped_bit) {
  make_save();
  for (size_t bit = sizeof(weft_save_header) * 8; bit < bytes.size * 8; bit++) {
    ((unsigned char *)bytes.bytes)[bit / 8] ^= (unsigned char)(1U << bit % 8);
    assert_fails(load_save(bytes, NULL), WEFT_ERROR_FORMAT, "damaged", "checksum");
    ((unsigned char *)bytes.bytes)[bit / 8] ^= (unsigned char)(1U << bit % 8);
  }
}

TEST(a_broken_hierarchy_is_refused) {
  make_save();
  char *pairs = contents_of("KIDS"); /* 1, 2, then 2, 3 */
  assert_bad(load_with(pairs, 3), "cycle");
  assert_bad(load_with(pairs, 2), "its own parent");
  assert_bad(load_with(pairs, 4), "not alive");
  assert_bad(load_with(pairs + 4, 3), "has two");
}

TEST(broken_links_and_names_are_refused) {
  enum { FIRST = 8, SECOND = FIRST + 12, SOURCES = SECOND + 16 };
  make_save();
  char *links = contents_of("LINK"); /* 1 to 3, then 2 to 3 */
  assert_bad(load_with(links, POSITION), "wrong kind");
  assert_bad(load_with(links + FIRST + 4, 4), "not alive");
  assert_bad(load_with(links + FIRST, 3), "lacks its relation");
  assert_bad(load_with(links + SECOND, 1), "repeated");
  assert_bad(load_with(links + SOURCES + 4, 2), "sources of a target");
  assert_bad(load_with(links + SOURCES, 2), "sources of a target");
  char *names = contents_of("NAME");
  assert_bad(load_with(names, 4), "not alive");
  assert_bad(load_with(names, 2), "two names");
  assert_bad(load_with(names + 8, 0x74726562), "two have one");
  memcpy(find_chunk(bytes, "LINK"), "SKIP\0", 5);
  seal_save(bytes.bytes, bytes.size);
  assert_bad(load_save(bytes, NULL), "no link of it");
}

/* Every count is somewhere, whatever its alignment. */
TEST(a_huge_number_anywhere_takes_no_memory_and_breaks_no_world) {
  const uint32_t numbers[] = {1000, 1 << 24, WEFT_MAX_ENTITIES, INT32_MAX, UINT32_MAX};
  test_memory counts;
  make_save();
  for (size_t at = sizeof(weft_save_header); at + 12 <= bytes.size; at++) {
    uint32_t old;
    memcpy(&old, bytes.bytes + at, sizeof old);
    for (uint32_t i = 0; i < COUNT_OF(numbers); i++) {
      weft_allocator allocator = counting_allocator(&counts);
      weft_snapshot *snapshot;
      memcpy(bytes.bytes + at, &numbers[i], sizeof old);
      seal_save(bytes.bytes, bytes.size);
      weft_status status = weft_snapshot_from_bytes(bytes.bytes, bytes.size, &allocator, &snapshot);
      assert_true(status == WEFT_OK || status == WEFT_ERROR_FORMAT);
      assert_in_range(counts.peak_bytes, 0, 16 * bytes.size);
      status = status == WEFT_OK ? weft_world_restore(world, snapshot, NULL) : WEFT_OK;
      assert_true(status == WEFT_OK || status == WEFT_ERROR_LAYOUT);
      assert_ok(weft_world_verify(world));
      assert_ok(weft_snapshot_close(snapshot));
    }
    memcpy(bytes.bytes + at, &old, sizeof old);
  }
  assert_in_range(memory.peak_bytes, 0, 4 << 20);
}

/* A weft_read_fn that gives a few bytes at a time. */
static bool trickle(void *user, void *buffer, size_t capacity, size_t *length) {
  save *left = user;
  *length = WEFT_MIN_OF(WEFT_MIN_OF(capacity, left->size), (size_t)7);
  memcpy(buffer, left->bytes, *length);
  *left = (save){left->bytes + *length, left->size - *length};
  return true;
}

TEST(a_stream_takes_memory_for_what_it_gives_and_not_for_what_it_claims) {
  test_memory counts;
  weft_allocator allocator = counting_allocator(&counts);
  weft_snapshot *snapshot;
  make_save();
  save left = bytes;
  assert_ok(weft_snapshot_read(trickle, &left, &allocator, &snapshot));
  RESTORE(snapshot);
  assert_ok(weft_snapshot_close(snapshot));
  memcpy(bytes.bytes + offsetof(weft_save_header, size), &(uint64_t){UINT64_C(1) << 50}, 8);
  left = bytes;
  assert_fails(weft_snapshot_read(trickle, &left, &allocator, &snapshot), WEFT_ERROR_FORMAT,
               "cut short");
  assert_true(snapshot == NULL && counts.bytes == 0 && counts.peak_bytes < 128 << 10);
}

TEST(a_nan_loses_its_payload_and_a_bool_is_0_or_1) {
  weft_type odd = DECLARE("Odd", .fields = "double wide; float narrow; bool flag[4];");
  const uint32_t words[] = {0xdeadbeef, 0xfff91234, 0x7fa01234, 0x00ff0201};
  weft_entity entity = SPAWN({odd, words, NULL});
  save made = save_of_world();
  assert_ok(load_save(made, NULL));
  assert_memory_equal(row_of(entity, odd), ARRAY(uint32_t, 0, 0xfff80000, 0x7fc00000, 0x00010101),
                      sizeof words);
  free(made.bytes);
}

TEST(a_nan_is_found_in_any_row_of_bytes_at_any_address) {
  enum { ROWS = 37 };
  weft_type level = DECLARE("Level", .fields = "float height;");
  weft_entity entities[ROWS];
  for (uint32_t row = 0; row < ROWS; row++) {
    entities[row] = SPAWN(DEFAULT(level));
  }
  for (uint32_t row = 0; row < ROWS; row++) {
    assert_ok(weft_entity_set(world, entities[row], &(weft_value){level, &(uint32_t){~0U}, NULL}));
    save made = save_of_world();
    size_t size = made.size, shift = row % 2;
    assert_true(append_to_save(&made, "", 1));
    assert_ok(load_save((save){memmove(made.bytes + shift, made.bytes, size), size}, NULL));
    assert_memory_equal(row_of(entities[row], level), &(uint32_t){0xffc00000}, sizeof(float));
    assert_ok(weft_entity_set(world, entities[row], &(weft_value){level, &(float){0}, NULL}));
    free(made.bytes);
  }
}

#ifndef WEFT_STRESS
TEST(spare_rows_of_a_small_layout_take_no_room_in_a_large_one) {
  weft_type cargo = DECLARE("Cargo", .fields = "char text[1];");
  SPAWN(DEFAULT(cargo));
  free(bytes.bytes);
  bytes = save_of_world();
  use_threads(1);
  DECLARE("Cargo", .fields = "char text[65536];");
  assert_ok(load_with(contents_of("BKP1") + 16, 1024)); /* the capacity of the one cluster */
  assert_in_range(memory.peak_bytes, 0, 1 << 20);
}
#endif

int main(void) {
  int failed = run_all_tests();
  free(bytes.bytes);
  return failed;
}
