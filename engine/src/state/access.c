#include "state/access.h"

void weft_owned_add(weft_world *world, weft_owned *owned, void (*destroy)(weft_owned *)) {
  uint64_t stage = world->access.mode == WEFT_MODE_STAGING ? world->staging.number : 0;
  *owned = (weft_owned){world->owned, &world->owned, world, destroy, stage};
  if (owned->next) {
    owned->next->link = &owned->next;
  }
  world->owned = owned;
}

void weft_owned_destroy(weft_owned *owned) {
  *owned->link = owned->next;
  if (owned->next) {
    owned->next->link = owned->link;
  }
  owned->destroy(owned);
}

weft_status weft_refuse(const weft_world *world) {
  if (!world) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the world is NULL");
  }
  if (weft_is_released(world)) {
    return WEFT_FAIL(WEFT_ERROR_THREAD, "the world is released, so it can only be read; acquire it "
                                        "to become its owner thread");
  }
  if (!weft_is_owner(world)) {
    return WEFT_FAIL(WEFT_ERROR_THREAD, "only the world's owner thread, which created or acquired "
                                        "it, may make this call; a body on another thread uses its "
                                        "context");
  }
  if (world->access.mode == WEFT_MODE_STAGING) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "loading only stages declarations, so the world's data is "
                                       "out of reach here; move this into a startup system");
  }
  return WEFT_FAIL(WEFT_ERROR_STATE,
                   "%s may not make this call on the world while other bodies can be running; use "
                   "its context, or make the system exclusive",
                   world->access.rights ? world->access.rights->title : "a body");
}

weft_status weft_require_idle(const weft_world *world, const char *action) {
  WEFT_TRY(weft_require_owner(world));
  if (world->access.running || world->access.deferring > 0) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "cannot %s %s", action,
                     world->access.running ? "during a run"
                                           : "inside a query iteration or an observer");
  }
  return WEFT_OK;
}
