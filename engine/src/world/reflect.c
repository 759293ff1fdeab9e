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
