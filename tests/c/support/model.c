#include "support/model.h"

static int32_t choose_key(const model *state, dice *source, int32_t bound) {
  int32_t key = (int32_t)below(source, (uint32_t)bound);
  for (int tries = 0; tries < 6 && !state->entities[key].alive; tries++) {
    key = (int32_t)below(source, (uint32_t)bound);
  }
  return key;
}

model_step choose_step(const model *state, dice *source) {
  const model_action actions[] = {DO_SPAWN, DO_SPAWN, DO_SPAWN,  DO_DESTROY, DO_SET, DO_SET,
                                  DO_SET,   DO_SET,   DO_REMOVE, DO_ATTACH,  DO_EMIT};
  model_step step = {.action = actions[below(source, sizeof actions / sizeof *actions)]};
  step.part = (model_part)below(source, HAS_SHADOW);
  step.value = below(source, step.part == HAS_OBJECT ? MODEL_SLOTS : 12);
  if (step.action == DO_SPAWN || state->key_count == 0) {
    step.action = DO_SPAWN;
    step.key = state->key_count;
    return step;
  }
  step.key = choose_key(state, source, state->key_count);
  /* A parent is always older than its child. */
  step.parent = step.key == 0 || one_in(source, 4) ? NO_KEY : choose_key(state, source, step.key);
  return step;
}

uint64_t add_notice(const model *state, uint64_t notices, model_notice notice, int32_t key,
                    uint32_t value) {
  return mix(mix(mix(notices, notice), (uint64_t)key), state->values_unsure ? 0 : value);
}

static void notify(model *state, model_notice notice, int32_t key, model_part part) {
  model_entity *entity = &state->entities[key];
  if (state->observed && part == HAS_HEALTH) {
    state->notices = add_notice(state, state->notices, notice, key, entity->values[part]);
  } else if (state->observed && part == HAS_TAG && notice == SAW_ADD) {
    entity->has[HAS_SHADOW] = true;
  }
}

static void store(model *state, model_step step) {
  model_entity *entity = &state->entities[step.key];
  bool added = !entity->has[step.part];
  entity->has[step.part] = true;
  entity->values[step.part] = step.value;
  if (added) {
    notify(state, SAW_ADD, step.key, step.part);
  }
}

static void drop(model *state, int32_t key, model_part part) {
  if (state->entities[key].has[part]) {
    notify(state, SAW_REMOVE, key, part);
    state->entities[key].has[part] = false;
  }
}

int32_t next_child_key(const model *state, int32_t parent, int32_t previous) {
  uint32_t after = previous != NO_KEY ? state->entities[previous].attached_at : 0;
  int32_t next = NO_KEY;
  for (int32_t key = parent + 1; key < state->key_count; key++) {
    const model_entity *child = &state->entities[key];
    if (child->alive && child->parent == parent && child->attached_at > after &&
        (next == NO_KEY || child->attached_at < state->entities[next].attached_at)) {
      next = key;
    }
  }
  return next;
}

static void destroy(model *state, int32_t key) {
  for (int32_t child; (child = next_child_key(state, key, NO_KEY)) != NO_KEY;) {
    destroy(state, child);
  }
  for (int part = 0; part < PARTS; part++) {
    drop(state, key, (model_part)part);
  }
  state->entities[key].alive = false;
}

bool apply_step(model *state, model_step step) {
  model_entity *entity = &state->entities[step.key];
  if (step.action == DO_EMIT) {
    state->emitted[state->emitted_count++] = step.value;
  } else if (step.action == DO_SPAWN) {
    *entity = (model_entity){.alive = true, .parent = NO_KEY};
    state->key_count++;
    store(state, step);
  } else if (!entity->alive || (step.action == DO_ATTACH && step.parent != NO_KEY &&
                                !state->entities[step.parent].alive)) {
    return false;
  } else if (step.action == DO_DESTROY) {
    destroy(state, step.key);
  } else if (step.action == DO_SET) {
    store(state, step);
    notify(state, SAW_SET, step.key, step.part);
  } else if (step.action == DO_REMOVE) {
    drop(state, step.key, step.part);
  } else {
    entity->parent = step.parent;
    entity->attached_at = ++state->attachments;
  }
  return true;
}
