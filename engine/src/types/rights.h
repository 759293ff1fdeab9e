/* Declared access: which types a system or a for_each may read and write. */
#ifndef WEFT_TYPES_RIGHTS_H
#define WEFT_TYPES_RIGHTS_H

#include "types/types.h"

static inline unsigned weft_rights_on(const weft_rights *rights, weft_type type) {
  return type < rights->limit ? rights->by_type[type] : 0;
}

/* Explains the missing right, and how to declare it. */
WEFT_COLD weft_status weft_refuse_access(const weft_world *world, const weft_rights *rights,
                                         weft_type type, unsigned right);

/* For the owner thread's use of a valid type while the world is not free. */
weft_status weft_require_right(const weft_world *world, weft_type type, unsigned right);

static inline weft_status weft_require_reading(const weft_world *world, weft_type type) {
  return WEFT_LIKELY(world->access.mode == WEFT_MODE_FREE)
             ? WEFT_OK
             : weft_require_right(world, type, WEFT_MAY_READ);
}

/* Adds to a table of rights, which has room for the type. */
void weft_rights_grant(const weft_world *world, weft_rights *rights, weft_type type, unsigned bits);

#endif
