/* Each allocation of a full scenario fails in turn: alone, and with all that follow it. */
#include "support/test.h"

#include "base/error.h"
#include "support/game.h"

enum { SEED = 2 };

static game play;
static weft_type cargo, burden, news, saga, bard, carries;
static weft_query *carriers;
static weft_entity first, second, copy;
static weft_reader *reader;

static bool discard(void *user, const char *text, size_t length) {
  (void)user, (void)text;
  return length > 0;
}

static weft_status declare_cargo(void) {
  return weft_type_declare(
      world, TYPE("Cargo", .fields = "Position at; int n; Lore lore;", .reloadable = true), &cargo);
}

static weft_status declare_burden(void) {
  return weft_type_declare(world, TYPE("Burden", .fields = "char bytes[20000];"), &burden);
}

static weft_status make_carriers(void) {
  return weft_query_create(world, &WITH(cargo), 1, &carriers);
}

static weft_status declare_news(void) {
  return weft_type_declare(
      world, TYPE("Mail", .kind = WEFT_KIND_EVENT, .fields = "int n;", .reloadable = true), &news);
}

static weft_status spawn_first(void) {
  return weft_entity_spawn(world, VALUES(DEFAULT(cargo)), &first);
}

static weft_status spawn_second(void) {
  return weft_entity_spawn(world, VALUES(DEFAULT(cargo), AT(1, 1)), &second);
}

static int scatter(void *user, uint32_t index, const weft_batch *batch) {
  (void)user;
  for (uint32_t i = 0; i < batch->count; i++) {
    ((Position *)batch->columns[0])[i].x = (float)((index + i) % 5);
  }
  return 0;
}

static weft_status spawn_crowd(void) {
  return weft_entity_spawn_many(world, 40, VALUES(AT(0, 0), DEFAULT(cargo)), scatter, NULL);
}

static const Lore *some_lore(void) {
  static Deed deeds[2];
  static Lore lore;
  deeds[0] = deeds[1] = (Deed){weft_text("a deed"), 0, weft_items("marks", 5)};
  lore = (Lore){AFRAID, weft_text("a name"), weft_items(deeds, 2)};
  return &lore;
}

static weft_status declare_saga(void) {
  return weft_type_declare(
      world,
      TYPE("Saga", .fields = weft_fields_of_Lore(), .defaults = some_lore(), .reloadable = true),
      &saga);
}

static weft_status spawn_sagas(void) {
  return weft_entity_spawn_many(world, 3, VALUES({saga, some_lore(), NULL}), NULL, NULL);
}

static weft_status set_saga(void) {
  return set_value(second, (weft_value){saga, some_lore(), NULL});
}

static weft_status declare_bard(void) {
  weft_prefab_desc desc = {"Bard", .values = VALUES({saga, some_lore(), NULL})};
  return weft_prefab_declare(world, &desc, &bard);
}

/* Also after the reload, which gives its value another layout. */
static weft_status spawn_bard(void) {
  return weft_prefab_spawn(world, bard, VALUES(AT(1, 2)), NULL);
}

static weft_status emit_rumour(void) {
  return weft_world_emit(world, play.lore.rumour, some_lore()->deeds.items);
}

static weft_status assign_deeds(void) {
  void *row;
  WEFT_TRY(weft_entity_mut(world, second, saga, &row));
  return weft_field_assign(world, weft_type_field(world, saga, "deeds"), &((Lore *)row)->deeds,
                           &some_lore()->deeds);
}

static weft_status add_component(void) {
  return set_value(first, AT(4, 4));
}

static weft_status remove_component(void) {
  return weft_entity_remove(world, first, cargo);
}

static weft_status attach(void) {
  return weft_entity_set_parent(world, second, first);
}

static weft_status link_both(void) {
  return weft_entity_link(world, second, &DEFAULT(play.holds), first);
}

static weft_status declare_carries(void) {
  return weft_relation_declare(
      world, &(weft_relation_desc){"Carries", "int n;", .many = true, .reloadable = true},
      &carries);
}

static weft_status carry(void) {
  return weft_entity_link(world, first, &DEFAULT(carries), first);
}

static weft_status name(void) {
  return weft_entity_set_name(world, second, "second");
}

static weft_status clone_family(void) {
  return weft_entity_clone(world, first, &copy);
}

static weft_status link_survivor(void) {
  return weft_entity_link(world, copy, &DEFAULT(play.aims), second);
}

static weft_status disable(void) {
  return weft_entity_set_enabled(world, copy, false);
}

static weft_status spawn_squad(void) {
  return weft_prefab_spawn(world, play.squad, VALUES(AT(3, 3), DEFAULT(cargo)), NULL);
}

static weft_status spawn_squads(void) {
  return weft_prefab_spawn_many(world, 9, play.squad, VALUES(AT(0, 0)), scatter, NULL);
}

static weft_status destroy_family(void) {
  return weft_entity_destroy(world, first);
}

static weft_status emit(void) {
  return weft_world_emit(world, news, &(int){1});
}

static weft_status make_reader(void) {
  return weft_reader_create(world, news, &reader);
}

static weft_status read_events(void) {
  weft_events events;
  weft_status status = weft_reader_read(reader, &events);
  expect(status != WEFT_OK || events.count == 1);
  return status;
}

static weft_status set_tier(void) {
  return weft_grid_set_tier(world, 2, &(weft_cell_range){0, 0, 1, 1});
}

static weft_status resize(void) {
  return weft_world_resize(world, play.types[PART_BUFFER], 500);
}

static weft_status build(void) {
  return weft_schedule_build(schedule);
}

static weft_status write_graph(void) {
  return weft_schedule_write_graph(schedule, discard, NULL);
}

static weft_status stage_changes(void) {
  weft_type type;
  weft_schedule *draft;
  WEFT_TRY(weft_stage_replace(schedule, &draft));
  WEFT_TRY(weft_type_declare(
      world, TYPE("Cargo", .fields = "double n, m; Lore lore;", .reloadable = true), &type));
  WEFT_TRY(weft_type_declare(
      world, TYPE("Mail", .kind = WEFT_KIND_EVENT, .fields = "double n;", .reloadable = true),
      &type));
  WEFT_TRY(weft_type_declare(
      world, TYPE("Fresh", .kind = WEFT_KIND_BUFFER, .fields = "int", .length = 9), &type));
  WEFT_TRY(weft_type_declare(
      world, TYPE("Feat", WEFT_KIND_STRUCT, .fields = "int marks[]; string what;"), &type));
  WEFT_TRY(weft_type_declare(
      world, TYPE("Saga", .fields = "Feat deeds[]; string name;", .reloadable = true), &type));
  WEFT_TRY(weft_relation_declare(
      world, &(weft_relation_desc){"Carries", "double n; int m;", .many = true, .reloadable = true},
      NULL));
  WEFT_TRY(weft_prefab_declare(
      world, &(weft_prefab_desc){"Crate", play.squad, VALUES(DEFAULT(cargo)), .child_count = 0},
      NULL));
  WEFT_TRY(weft_grid_declare(world, &(weft_grid_desc){POSITION, 2, .columns = 3, .rows = 3}));
  WEFT_TRY(weft_schedule_add(draft, SYSTEM("fresh", .body = do_nothing, .reads = TYPES(type))));
  return weft_stage_commit(world, discard, NULL);
}

static weft_status reload(void) {
  WEFT_TRY(weft_stage_begin(world));
  weft_status status = stage_changes();
  if (status != WEFT_OK) {
    expect_ok(weft_stage_abort(world));
  }
  return status;
}

static weft_status change_in_iteration(void) {
  weft_iterator *iterator;
  WEFT_TRY(weft_query_begin(play.near, &(weft_area){0, 0, 3, 3}, &iterator));
  weft_status status = weft_entity_spawn(world, VALUES(AT(2, 2), DEFAULT(play.tags[1])), NULL);
  weft_status ended = weft_iterator_end(iterator);
  return status != WEFT_OK ? status : ended;
}

static int spawn_item(weft_context *context) {
  weft_context_spawn(context, VALUES(DEFAULT(cargo)));
  return (int)weft_context_emit(context, news, NULL);
}

static weft_status for_each(void) {
  return weft_world_for_each(world, &(weft_for_each_desc){5, spawn_item, .writes = TYPES(news)});
}

static weft_status place_all(void) {
  return weft_query_set_all(carriers, &AT(5, 0));
}

static weft_status load_all(void) {
  return weft_query_set_all(play.near, &DEFAULT(cargo));
}

static weft_status burden_all(void) {
  return weft_query_set_all(carriers, &DEFAULT(burden));
}

static weft_status unload_all(void) {
  return weft_query_remove_all(carriers, burden);
}

static weft_status sort_all(void) {
  weft_iterator *iterator;
  WEFT_TRY(weft_query_begin_sorted(carriers, POSITION, "x", &iterator));
  return weft_iterator_end(iterator);
}

static weft_status destroy_all(void) {
  return weft_query_destroy_all(carriers);
}

static weft_status loop_over_query(void) {
  return weft_world_for_each(
      world,
      &(weft_for_each_desc){.body = spawn_item, .writes = TYPES(news), .query = play.patients});
}

static weft_status replace_grid(void) {
  return weft_grid_declare(world, &(weft_grid_desc){POSITION, 3, .columns = 2, .rows = 2});
}

static weft_status run(void) {
  expect_ok(weft_schedule_reset(schedule));
  return weft_schedule_run(schedule, DT);
}

static const struct {
  weft_status (*call)(void);
  bool atomic; /* a failure changes nothing */
} STEPS[] = {{declare_cargo, true},
             {declare_news, true},
             {declare_burden, true},
             {make_carriers, true},
             {spawn_first, true},
             {spawn_second, true},
             {spawn_crowd, true},
             {declare_saga, true},
             {spawn_sagas, true},
             {set_saga, true},
             {declare_bard, true},
             {spawn_bard, true},
             {emit_rumour, true},
             {assign_deeds, true},
             {add_component, true},
             {remove_component, true},
             {attach, true},
             {link_both, true},
             {declare_carries, true},
             {carry, true},
             {name, true},
             {clone_family, true},
             {link_survivor, true},
             {disable, false},
             {spawn_squad, true},
             {spawn_squads, true},
             {destroy_family, true},
             {emit, true},
             {make_reader, true},
             {read_events, true},
             {set_tier, true},
             {resize, true},
             {build, true},
             {write_graph, true},
             {change_in_iteration, false},
             {for_each, false},
             {run, false},
             {loop_over_query, false},
             {place_all, true},
             {burden_all, true},
             {unload_all, true},
             {sort_all, true},
             {destroy_all, false},
             {load_all, true},
             {replace_grid, true},
             {reload, true},
             {spawn_bard, true},
             {run, false}};

/* A step that fails is checked, and must then succeed with memory. False if any failed. */
static bool take_steps(void) {
  bool clean = true;
  for (uint32_t i = 0; i < COUNT_OF(STEPS); i++) {
    uint64_t hash = clean && STEPS[i].atomic ? world_hash() : 0;
    weft_status status = STEPS[i].call();
    if (status != WEFT_OK) {
      assert_true(clean && memory.refusals > 0);
      assert_true(status == WEFT_ERROR_MEMORY || (status == WEFT_ERROR_FAULT && !STEPS[i].atomic));
      assert_mentions(weft_last_error(), "memory");
      stop_failing(&memory);
      assert_ok(weft_world_verify(world));
      assert_true(!STEPS[i].atomic || world_hash() == hash);
      assert_ok(STEPS[i].call());
      clean = false;
    }
  }
  return clean;
}

/* Returns whether a call reported a failure. */
static bool play_scenario(int32_t threads, size_t spared, size_t failures) {
  close_fixture();
  weft_world_desc desc = {threads, true, .allocator = counting_allocator(&memory)};
  fail_requests(&memory, spared, failures);
  weft_status status = weft_world_create(&desc, &world);
  if (status == WEFT_OK) {
    status = start_game(&play, world, SEED);
    schedule = play.schedule;
    POSITION = play.types[PART_POSITION];
  }
  if (status != WEFT_OK) {
    assert_fails(status, WEFT_ERROR_MEMORY, "memory");
  }
  return status != WEFT_OK || !take_steps();
}

/* Tiny capacities make several times the requests, mostly from the same lines. */
#ifdef WEFT_STRESS
enum { QUICK_STRIDE = 23 };
#else
enum { QUICK_STRIDE = 1 };
#endif

static void fail_each_allocation(int32_t threads, size_t failures, size_t quick_stride) {
  size_t stride = long_mode() ? 1 : quick_stride * QUICK_STRIDE * (short_mode() ? 7 : 1);
  assert_false(play_scenario(threads, 0, 0));
  size_t requests = memory.requests, reported = 0;
  for (size_t spared = 0; spared < requests; spared += stride) {
    reported += play_scenario(threads, spared, failures);
    close_fixture();
    if (take_missed_expectations() != 0) {
      fail_msg("at request %u", (unsigned)spared + 1);
    }
  }
  /* The engine can do without a few, such as a smaller block for a sparse cluster. A sample
   * may meet more of those. */
  assert_true(requests > 500 && reported > requests / stride * (stride == 1 ? 3 : 1) / 4);
}

TEST(each_allocation_may_fail_alone) {
  fail_each_allocation(1, 1, 1);
}

TEST(memory_may_run_out_for_good_at_each_allocation) {
  fail_each_allocation(1, SIZE_MAX, 5);
}

TEST(allocations_may_fail_on_the_workers) {
  fail_each_allocation(3, 1, 11);
}

int main(void) {
  return run_all_tests();
}
