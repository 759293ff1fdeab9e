/* The invariant checker. The invariants are listed in state/entities.h. */
#include "space/grid.h"
#include "storage/relations.h"

#define CHECK(condition)                                                                           \
  WEFT_TRY((condition) ? WEFT_OK                                                                   \
                       : WEFT_FAIL(WEFT_ERROR_STATE, "an invariant is broken: %s", #condition))

static weft_status verify_rows(const weft_world *world, const weft_cluster *cluster) {
  weft_type position = world->state.grid.desc.position;
  for (uint32_t row = 0; row < cluster->count; row++) {
    const weft_slot *slot = weft_locate(world, weft_cluster_entities(cluster)[row]);
    CHECK(slot && slot->cluster == cluster->index && weft_slot_row(slot) == row);
    if (cluster->archetype->gridded && !world->state.moved.items[cluster->index]) {
      weft_place place = weft_place_of(world, weft_cluster_entities(cluster)[row], position);
      const char *value = weft_place_data(&place, world->state.types.items[position].derived.size);
      CHECK(weft_cell_of_value(&world->state.grid, value) == cluster->cell);
    }
  }
  return WEFT_OK;
}

static weft_status verify_cluster(weft_world *world, const weft_cluster *cluster) {
  const weft_archetype *archetype = cluster->archetype;
  CHECK(cluster->count > 0 || world->access.deferring > 0);
  CHECK(cluster->count <= cluster->capacity && cluster->capacity <= archetype->most_rows);
  CHECK(cluster->position < archetype->clusters.count);
  CHECK(archetype->clusters.items[cluster->position] == cluster);
  CHECK(archetype->gridded || cluster->cell == WEFT_NO_CELL);
  CHECK(!world->state.moved.items[cluster->index] ||
        (archetype->gridded && weft_needs_rebin(world)));
  size_t row_size = 0;
  for (uint32_t i = 0; i < archetype->column_count; i++) {
    row_size += archetype->columns[i].size;
    uintptr_t address = (uintptr_t)cluster->columns[WEFT_COLUMN_DATA + i];
    CHECK(address % WEFT_CACHE_LINE == 0 && address % archetype->columns[i].alignment == 0);
    CHECK(archetype->columns[i].size ==
          world->state.types.items[archetype->columns[i].type].derived.size);
    const weft_declaration *type = &world->state.types.items[archetype->columns[i].type];
    CHECK(archetype->managed || !type->derived.managed);
    CHECK(weft_heap_is_sound(world, type->form.layout, cluster->columns[WEFT_COLUMN_DATA + i],
                             cluster->count));
  }
  CHECK(row_size == archetype->row_size);
  return verify_rows(world, cluster);
}

/* Walks the ring if the cluster is its head, and adds its length to `linked`. */
static weft_status verify_ring(const weft_world *world, const weft_cluster *first, size_t *linked) {
  uint32_t head = first->cell == WEFT_NO_CELL ? first->archetype->ring
                                              : weft_cell_ring(&world->state.grid, first->cell);
  bool saw_full = false;
  for (uint32_t index = head == first->index ? head : 0; index;
       index = weft_ring_next(world, head, index)) {
    const weft_cluster *cluster = world->state.clusters.items[index];
    CHECK(cluster && cluster->cell == first->cell && ++*linked < world->state.clusters.count);
    CHECK(cluster->cell != WEFT_NO_CELL || cluster->archetype == first->archetype);
    CHECK(world->state.links.items[world->state.links.items[index].next].previous == index);
    CHECK(!saw_full || weft_cluster_is_full(cluster));
    saw_full = weft_cluster_is_full(cluster);
  }
  return WEFT_OK;
}

static weft_status verify_clusters(weft_world *world) {
  size_t clusters = 0;
  size_t linked = 0;
  size_t rows = 0;
  for (size_t index = 1; index < world->state.clusters.count; index++) {
    const weft_cluster *cluster = world->state.clusters.items[index];
    if (cluster) {
      CHECK(cluster->index == index);
      WEFT_TRY(verify_cluster(world, cluster));
      WEFT_TRY(verify_ring(world, cluster, &linked));
      clusters++;
      rows += cluster->count;
    }
  }
  size_t listed = 0;
  for (size_t i = 0; i < world->state.archetypes.count; i++) {
    listed += world->state.archetypes.items[i]->clusters.count;
  }
  CHECK(linked == clusters && listed == clusters && rows == world->state.entity_count);
  return WEFT_OK;
}

static weft_status verify_slots(const weft_world *world) {
  size_t alive = 0;
  size_t unused = 0;
  for (size_t index = 1; index < world->state.slots.count; index++) {
    uint32_t state = world->state.slots.items[index].cluster;
    CHECK(state != WEFT_SLOT_RESERVED || world->access.deferring > 0);
    alive += state < WEFT_SLOT_FREE;
    unused += state >= WEFT_SLOT_FREE && state < WEFT_SLOT_RETIRED;
  }
  size_t listed = 0;
  for (uint32_t index = world->state.free_slot; index && listed <= unused; listed++) {
    CHECK(index < world->state.slots.count);
    index = world->state.slots.items[index].cluster & ~WEFT_SLOT_FREE;
  }
  CHECK(alive == world->state.entity_count && listed == unused &&
        unused == world->state.free_slots);
  return WEFT_OK;
}

static weft_status verify_families(const weft_world *world) {
  const weft_family *families = world->state.families.items;
  for (uint32_t index = 1; index < world->state.families.count; index++) {
    const weft_family *family = &families[index];
    CHECK(!(family->parent || family->first_child) ||
          world->state.slots.items[index].cluster < WEFT_SLOT_FREE);
    CHECK(!family->first_child || families[family->first_child].parent == index);
    CHECK(!family->parent || families[family->parent].first_child);
    CHECK(!family->parent || families[family->next].previous == index);
    CHECK(!family->parent || families[family->next].parent == family->parent);
  }
  return WEFT_OK;
}

/* Adds its length to `*total`. */
static weft_status verify_list(const weft_world *world, const weft_links *links, uint32_t index,
                               weft_end end, size_t *total) {
  const weft_link_list *list = weft_links_list(links, index, end);
  uint32_t count = 0;
  CHECK(list->count == 0 || (index < world->state.slots.count &&
                             world->state.slots.items[index].cluster < WEFT_SLOT_FREE));
  CHECK(list->count == 0 || (list->stop <= UINT32_C(1) << list->size_class &&
                             links->cells.items[list->block + list->first]));
  for (uint32_t place = list->first; place < list->stop; place++) {
    weft_entity other = links->cells.items[list->block + place];
    uint32_t record = other ? weft_links_between(links, index, end, other) : 0;
    CHECK(!other || (weft_locate(world, other) && record &&
                     links->records.items[record].places[end] == place));
    count += other != 0;
  }
  CHECK(count == list->count);
  *total += count;
  return WEFT_OK;
}

static weft_status verify_links(const weft_world *world, const weft_links *links) {
  size_t totals[2] = {0};
  size_t sources = 0;
  for (uint32_t index = 1; index < links->pages.count * WEFT_LINK_PAGE; index++) {
    WEFT_TRY(verify_list(world, links, index, WEFT_SOURCE, &totals[WEFT_SOURCE]));
    WEFT_TRY(verify_list(world, links, index, WEFT_TARGET, &totals[WEFT_TARGET]));
    bool is_source = weft_links_list(links, index, WEFT_SOURCE)->count > 0;
    CHECK(!is_source || weft_entity_has(world, weft_entity_at(world, index), links->type));
    sources += is_source;
  }
  CHECK(totals[WEFT_SOURCE] == links->totals.count && totals[WEFT_TARGET] == links->totals.count);
  size_t holders = 0;
  for (size_t index = 1; index < world->state.clusters.count; index++) {
    const weft_cluster *cluster = world->state.clusters.items[index];
    holders += cluster && weft_column_of(cluster->archetype, links->type) ? cluster->count : 0;
  }
  CHECK(sources == links->totals.source_count && (holders == sources || world->access.deferring));
  return weft_check_links_fit(weft_name_of(world, links->type), links,
                              &world->state.types.items[links->type].form);
}

static weft_status verify_names(const weft_world *world) {
  const weft_entity_names *names = &world->state.names;
  size_t count = 0;
  for (uint32_t index = 1; index < names->records.count; index++) {
    const char *name = weft_names_get(names, index);
    CHECK(!name || (weft_entity_exists(world, weft_entity_at(world, index)) &&
                    weft_names_find(names, name) == index));
    count += name != NULL;
  }
  CHECK(count == names->totals.count);
  return WEFT_OK;
}

weft_status weft_world_verify(weft_world *world) {
  WEFT_TRY(weft_require_free(world));
  CHECK(world->scratch.deferred.count == 0 || world->access.deferring > 0);
  for (size_t i = 1; i < world->state.types.count; i++) {
    const weft_declaration *type = &world->state.types.items[i];
    CHECK(type->kind != WEFT_KIND_EVENT ||
          (type->state.length <= type->form.extent &&
           type->state.offset + type->state.length <= type->state.room));
    CHECK(type->state.length == 0 ||
          weft_heap_is_sound(world, type->form.layout,
                             type->state.data + (size_t)type->state.offset * type->derived.size,
                             type->state.length));
  }
  WEFT_TRY(verify_slots(world));
  WEFT_TRY(verify_clusters(world));
  for (size_t i = 0; i < world->state.relations.count; i++) {
    WEFT_TRY(verify_links(world, world->state.relations.items[i]));
  }
  WEFT_TRY(verify_names(world));
  return verify_families(world);
}
