#include "types/rights.h"

weft_status weft_refuse_access(const weft_world *world, const weft_rights *rights, weft_type type,
                               unsigned right) {
  const char *name = weft_name_of(world, type);
  weft_kind kind = world->state.types.items[type].kind;
  if (right == WEFT_MAY_READ) {
    return WEFT_FAIL(WEFT_ERROR_ACCESS,
                     "%s reads %s, which it did not declare; add %s to its reads", rights->title,
                     name, name);
  }
  bool as_term = rights->scripted && kind == WEFT_KIND_COMPONENT;
  return WEFT_FAIL(WEFT_ERROR_ACCESS, "%s %s %s, which it %s; add %s to its writes%s%s%s",
                   rights->title, kind == WEFT_KIND_EVENT ? "emits" : "writes", name,
                   weft_rights_on(rights, type) ? "only reads" : "did not declare", name,
                   as_term ? ", or use weft.mut(" : "", as_term ? name : "",
                   as_term ? ") in its query" : "");
}

weft_status weft_require_right(const weft_world *world, weft_type type, unsigned right) {
  if (world->access.mode == WEFT_MODE_STAGING) {
    bool readable = right == WEFT_MAY_READ && !weft_layout_will_change(world, type);
    return readable ? WEFT_OK : weft_refuse(world);
  }
  if (!world->access.rights) {
    return weft_refuse(world);
  }
  return weft_rights_on(world->access.rights, type) & right
             ? WEFT_OK
             : weft_refuse_access(world, world->access.rights, type, right);
}

void weft_rights_grant(const weft_world *world, weft_rights *rights, weft_type type,
                       unsigned bits) {
  /* Whoever emits an event does not thereby read it. */
  bool reads_too =
      (bits & WEFT_MAY_WRITE) && world->state.types.items[type].kind != WEFT_KIND_EVENT;
  rights->by_type[type] |= (uint8_t)(bits | (reads_too ? WEFT_MAY_READ : 0));
}
