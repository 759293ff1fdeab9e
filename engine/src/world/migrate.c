#include "world/migrate.h"

#include "space/grid.h"
#include "storage/relations.h"
#include "types/prefab.h"

weft_status weft_migration_check(const weft_world *world, weft_printer *report) {
  for (weft_type type = 1; type < world->state.types.count; type++) {
    const weft_declaration *known = &world->state.types.items[type];
    if (known->is_staged) {
      WEFT_TRY(weft_layout_check_conversion(known->name, known->form.layout, known->staged.layout,
                                            report));
      WEFT_TRY(known->links ? weft_check_links_fit(known->name, known->links, &known->staged)
                            : WEFT_OK);
    }
  }
  return weft_prefabs_check_conversion(world);
}

static weft_column declared_column(const weft_world *world, weft_type type) {
  const weft_layout *layout = weft_declared_form(world, type)->layout;
  return (weft_column){type, layout->size, layout->alignment};
}

static bool copy_column(weft_world *world, weft_migration *migration, weft_cluster *cluster,
                        weft_type type) {
  if (!WEFT_RESERVE_MORE(&world->memory, migration->columns, 1)) {
    return false;
  }
  weft_column column = declared_column(world, type);
  weft_moved_column moved = {.cluster = cluster,
                             .block = weft_column_take(world, &column, cluster->capacity)};
  if (!moved.block.data) {
    return false;
  }
  const weft_declaration *known = &world->state.types.items[type];
  moved.held = weft_hold_values(known->staged.layout, moved.block.data, cluster->count);
  migration->columns.items[migration->columns.count++] = moved;
  return weft_values_convert(world, known->form.layout,
                             cluster->columns[weft_column_of(cluster->archetype, type)],
                             known->staged.layout, moved.block.data, known->staged.defaults,
                             cluster->count) == WEFT_OK;
}

static bool copy_archetype(weft_world *world, weft_migration *migration,
                           const weft_archetype *archetype) {
  for (uint32_t i = 0; i < archetype->column_count; i++) {
    weft_type type = archetype->columns[i].type;
    if (!weft_layout_will_change(world, type)) {
      continue;
    }
    for (size_t c = 0; c < archetype->clusters.count; c++) {
      if (!copy_column(world, migration, archetype->clusters.items[c], type)) {
        return false;
      }
    }
  }
  return true;
}

/* A buffer keeps its present length unless its declared one changed. A queue that shrinks keeps its
 * latest events. */
static bool copy_data(weft_world *world, weft_migration *migration, weft_type type) {
  const weft_declaration *known = &world->state.types.items[type];
  const weft_form *form = &known->staged;
  bool resized = form->extent != known->form.extent;
  if (!known->is_staged || !known->state.data ||
      !(resized || weft_layout_will_change(world, type))) {
    return true;
  }
  bool is_queue = known->kind == WEFT_KIND_EVENT;
  weft_moved_data moved = {.type = type, .length = resized ? form->extent : known->state.length};
  uint32_t kept = WEFT_MIN_OF(moved.length, known->state.length);
  moved.length = is_queue ? kept : moved.length;
  if (WEFT_RESERVE_MORE(&world->memory, migration->data, 1)) {
    moved.data = weft_allocate_values(world, form->layout, moved.length);
  }
  if (!moved.data) {
    return false;
  }
  size_t skipped = is_queue ? known->state.offset + known->state.length - kept : 0;
  char *added = moved.data + (size_t)kept * form->layout->size;
  weft_fill(added, form->defaults, form->layout->size, moved.length - kept);
  weft_heap_share(form->layout, added, moved.length - kept);
  moved.held = weft_hold_values(form->layout, moved.data, moved.length);
  migration->data.items[migration->data.count++] = moved;
  return weft_values_convert(world, known->form.layout,
                             known->state.data + skipped * known->derived.size, form->layout,
                             moved.data, form->defaults, kept) == WEFT_OK;
}

static bool copy_links(weft_world *world, weft_migration *migration, const weft_links *links) {
  if (!weft_layout_will_change(world, links->type)) {
    return true;
  }
  const weft_declaration *known = &world->state.types.items[links->type];
  const weft_layout *layout = known->staged.layout;
  weft_moved_data moved = {.type = links->type,
                           .length = layout ? (uint32_t)links->records.count : 0};
  if (!WEFT_RESERVE_MORE(&world->memory, migration->data, 1) ||
      (layout && !(moved.data = weft_allocate_values(world, layout, moved.length)))) {
    return false;
  }
  weft_convert_link_fields(links, known->form.layout, &known->staged, moved.data);
  migration->data.items[migration->data.count++] = moved;
  return true;
}

weft_status weft_migration_prepare(weft_world *world, weft_migration *migration) {
  weft_watch_settle(world, &world->state.watches);
  const weft_grid_desc *grid = weft_declared_grid(world);
  if (grid->position && (!weft_grid_equal(grid, &world->state.grid.desc) ||
                         weft_layout_will_change(world, grid->position))) {
    WEFT_TRY(weft_grid_create(world, grid, &migration->grid));
  }
  bool copied = true;
  for (size_t i = 0; copied && i < world->state.archetypes.count; i++) {
    copied = copy_archetype(world, migration, world->state.archetypes.items[i]);
  }
  for (weft_type type = 1; copied && type < world->state.types.count; type++) {
    copied = copy_data(world, migration, type);
  }
  for (size_t i = 0; copied && i < world->state.relations.count; i++) {
    copied = copy_links(world, migration, world->state.relations.items[i]);
  }
  return copied ? WEFT_OK
                : WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory while migrating the world's data");
}

static void swap_columns(weft_world *world, weft_migration *migration) {
  weft_spares_release(world);
  for (size_t i = 0; i < migration->columns.count; i++) {
    weft_moved_column *moved = &migration->columns.items[i];
    uint32_t column_index = weft_column_of(moved->cluster->archetype, moved->block.column.type);
    weft_column_block old = weft_cluster_block(moved->cluster, column_index);
    moved->cluster->columns[column_index] = moved->block.data;
    moved->block = old;
    moved->held = weft_hold_values(world->state.types.items[old.column.type].form.layout, old.data,
                                   moved->cluster->count);
    weft_note_arrival(world, moved->cluster);
  }
  for (size_t a = 0; a < world->state.archetypes.count; a++) {
    weft_archetype *archetype = world->state.archetypes.items[a];
    archetype->row_size = 0;
    archetype->managed = false;
    for (uint32_t i = 0; i < archetype->column_count; i++) {
      archetype->columns[i] = declared_column(world, archetype->columns[i].type);
      archetype->row_size += archetype->columns[i].size;
      archetype->managed |=
          world->state.types.items[archetype->columns[i].type].count ||
          weft_declared_form(world, archetype->columns[i].type)->layout->owns_memory;
    }
  }
}

static void swap_data(weft_world *world, weft_moved_data *moved) {
  weft_declaration *known = &world->state.types.items[moved->type];
  char *old = known->links ? known->links->fields.data : known->state.data;
  if (known->links) {
    size_t size = moved->data ? (size_t)moved->length * known->staged.layout->size : 0;
    known->links->fields = (weft_scratch){moved->data, size};
    moved->data = old;
    return;
  }
  known->state.data = moved->data;
  moved->data = old;
  moved->held =
      weft_hold_values(known->form.layout, old + (size_t)known->state.offset * known->derived.size,
                       known->state.length);
  if (known->kind == WEFT_KIND_EVENT) {
    known->state.first += known->state.length - moved->length;
    known->state.offset = 0;
    known->state.room = moved->length;
  }
  known->state.length = moved->length;
}

void weft_migration_apply(weft_world *world, weft_migration *migration) {
  WEFT_ASSERT(world->access.mode == WEFT_MODE_STAGING);
  swap_columns(world, migration);
  for (size_t i = 0; i < migration->data.count; i++) {
    swap_data(world, &migration->data.items[i]);
  }
  for (size_t i = 1; i < world->state.types.count; i++) {
    weft_declaration *known = &world->state.types.items[i];
    if (known->is_staged) {
      weft_form old = known->form;
      known->form = known->staged;
      known->staged = old;
      weft_derive_from_form(known);
      known->pinned |= known->staged_pin;
    }
  }
  world->derived.form_version++;
  weft_unstage(world);
  if (migration->grid.pages) {
    weft_grid_install(world, &migration->grid);
  }
}

void weft_migration_destroy(weft_world *world, weft_migration *migration) {
  for (size_t i = 0; i < migration->columns.count; i++) {
    weft_release_held(&world->memory, &migration->columns.items[i].held);
    weft_column_give(world, migration->columns.items[i].block);
  }
  for (size_t i = 0; i < migration->data.count; i++) {
    weft_release_held(&world->memory, &migration->data.items[i].held);
    weft_release_aligned(&world->memory, migration->data.items[i].data);
  }
  WEFT_RELEASE_ARRAY(&world->memory, migration->columns);
  WEFT_RELEASE_ARRAY(&world->memory, migration->data);
  weft_grid_destroy(world, &migration->grid);
}

void weft_unstage(weft_world *world) {
  for (size_t i = 1; i < world->state.types.count; i++) {
    weft_declaration *known = &world->state.types.items[i];
    weft_form_destroy(world, &known->staged);
    known->is_staged = known->staged_pin = false;
  }
  world->staging.grid = (weft_grid_desc){0};
  world->access.mode = WEFT_MODE_FREE;
}
