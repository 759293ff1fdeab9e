/* Links, names and disabled entities in snapshots and saves. */
#include "support/test.h"

#include "support/links.h"
#include "support/saves.h"

static weft_type OWES;

static bool note_difference(void *user, const weft_difference *found) {
  (void)user;
  if (found->kind != WEFT_DIFFERENT_COURSE) {
    note("%d.%s[%d].%s", (int)found->entity, found->type ? found->type : "", (int)found->index,
         found->field);
  }
  return true;
}

static void note_changes_since(weft_snapshot *before) {
  weft_snapshot *after = take_snapshot();
  assert_ok(weft_snapshot_diff(before, after, note_difference, NULL));
  assert_ok(weft_snapshot_close(after));
  RESTORE(before);
}

/* Entities 1 and 2 owe 3, and 1 also owes 2. */
static void make_debts(void) {
  OWES = RELATION("Owes", "int sum;", &(int){5}, .many = true);
  SPAWN_MANY(3, POINTS(1));
  LINK(1, OWES, 3);
  LINK(2, OWES, 3);
  LINK(1, OWES, 2);
  assert_ok(weft_entity_set_name(world, 1, "anna"));
}

TEST(a_diff_names_the_link_or_the_name_and_a_restore_undoes_it) {
  void *fields;
  make_debts();
  weft_snapshot *before = take_snapshot();
  uint64_t hash = deep_hash();
  assert_ok(weft_link_mut(world, 1, OWES, 2, &fields));
  *(int *)fields = 6;
  assert_ok(weft_entity_set_name(world, 2, "bert"));
  note_changes_since(before);
  assert_notes("1.Owes[1].sum 2.[-1].name");
  assert_ok(weft_entity_unlink(world, 1, OWES, 2));
  LINK(3, OWES, 3);
  note_changes_since(before);
  assert_notes("1.Owes[1].target 3.Owes[0].target");
  assert_ok(weft_entity_remove(world, 1, OWES));
  LINK(1, OWES, 3);
  LINK(1, OWES, 2);
  note_changes_since(before);
  assert_notes("1.Owes[0].sibling 2.Owes[0].sibling");
  assert_int_equal(deep_hash(), hash);
  assert_string_equal(weft_snapshot_name(before, 1), "anna");
  assert_int_equal(weft_snapshot_next_target(before, 1, OWES, 3, (const void **)&fields), 2);
  assert_int_equal(*(int *)fields, 5);
  assert_ok(weft_snapshot_close(before));
}

TEST(a_save_follows_changes_to_its_relations_or_says_why_not) {
  const void *fields;
  make_debts();
  assert_ok(weft_entity_set_enabled(world, 3, false));
  save made = save_of_world();
  use_threads(1);
  assert_refused(load_save(made, NULL), WEFT_ERROR_LAYOUT, "Owes", "a relation");
  assert_ok(load_save(made, &(weft_restore_desc){.drop = true}));
  assert_true(weft_entity_lookup(world, "anna") == 1 && COUNT(READ(HEALTH)) == 2);
  RELATION("Owes");
  assert_refused(load_save(made, NULL), WEFT_ERROR_LAYOUT, "Owes", "several targets");
  use_threads(1);
  weft_type aims = RELATION("Aims");
  OWES = RELATION("Owes", "double rate, sum;", (double[]){0.5, 0}, .many = true);
  LINK(SPAWN(POINTS(1)), aims, 1);
  assert_ok(load_save(made, NULL));
  assert_ok(weft_link_get(world, 1, OWES, 2, &fields));
  assert_memory_equal(fields, ARRAY(double, 0.5, 5), 2 * sizeof(double));
  assert_int_equal(weft_entity_target(world, 1, aims), 0);
  free(made.bytes);
}

int main(void) {
  return run_all_tests();
}
