/* A hash of all that decides later ticks, for tests. weft_world_hash covers only what a game can
 * read.
 *
 * It takes in no address, thread count or time, and names systems by their schedule's place and
 * their own name. So it is equal for any two worlds that have the same program and will go on
 * alike because their state is the same. Like weft_world_hash it skips padding and the values of
 * objects. */
#ifndef WEFT_WORLD_DEEP_HASH_H
#define WEFT_WORLD_DEEP_HASH_H

#include "weft/base.h"

/* The world must be idle, and not staging. */
weft_status weft_world_deep_hash(weft_world *world, uint64_t *hash);

/* The part that both hashes have alike: all that can affect a result there can also be read. */
uint64_t weft_hash_links_and_names(const weft_world *world, uint64_t hash);

#endif
