#include "types/rights.h"

#include <stdio.h>

/* `term` is the caller's text, so it is never used as a format. */
static void advise_term(char *advice, size_t size, const char *term, const char *name) {
  const char *mark = strstr(term, "%s");
  size_t length = mark ? (size_t)(mark - term) : strlen(term);
  (void)snprintf(advice, size, ", or use %.*s%s%s in its query", (int)WEFT_MIN_OF(length, size),
                 term, mark ? name : "", mark ? mark + 2 : "");
}

weft_status weft_refuse_access(const weft_world *world, const weft_rights *rights, weft_type type,
                               unsigned right) {
  const char *name = weft_name_of(world, type);
  weft_kind kind = world->state.types.items[type].kind;
  if (right == WEFT_MAY_READ) {
    return WEFT_FAIL(WEFT_ERROR_ACCESS,
                     "%s reads %s, which it did not declare; add %s to its reads", rights->title,
                     name, name);
  }
  char advice[WEFT_MESSAGE_SIZE / 4] = "";
  if (rights->write_term && kind == WEFT_KIND_COMPONENT) {
    advise_term(advice, sizeof advice, rights->write_term, name);
  }
  return WEFT_FAIL(WEFT_ERROR_ACCESS, "%s %s %s, which it %s; add %s to its writes%s",
                   rights->title, kind == WEFT_KIND_EVENT ? "emits" : "writes", name,
                   weft_rights_on(rights, type) ? "only reads" : "did not declare", name, advice);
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
  WEFT_ASSERT(type < rights->limit);
  /* Whoever emits an event does not thereby read it. */
  bool reads_too =
      (bits & WEFT_MAY_WRITE) && world->state.types.items[type].kind != WEFT_KIND_EVENT;
  rights->by_type[type] |= (uint8_t)(bits | (reads_too ? WEFT_MAY_READ : 0));
}
