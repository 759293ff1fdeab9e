/* Looking into a snapshot, without a world. */
#include "snapshot/snapshot.h"
#include "storage/entity.h"

static weft_status require_result(const weft_snapshot *snapshot, const void *result) {
  WEFT_TRY(weft_snapshot_require(snapshot));
  return result ? WEFT_OK : WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the place for the result is NULL");
}

static weft_status require_type(const weft_snapshot *snapshot, weft_type type, const void *result) {
  WEFT_TRY(require_result(snapshot, result));
  return type != 0 && type < snapshot->state.types.count
             ? WEFT_OK
             : WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the snapshot has no type %u", type);
}

weft_status weft_snapshot_describe(const weft_snapshot *snapshot, weft_snapshot_info *info) {
  WEFT_TRY(require_result(snapshot, info));
  const weft_saved_state *saved = &snapshot->state;
  *info = (weft_snapshot_info){.entity_count = saved->entity_count,
                               .type_count = (uint32_t)saved->types.count - 1,
                               .schedule_count = (uint32_t)saved->schedules.count,
                               .section_count = (uint32_t)saved->section_count,
                               .seed = saved->seed};
  return WEFT_OK;
}

weft_status weft_snapshot_type(const weft_snapshot *snapshot, weft_type type,
                               weft_type_info *info) {
  WEFT_TRY(require_type(snapshot, type, info));
  const weft_saved_type *saved = &snapshot->state.types.items[type];
  *info = (weft_type_info){.name = weft_saved_type_name(&snapshot->state, type),
                           .kind = saved->kind,
                           .layout = saved->layout};
  return WEFT_OK;
}

weft_status weft_snapshot_data(const weft_snapshot *snapshot, weft_type type,
                               weft_snapshot_values *values) {
  WEFT_TRY(require_type(snapshot, type, values));
  const weft_saved_type *saved = &snapshot->state.types.items[type];
  if (!weft_kind_has_values(saved->kind)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                     "%s is %s, but a resource, a buffer or an event is needed here",
                     weft_saved_type_name(&snapshot->state, type), weft_kind_name(saved->kind));
  }
  *values = (weft_snapshot_values){weft_values_start(&saved->values, saved->size),
                                   saved->values.length, saved->excluded, saved->values.first};
  return WEFT_OK;
}

uint64_t weft_snapshot_tick(const weft_snapshot *snapshot, uint32_t schedule) {
  return snapshot && schedule < snapshot->state.schedules.count
             ? snapshot->state.schedules.items[schedule].tick
             : 0;
}

const weft_saved_cluster *weft_saved_locate(const weft_saved_state *saved, weft_entity entity,
                                            uint32_t *row) {
  uint32_t index = weft_entity_index(entity);
  if (index >= saved->slots.count || saved->slots.items[index].cluster >= WEFT_SLOT_FREE ||
      weft_saved_entity_at(saved, index) != entity) {
    return NULL;
  }
  *row = weft_slot_row(&saved->slots.items[index]);
  return &saved->clusters.items[saved->slots.items[index].cluster];
}

weft_entity weft_snapshot_next_entity(const weft_snapshot *snapshot, weft_entity previous) {
  for (uint32_t index = weft_entity_index(previous) + 1;
       snapshot && index < snapshot->state.slots.count; index++) {
    if (snapshot->state.slots.items[index].cluster < WEFT_SLOT_FREE) {
      return weft_saved_entity_at(&snapshot->state, index);
    }
  }
  return 0;
}

weft_status weft_snapshot_entity_types(const weft_snapshot *snapshot, weft_entity entity,
                                       weft_types *types) {
  WEFT_TRY(require_result(snapshot, types));
  const weft_saved_state *saved = &snapshot->state;
  uint32_t row;
  const weft_saved_cluster *cluster = weft_saved_locate(saved, entity, &row);
  if (!cluster) {
    return weft_refuse_dead(entity);
  }
  weft_slice list = weft_saved_archetype_of(saved, cluster)->types;
  *types = (weft_types){saved->type_lists.items + list.first, (uint32_t)list.count};
  return WEFT_OK;
}

const void *weft_snapshot_get(const weft_snapshot *snapshot, weft_entity entity, weft_type type) {
  uint32_t row;
  const weft_saved_cluster *cluster =
      snapshot ? weft_saved_locate(&snapshot->state, entity, &row) : NULL;
  if (!cluster) {
    return NULL;
  }
  const weft_saved_state *saved = &snapshot->state;
  weft_slice columns = weft_saved_archetype_of(saved, cluster)->columns;
  size_t column = weft_saved_search(saved, columns, type);
  return column < columns.count ? weft_saved_column(saved, cluster, column) +
                                      (size_t)row * saved->types.items[type].size
                                : NULL;
}

size_t weft_saved_search(const weft_saved_state *saved, weft_slice list, weft_type type) {
  const weft_type *types = saved->type_lists.items + list.first;
  size_t low = 0;
  for (size_t high = list.count; low < high;) {
    size_t middle = (low + high) / 2;
    if (types[middle] < type) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < list.count && types[low] == type ? low : list.count;
}

const weft_family *weft_saved_family(const weft_saved_state *saved, weft_entity entity) {
  static const weft_family none = {0};
  uint32_t row;
  return weft_saved_locate(saved, entity, &row) && weft_entity_index(entity) < saved->families.count
             ? &saved->families.items[weft_entity_index(entity)]
             : &none;
}

weft_entity weft_snapshot_parent(const weft_snapshot *snapshot, weft_entity entity) {
  uint32_t parent = snapshot ? weft_saved_family(&snapshot->state, entity)->parent : 0;
  return parent ? weft_saved_entity_at(&snapshot->state, parent) : 0;
}

weft_entity weft_snapshot_next_child(const weft_snapshot *snapshot, weft_entity entity,
                                     weft_entity previous) {
  uint32_t next = snapshot ? weft_saved_family(&snapshot->state, entity)->first_child : 0;
  if (next && previous) {
    const weft_family *sibling = weft_saved_family(&snapshot->state, previous);
    next =
        sibling->parent == weft_entity_index(entity) && sibling->next != next ? sibling->next : 0;
  }
  return next ? weft_saved_entity_at(&snapshot->state, next) : 0;
}

const char *weft_snapshot_name(const weft_snapshot *snapshot, weft_entity entity) {
  uint32_t row;
  return snapshot && weft_saved_locate(&snapshot->state, entity, &row)
             ? weft_names_get(&snapshot->state.names, weft_entity_index(entity))
             : NULL;
}

weft_entity weft_snapshot_next_target(const weft_snapshot *snapshot, weft_entity entity,
                                      weft_type relation, weft_entity previous,
                                      const void **fields) {
  uint32_t row;
  const weft_saved_type *type = snapshot && relation < snapshot->state.types.count &&
                                        weft_saved_locate(&snapshot->state, entity, &row)
                                    ? &snapshot->state.types.items[relation]
                                    : NULL;
  uint32_t index = weft_entity_index(entity);
  weft_entity next =
      type && type->links ? weft_links_next(type->links, index, WEFT_SOURCE, previous) : 0;
  if (fields) {
    *fields = next && type->layout
                  ? weft_link_fields(type->links, type->layout,
                                     weft_links_between(type->links, index, WEFT_SOURCE, next))
                  : NULL;
  }
  return next;
}
