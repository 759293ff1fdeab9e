/* Taking and restoring links and names. Both lie in flat arrays, which are copied whole unless
 * their version shows that the other side has them already. The owner may keep a pointer to a
 * link's fields, so those are always copied. */
#include "snapshot/restore.h"
#include "storage/relations.h"

static bool take_relation(const weft_world *world, weft_snapshot *snapshot, weft_links *links) {
  weft_memory *memory = snapshot->memory;
  weft_saved_type *type = &snapshot->state.types.items[links->type];
  const weft_form *form = &world->state.types.items[links->type].form;
  type->extent = form->extent;
  if (snapshot->state.borrows) {
    type->links = links;
    return true;
  }
  type->links = type->links ? type->links : weft_allocate_zeroed(memory, sizeof *type->links);
  if (!type->links || !weft_links_reserve_copy(memory, type->links, links) ||
      !weft_links_reserve_fields(memory, type->links, form->layout, links->records.count)) {
    return false;
  }
  if (type->links->version != links->version) {
    weft_links_copy(type->links, links);
  }
  weft_convert_link_fields(links, form->layout, form, type->links->fields.data);
  return true;
}

bool weft_take_links(const weft_world *world, weft_snapshot *snapshot) {
  const weft_entity_names *names = &world->state.names;
  weft_saved_state *saved = &snapshot->state;
  if (saved->borrows) {
    saved->names = *names;
  } else if (!weft_names_reserve_copy(snapshot->memory, &saved->names, names)) {
    return false;
  } else if (saved->names.version != names->version) {
    weft_names_copy(&saved->names, names);
  }
  for (size_t i = 0; i < world->state.relations.count; i++) {
    if (!take_relation(world, snapshot, world->state.relations.items[i])) {
      return false;
    }
  }
  return true;
}

/* The snapshot's part of one of the world's relations. */
static const weft_saved_type *source_of(const weft_restore *restore, const weft_links *links) {
  return &restore->saved->types.items[restore->sources.items[links->type].saved];
}

static const weft_links *links_of(const weft_saved_type *source) {
  static const weft_links none = {0};
  return source->links ? source->links : &none;
}

weft_status weft_restore_prepare_links(weft_restore *restore) {
  weft_world *world = restore->world;
  bool ready = weft_names_reserve_copy(&world->memory, &world->state.names, &restore->saved->names);
  for (size_t i = 0; ready && i < world->state.relations.count; i++) {
    weft_links *links = world->state.relations.items[i];
    const weft_declaration *relation = &world->state.types.items[links->type];
    const weft_links *from = links_of(source_of(restore, links));
    WEFT_TRY(weft_check_links_fit(relation->name, from, &relation->form));
    ready = weft_links_reserve_copy(&world->memory, links, from) &&
            weft_links_reserve_fields(&world->memory, links, relation->form.layout,
                                      from->records.count);
  }
  return ready ? WEFT_OK
               : WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory for the restored links and names");
}

/* The versions of another world mean nothing here, so what comes from one gets a new version. */
void weft_restore_commit_links(weft_restore *restore) {
  weft_world *world = restore->world;
  weft_entity_names *names = &world->state.names;
  bool compares = restore->same_world;
  if (!compares || names->version != restore->saved->names.version) {
    weft_names_copy(names, &restore->saved->names);
    names->version = compares ? names->version : ++world->derived.edits;
  }
  for (size_t i = 0; i < world->state.relations.count; i++) {
    weft_links *links = world->state.relations.items[i];
    const weft_saved_type *source = source_of(restore, links);
    if (!compares || links->version != links_of(source)->version) {
      weft_links_copy(links, links_of(source));
      links->version = compares ? links->version : ++world->derived.edits;
    }
    weft_convert_link_fields(links_of(source), source->layout,
                             &world->state.types.items[links->type].form, links->fields.data);
  }
}
