/* Decoding the links and the names of a save. */
#include "snapshot/input.h"

enum { SMALLEST_LINK = 16 }; /* in bytes */

static uint32_t get_end(weft_input *in) {
  return weft_get_living_index(in, "an end of a link is not alive");
}

static bool has_type(const weft_saved_state *saved, uint32_t archetype, weft_type type) {
  weft_slice types = saved->archetypes.items[archetype].types;
  return weft_saved_search(saved, types, type) < types.count;
}

static void get_link(weft_input *in, weft_type type) {
  weft_snapshot *snapshot = in->decoder->snapshot;
  const weft_saved_state *saved = &snapshot->state;
  const weft_layout *layout = saved->types.items[type].layout;
  weft_links *links = saved->types.items[type].links;
  uint32_t source = get_end(in);
  uint32_t target = get_end(in);
  const char *fields = layout ? weft_get_values(in, layout, 1) : NULL;
  if (!weft_input_ok(in) ||
      !weft_expect(in, !weft_links_find(links, source, target), "a link is repeated") ||
      !weft_expect(in,
                   has_type(saved,
                            saved->clusters.items[saved->slots.items[source].cluster].archetype,
                            type),
                   "the source of a link lacks its relation") ||
      !weft_expect_memory(in,
                          weft_links_reserve(snapshot->memory, links, layout, source, target))) {
    return;
  }
  uint32_t record = weft_links_add(links, weft_saved_entity_at(saved, source),
                                   weft_saved_entity_at(saved, target));
  if (fields) {
    memcpy(weft_link_fields(links, layout, record), fields, layout->size);
  }
}

/* Each target's sources come together and in their order, which is written over its list. A list
 * that was only added to has no hole. */
static void get_order_of_sources(weft_input *in, weft_links *links) {
  const weft_saved_state *saved = &in->decoder->snapshot->state;
  if (!links->records.items) {
    return;
  }
  for (size_t record = 1; record < links->records.count; record++) {
    links->records.items[record].places[WEFT_TARGET] = UINT32_MAX;
  }
  uint32_t last = 0;
  for (uint32_t i = 0, place = 0; i < links->totals.count; i++, place++) {
    uint32_t target = get_end(in);
    uint32_t source = get_end(in);
    weft_link *link = &links->records.items[weft_links_find(links, source, target)];
    if (!weft_expect(in, target >= last && link->places[WEFT_TARGET] == UINT32_MAX,
                     "the sources of a target are out of order, or not those of its links")) {
      return;
    }
    place = target == last ? place : 0;
    last = target;
    link->places[WEFT_TARGET] = place;
    links->cells.items[weft_links_list(links, target, WEFT_TARGET)->block + place] =
        weft_saved_entity_at(saved, source);
  }
}

static void get_relation(weft_input *in) {
  weft_snapshot *snapshot = in->decoder->snapshot;
  weft_type type = weft_get_type(in, WEFT_KINDS_RELATION);
  uint32_t count = weft_get_count(in, SMALLEST_LINK);
  weft_saved_type *relation = &snapshot->state.types.items[type];
  if (!weft_expect(in, !relation->links && count <= WEFT_MAX_LINKS,
                   "a relation is repeated, or has too many links")) {
    return;
  }
  relation->links = weft_allocate_zeroed(snapshot->memory, sizeof *relation->links);
  for (uint32_t i = 0; weft_expect_memory(in, relation->links != NULL) && i < count; i++) {
    get_link(in, type);
  }
  if (relation->links && weft_input_ok(in)) {
    get_order_of_sources(in, relation->links);
    weft_expect(in,
                (relation->extent & WEFT_RELATION_MANY) || !weft_links_are_many(relation->links),
                "an entity has several targets of a relation that allows one");
  }
}

/* Every source has its relation. So if the totals agree, no other entity has one. */
static size_t count_relations_held(const weft_saved_state *saved) {
  size_t held = 0;
  for (size_t a = 0; a < saved->archetypes.count; a++) {
    const weft_saved_archetype *archetype = &saved->archetypes.items[a];
    size_t relations = 0;
    for (size_t i = 0; i < archetype->types.count; i++) {
      weft_type type = saved->type_lists.items[archetype->types.first + i];
      relations += saved->types.items[type].kind == WEFT_KIND_RELATION;
    }
    for (size_t c = 0; c < archetype->clusters.count; c++) {
      held += relations *
              saved->clusters.items[saved->listed.items[archetype->clusters.first + c]].count;
    }
  }
  return held;
}

void weft_decode_links(weft_input *in) {
  const weft_saved_state *saved = &in->decoder->snapshot->state;
  size_t relations = 0;
  size_t sources = 0;
  for (size_t type = 1; type < saved->types.count; type++) {
    relations += saved->types.items[type].kind == WEFT_KIND_RELATION;
  }
  weft_expect(in, relations <= WEFT_MAX_RELATIONS, "it has too many relations");
  while (weft_input_has_more(in)) {
    get_relation(in);
  }
  for (size_t type = 1; type < saved->types.count; type++) {
    const weft_links *links = saved->types.items[type].links;
    sources += links ? links->totals.source_count : 0;
  }
  weft_expect(in, weft_input_ok(in) && sources == count_relations_held(saved),
              "an entity has a relation, but no link of it");
}

void weft_decode_names(weft_input *in) {
  weft_snapshot *snapshot = in->decoder->snapshot;
  weft_saved_state *saved = &snapshot->state;
  while (weft_input_has_more(in)) {
    uint32_t index = weft_get_living_index(in, "an entity with a name is not alive");
    weft_saved_name name;
    if (!weft_get_name(in, WEFT_MAX_ENTITY_NAME_LENGTH, &name)) {
      return;
    }
    const char *text = weft_saved_text(saved, name);
    if (weft_expect(in,
                    !weft_names_get(&saved->names, index) && !weft_names_find(&saved->names, text),
                    "an entity has two names, or two have one")) {
      weft_expect_memory(in, weft_names_set(snapshot->memory, &saved->names, index, text));
    }
    saved->text.count = name;
  }
}
