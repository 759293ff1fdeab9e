/* Checking a system's `reduce` option, and laying out the private copies that its units get. */
#include "schedule/system.h"

const weft_reducer *weft_find_reducer(const weft_system *system, weft_type resource,
                                      uint32_t offset) {
  for (size_t i = 0; i < system->derived.reducers.count; i++) {
    const weft_reducer *reducer = &system->derived.reducers.items[i];
    if (reducer->resource == resource &&
        (offset == UINT32_MAX || reducer->field.offset == offset)) {
      return reducer;
    }
  }
  return NULL;
}

static weft_status add_reducer(weft_system *system, const weft_reduction *reduction) {
  weft_world *world = system->world;
  WEFT_TRY(weft_require_kind(world, reduction->resource, 1 << WEFT_KIND_RESOURCE));
  const char *name = weft_name_of(world, reduction->resource);
  const weft_layout *layout = weft_declared_form(world, reduction->resource)->layout;
  if (weft_require_plain(layout, "a resource in reduce") != WEFT_OK) {
    return WEFT_ERROR_BUILD;
  }
  weft_suggestion suggestion = {.wanted = reduction->field ? reduction->field : ""};
  const weft_field *field = weft_layout_field(layout, suggestion.wanted);
  if (!field) {
    for (uint32_t i = 0; i < layout->field_count; i++) {
      weft_suggest(&suggestion, layout->fields[i].name);
    }
    return WEFT_FAIL(WEFT_ERROR_BUILD, "reduce names the field \"%s\", which %s does not have%s",
                     suggestion.wanted, name, suggestion.text);
  }
  const char *flaw = !weft_scalar_is_number(field->scalar)       ? "is not a number"
                     : (unsigned)reduction->operation > WEFT_MAX ? "has an unknown operation"
                     : weft_find_reducer(system, reduction->resource, field->offset)
                         ? "is given twice"
                         : NULL;
  if (flaw) {
    return WEFT_FAIL(WEFT_ERROR_BUILD, "in reduce, %s.%s %s", name, field->name, flaw);
  }
  const weft_reducer *sibling = weft_find_reducer(system, reduction->resource, UINT32_MAX);
  weft_reducer reducer = {reduction->resource,
                          sibling ? sibling->copy_offset : (uint32_t)system->scratch.identity.count,
                          *field, reduction->operation};
  reducer.field.name = NULL; /* a reload may free the layout */
  size_t size = reducer.copy_offset + weft_align_up(layout->size, sizeof(uint64_t));
  return WEFT_EXTEND(&world->memory, system->scratch.identity, size) &&
                 WEFT_PUSH(&world->memory, system->derived.reducers, reducer)
             ? WEFT_OK
             : WEFT_NO_MEMORY();
}

weft_status weft_reductions_build(weft_system *system) {
  system->derived.reducers.count = system->scratch.identity.count = 0;
  for (uint32_t i = 0; i < system->desc.reduce.count; i++) {
    WEFT_TRY(add_reducer(system, &system->desc.reduce.items[i]));
  }
  return WEFT_OK;
}
