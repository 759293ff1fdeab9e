/* A world without an owner: releasing it, reading it and acquiring it.
 *
 * While it is released, the owner's id is a lock: 0, or the thread whose turn it is. */
#include "state/access.h"

weft_world *weft_wait_for_turn(weft_world *world) {
  while (weft_is_released(world) && !weft_is_owner(world)) {
    uintptr_t nobody = 0;
    if (atomic_compare_exchange_strong(&world->access.owner.id, &nobody, weft_thread_id())) {
      if (weft_is_released(world)) {
        return world;
      }
      /* It was acquired meanwhile, by a thread that has since ended. */
      (void)weft_end_turn(world, WEFT_OK);
    }
    weft_thread_yield();
  }
  return NULL;
}

weft_status weft_world_release(weft_world *world) {
  WEFT_TRY(weft_require_idle(world, "release the world"));
  if (world->access.mode == WEFT_MODE_STAGING) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "cannot release the world while a load is under way");
  }
  weft_owner_release(&world->access.owner);
  atomic_store(&world->access.released, true);
  return weft_end_turn(world, WEFT_OK);
}

weft_status weft_world_acquire(weft_world *world) {
  if (!world) {
    return weft_refuse(world);
  }
  if (!weft_take_turn(world)) {
    return WEFT_FAIL(WEFT_ERROR_THREAD, "cannot acquire a world until its owner has released it");
  }
  if (world->access.open_iterators > 0) {
    return weft_end_turn(world, WEFT_FAIL(WEFT_ERROR_STATE, "cannot acquire the world while a "
                                                            "reader has an open iterator"));
  }
  if (!weft_owner_claim(&world->access.owner)) {
    return weft_end_turn(world,
                         WEFT_FAIL(WEFT_ERROR_PLATFORM, "the process is out of thread keys"));
  }
  atomic_store(&world->access.released, false);
  return WEFT_OK;
}
