/* Changing all the matches of a query at once.
 *
 * Invariants:
 * - All memory is taken before anything changes, so a failure changes nothing. But links end
 *   entity by entity.
 * - Observers hear of an addition once every match has the component, and of a removal while none
 *   has lost it yet.
 * - While rows must not move, it is the same as a call for each entity. */
#include "commands/queue.h"
#include "query/query.h"
#include "storage/transfer.h"

static weft_status open_bulk(weft_query *query, uint32_t *count) {
  WEFT_TRY(query ? weft_require_free(query->owned.world)
                 : WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the query is NULL"));
  return weft_query_count(query, count);
}

/* Submits the command for each match. None can fail for want of room in the queue. */
static weft_status submit_to_each(weft_query *query, uint32_t count, weft_command command,
                                  const weft_value *value) {
  weft_world *world = query->owned.world;
  size_t size = count * sizeof(weft_entity);
  weft_entity *entities = weft_allocate(&world->memory, size);
  weft_status status =
      entities ? weft_query_list(query, entities, count, &count) : WEFT_NO_MEMORY();
  if (status == WEFT_OK && world->access.deferring > 0) {
    status = weft_queue_reserve(world, count, value);
  }
  for (uint32_t i = 0; status == WEFT_OK && i < count; i++) {
    command.entity = entities[i];
    if (world->access.deferring > 0) {
      status = weft_command_submit(world, command, value, NULL);
    } else if (weft_locate(world, command.entity)) {
      status = weft_command_apply(world, command, value, NULL);
    }
  }
  weft_release(&world->memory, entities, size);
  return weft_settle(world, status);
}

static void notify_rows(weft_world *world, const weft_cluster *cluster, weft_notice notice,
                        weft_type type) {
  bool observed = world->state.types.items[type].derived.observed >> notice & 1;
  for (uint32_t row = 0; observed && row < cluster->count; row++) {
    weft_notify(world, notice, type, weft_cluster_entities(cluster)[row]);
  }
}

/* Prepares the move of each matching cluster that lacks the type or, without a value, has it. */
static weft_status prepare(weft_query *query, weft_type type, const weft_value *value) {
  weft_world *world = query->owned.world;
  for (size_t m = 0; m < query->matches.count; m++) {
    weft_archetype *archetype = query->matches.items[m];
    if ((weft_column_of(archetype, type) == WEFT_COLUMN_ABSENT) == (value != NULL)) {
      weft_status status = weft_transfers_prepare(world, archetype, type, value);
      if (status != WEFT_OK) {
        weft_transfers_cancel(world);
        return status;
      }
    }
  }
  return WEFT_OK;
}

/* Calls `visit` for the matching clusters that have the type. */
static void visit_owners(weft_query *query, const weft_value *value,
                         void (*visit)(weft_world *, weft_cluster *, const weft_value *)) {
  query->iterators++; /* so that no observer closes it */
  for (size_t m = 0; m < query->matches.count; m++) {
    const weft_archetype *archetype = query->matches.items[m];
    bool has_type = weft_column_of(archetype, value->type) != WEFT_COLUMN_ABSENT;
    for (size_t c = 0; has_type && c < archetype->clusters.count; c++) {
      visit(query->owned.world, archetype->clusters.items[c], value);
    }
  }
  query->iterators--;
}

static void overwrite(weft_world *world, weft_cluster *cluster, const weft_value *value) {
  weft_place place = {cluster, 0, weft_column_of(cluster->archetype, value->type)};
  for (; value->data && place.row < cluster->count; place.row++) {
    weft_overwrite(world, &place, value);
  }
}

static void notify_set(weft_world *world, weft_cluster *cluster, const weft_value *value) {
  notify_rows(world, cluster, WEFT_NOTICE_SET, value->type);
}

static void notify_remove(weft_world *world, weft_cluster *cluster, const weft_value *value) {
  notify_rows(world, cluster, WEFT_NOTICE_REMOVE, value->type);
}

/* The value has been imported. */
static weft_status set_all(weft_query *query, const weft_value *value) {
  weft_world *world = query->owned.world;
  WEFT_TRY(prepare(query, value->type, value));
  visit_owners(query, value, overwrite);
  visit_owners(query, value, notify_set);
  weft_transfers_commit(world, value->type, value);
  for (size_t i = 0; world->derived.observed && i < world->scratch.transfers.count; i++) {
    const weft_cluster *cluster = world->scratch.transfers.items[i].to;
    notify_rows(world, cluster, WEFT_NOTICE_ADD, value->type);
    notify_rows(world, cluster, WEFT_NOTICE_SET, value->type);
  }
  weft_transfers_finish(world);
  return WEFT_OK;
}

weft_status weft_query_set_all(weft_query *query, const weft_value *value) {
  uint32_t count;
  WEFT_TRY(open_bulk(query, &count));
  weft_world *world = query->owned.world;
  WEFT_TRY(weft_check_values(world, value, 1));
  /* The value may be a row that is about to move, or memory that an observer writes. So it is
   * imported first, into room that an observer's own call then does not find. */
  weft_command command = {.code = WEFT_COMMAND_SET, .value_count = 1};
  weft_bytes room = world->scratch.imported;
  world->scratch.imported = (weft_bytes){0};
  weft_status status = weft_command_record(world, &room, command, value);
  if (status == WEFT_OK) {
    weft_value copy;
    weft_command_values((weft_command *)room.items, &copy);
    status = world->access.deferring > 0 ? submit_to_each(query, count, command, &copy)
                                         : set_all(query, &copy);
    weft_command_forget(world, (const weft_command *)room.items);
  }
  WEFT_RELEASE_ARRAY(&world->memory, world->scratch.imported);
  room.count = 0;
  world->scratch.imported = room;
  return weft_settle(world, status);
}

weft_status weft_query_remove_all(weft_query *query, weft_type type) {
  uint32_t count;
  WEFT_TRY(open_bulk(query, &count));
  weft_world *world = query->owned.world;
  WEFT_TRY(weft_require_kind(world, type, WEFT_KINDS_ARCHETYPE));
  if (world->access.deferring > 0 || world->state.types.items[type].kind == WEFT_KIND_RELATION) {
    return submit_to_each(query, count, (weft_command){.code = WEFT_COMMAND_REMOVE, .other = type},
                          NULL);
  }
  WEFT_TRY(prepare(query, type, NULL));
  visit_owners(query, &(weft_value){.type = type}, notify_remove);
  weft_transfers_commit(world, type, NULL);
  weft_transfers_finish(world);
  return weft_settle(world, WEFT_OK);
}

weft_status weft_query_destroy_all(weft_query *query) {
  uint32_t count;
  WEFT_TRY(open_bulk(query, &count));
  weft_world *world = query->owned.world;
  if (world->access.deferring > 0 || world->derived.observed || world->state.families.count > 0 ||
      world->state.relations.count > 0 || world->state.names.records.count > 0) {
    return submit_to_each(query, count, (weft_command){.code = WEFT_COMMAND_DESTROY}, NULL);
  }
  for (size_t m = 0; m < query->matches.count; m++) {
    const weft_archetype *archetype = query->matches.items[m];
    while (archetype->clusters.count > 0) {
      weft_cluster_erase(world, archetype->clusters.items[archetype->clusters.count - 1]);
    }
  }
  return WEFT_OK;
}
