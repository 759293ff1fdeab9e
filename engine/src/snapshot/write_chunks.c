/* Encoding the chunks of a save. */
#include "snapshot/output.h"

void weft_encode_types(weft_output *out, const weft_saved_state *saved) {
  weft_put_u32(out, saved->types.count - 1);
  for (weft_type number = 1; number < saved->types.count; number++) {
    const weft_saved_type *type = &saved->types.items[number];
    weft_put_name(out, weft_saved_type_name(saved, number));
    weft_put_u32(out, type->kind);
    weft_put_u32(out, type->excluded ? WEFT_TYPE_EXCLUDED : 0);
    weft_put_u32(out, type->extent);
    if (type->kind == WEFT_KIND_RELATION) {
      weft_put_u32(out, type->layout != NULL);
    }
    if (type->layout) {
      weft_put_layout(out, type->layout);
    }
  }
}

void weft_encode_grid(weft_output *out, const weft_saved_state *saved) {
  const weft_grid_desc *grid = &saved->grid;
  if (!grid->position) {
    return;
  }
  weft_put_u32(out, grid->position);
  weft_put_u32(out, grid->columns);
  weft_put_u32(out, grid->rows);
  weft_put_u32(out, grid->wrap);
  weft_put_f64(out, grid->cell_size);
  weft_put_f64(out, grid->origin_x);
  weft_put_f64(out, grid->origin_y);
  weft_put_u32(out, saved->tiers.count > 0);
  weft_put_bytes(out, saved->tiers.items, saved->tiers.count);
  const char *x = weft_axis_name(grid, 0), *y = weft_axis_name(grid, 1);
  if (saved->grid_replaced || strcmp(x, "x") != 0 || strcmp(y, "y") != 0) {
    weft_put_u32(out, saved->grid_replaced);
    weft_put_name(out, x);
    weft_put_name(out, y);
  }
}

static void put_unused_ids(weft_output *out, const weft_saved_state *saved) {
  const weft_slot *slots = saved->slots.items;
  weft_put_u32(out, saved->slots.count - 1);
  weft_put_u32(out, saved->free_slots);
  for (uint32_t index = saved->free_slot; index; index = slots[index].cluster & ~WEFT_SLOT_FREE) {
    weft_put_u64(out, weft_saved_entity_at(saved, index));
  }
  size_t retired = saved->slots.count - 1 - saved->entity_count - saved->free_slots;
  weft_put_u32(out, retired);
  for (uint32_t index = 1; retired > 0; index++) {
    if (slots[index].cluster == WEFT_SLOT_RETIRED) {
      weft_put_u32(out, index);
      retired--;
    }
  }
}

static const weft_saved_cluster *listed_cluster(const weft_saved_state *saved,
                                                const weft_saved_archetype *archetype, size_t at) {
  return &saved->clusters.items[saved->listed.items[archetype->clusters.first + at]];
}

void weft_encode_entities(weft_output *out, const weft_saved_state *saved) {
  put_unused_ids(out, saved);
  weft_put_u32(out, saved->archetypes.count);
  for (size_t a = 0; a < saved->archetypes.count; a++) {
    const weft_saved_archetype *archetype = &saved->archetypes.items[a];
    weft_put_u32(out, archetype->types.count);
    weft_put_bytes(out, saved->type_lists.items + archetype->types.first,
                   archetype->types.count * sizeof(weft_type));
    weft_put_u32(out, archetype->clusters.count);
    for (size_t c = 0; c < archetype->clusters.count; c++) {
      const weft_saved_cluster *cluster = listed_cluster(saved, archetype, c);
      weft_put_u32(out, cluster->count);
      weft_put_padding(out);
      weft_put_bytes(out, weft_saved_ids(saved, cluster), cluster->count * sizeof(weft_entity));
      for (size_t column = 0; column < archetype->columns.count; column++) {
        weft_put_values(out,
                        saved->types.items[weft_saved_column_type(saved, archetype, column)].layout,
                        weft_saved_column(saved, cluster, column), cluster->count);
      }
    }
  }
}

void weft_encode_children(weft_output *out, const weft_saved_state *saved) {
  const weft_family *families = saved->families.items;
  for (uint32_t parent = 1; parent < saved->families.count; parent++) {
    uint32_t first = families[parent].first_child;
    for (uint32_t child = first; child;
         child = families[child].next == first ? 0 : families[child].next) {
      weft_put_bytes(out, (const uint32_t[]){parent, child}, 2 * sizeof(uint32_t));
    }
  }
}

void weft_encode_values(weft_output *out, const weft_saved_state *saved) {
  for (size_t i = 1; i < saved->types.count; i++) {
    const weft_saved_type *type = &saved->types.items[i];
    if (weft_kind_has_values(type->kind) && !type->excluded) {
      weft_put_u64(out, type->values.first);
      weft_put_u32(out, type->values.length);
      weft_put_values(out, type->layout, weft_values_start(&type->values, type->size),
                      type->values.length);
    }
  }
}

static void put_cursors(weft_output *out, const weft_saved_cursor *cursors, weft_slice slice) {
  weft_put_u32(out, slice.count);
  for (size_t i = slice.first; i < slice.first + slice.count; i++) {
    weft_put_u32(out, cursors[i].type);
    weft_put_u64(out, cursors[i].position);
  }
}

static void put_system(weft_output *out, const weft_saved_state *saved,
                       const weft_saved_system *system) {
  weft_put_name(out, weft_saved_text(saved, system->name));
  weft_put_u32(out, system->ordered);
  weft_put_u32(out, system->disabled);
  weft_put_u32(out, system->started);
  weft_put_u64(out, system->executions);
  put_cursors(out, saved->cursors.items, system->cursors);
  weft_put_u32(out, system->recent_dt.count);
  for (size_t i = 0; i < system->recent_dt.count; i++) {
    weft_put_f64(out, saved->recent_dt.items[system->recent_dt.first + i]);
  }
}

static void put_schedule(weft_output *out, const weft_saved_state *saved,
                         const weft_saved_schedule *schedule) {
  weft_put_u64(out, schedule->tick);
  weft_put_f64(out, schedule->dt);
  weft_put_u32(out, schedule->startups.count);
  for (size_t i = 0; i < schedule->startups.count; i++) {
    weft_put_name(out, weft_saved_text(saved, saved->startups.items[schedule->startups.first + i]));
  }
  weft_put_u32(out, schedule->calls.count);
  for (size_t i = 0; i < schedule->calls.count; i++) {
    const weft_saved_call *call = &saved->calls.items[schedule->calls.first + i];
    weft_put_name(out, weft_saved_text(saved, call->follow_up));
    weft_put_u32(out, call->layout != NULL);
    if (call->layout) {
      weft_put_layout(out, call->layout);
      weft_put_values(out, call->layout, saved->call_values.items + call->value, 1);
    }
  }
  weft_put_u32(out, schedule->systems.count);
  for (size_t i = 0; i < schedule->systems.count; i++) {
    put_system(out, saved, &saved->systems.items[schedule->systems.first + i]);
  }
}

void weft_encode_progress(weft_output *out, const weft_saved_state *saved) {
  weft_put_u64(out, saved->seed);
  weft_put_u64(out, saved->random);
  put_cursors(out, saved->readers.items, (weft_slice){0, saved->readers.count});
  put_system(out, saved, &saved->systems.items[0]);
  weft_put_u32(out, saved->schedules.count);
  for (size_t i = 0; i < saved->schedules.count; i++) {
    put_schedule(out, saved, &saved->schedules.items[i]);
  }
}

void weft_encode_sections(weft_output *out, const weft_saved_state *saved) {
  for (size_t i = 0; i < saved->section_count; i++) {
    const weft_section *section = &saved->sections.items[i].section;
    weft_put_name(out, section->name);
    weft_put_u64(out, section->size);
    weft_put_bytes(out, section->data, section->size);
  }
}

static void put_cluster_books(weft_output *out, const weft_saved_state *saved) {
  weft_put_u32(out, saved->cluster_count - 1);
  for (size_t a = 0; a < saved->archetypes.count; a++) {
    const weft_saved_archetype *archetype = &saved->archetypes.items[a];
    weft_put_u32(out, archetype->first_rows);
    weft_put_u32(out, archetype->most_rows);
    for (size_t c = 0; c < archetype->clusters.count; c++) {
      const weft_saved_cluster *cluster = listed_cluster(saved, archetype, c);
      weft_put_u32(out, (size_t)(cluster - saved->clusters.items));
      weft_put_u32(out, cluster->capacity);
      weft_put_u32(out, cluster->cell);
      weft_put_u32(out, cluster->moved);
    }
  }
  weft_put_bytes(out, saved->ringed.items, saved->ringed.count * sizeof(uint32_t));
  weft_put_bytes(out, saved->free_clusters.items, saved->free_clusters.count * sizeof(uint32_t));
  weft_put_u32(out, saved->any_moved);
}

static void put_watches(weft_output *out, const weft_saved_state *saved) {
  size_t count = 0;
  for (size_t offset = 0; offset < saved->watches.count; count++) {
    offset += weft_watch_size((const weft_watch *)(saved->watches.items + offset));
  }
  weft_put_u32(out, count);
  for (size_t offset = 0; offset < saved->watches.count;) {
    const weft_watch *watch = (const weft_watch *)(saved->watches.items + offset);
    const weft_layout *layout = saved->types.items[watch->type].layout;
    /* The owner gets rows one at a time. */
    WEFT_ASSERT(layout->owns_memory || watch->size == layout->size);
    weft_put_u64(out, watch->entity);
    weft_put_u32(out, watch->type);
    weft_put_u32(out, watch->author.id);
    weft_put_u64(out, watch->author.stamp);
    if (layout->owns_memory) {
      weft_put_u64(out, ((const weft_digest *)(watch + 1))->hash);
    } else {
      weft_put_values(out, layout, (const char *)(watch + 1), 1);
    }
    offset += weft_watch_size(watch);
  }
}

static void put_stamps(weft_output *out, const weft_saved_state *saved) {
  for (size_t index = 1; index < saved->cluster_count; index++) {
    const weft_saved_cluster *cluster = &saved->clusters.items[index];
    weft_put_u64(out, cluster->arrival);
    weft_put_u64(out, cluster->active);
    size_t columns =
        cluster->count > 0 ? weft_saved_archetype_of(saved, cluster)->columns.count : 0;
    for (size_t column = 0; column < columns; column++) {
      const weft_stamp *stamp = &saved->stamps.items[cluster->ids + 1 + column];
      weft_put_u64(out, stamp->latest);
      weft_put_u64(out, stamp->by_other);
      weft_put_u32(out, stamp->writer);
    }
  }
}

void weft_encode_books(weft_output *out, const weft_saved_state *saved) {
  put_cluster_books(out, saved);
  weft_put_u64(out, saved->clock);
  weft_put_u32(out, saved->tracking);
  if (!saved->tracking) {
    return;
  }
  put_stamps(out, saved);
  put_watches(out, saved);
  for (size_t s = 0; s < saved->systems.count; s++) {
    const weft_saved_system *system = &saved->systems.items[s];
    weft_put_u32(out, system->id);
    weft_put_u32(out, system->visits.count);
    for (size_t i = 0; i < system->visits.count; i++) {
      weft_put_u64(out, saved->visits.items[system->visits.first + i]);
    }
  }
  for (size_t s = 0; s < saved->schedules.count; s++) {
    const weft_saved_schedule *schedule = &saved->schedules.items[s];
    weft_put_u64(out, schedule->sleep_clock);
    weft_put_u32(out, schedule->sleepers.count);
    for (size_t i = 0; i < schedule->sleepers.count; i++) {
      const weft_sleeper *sleeper = &saved->sleepers.items[schedule->sleepers.first + i];
      weft_put_u64(out, sleeper->woke);
      weft_put_u32(out, sleeper->quiet_ticks);
      weft_put_u32(out, sleeper->asleep);
    }
  }
}
