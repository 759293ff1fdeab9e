#include "snapshot/diff.h"

#include "base/hash.h"

static void report_presence(weft_comparison *comparison, weft_difference_kind kind, bool before) {
  bool after = !before;
  weft_report_difference(comparison, kind, NULL,
                         (weft_difference_side){&before, sizeof before, WEFT_BOOL},
                         (weft_difference_side){&after, sizeof after, WEFT_BOOL});
}

static void compare_counts(weft_comparison *comparison, weft_difference_kind kind,
                           const char *field, uint64_t before, uint64_t after) {
  if (before != after) {
    weft_report_difference(comparison, kind, field,
                           (weft_difference_side){&before, sizeof before, WEFT_UINT64},
                           (weft_difference_side){&after, sizeof after, WEFT_UINT64});
  }
}

void weft_compare_refs(weft_comparison *comparison, const char *field, weft_entity before,
                       weft_entity after) {
  weft_ref refs[] = {(weft_ref)before, (weft_ref)after};
  if (before != after) {
    weft_report_difference(comparison, WEFT_DIFFERENT_LINK, field,
                           (weft_difference_side){&refs[0], sizeof *refs, WEFT_REF},
                           (weft_difference_side){&refs[1], sizeof *refs, WEFT_REF});
  }
}

/* The type of the other snapshot that has the same name and kind, or 0. */
static weft_type counterpart(const weft_saved_state *from, weft_type type,
                             const weft_saved_state *to) {
  const char *name = weft_saved_type_name(from, type);
  bool is_in_place = type < to->types.count && strcmp(weft_saved_type_name(to, type), name) == 0;
  weft_type found = is_in_place ? type : weft_saved_find_type(to, name);
  return to->types.items[found].kind == from->types.items[type].kind ? found : 0;
}

static weft_slice types_of(const weft_saved_state *saved, weft_entity entity) {
  uint32_t row;
  return weft_saved_archetype_of(saved, weft_saved_locate(saved, entity, &row))->types;
}

static weft_typed_value component_of(const weft_snapshot *snapshot, weft_entity entity,
                                     weft_type type) {
  return (weft_typed_value){snapshot->state.types.items[type].layout,
                            weft_snapshot_get(snapshot, entity, type)};
}

/* Goes through the components that the entity has in `from`. Those that it has in both are compared
 * only when that is the earlier one. */
static void compare_components(weft_comparison *comparison, const weft_snapshot *from,
                               const weft_snapshot *to, bool from_before) {
  weft_entity entity = comparison->at.entity;
  weft_slice own = types_of(&from->state, entity);
  weft_slice others = types_of(&to->state, entity);
  for (size_t i = 0; i < own.count && !comparison->stopped; i++) {
    weft_type type = from->state.type_lists.items[own.first + i];
    weft_type other = counterpart(&from->state, type, &to->state);
    comparison->at.type = weft_saved_type_name(&from->state, type);
    bool is_shared = weft_saved_search(&to->state, others, other) < others.count;
    if (from->state.types.items[type].kind == WEFT_KIND_RELATION) {
      const weft_saved_type *sides[] = {&from->state.types.items[type],
                                        &to->state.types.items[other]};
      if (from_before || !is_shared) {
        weft_compare_links(comparison, sides[!from_before], sides[from_before]);
      }
    } else if (!is_shared) {
      report_presence(comparison, WEFT_DIFFERENT_COMPONENT, from_before);
    } else if (from_before && from->state.types.items[type].kind == WEFT_KIND_COMPONENT) {
      weft_compare_values(comparison, component_of(from, entity, type),
                          component_of(to, entity, other));
    }
  }
  comparison->at.type = NULL;
}

static weft_entity elder_sibling(const weft_saved_state *saved, weft_entity entity) {
  const weft_family *family = weft_saved_family(saved, entity);
  bool is_first = !family->parent ||
                  saved->families.items[family->parent].first_child == weft_entity_index(entity);
  return is_first ? 0 : weft_saved_entity_at(saved, family->previous);
}

static weft_entity living_at(const weft_saved_state *saved, uint32_t index) {
  return index < saved->slots.count && saved->slots.items[index].cluster < WEFT_SLOT_FREE
             ? weft_saved_entity_at(saved, index)
             : 0;
}

static void compare_entities(weft_comparison *comparison, const weft_snapshot *before,
                             const weft_snapshot *after, uint32_t index) {
  weft_entity old = living_at(&before->state, index);
  weft_entity entity = living_at(&after->state, index);
  if (old && old != entity) {
    comparison->at.entity = old;
    report_presence(comparison, WEFT_DIFFERENT_ENTITY, true);
  }
  comparison->at.entity = entity;
  if (entity && old != entity) {
    report_presence(comparison, WEFT_DIFFERENT_ENTITY, false);
  } else if (entity) {
    compare_components(comparison, before, after, true);
    compare_components(comparison, after, before, false);
    weft_compare_names(comparison, weft_snapshot_name(before, entity),
                       weft_snapshot_name(after, entity));
    weft_entity old_parent = weft_snapshot_parent(before, entity);
    weft_entity parent = weft_snapshot_parent(after, entity);
    weft_compare_refs(comparison, "parent", old_parent, parent);
    if (old_parent == parent) {
      weft_compare_refs(comparison, "sibling", elder_sibling(&before->state, entity),
                        elder_sibling(&after->state, entity));
    }
  }
}

/* Element or event `number`, if the type has it. */
static weft_typed_value value_at(const weft_saved_type *type, uint64_t number) {
  uint64_t index = number - type->values.first;
  return index < type->values.length
             ? (weft_typed_value){type->layout,
                                  weft_values_start(&type->values, type->size) + index * type->size}
             : (weft_typed_value){0};
}

/* Either is item 0 of its snapshot's types, which has no values, if that lacks the type. */
static void compare_shared(weft_comparison *comparison, weft_kind kind,
                           const weft_saved_type *before, const weft_saved_type *after) {
  comparison->at.index = -1;
  if (before->excluded || after->excluded) {
    return;
  }
  if (kind == WEFT_KIND_RESOURCE) {
    weft_compare_values(comparison, value_at(before, 0), value_at(after, 0));
    return;
  }
  uint64_t old_end = weft_values_end(&before->values);
  uint64_t end = weft_values_end(&after->values);
  compare_counts(comparison, WEFT_DIFFERENT_LENGTH, NULL, old_end, end);
  for (uint64_t number = WEFT_MAX_OF(before->values.first, after->values.first);
       number < WEFT_MIN_OF(old_end, end) && !comparison->stopped; number++) {
    comparison->at.index = (int64_t)number;
    weft_compare_values(comparison, value_at(before, number), value_at(after, number));
  }
}

static void compare_types(weft_comparison *comparison, const weft_saved_state *before,
                          const weft_saved_state *after) {
  for (weft_type type = 1; type < before->types.count; type++) {
    const weft_saved_type *old = &before->types.items[type];
    comparison->at.type = weft_saved_type_name(before, type);
    if (weft_kind_has_values(old->kind)) {
      compare_shared(comparison, old->kind, old,
                     &after->types.items[counterpart(before, type, after)]);
    }
  }
  for (weft_type type = 1; type < after->types.count; type++) {
    const weft_saved_type *added = &after->types.items[type];
    comparison->at.type = weft_saved_type_name(after, type);
    if (weft_kind_has_values(added->kind) && !counterpart(after, type, before)) {
      compare_shared(comparison, added->kind, &before->types.items[0], added);
    }
  }
}

static uint64_t hash_row_order(const weft_saved_state *saved) {
  uint64_t hash = 0;
  for (size_t i = 0; i < saved->listed.count; i++) {
    const weft_saved_cluster *cluster = &saved->clusters.items[saved->listed.items[i]];
    hash =
        weft_hash_bytes(hash, weft_saved_ids(saved, cluster), cluster->count * sizeof(weft_entity));
  }
  return hash;
}

static uint64_t hash_free_ids(const weft_saved_state *saved) {
  uint64_t hash = saved->slots.count;
  for (uint32_t index = saved->free_slot; index;
       index = saved->slots.items[index].cluster & ~WEFT_SLOT_FREE) {
    hash = weft_hash_word(hash, weft_saved_entity_at(saved, index));
  }
  return hash;
}

static uint64_t hash_tiers(const weft_saved_state *saved) {
  uint64_t hash = 0;
  for (size_t i = 0; i < saved->tiers.count; i++) {
    uint8_t four = (uint8_t)saved->tiers.items[i];
    hash = four ? weft_hash_word(hash, (uint64_t)i << 8 | four) : hash;
  }
  return hash;
}

static void compare_course(weft_comparison *comparison, const weft_snapshot *before,
                           const weft_snapshot *after) {
  const weft_saved_state *a = &before->state;
  const weft_saved_state *b = &after->state;
  comparison->at.type = NULL;
  for (uint32_t i = 0; i < WEFT_MAX_OF(a->schedules.count, b->schedules.count); i++) {
    comparison->at.index = i;
    compare_counts(comparison, WEFT_DIFFERENT_COURSE, "tick", weft_snapshot_tick(before, i),
                   weft_snapshot_tick(after, i));
  }
  comparison->at.index = -1;
  compare_counts(comparison, WEFT_DIFFERENT_COURSE, "random", a->random, b->random);
  compare_counts(comparison, WEFT_DIFFERENT_COURSE, "row order", hash_row_order(a),
                 hash_row_order(b));
  compare_counts(comparison, WEFT_DIFFERENT_COURSE, "free ids", hash_free_ids(a), hash_free_ids(b));
  compare_counts(comparison, WEFT_DIFFERENT_COURSE, "tiers", hash_tiers(a), hash_tiers(b));
}

weft_status weft_snapshot_diff(const weft_snapshot *before, const weft_snapshot *after,
                               weft_difference_fn visit, void *user) {
  WEFT_TRY(weft_snapshot_require(before));
  WEFT_TRY(weft_snapshot_require(after));
  if (!visit) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_snapshot_diff needs a function to call");
  }
  weft_comparison comparison = {visit, user, .at.index = -1};
  size_t slots = WEFT_MAX_OF(before->state.slots.count, after->state.slots.count);
  for (uint32_t index = 1; index < slots && !comparison.stopped; index++) {
    compare_entities(&comparison, before, after, index);
  }
  comparison.at.entity = 0;
  compare_types(&comparison, &before->state, &after->state);
  if (!comparison.stopped) {
    compare_course(&comparison, before, after);
  }
  return WEFT_OK;
}
