/* Time and memory grow no faster than the job. The large cases would take many minutes if they
 * were quadratic, so they need no clock. */
#include "storage/crowds.h"
#include "support/test.h"

enum { TAGS = 18 };

static weft_type tags[TAGS];

static void declare_tags_and_grid(void) {
  for (int i = 0; i < TAGS; i++) {
    char name[16];
    (void)snprintf(name, sizeof name, "Tag%d", i);
    tags[i] = DECLARE(name, .kind = WEFT_KIND_TAG);
  }
  GRID(.cell_size = 1, .columns = 2, .rows = 1, .wrap = true);
}

static weft_entity spawn_tagged(uint32_t bits, uint32_t x) {
  weft_value values[TAGS + 1] = {AT(x, 0)};
  uint32_t count = 1;
  for (uint32_t i = 0; i < TAGS; i++) {
    if (bits >> i & 1) {
      values[count++] = DEFAULT(tags[i]);
    }
  }
  return spawn(ASSERT_SITE, values, count);
}

static int step_some_aside(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    ((Position *)context->batch.columns[0])[i].x += (float)(weft_context_random(context) < 0.3);
  }
  return 0;
}

static uint64_t churn_in_crowded_cells(bool forgetting) {
  enum { LIVING = 1500 };
  use_threads(2);
  declare_tags_and_grid();
  ADD_PARALLEL("step", .body = step_some_aside, .query = TERMS(WRITE(POSITION)));
  weft_entity living[LIVING] = {0};
  for (uint32_t step = 0; step < 10 * LIVING; step++) {
    uint32_t bits = step * 2654435761U;
    weft_entity *entity = &living[(bits >> 8) % LIVING];
    if (*entity) {
      assert_ok(weft_entity_destroy(world, *entity));
    }
    *entity = spawn_tagged(bits >> 26, bits >> 7 & 1);
    if (forgetting) {
      weft_crowds_forget(world);
    }
    RUN(step % 500 == 0);
  }
  return deep_hash();
}

TEST(the_table_of_crowded_cells_changes_no_result) {
  assert_int_equal(churn_in_crowded_cells(false), churn_in_crowded_cells(true));
}

static void attach(weft_entity child, weft_entity parent) {
  assert_ok(weft_entity_set_parent(world, child, parent));
}

TEST(a_cycle_is_found_in_a_tree_of_any_shape) {
  enum { SIZE = 200 };
  weft_entity tree[SIZE];
  for (uint32_t spread = 1; spread < SIZE; spread *= 3) {
    for (uint32_t i = 0; i < SIZE; i++) {
      tree[i] = SPAWN(POINTS(i));
      attach(tree[i], i > 0 ? tree[(i - 1) / spread] : 0);
    }
    for (uint32_t i = 0; i < SIZE; i++) {
      assert_fails(weft_entity_set_parent(world, tree[0], tree[i]), WEFT_ERROR_ARGUMENT, "cycle");
    }
  }
}

/* The stress build has few ids, and keeps no freed blocks. */
#ifndef WEFT_STRESS
TEST(one_cell_takes_many_archetypes) {
  enum { ARCHETYPES = 150000 };
  declare_tags_and_grid();
  for (uint32_t i = 0; i < 2 * ARCHETYPES; i++) {
    spawn_tagged(i % ARCHETYPES, 0);
  }
  assert_int_equal(world->state.clusters.count - 1, ARCHETYPES);
}

TEST(subtrees_join_a_deep_chain) {
  weft_entity root = SPAWN(POINTS(0));
  weft_entity tip = root;
  for (int i = 0; i < 400000; i++) {
    weft_entity limb = SPAWN(POINTS(1));
    weft_entity leaf = SPAWN(POINTS(2));
    attach(leaf, limb);
    attach(limb, tip);
    tip = leaf;
  }
  assert_fails(weft_entity_set_parent(world, root, tip), WEFT_ERROR_ARGUMENT, "cycle");
  assert_ok(weft_entity_destroy(world, root));
  assert_int_equal(weft_world_entity_count(world), 0);
}

enum { LEVEL_ROWS = 100000 };

static weft_type declare_level(int number) {
  char name[16];
  char fields[32];
  (void)snprintf(name, sizeof name, "Level%d", number);
  (void)snprintf(fields, sizeof fields, "float a[%d];", 64 - 2 * number);
  return DECLARE(name, .fields = fields);
}

static int keep_ids(void *user, uint32_t first, const weft_batch *batch) {
  memcpy((weft_entity *)user + first, batch->entities, batch->count * sizeof(weft_entity));
  return 0;
}

static void load_and_unload(weft_type level) {
  static weft_entity ids[LEVEL_ROWS];
  assert_ok(weft_entity_spawn_many(world, LEVEL_ROWS, VALUES(DEFAULT(level)), keep_ids, ids));
  for (uint32_t i = 0; i < LEVEL_ROWS; i++) {
    assert_ok(weft_entity_destroy(world, ids[i]));
  }
}

TEST(the_memory_of_an_unloaded_level_serves_other_components) {
  load_and_unload(declare_level(0));
  size_t first = memory.peak_bytes;
  for (int number = 1; number < 20; number++) {
    load_and_unload(declare_level(number));
  }
  assert_in_range(memory.peak_bytes, first, first * 3 / 2);
}

TEST(memory_that_stays_unused_returns_to_the_allocator) {
  weft_entity survivor = SPAWN(POINTS(42));
  weft_type level = declare_level(0);
  for (int round = 0; round < 2; round++) {
    load_and_unload(level);
    RUN(2 * WEFT_IDLE_SLAB_TICKS);
    assert_in_range(memory.bytes, 0, memory.peak_bytes / 8);
  }
  assert_int_equal(points_of(survivor), 42);
}

TEST(memory_that_is_used_now_and_then_is_kept) {
  weft_type level = declare_level(0);
  size_t requests = 0;
  for (int round = 0; round < 12; round++) {
    requests = round == 6 ? memory.requests : requests;
    load_and_unload(level);
    RUN(WEFT_IDLE_SLAB_TICKS - 1);
  }
  assert_int_equal(memory.requests, requests);
}
#endif

int main(void) {
  return run_all_tests();
}
