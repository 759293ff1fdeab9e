#include "space/grid.h"

#include "storage/cluster.h"

#include <math.h>

static weft_status find_axis(const weft_world *world, weft_type position, const char *name,
                             weft_field *axis) {
  const weft_field *field = weft_layout_field(weft_declared_form(world, position)->layout, name);
  if (!field || field->rank > 0 || !weft_scalar_is_number(field->scalar)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the grid's position, %s, needs a numeric field \"%s\"",
                     weft_name_of(world, position), name);
  }
  *axis = (weft_field){.scalar = field->scalar, .offset = field->offset};
  return WEFT_OK;
}

static weft_status check(const weft_world *world, const weft_grid_desc *desc, weft_grid *grid) {
  WEFT_TRY(WEFT_CHECK_RESERVED_AFTER(desc, axes, "weft_grid_desc"));
  WEFT_TRY(weft_require_kind(world, desc->position, 1 << WEFT_KIND_COMPONENT));
  if (!memchr(desc->axes[0], 0, sizeof desc->axes[0]) ||
      !memchr(desc->axes[1], 0, sizeof desc->axes[1])) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "the name of an axis is past the limit of %d bytes",
                     WEFT_MAX_AXIS_LENGTH);
  }
  WEFT_TRY(find_axis(world, desc->position, weft_axis_name(desc, 0), &grid->x));
  WEFT_TRY(find_axis(world, desc->position, weft_axis_name(desc, 1), &grid->y));
  if (grid->x.offset == grid->y.offset) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "both axes of the grid are \"%s\"; name two fields",
                     weft_axis_name(desc, 0));
  }
  if (!(desc->cell_size > 0) || !isfinite(desc->cell_size)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                     "the grid's cell_size is %g; it must be finite and above 0", desc->cell_size);
  }
  if (!isfinite(desc->origin_x) || !isfinite(desc->origin_y)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the grid's origin must be finite");
  }
  if (desc->columns == 0 || desc->rows == 0) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                     "the grid has %u columns and %u rows; it needs at least 1 of each",
                     desc->columns, desc->rows);
  }
  if (desc->columns > WEFT_MAX_GRID_SIDE || desc->rows > WEFT_MAX_GRID_SIDE ||
      (uint64_t)desc->columns * desc->rows > WEFT_MAX_GRID_CELLS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT,
                     "a grid of %u columns and %u rows is past the limit of %d a side and %d cells",
                     desc->columns, desc->rows, WEFT_MAX_GRID_SIDE, WEFT_MAX_GRID_CELLS);
  }
  return WEFT_OK;
}

weft_status weft_grid_create(weft_world *world, const weft_grid_desc *desc, weft_grid *grid) {
  *grid = (weft_grid){.desc = *desc};
  WEFT_TRY(check(world, desc, grid));
  size_t page_count = (size_t)desc->columns * desc->rows / WEFT_PAGE_CELLS + 1;
  grid->pages = weft_allocate_zeroed(&world->memory, page_count * sizeof *grid->pages);
  grid->page_count = grid->pages ? page_count : 0;
  return grid->pages ? WEFT_OK : WEFT_NO_MEMORY();
}

void weft_grid_destroy(weft_world *world, weft_grid *grid) {
  for (size_t i = 0; i < grid->page_count; i++) {
    weft_block_give(&world->memory, &world->blocks, grid->pages[i], WEFT_PAGE_SIZE, 0);
  }
  weft_release(&world->memory, grid->pages, grid->page_count * sizeof *grid->pages);
  weft_release(&world->memory, grid->tiers, weft_tiers_size(grid));
  *grid = (weft_grid){0};
}

void weft_archetypes_note_grid(weft_world *world) {
  for (size_t i = 0; i < world->state.archetypes.count; i++) {
    weft_archetype *archetype = world->state.archetypes.items[i];
    archetype->gridded =
        weft_column_of(archetype, world->state.grid.desc.position) != WEFT_COLUMN_ABSENT;
  }
}

void weft_grid_install(weft_world *world, weft_grid *grid) {
  grid->replaced |=
      world->state.grid.replaced && weft_grid_equal(&grid->desc, &world->state.grid.desc);
  weft_clusters_leave_cells(world);
  if (grid->desc.columns == world->state.grid.desc.columns &&
      grid->desc.rows == world->state.grid.desc.rows) {
    grid->tiers = world->state.grid.tiers;
    world->state.grid.tiers = NULL;
  }
  weft_grid_destroy(world, &world->state.grid);
  world->state.grid = *grid;
  *grid = (weft_grid){0};
  weft_archetypes_note_grid(world);
  for (size_t i = 0; i < world->state.archetypes.count; i++) {
    const weft_archetype *archetype = world->state.archetypes.items[i];
    for (size_t c = 0; archetype->gridded && c < archetype->clusters.count; c++) {
      weft_note_moved(world, archetype->clusters.items[c]);
    }
  }
  /* If memory is short, the next run goes on with this, or reports it. */
  (void)weft_rebin(world, NULL);
}

/* Each run compares grids, and most have the default axes. */
static bool has_axis(const weft_grid_desc *a, const weft_grid_desc *b, size_t axis) {
  return !(a->axes[axis][0] || b->axes[axis][0]) ||
         strcmp(weft_axis_name(a, axis), weft_axis_name(b, axis)) == 0;
}

bool weft_grid_equal(const weft_grid_desc *a, const weft_grid_desc *b) {
  return a->position == b->position && a->cell_size == b->cell_size && a->columns == b->columns &&
         a->rows == b->rows && a->origin_x == b->origin_x && a->origin_y == b->origin_y &&
         a->wrap == b->wrap && has_axis(a, b, 0) && has_axis(a, b, 1);
}

weft_status weft_grid_declare(weft_world *world, const weft_grid_desc *desc) {
  WEFT_TRY(weft_require_idle(world, "declare the grid"));
  if (!desc) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_grid_declare needs a descriptor");
  }
  weft_grid grid;
  WEFT_TRY(check(world, desc, &grid));
  bool staging = world->access.mode == WEFT_MODE_STAGING;
  const weft_grid_desc *present = staging ? &world->staging.grid : &world->state.grid.desc;
  if (weft_grid_equal(present, desc)) {
    return WEFT_OK;
  }
  if (staging && present->position) {
    return WEFT_FAIL(WEFT_ERROR_STATE,
                     "this load has declared another grid already, and a world has only one");
  }
  if (staging) {
    world->staging.grid = *desc;
    return WEFT_OK;
  }
  WEFT_TRY(weft_grid_create(world, desc, &grid));
  grid.replaced = present->position != 0;
  weft_grid_install(world, &grid);
  return WEFT_OK;
}

static weft_status no_grid(void) {
  return WEFT_FAIL(WEFT_ERROR_STATE, "the world has no grid; declare one first");
}

weft_status weft_grid_cell_of(const weft_world *world, double x, double y, int32_t *cell_x,
                              int32_t *cell_y) {
  if (!world || !cell_x || !cell_y) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_grid_cell_of needs a world and two results");
  }
  const weft_grid_desc *grid = weft_declared_grid(world);
  if (!grid->position) {
    return no_grid();
  }
  uint32_t cell = weft_cell_at(grid, x, y);
  *cell_x = (int32_t)weft_cell_x(cell);
  *cell_y = (int32_t)weft_cell_y(cell);
  return WEFT_OK;
}

static void fill_tiers(uint8_t *tiers, size_t first, size_t stop, uint32_t tier) {
  while (first < stop) {
    size_t bytes = first % 4 == 0 ? (stop - first) / 4 : 0;
    if (bytes > 0) {
      memset(tiers + first / 4, (int)(tier * 0x55), bytes);
      first += bytes * 4;
    } else {
      size_t shift = first % 4 * 2;
      tiers[first / 4] = (uint8_t)((tiers[first / 4] & ~(3U << shift)) | tier << shift);
      first++;
    }
  }
}

void weft_tiers_apply(weft_world *world) {
  const weft_grid *grid = &world->state.grid;
  for (size_t i = 0; i < world->state.tier_changes.count; i++) {
    const weft_tier_change *change = &world->state.tier_changes.items[i];
    int64_t first = WEFT_MAX_OF(change->range.x0, 0);
    int64_t stop = WEFT_MIN_OF((int64_t)change->range.x1 + 1, (int64_t)grid->desc.columns);
    int64_t last_row = WEFT_MIN_OF((int64_t)change->range.y1, (int64_t)grid->desc.rows - 1);
    for (int64_t y = WEFT_MAX_OF(change->range.y0, 0); first < stop && y <= last_row; y++) {
      int64_t row = y * grid->desc.columns;
      fill_tiers(grid->tiers, (size_t)(row + first), (size_t)(row + stop), change->tier);
    }
  }
  world->state.tier_changes.count = 0;
}

weft_status weft_grid_set_tier(weft_world *world, uint32_t tier, const weft_cell_range *range) {
  WEFT_TRY(weft_require_free(world));
  weft_grid *grid = &world->state.grid;
  if (!grid->desc.position) {
    return no_grid();
  }
  if (tier > 3) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "tier %u does not exist; tiers are 0 to 3", tier);
  }
  if (!grid->tiers) {
    grid->tiers = weft_allocate_zeroed(&world->memory, weft_tiers_size(grid));
  }
  weft_tier_change change = {range ? *range : (weft_cell_range){0, 0, INT32_MAX, INT32_MAX}, tier};
  if (!grid->tiers || !WEFT_PUSH(&world->memory, world->state.tier_changes, change)) {
    return WEFT_NO_MEMORY();
  }
  if (!world->access.running) {
    weft_tiers_apply(world);
  }
  return WEFT_OK;
}
