#include "support/game.h"

#include "base/error.h"
#include "support/links.h"
#include "support/random.h"

#include <stdio.h>

WEFT_STRUCT_DEFINE(Holds, int32_t n; weft_ref by;);

static weft_entity first_source(weft_context *context, weft_entity target, weft_type relation) {
  weft_entity source = 0;
  weft_context_sources(context, target, relation, 0, &source, 1);
  return source;
}

static void command(const game *play, weft_context *context, dice *source, weft_entity entity,
                    weft_entity other) {
  Position position = {(float)below(source, 6), 1};
  weft_entity fresh;
  switch (below(source, 64)) {
  case 0:
    fresh = weft_context_spawn_prefab(context, play->squad,
                                      VALUES({play->types[PART_POSITION], &position, NULL}));
    weft_context_link(context, fresh,
                      &(weft_value){play->holds, &(Holds){1, (weft_ref)fresh}, NULL}, entity);
    break;
  case 1:
    weft_context_set_enabled(context, other, !weft_context_enabled(context, other));
    break;
  case 2:
    weft_context_unlink(context, entity, play->holds,
                        weft_context_target(context, entity, play->holds));
    break;
  case 3:
  case 4:
    weft_context_link(context, entity,
                      &(weft_value){play->holds, &(Holds){(int32_t)below(source, 9), 0}, NULL},
                      other);
    break;
  default:
    if (one_in(source, 4)) {
      weft_context_link(context, entity, &DEFAULT(play->aims), other);
    }
  }
}

/* Folds what lies above an entity, and all that it can learn of its links, into its points. */
static int inherit(weft_context *context) {
  const game *play = context->user;
  Health *healths = context->batch.columns[0];
  const Health *const *above = context->batch.columns[1];
  const Target *const *aimed_at = context->batch.columns[2];
  dice source = {(uint64_t)(weft_context_random(context) * 0x1p53)};
  for (uint32_t row = 0; row < context->batch.count; row++) {
    weft_entity entity = context->batch.entities[row];
    const Holds *held = weft_context_link_get(context, entity, play->holds,
                                              weft_context_target(context, entity, play->holds));
    source.state +=
        (above[row] ? (uint32_t)above[row]->points : 0) + (held ? (uint32_t)held->n : 0);
    source.state += (aimed_at[row] ? (uint64_t)aimed_at[row]->entity : 0) +
                    first_source(context, entity, play->aims) + weft_context_lookup(context, "n1");
    healths[row].points = (int32_t)below(&source, 1000);
    weft_entity other = one_in(&source, 2) ? 1 + below(&source, 150) : context->batch.entities[0];
    command(play, context, &source, entity, other);
  }
  return (int)context->status;
}

static int multiply(weft_context *context) {
  weft_entity entity = 1 + (weft_entity)(weft_context_random(context) * 150), copy;
  char name[16];
  (void)snprintf(name, sizeof name, "n%u", (unsigned)(context->tick % 3));
  if (!weft_entity_alive(context->world, entity)) {
    return 0;
  }
  weft_entity named = weft_entity_lookup(context->world, name);
  bool done = weft_entity_clone(context->world, entity, &copy) == WEFT_OK &&
              (!named || weft_entity_set_name(context->world, named, NULL) == WEFT_OK) &&
              weft_entity_set_name(context->world, copy, name) == WEFT_OK;
  return done ? 0 : weft_context_fail(context, weft_last_error(), NULL);
}

weft_status add_game_link_systems(game *play, weft_schedule *to, uint64_t seed) {
  weft_type health = play->types[PART_HEALTH];
  WEFT_TRY(weft_schedule_add(
      to,
      SYSTEM("inherit", WEFT_SYSTEM_QUERY, inherit, play, .reads = TYPES(play->holds),
             .query = TERMS(WRITE(health), UP(health, 0), UP(play->types[PART_TARGET], play->aims)),
             .parallel = seed % 4 != 0, .parent_first = true, .tiers = seed % 5 == 0)));
  return weft_schedule_add(to,
                           SYSTEM("multiply", WEFT_SYSTEM_CALLBACK, multiply, .phase = "third"));
}

weft_status declare_game_links(game *play) {
  weft_world *in = play->world;
  weft_value health = DEFAULT(play->types[PART_HEALTH]);
  weft_type member;
  WEFT_TRY(weft_relation_declare(in, &(weft_relation_desc){.name = "Aims"}, &play->aims));
  WEFT_TRY(weft_relation_declare(
      in,
      &(weft_relation_desc){"Holds", weft_fields_of_Holds(), .many = true,
                            .on_destroy = WEFT_DESTROY_SOURCES, .reloadable = true},
      &play->holds));
  WEFT_TRY(weft_disabled_tag(in, NULL));
  WEFT_TRY(weft_prefab_declare(in, &(weft_prefab_desc){"Member", WITH_VALUES(health)}, &member));
  return weft_prefab_declare(
      in, &(weft_prefab_desc){"Squad", member, WITH_CHILDREN(member, member)}, &play->squad);
}
