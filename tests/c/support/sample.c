#include "support/sample.h"

#include "base/error.h"

static int start(weft_context *context) {
  const sample *game = context->user;
  return (int)weft_context_emit(context, game->ping, &(uint32_t){1000});
}

static int walk(weft_context *context) {
  const sample *game = context->user;
  for (uint32_t row = 0; row < context->batch.count; row++) {
    Spot *spot = &((Spot *)context->batch.columns[0])[row];
    spot->x += weft_context_random(context) < 0.5 ? 0.5F : 0;
  }
  return (int)weft_context_emit(context, game->ping, &context->batch.count);
}

static int see(weft_context *context) {
  const sample *game = context->user;
  Tally *tally = weft_context_write(context, game->tally, NULL);
  if (tally != NULL) {
    tally->seen += context->batch.count;
  }
  return 0;
}

static int hear(weft_context *context) {
  const sample *game = context->user;
  weft_events events = {0};
  weft_context_events(context, game->ping, &events);
  Tally *tally = weft_context_write(context, game->tally, NULL);
  for (uint32_t i = 0; tally != NULL && i < events.count; i++) {
    tally->heard += ((const uint32_t *)events.data)[i];
  }
  return 0;
}

static int follow(weft_context *context) {
  const sample *game = context->user;
  Tally *tally = weft_context_write(context, game->tally, NULL);
  if (tally != NULL) {
    tally->followed += *(const uint32_t *)context->record;
  }
  return 0;
}

/* It is called between runs, so its call waits for the next. */
static int notice_mark(weft_context *context) {
  return (int)weft_context_defer(context, "follow", &(uint32_t){7});
}

static weft_status add_note(void *user, weft_snapshot *snapshot) {
  (void)user;
  return weft_snapshot_set_section(snapshot, &(weft_section){"note", "h\xc3\xa9\0!", 5});
}

static weft_status declare_types(sample *game) {
  const struct {
    weft_type *type;
    weft_type_desc desc;
  } all[] = {
      {&game->spot, {WEFT_STRUCT_DESC(Spot, WEFT_KIND_COMPONENT)}},
      {&game->kit, {WEFT_STRUCT_DESC(Kit, WEFT_KIND_COMPONENT)}},
      {&game->blob, {"Blob", .size = 3, .alignment = 1}},
      {&game->mark, {"M\xc3\xa4rk <\"\xff>", .kind = WEFT_KIND_TAG}},
      {&game->sprite, {"Sprite", .kind = WEFT_KIND_OBJECT}},
      {&game->tally, {WEFT_STRUCT_DESC(Tally, WEFT_KIND_RESOURCE)}},
      {&game->camera, {"Camera", WEFT_KIND_RESOURCE, .fields = "float zoom;"}},
      {&game->heights, {"Heights", WEFT_KIND_BUFFER, "int16_t", .length = 2}},
      {&game->ping, {"Ping", WEFT_KIND_EVENT, "uint32_t n;", .capacity = 4}},
      {&game->input, {"Input", WEFT_KIND_CONTEXT, .fields = "bool jump;"}},
      {NULL, {"Pair", WEFT_KIND_STRUCT, .fields = "int first, second;"}},
      {&game->tale, {WEFT_STRUCT_DESC(Tale, WEFT_KIND_COMPONENT)}},
  };
  for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
    WEFT_TRY(weft_type_declare(game->world, &all[i].desc, all[i].type));
  }
  return weft_world_exclude(game->world, game->camera, true);
}

static weft_status declare_links(sample *game) {
  weft_world *world = game->world;
  WEFT_TRY(weft_relation_declare(
      world, &(weft_relation_desc){"Owns", weft_fields_of_Share(), .many = true}, &game->owns));
  WEFT_TRY(weft_relation_declare(
      world, &(weft_relation_desc){"Follows", .on_destroy = WEFT_DESTROY_SOURCES}, &game->follows));
  WEFT_TRY(weft_prefab_declare(world, &(weft_prefab_desc){.name = "Couple"}, &game->pair));
  return weft_disabled_tag(world, NULL);
}

static weft_status add_systems(sample *game) {
  const weft_term moves = {.type = game->spot, .access = WEFT_WRITE};
  const weft_term looks = {.type = game->kit};
  const weft_types tally = {&game->tally, 1}, ping = {&game->ping, 1};
  const weft_system_desc all[] = {
      {"start", WEFT_SYSTEM_STARTUP, start, .user = game},
      {"walk", WEFT_SYSTEM_QUERY, walk, game, .query = {&moves, 1}, .writes = ping, .tiers = 3,
       .cell_amortize = 2},
      {"see", WEFT_SYSTEM_QUERY, see, game, .query = {&looks, 1}, .writes = tally,
       .changed = {&game->kit, 1}},
      {"hear", WEFT_SYSTEM_CALLBACK, hear, game, .reads = ping, .writes = tally},
      {"off", WEFT_SYSTEM_CALLBACK, hear, game, .reads = ping, .writes = tally},
      {"follow", WEFT_SYSTEM_FOLLOW_UP, follow, game, .record = "uint32_t n;"},
      {"marked", WEFT_SYSTEM_ON_ADD, notice_mark, .observed = game->mark},
  };
  for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
    WEFT_TRY(weft_schedule_add(game->schedule, &all[i]));
  }
  return weft_schedule_dormancy(game->schedule, 2, 4);
}

weft_status open_sample(sample *game, const weft_allocator *allocator) {
  *game = (sample){0};
  weft_world_desc desc = {.seed = SAMPLE_SEED};
  desc.allocator = allocator != NULL ? *allocator : desc.allocator;
  WEFT_TRY(weft_world_create(&desc, &game->world));
  WEFT_TRY(declare_types(game));
  WEFT_TRY(declare_links(game));
  WEFT_TRY(weft_grid_declare(game->world, &(weft_grid_desc){game->spot, 2, 3, 2, .wrap = true}));
  WEFT_TRY(weft_reader_create(game->world, game->ping, &game->reader));
  WEFT_TRY(
      weft_world_set_snapshot_hooks(game->world, &(weft_snapshot_hooks){add_note, .user = game}));
  WEFT_TRY(weft_schedule_create(game->world, &game->schedule));
  return add_systems(game);
}

/* Entity i has a Spot unless i is 0, and with 1 to 3 also the Kit, the Blob and the Sprite. */
static weft_status spawn_all(sample *game) {
  for (uint32_t i = 0; i < SAMPLE_ENTITIES; i++) {
    Spot spot = {(float)(i % 3) * 2, (float)(i % 2) * 2};
    Kit kit = {-8,
               65000,
               INT64_MIN + i,
               true,
               "kit",
               0.1,
               (weft_ref)game->entities[0],
               {{1, 2}, {3, 4}},
               {{1, 2, 3}, {4, 5, 6}}};
    const weft_value values[] = {{game->spot, &spot, NULL},
                                 {game->kit, &kit, NULL},
                                 {game->blob, "abc", NULL},
                                 {game->sprite, &i, NULL}};
    uint32_t count = i == 0 ? 0 : i <= 3 ? 4 : 1;
    WEFT_TRY(weft_entity_spawn(game->world, values, count, &game->entities[i]));
  }
  return WEFT_OK;
}

/* Leaves the id with the next index retired, and the one after it free. */
static weft_status use_up_an_id(weft_world *world) {
  weft_entity first = 0, entity;
  do {
    WEFT_TRY(weft_entity_spawn(world, NULL, 0, &entity));
    WEFT_TRY(weft_entity_destroy(world, entity));
    first = first != 0 ? first : entity;
  } while ((uint16_t)entity == (uint16_t)first);
  return WEFT_OK;
}

static weft_status change_between_runs(sample *game) {
  weft_world *world = game->world;
  const weft_entity *entities = game->entities;
  void *data;
  WEFT_TRY(weft_entity_destroy(world, entities[9]));
  WEFT_TRY(weft_entity_set(world, entities[4], &(weft_value){.type = game->mark}));
  WEFT_TRY(weft_entity_mut(world, entities[2], game->kit, &data));
  ((Kit *)data)->u16 = 2;
  const weft_string lines[] = {weft_text(""), weft_text("<the \xff end>")};
  const Tale tale = {TALL_TALE, weft_text("M\xc3\xa4r"), weft_items(lines, 2),
                     weft_items(&(Spot){5, 6}, 1)};
  WEFT_TRY(weft_entity_set(world, entities[7], &(weft_value){game->tale, &tale, NULL}));
  WEFT_TRY(weft_entity_mut(world, entities[7], game->tale, &data));
  WEFT_TRY(weft_world_resize(world, game->heights, 3));
  WEFT_TRY(weft_world_write(world, game->heights, &data, NULL));
  ((int16_t *)data)[2] = -300;
  return WEFT_OK;
}

weft_status play_sample(sample *game) {
  weft_world *world = game->world;
  weft_events events;
  WEFT_TRY(spawn_all(game));
  WEFT_TRY(use_up_an_id(world));
  WEFT_TRY(weft_entity_set_parent(world, game->entities[5], game->entities[0]));
  WEFT_TRY(weft_entity_set_parent(world, game->entities[1], game->entities[0]));
  WEFT_TRY(weft_entity_set_parent(world, game->entities[6], game->entities[1]));
  WEFT_TRY(weft_grid_set_tier(world, 1, &(weft_cell_range){1, 0, 2, 0}));
  WEFT_TRY(weft_schedule_enable(game->schedule, "off", false));
  for (uint32_t tick = 0; tick < SAMPLE_TICKS; tick++) {
    WEFT_TRY(weft_reader_read(game->reader, &events));
    WEFT_TRY(weft_schedule_run(game->schedule, 0.25));
  }
  return change_between_runs(game);
}

weft_status link_sample(sample *game) {
  weft_world *world = game->world;
  static const uint32_t pairs[][2] = {{8, 3}, {2, 4}, {2, 3}, {2, 2}};
  for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
    Share share = {(uint8_t)i, 0.5};
    WEFT_TRY(
        weft_entity_link(world, pairs[i][0], &(weft_value){game->owns, &share, NULL}, pairs[i][1]));
  }
  WEFT_TRY(weft_entity_link(world, 9, &(weft_value){.type = game->follows}, 1));
  WEFT_TRY(weft_entity_set_name(world, 2, "Z\xc3\xbc \"<script>\xff"));
  WEFT_TRY(weft_entity_set_name(world, 8, "eight"));
  return weft_entity_set_enabled(world, 8, false);
}

weft_status close_sample(sample *game) {
  WEFT_TRY(weft_schedule_close(game->schedule));
  return weft_world_close(game->world);
}
