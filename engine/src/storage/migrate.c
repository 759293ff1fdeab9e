#include "storage/migrate.h"

#include "storage/cluster.h"

weft_status weft_migration_check(const weft_world *world, weft_printer *report) {
  for (weft_type type = 1; type < world->types.count; type++) {
    const weft_declaration *known = &world->types.items[type];
    if (known->is_staged) {
      WEFT_TRY(weft_layout_check_conversion(known->name, known->form.layout, known->staged.layout,
                                            report));
    }
  }
  return WEFT_OK;
}

static void *copy_cluster(weft_world *world, const weft_cluster *cluster,
                          const weft_column *columns) {
  uint32_t count = cluster->archetype->column_count;
  char *block = weft_cluster_block_take(world, columns, count, cluster->capacity);
  if (!block) {
    return NULL;
  }
  void *slots[WEFT_SLOT_DATA + WEFT_MAX_ENTITY_COMPONENTS];
  weft_cluster_block_divide(columns, count, cluster->capacity, block, slots);
  memcpy(block, weft_cluster_entities(cluster), cluster->count * sizeof(weft_entity));
  for (uint32_t i = 0; i < count; i++) {
    const weft_form *form = weft_declared_form(world, columns[i].type);
    weft_layout_convert(world->types.items[columns[i].type].form.layout,
                        cluster->columns[WEFT_SLOT_DATA + i], form->layout,
                        slots[WEFT_SLOT_DATA + i], form->defaults, cluster->count);
  }
  return block;
}

static bool copy_archetype(weft_world *world, weft_migration *migration,
                           weft_archetype *archetype) {
  bool changes = false;
  for (uint32_t i = 0; i < archetype->column_count; i++) {
    changes |= weft_layout_will_change(world, archetype->columns[i].type);
  }
  if (!changes) {
    return true;
  }
  weft_moved_archetype moved = {archetype,
                                weft_arena_copy(&world->memory, &migration->arena,
                                                archetype->columns,
                                                archetype->column_count * sizeof(weft_column)),
                                weft_arena_copy(&world->memory, &migration->arena, NULL,
                                                archetype->clusters.count * sizeof(void *))};
  if (!moved.columns || !moved.blocks || !WEFT_PUSH(&world->memory, migration->archetypes, moved)) {
    return false;
  }
  for (uint32_t i = 0; i < archetype->column_count; i++) {
    const weft_layout *layout = weft_declared_form(world, moved.columns[i].type)->layout;
    moved.columns[i].size = layout->size;
    moved.columns[i].alignment = layout->alignment;
  }
  for (size_t i = 0; i < archetype->clusters.count; i++) {
    moved.blocks[i] = copy_cluster(world, archetype->clusters.items[i], moved.columns);
    if (!moved.blocks[i]) {
      return false;
    }
  }
  return true;
}

/* A buffer keeps its present length unless its declared one changed. A queue that shrinks keeps its
 * latest events. */
static bool copy_data(weft_world *world, weft_migration *migration, weft_type type) {
  const weft_declaration *known = &world->types.items[type];
  const weft_form *form = &known->staged;
  bool resized = form->extent != known->form.extent;
  if (!known->is_staged || !known->data || !(resized || weft_layout_will_change(world, type))) {
    return true;
  }
  bool is_queue = known->kind == WEFT_KIND_EVENT;
  weft_moved_data moved = {type, NULL, resized ? form->extent : known->length};
  uint32_t kept = WEFT_MIN_OF(moved.length, known->length);
  moved.length = is_queue ? kept : moved.length;
  if (WEFT_RESERVE_MORE(&world->memory, migration->data, 1)) {
    moved.data = weft_allocate_values(world, form->layout, moved.length);
  }
  if (!moved.data) {
    return false;
  }
  size_t skipped = is_queue ? known->offset + known->length - kept : 0;
  weft_layout_convert(known->form.layout, known->data + skipped * known->size, form->layout,
                      moved.data, form->defaults, kept);
  weft_fill(moved.data + (size_t)kept * form->layout->size, form->defaults, form->layout->size,
            moved.length - kept);
  migration->data.items[migration->data.count++] = moved;
  return true;
}

weft_status weft_migration_prepare(weft_world *world, weft_migration *migration) {
  weft_watch_settle(world, &world->watches);
  const weft_grid_desc *grid = weft_declared_grid(world);
  if (grid->position && (!weft_grid_equal(grid, &world->grid.desc) ||
                         weft_layout_will_change(world, grid->position))) {
    WEFT_TRY(weft_grid_create(world, grid, &migration->grid));
  }
  bool copied = true;
  for (size_t i = 0; copied && i < world->archetypes.count; i++) {
    copied = copy_archetype(world, migration, world->archetypes.items[i]);
  }
  for (weft_type type = 1; copied && type < world->types.count; type++) {
    copied = copy_data(world, migration, type);
  }
  return copied ? WEFT_OK
                : WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory while migrating the world's data");
}

static void release_blocks(weft_world *world, weft_moved_archetype *moved) {
  for (size_t i = 0; moved->blocks && i < moved->archetype->clusters.count; i++) {
    weft_cluster_block_give(world, moved->columns, moved->archetype->column_count,
                            moved->archetype->clusters.items[i]->capacity, moved->blocks[i]);
  }
  moved->blocks = NULL;
}

static void swap_archetype(weft_world *world, weft_moved_archetype *moved) {
  weft_archetype *archetype = moved->archetype;
  for (uint32_t i = 0; i < archetype->column_count; i++) {
    weft_column old = archetype->columns[i];
    archetype->columns[i] = moved->columns[i];
    moved->columns[i] = old;
  }
  for (size_t i = 0; i < archetype->clusters.count; i++) {
    weft_cluster *cluster = archetype->clusters.items[i];
    void *old = weft_cluster_entities(cluster);
    weft_cluster_block_divide(archetype->columns, archetype->column_count, cluster->capacity,
                              moved->blocks[i], cluster->columns);
    moved->blocks[i] = old;
    weft_note_arrival(world, cluster);
  }
  /* Now, since a new grid is about to change the clusters. */
  release_blocks(world, moved);
}

static void swap_data(weft_world *world, weft_moved_data *moved) {
  weft_declaration *known = &world->types.items[moved->type];
  char *old = known->data;
  known->data = moved->data;
  moved->data = old;
  if (known->kind == WEFT_KIND_EVENT) {
    known->first += known->length - moved->length;
    known->offset = 0;
    known->room = moved->length;
  }
  known->length = moved->length;
}

void weft_migration_apply(weft_world *world, weft_migration *migration) {
  for (size_t i = 0; i < migration->archetypes.count; i++) {
    swap_archetype(world, &migration->archetypes.items[i]);
  }
  for (size_t i = 0; i < migration->data.count; i++) {
    swap_data(world, &migration->data.items[i]);
  }
  for (size_t i = 1; i < world->types.count; i++) {
    weft_declaration *known = &world->types.items[i];
    if (known->is_staged) {
      weft_form old = known->form;
      known->form = known->staged;
      known->staged = old;
      known->size = known->form.layout ? known->form.layout->size : 0;
      known->has_refs = weft_layout_has_refs(known->form.layout);
      known->pinned |= known->staged_pin;
    }
  }
  weft_unstage(world);
  if (migration->grid.pages) {
    weft_grid_install(world, &migration->grid);
  }
}

void weft_migration_destroy(weft_world *world, weft_migration *migration) {
  for (size_t i = 0; i < migration->archetypes.count; i++) {
    release_blocks(world, &migration->archetypes.items[i]);
  }
  for (size_t i = 0; i < migration->data.count; i++) {
    weft_release_aligned(&world->memory, migration->data.items[i].data);
  }
  WEFT_RELEASE_ARRAY(&world->memory, migration->archetypes);
  WEFT_RELEASE_ARRAY(&world->memory, migration->data);
  weft_arena_release(&world->memory, &migration->arena);
  weft_grid_destroy(world, &migration->grid);
}

void weft_unstage(weft_world *world) {
  for (size_t i = 1; i < world->types.count; i++) {
    weft_declaration *known = &world->types.items[i];
    weft_form_destroy(world, &known->staged);
    known->is_staged = known->staged_pin = false;
  }
  world->staged_grid = (weft_grid_desc){0};
  world->mode = WEFT_MODE_FREE;
}
