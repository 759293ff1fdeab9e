#include "support/game.h"

#include "support/fixture.h"
#include "support/random.h"

#include <string.h>

enum { POPULATION = 150 };

static int pass(const game *play, weft_context *context, bool optional) {
  return play->checkpoint != NULL ? play->checkpoint(context, optional) : 0;
}

static dice dice_for(weft_context *context) {
  return (dice){(uint64_t)(weft_context_random(context) * 0x1p53)};
}

static void absorb(dice *source, const void *data, size_t size) {
  for (size_t i = 0; data != NULL && i < size; i += sizeof(uint32_t)) {
    uint32_t word;
    memcpy(&word, (const char *)data + i, sizeof word);
    source->state = mix(source->state, word);
  }
}

static Position random_position(dice *source) {
  Position position = {.x = (float)below(source, 28) / 4};
  position.y = (float)below(source, 20) / 4;
  return position;
}

/* Through the context, or with none directly. */
static weft_entity spawn_random(const game *play, weft_context *context, dice *source,
                                weft_entity target) {
  Position position = random_position(source);
  Health health = {.points = (int32_t)below(source, 1000)};
  Target aim = {(weft_ref)target};
  const weft_value all[] = {{play->types[PART_POSITION], &position, NULL},
                            {play->types[PART_HEALTH], &health, NULL},
                            {play->types[PART_TARGET], &aim, NULL},
                            DEFAULT(play->tags[0])};
  uint32_t first = one_in(source, 8), count = 2 + below(source, 3) - first;
  weft_entity entity = 0;
  if (context != NULL) {
    return weft_context_spawn(context, all + first, count);
  }
  return weft_entity_spawn(play->world, all + first, count, &entity) == WEFT_OK ? entity : 0;
}

static void read_shared(const game_system *system, weft_context *context, dice *source) {
  const weft_type *types = system->owner->types;
  weft_events events = {0};
  if (system->reads >> PART_SCORE & 1) {
    absorb(source, weft_context_read(context, types[PART_SCORE], NULL), sizeof(Score));
  }
  if (system->reads >> PART_BUFFER & 1) {
    const uint64_t *digests = weft_context_read(context, types[PART_BUFFER], NULL);
    source->state ^= digests[context->index % GAME_BUFFER_LENGTH];
  }
  if (system->reads >> PART_EVENT & 1) {
    weft_context_events(context, types[PART_EVENT], &events);
  }
  source->state += events.lost + events.count;
  for (uint32_t i = 0; i < events.count; i += 1 + events.count / 4) {
    absorb(source, (const Hit *)events.data + i, offsetof(Hit, amount) + sizeof(int32_t));
  }
}

static void write_shared(const game_system *system, weft_context *context, dice *source) {
  const weft_type *types = system->owner->types;
  Score *score = system->reduces || system->writes >> PART_SCORE & 1
                     ? weft_context_write(context, types[PART_SCORE], NULL)
                     : NULL;
  if (score != NULL) {
    score->sum += (double)roll(source) / 3;
    score->high = (int32_t)below(source, 1 << 30);
  }
  if (system->writes >> PART_BUFFER & 1) {
    uint64_t *digests = weft_context_write(context, types[PART_BUFFER], NULL);
    digests[context->index % GAME_BUFFER_LENGTH] = roll(source);
  }
}

static void announce(const game_system *system, weft_context *context, dice *source,
                     weft_entity entity) {
  Hit hit = {(weft_ref)entity, (int32_t)below(source, 1000)};
  if (system->writes >> PART_EVENT & 1) {
    weft_context_emit(context, system->owner->types[PART_EVENT], &hit);
  }
  if (one_in(source, 4)) {
    weft_context_defer(context, "settle", &hit);
  }
}

static void command(const game_system *system, weft_context *context, dice *source,
                    weft_entity entity) {
  const game *play = system->owner;
  weft_entity fresh;
  switch (below(source, 48)) {
  case 0:
    fresh = spawn_random(play, context, source, entity);
    weft_context_set_parent(context, fresh, one_in(source, 4) ? entity : 0);
    weft_context_set(context, entity,
                     &(weft_value){play->types[PART_TARGET], &(Target){(weft_ref)fresh}, NULL});
    announce(system, context, source, fresh);
    break;
  case 1:
    weft_context_destroy(context, entity);
    break;
  case 2:
    weft_context_set(context, entity, &DEFAULT(play->tags[below(source, 2)]));
    break;
  case 3:
    weft_context_remove(context, entity, play->tags[below(source, 2)]);
    break;
  case 4:
    announce(system, context, source, entity);
    break;
  default:
    break;
  }
}

static void search(const game_system *system, weft_context *context, dice *source) {
  const uint32_t needed = 1 << PART_POSITION | 1 << PART_HEALTH;
  if ((system->reads & needed) != needed || (system->parallel && system->writes & needed) ||
      !one_in(source, 4)) {
    return;
  }
  const weft_query *query = system->owner->near;
  Position at = random_position(source);
  weft_hits hits;
  for (bool found = weft_context_within(context, query, at.x, at.y, below(source, 12) / 4.0, &hits);
       found; found = weft_context_more_hits(context, &hits)) {
    for (uint32_t i = 0; i < hits.count; i++) {
      absorb(source, hits.rows[i], sizeof(Health));
    }
  }
  source->state += weft_context_nearest(context, query, at.x, at.y, 3, 0, NULL);
}

static int treat_patients(weft_context *context) {
  const game_system *system = context->user;
  dice source = dice_for(context);
  Health *healths = context->batch.columns[0];
  healths[below(&source, context->batch.count)].points = (int32_t)below(&source, 1000);
  command(system, context, &source, context->batch.entities[0]);
  return pass(system->owner, context, true);
}

/* What only an exclusive body may do. */
static weft_status change_directly(const game *play, dice *source) {
  switch (below(source, 24)) {
  case 0:
    return weft_query_set_all(play->patients, &DEFAULT(play->tags[0]));
  case 1:
  case 2:
    return weft_query_remove_all(play->near, play->tags[below(source, 2)]);
  case 3:
  case 4: {
    const char *name = play->systems[below(source, GAME_SYSTEMS)].name;
    return weft_schedule_enable(play->schedule, name, !one_in(source, 4));
  }
  default:
    return WEFT_OK;
  }
}

static void visit_row(const game_system *system, weft_context *context, dice *source,
                      uint32_t row) {
  const game *play = system->owner;
  Position *positions = context->batch.columns[PART_POSITION];
  Health *healths = context->batch.columns[PART_HEALTH];
  Target *targets = context->batch.columns[PART_TARGET];
  weft_entity entity = context->batch.entities[row];
  weft_entity target = targets != NULL ? (weft_entity)targets[row].entity : 0;
  source->state += entity + target;
  absorb(source, positions != NULL ? &positions[row] : NULL, sizeof(Position));
  absorb(source, healths != NULL ? &healths[row] : NULL, sizeof(Health));
  if (system->reads >> PART_HEALTH & 1 &&
      !(system->parallel && system->writes >> PART_HEALTH & 1)) {
    absorb(source, weft_context_get(context, target, play->types[PART_HEALTH]), sizeof(Health));
  }
  if (positions != NULL && system->writes >> PART_POSITION & 1 && one_in(source, 4)) {
    positions[row] = random_position(source);
  }
  if (healths != NULL && system->writes >> PART_HEALTH & 1 && one_in(source, 2)) {
    healths[row].points = (int32_t)below(source, 1000);
  }
  if (targets != NULL && system->writes >> PART_TARGET & 1 && one_in(source, 48)) {
    targets[row].entity = (weft_ref)spawn_random(play, context, source, entity);
  }
  command(system, context, source, target != 0 && one_in(source, 4) ? target : entity);
}

static int visit_item(weft_context *context) {
  const game_system *system = context->user;
  dice source = dice_for(context);
  announce(system, context, &source, 0);
  if (system->kind != WEFT_SYSTEM_CHUNKED && one_in(&source, 3)) {
    announce(system, context, &source, spawn_random(system->owner, context, &source, 0));
  }
  return pass(system->owner, context, true);
}

static int visit_unit(const game_system *system, weft_context *context) {
  int status = pass(system->owner, context, true);
  dice source = dice_for(context);
  if (status != 0) {
    return status;
  }
  source.state += (uint64_t)(context->amortized_dt * 64) + (uint64_t)context->color;
  absorb(&source, context->record, sizeof(uint64_t));
  read_shared(system, context, &source);
  weft_neighbors around = {0};
  while (system->walks && weft_context_neighbors(context, system->owner->near, &around)) {
    absorb(&source, around.batch.columns[0], sizeof(Health));
  }
  search(system, context, &source);
  if (system->kind == WEFT_SYSTEM_CALLBACK && system->writes >> PART_HEALTH & 1) {
    weft_context_for_each(context, &(weft_for_each_desc){.body = treat_patients,
                                                         .user = context->user,
                                                         .query = system->owner->patients});
  }
  for (uint32_t row = 0; row < context->batch.count; row++) {
    visit_row(system, context, &source, row);
  }
  if (system->kind != WEFT_SYSTEM_QUERY || one_in(&source, 16)) {
    announce(system, context, &source, 0);
    weft_context_for_each(
        context, &(weft_for_each_desc){below(&source, 5), visit_item, context->user, .chunk = 1});
  }
  if (system->exclusive && one_in(&source, 8) && !spawn_random(system->owner, NULL, &source, 0)) {
    return weft_context_fail(context, weft_last_error(), NULL);
  }
  if (system->exclusive && change_directly(system->owner, &source) != WEFT_OK) {
    return weft_context_fail(context, weft_last_error(), NULL);
  }
  write_shared(system, context, &source);
  return (int)context->status;
}

int game_body(weft_context *context) {
  const game_system *system = context->user;
  int status = system->pull ? 0 : visit_unit(system, context);
  while (system->pull && status == 0 && weft_context_next(context)) {
    status = visit_unit(system, context);
  }
  return status;
}

int game_should_run(weft_context *context, bool *run) {
  const game_system *system = context->user;
  *run = weft_context_random(context) < 0.75;
  return pass(system->owner, context, true);
}

int game_prepare(weft_context *context, int64_t *chunks) {
  const game_system *system = context->user;
  dice source = dice_for(context);
  read_shared(system, context, &source);
  *chunks = (int64_t)below(&source, GAME_BUFFER_LENGTH + 2) - 1;
  uint64_t *records = weft_context_plan(context, GAME_BUFFER_LENGTH);
  for (int i = 0; records != NULL && i < GAME_BUFFER_LENGTH; i++) {
    records[i] = roll(&source);
  }
  return pass(system->owner, context, true);
}

int game_startup(weft_context *context) {
  dice source = dice_for(context);
  weft_entity previous = 0;
  for (int i = 0; i < POPULATION; i++) {
    previous = spawn_random(context->user, NULL, &source, previous);
    if (previous == 0) {
      return weft_context_fail(context, weft_last_error(), NULL);
    }
  }
  return pass(context->user, context, true);
}

static void leave_trace(const game *play, weft_context *context, uint64_t value) {
  Score *score = weft_context_write(context, play->types[PART_SCORE], NULL);
  score->total = (int64_t)(mix((uint64_t)score->total, value) >> 1);
}

int game_follow_up(weft_context *context) {
  const game *play = context->user;
  const Hit *hit = context->record;
  leave_trace(play, context, (uint64_t)hit->entity + (uint64_t)hit->amount);
  if (weft_context_random(context) < 0.2) {
    weft_context_defer(context, "settle", hit);
    weft_context_set(context, (weft_entity)hit->entity, &DEFAULT(play->tags[1]));
  }
  return pass(play, context, false);
}

int game_observer(weft_context *context) {
  const game *play = context->user;
  leave_trace(play, context, context->batch.entities[0]);
  if (weft_context_random(context) < 0.2) {
    weft_context_remove(context, context->batch.entities[0], play->tags[0]);
  }
  return pass(play, context, false);
}
