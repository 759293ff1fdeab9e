/* The public calls on prefabs. A spawn of one becomes a plain spawn of whole values, which names
 * the prefab only for its children. */
#include "commands/queue.h"

weft_status weft_check_prefab(const weft_world *world, weft_type prefab, const weft_value *values,
                              uint32_t count) {
  WEFT_TRY(weft_require_kind(world, prefab, WEFT_KINDS_PREFAB));
  WEFT_TRY(weft_check_values(world, values, count));
  return count > 1 ? weft_check_distinct(world, values, count) : WEFT_OK;
}

static weft_status check_desc(const weft_world *world, const weft_prefab_desc *desc) {
  if (!desc || (!desc->children && desc->child_count > 0)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the descriptor of a prefab, or its children, are NULL");
  }
  WEFT_TRY(WEFT_CHECK_RESERVED(desc, "weft_prefab_desc"));
  WEFT_TRY(weft_check_name(desc->name, "prefab"));
  if (world->access.deferring > 0) {
    return WEFT_FAIL(WEFT_ERROR_STATE,
                     "cannot declare a prefab inside a query iteration or an observer");
  }
  WEFT_TRY(weft_check_values(world, desc->values, desc->value_count));
  for (uint32_t i = 0; i < desc->value_count; i++) {
    const weft_value *value = &desc->values[i];
    if (value->data && !value->mask && weft_has_hooks(&world->state.types.items[value->type])) {
      return WEFT_FAIL(WEFT_ERROR_ARGUMENT,
                       "%s has hooks, so a prefab can have only its members, under a mask; give a "
                       "whole value to the spawn",
                       weft_name_of(world, value->type));
    }
  }
  WEFT_TRY(weft_check_distinct(world, desc->values, desc->value_count));
  WEFT_TRY(desc->base ? weft_require_kind(world, desc->base, WEFT_KINDS_PREFAB) : WEFT_OK);
  for (uint32_t i = 0; i < desc->child_count; i++) {
    WEFT_TRY(weft_require_kind(world, desc->children[i], WEFT_KINDS_PREFAB));
  }
  return WEFT_OK;
}

weft_status weft_prefab_declare(weft_world *world, const weft_prefab_desc *desc,
                                weft_type *prefab) {
  WEFT_TRY(weft_require_declaring(world));
  WEFT_TRY(check_desc(world, desc));
  weft_form form = {.prefab = weft_prefab_create(world, desc)};
  weft_status status =
      form.prefab ? weft_prefab_survey(world, desc->name, form.prefab) : WEFT_NO_MEMORY();
  weft_type_desc type = {.name = desc->name, .kind = WEFT_KIND_PREFAB, .reloadable = true};
  return weft_declare_form(world, &type, &form, status, prefab);
}

static weft_status submit(weft_world *world, weft_type prefab, const weft_merged *values,
                          weft_entity *entity) {
  weft_command command = {.code = WEFT_COMMAND_SPAWN,
                          .value_count = (uint16_t)values->count,
                          .other = weft_prefab_if_parent(world, prefab)};
  return weft_command_offer(world, command, values->values, entity);
}

weft_status weft_prefab_submit(weft_world *world, weft_type prefab, const weft_value *values,
                               uint32_t count, weft_entity *entity) {
  WEFT_TRY(weft_prefab_resolve(world, prefab));
  const weft_merged *resolved = &weft_prefab_of(world, prefab)->resolved;
  if (count == 0) {
    return submit(world, prefab, resolved, entity);
  }
  weft_merged merged;
  WEFT_TRY(weft_values_lay_over(world, resolved, values, count, &merged));
  weft_status status = submit(world, prefab, &merged, entity);
  weft_merged_release(world, &merged);
  return status;
}

weft_status weft_prefab_spawn(weft_world *world, weft_type prefab, const weft_value *values,
                              uint32_t value_count, weft_entity *entity) {
  weft_entity unwanted;
  entity = entity ? entity : &unwanted;
  weft_entity made = *entity = 0;
  WEFT_TRY(weft_require_free(world));
  WEFT_TRY(weft_check_prefab(world, prefab, values, value_count));
  weft_status status = weft_prefab_submit(world, prefab, values, value_count, &made);
  *entity = made;
  return status;
}

weft_status weft_prefab_spawn_many(weft_world *world, uint32_t count, weft_type prefab,
                                   const weft_value *values, uint32_t value_count,
                                   weft_init_fn init, void *user) {
  WEFT_TRY(weft_require_free(world));
  WEFT_TRY(weft_check_prefab(world, prefab, values, value_count));
  WEFT_TRY(weft_prefab_resolve(world, prefab));
  const weft_prefab *recipe = weft_prefab_of(world, prefab);
  uint64_t total = (uint64_t)count * recipe->extent.entities;
  WEFT_TRY(weft_ids_reserve(world, (uint32_t)WEFT_MIN_OF(total, UINT32_MAX)));
  weft_merged merged;
  WEFT_TRY(weft_values_lay_over(world, &recipe->resolved, values, value_count, &merged));
  weft_status status = weft_spawn_many(world, count, weft_prefab_if_parent(world, prefab),
                                       merged.values, merged.count, init, user);
  weft_merged_release(world, &merged);
  return status;
}

weft_status weft_prefab_types(weft_world *world, weft_type prefab, weft_type *types,
                              uint32_t capacity, uint32_t *count) {
  WEFT_TRY(weft_require_free(world));
  WEFT_TRY(weft_require_kind(world, prefab, WEFT_KINDS_PREFAB));
  if (!count || (!types && capacity > 0)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_prefab_types needs a result");
  }
  WEFT_TRY(weft_prefab_resolve(world, prefab));
  const weft_merged *resolved = &weft_prefab_of(world, prefab)->resolved;
  for (uint32_t i = 0; i < WEFT_MIN_OF(capacity, resolved->count); i++) {
    types[i] = resolved->values[i].type;
  }
  *count = resolved->count;
  return WEFT_OK;
}
