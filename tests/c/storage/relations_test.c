#include "support/test.h"

#include "support/links.h"
#include "support/stage.h"

#define MANY .many = true
#define DESTROYS .on_destroy = WEFT_DESTROY_SOURCES

static weft_type LIKES;

static const Health *fields_of(weft_entity source, weft_type relation, weft_entity target) {
  const void *fields = NULL;
  assert_ok(weft_link_get(world, source, relation, target, &fields));
  return fields;
}

TEST(a_new_target_replaces_the_old_one) {
  weft_type aims = RELATION("Aims");
  weft_entity a = SPAWN(POINTS(1)), b = SPAWN(POINTS(2)), c = SPAWN(POINTS(3));
  assert_int_equal(weft_entity_target(world, a, aims), 0);
  LINK(a, aims, b);
  LINK(a, aims, c);
  LINK(b, aims, c);
  LINK(a, aims, c);
  assert_int_equal(weft_entity_target(world, a, aims), c);
  assert_true(weft_entity_linked(world, a, aims, c) && !weft_entity_linked(world, a, aims, b));
  note_sources(b, aims);
  note_sources(c, aims);
  assert_notes("1 2");
}

TEST(many_targets_and_their_sources_come_in_link_order) {
  weft_type likes = RELATION("Likes", MANY);
  weft_entity a = SPAWN(POINTS(1)), b = SPAWN(POINTS(2)), c = SPAWN(POINTS(3)), others[2];
  LINK(b, likes, c);
  LINK(a, likes, c);
  LINK(a, likes, a);
  LINK(a, likes, b);
  note_targets(a, likes);
  note_sources(c, likes);
  assert_notes("3 1 2 2 1");
  assert_int_equal(weft_entity_targets(world, a, likes, 0, others, 2), 2);
  assert_int_equal(weft_entity_targets(world, a, likes, others[1], others, 2), 1);
  assert_ok(weft_entity_unlink(world, a, likes, c));
  assert_ok(weft_entity_unlink(world, a, likes, c));
  assert_int_equal(weft_entity_targets(world, a, likes, c, others, 2), 0);
  LINK(a, likes, c);
  note_targets(a, likes);
  assert_notes("1 2 3");
}

TEST(as_a_term_a_relation_keeps_the_entities_with_a_link_and_targets_split_nothing) {
  weft_type likes = RELATION("Likes", MANY);
  weft_entity a = SPAWN(POINTS(1)), b = SPAWN(POINTS(2)), c = SPAWN(POINTS(3));
  LINK(a, likes, b);
  LINK(a, likes, c);
  LINK(b, likes, a);
  assert_true(COUNT(READ(likes)) == 2 && COUNT(WITHOUT(likes)) == 1);
  assert_int_equal(weft_archetype_count(world), 2);
  assert_ok(weft_entity_remove(world, a, likes));
  assert_false(weft_entity_has(world, a, likes));
  assert_ok(weft_entity_destroy(world, a));
  assert_int_equal(COUNT(WITH(likes)), 0);
}

TEST(fields_start_at_the_defaults_and_merge) {
  weft_type owes = RELATION("Owes", weft_fields_of_Health(), &(Health){5, 6}, MANY);
  weft_entity a = SPAWN(POINTS(1)), b = SPAWN(POINTS(2));
  LINK(a, owes, b);
  uint64_t hash = world_hash();
  assert_ok(weft_entity_link(world, a, &(weft_value){owes, &(Health){9, 9}, &(Health){0, -1}}, b));
  assert_memory_equal(fields_of(a, owes, b), (&(Health){5, 9}), sizeof(Health));
  assert_int_not_equal(world_hash(), hash);
  assert_null(fields_of(b, owes, a));
  for (int i = 0; i < 100; i++) {
    weft_entity other = SPAWN(POINTS(0));
    assert_ok(weft_entity_link(world, other, &(weft_value){owes, fields_of(a, owes, b), NULL}, b));
    assert_int_equal(fields_of(other, owes, b)->armor, 9);
  }
}

TEST(nothing_is_linked_to_an_entity_that_reuses_the_slot_of_a_parent_and_target) {
  weft_type aims = RELATION("Aims");
  weft_entity dead = SPAWN(POINTS(1)), child = child_of(dead, 2), other = SPAWN(POINTS(3));
  LINK(child, aims, dead);
  LINK(other, aims, dead);
  LINK(dead, aims, other);
  assert_ok(weft_entity_destroy(world, dead));
  weft_entity newcomer = SPAWN(POINTS(4));
  assert_int_equal((uint16_t)newcomer, (uint16_t)dead);
  note_sources(newcomer, aims);
  note_targets(newcomer, aims);
  note_children(newcomer);
  note_sources(other, aims);
  assert_notes("");
  assert_false(weft_entity_has(world, other, aims));
}

TEST(two_entities_that_destroy_each_other_both_die_once) {
  weft_type needs = RELATION("Needs", DESTROYS);
  weft_entity a = SPAWN(POINTS(1)), b = SPAWN(POINTS(2));
  LINK(a, needs, b);
  LINK(b, needs, a);
  OBSERVE(REMOVE, HEALTH, note_observed);
  assert_ok(weft_entity_destroy(world, a));
  assert_notes("2 1");
  assert_int_equal(weft_world_entity_count(world), 0);
}

TEST(a_source_takes_its_descendants_along_even_the_target) {
  weft_type needs = RELATION("Needs", DESTROYS), aims = RELATION("Aims");
  weft_entity tank = SPAWN(POINTS(1)), engine = child_of(tank, 2), turret = child_of(tank, 3);
  weft_entity enemy = SPAWN(POINTS(4));
  LINK(tank, needs, engine);
  LINK(enemy, aims, turret);
  OBSERVE(REMOVE, HEALTH, note_observed);
  OBSERVE(REMOVE, aims, note_observed);
  assert_ok(weft_entity_destroy(world, engine));
  assert_notes("4 2 3 1");
  assert_true(weft_entity_alive(world, enemy) && !weft_entity_has(world, enemy, aims));
}

static int note_link(weft_context *context) {
  note("%s", context->system + 3);
  note_targets(context->batch.entities[0], LIKES);
  return 0;
}

TEST(observers_hear_of_the_first_link_of_each_and_of_the_last) {
  LIKES = RELATION("Likes", MANY);
  weft_entity a = SPAWN(POINTS(1)), b = SPAWN(POINTS(2));
  OBSERVE(ADD, LIKES, note_link);
  OBSERVE(SET, LIKES, note_link);
  OBSERVE(REMOVE, LIKES, note_link);
  LINK(a, LIKES, a);
  LINK(a, LIKES, b);
  assert_ok(weft_entity_unlink(world, a, LIKES, a));
  assert_ok(weft_entity_destroy(world, b));
  assert_notes("add Likes 1 set Likes 1 set Likes 1 2 remove Likes 2");
}

TEST(bad_input_is_refused_with_its_cause) {
  weft_type aims = RELATION("Aims"), type;
  weft_entity a = SPAWN(POINTS(1)), dead = SPAWN(POINTS(2));
  const void *fields;
  assert_ok(weft_entity_destroy(world, dead));
  assert_refused(weft_entity_link(world, a, &DEFAULT(aims), dead), WEFT_ERROR_DEAD, "link of Aims",
                 "entity 2 is not alive");
  assert_refused(weft_entity_link(world, dead, &DEFAULT(aims), a), WEFT_ERROR_DEAD, "not alive");
  assert_refused(weft_entity_link(world, a, NULL, a), WEFT_ERROR_ARGUMENT, "NULL");
  assert_refused(weft_entity_link(world, a, &DEFAULT(HEALTH), a), WEFT_ERROR_ARGUMENT,
                 "a relation is needed");
  assert_refused(set_value(a, DEFAULT(aims)), WEFT_ERROR_ARGUMENT, "Aims is a relation");
  assert_refused(weft_link_get(world, a, aims, a, &fields), WEFT_ERROR_ARGUMENT, "no fields");
  assert_refused(weft_relation_declare(world, &(weft_relation_desc){"Aims", MANY}, &type),
                 WEFT_ERROR_LAYOUT, "other options");
  assert_refused(weft_type_declare(world, TYPE("R", .kind = WEFT_KIND_RELATION), &type),
                 WEFT_ERROR_ARGUMENT, "weft_relation_declare");
  for (int i = 1; i < WEFT_MAX_RELATIONS; i++) {
    char name[16];
    snprintf(name, sizeof name, "R%d", i);
    RELATION(name);
  }
  assert_refused(weft_relation_declare(world, &(weft_relation_desc){.name = "R"}, &type),
                 WEFT_ERROR_LIMIT, "256 relations");
}

static int raise_debts(weft_context *context) {
  for (uint32_t row = 0; row < context->batch.count; row++) {
    weft_entity entity = context->batch.entities[row];
    Health *fields =
        weft_context_link_mut(context, entity, LIKES, weft_context_target(context, entity, LIKES));
    if (fields != NULL) {
      fields->points++;
    }
  }
  return 0;
}

TEST(a_body_needs_rights_for_the_fields_of_links) {
  LIKES = RELATION("Likes", weft_fields_of_Health());
  weft_entity a = SPAWN(POINTS(1));
  LINK(a, LIKES, a);
  ADD_QUERY("raise", .body = raise_debts, .query = TERMS(READ(LIKES)));
  assert_faults("raise", WEFT_ERROR_ACCESS, "writes Likes, which it only reads");
  renew_schedule();
  ADD_PARALLEL("raise", .body = raise_debts, .query = TERMS(WITH(LIKES)), .writes = TYPES(LIKES));
  assert_rejected("parallel", "relation Likes");
  ADD_QUERY("raise", .body = raise_debts, .query = TERMS(WITH(LIKES)), .writes = TYPES(LIKES));
  RUN(2);
  assert_int_equal(fields_of(a, LIKES, a)->points, 2);
}

TEST(a_reload_converts_the_fields_and_changes_the_options) {
  weft_type owes = RELATION("Owes", .reloadable = true);
  weft_entity a = SPAWN(POINTS(1)), b = SPAWN(POINTS(2)), c = SPAWN(POINTS(3));
  LINK(c, owes, a);
  LINK(a, owes, b);
  assert_ok(weft_entity_unlink(world, c, owes, a));
  begin_reload();
  RELATION("Owes", "double armor;", &(double){7}, MANY, .reloadable = true);
  assert_ok(end_stage());
  LINK(a, owes, c);
  begin_reload();
  RELATION("Owes", "double armor;", .reloadable = true);
  assert_fails(end_stage(), WEFT_ERROR_LAYOUT, "Owes", "several targets");
  begin_reload();
  RELATION("Owes", weft_fields_of_Health(), &(Health){1, 2}, MANY, DESTROYS, .reloadable = true);
  assert_ok(end_stage());
  assert_memory_equal(fields_of(a, owes, b), (&(Health){1, 7}), sizeof(Health));
  begin_reload();
  RELATION("Owes", MANY, DESTROYS, .reloadable = true);
  RELATION("Fresh");
  assert_ok(end_stage());
  assert_notes("dropped the fields of Owes\n");
  assert_ok(weft_entity_destroy(world, c));
  assert_false(weft_entity_alive(world, a));
}

TEST(get_many_gives_each_row_or_null) {
  weft_entity all[] = {SPAWN(POINTS(1)), SPAWN(AT(0, 0)), 0, SPAWN(POINTS(2), AT(0, 0)), 99};
  const void *rows[COUNT_OF(all)];
  assert_ok(weft_entity_get_many(world, all, COUNT_OF(all), HEALTH, rows));
  for (uint32_t i = 0; i < COUNT_OF(all); i++) {
    assert_ptr_equal(rows[i], row_of(all[i], HEALTH));
  }
}

#ifdef WEFT_STRESS
enum { CROWD = 20000 };
#else
enum { CROWD = 1000000 };
#endif

/* Each of these would take hours if a step were not constant, or overflow the stack. The entities
 * of a new world have the ids from 1. */
TEST(a_long_chain_dies_from_its_end) {
  weft_type needs = RELATION("Needs", DESTROYS);
  SPAWN_MANY(CROWD, DEFAULT(FROZEN));
  for (weft_entity entity = 2; entity <= CROWD; entity++) {
    LINK(entity, needs, entity - 1);
  }
  assert_ok(weft_entity_destroy(world, 1));
  assert_int_equal(weft_world_entity_count(world), 0);
}

TEST(wide_fans_are_made_and_undone_from_either_end) {
  weft_type likes = RELATION("Likes", MANY);
  SPAWN_MANY(CROWD, DEFAULT(FROZEN));
  for (weft_entity entity = 3; entity <= CROWD; entity++) {
    LINK(1, likes, entity);
    LINK(entity, likes, 2);
  }
  for (weft_entity entity = CROWD; entity > CROWD / 2; entity--) {
    assert_ok(weft_entity_unlink(world, 1, likes, entity));
  }
  for (weft_entity first; (first = weft_entity_target(world, 1, likes)) != 0;) {
    assert_ok(weft_entity_unlink(world, 1, likes, first));
  }
  assert_int_equal(COUNT(WITH(likes)), CROWD - 2);
  assert_ok(weft_entity_destroy(world, 2));
  assert_int_equal(COUNT(WITH(likes)), 0);
}

TEST(links_and_names_that_come_and_go_stay_flat_in_memory) {
  enum { COUNT = 300 };
  weft_type aims = RELATION("Aims", "int n;");
  size_t settled = 0;
  SPAWN_MANY(COUNT, DEFAULT(FROZEN));
  for (weft_entity round = 0; round < COUNT; round++) {
    for (weft_entity entity = 1; entity <= COUNT; entity++) {
      char name[32];
      snprintf(name, sizeof name, "%03u in %03u", (unsigned)entity, (unsigned)round);
      assert_ok(weft_entity_set_name(world, entity, name));
      /* Each target keeps one source for good, and has all the others once. */
      if (entity > round) {
        LINK(entity, aims, round + 1);
      }
    }
    settled = round == 10 ? memory.bytes : settled;
  }
  assert_in_range(memory.bytes, 0, settled + settled / 4);
}

int main(void) {
  return run_all_tests();
}
