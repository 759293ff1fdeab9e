/* An entity's way from one archetype to the next, and the caches that shorten it. */
#include "storage/cluster.h"
#include "support/stage.h"
#include "support/test.h"

enum { LARGEST = 70, PARTS = 9 };

static weft_type declare_bytes(uint32_t size) {
  char name[16];
  char fields[32];
  (void)snprintf(name, sizeof name, "Bytes%u", size);
  (void)snprintf(fields, sizeof fields, "uint8_t bytes[%u];", size);
  return RELOADABLE(name, .fields = fields);
}

static const uint8_t *pattern(uint32_t seed) {
  static uint8_t bytes[LARGEST];
  for (uint32_t i = 0; i < LARGEST; i++) {
    bytes[i] = (uint8_t)(seed * LARGEST + i + 1);
  }
  return bytes;
}

TEST(values_of_every_size_survive_moves_and_the_filling_of_holes) {
  weft_entity entities[3];
  for (uint32_t size = 1; size <= LARGEST; size++) {
    weft_type type = declare_bytes(size);
    for (uint32_t i = 0; i < COUNT_OF(entities); i++) {
      entities[i] = SPAWN({.type = type, .data = pattern(i)}, POINTS(i));
    }
    assert_ok(set_value(entities[0], AT(1, 2)));
    assert_ok(weft_entity_remove(world, entities[2], HEALTH));
    assert_ok(set_value(entities[1], DEFAULT(FROZEN)));
    for (uint32_t i = 0; i < COUNT_OF(entities); i++) {
      assert_memory_equal(row_of(entities[i], type), pattern(i), size);
    }
    assert_true(points_of(entities[0]) == 0 && points_of(entities[1]) == 1);
  }
}

TEST(types_that_share_a_cached_edge_lead_to_their_own_archetypes) {
  weft_type types[2 * WEFT_EDGES + 1];
  for (uint32_t i = 0; i < COUNT_OF(types); i++) {
    types[i] = declare_bytes(i + 1);
  }
  weft_entity entity = SPAWN(POINTS(1));
  for (uint32_t step = 0; step < 2 * COUNT_OF(types); step++) {
    weft_type added = types[step % COUNT_OF(types)];
    assert_ok(set_value(entity, DEFAULT(added)));
    for (uint32_t i = 0; i < COUNT_OF(types); i++) {
      assert_int_equal(weft_entity_has(world, entity, types[i]), types[i] == added);
    }
    assert_ok(weft_entity_remove(world, entity, added));
  }
}

static const weft_archetype *archetype_of(weft_entity entity) {
  return weft_place_of(world, entity, 0).cluster->archetype;
}

/* Takes an entity through the archetype of that type and Health, which it leaves with a spare. */
static const weft_archetype *pass_through(weft_entity entity, weft_type type) {
  assert_ok(set_value(entity, (weft_value){.type = type, .data = pattern(0)}));
  const weft_archetype *passed = archetype_of(entity);
  assert_ok(weft_entity_remove(world, entity, type));
  assert_non_null(passed->spare);
  return passed;
}

TEST(passing_through_an_empty_archetype_again_takes_no_memory) {
  weft_entity entity = SPAWN(POINTS(5));
  const weft_cluster *spare = pass_through(entity, VELOCITY)->spare;
  assert_int_equal(COUNT(READ(VELOCITY)), 0);
  size_t requests = memory.requests;
  assert_ok(set_value(entity, DEFAULT(VELOCITY)));
  assert_ptr_equal(weft_place_of(world, entity, 0).cluster, spare);
  assert_int_equal(memory.requests, requests);
  assert_int_equal(points_of(entity), 5);
}

TEST(spares_go_at_the_end_of_a_tick_and_when_a_larger_cluster_is_made) {
  weft_entity entity = SPAWN(POINTS(5));
  const weft_archetype *passed = pass_through(entity, VELOCITY);
  RUN(1);
  assert_null(passed->spare);
  pass_through(entity, VELOCITY);
  SPAWN_MANY(100, DEFAULT(TARGET));
  assert_null(passed->spare);
}

TEST(no_spare_outlives_the_layout_of_its_columns) {
  weft_type type = RELOADABLE("Thing", .fields = "uint8_t bytes[1];");
  weft_entity entities[] = {SPAWN(POINTS(1)), SPAWN(POINTS(2))};
  const weft_archetype *passed = pass_through(entities[0], type);
  begin_reload();
  RELOADABLE("Thing", .fields = "uint8_t bytes[70];");
  assert_ok(end_stage());
  clear_notes();
  assert_null(passed->spare);
  for (uint32_t i = 0; i < COUNT_OF(entities); i++) {
    assert_ok(set_value(entities[i], (weft_value){.type = type, .data = pattern(i)}));
  }
  for (uint32_t i = 0; i < COUNT_OF(entities); i++) {
    assert_memory_equal(row_of(entities[i], type), pattern(i), LARGEST);
  }
}

/* The restores free archetypes that have spares. */
static uint64_t wander(bool keeping) {
  use_threads(1);
  GRID(.cell_size = 1, .columns = 2, .rows = 1);
  weft_type types[PARTS] = {POSITION, FROZEN};
  for (uint32_t i = 2; i < PARTS; i++) {
    types[i] = declare_bytes(3 * i);
  }
  weft_entity entities[20];
  for (uint32_t i = 0; i < COUNT_OF(entities); i++) {
    entities[i] = SPAWN(POINTS(i));
  }
  weft_snapshot *snapshot = NULL;
  uint64_t hashes = 0;
  for (uint32_t step = 0; step < 5000; step++) {
    uint32_t bits = step * 2654435761U >> 8;
    weft_entity entity = entities[bits % COUNT_OF(entities)];
    weft_value value = {.type = types[(bits >> 12) % PARTS], .data = pattern(step)};
    Position position = {(float)(step % 2), 0};
    value.data = value.type == POSITION ? &position : value.data;
    assert_ok(weft_entity_has(world, entity, value.type)
                  ? weft_entity_remove(world, entity, value.type)
                  : set_value(entity, value));
    if (!keeping) {
      weft_spares_release(world);
    }
    if (step % 100 == 0) {
      assert_ok(step % 200 ? weft_world_restore(world, snapshot, NULL)
                           : weft_world_snapshot(world, &snapshot));
    }
    hashes = hashes * 3 + (step % 50 == 25 ? deep_hash() : 0);
  }
  assert_ok(weft_snapshot_close(snapshot));
  return hashes;
}

TEST(spares_change_no_result) {
  assert_int_equal(wander(true), wander(false));
}

TEST(a_get_checks_its_type_whatever_the_entity_has) {
  weft_entity dead = SPAWN(POINTS(1));
  assert_ok(weft_entity_destroy(world, dead));
  weft_entity entities[] = {SPAWN(POINTS(1), DEFAULT(FROZEN)), dead};
  for (uint32_t i = 0; i < COUNT_OF(entities); i++) {
    const void *row = &row;
    assert_fails(weft_entity_get(world, entities[i], FROZEN, &row), WEFT_ERROR_ARGUMENT, "Frozen");
    assert_int_equal(weft_entity_get(world, entities[i], 0, &row), WEFT_ERROR_ARGUMENT);
    assert_int_equal(weft_entity_get(world, entities[i], 60000, &row), WEFT_ERROR_ARGUMENT);
    assert_ok(weft_entity_get(world, entities[i], VELOCITY, &row));
    assert_null(row);
  }
}

int main(void) {
  return run_all_tests();
}
