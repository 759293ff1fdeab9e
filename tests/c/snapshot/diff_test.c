#include "support/test.h"

#include "support/saves.h"
#include "types/layout.h"

static void describe(weft_difference_side side, char *text, size_t size) {
  if (side.data == NULL) {
    snprintf(text, size, "none");
  } else if (side.scalar == WEFT_CHAR || side.scalar == WEFT_STRUCT) {
    snprintf(text, size, "%.*s", (int)side.size, (const char *)side.data);
  } else {
    snprintf(text, size, "%g", weft_scalar_load(side.scalar, side.data));
  }
}

/* Notes entity:type[index].field=before>after, or for the course only its field. `user` points to
 * how many more are wanted. */
static bool note_difference(void *user, const weft_difference *difference) {
  char before[32], after[32], index[32] = "";
  describe(difference->before, before, sizeof before);
  describe(difference->after, after, sizeof after);
  if (difference->index >= 0) {
    snprintf(index, sizeof index, "[%d]", (int)difference->index);
  }
  if (difference->kind == WEFT_DIFFERENT_COURSE) {
    note("(%s)", difference->field);
  } else {
    note("%d:%s%s.%s=%s>%s", (int)difference->entity, difference->type ? difference->type : "",
         index, difference->field ? difference->field : "", before, after);
  }
  return --*(int *)user > 0;
}

/* Compares it with the world as it is now, and closes it. */
static void note_changes_since(weft_snapshot *before, int most) {
  weft_snapshot *after = take_snapshot();
  assert_ok(weft_snapshot_diff(before, after, note_difference, &most));
  assert_ok(weft_snapshot_close(before));
  assert_ok(weft_snapshot_close(after));
}

TEST(a_world_does_not_differ_from_its_save) {
  weft_snapshot *read;
  SPAWN(AT(NAN, 1), POINTS(1));
  assert_ok(weft_world_emit(world, HIT, NULL));
  save bytes = save_of_world();
  assert_ok(weft_snapshot_from_bytes(bytes.bytes, bytes.size, NULL, &read));
  note_changes_since(read, 100);
  assert_notes("");
  free(bytes.bytes);
}

TEST(entities_components_and_links_are_listed_by_entity) {
  weft_entity first = SPAWN(POINTS(1), DEFAULT(FROZEN)), second = SPAWN(POINTS(2));
  weft_entity third = SPAWN(POINTS(3));
  weft_snapshot *before = take_snapshot();
  SPAWN(POINTS(4));
  assert_ok(weft_entity_destroy(world, third));
  assert_ok(weft_entity_remove(world, first, FROZEN));
  assert_ok(set_value(first, DEFAULT(MARKED)));
  assert_ok(set_value(second, POINTS(9)));
  assert_ok(weft_entity_set_parent(world, second, first));
  note_changes_since(before, 100);
  assert_notes("1:Frozen.=1>0 1:Marked.=0>1 2:Health.points=2>9 2:.parent=0>1 3:.=1>0 4:.=0>1 "
               "(row order) (free ids)");
}

TEST(shared_data_and_the_course_follow) {
  double drawn;
  assert_ok(weft_world_emit(world, HIT, NULL));
  weft_snapshot *before = take_snapshot();
  ((Score *)data_of(SCORE))->sum = 0.5;
  ((int32_t *)data_of(FRONT))[3] = 4;
  assert_ok(weft_world_resize(world, BACK, 2));
  assert_ok(weft_world_emit(world, HIT, NULL));
  assert_ok(weft_world_random(world, &drawn));
  RUN(1);
  note_changes_since(before, 100);
  assert_notes("0:Score.sum=0>0.5 0:Front[3].=0>4 0:Back.=64>2 0:Hit.=1>2 (tick) (random)");
}

WEFT_STRUCT_DEFINE(Route, char name[4]; Position path[2]; uint8_t table[2][2];);

TEST(a_field_is_named_by_its_path_and_the_visitor_can_stop) {
  weft_type route = DECLARE(WEFT_STRUCT_DESC(Route, WEFT_KIND_COMPONENT));
  weft_type blob = DECLARE("Blob", .size = 2, .alignment = 1);
  weft_entity entity = SPAWN(DEFAULT(route), {blob, "ab", NULL});
  weft_snapshot *before = take_snapshot(), *again = take_snapshot();
  Route changed = {"far", .path[1].y = 2, .table[1][0] = 3};
  assert_ok(set_value(entity, (weft_value){route, &changed, NULL}));
  assert_ok(set_value(entity, (weft_value){blob, "cd", NULL}));
  note_changes_since(before, 100);
  assert_notes("1:Route.name=>far 1:Route.path[1].y=0>2 1:Route.table[1][0]=0>3 1:Blob.=ab>cd");
  note_changes_since(again, 1);
  assert_notes("1:Route.name=>far");
}

TEST(types_and_fields_match_by_name) {
  weft_snapshot *before;
  SPAWN({DECLARE("Cargo", .fields = "int32_t same, other, lost;"), ARRAY(int32_t, 1, 2, 3), NULL});
  save bytes = save_of_world();
  use_threads(1);
  DECLARE("Earlier", .kind = WEFT_KIND_TAG);
  SPAWN({DECLARE("Cargo", .fields = "double gained, other, same;"), ARRAY(double, 4, 5, 1), NULL});
  assert_ok(weft_snapshot_from_bytes(bytes.bytes, bytes.size, NULL, &before));
  note_changes_since(before, 100);
  assert_notes("1:Cargo.other=2>5 1:Cargo.lost=3>none 1:Cargo.gained=none>4");
  free(bytes.bytes);
}

TEST(a_snapshot_can_be_looked_into) {
  weft_entity dead = SPAWN(POINTS(0)), parent = SPAWN(POINTS(1), DEFAULT(MARKED));
  weft_entity child = SPAWN(AT(1, 2));
  weft_snapshot_info info;
  weft_type_info type;
  weft_types types;
  assert_ok(weft_entity_set_parent(world, child, parent));
  assert_ok(weft_entity_destroy(world, dead));
  RUN(2);
  weft_snapshot *snapshot = take_snapshot();
  assert_ok(weft_snapshot_describe(snapshot, &info));
  assert_true(info.entity_count == 2 && info.type_count == HIT && info.schedule_count == 1);
  assert_true(weft_snapshot_tick(snapshot, 0) == 2 && weft_snapshot_tick(snapshot, 1) == 0);
  assert_int_equal(weft_snapshot_next_entity(snapshot, 0), parent);
  assert_int_equal(weft_snapshot_next_entity(snapshot, child), 0);
  assert_int_equal(weft_snapshot_next_child(snapshot, parent, 0), child);
  assert_ok(weft_snapshot_entity_types(snapshot, parent, &types));
  assert_true(types.count == 2 && types.items[0] == HEALTH && types.items[1] == MARKED);
  assert_null(weft_snapshot_get(snapshot, dead, HEALTH));
  assert_null(weft_snapshot_get(snapshot, parent, MARKED));
  assert_ok(weft_snapshot_type(snapshot, HEALTH, &type));
  assert_string_equal(type.layout->fields[1].name, "armor");
  assert_fails(weft_snapshot_type(snapshot, HIT + 1, &type), WEFT_ERROR_ARGUMENT, "no type");
  assert_fails(weft_snapshot_data(snapshot, HEALTH, &(weft_snapshot_values){0}),
               WEFT_ERROR_ARGUMENT, "Health");
  assert_ok(weft_snapshot_close(snapshot));
}

int main(void) {
  return run_all_tests();
}
