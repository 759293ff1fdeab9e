#include "support/lore.h"

#include "base/error.h"
#include "support/fixture.h"
#include "support/random.h"

#include <string.h>

enum { MOST_DEEDS = 5, ARCHIVE_LENGTH = 4 };

static const char LETTERS[] = "the quick brown fox jumps over the lazy dog, and then back again";

static weft_string some_text(dice *source) {
  weft_string text = {.text = LETTERS + below(source, 20)};
  text.length = below(source, 40);
  return text;
}

static weft_status add_deed(weft_context *context, Lore *lore, dice *source) {
  const lore_types *types = context->user;
  const weft_field *field = weft_context_field(context, types->lore, "deeds");
  uint32_t last = lore->deeds.length % MOST_DEEDS;
  Deed *deeds = weft_context_resize_list(context, &lore->deeds, field, last + 1);
  WEFT_TRY(context->status);
  weft_string what = some_text(source);
  WEFT_TRY(weft_context_set_string(context, &deeds[last].what, what.text, what.length));
  WEFT_TRY(weft_context_assign_field(
      context, weft_context_field(context, types->lore, "deeds.marks"), &deeds[last].marks,
      &(weft_list){.items = LETTERS, .length = last}));
  if (one_in(source, 4)) {
    deeds[last].whom = (weft_ref)weft_context_spawn(context, VALUES({types->lore, lore, NULL}));
  }
  return weft_context_emit(context, types->rumour, &deeds[last]);
}

static weft_status change_lore(weft_context *context, Lore *lore, weft_entity entity,
                               dice *source) {
  const lore_types *types = context->user;
  Lore other = {.mood = ANGRY, .name = some_text(source)}, mask = {0};
  memset(&mask.name, 1, sizeof mask.name);
  switch (below(source, 24)) {
  case 0:
    return weft_context_set_string(context, &lore->name, other.name.text, other.name.length);
  case 1:
    return weft_context_set(context, entity, &(weft_value){types->lore, &other, &mask});
  case 2:
    return weft_context_remove(context, entity, types->lore);
  case 3:
    lore->mood = lore->name.length % 2 ? AFRAID : CALM;
    return WEFT_OK;
  case 4:
  case 5:
    return add_deed(context, lore, source);
  default:
    return WEFT_OK;
  }
}

static int recite(weft_context *context) {
  const lore_types *types = context->user;
  Lore *lores = context->batch.columns[0];
  dice source = {(uint64_t)(weft_context_random(context) * 0x1p53)};
  for (uint32_t row = 0; row < context->batch.count && context->status == WEFT_OK; row++) {
    weft_entity entity = context->batch.entities[row];
    if (lores != NULL) {
      change_lore(context, &lores[row], entity, &source);
    } else if (one_in(&source, 6)) {
      weft_context_set(context, entity, &DEFAULT(types->lore));
    }
  }
  return (int)context->status;
}

static int record(weft_context *context) {
  const lore_types *types = context->user;
  weft_events events;
  weft_context_events(context, types->rumour, &events);
  Deed *latest = weft_context_write(context, types->latest, NULL);
  Deed *archive = weft_context_write(context, types->archive, NULL);
  const weft_field *what = weft_context_field(context, types->latest, "what");
  const weft_field *marks = weft_context_field(context, types->archive, "marks");
  for (uint32_t i = 0; i < events.count && context->status == WEFT_OK; i++) {
    const Deed *deed = (const Deed *)events.data + i;
    weft_context_assign_field(context, what, &latest->what, &deed->what);
    weft_context_assign_field(context, marks, &archive[i % ARCHIVE_LENGTH].marks, &deed->marks);
  }
  return (int)context->status;
}

static int count_changes(weft_context *context) {
  const lore_types *types = context->user;
  Deed *latest = weft_context_write(context, types->latest, NULL);
  latest->whom += context->batch.count;
  return 0;
}

weft_status declare_lore(weft_world *in, weft_type subject, lore_types *types) {
  const Lore nobody = {.name = weft_text("nobody")};
  const char *deed = weft_fields_of_Deed();
  const struct {
    weft_type *type;
    weft_type_desc desc;
  } all[] = {{NULL, {WEFT_STRUCT_DESC(Deed, WEFT_KIND_STRUCT)}},
             {&types->lore, {WEFT_STRUCT_DESC(Lore, WEFT_KIND_COMPONENT), .defaults = &nobody}},
             {&types->rumour, {"Rumour", WEFT_KIND_EVENT, deed, .capacity = 12}},
             {&types->latest, {"Latest", WEFT_KIND_RESOURCE, .fields = deed}},
             {&types->archive, {"Archive", WEFT_KIND_BUFFER, "Deed", .length = ARCHIVE_LENGTH}}};
  types->subject = subject;
  for (uint32_t i = 0; i < COUNT_OF(all); i++) {
    WEFT_TRY(weft_type_declare(in, &all[i].desc, all[i].type));
  }
  return WEFT_OK;
}

weft_status add_lore_systems(weft_schedule *to, lore_types *types, const char *phase,
                             uint64_t seed) {
  const weft_term lore = {.type = types->lore, .access = WEFT_WRITE, .optional = true};
  const weft_system_desc all[] = {
      {"recite", WEFT_SYSTEM_QUERY, recite, types, .phase = phase, .parallel = true,
       .query = TERMS(lore, WITH(types->subject)), .writes = TYPES(types->rumour)},
      {"record", WEFT_SYSTEM_CALLBACK, record, types, .phase = phase, .exclusive = seed % 2 == 1,
       .reads = TYPES(types->rumour), .writes = TYPES(types->latest, types->archive)},
      {"notice", WEFT_SYSTEM_QUERY, count_changes, types, .phase = phase,
       .query = TERMS(READ(types->lore)), .changed = TYPES(types->lore),
       .writes = TYPES(types->latest)}};
  for (uint32_t i = 0; i < COUNT_OF(all) - (seed % 3 != 0); i++) {
    WEFT_TRY(weft_schedule_add(to, &all[i]));
  }
  return WEFT_OK;
}
