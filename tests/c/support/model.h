/* A plain reference for what the storage does. An entity is known by its key, the count of spawns
 * before it. */
#ifndef WEFT_TEST_MODEL_H
#define WEFT_TEST_MODEL_H

#include "support/random.h"

enum { MODEL_KEYS = 4096, MODEL_SLOTS = 6, MODEL_EVENTS = 7, NO_KEY = -1 };

/* Adding the tag makes an observer add the shadow. */
typedef enum model_part {
  HAS_HEALTH,
  HAS_POSITION,
  HAS_OBJECT,
  HAS_LORE, /* a name and a list of deeds, each as long as the value */
  HAS_TAG,
  HAS_SHADOW,
  PARTS
} model_part;
typedef enum model_action {
  DO_SPAWN,
  DO_DESTROY,
  DO_SET,
  DO_REMOVE,
  DO_ATTACH,
  DO_EMIT
} model_action;
typedef enum model_notice { SAW_ADD, SAW_SET, SAW_REMOVE } model_notice;

typedef struct model_step {
  model_action action;
  int32_t key, parent;
  model_part part; /* a spawn has this one */
  uint32_t value;
} model_step;

typedef struct model_entity {
  bool alive, has[PARTS];
  uint32_t values[PARTS];
  int32_t parent;
  uint32_t attached_at;
} model_entity;

typedef struct model {
  model_entity entities[MODEL_KEYS];
  int32_t key_count;
  uint32_t attachments;
  bool observed;
  /* An iteration holds back observers but not overwrites, so they may then see later values. */
  bool values_unsure;
  uint64_t notices; /* a digest of what observers of the health see, in order */
  uint32_t emitted[MODEL_KEYS], emitted_count;
} model;

/* A random step that makes no cycle; its entities may be dead. */
model_step choose_step(const model *state, dice *source);
/* False if the step is skipped because an entity is dead. */
bool apply_step(model *state, model_step step);
uint64_t add_notice(const model *state, uint64_t notices, model_notice notice, int32_t key,
                    uint32_t value);
/* The child after `previous`, in attach order. NO_KEY starts and ends the list. */
int32_t next_child_key(const model *state, int32_t parent, int32_t previous);

#endif
