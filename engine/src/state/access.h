/* Who may use a world at this moment, and the handles that the world frees for its users. */
#ifndef WEFT_STATE_ACCESS_H
#define WEFT_STATE_ACCESS_H

#include "state/world.h"

void weft_owned_add(weft_world *world, weft_owned *owned, void (*destroy)(weft_owned *));
void weft_owned_destroy(weft_owned *owned);

/* Explains why the world is missing, another thread's or not free. */
WEFT_COLD weft_status weft_refuse(const weft_world *world);

static inline bool weft_is_owner(const weft_world *world) {
  return WEFT_LIKELY(world) && WEFT_LIKELY(weft_owner_is_caller(&world->access.owner));
}

static inline weft_status weft_require_owner(const weft_world *world) {
  if (WEFT_LIKELY(weft_is_owner(world))) {
    return WEFT_OK;
  }
  (void)weft_refuse(world);
  return world ? WEFT_ERROR_THREAD : WEFT_ERROR_ARGUMENT;
}

static inline bool weft_is_released(const weft_world *world) {
  return world && atomic_load_explicit(&world->access.released, memory_order_acquire);
}

/* For calls that write nothing at all, not even a cache. */
static inline weft_status weft_require_reader(const weft_world *world) {
  return WEFT_LIKELY(weft_is_owner(world)) || weft_is_released(world) ? WEFT_OK
                                                                      : weft_require_owner(world);
}

/* For reading calls that keep caches or counts. The readers of a released world take turns at
 * those, and each passes for the owner during its turn. It returns NULL if no turn began. */
weft_world *weft_wait_for_turn(weft_world *world);
static inline weft_world *weft_take_turn(weft_world *world) {
  return WEFT_UNLIKELY(weft_is_released(world)) ? weft_wait_for_turn(world) : NULL;
}

/* Takes what weft_take_turn gave, and passes the status on. */
static inline weft_status weft_end_turn(weft_world *turn, weft_status status) {
  if (WEFT_UNLIKELY(turn != NULL)) {
    atomic_store_explicit(&turn->access.owner.id, 0, memory_order_release);
  }
  return status;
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
