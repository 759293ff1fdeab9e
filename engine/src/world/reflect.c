/* Looking at what a world has. */
#include "schedule/schedule.h"
#include "storage/entity.h"

weft_status weft_entity_types(const weft_world *world, weft_entity entity, weft_types *types) {
  if (!world || !types) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_entity_types needs a world and a result");
  }
  if (!weft_locate(world, entity)) {
    return weft_refuse_dead(entity);
  }
  const weft_archetype *archetype = weft_place_of(world, entity, 0).cluster->archetype;
  *types = (weft_types){archetype->types, archetype->type_count};
  return WEFT_OK;
}

weft_entity weft_world_next_entity(const weft_world *world, weft_entity previous) {
  for (size_t i = weft_entity_index(previous) + 1; world && i < world->state.slots.count; i++) {
    const weft_slot *slot = &world->state.slots.items[i];
    if (slot->cluster < WEFT_SLOT_FREE) {
      return (uint64_t)(slot->place >> WEFT_ROW_BITS) << WEFT_INDEX_BITS | i;
    }
  }
  return 0;
}

weft_schedule *weft_world_schedule(const weft_world *world, uint32_t index) {
  for (size_t i = 0; world && i < world->runtime->schedules.count; i++) {
    weft_schedule *schedule = world->runtime->schedules.items[i];
    if (!schedule->replaces && index-- == 0) {
      return schedule;
    }
  }
  return NULL;
}

uint32_t weft_archetype_count(const weft_world *world) {
  return world ? (uint32_t)world->state.archetypes.count : 0;
}

weft_status weft_archetype_describe(const weft_world *world, uint32_t index,
                                    weft_archetype_info *info) {
  if (!world || !info) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_archetype_describe needs a world and a result");
  }
  if (index >= world->state.archetypes.count) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "there is no archetype %u; the world has %zu", index,
                     world->state.archetypes.count);
  }
  const weft_archetype *archetype = world->state.archetypes.items[index];
  *info = (weft_archetype_info){.types = {archetype->types, archetype->type_count},
                                .cluster_count = (uint32_t)archetype->clusters.count};
  for (size_t i = 0; i < archetype->clusters.count; i++) {
    info->entity_count += archetype->clusters.items[i]->count;
  }
  return WEFT_OK;
}

weft_status weft_grid_describe(const weft_world *world, weft_grid_desc *desc) {
  if (!world || !desc) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_grid_describe needs a world and a result");
  }
  *desc = world->state.grid.desc;
  return WEFT_OK;
}

weft_status weft_grid_get_tier(const weft_world *world, int32_t cell_x, int32_t cell_y,
                               uint32_t *tier) {
  if (!world || !tier) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_grid_get_tier needs a world and a result");
  }
  const weft_grid *grid = &world->state.grid;
  if ((uint32_t)cell_x >= grid->desc.columns || (uint32_t)cell_y >= grid->desc.rows) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                     "there is no cell (%d, %d); the world has %u columns and %u rows", cell_x,
                     cell_y, grid->desc.columns, grid->desc.rows);
  }
  *tier = weft_cell_tier(grid, weft_cell((uint32_t)cell_x, (uint32_t)cell_y));
  return WEFT_OK;
}

static bool is_asleep(const weft_world *world, const weft_cluster *cluster) {
  for (size_t i = 0; i < world->runtime->schedules.count; i++) {
    const weft_schedule *schedule = world->runtime->schedules.items[i];
    if (schedule->program.dormancy.after > 0 && cluster->index < schedule->state.sleepers.count &&
        schedule->state.sleepers.items[cluster->index].asleep) {
      return true;
    }
  }
  return false;
}

weft_status weft_grid_survey(const weft_world *world, const weft_cell_range *range,
                             uint8_t *cells) {
  if (!world || !range || !cells || range->x0 > range->x1 || range->y0 > range->y1) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_grid_survey needs a world, cells and a result");
  }
  uint32_t tier;
  WEFT_TRY(weft_grid_get_tier(world, range->x0, range->y0, &tier));
  WEFT_TRY(weft_grid_get_tier(world, range->x1, range->y1, &tier));
  uint32_t left = (uint32_t)range->x0;
  uint32_t top = (uint32_t)range->y0;
  size_t width = (uint32_t)range->x1 - left + 1;
  size_t height = (uint32_t)range->y1 - top + 1;
  for (uint32_t y = 0; y < height; y++) {
    for (uint32_t x = 0; x < width; x++) {
      cells[y * width + x] =
          (uint8_t)weft_cell_tier(&world->state.grid, weft_cell(left + x, top + y));
    }
  }
  for (size_t a = 0; a < world->state.archetypes.count; a++) {
    const weft_archetype *archetype = world->state.archetypes.items[a];
    for (size_t c = 0; c < archetype->clusters.count; c++) {
      const weft_cluster *cluster = archetype->clusters.items[c];
      uint32_t x = weft_cell_x(cluster->cell) - left;
      uint32_t y = weft_cell_y(cluster->cell) - top;
      if (cluster->cell != WEFT_NO_CELL && x < width && y < height) {
        cells[y * width + x] |=
            is_asleep(world, cluster) ? WEFT_CELL_HAS_ASLEEP : WEFT_CELL_HAS_AWAKE;
      }
    }
  }
  return WEFT_OK;
}
