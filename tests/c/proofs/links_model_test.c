/* Random links, destroys, clones, prefabs, names and switches reach the engine by every route, and
 * it agrees with a plain model after each round, also through rollbacks and saves. An entity is
 * known by its key, which is its place in the model. */
#include "support/test.h"

#include "support/links.h"
#include "support/saves.h"

enum { KEYS = 400, LINKS = 4000, RELATIONS = 4, NAMES = 6, ROUNDS = 50, STEPS = 16, NONE = 0 };
enum { MANY = 1, DESTROYS = 2 }; /* the bits of a relation's number */
typedef enum route { DIRECT, IN_ITERATION, BY_COMMAND, ROUTES } route;
typedef enum action {
  DO_SPAWN,
  DO_DESTROY,
  DO_UNLINK,
  DO_REMOVE,
  DO_ENABLE,
  DO_CLONE,
  DO_NAME,
  DO_LINK
} action;

typedef struct step {
  action action;
  int key, other, relation, value;
} step;

typedef struct model_link {
  int source, target, relation, value;
} model_link;

/* A parent has a lower key than its children, which are attached in the order of their keys. */
typedef struct model {
  struct {
    bool alive, disabled;
    int parent, name;
    weft_entity id; /* 0 for a child whose id is not known yet */
  } entities[KEYS];
  model_link links[LINKS]; /* from the oldest */
  int key_count, link_count;
} model;

static model now;
static weft_type relations[RELATIONS], PAIR;
static step steps[STEPS];
static int step_count;

static void drop_links(int source, int relation, int target) {
  int kept = 0;
  for (int i = 0; i < now.link_count; i++) {
    model_link link = now.links[i];
    bool goes = (link.source == source && link.relation == relation &&
                 (target == NONE || link.target == target)) ||
                !now.entities[link.source].alive || !now.entities[link.target].alive;
    now.links[kept] = link;
    kept += !goes;
  }
  now.link_count = kept;
}

static void add_link(model_link made) {
  for (int i = 0; i < now.link_count; i++) {
    if (memcmp(&now.links[i], &made, offsetof(model_link, value)) == 0) {
      now.links[i] = made;
      return;
    }
  }
  if (!(made.relation & MANY)) {
    drop_links(made.source, made.relation, NONE);
  }
  now.links[now.link_count++] = made;
}

static void destroy(int key) {
  now.entities[key].alive = false;
  for (int other = 1; other < now.key_count; other++) {
    bool goes = now.entities[other].parent == key;
    for (int i = 0; i < now.link_count; i++) {
      const model_link *link = &now.links[i];
      goes |= link->source == other && link->target == key && (link->relation & DESTROYS);
    }
    if (goes && now.entities[other].alive) {
      destroy(other);
    }
  }
}

static int add_entity(int parent, bool disabled) {
  memset(&now.entities[now.key_count], 0, sizeof *now.entities);
  now.entities[now.key_count].alive = true;
  now.entities[now.key_count].parent = parent;
  now.entities[now.key_count].disabled = disabled;
  return now.key_count++;
}

static void copy_tree(int key, int parent, int *copies, int first) {
  copies[key] = add_entity(parent, now.entities[key].disabled);
  for (int child = key + 1; child < first; child++) {
    if (now.entities[child].alive && now.entities[child].parent == key) {
      copy_tree(child, copies[key], copies, first);
    }
  }
}

static void clone_tree(int key) {
  int copies[KEYS] = {0}, first = now.key_count, links = now.link_count;
  copy_tree(key, now.entities[key].parent, copies, first);
  for (int copy = first; copy < now.key_count; copy++) {
    for (int i = 0; i < links; i++) {
      model_link link = now.links[i];
      if (copies[link.source] == copy) {
        link.source = copy;
        link.target = copies[link.target] ? copies[link.target] : link.target;
        now.links[now.link_count++] = link;
      }
    }
  }
}

static void enable(int key, bool on) {
  now.entities[key].disabled = !on;
  for (int child = key + 1; child < now.key_count; child++) {
    if (now.entities[child].parent == key) {
      enable(child, on);
    }
  }
}

static int owner_of(int name) {
  for (int key = 1; key < now.key_count; key++) {
    if (now.entities[key].alive && now.entities[key].name == name) {
      return key;
    }
  }
  return NONE;
}

static void apply(step *s) {
  switch (s->action) {
  case DO_SPAWN:
    s->key = add_entity(NONE, false);
    add_entity(s->key, false);
    break;
  case DO_DESTROY:
    destroy(s->key);
    drop_links(NONE, 0, NONE);
    break;
  case DO_UNLINK:
  case DO_REMOVE:
    drop_links(s->key, s->relation, s->action == DO_UNLINK ? s->other : NONE);
    break;
  case DO_ENABLE:
    enable(s->key, s->value % 2);
    break;
  case DO_CLONE:
    s->other = now.key_count;
    clone_tree(s->key);
    break;
  case DO_NAME:
    s->other = owner_of(s->value);
    now.entities[s->key].name = s->other ? now.entities[s->key].name : s->value;
    break;
  default:
    add_link((model_link){s->key, s->other, s->relation, s->value});
  }
}

/* One that is alive, and whose id is known or will be by its step. */
static int choose_key(dice *source, int known) {
  for (int tries = 0; tries < 20; tries++) {
    int key = (int)below(source, (uint32_t)now.key_count);
    if (now.entities[key].alive && (key < known || now.entities[key].parent == NONE)) {
      return key;
    }
  }
  return NONE;
}

static void choose_steps(dice *source, route way) {
  int known = now.key_count;
  for (step_count = 0; step_count < STEPS && now.key_count < KEYS - 40; step_count++) {
    step *s = &steps[step_count];
    uint32_t drawn = below(source, 14);
    s->action = drawn < DO_LINK ? (action)drawn : DO_LINK;
    s->key = choose_key(source, known);
    s->other = choose_key(source, known);
    s->relation = (int)below(source, one_in(source, 2) ? RELATIONS : DESTROYS);
    s->value = 1 + (int)below(source, NAMES);
    bool is_barred =
        (s->action == DO_CLONE && (way == BY_COMMAND || now.entities[s->key].parent)) ||
        (s->action == DO_NAME && way != DIRECT);
    s->action = !s->key || !s->other || is_barred ? DO_SPAWN : s->action;
    apply(s);
  }
}

static const char *name_of(int name) {
  static const char *const names[] = {NULL, "a", "bb", "ccc", "dddd", "a longer one", "\xff"};
  return names[name];
}

/* A direct call, or with a context a command. */
static void perform(step s, weft_context *c) {
  weft_entity *entity = &now.entities[s.key].id, *other = &now.entities[s.other].id;
  weft_value link = {relations[s.relation], &s.value, NULL};
  if (s.action == DO_SPAWN && c != NULL) {
    *entity = weft_context_spawn_prefab(c, PAIR, VALUES(POINTS(s.key)));
  } else if (s.action == DO_SPAWN) {
    expect_ok(weft_prefab_spawn(world, PAIR, VALUES(POINTS(s.key)), entity));
  } else if (s.action == DO_DESTROY) {
    expect_ok(c ? weft_context_destroy(c, *entity) : weft_entity_destroy(world, *entity));
  } else if (s.action == DO_UNLINK) {
    expect_ok(c ? weft_context_unlink(c, *entity, link.type, *other)
                : weft_entity_unlink(world, *entity, link.type, *other));
  } else if (s.action == DO_REMOVE) {
    expect_ok(c ? weft_context_remove(c, *entity, link.type)
                : weft_entity_remove(world, *entity, link.type));
  } else if (s.action == DO_ENABLE) {
    expect_ok(c ? weft_context_set_enabled(c, *entity, s.value % 2)
                : weft_entity_set_enabled(world, *entity, s.value % 2));
  } else if (s.action == DO_CLONE) {
    expect_ok(weft_entity_clone(world, *entity, other));
    expect_ok(set_value(*other, POINTS(s.other)));
  } else if (s.action == DO_NAME) {
    expect((weft_entity_set_name(world, *entity, name_of(s.value)) == WEFT_OK) ==
           (s.other == NONE || s.other == s.key));
  } else {
    expect_ok(c ? weft_context_link(c, *entity, &link, *other)
                : weft_entity_link(world, *entity, &link, *other));
  }
}

static int perform_all(weft_context *context) {
  for (int i = 0; i < step_count; i++) {
    perform(steps[i], context);
  }
  return 0;
}

/* A root has its key as its points, and has one child at most. */
static void learn_ids(void) {
  weft_iterator *iterator;
  assert_ok(weft_query_begin(QUERY(READ(HEALTH), MAYBE(disabled_tag())), NULL, &iterator));
  for (const weft_batch *batch; (batch = weft_iterator_next(iterator)) != NULL;) {
    for (uint32_t row = 0; row < batch->count; row++) {
      now.entities[points_of(batch->entities[row])].id = batch->entities[row];
    }
  }
  assert_ok(weft_iterator_end(iterator));
  for (int key = 1; key < now.key_count; key++) {
    if (now.entities[key].alive && now.entities[key].parent) {
      weft_entity parent = now.entities[now.entities[key].parent].id;
      now.entities[key].id = weft_entity_next_child(world, parent, 0);
    }
  }
}

static void compare_links(int key, int relation) {
  weft_entity id = now.entities[key].id, target = 0, source = 0;
  weft_type type = relations[relation];
  for (int i = 0; i < now.link_count; i++) {
    const model_link *link = &now.links[i];
    const void *fields;
    if (link->relation == relation && link->source == key) {
      assert_int_equal(weft_entity_targets(world, id, type, target, &target, 1), 1);
      assert_int_equal(target, now.entities[link->target].id);
      assert_ok(weft_link_get(world, id, type, target, &fields));
      assert_int_equal(*(const int *)fields, link->value);
    }
    if (link->relation == relation && link->target == key) {
      assert_int_equal(weft_entity_sources(world, id, type, source, &source, 1), 1);
      assert_int_equal(source, now.entities[link->source].id);
    }
  }
  assert_int_equal(weft_entity_has(world, id, type), target != 0);
  assert_int_equal(weft_entity_targets(world, id, type, target, &target, 1), 0);
  assert_int_equal(weft_entity_sources(world, id, type, source, &source, 1), 0);
}

static void compare(void) {
  uint32_t living = 0, enabled = 0;
  assert_ok(weft_world_verify(world));
  for (int key = 1; key < now.key_count; key++) {
    weft_entity id = now.entities[key].id;
    assert_int_equal(weft_entity_alive(world, id), now.entities[key].alive);
    for (int relation = 0; now.entities[key].alive && relation < RELATIONS; relation++) {
      compare_links(key, relation);
    }
    living += now.entities[key].alive;
    enabled += weft_entity_enabled(world, id);
    assert_true(!now.entities[key].alive ||
                weft_entity_enabled(world, id) != now.entities[key].disabled);
  }
  for (int name = 1; name <= NAMES; name++) {
    assert_int_equal(weft_entity_lookup(world, name_of(name)), now.entities[owner_of(name)].id);
  }
  assert_int_equal(weft_world_entity_count(world), living);
  assert_int_equal(count_matches((weft_terms){0}), enabled);
}

static void take_steps(route way) {
  weft_iterator *iterator = NULL;
  if (way == BY_COMMAND) {
    RUN(1);
    return;
  }
  assert_ok(way == IN_ITERATION ? weft_query_begin(QUERY(READ(HEALTH)), NULL, &iterator) : WEFT_OK);
  perform_all(NULL);
  assert_ok(iterator != NULL ? weft_iterator_end(iterator) : WEFT_OK);
}

static void play_rounds(uint64_t seed) {
  static model kept;
  dice source = {seed};
  use_threads(1);
  now = kept = (model){.key_count = 1};
  for (int i = 0; i < RELATIONS; i++) {
    relations[i] =
        RELATION((char[]){(char)('A' + i), 0}, "int value;", .many = i & MANY,
                 .on_destroy = i & DESTROYS ? WEFT_DESTROY_SOURCES : WEFT_UNLINK_SOURCES);
  }
  PAIR = PREFAB("Pair", WITH_CHILDREN(PREFAB("Half", WITH_VALUES(DEFAULT(MARKED)))));
  ADD("issue", .body = perform_all, .reads = NO_TYPES);
  if (seed % 2) {
    OBSERVE(REMOVE, relations[0], do_nothing);
  }
  weft_snapshot *snapshot = take_snapshot();
  for (int round = 0; round < ROUNDS; round++) {
    route way = (route)below(&source, ROUTES);
    choose_steps(&source, way);
    take_steps(way);
    learn_ids();
    compare();
    if (one_in(&source, 4)) {
      save bytes = save_of_world();
      assert_ok(load_save(bytes, NULL));
      free(bytes.bytes);
    } else if (one_in(&source, 3)) {
      assert_ok(weft_world_snapshot(world, &snapshot));
      kept = now;
    } else if (one_in(&source, 4)) {
      RESTORE(snapshot);
      now = kept;
    }
    compare();
  }
  assert_ok(weft_snapshot_close(snapshot));
}

TEST(the_engine_agrees_with_the_model) {
  for_seeds(20, play_rounds);
}

int main(void) {
  return run_all_tests();
}
