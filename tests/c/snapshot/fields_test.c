/* Strings, lists and enums in snapshots and saves. The random game of the proofs has them too. */
#include "support/test.h"

#include "support/lore.h"
#include "support/saves.h"
#include "support/seal.h"

static const char ODD_TEXT[] = "h\xc3\xa9ros \xff\xc3\0\"<script>";

static lore_types types;

static weft_entity spawn_hero(void) {
  Deed deeds[] = {{weft_text("won"), 1, weft_items("\1\2", 2)}, {.what = weft_text("lost")}};
  Lore lore = {AFRAID, {.text = ODD_TEXT, .length = sizeof ODD_TEXT - 1}, weft_items(deeds, 2)};
  assert_ok(declare_lore(world, HEALTH, &types));
  assert_ok(weft_world_emit(world, types.rumour, deeds));
  return SPAWN({types.lore, &lore, NULL});
}

static void assert_hero(const Lore *lore) {
  assert_true(lore->mood == AFRAID && lore->name.length == sizeof ODD_TEXT - 1);
  assert_memory_equal(lore->name.text, ODD_TEXT, sizeof ODD_TEXT);
  assert_string_equal(((const Deed *)lore->deeds.items)[1].what.text, "lost");
}

static void change_hero(weft_entity hero) {
  void *row, *deeds;
  assert_ok(weft_entity_mut(world, hero, types.lore, &row));
  Lore *lore = row;
  lore->mood = CALM;
  assert_ok(weft_string_set(world, &lore->name, "new", 3));
  assert_ok(weft_list_resize(world, &lore->deeds, weft_type_field(world, types.lore, "deeds"), 1,
                             &deeds));
  assert_ok(weft_string_set(world, &((Deed *)deeds)->what, "", 0));
}

TEST(a_snapshot_shares_the_contents_and_keeps_them_as_they_were) {
  weft_entity hero = spawn_hero();
  weft_snapshot *snapshot = take_snapshot();
  const Lore *kept = weft_snapshot_get(snapshot, hero, types.lore);
  assert_ptr_equal(kept->name.text, ((const Lore *)row_of(hero, types.lore))->name.text);
  for (int round = 0; round < 2; round++) {
    change_hero(hero);
    assert_ok(round ? weft_entity_destroy(world, hero) : WEFT_OK);
    RESTORE(snapshot);
    assert_hero(row_of(hero, types.lore));
  }
  assert_ok(weft_snapshot_close(snapshot));
}

TEST(the_contents_outlive_their_world_and_their_snapshot) {
  weft_world *first = world;
  weft_snapshot *snapshot;
  assert_ok(weft_world_create(NULL, &world));
  weft_entity hero = spawn_hero();
  snapshot = take_snapshot();
  assert_ok(weft_world_close(world));
  world = first;
  assert_ok(declare_lore(world, HEALTH, &types));
  RESTORE(snapshot);
  assert_ok(weft_snapshot_close(snapshot));
  assert_hero(row_of(hero, types.lore));
}

TEST(a_save_has_the_same_bytes_whatever_the_addresses_and_migrates) {
  weft_entity hero = spawn_hero();
  save first = save_of_world();
  use_threads(1);
  assert_ok(declare_lore(world, HEALTH, &types));
  assert_ok(load_save(first, NULL));
  assert_hero(row_of(hero, types.lore));
  save second = save_of_world();
  assert_int_equal(first.size, second.size);
  assert_memory_equal(first.bytes, second.bytes, first.size);

  use_threads(1);
  DECLARE("Deed", WEFT_KIND_STRUCT, .fields = "double marks[];");
  weft_type lore = DECLARE("Lore", .fields = "Deed deeds[]; enum { AFRAID, CALM } mood;");
  assert_ok(load_save(first, &(weft_restore_desc){.drop = true}));
  const struct {
    weft_list deeds;
    int32_t mood;
  } *row = row_of(hero, lore);
  assert_true(row->mood == 0 && row->deeds.length == 2);
  assert_true(((const double *)((const weft_list *)row->deeds.items)->items)[1] == 2);
  free(first.bytes);
  free(second.bytes);
}

static void note_side(weft_difference_side side) {
  if (side.data == NULL || side.scalar == WEFT_ENUM || side.scalar == WEFT_STRING) {
    note("'%.*s'", side.data ? (int)strcspn(side.data, " ") : 1,
         side.data ? (const char *)side.data : "-");
  } else {
    note("%d", side.scalar == WEFT_UINT64 ? (int)*(const uint64_t *)side.data : -1);
  }
}

static bool note_difference(void *user, const weft_difference *difference) {
  (void)user;
  note("%s", difference->field);
  note_side(difference->before);
  note_side(difference->after);
  return true;
}

TEST(differences_give_texts_names_and_lengths) {
  weft_entity hero = spawn_hero();
  weft_snapshot *before = take_snapshot();
  change_hero(hero);
  weft_snapshot *after = take_snapshot();
  assert_ok(weft_snapshot_diff(before, after, note_difference, NULL));
  assert_notes("mood 'AFRAID' 'CALM' name 'h\xc3\xa9ros' 'new' deeds 2 1 deeds[0].what 'won' '' "
               "deeds[1].what 'lost' '-' deeds[1].whom -1 '-' deeds[1].marks 0 '-'");
  assert_ok(weft_snapshot_close(before));
  assert_ok(weft_snapshot_close(after));
}

static char *find_text(save in, const char *text) {
  char *at = in.bytes;
  while (memcmp(at, text, strlen(text)) != 0) {
    at++;
  }
  return at;
}

static weft_status load_with(save from, char *at, const void *bytes, size_t size) {
  char old[8];
  memcpy(old, at, size);
  memcpy(at, bytes, size);
  seal_save(from.bytes, from.size);
  weft_status status = load_save(from, NULL);
  memcpy(at, old, size);
  return status;
}

TEST(damaged_contents_and_names_are_refused) {
  weft_entity hero = spawn_hero();
  ((Lore *)row_of(hero, types.lore))->mood = (int)77;
  save bytes = save_of_world();
  char *lost = find_text(bytes, "lost"), *angry = find_text(bytes, "ANGRY");
  assert_refused(load_with(bytes, lost + 4, "!", 1), WEFT_ERROR_FORMAT, "a string has no end");
  assert_refused(load_with(bytes, lost - 4, &(uint32_t){1000000}, 4), WEFT_ERROR_FORMAT,
                 "claims more than it holds");
  assert_refused(load_with(bytes, lost - 4, &(uint32_t){UINT32_MAX}, 4), WEFT_ERROR_FORMAT,
                 "limit");
  assert_refused(load_with(bytes, angry, "A\"];", 4), WEFT_ERROR_FORMAT, "no identifier");
  assert_ok(load_with(bytes, angry, "A", 1));
  assert_int_equal(((const Lore *)row_of(hero, types.lore))->mood, CALM);
  free(bytes.bytes);
}

int main(void) {
  return run_all_tests();
}
