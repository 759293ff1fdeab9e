/* Hooks as C code writes them, without `move`. tests/host/classes_test.cpp has the random games. */
#include "support/test.h"

#include "support/saves.h"

typedef struct Note {
  char *text;
  int32_t size;
} Note;

static atomic_int living;

static char *copy_of(const char *text, size_t length) {
  char *copy = calloc(length + 1, 1);
  return memcpy(copy, text, length);
}

static void construct(void *user, void *to) {
  *(Note *)to = (Note){copy_of("", 0), 1};
  ++*(atomic_int *)user;
}

static void copy(void *user, void *to, const void *from) {
  const Note *original = from;
  *(Note *)to = (Note){copy_of(original->text, strlen(original->text)), original->size};
  ++*(atomic_int *)user;
}

static void destroy(void *user, void *value) {
  free(((Note *)value)->text);
  --*(atomic_int *)user;
}

static bool save_text(void *user, const void *value, weft_write_fn write, void *sink) {
  (void)user;
  const char *text = ((const Note *)value)->text;
  return write(sink, text, strlen(text));
}

static bool load_text(void *user, void *value, const char *bytes, size_t size) {
  (void)user;
  free(((Note *)value)->text);
  ((Note *)value)->text = copy_of(bytes, size);
  return true;
}

static const weft_hooks hooks = {construct, copy,      NULL,           destroy,
                                 save_text, load_text, .user = &living};
static const weft_member size_member = WEFT_MEMBER(Note, int32_t, size);

#define NOTE_TYPE(...)                                                                             \
  TYPE("Note", .size = sizeof(Note), .alignment = _Alignof(Note), .hooks = &hooks, __VA_ARGS__)

static weft_type declare_note(size_t member_count) {
  return declare(ASSERT_SITE, NOTE_TYPE(.members = member_count ? &size_member : NULL,
                                        .member_count = member_count));
}

#define NOTE(text) ((weft_value){.type = type, .data = &(Note){text, 5}})

static const char *text_of(weft_entity entity, weft_type type) {
  return ((const Note *)row_of(entity, type))->text;
}

static int drift(weft_context *context) {
  Position *positions = context->batch.columns[0];
  for (uint32_t row = 0; row < context->batch.count; row++) {
    positions[row].x += (float)weft_context_random(context);
  }
  return 0;
}

TEST(values_without_a_move_hook_change_cells_as_bytes) {
  use_threads(4);
  weft_type type = declare_note(1);
  GRID(.cell_size = 1, .columns = 8, .rows = 1, .wrap = true);
  SPAWN_MANY(500, AT(0, 0), NOTE("kept"));
  ADD_PARALLEL(.name = "drift", .query = TERMS(WRITE(POSITION)), .body = drift);
  RUN(5);
  assert_string_equal(text_of(250, type), "kept");
  assert_int_equal(living, 500 + 1); /* with the defaults */
  use_threads(1);
  assert_int_equal(living, 0);
}

TEST(a_snapshot_and_a_save_outlive_their_world_and_fill_another) {
  for (size_t members = 0; members < 2; members++) {
    weft_type type = declare_note(members);
    weft_entity entity = SPAWN(NOTE("first"));
    weft_entity blank = SPAWN(DEFAULT(type));
    uint64_t hash = world_hash();
    save saved = save_of_world();
    weft_snapshot *snapshot = take_snapshot();
    test_memory first_memory = {0};
    weft_world *other;
    assert_ok(weft_world_create(&(weft_world_desc){.allocator = counting_allocator(&first_memory)},
                                &other));
    weft_world *own = world;
    world = other;
    declare_note(members);
    assert_ok(weft_world_restore(world, snapshot, &(weft_restore_desc){.drop = true}));
    assert_ok(weft_snapshot_close(snapshot));
    snapshot = take_snapshot();
    assert_ok(weft_world_close(other));
    world = own;

    use_threads(1);
    type = declare_note(members);
    RESTORE(snapshot);
    assert_string_equal(text_of(entity, type), "first");
    assert_ok(weft_snapshot_close(snapshot));
    assert_ok(set_value(blank, NOTE("second")));
    assert_ok(load_save(saved, NULL));
    assert_string_equal(text_of(blank, type), "");
    assert_int_equal(world_hash(), hash);
    free(saved.bytes);
    use_threads(1);
    assert_int_equal(living, 0);
  }
}

static bool count_difference(void *count, const weft_difference *difference) {
  (void)difference;
  ++*(int *)count;
  return true;
}

static int differences(const weft_snapshot *before) {
  int count = 0;
  weft_snapshot *after = take_snapshot();
  assert_ok(weft_snapshot_diff(before, after, count_difference, &count));
  assert_ok(weft_snapshot_close(after));
  return count;
}

TEST(a_diff_goes_by_what_the_hook_saves) {
  weft_type type = declare_note(1);
  weft_entity entity = SPAWN(NOTE("first"));
  save saved = save_of_world();
  weft_snapshot *snapshots[2] = {take_snapshot()};
  assert_ok(weft_snapshot_from_bytes(saved.bytes, saved.size, NULL, &snapshots[1]));
  for (int i = 0; i < 2; i++) {
    assert_ok(set_value(entity, NOTE("first")));
    assert_int_equal(differences(snapshots[i]), 0);
    assert_ok(set_value(entity, NOTE("other")));
    assert_int_equal(differences(snapshots[i]), 1);
    assert_ok(weft_snapshot_close(snapshots[i]));
  }
  free(saved.bytes);
}

TEST(hooks_that_could_not_work_are_refused) {
  assert_fails(weft_type_declare(world, NOTE_TYPE(.kind = WEFT_KIND_EVENT), NULL),
               WEFT_ERROR_ARGUMENT, "must be a component");
  assert_fails(weft_type_declare(world, NOTE_TYPE(.reloadable = true), NULL), WEFT_ERROR_ARGUMENT,
               "reloadable");
  assert_fails(weft_type_declare(world, NOTE_TYPE(.defaults = &(Note){0}), NULL),
               WEFT_ERROR_ARGUMENT, "construct");
  assert_fails(weft_type_declare(world, TYPE("Text", .fields = "string s;", .hooks = &hooks), NULL),
               WEFT_ERROR_SCHEMA, "string");
  assert_fails(
      weft_type_declare(world, TYPE("Bare", .fields = "int a;", .hooks = &(weft_hooks){0}), NULL),
      WEFT_ERROR_ARGUMENT, "copy and destroy");
  declare_note(1);
  assert_fails(weft_type_declare(world, TYPE("Outer", .fields = "Note note;"), NULL),
               WEFT_ERROR_SCHEMA, "hooks");
}

int main(void) {
  return run_all_tests();
}
