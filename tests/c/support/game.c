#include "support/game.h"

#include "base/error.h"
#include "support/fixture.h"
#include "support/random.h"

#include <stdio.h>

static const char *const PHASE_NAMES[] = {"first", "second", "third"};

/* The lists that a descriptor points to. */
typedef struct system_lists {
  weft_type reads[PART_COUNT], writes[PART_COUNT], changed;
  weft_term terms[COMPONENT_PARTS + 1];
  weft_reduction reductions[2];
  const char *after;
} system_lists;

static void choose_access(game_system *system, dice *source) {
  for (uint32_t part = 0; part < PART_COUNT; part++) {
    bool allowed = system->kind != WEFT_SYSTEM_CHUNKED || part >= COMPONENT_PARTS;
    uint32_t level = allowed ? below(source, 4) : 0;
    system->reads |= (uint32_t)(level >= 2) << part;
    system->writes |= (uint32_t)(level == 3) << part;
  }
  if (system->parallel && system->writes >> PART_SCORE & 1) {
    system->reduces = true;
    system->reads &= ~(1u << PART_SCORE);
    system->writes &= ~(1u << PART_SCORE);
  }
  if (system->kind == WEFT_SYSTEM_QUERY && system->parallel) {
    /* Its units have no share of the buffer that is theirs alone. */
    system->writes &= ~(1u << PART_BUFFER);
  }
}

static void choose_query(game_system *system, dice *source, weft_system_desc *desc,
                         system_lists *lists) {
  const weft_checkerboard boards[] = {0, 0, 2, 4, 5, 9};
  const game *play = system->owner;
  /* Column i is part i, or NULL. */
  for (uint32_t part = 0; part < COMPONENT_PARTS; part++) {
    weft_type type = play->types[part];
    lists->terms[part] = system->writes >> part & 1  ? WRITE(type)
                         : system->reads >> part & 1 ? READ(type)
                                                     : ANY(type, 0);
    lists->terms[part].optional = system->reads >> part & 1 && one_in(source, 3);
  }
  lists->terms[COMPONENT_PARTS] = WITHOUT(play->tags[0]);
  desc->query = (weft_terms){lists->terms, COMPONENT_PARTS + one_in(source, 3)};
  desc->parallel = system->parallel;
  desc->checkerboard = system->parallel ? boards[below(source, COUNT_OF(boards))] : 0;
  desc->chunks_per_worker = system->parallel ? below(source, 4) : 0;
  system->walks = desc->checkerboard != 0 && system->reads >> PART_HEALTH & 1;
  lists->changed = play->types[below(source, COMPONENT_PARTS)];
  desc->changed = one_in(source, 4) ? (weft_types){&lists->changed, 1} : (weft_types){0};
  desc->tiers = one_in(source, 3) ? 1 + 2 * below(source, 8) : 0;
  desc->cell_amortize = desc->tiers != 0 ? below(source, 4) : 0;
  desc->include_sleeping = one_in(source, 3);
  desc->batch_size = system->parallel && !desc->checkerboard ? 3 * desc->chunks_per_worker : 0;
}

static void list_access(const game_system *system, weft_system_desc *desc, system_lists *lists) {
  const weft_type *types = system->owner->types;
  desc->reads.items = lists->reads;
  desc->writes.items = lists->writes;
  for (uint32_t part = 0; part < PART_COUNT; part++) {
    if (system->writes >> part & 1) {
      lists->writes[desc->writes.count++] = types[part];
    }
    if (system->reads >> part & 1) {
      lists->reads[desc->reads.count++] = types[part];
    }
  }
  lists->reductions[0] = (weft_reduction){types[PART_SCORE], "sum", WEFT_SUM};
  lists->reductions[1] = (weft_reduction){types[PART_SCORE], "high", WEFT_MAX};
  desc->reduce = system->reduces ? (weft_reductions){lists->reductions, 2} : (weft_reductions){0};
}

static weft_status add_system(game *play, weft_schedule *to, uint32_t index, dice *source) {
  const weft_system_kind kinds[] = {WEFT_SYSTEM_CALLBACK, WEFT_SYSTEM_QUERY, WEFT_SYSTEM_QUERY,
                                    WEFT_SYSTEM_CHUNKED};
  game_system *system = &play->systems[index];
  *system = (game_system){.owner = play, .kind = kinds[below(source, COUNT_OF(kinds))]};
  snprintf(system->name, sizeof system->name, "s%u", (unsigned)index);
  system->parallel = system->kind == WEFT_SYSTEM_CHUNKED ||
                     (system->kind == WEFT_SYSTEM_QUERY && !one_in(source, 4));
  system->exclusive = !system->parallel && one_in(source, 4);
  system->pull = system->kind != WEFT_SYSTEM_CALLBACK && one_in(source, 2);
  choose_access(system, source);

  system_lists lists;
  weft_system_desc desc = {system->name, system->kind, game_body, system, .pull = system->pull};
  desc.phase = PHASE_NAMES[index * COUNT_OF(PHASE_NAMES) / GAME_SYSTEMS];
  desc.exclusive = system->exclusive;
  desc.should_run = one_in(source, 3) ? game_should_run : NULL;
  desc.body_on_owner = !system->parallel && one_in(source, 2);
  desc.skips_missed_events = index % 2 == 1;
  desc.hooks_on_owner = one_in(source, 2);
  if (index > 0 && one_in(source, 4)) {
    lists.after = play->systems[below(source, index)].name;
    desc.after = (weft_names){&lists.after, 1};
  }
  list_access(system, &desc, &lists);
  if (system->kind == WEFT_SYSTEM_QUERY) {
    choose_query(system, source, &desc, &lists);
  } else if (system->kind == WEFT_SYSTEM_CHUNKED) {
    desc.chunks = 1 + below(source, GAME_BUFFER_LENGTH);
    desc.prepare = one_in(source, 2) ? game_prepare : NULL;
    desc.record = desc.prepare != NULL ? "uint64_t digest;" : NULL;
  }
  return weft_schedule_add(to, &desc);
}

weft_status add_game_systems(game *play, weft_schedule *to, uint64_t seed) {
  dice source = {seed};
  const weft_system_desc fixed[] = {
      {"populate", WEFT_SYSTEM_STARTUP, game_startup, .user = play},
      {"settle", WEFT_SYSTEM_FOLLOW_UP, game_follow_up, play, .record = weft_fields_of_Hit()},
      {"added", WEFT_SYSTEM_ON_ADD, game_observer, play, .observed = play->tags[1]},
      {"set", WEFT_SYSTEM_ON_SET, game_observer, play, .observed = play->types[PART_TARGET]},
      {"removed", WEFT_SYSTEM_ON_REMOVE, game_observer, play, .observed = play->tags[0]},
  };
  WEFT_TRY(weft_schedule_phases(to, PHASE_NAMES, COUNT_OF(PHASE_NAMES)));
  /* Playback has other paths when nothing observes it. */
  for (uint32_t i = 0; i < (seed % 3 == 0 ? 2 : COUNT_OF(fixed)); i++) {
    WEFT_TRY(weft_schedule_add(to, &fixed[i]));
  }
  for (uint32_t i = 0; i < GAME_SYSTEMS; i++) {
    WEFT_TRY(add_system(play, to, i, &source));
  }
  WEFT_TRY(add_lore_systems(to, &play->lore, PHASE_NAMES[1], seed));
  WEFT_TRY(add_game_link_systems(play, to, seed));
  return seed % 2 == 0 ? weft_schedule_dormancy(to, 1, 3) : WEFT_OK;
}

weft_status start_game(game *play, weft_world *in, uint64_t seed) {
  const weft_type_desc parts[PART_COUNT] = {
      {WEFT_STRUCT_DESC(Position, WEFT_KIND_COMPONENT)},
      {WEFT_STRUCT_DESC(Health, WEFT_KIND_COMPONENT)},
      {WEFT_STRUCT_DESC(Target, WEFT_KIND_COMPONENT)},
      {WEFT_STRUCT_DESC(Score, WEFT_KIND_RESOURCE)},
      {"Digests", WEFT_KIND_BUFFER, "uint64_t", .length = GAME_BUFFER_LENGTH},
      {"News", WEFT_KIND_EVENT, weft_fields_of_Hit(), .capacity = 100}};
  *play = (game){.world = in};
  for (uint32_t i = 0; i < PART_COUNT; i++) {
    WEFT_TRY(weft_type_declare(in, &parts[i], &play->types[i]));
  }
  WEFT_TRY(weft_type_declare(in, TYPE("Frozen", .kind = WEFT_KIND_TAG), &play->tags[0]));
  WEFT_TRY(weft_type_declare(in, TYPE("Marked", .kind = WEFT_KIND_TAG), &play->tags[1]));
  WEFT_TRY(declare_lore(in, play->types[PART_HEALTH], &play->lore));
  WEFT_TRY(declare_game_links(play));
  WEFT_TRY(weft_grid_declare(
      in, &(weft_grid_desc){play->types[PART_POSITION], 1, .columns = 6, .rows = 5}));
  WEFT_TRY(weft_grid_set_tier(in, 1 + seed % 3, &(weft_cell_range){4, 0, 5, 3}));
  WEFT_TRY(weft_query_create(in, &READ(play->types[PART_HEALTH]), 1, &play->near));
  const weft_term patients[] = {WRITE(play->types[PART_HEALTH]), WITHOUT(play->tags[1])};
  WEFT_TRY(weft_query_create(in, patients, 2, &play->patients));
  WEFT_TRY(weft_schedule_create(in, &play->schedule));
  return add_game_systems(play, play->schedule, seed);
}
