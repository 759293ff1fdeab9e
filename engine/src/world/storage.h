/* Setting up and freeing all of a world that lies below its runtime. */
#ifndef WEFT_WORLD_STORAGE_H
#define WEFT_WORLD_STORAGE_H

#include "state/world.h"

/* The world is zeroed, but for `memory`. After a failure it must still be destroyed. */
weft_status weft_storage_init(weft_world *world, uint64_t seed);
void weft_storage_destroy(weft_world *world);

#endif
