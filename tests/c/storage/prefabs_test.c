#include "support/test.h"

#include "support/links.h"
#include "support/stage.h"

#define ONLY_ARMOR(n) ((weft_value){HEALTH, &(Health){0, n}, &(Health){0, -1}})
#define ONLY_POINTS(n) ((weft_value){HEALTH, &(Health){n, 0}, &(Health){-1, 0}})
#define LEAVE_OUT(component) ((weft_value){.type = (component), .mask = ""})
#define assert_health(entity, points, armor)                                                       \
  assert_memory_equal(row_of(entity, HEALTH), (&(Health){points, armor}), sizeof(Health))

static weft_type TANK;

static weft_entity instance_with(weft_type prefab, const weft_value *values, uint32_t count) {
  weft_entity entity = 0;
  assert_ok(weft_prefab_spawn(world, prefab, values, count, &entity));
  return entity;
}

static weft_entity instance(weft_type prefab) {
  return instance_with(prefab, NULL, 0);
}

static weft_entity first_child(weft_entity entity) {
  return weft_entity_next_child(world, entity, 0);
}

/* A tank of 1 point, with a turret of 2 that has a gun of 3, and a flag. */
static weft_type declare_tank(void) {
  weft_type gun = PREFAB("Gun", WITH_VALUES(POINTS(3)));
  weft_type turret = PREFAB("Turret", WITH_VALUES(POINTS(2), AT(0, 1)), WITH_CHILDREN(gun));
  weft_type flag = PREFAB("Flag", WITH_VALUES(DEFAULT(MARKED)));
  return PREFAB("Tank", WITH_VALUES(POINTS(1), AT(0, 0)), WITH_CHILDREN(turret, flag, gun));
}

TEST(values_lie_over_the_base_and_the_defaults_field_by_field) {
  weft_type unit = PREFAB("Unit", WITH_VALUES(ONLY_POINTS(50), DEFAULT(FROZEN), AT(1, 2)));
  weft_type knight = PREFAB("Knight", unit, WITH_VALUES(ONLY_ARMOR(9), LEAVE_OUT(FROZEN)));
  assert_health(instance(unit), 50, 7);
  assert_health(instance(knight), 50, 9);
  assert_false(weft_entity_has(world, instance(knight), FROZEN));
  weft_entity hero =
      instance_with(knight, VALUES(ONLY_POINTS(1), DEFAULT(MARKED), DEFAULT(POSITION)));
  assert_health(hero, 1, 9);
  assert_true(weft_entity_has(world, hero, MARKED));
  assert_true(((const Position *)row_of(hero, POSITION))->y == 2);
  assert_health(instance(knight), 50, 9);
}

TEST(children_of_different_archetypes_come_in_the_order_of_the_prefab) {
  GRID(.cell_size = 1, .columns = 2, .rows = 2);
  weft_type tank = declare_tank();
  weft_type extra = PREFAB("Extra", WITH_VALUES(POINTS(4)));
  weft_entity heavy = instance(PREFAB("Heavy", tank, WITH_CHILDREN(extra)));
  note_children(heavy);
  note_children(first_child(heavy));
  assert_notes("2 -2147483648 3 4 3");
  assert_int_equal(COUNT(WITH(MARKED), WITHOUT(HEALTH)), 1);
}

static int note_family(weft_context *context) {
  note("%d:", points_of(context->batch.entities[0]));
  note_children(context->batch.entities[0]);
  return 0;
}

TEST(observers_see_the_whole_tree) {
  weft_type tank = declare_tank();
  OBSERVE(ADD, POSITION, note_family);
  weft_entity made = instance(tank);
  assert_ok(weft_prefab_spawn_many(world, 1, tank, NULL, 0, NULL, NULL));
  assert_ok(weft_entity_clone(world, made, NULL));
  assert_int_equal(occurrences(notes(), "1: 2 -2147483648 3 2: 3"), 3);
}

static int number_rows(void *user, uint32_t first, const weft_batch *batch) {
  for (uint32_t row = 0; row < batch->count; row++) {
    ((Velocity *)batch->columns[0])[row].x = 5;
    ((Position *)batch->columns[1])[row].x = (float)((first + row) % 2);
    ((Health *)batch->columns[2])[row].points += (int32_t)(first + row);
  }
  return user != NULL;
}

TEST(spawn_many_gives_each_its_children_also_inside_an_iteration) {
  GRID(.cell_size = 1, .columns = 2, .rows = 2);
  weft_type tank = declare_tank(), types[2];
  weft_iterator *iterator;
  uint32_t count;
  assert_ok(weft_prefab_types(world, tank, types, 2, &count));
  assert_true(count == 2 && types[0] == POSITION && types[1] == HEALTH);
  assert_ok(weft_prefab_spawn_many(world, 30, tank, VALUES(DEFAULT(VELOCITY)), number_rows, NULL));
  assert_health(30, 30, 0);
  assert_ok(weft_query_begin(QUERY(READ(HEALTH)), NULL, &iterator));
  assert_ok(weft_prefab_spawn_many(world, 3, tank, VALUES(DEFAULT(VELOCITY)), number_rows, NULL));
  weft_entity later = instance_with(tank, VALUES(LEAVE_OUT(POSITION)));
  assert_int_equal(weft_world_entity_count(world), 30 * 5);
  assert_ok(weft_iterator_end(iterator));
  assert_true(first_child(later) != 0 && !weft_entity_has(world, later, POSITION));
  assert_true(weft_world_entity_count(world) == 34 * 5 && COUNT(WITH(VELOCITY)) == 33);
  assert_refused(weft_prefab_spawn_many(world, 3, tank, VALUES(DEFAULT(VELOCITY)), number_rows, ""),
                 WEFT_ERROR_FAULT, "nothing was spawned");
}

static int build_tanks(weft_context *context) {
  for (uint32_t row = 0; row < context->batch.count; row++) {
    ((Target *)context->batch.columns[0])[row].entity = (weft_ref)weft_context_spawn_prefab(
        context, TANK, VALUES(ONLY_ARMOR(8), LEAVE_OUT(POSITION)));
  }
  return 0;
}

TEST(a_body_spawns_a_prefab_and_gets_the_id_of_its_root) {
  use_threads(4);
  TANK = declare_tank();
  SPAWN_MANY(50, AIMING_AT(0));
  ADD_PARALLEL("build", .body = build_tanks, .query = TERMS(WRITE(TARGET)));
  RUN(1);
  weft_entity tank = (weft_entity)((const Target *)row_of(50, TARGET))->entity;
  assert_health(tank, 1, 8);
  assert_false(weft_entity_has(world, tank, POSITION));
  assert_int_equal(weft_world_entity_count(world), 50 * 6);
}

TEST(a_reload_of_an_inner_prefab_changes_later_spawns_of_the_outer_one) {
  weft_type tank = declare_tank(), elite = PREFAB("Elite", tank);
  weft_entity old = instance(elite);
  begin_reload();
  PREFAB("Gun", WITH_VALUES(POINTS(0)));
  abort_stage();
  begin_reload();
  PREFAB("Turret", WITH_VALUES(POINTS(20)));
  assert_ok(end_stage());
  note_children(old);
  note_children(instance(elite));
  assert_notes("2 -2147483648 3 20 -2147483648 3");
}

TEST(a_recipe_follows_the_layout_and_the_defaults_of_its_components) {
  weft_type cargo = RELOADABLE("Cargo", .fields = "int a, b[2];", .defaults = (int[]){1, 2, 3});
  weft_type crate = PREFAB("Crate", WITH_VALUES({cargo, (int[]){0, 0, 9}, (int[]){0, 0, -1}}));
  assert_memory_equal(row_of(instance(crate), cargo), ARRAY(int, 1, 2, 9), 3 * sizeof(int));
  begin_reload();
  RELOADABLE("Cargo", .fields = "double b[3], a;", .defaults = (double[]){4, 5, 6, 7});
  assert_ok(end_stage());
  assert_memory_equal(row_of(instance(crate), cargo), ARRAY(double, 4, 9, 6, 7),
                      4 * sizeof(double));
}

static void count_handle(void *user, uint32_t handle, int32_t change) {
  *(int32_t *)user += (int32_t)handle * change;
}

TEST(a_recipe_counts_as_a_copy_of_its_objects) {
  static int32_t copies;
  weft_type sprite = DECLARE("Sprite", WEFT_KIND_OBJECT, .count = count_handle, .user = &copies);
  weft_type ghost = PREFAB("Ghost", WITH_VALUES({sprite, &(uint32_t){1}, NULL}));
  assert_ok(weft_entity_clone(world, instance(ghost), NULL));
  assert_int_equal(copies, 3);
  PREFAB("Ghost");
  assert_int_equal(copies, 2);
}

TEST(a_cycle_of_prefabs_is_refused_and_changes_nothing) {
  weft_type tank = declare_tank();
  assert_refused(weft_prefab_declare(world, &(weft_prefab_desc){"Gun", WITH_CHILDREN(tank)}, NULL),
                 WEFT_ERROR_ARGUMENT, "Gun", "a child of Turret", "cycle");
  assert_refused(weft_prefab_declare(world, &(weft_prefab_desc){"Tank", .base = tank}, NULL),
                 WEFT_ERROR_ARGUMENT, "the base of Tank", "cycle");
  assert_refused(weft_prefab_declare(world, &(weft_prefab_desc){"Odd", .base = HEALTH}, NULL),
                 WEFT_ERROR_ARGUMENT, "a prefab is needed");
  assert_refused(weft_prefab_spawn(world, tank, VALUES(POINTS(1), POINTS(2)), NULL),
                 WEFT_ERROR_ARGUMENT, "twice");
  assert_int_equal(weft_type_find(world, "Odd"), 0);
  instance(tank);
  assert_int_equal(weft_world_entity_count(world), 5);
}

/* Declares ever larger prefabs, and returns the failure. */
static weft_status grow(weft_type prefab, uint32_t children) {
  weft_status status = WEFT_OK;
  for (int i = 0; status == WEFT_OK; i++) {
    char name[16];
    snprintf(name, sizeof name, "P%u.%d", children, i);
    weft_prefab_desc desc = {name, .children = ARRAY(weft_type, prefab, prefab), children};
    status = weft_prefab_declare(world, &desc, &prefab);
  }
  return status;
}

TEST(prefabs_have_limits) {
  assert_fails(grow(PREFAB("Seed"), 1), WEFT_ERROR_LIMIT, "P1.63", "limit of 64");
  assert_fails(grow(PREFAB("Seed"), 2), WEFT_ERROR_LIMIT, "P2.15", "65536 entities");
  PREFAB("Seed", PREFAB("Root"));
  assert_refused(weft_prefab_spawn(world, weft_type_find(world, "P1.62"), NULL, 0, NULL),
                 WEFT_ERROR_LIMIT, "limit of 64");
}

TEST(references_and_links_inside_a_clone_lead_into_it) {
  weft_type holds = RELATION("Holds", weft_fields_of_Target(), .many = true);
  weft_entity level = SPAWN(POINTS(0)), root = child_of(level, 1), outside = SPAWN(POINTS(9));
  weft_entity first = child_of(root, 2), second = child_of(root, 3), copy;
  const void *fields;
  assert_ok(set_value(first, AIMING_AT(second)));
  assert_ok(set_value(second, AIMING_AT(outside)));
  LINK(root, holds, outside);
  assert_ok(weft_entity_link(world, root, &(weft_value){holds, &(Target){(weft_ref)first}, NULL},
                             second));
  LINK(outside, holds, root);
  assert_ok(weft_entity_set_name(world, root, "root"));
  assert_ok(weft_entity_clone(world, root, &copy));
  weft_entity one = first_child(copy), two = weft_entity_next_child(world, copy, one);
  note_children(level);
  note_children(copy);
  note_targets(copy, holds);
  note_sources(copy, holds);
  assert_notes("1 1 2 3 9 3");
  assert_true(((const Target *)row_of(one, TARGET))->entity == (weft_ref)two);
  assert_true(((const Target *)row_of(two, TARGET))->entity == (weft_ref)outside);
  assert_true(((const Target *)row_of(first, TARGET))->entity == (weft_ref)second);
  assert_ok(weft_link_get(world, copy, holds, two, &fields));
  assert_true(((const Target *)fields)->entity == (weft_ref)one);
  assert_null(weft_entity_name(world, copy));
}

TEST(a_clone_in_an_iteration_waits_and_is_dropped_if_the_original_dies_first) {
  weft_entity root = SPAWN(POINTS(1)), kept, dropped;
  weft_iterator *iterator;
  child_of(root, 2);
  assert_ok(weft_query_begin(QUERY(READ(HEALTH)), NULL, &iterator));
  assert_ok(weft_entity_clone(world, root, &kept));
  assert_ok(weft_entity_destroy(world, root));
  assert_ok(weft_entity_clone(world, root, &dropped));
  assert_ok(weft_entity_set_name(world, dropped, "never"));
  assert_ok(weft_iterator_end(iterator));
  note_children(kept);
  assert_notes("2");
  assert_true(!weft_entity_alive(world, dropped) && !weft_entity_lookup(world, "never"));
  assert_refused(weft_entity_clone(world, root, NULL), WEFT_ERROR_DEAD, "not alive");
}

TEST(a_deep_tree_is_cloned_and_disabled_without_a_deep_stack) {
  weft_entity root = SPAWN(POINTS(0)), leaf = root, copy;
  for (int depth = 1; depth < 30000; depth++) {
    leaf = child_of(leaf, depth);
  }
  assert_ok(weft_entity_clone(world, root, &copy));
  assert_ok(weft_entity_set_enabled(world, copy, false));
  assert_true(weft_world_entity_count(world) == 60000 && COUNT(READ(HEALTH)) == 30000);
}

int main(void) {
  return run_all_tests();
}
