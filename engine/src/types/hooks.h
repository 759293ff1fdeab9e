/* Values with lifecycle hooks: what storage/lifecycle.h and snapshots do with them, by layout.
 *
 * Invariants:
 * - Such a value lies only where it was made, or was moved to by its hook: in a row, in a
 *   snapshot's column, as the defaults or in a box. What moves as bytes holds a pointer to a box.
 * - A copy of its bytes is no value, and only its members may be read there.
 * - Only a component has hooks. Its layout lasts as long as the world, and is in no other. */
#ifndef WEFT_TYPES_HOOKS_H
#define WEFT_TYPES_HOOKS_H

#include "types/layout.h"
#include "weft/entity.h"

/* A save has the members, and then a string of this name with what the hook wrote. It is reserved
 * in C, so no declared field has it. */
#define WEFT_HIDDEN_FIELD "_Saved"

static inline uint32_t weft_hidden_offset(const weft_layout *layout) {
  return (uint32_t)weft_align_up(layout->size, sizeof(uint64_t));
}

/* That string in a layout from a save, or NULL. */
const weft_field *weft_hidden_field(const weft_layout *saved);
/* Whether saving values of `layout` gives values of `saved`. */
bool weft_is_saved_form(const weft_layout *saved, const weft_layout *layout);

weft_status weft_hooks_check(const weft_type_desc *desc);
/* Trades a reference to a layout for one to the same with hooks. After a failure the caller drops
 * what is there. */
weft_status weft_hooks_attach(weft_world *world, const weft_type_desc *desc,
                              const weft_layout **layout);

void weft_hooks_construct(const weft_layout *layout, void *to, size_t count);
void weft_hooks_copy(const weft_layout *layout, void *to, const void *from, size_t count);
/* Completes a move whose bytes have been copied, and are still at `from`. */
void weft_hooks_moved(const weft_layout *layout, void *to, void *from, size_t count);
void weft_hooks_destroy(const weft_layout *layout, void *values, size_t count);
/* Writes the members that the value's mask covers over those at `to`. */
void weft_hooks_merge(const weft_layout *layout, const weft_value *value, char *to);
/* For constructed values, from those of a save. They stay values if it fails. */
weft_status weft_hooks_load(const weft_layout *saved, const char *from, const weft_layout *layout,
                            char *to, size_t count);
/* Of what the hook saves, or has saved if the layout is from a save. 0 if there is none. */
uint64_t weft_hidden_hash(const weft_layout *layout, const void *value);

/* A copy in memory of its own, or NULL. Freeing destroys it. */
void *weft_box_create(weft_memory *memory, const weft_layout *layout, const void *from);
void weft_box_free(weft_memory *memory, const weft_layout *layout, const void *box);

#endif
