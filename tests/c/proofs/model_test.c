/* Random steps reach the engine by every route, and it agrees with the model after each round. */
#include "support/test.h"

#include "support/lore.h"
#include "support/model.h"

enum { ROUNDS = 60, MAX_STEPS = 24 };
typedef enum route { DIRECT, IN_ITERATION, BY_COMMAND, IN_FOLLOW_UP, ROUTES } route;

static const char LETTERS[] = "abcdefghijkl";

static model reference;
static model_step steps[MAX_STEPS];
static bool applies[MAX_STEPS];
static uint32_t step_count;
static route current_route;
static weft_entity ids[MODEL_KEYS];
static weft_type parts[PARTS], KEY, PING;
static int32_t slot_counts[MODEL_SLOTS];
static uint64_t notices;

static int32_t key_of(weft_entity entity) {
  return *(const int32_t *)row_of(entity, KEY);
}

/* A direct call, or with a context a command, or with a query a change to all its matches. */
static weft_status perform(model_step step, weft_context *context, weft_query *query) {
  Position position = {(float)step.value, 0};
  uint32_t words[2] = {step.value, 0};
  weft_value values[] = {
      {parts[step.part], step.part == HAS_POSITION ? (void *)&position : words, NULL},
      {KEY, &step.key, NULL}};
  weft_entity entity = ids[step.key], parent = step.parent != NO_KEY ? ids[step.parent] : 0;
  Deed deeds[sizeof LETTERS];
  for (uint32_t i = 0; i < step.value; i++) {
    deeds[i] = (Deed){.what = weft_text(LETTERS + i)};
  }
  Lore lore = {ANGRY, {.text = LETTERS, .length = step.value}, weft_items(deeds, step.value)};
  values[0].data = step.part == HAS_TAG ? NULL : step.part == HAS_LORE ? &lore : values[0].data;
  if (query != NULL) {
    return step.action == DO_SET      ? weft_query_set_all(query, values)
           : step.action == DO_REMOVE ? weft_query_remove_all(query, values[0].type)
                                      : weft_query_destroy_all(query);
  }
  switch (step.action) {
  case DO_SPAWN:
    if (context != NULL) {
      ids[step.key] = weft_context_spawn(context, values, 2);
      return context->status;
    }
    return weft_entity_spawn(world, values, 2, &ids[step.key]);
  case DO_DESTROY:
    return context ? weft_context_destroy(context, entity) : weft_entity_destroy(world, entity);
  case DO_SET:
    return context ? weft_context_set(context, entity, values) : set_value(entity, values[0]);
  case DO_REMOVE:
    return context ? weft_context_remove(context, entity, values[0].type)
                   : weft_entity_remove(world, entity, values[0].type);
  case DO_ATTACH:
    return context ? weft_context_set_parent(context, entity, parent)
                   : weft_entity_set_parent(world, entity, parent);
  default:
    return context ? weft_context_emit(context, PING, words) : weft_world_emit(world, PING, words);
  }
}

static void perform_step(uint32_t index, weft_context *context) {
  weft_status status = perform(steps[index], context, NULL);
  bool at_once = current_route == DIRECT || current_route == IN_FOLLOW_UP;
  expect(status == WEFT_OK ? applies[index] || !at_once
                           : status == WEFT_ERROR_DEAD && !applies[index] && context == NULL);
}

static int issue_steps(weft_context *context) {
  for (uint32_t i = 0; i < step_count; i++) {
    if (current_route == BY_COMMAND) {
      perform_step(i, context);
    } else if (current_route == IN_FOLLOW_UP) {
      weft_context_defer(context, "step", &i);
    }
  }
  return 0;
}

static int follow_up(weft_context *context) {
  perform_step(*(const uint32_t *)context->record, NULL);
  return 0;
}

static int notice_health(weft_context *context) {
  weft_entity entity = context->batch.entities[0];
  notices = add_notice(&reference, notices, *(const model_notice *)context->user, key_of(entity),
                       (uint32_t)points_of(entity));
  return 0;
}

static int add_shadow(weft_context *context) {
  return (int)set_value(context->batch.entities[0], DEFAULT(parts[HAS_SHADOW]));
}

/* Also learns the ids that commands made. */
static int check_rows(weft_context *context) {
  for (uint32_t i = 0; i < context->batch.count; i++) {
    int32_t key = ((const int32_t *)context->batch.columns[0])[i];
    const model_entity *entity = &reference.entities[key];
    expect(current_route == BY_COMMAND || ids[key] == context->batch.entities[i]);
    ids[key] = context->batch.entities[i];
    expect(context->cell_x ==
           (entity->has[HAS_POSITION] ? (int32_t)entity->values[HAS_POSITION] / 2 % 4 : -1));
  }
  return count_rows(context);
}

static void count_slot(void *user, uint32_t slot, int32_t change) {
  ((int32_t *)user)[slot] += change;
}

static void compare_lore(const Lore *lore, uint32_t value) {
  assert_true(lore->mood == ANGRY && lore->name.length == value && lore->deeds.length == value);
  for (uint32_t i = 0; i < value; i++) {
    assert_int_equal(lore->name.text[i], LETTERS[i]);
    assert_string_equal(((const Deed *)lore->deeds.items)[i].what.text, LETTERS + i);
  }
}

static void compare_entity(int32_t key) {
  const model_entity *entity = &reference.entities[key];
  weft_entity id = ids[key], child = 0;
  assert_int_equal(key_of(id), key);
  for (int part = 0; part < PARTS; part++) {
    assert_int_equal(weft_entity_has(world, id, parts[part]), entity->has[part]);
    if (entity->has[part] && part == HAS_LORE) {
      compare_lore(row_of(id, parts[part]), entity->values[part]);
    } else if (entity->has[part] && part < HAS_TAG) {
      const void *row = row_of(id, parts[part]);
      assert_int_equal(part == HAS_POSITION ? (uint32_t) * (const float *)row
                                            : *(const uint32_t *)row,
                       entity->values[part]);
    }
  }
  assert_int_equal(weft_entity_parent(world, id),
                   entity->parent != NO_KEY ? ids[entity->parent] : 0);
  int32_t child_key = NO_KEY;
  do {
    child_key = next_child_key(&reference, key, child_key);
    child = weft_entity_next_child(world, id, child);
    assert_int_equal(child, child_key != NO_KEY ? ids[child_key] : 0);
  } while (child != 0);
}

static void compare_entities(uint32_t visited_rows) {
  int32_t slots[MODEL_SLOTS] = {0};
  uint32_t living = 0, matching = 0;
  for (int32_t key = 0; key < reference.key_count; key++) {
    const model_entity *entity = &reference.entities[key];
    assert_int_equal(weft_entity_alive(world, ids[key]), entity->alive);
    if (entity->alive) {
      compare_entity(key);
      living++;
      matching += entity->has[HAS_HEALTH] && !entity->has[HAS_TAG];
      slots[entity->values[HAS_OBJECT]] +=
          entity->has[HAS_OBJECT] && entity->values[HAS_OBJECT] > 0;
    }
  }
  assert_int_equal(weft_world_entity_count(world), living);
  assert_int_equal(visited_rows, living);
  assert_int_equal(COUNT(READ(HEALTH), WITHOUT(parts[HAS_TAG])), matching);
  assert_memory_equal(slot_counts, slots, sizeof slots);
  assert_int_equal(notices, reference.notices);
}

static void compare_events(weft_reader *reader) {
  weft_events events;
  uint32_t lost =
      reference.emitted_count > MODEL_EVENTS ? reference.emitted_count - MODEL_EVENTS : 0;
  assert_ok(weft_reader_read(reader, &events));
  assert_int_equal(events.lost, lost);
  assert_int_equal(events.count, reference.emitted_count - lost);
  for (uint32_t i = 0; i < events.count; i++) {
    assert_int_equal(((const uint32_t *)events.data)[i], reference.emitted[lost + i]);
  }
  reference.emitted_count = 0;
}

static void set_up_engine(bool observed, latch *rows) {
  static model_notice kinds[] = {SAW_ADD, SAW_SET, SAW_REMOVE};
  use_threads(1);
  memset(slot_counts, 0, sizeof slot_counts);
  notices = 0;
  KEY = DECLARE("Key", .fields = "int key;");
  PING =
      DECLARE("Ping", .kind = WEFT_KIND_EVENT, .fields = "uint32_t n;", .capacity = MODEL_EVENTS);
  weft_type object =
      DECLARE("Object", .kind = WEFT_KIND_OBJECT, .count = count_slot, .user = slot_counts);
  lore_types lore;
  assert_ok(declare_lore(world, 0, &lore));
  memcpy(parts, (weft_type[]){HEALTH, POSITION, object, lore.lore, MARKED, FROZEN}, sizeof parts);
  GRID(.cell_size = 2, .columns = 4, .rows = 1, .wrap = true);
  PHASES("change", "check");
  ADD("issue", .body = issue_steps, .writes = TYPES(PING), .body_on_owner = true, .scripted = true);
  ADD("step", .kind = WEFT_SYSTEM_FOLLOW_UP, .body = follow_up, .record = "uint32_t index;");
  ADD_QUERY("check", .body = check_rows, .user = rows, .query = TERMS(READ(KEY)), .phase = "check");
  for (int i = 0; observed && i < 3; i++) {
    ADD(.kind = (weft_system_kind)(WEFT_SYSTEM_ON_ADD + i), .observed = HEALTH,
        .body = notice_health, .user = &kinds[i]);
  }
  if (observed) {
    OBSERVE(ADD, MARKED, add_shadow);
  }
}

/* Makes a random step for all that have one part and lack another. */
static void change_all(dice *source, weft_query *keys) {
  static bool matches[MODEL_KEYS];
  model_step step = choose_step(&reference, source);
  uint32_t with = below(source, PARTS), without = (with + 1 + below(source, PARTS - 1)) % PARTS;
  if (step.action != DO_SET && step.action != DO_REMOVE &&
      !(step.action == DO_DESTROY && one_in(source, 3))) {
    return;
  }
  weft_iterator *iterator = NULL;
  weft_query *query = QUERY(WITH(parts[with]), WITHOUT(parts[without]));
  assert_ok(one_in(source, 4) ? weft_query_begin(keys, NULL, &iterator) : WEFT_OK);
  assert_ok(perform(step, NULL, query));
  assert_ok(iterator != NULL ? weft_iterator_end(iterator) : WEFT_OK);
  assert_ok(weft_query_close(query));
  for (int32_t key = 0; key < reference.key_count; key++) {
    const model_entity *entity = &reference.entities[key];
    matches[key] = entity->alive && entity->has[with] && !entity->has[without];
  }
  for (step.key = 0; step.key < reference.key_count; step.key++) {
    if (matches[step.key]) {
      apply_step(&reference, step);
    }
  }
  notices = reference.notices; /* the model does not know the order of the rows */
}

static void play_rounds(uint64_t seed) {
  static latch rows;
  dice source = {seed};
  weft_reader *reader;
  memset(&reference, 0, sizeof reference);
  reference.observed = seed % 2 == 0;
  set_up_engine(reference.observed, &rows);
  weft_query *query = QUERY(WRITE(KEY));
  assert_ok(weft_reader_create(world, PING, &reader));
  for (int round = 0; round < ROUNDS; round++) {
    weft_iterator *iterator = NULL;
    change_all(&source, query);
    current_route = (route)below(&source, ROUTES);
    reference.values_unsure = current_route == IN_ITERATION;
    step_count = below(&source, MAX_STEPS);
    for (uint32_t i = 0; i < step_count; i++) {
      steps[i] = choose_step(&reference, &source);
      applies[i] = apply_step(&reference, steps[i]);
    }
    assert_ok(current_route == IN_ITERATION ? weft_query_begin(query, NULL, &iterator) : WEFT_OK);
    for (uint32_t i = 0; current_route <= IN_ITERATION && i < step_count; i++) {
      perform_step(i, NULL);
    }
    assert_ok(iterator != NULL ? weft_iterator_end(iterator) : WEFT_OK);
    assert_ok(weft_world_verify(world));
    rows = 0;
    RUN(1);
    assert_ok(weft_world_verify(world));
    compare_entities(rows);
    if (one_in(&source, 3)) {
      compare_events(reader);
    }
  }
}

TEST(the_engine_agrees_with_the_model) {
  for_seeds(40, play_rounds);
}

int main(void) {
  return run_all_tests();
}
