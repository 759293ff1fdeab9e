/* What the kernels' C files share. */
#ifndef WEFT_LUA_SERVICES_H
#define WEFT_LUA_SERVICES_H

#include "kernel.h"

/* A kernel's `serve`. */
int weft_lua_kernel_serve(weft_lua_kernel *kernel, weft_lua_site *site);

static inline bool weft_lua_has_lane(uint64_t lanes, uint32_t lane) {
  return (lanes >> lane & 1) != 0;
}

/* Leaves a lane, and all after it, for the next round. */
void weft_lua_cut(weft_lua_kernel *kernel, uint32_t lane);

/* Returns where `size` more bytes go, or NULL. */
void *weft_lua_extend(weft_lua_bytes *bytes, size_t size);
/* Empties a site's list. A loop makes one round even over nothing, so it finds an item of zeros. */
bool weft_lua_start_list(weft_lua_kernel *kernel, weft_lua_site *site, size_t item_size);
/* Makes the site, with these items, a service's result. False if a call of the context has failed.
 */
bool weft_lua_give_items(weft_lua_kernel *kernel, weft_lua_site *site, const void *data,
                         uint64_t length);

/* (lanes, x, y, radius) gives the site, with a weft_lua_candidate for each entity that a lane may
 * find. It cuts before a lane that is far from those before it. */
bool weft_lua_serve_within(weft_lua_kernel *kernel, weft_lua_site *site);
/* (lanes, x, y, radius, except) gives entities, and leaves their distances in the site's `room`. */
bool weft_lua_serve_nearest(weft_lua_kernel *kernel, weft_lua_site *site);

/* Makes room for `size` more bytes in the undo log. False without memory, or past its limit. */
bool weft_lua_undo_reserve(weft_lua_kernel *kernel, size_t size);

/* A copy of machine code that can run and can no longer be written, or NULL. */
void *weft_lua_code_open(const char *code, size_t size);
void weft_lua_code_close(void *code, size_t size);

#endif
