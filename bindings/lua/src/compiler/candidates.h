/* Listing the rows of a cluster that the lanes of a search may find. */
#ifndef WEFT_LUA_CANDIDATES_H
#define WEFT_LUA_CANDIDATES_H

#include "services.h"

/* One axis of a box, with room for rounding errors. `turn` is infinite unless the grid wraps. */
typedef struct weft_lua_span {
  double centre, half, turn;
} weft_lua_span;

/* All that is within `radius` of a box. */
typedef struct weft_lua_box {
  weft_lua_span across, down;
  double radius;
} weft_lua_box;

/* Adds to the site's list a weft_lua_candidate for each row of the walk's batch that is in the box,
 * and perhaps for others. False without memory, or for a kind of position that it does not know. */
bool weft_lua_add_candidates(weft_lua_site *site, const weft_lua_box *box, const weft_nearby *walk);

#endif
