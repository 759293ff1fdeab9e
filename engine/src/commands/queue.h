/* The world's own queue of commands. It holds the structural changes that are made inside an
 * iteration or an observer, while rows must not move. */
#ifndef WEFT_COMMANDS_QUEUE_H
#define WEFT_COMMANDS_QUEUE_H

#include "commands/command.h"

/* Queues a change until the outermost iteration or observer ends. */
weft_status weft_queue_command(weft_world *world, weft_command command, const weft_value *values);
weft_status weft_queue_spawn(weft_world *world, const weft_value *values, uint32_t count,
                             weft_entity *entity);

/* Drops the queued changes from that offset on. */
void weft_queue_truncate(weft_world *world, size_t offset);
weft_status weft_drain(weft_world *world, weft_status status);

static inline bool weft_has_queued_command(const weft_world *world, weft_entity entity) {
  uint32_t index = weft_entity_index(entity);
  return index / 64 < world->scratch.awaited.count &&
         (world->scratch.awaited.items[index / 64] >> index % 64 & 1);
}

/* Ends a public call that gave `status`: applies what waits, and reports what failed meanwhile. */
static inline weft_status weft_settle(weft_world *world, weft_status status) {
  bool waiting = world->scratch.deferred.count > 0 || world->scratch.late_status != WEFT_OK;
  return WEFT_UNLIKELY(waiting) && world->access.deferring == 0 ? weft_drain(world, status)
                                                                : status;
}

#endif
