/* Comparing the links and the name of one entity. */
#include "snapshot/diff.h"

static weft_entity next_target(const weft_saved_type *relation, uint32_t index,
                               weft_entity previous) {
  return relation->links ? weft_links_next(relation->links, index, WEFT_SOURCE, previous) : 0;
}

static weft_typed_value fields_of(const weft_saved_type *relation, uint32_t index,
                                  weft_entity target) {
  uint32_t record = weft_links_between(relation->links, index, WEFT_SOURCE, target);
  return (weft_typed_value){
      relation->layout,
      relation->layout ? weft_link_fields(relation->links, relation->layout, record) : NULL};
}

void weft_compare_links(weft_comparison *comparison, const weft_saved_type *before,
                        const weft_saved_type *after) {
  weft_entity entity = comparison->at.entity;
  uint32_t index = weft_entity_index(entity);
  weft_entity old = next_target(before, index, 0);
  weft_entity target = next_target(after, index, 0);
  for (comparison->at.index = 0; (old || target) && !comparison->stopped; comparison->at.index++) {
    weft_compare_refs(comparison, "target", old, target);
    if (old == target) {
      uint32_t other = weft_entity_index(target);
      weft_compare_values(comparison, fields_of(before, index, old), fields_of(after, index, old));
      weft_compare_refs(comparison, "sibling",
                        weft_links_previous(before->links, other, WEFT_TARGET, entity),
                        weft_links_previous(after->links, other, WEFT_TARGET, entity));
    }
    old = old ? next_target(before, index, old) : 0;
    target = target ? next_target(after, index, target) : 0;
  }
  comparison->at.index = -1;
}

static weft_difference_side side_of(const char *name) {
  return (weft_difference_side){name, name ? (uint32_t)strlen(name) : 0, WEFT_CHAR};
}

void weft_compare_names(weft_comparison *comparison, const char *before, const char *after) {
  if (strcmp(before ? before : "", after ? after : "") != 0) {
    weft_report_difference(comparison, WEFT_DIFFERENT_NAME, "name", side_of(before),
                           side_of(after));
  }
}
