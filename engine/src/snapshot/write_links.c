/* Writing the links and the names of a save. */
#include "snapshot/output.h"

/* Goes through the links by the index at one end, and then in link order. The sources' side has
 * the fields. */
static void put_lists(weft_output *out, const weft_saved_type *relation, weft_end end) {
  const weft_links *links = relation->links;
  for (uint32_t index = 1; index < weft_links_index_limit(links); index++) {
    const weft_link_list *list = weft_links_list(links, index, end);
    for (uint32_t place = list->first; place < list->stop; place++) {
      weft_entity other = links->cells.items[list->block + place];
      if (!other) {
        continue;
      }
      weft_put_bytes(out, (const uint32_t[]){index, weft_entity_index(other)},
                     2 * sizeof(uint32_t));
      if (relation->layout && end == WEFT_SOURCE) {
        uint32_t record = weft_links_between(links, index, end, other);
        weft_put_values(out, relation->layout, weft_link_fields(links, relation->layout, record),
                        1);
      }
    }
  }
}

void weft_encode_links(weft_output *out, const weft_saved_state *saved) {
  for (weft_type type = 1; type < saved->types.count; type++) {
    const weft_saved_type *relation = &saved->types.items[type];
    if (relation->links && relation->links->totals.count > 0) {
      weft_put_u32(out, type);
      weft_put_u32(out, relation->links->totals.count);
      put_lists(out, relation, WEFT_SOURCE);
      put_lists(out, relation, WEFT_TARGET);
    }
  }
}

void weft_encode_names(weft_output *out, const weft_saved_state *saved) {
  for (size_t index = 1; index < saved->names.records.count; index++) {
    const char *name = weft_names_get(&saved->names, index);
    if (name) {
      weft_put_u32(out, index);
      weft_put_name(out, name);
    }
  }
}
