#include "support/links.h"

#include "support/text.h"

weft_type declare_relation(check_site site, const weft_relation_desc *desc) {
  weft_type type = 0;
  check_status(site, weft_relation_declare(world, desc, &type), WEFT_OK, NULL);
  return type;
}

weft_type declare_prefab(check_site site, const weft_prefab_desc *desc) {
  weft_type type = 0;
  check_status(site, weft_prefab_declare(world, desc, &type), WEFT_OK, NULL);
  return type;
}

weft_type disabled_tag(void) {
  weft_type tag = 0;
  assert_ok(weft_disabled_tag(world, &tag));
  return tag;
}

weft_entity child_of(weft_entity parent, int32_t points) {
  weft_entity child = SPAWN(POINTS(points));
  assert_ok(weft_entity_set_parent(world, child, parent));
  return child;
}

void note_children(weft_entity parent) {
  for (weft_entity child = weft_entity_next_child(world, parent, 0); child != 0;
       child = weft_entity_next_child(world, parent, child)) {
    expect(weft_entity_parent(world, child) == parent);
    note("%d", points_of(child));
  }
}

void note_targets(weft_entity entity, weft_type relation) {
  for (weft_entity at = 0; weft_entity_targets(world, entity, relation, at, &at, 1) > 0;) {
    note("%d", points_of(at));
  }
}

void note_sources(weft_entity target, weft_type relation) {
  for (weft_entity at = 0; weft_entity_sources(world, target, relation, at, &at, 1) > 0;) {
    note("%d", points_of(at));
  }
}

int note_observed(weft_context *context) {
  note("%d", points_of(context->batch.entities[0]));
  return 0;
}
