#include "query/sorted.h"

#include "base/suggest.h"

#include <math.h>

typedef struct sort {
  weft_world *world;
  weft_query *query;
  weft_type type;
  size_t size;
  const weft_field *field;
} sort;

static weft_status find_field(sort *s, const char *name) {
  WEFT_TRY(weft_require_kind(s->world, s->type, 1 << WEFT_KIND_COMPONENT));
  WEFT_TRY(weft_require_reading(s->world, s->type));
  const weft_declaration *type = &s->world->state.types.items[s->type];
  s->size = type->derived.size;
  s->field = name ? weft_layout_field(type->form.layout, name) : NULL;
  if (!s->field) {
    weft_suggestion suggestion = {.wanted = name ? name : ""};
    for (uint32_t i = 0; i < type->form.layout->field_count; i++) {
      weft_suggest(&suggestion, type->form.layout->fields[i].name);
    }
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "%s has no field \"%s\" to sort by%s", type->name,
                     suggestion.wanted, suggestion.text);
  }
  if (s->field->rank > 0 || !weft_scalar_is_number(s->field->scalar)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                     "%s.%s is not a number, so matches cannot be sorted by it", type->name, name);
  }
  return WEFT_OK;
}

/* A word that orders as the field does. NaN, and an entity without the component, come last. */
static uint64_t key_of(const sort *s, const weft_cluster *cluster, uint32_t row) {
  const uint64_t sign = UINT64_C(1) << 63;
  const char *column = cluster->columns[weft_column_of(cluster->archetype, s->type)];
  if (!column) {
    return UINT64_MAX;
  }
  const char *value = column + row * s->size;
  uint64_t bits;
  if (s->field->scalar == WEFT_INT64 || s->field->scalar == WEFT_UINT64) {
    memcpy(&bits, value + s->field->offset, sizeof bits);
    return s->field->scalar == WEFT_INT64 ? bits ^ sign : bits;
  }
  double number = weft_grid_load(s->field, value) + 0.0; /* which turns -0 into 0 */
  memcpy(&bits, &number, sizeof bits);
  return isnan(number) ? UINT64_MAX : bits & sign ? ~bits : bits | sign;
}

static bool is_before(weft_ranked a, weft_ranked b) {
  return a.key != b.key ? a.key < b.key : a.entity < b.entity;
}

/* Merges `other` into the sorted start of `items`, which has room for both. */
static void merge(weft_ranked *items, size_t count, const weft_ranked *other, size_t other_count) {
  while (other_count > 0) {
    size_t last = count + other_count - 1;
    bool takes_own = count > 0 && is_before(other[other_count - 1], items[count - 1]);
    items[last] = takes_own ? items[--count] : other[--other_count];
  }
}

/* `spare` has room for half of them. */
static void merge_sort(weft_ranked *items, size_t count, weft_ranked *spare) {
  for (size_t width = 1; width < count; width *= 2) {
    for (size_t first = 0; first + width < count; first += 2 * width) {
      size_t right = WEFT_MIN_OF(width, count - first - width);
      memcpy(spare, items + first + width, right * sizeof *items);
      merge(items + first, width, spare, right);
    }
  }
}

/* Drops the entities that no longer match, and reads the others' keys. */
static void refresh_keys(const sort *s, weft_ranking *ranking) {
  weft_matcher matcher = {0};
  size_t kept = 0;
  for (size_t i = 0; i < ranking->count; i++) {
    weft_entity entity = ranking->items[i].entity;
    const weft_slot *slot = weft_locate(s->world, entity);
    const weft_cluster *cluster = slot ? s->world->state.clusters.items[slot->cluster] : NULL;
    if (cluster && weft_matcher_test(&matcher, s->query, cluster->archetype)) {
      ranking->items[kept++] = (weft_ranked){key_of(s, cluster, weft_slot_row(slot)), entity};
    }
  }
  ranking->count = kept;
}

/* `known` has a zeroed bit for each entity index. */
static void add_newcomers(const sort *s, weft_ranking *ranking, uint8_t *known) {
  for (size_t i = 0; i < ranking->count; i++) {
    uint32_t index = weft_entity_index(ranking->items[i].entity);
    known[index / 8] |= (uint8_t)(1U << index % 8);
  }
  for (size_t m = 0; m < s->query->matches.count; m++) {
    const weft_archetype *archetype = s->query->matches.items[m];
    for (size_t c = 0; c < archetype->clusters.count; c++) {
      const weft_cluster *cluster = archetype->clusters.items[c];
      for (uint32_t row = 0; row < cluster->count; row++) {
        weft_entity entity = weft_cluster_entities(cluster)[row];
        if (!(known[weft_entity_index(entity) / 8] >> weft_entity_index(entity) % 8 & 1)) {
          ranking->items[ranking->count++] = (weft_ranked){key_of(s, cluster, row), entity};
        }
      }
    }
  }
}

/* Of two neighbours in the wrong order, at least one has moved. Taking out both leaves a sorted
 * list, at the price of sorting at most twice as many as have moved. */
static void restore_order(weft_ranked *items, size_t count) {
  weft_ranked *strays = items + count;
  size_t kept = 0, stray_count = 0;
  for (size_t i = 0; i < count; i++) {
    if (kept > 0 && is_before(items[i], items[kept - 1])) {
      strays[stray_count++] = items[--kept];
      strays[stray_count++] = items[i];
    } else {
      items[kept++] = items[i];
    }
  }
  merge_sort(strays, stray_count, items + kept);
  merge(items, kept, strays, stray_count);
}

weft_status weft_rank_matches(weft_query *query, weft_type type, const char *field,
                              weft_ranking *ranking) {
  sort s = {.world = query->owned.world, .query = query, .type = type};
  uint32_t count;
  WEFT_TRY(find_field(&s, field));
  WEFT_TRY(weft_query_count(query, &count));
  /* Behind the list there is room for as many again, or for the bits of add_newcomers. */
  size_t bytes = s.world->state.slots.count / 8 + 1;
  size_t room = count + WEFT_MAX_OF((size_t)count, bytes / sizeof(weft_ranked) + 1);
  if (!WEFT_RESERVE(&s.world->memory, *ranking, room)) {
    return WEFT_NO_MEMORY();
  }
  refresh_keys(&s, ranking);
  if (ranking->count < count) {
    add_newcomers(&s, ranking, memset(ranking->items + count, 0, bytes));
  }
  restore_order(ranking->items, count);
  return WEFT_OK;
}
