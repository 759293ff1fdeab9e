/* What hosts and bindings add to snapshots, or keep out: sections, mementos, hooks and exclusions.
 */
#include "snapshot/snapshot.h"

#include <stdio.h>

weft_status weft_world_exclude(weft_world *world, weft_type type, bool excluded) {
  WEFT_TRY(weft_require_idle(world, "exclude something from snapshots"));
  WEFT_TRY(weft_require_kind(world, type, WEFT_KINDS_SHARED));
  world->state.types.items[type].excluded = excluded;
  return WEFT_OK;
}

weft_status weft_world_set_snapshot_hooks(weft_world *world, const weft_snapshot_hooks *hooks) {
  WEFT_TRY(weft_require_idle(world, "set the hooks of snapshots"));
  if (!hooks) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_world_set_snapshot_hooks needs a descriptor");
  }
  WEFT_TRY(WEFT_CHECK_RESERVED(hooks, "weft_snapshot_hooks"));
  weft_history *history = &world->history;
  /* Removed hooks keep their place, so that none moves while a restore is calling them. */
  size_t at = 0;
  while (at < history->hooks.count && history->hooks.items[at].user != hooks->user) {
    at++;
  }
  if (!WEFT_EXTEND(&world->memory, history->hooks, at + 1)) {
    return WEFT_NO_MEMORY();
  }
  history->hooks.items[at] = *hooks;
  return WEFT_OK;
}

static size_t find_section(const weft_saved_state *saved, const char *name) {
  size_t at = 0;
  while (at < saved->section_count && strcmp(saved->sections.items[at].name, name) != 0) {
    at++;
  }
  return at;
}

weft_status weft_snapshot_set_section(weft_snapshot *snapshot, const weft_section *section) {
  WEFT_TRY(weft_snapshot_require(snapshot));
  WEFT_TRY(snapshot->owned.world ? weft_require_owner(snapshot->owned.world) : WEFT_OK);
  if (!section || (!section->data && section->size > 0)) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_snapshot_set_section needs a section with data");
  }
  WEFT_TRY(weft_check_name(section->name, "section"));
  weft_saved_state *saved = &snapshot->state;
  weft_section given = *section;
  size_t at = find_section(saved, given.name);
  if (at == WEFT_MAX_SECTIONS) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "the section \"%s\" is past the limit of %d", given.name,
                     WEFT_MAX_SECTIONS);
  }
  bool stored = WEFT_EXTEND(snapshot->memory, saved->sections, at + 1) &&
                WEFT_RESERVE(snapshot->memory, saved->sections.items[at].bytes, given.size);
  if (stored) {
    weft_saved_section *to = &saved->sections.items[at];
    memmove(to->name, given.name, strlen(given.name) + 1);
    if (given.size > 0) {
      memmove(to->bytes.items, given.data, given.size);
    }
    to->bytes.count = given.size;
    saved->section_count = WEFT_MAX_OF(saved->section_count, at + 1);
  }
  for (size_t i = 0; i < saved->section_count; i++) {
    weft_saved_section *kept = &saved->sections.items[i];
    kept->section = (weft_section){kept->name, kept->bytes.items, kept->bytes.count};
  }
  return stored ? WEFT_OK
                : WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory for the section \"%s\"", given.name);
}

const weft_section *weft_snapshot_section_at(const weft_snapshot *snapshot, uint32_t index) {
  return snapshot && index < snapshot->state.section_count
             ? &snapshot->state.sections.items[index].section
             : NULL;
}

const weft_section *weft_snapshot_section(const weft_snapshot *snapshot, const char *name) {
  return snapshot && name
             ? weft_snapshot_section_at(snapshot, (uint32_t)find_section(&snapshot->state, name))
             : NULL;
}

const weft_object *weft_snapshot_objects(const weft_snapshot *snapshot, size_t *count) {
  if (count) {
    *count = snapshot ? snapshot->state.objects.count : 0;
  }
  return snapshot ? snapshot->state.objects.items : NULL;
}

void weft_snapshot_release_memento(weft_snapshot *snapshot) {
  weft_memento *memento = &snapshot->memento;
  if (memento->handle) {
    memento->count(memento->user, memento->handle, -1);
    memento->handle = 0;
  }
}

weft_status weft_snapshot_require_portable(const weft_snapshot *snapshot) {
  return snapshot->memento.refusal ? weft_set_error(WEFT_ERROR_ARGUMENT, snapshot->memento.refusal)
                                   : WEFT_OK;
}

weft_status weft_snapshot_set_memento(weft_snapshot *snapshot, const weft_memento *memento) {
  WEFT_TRY(weft_snapshot_require(snapshot));
  if (!memento || !memento->handle || !memento->count) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "a memento needs a handle and a function that counts it");
  }
  WEFT_TRY(WEFT_CHECK_RESERVED(memento, "weft_memento"));
  if (!snapshot->owned.world) {
    return memento->refusal ? weft_set_error(WEFT_ERROR_ARGUMENT, memento->refusal) : WEFT_OK;
  }
  WEFT_TRY(weft_require_owner(snapshot->owned.world));
  if (snapshot->memento.handle) {
    return WEFT_FAIL(WEFT_ERROR_LIMIT, "the snapshot has a memento already");
  }
  snapshot->memento = *memento;
  if (memento->refusal) {
    (void)snprintf(snapshot->refusal, sizeof snapshot->refusal, "%s", memento->refusal);
    snapshot->memento.refusal = snapshot->refusal;
  }
  memento->count(memento->user, memento->handle, 1);
  return WEFT_OK;
}

uint32_t weft_snapshot_memento(const weft_snapshot *snapshot, const void *user) {
  return snapshot && snapshot->memento.user == user ? snapshot->memento.handle : 0;
}
