/* After a restore, every later tick of a random game is the one that an unbroken run gives. */
#include "support/test.h"

#include "support/game.h"
#include "support/saves.h"
#include "support/stage.h"

enum { TICKS = 12, KEPT = 3, ACTIONS = 6, SPARE_TAGS = 3 };

static game play;
static weft_type spare_tags[SPARE_TAGS];
static weft_reader *reader;
static uint64_t wanted[TICKS + 1]; /* the unbroken run's deep hash, after that many ticks */

static weft_schedule *sideshow;       /* a second schedule, which runs now and then */
static atomic_uint calls_until_fault; /* or 0 */

static int fail_in_time(weft_context *context, bool optional) {
  (void)optional;
  bool is_due = atomic_load(&calls_until_fault) > 0 && atomic_fetch_sub(&calls_until_fault, 1) == 1;
  return is_due ? break_down(context) : 0;
}

static int shift_tiers(weft_context *context) {
  uint32_t tier = (uint32_t)(weft_context_random(context) * 4);
  return (int)weft_grid_set_tier(world, tier, &(weft_cell_range){0, 4, 2, 4});
}

static void close_game(void) {
  assert_ok(weft_schedule_close(sideshow));
  sideshow = NULL;
}

static void open_game(uint64_t seed, uint64_t world_seed, int32_t threads) {
  close_game();
  close_fixture();
  open_fixture((weft_world_desc){threads, true, .seed = world_seed});
  assert_ok(weft_schedule_close(schedule));
  assert_ok(start_game(&play, world, seed));
  schedule = play.schedule;
  play.checkpoint = fail_in_time;
  assert_ok(weft_schedule_create(world, &sideshow));
  assert_ok(weft_schedule_on_tick(sideshow, shift_tiers, NULL));
  assert_ok(weft_schedule_add(sideshow,
                              SYSTEM("s0", WEFT_SYSTEM_QUERY, add_point,
                                     .query = TERMS(WRITE(HEALTH)), .changed = TYPES(POSITION))));
  for (uint32_t i = 0; i < SPARE_TAGS; i++) {
    spare_tags[i] = DECLARE((char[]){(char)('A' + i), '\0'}, .kind = WEFT_KIND_TAG);
  }
  assert_ok(weft_reader_create(world, play.types[PART_EVENT], &reader));
}

/* A living entity, or 0. */
static weft_entity pick_entity(dice *source) {
  weft_iterator *iterator;
  weft_entity picked = 0;
  uint32_t seen = 0;
  assert_ok(weft_query_begin(play.near, NULL, &iterator));
  for (const weft_batch *batch; (batch = weft_iterator_next(iterator)) != NULL;) {
    picked = one_in(source, ++seen) ? batch->entities[below(source, batch->count)] : picked;
  }
  assert_ok(weft_iterator_end(iterator));
  return picked;
}

static void change_entity(dice *source, weft_entity entity) {
  void *row = NULL;
  switch (below(source, 7)) {
  case 0:
    assert_ok(weft_entity_destroy(world, entity));
    break;
  case 1:
    assert_ok(set_value(entity, DEFAULT(spare_tags[below(source, SPARE_TAGS)])));
    break;
  case 2:
    assert_ok(weft_entity_remove(world, entity, one_in(source, 2) ? POSITION : TARGET));
    break;
  case 3:
    assert_ok(set_value(entity, AT(below(source, 6), 1)));
    break;
  case 4:
    assert_ok(weft_entity_mut(world, entity, HEALTH, &row));
    ((Health *)row)->armor += (int32_t)below(source, 2);
    break;
  case 5:
    assert_ok(weft_entity_set_parent(world, entity, 0));
    break;
  default:
    assert_ok(weft_entity_set_parent(world, SPAWN(POINTS(1)), entity));
  }
}

static int draw_in_item(weft_context *context) {
  Health health = {.points = (int32_t)(weft_context_random(context) * 1000)};
  return weft_context_spawn(context, VALUES({HEALTH, &health, NULL})) == 0;
}

static void change_world(dice *source) {
  weft_events events;
  double drawn;
  switch (below(source, 9)) {
  case 0:
    SPAWN_MANY(1 + below(source, 20), AT(below(source, 6), 2), POINTS(3));
    break;
  case 1:
    assert_ok(weft_world_emit(world, play.types[PART_EVENT], &(Hit){0, (int32_t)roll(source)}));
    break;
  case 2:
    assert_ok(weft_reader_read(reader, &events));
    ((Score *)data_of(SCORE))->low += (int32_t)(events.count + events.lost);
    break;
  case 3:
    assert_ok(weft_world_random(world, &drawn));
    ((Score *)data_of(SCORE))->sum += drawn;
    break;
  case 4:
    assert_ok(weft_grid_set_tier(world, below(source, 4), &(weft_cell_range){1, 1, 3, 2}));
    break;
  case 5:
    assert_ok(
        weft_world_resize(world, play.types[PART_BUFFER], GAME_BUFFER_LENGTH + below(source, 40)));
    break;
  case 6:
    assert_ok(weft_world_for_each(world, &(weft_for_each_desc){3, .body = draw_in_item}));
    break;
  case 7:
    assert_ok(weft_schedule_run(sideshow, DT));
    break;
  default: {
    const char *name = play.systems[below(source, GAME_SYSTEMS)].name;
    assert_ok(weft_schedule_enable(schedule, name, one_in(source, 2)));
  }
  }
}

/* A run, and then what a host does between runs, both of which follow from `input`. */
static void play_tick(uint64_t input) {
  dice source = {input};
  assert_ok(weft_schedule_run(schedule, DT * (1 + below(&source, 3))));
  for (uint32_t left = below(&source, ACTIONS); left > 0; left--) {
    weft_entity entity = one_in(&source, 2) ? pick_entity(&source) : 0;
    if (entity != 0) {
      change_entity(&source, entity);
    } else {
      change_world(&source);
    }
  }
}

/* What a restore must undo: ticks with the wrong input, a reload, and a tick that faults midway. */
static void go_astray(dice *source) {
  for (uint32_t left = below(source, 3); left > 0; left--) {
    play_tick(roll(source));
  }
  if (one_in(source, 4)) {
    begin_reload();
    assert_ok(end_stage());
  }
  if (one_in(source, 4)) {
    calls_until_fault = 1 + below(source, 60);
    weft_status status = weft_schedule_run(schedule, DT);
    assert_true(status == WEFT_OK || status == WEFT_ERROR_FAULT);
    calls_until_fault = 0;
  }
}

static void play_checked_tick(uint64_t seed, uint32_t tick) {
  play_tick(mix(seed, tick));
  assert_int_equal(deep_hash(), wanted[tick + 1]);
}

static void record_unbroken_run(uint64_t seed) {
  open_game(seed, seed, 1);
  wanted[0] = deep_hash();
  for (uint32_t tick = 0; tick < TICKS; tick++) {
    play_tick(mix(seed, tick));
    wanted[tick + 1] = deep_hash();
  }
}

/* A snapshot that was overwritten holds the same as a save, which copies nothing. */
static void assert_matches_world(const weft_snapshot *snapshot) {
  save kept = save_of_snapshot(snapshot), direct = save_of_world();
  assert_int_equal(kept.size, direct.size);
  assert_memory_equal(kept.bytes, direct.bytes, kept.size);
  free(kept.bytes);
  free(direct.bytes);
}

/* It jumps both ways between a few snapshots. */
static void roll_back_in_place(uint64_t seed) {
  dice source = {seed};
  weft_snapshot *kept[KEPT] = {0};
  uint32_t kept_at[KEPT] = {0};
  record_unbroken_run(seed);
  open_game(seed, seed, seed % 4 == 0 ? 3 : 1);
  for (uint32_t tick = 0, jumps = 0; tick < TICKS; tick++) {
    uint32_t which = below(&source, KEPT);
    if (!one_in(&source, 3)) {
      assert_ok(weft_world_snapshot(world, &kept[which]));
      assert_matches_world(kept[which]);
      kept_at[which] = tick;
    }
    which = below(&source, KEPT);
    if (kept[which] != NULL && one_in(&source, 2) && jumps++ < TICKS) {
      go_astray(&source);
      RESTORE(kept[which]);
      tick = kept_at[which];
      assert_ok(weft_world_verify(world));
      assert_int_equal(deep_hash(), wanted[tick]);
    }
    play_checked_tick(seed, tick);
  }
  for (uint32_t i = 0; i < KEPT; i++) {
    assert_ok(weft_snapshot_close(kept[i]));
  }
}

TEST(a_rollback_goes_on_as_the_unbroken_run) {
  for_seeds(48, roll_back_in_place);
  close_game();
}

/* The new worlds have other seeds and thread counts, and some have played a game of their own. */
static void move_through_bytes(uint64_t seed) {
  const int32_t counts[] = {1, 2, 3, 16};
  dice source = {seed};
  record_unbroken_run(seed);
  open_game(seed, seed, 1);
  for (uint32_t tick = 0; tick < TICKS; tick++) {
    if (one_in(&source, 3)) {
      save moved = save_of_world();
      open_game(seed, roll(&source), counts[below(&source, COUNT_OF(counts))]);
      go_astray(&source);
      assert_ok(load_save(moved, NULL));
      free(moved.bytes);
      assert_ok(weft_world_verify(world));
      assert_int_equal(deep_hash(), wanted[tick]);
    }
    play_checked_tick(seed, tick);
  }
}

TEST(a_save_goes_on_in_another_world_as_the_unbroken_run) {
  for_seeds(32, move_through_bytes);
  close_game();
}

int main(void) {
  return run_all_tests();
}
