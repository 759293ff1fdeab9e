/* Who may use a world at this moment, and the handles that the world frees for its users. */
#ifndef WEFT_STATE_ACCESS_H
#define WEFT_STATE_ACCESS_H

#include "state/world.h"

void weft_owned_add(weft_world *world, weft_owned *owned, void (*destroy)(weft_owned *));
void weft_owned_destroy(weft_owned *owned);

/* Explains why the world is missing, another thread's or not free. */
WEFT_COLD weft_status weft_refuse(const weft_world *world);

static inline bool weft_is_owner(const weft_world *world) {
  return world && weft_owner_is_caller(&world->access.owner);
}

static inline weft_status weft_require_owner(const weft_world *world) {
  if (WEFT_LIKELY(weft_is_owner(world))) {
    return WEFT_OK;
  }
  (void)weft_refuse(world);
  return world ? WEFT_ERROR_THREAD : WEFT_ERROR_ARGUMENT;
}

/* For calls that change data. */
static inline weft_status weft_require_free(const weft_world *world) {
  WEFT_TRY(weft_require_owner(world));
  return WEFT_LIKELY(world->access.mode == WEFT_MODE_FREE) ? WEFT_OK : weft_refuse(world);
}

/* For control calls: no run, iteration or observer is under way. `action` is for the message. */
weft_status weft_require_idle(const weft_world *world, const char *action);

/* For assertions: whether rows may be added, moved and removed now. */
static inline bool weft_rows_may_move(const weft_world *world) {
  return weft_is_owner(world) && world->access.mode == WEFT_MODE_FREE &&
         world->access.deferring == 0;
}

#endif
