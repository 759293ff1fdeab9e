/* Restoring what goes by the name of a type: resources, buffers and event queues. */
#include "snapshot/restore.h"

static void find_data(weft_restore *restore) {
  const weft_saved_state *saved = restore->saved;
  for (weft_type type = 1; type < saved->types.count; type++) {
    restore->matches.items[type].has_data = saved->types.items[type].values.length > 0;
  }
  for (size_t a = 0; a < saved->archetypes.count; a++) {
    const weft_saved_archetype *archetype = &saved->archetypes.items[a];
    for (size_t i = 0; archetype->clusters.count > 0 && i < archetype->types.count; i++) {
      restore->matches.items[saved->type_lists.items[archetype->types.first + i]].has_data = true;
    }
  }
}

/* `namesake` is the world's type of that name, which is of another kind, or 0. */
static weft_status drop_type(weft_restore *restore, weft_type type, weft_type namesake) {
  const char *name = weft_saved_type_name(restore->saved, type);
  const char *kind = weft_kind_name(restore->saved->types.items[type].kind);
  if (restore->desc.drop) {
    weft_print(&restore->report, "dropped the data of %s\n", name);
    return WEFT_OK;
  }
  if (namesake) {
    return WEFT_FAIL(WEFT_ERROR_LAYOUT,
                     "%s is %s in the snapshot, but %s in this world; rename one, or restore with "
                     "drop to leave its data out",
                     name, kind, weft_kind_name(restore->world->state.types.items[namesake].kind));
  }
  return WEFT_FAIL(WEFT_ERROR_LAYOUT,
                   "the snapshot has data of %s, %s that this world does not declare; declare it "
                   "first, or restore with drop to leave its data out",
                   name, kind);
}

static weft_status match_type(weft_restore *restore, weft_type type) {
  const weft_world *world = restore->world;
  const weft_saved_type *saved = &restore->saved->types.items[type];
  const char *name = weft_saved_type_name(restore->saved, type);
  weft_type_match *match = &restore->matches.items[type];
  weft_type found = restore->same_world ? type : weft_type_find(world, name);
  if (!found || world->state.types.items[found].kind != saved->kind) {
    return match->has_data ? drop_type(restore, type, found) : WEFT_OK;
  }
  const weft_declaration *declaration = &world->state.types.items[found];
  match->type = found;
  match->converts = !weft_layout_equal(saved->layout, declaration->form.layout) &&
                    !weft_is_saved_form(saved->layout, declaration->form.layout);
  match->imports = declaration->form.layout && declaration->form.layout->owns_memory &&
                   (match->converts || !restore->same_world);
  restore->sources.items[found].saved = type;
  return match->converts && match->has_data && !declaration->excluded
             ? weft_layout_check_conversion(name, saved->layout, declaration->form.layout,
                                            &restore->report)
             : WEFT_OK;
}

weft_status weft_restore_match_types(weft_restore *restore) {
  weft_memory *memory = &restore->world->memory;
  if (!WEFT_EXTEND(memory, restore->matches, restore->saved->types.count) ||
      !WEFT_EXTEND(memory, restore->sources, restore->world->state.types.count)) {
    return WEFT_NO_MEMORY();
  }
  find_data(restore);
  for (weft_type type = 1; type < restore->saved->types.count; type++) {
    WEFT_TRY(match_type(restore, type));
  }
  return WEFT_OK;
}

weft_status weft_restore_import(weft_restore *restore, weft_type saved_type, const char *values,
                                size_t count, weft_held_values *imported) {
  weft_world *world = restore->world;
  const weft_form *form = &world->state.types.items[restore->matches.items[saved_type].type].form;
  char *room = weft_allocate_values(world, form->layout, count);
  if (!room) {
    return WEFT_NO_MEMORY();
  }
  *imported = weft_hold_values(form->layout, room, count);
  return weft_values_convert(world, restore->saved->types.items[saved_type].layout, values,
                             form->layout, room, form->defaults, count);
}

void weft_restore_free_import(weft_restore *restore, weft_held_values *imported) {
  char *room = imported->first;
  weft_release_held(&restore->world->memory, imported);
  weft_release_aligned(&restore->world->memory, room);
}

/* The snapshot's part of a type of the world's. One that it does not know has no values. */
static const weft_saved_type *saved_of(const weft_restore *restore, weft_type type) {
  return &restore->saved->types.items[restore->sources.items[type].saved];
}

static bool gets_values(const weft_restore *restore, weft_type type) {
  const weft_declaration *declaration = &restore->world->state.types.items[type];
  return weft_kind_has_values(declaration->kind) && !declaration->excluded &&
         !saved_of(restore, type)->excluded;
}

/* As in a reload, a buffer keeps its length unless its declared one changed. */
static uint32_t length_of(const weft_declaration *declaration, const weft_saved_type *saved) {
  uint32_t extent = declaration->form.extent;
  switch (declaration->kind) {
  case WEFT_KIND_EVENT:
    return WEFT_MIN_OF(saved->values.length, extent);
  case WEFT_KIND_BUFFER:
    return saved->layout && saved->extent == extent ? saved->values.length : extent;
  default:
    return 1;
  }
}

/* The snapshot's values that the type gets. A queue that is shorter keeps the latest events. */
static weft_declaration_state values_for(const weft_restore *restore, weft_type type) {
  const weft_type_source *source = &restore->sources.items[type];
  weft_declaration_state values = saved_of(restore, type)->values;
  uint32_t kept = WEFT_MIN_OF(values.length, source->length);
  if (restore->world->state.types.items[type].kind == WEFT_KIND_EVENT) {
    values.offset += values.length - kept;
    values.first += values.length - kept;
  }
  values.length = kept;
  if (source->imported.first) {
    values.data = source->imported.first;
    values.offset = 0;
  }
  return values;
}

weft_status weft_restore_prepare_values(weft_restore *restore) {
  weft_world *world = restore->world;
  for (weft_type type = 1; type < world->state.types.count; type++) {
    const weft_declaration *declaration = &world->state.types.items[type];
    weft_type_source *source = &restore->sources.items[type];
    if (!gets_values(restore, type)) {
      continue;
    }
    bool is_queue = declaration->kind == WEFT_KIND_EVENT;
    source->length = length_of(declaration, saved_of(restore, type));
    source->room = is_queue ? 2 * source->length : source->length;
    if (restore->matches.items[source->saved].imports) {
      weft_declaration_state values = values_for(restore, type);
      WEFT_TRY(weft_restore_import(restore, source->saved,
                                   weft_values_start(&values, saved_of(restore, type)->size),
                                   values.length, &source->imported));
    }
    if (is_queue ? source->length <= declaration->state.room
                 : source->length == declaration->state.length) {
      continue;
    }
    source->data = weft_allocate_values(world, declaration->form.layout, source->room);
    if (!source->data) {
      return WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory for the values of %s", declaration->name);
    }
  }
  return WEFT_OK;
}

static void destroy_values(weft_world *world, weft_declaration *declaration) {
  weft_declaration_state *state = &declaration->state;
  weft_values_destroy(world, declaration,
                      (char *)weft_values_start(state, declaration->derived.size), state->length);
  state->length = state->offset = 0;
}

/* The world's events below the number `agreed` are the snapshot's. */
static void commit_type(const weft_restore *restore, weft_type type, uint64_t agreed) {
  weft_world *world = restore->world;
  weft_declaration *declaration = &world->state.types.items[type];
  weft_declaration_state *state = &declaration->state;
  const weft_form *form = &declaration->form;
  const weft_type_source *source = &restore->sources.items[type];
  const weft_type_match *match = &restore->matches.items[source->saved];
  const weft_saved_type *saved = saved_of(restore, type);
  weft_declaration_state from = values_for(restore, type);
  bool converts = match->converts && !match->imports;
  if (declaration->kind == WEFT_KIND_EVENT && !converts) {
    weft_copy_queue(&world->memory, form->layout, state, &from, agreed);
    return;
  }
  destroy_values(world, declaration);
  if (converts) {
    weft_layout_convert(saved->layout, weft_values_start(&from, saved->size), form->layout,
                        state->data, form->defaults, from.length);
  } else if (from.length > 0) {
    weft_values_copy(declaration, state->data, weft_values_start(&from, form->layout->size),
                     from.length);
  }
  if (source->length > from.length) {
    weft_values_fill(declaration, state->data + (size_t)from.length * form->layout->size,
                     form->defaults, source->length - from.length);
  }
  state->first = from.first;
  state->length = source->length;
}

/* The world's queues are now those of the restored snapshot. Another one has the same events only
 * as far as both agreed with the world before. */
static void update_agreements(const weft_restore *restore, weft_type type, uint64_t agreed) {
  for (weft_owned *owned = restore->world->owned; owned; owned = owned->next) {
    weft_snapshot *snapshot = weft_snapshot_of(owned);
    if (snapshot && type < snapshot->state.types.count) {
      weft_saved_type *queue = &snapshot->state.types.items[type];
      bool is_restored = &snapshot->state == restore->saved && restore->has_versions;
      queue->agreed =
          is_restored ? weft_values_end(&queue->values) : WEFT_MIN_OF(queue->agreed, agreed);
    }
  }
}

void weft_restore_commit_values(weft_restore *restore) {
  for (weft_type type = 1; type < restore->world->state.types.count; type++) {
    weft_declaration *declaration = &restore->world->state.types.items[type];
    weft_type_source *source = &restore->sources.items[type];
    if (!gets_values(restore, type)) {
      continue;
    }
    bool is_queue = declaration->kind == WEFT_KIND_EVENT;
    if (source->data) {
      char *old = declaration->state.data;
      destroy_values(restore->world, declaration);
      declaration->state =
          (weft_declaration_state){.data = source->data, .room = is_queue ? source->room : 0};
      source->data = old;
    }
    if (is_queue) {
      uint64_t agreed = restore->has_versions ? saved_of(restore, type)->agreed : 0;
      commit_type(restore, type, agreed);
      update_agreements(restore, type, agreed);
    } else {
      commit_type(restore, type, 0);
    }
  }
}

void weft_restore_clean_values(weft_restore *restore) {
  for (size_t i = 0; i < restore->sources.count; i++) {
    weft_release_aligned(&restore->world->memory, restore->sources.items[i].data);
    weft_restore_free_import(restore, &restore->sources.items[i].imported);
  }
  restore->sources.count = restore->matches.count = 0;
}
