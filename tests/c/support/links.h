/* Shorthand for relations and prefabs in the fixture's world. */
#ifndef WEFT_TEST_LINKS_H
#define WEFT_TEST_LINKS_H

#include "support/fixture.h"

#define RELATION(...) declare_relation(ASSERT_SITE, &(weft_relation_desc){.name = __VA_ARGS__})
#define PREFAB(...) declare_prefab(ASSERT_SITE, &(weft_prefab_desc){.name = __VA_ARGS__})
#define WITH_VALUES(...)                                                                           \
  .values = ARRAY(weft_value, __VA_ARGS__), .value_count = COUNT_OF(ARRAY(weft_value, __VA_ARGS__))
#define WITH_CHILDREN(...)                                                                         \
  .children = ARRAY(weft_type, __VA_ARGS__), .child_count = COUNT_OF(ARRAY(weft_type, __VA_ARGS__))
#define LINK(source, relation, target)                                                             \
  assert_ok(weft_entity_link(world, source, &DEFAULT(relation), target))
#define UP(component, along)                                                                       \
  ((weft_term){.type = (component), .access = WEFT_UP, .relation = (uint16_t)(along)})

weft_type declare_relation(check_site site, const weft_relation_desc *desc);
weft_type declare_prefab(check_site site, const weft_prefab_desc *desc);
weft_type disabled_tag(void);
/* A new entity with that many points. */
weft_entity child_of(weft_entity parent, int32_t points);
/* Each notes the points of those entities, in order. */
void note_children(weft_entity parent);
void note_targets(weft_entity entity, weft_type relation);
void note_sources(weft_entity target, weft_type relation);
/* An observer's body, which notes the points of its entity. */
int note_observed(weft_context *context);

#endif
