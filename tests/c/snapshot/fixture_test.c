/* Every build, on every platform, opens the saves in tests/saves, which were made on x86-64 Linux.
 * Those files never change. A new one is made by running this program with WEFT_TEST_NEW_SAVE set
 * to its path. */
#include "support/test.h"

#include "support/sample.h"
#include "support/saves.h"
#include "support/seal.h"

static const struct {
  const char *path;
  uint64_t hash;
} FILES[] = {{WEFT_TEST_SAVES "/version-1.weft", UINT64_C(0x2e9fb5fa10865b1c)},
             {WEFT_TEST_SAVES "/version-1-fields.weft", UINT64_C(0xde49a697fdcedc1a)},
             {WEFT_TEST_SAVES "/version-1-links.weft", UINT64_C(0xcb3c1c2578d4debe)}};

static const void *value_of(const sample *game, weft_entity entity, weft_type type) {
  const void *row = NULL;
  assert_ok(weft_entity_get(game->world, entity, type, &row));
  assert_non_null(row);
  return row;
}

static void check_kit(const Kit *kit) {
  assert_true(kit->i8 == -8 && kit->u16 == 2 && kit->i64 == INT64_MIN + 2 && kit->on);
  assert_true(kit->weight == (double)0.1 && kit->friend_of == 1 && kit->path[1].x == 3);
  assert_string_equal(kit->name, "kit");
  assert_memory_equal(kit->table, ARRAY(uint8_t, 1, 2, 3, 4, 5, 6), sizeof kit->table);
}

/* The first entities of a world have the ids 1, 2 and so on. */
static void check_entities(const sample *game) {
  assert_int_equal(weft_world_entity_count(game->world), SAMPLE_ENTITIES - 1);
  check_kit(value_of(game, 3, game->kit));
  assert_memory_equal(value_of(game, 3, game->blob), "abc", 3);
  assert_int_equal(*(const uint32_t *)value_of(game, 4, game->sprite), 3);
  assert_true(weft_entity_has(game->world, 5, game->mark));
  assert_int_equal(weft_entity_next_child(game->world, 1, 0), 6);
  assert_int_equal(weft_entity_next_child(game->world, 1, 6), 2);
  assert_int_equal(weft_entity_parent(game->world, 7), 2);
}

/* The first file has none. */
static void check_tale(const Tale *tale) {
  assert_true(tale->kind == TALL_TALE && tale->lines.length == 2 && tale->places.length == 1);
  assert_string_equal(tale->title.text, "M\xc3\xa4r");
  assert_string_equal(((const weft_string *)tale->lines.items)[1].text, "<the \xff end>");
  assert_true(((const Spot *)tale->places.items)->y == 6);
}

static void check_links(const sample *game) {
  weft_entity others[4];
  const void *fields;
  assert_int_equal(weft_entity_targets(game->world, 2, game->owns, 0, others, 4), 3);
  assert_memory_equal(others, ARRAY(weft_entity, 4, 3, 2), 3 * sizeof *others);
  assert_int_equal(weft_entity_sources(game->world, 3, game->owns, 0, others, 4), 2);
  assert_memory_equal(others, ARRAY(weft_entity, 8, 2), 2 * sizeof *others);
  assert_ok(weft_link_get(game->world, 2, game->owns, 3, &fields));
  assert_true(((const Share *)fields)->slot == 2 && ((const Share *)fields)->share == 0.5);
  assert_int_equal(weft_entity_target(game->world, 9, game->follows), 1);
  assert_string_equal(weft_entity_name(game->world, 2), "Z\xc3\xbc \"<script>\xff");
  assert_int_equal(weft_entity_lookup(game->world, "eight"), 8);
  assert_false(weft_entity_enabled(game->world, 8));
}

static void check_the_rest(const sample *game) {
  const void *data;
  uint32_t length, tier;
  weft_entity next;
  assert_ok(weft_world_read(game->world, game->heights, &data, &length));
  assert_true(length == 3 && ((const int16_t *)data)[2] == -300);
  assert_ok(weft_grid_get_tier(game->world, 2, 0, &tier));
  assert_int_equal(tier, 1);
  assert_int_equal(weft_schedule_tick(game->schedule), SAMPLE_TICKS);
  assert_ok(weft_entity_spawn(game->world, NULL, 0, &next));
  assert_int_equal(next, UINT64_C(1) << 27 | SAMPLE_ENTITIES);
  /* The call that waited is made, and the startup is not run again. */
  assert_ok(weft_world_read(game->world, game->tally, &data, NULL));
  Tally before = *(const Tally *)data;
  assert_ok(weft_schedule_run(game->schedule, DT));
  assert_int_equal(((const Tally *)data)->followed, 7);
  assert_in_range(((const Tally *)data)->heard - before.heard, 0, SAMPLE_ENTITIES);
}

static void check_sample(const weft_snapshot *snapshot, uint64_t wanted_hash, bool has_links) {
  sample game;
  uint64_t hash;
  assert_ok(open_sample(&game, NULL));
  assert_ok(weft_world_restore(game.world, snapshot, NULL));
  assert_ok(weft_world_verify(game.world));
  assert_ok(weft_world_hash(game.world, &hash));
  assert_int_equal(hash, wanted_hash);
  assert_memory_equal(weft_snapshot_section(snapshot, "note")->data, "h\xc3\xa9\0!", 5);
  check_entities(&game);
  if (wanted_hash != FILES[0].hash) {
    check_tale(value_of(&game, 8, game.tale));
  }
  if (has_links) {
    check_links(&game);
  }
  check_the_rest(&game);
  assert_ok(weft_world_verify(game.world));
  assert_ok(close_sample(&game));
}

TEST(a_save_of_this_build_holds_the_sample) {
  sample game;
  uint64_t hash;
  weft_snapshot *snapshot;
  save made = {0};
  assert_ok(open_sample(&game, NULL));
  assert_ok(play_sample(&game));
  assert_ok(link_sample(&game));
  assert_ok(weft_world_hash(game.world, &hash));
  assert_ok(weft_world_save_to(game.world, append_to_save, &made));
  const char *path = getenv("WEFT_TEST_NEW_SAVE");
  if (path != NULL) {
    assert_ok(weft_world_save(game.world, path));
    printf("Its hash is 0x%08x%08x.\n", (unsigned)(hash >> 32), (unsigned)hash);
  }
  assert_ok(close_sample(&game));
  assert_ok(weft_snapshot_from_bytes(made.bytes, made.size, NULL, &snapshot));
  check_sample(snapshot, hash, true);
  assert_ok(weft_snapshot_close(snapshot));
  free(made.bytes);
}

TEST(the_saves_of_each_version_open_with_their_hashes) {
  for (uint32_t i = 0; i < COUNT_OF(FILES); i++) {
    weft_snapshot *snapshot;
    assert_ok(weft_snapshot_load(FILES[i].path, NULL, &snapshot));
    check_sample(snapshot, FILES[i].hash, i > 1);
    assert_ok(weft_snapshot_close(snapshot));
  }
}

/* As in a release that keeps other books, and so does not know the tag. */
TEST(the_data_is_whole_without_the_bookkeeping) {
  weft_snapshot *snapshot;
  assert_ok(weft_snapshot_load(FILES[0].path, NULL, &snapshot));
  save bytes = save_of_snapshot(snapshot);
  assert_ok(weft_snapshot_close(snapshot));
  memcpy(find_chunk(bytes, weft_chunk_kinds[WEFT_CHUNK_BOOKS].tag), "BKP?", 4);
  seal_save(bytes.bytes, bytes.size);
  assert_ok(weft_snapshot_from_bytes(bytes.bytes, bytes.size, NULL, &snapshot));
  check_sample(snapshot, FILES[0].hash, false);
  assert_ok(weft_snapshot_close(snapshot));
  free(bytes.bytes);
}

int main(void) {
  return run_all_tests();
}
