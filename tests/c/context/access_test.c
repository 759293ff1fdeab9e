#include "support/test.h"

static weft_entity subject;

#define USER_TYPE (*(const weft_type *)context->user)

static int read_data(weft_context *context) {
  weft_context_read(context, USER_TYPE, NULL);
  return 0;
}

static int write_data(weft_context *context) {
  weft_context_write(context, USER_TYPE, NULL);
  return 0;
}

static int get_row(weft_context *context) {
  weft_context_get(context, subject, USER_TYPE);
  return 0;
}

static int mut_row(weft_context *context) {
  weft_context_mut(context, subject, USER_TYPE);
  return 0;
}

static int emit_event(weft_context *context) {
  weft_context_emit(context, USER_TYPE, NULL);
  return 0;
}

static int read_events(weft_context *context) {
  weft_events events = {0};
  weft_context_events(context, USER_TYPE, &events);
  return 0;
}

static int swap_with_front(weft_context *context) {
  weft_context_swap(context, FRONT, USER_TYPE);
  return 0;
}

/* The run faults with the system's name, the type's and the word. */
#define assert_denied(status, name, word, ...)                                                     \
  (ADD("nosy", __VA_ARGS__), assert_faults("nosy", status, name, word), renew_schedule())
#define assert_allowed(...) (ADD("fine", __VA_ARGS__), RUN(1), renew_schedule())

TEST(undeclared_access_names_the_type_and_the_declaration_to_add) {
  const weft_status denied = WEFT_ERROR_ACCESS;
  subject = SPAWN(POINTS(1));
  assert_denied(denied, "Score", "reads", .body = read_data, .user = &SCORE, .reads = NO_TYPES);
  assert_mentions(weft_last_error(), "nosy");
  assert_denied(denied, "Front", "writes", .body = write_data, .user = &FRONT,
                .reads = TYPES(FRONT));
  assert_denied(denied, "Health", "reads", .body = get_row, .user = &HEALTH, .reads = NO_TYPES);
  assert_denied(denied, "Health", "writes", .body = mut_row, .user = &HEALTH,
                .reads = TYPES(HEALTH));
  assert_denied(denied, "Hit", "writes", .body = emit_event, .user = &HIT, .reads = TYPES(HIT));
  assert_denied(denied, "Hit", "reads", .body = read_events, .user = &HIT, .writes = TYPES(HIT));
  assert_denied(denied, "Back", "writes", .body = swap_with_front, .user = &BACK,
                .writes = TYPES(FRONT), .reads = TYPES(BACK));
  assert_denied(denied, "Health", "reads", .body = get_row, .user = &HEALTH,
                .kind = WEFT_SYSTEM_QUERY, .query = TERMS(WITH(HEALTH)));
}

TEST(writing_includes_reading_and_an_exclusive_body_declares_nothing) {
  subject = SPAWN(POINTS(1));
  assert_allowed(.body = read_data, .user = &SCORE, .writes = TYPES(SCORE));
  assert_allowed(.body = get_row, .user = &HEALTH, .writes = TYPES(HEALTH));
  assert_allowed(.body = write_data, .user = &SCORE);
  assert_allowed(.body = mut_row, .user = &HEALTH);
  assert_allowed(.body = emit_event, .user = &HIT);
  assert_allowed(.body = read_events, .user = &HIT);
}

TEST(the_wrong_kind_of_type_is_refused) {
  const weft_status wrong = WEFT_ERROR_ARGUMENT;
  weft_type unknown = 999, floats = DECLARE("Floats", .kind = WEFT_KIND_BUFFER, .fields = "float");
  assert_denied(wrong, "Health", "", .body = read_data, .user = &HEALTH, .reads = TYPES(HEALTH));
  assert_denied(wrong, "Score", "", .body = get_row, .user = &SCORE, .reads = TYPES(SCORE));
  assert_denied(wrong, "Front", "", .body = emit_event, .user = &FRONT, .writes = TYPES(FRONT));
  assert_denied(wrong, "Score", "", .body = swap_with_front, .user = &SCORE);
  assert_denied(WEFT_ERROR_LAYOUT, "Floats", "Front", .body = swap_with_front, .user = &floats);
  assert_denied(wrong, "999", "", .body = get_row, .user = &unknown, .reads = NO_TYPES);
}

TEST(a_parallel_body_cannot_reach_rows_that_its_system_writes) {
  subject = SPAWN(POINTS(1), AT(0, 0));
  assert_denied(WEFT_ERROR_ACCESS, "Health", "checkerboard", .kind = WEFT_SYSTEM_QUERY,
                .parallel = true, .body = get_row, .user = &HEALTH, .query = TERMS(WRITE(HEALTH)));
  assert_denied(WEFT_ERROR_ACCESS, "Health", "checkerboard", .kind = WEFT_SYSTEM_QUERY,
                .parallel = true, .body = mut_row, .user = &HEALTH, .query = TERMS(READ(POSITION)),
                .writes = TYPES(HEALTH));
  assert_allowed(.kind = WEFT_SYSTEM_QUERY, .parallel = true, .body = get_row, .user = &POSITION,
                 .query = TERMS(WRITE(HEALTH), READ(POSITION)));
  assert_allowed(.kind = WEFT_SYSTEM_QUERY, .body = mut_row, .user = &HEALTH,
                 .query = TERMS(WRITE(HEALTH)));
}

TEST(a_chunk_has_no_access_to_entities) {
  subject = SPAWN(POINTS(1));
  assert_denied(WEFT_ERROR_ACCESS, "chunked", "entities", .kind = WEFT_SYSTEM_CHUNKED, .chunks = 1,
                .body = get_row, .user = &HEALTH, .reads = TYPES(HEALTH));
}

TEST(swap_exchanges_contents_and_lengths_but_not_in_a_parallel_body) {
  const void *data;
  uint32_t length;
  assert_ok(weft_world_resize(world, BACK, 3));
  *(int32_t *)data_of(BACK) = 9;
  assert_allowed(.body = swap_with_front, .user = &BACK, .writes = TYPES(FRONT, BACK));
  assert_ok(weft_world_read(world, FRONT, &data, &length));
  assert_int_equal(length, 3);
  assert_int_equal(*(const int32_t *)data, 9);
  assert_denied(WEFT_ERROR_ACCESS, "swap", "parallel", .kind = WEFT_SYSTEM_CHUNKED, .chunks = 1,
                .body = swap_with_front, .user = &BACK, .writes = TYPES(FRONT, BACK));
}

static int look_around(weft_context *context) {
  weft_entity child = weft_context_next_child(context, subject, 0);
  expect(weft_context_parent(context, child) == subject);
  expect(weft_context_next_child(context, subject, child) == 0);
  expect(weft_context_has(context, child, POSITION) && !weft_context_has(context, child, HEALTH));
  expect(weft_context_alive(context, child) && !weft_context_alive(context, child + 99));
  expect(weft_context_get(context, child, HEALTH) == NULL);
  expect(weft_context_mut(context, 0, HEALTH) == NULL);
  ((Health *)weft_context_mut(context, subject, HEALTH))->points++;
  return 0;
}

TEST(a_dead_entity_or_absent_row_is_no_failure_and_structure_needs_no_declaration) {
  subject = SPAWN(POINTS(1));
  assert_ok(weft_entity_set_parent(world, SPAWN(AT(0, 0)), subject));
  assert_allowed(.body = look_around, .writes = TYPES(HEALTH));
  assert_int_equal(points_of(subject), 2);
}

static int recover(weft_context *context) {
  expect(weft_context_read(context, SCORE, NULL) == NULL && context->status == WEFT_ERROR_ACCESS);
  expect(strstr(weft_context_message(context), "Score") != NULL);
  context->status = WEFT_OK;
  return context->tick == 0 ? 0 : BODY_FAILED;
}

TEST(a_body_may_clear_the_status_of_a_failed_call_and_its_message_goes_too) {
  ADD("recover", .body = recover, .reads = NO_TYPES);
  RUN(1);
  assert_faults("recover", BODY_FAILED, "returned status 1234");
}

static weft_query *reading, *writing, *foreign;

static weft_status iterate(weft_query *query) {
  weft_iterator *iterator;
  weft_status status = weft_query_begin(query, NULL, &iterator);
  return status == WEFT_OK ? weft_iterator_end(iterator) : status;
}

static int use_world_on_owner(weft_context *context) {
  const void *seen;
  void *data;
  uint64_t hash;
  double value;
  weft_type type;
  expect_ok(weft_entity_get(world, subject, HEALTH, &seen));
  expect_ok(weft_world_read(world, SCORE, &seen, NULL));
  expect_ok(iterate(reading));
  expect_fails(iterate(writing), WEFT_ERROR_ACCESS, "Health", "owner");
  expect_fails(iterate(foreign), WEFT_ERROR_ACCESS, "Position");
  expect_fails(weft_entity_get(world, subject, POSITION, &seen), WEFT_ERROR_ACCESS, "Position");
  expect_fails(weft_world_read(world, FRONT, &seen, NULL), WEFT_ERROR_ACCESS, "Front");
  expect_fails(weft_entity_spawn(world, NULL, 0, NULL), WEFT_ERROR_STATE, "exclusive");
  expect_fails(weft_entity_destroy(world, subject), WEFT_ERROR_STATE, "");
  expect_fails(set_value(subject, POINTS(5)), WEFT_ERROR_STATE, "");
  expect_fails(weft_entity_mut(world, subject, HEALTH, &data), WEFT_ERROR_STATE, "");
  expect_fails(weft_world_write(world, SCORE, &data, NULL), WEFT_ERROR_STATE, "");
  expect_fails(weft_world_resize(world, FRONT, 1), WEFT_ERROR_STATE, "");
  expect_fails(weft_world_emit(world, HIT, NULL), WEFT_ERROR_STATE, "");
  expect_fails(weft_world_hash(world, &hash), WEFT_ERROR_STATE, "");
  expect_fails(weft_world_random(world, &value), WEFT_ERROR_STATE, "");
  expect_fails(weft_type_declare(world, TYPE("New", .kind = WEFT_KIND_TAG), &type),
               WEFT_ERROR_STATE, "");
  return note_name(context);
}

static int use_world_in_parallel(weft_context *context) {
  const void *seen;
  expect(weft_entity_get(world, subject, HEALTH, &seen) != WEFT_OK);
  expect(iterate(reading) != WEFT_OK);
  expect(weft_entity_alive(world, subject) && weft_type_find(world, "Health") == HEALTH);
  return note_name(context);
}

TEST(only_an_owner_body_reads_the_world_and_only_within_its_declared_access) {
  subject = SPAWN(POINTS(1), AT(0, 0));
  reading = QUERY(READ(HEALTH), WITH(POSITION));
  writing = QUERY(WRITE(HEALTH));
  foreign = QUERY(READ(POSITION));
  uint64_t hash = world_hash();
  ADD("owner", .body = use_world_on_owner, .reads = TYPES(HEALTH, SCORE), .body_on_owner = true);
  ADD_PARALLEL("parallel", .body = use_world_in_parallel, .query = TERMS(READ(HEALTH)),
               .after = NAMES("owner"));
  RUN(1);
  assert_notes("owner parallel");
  assert_int_equal(world_hash(), hash);
}

static int declare_and_use(weft_context *context) {
  for (unsigned i = 0; i < 200; i++) {
    char name[16];
    weft_type type;
    snprintf(name, sizeof name, "Late%u", i);
    expect_ok(
        weft_type_declare(world, TYPE(name, .kind = WEFT_KIND_EVENT, .fields = "int n;"), &type));
    expect_ok(weft_context_emit(context, type, NULL));
    *(weft_type *)context->user = type;
  }
  return 0;
}

TEST(a_type_declared_during_a_run_is_open_to_exclusive_bodies_only) {
  weft_type late = 0;
  ADD("declare", .body = declare_and_use, .user = &late);
  ADD("read", .body = read_events, .user = &late);
  ADD("nosy", .body = emit_event, .user = &late, .reads = NO_TYPES);
  assert_faults("nosy", WEFT_ERROR_ACCESS, "Late199");
}

static int find_score(weft_context *context) {
  expect(weft_context_find(context, "Score") == SCORE);
  return 0;
}

static int find_typo(weft_context *context) {
  expect(weft_context_find(context, "Scoer") == 0);
  return 0;
}

TEST(a_body_finds_a_type_by_name) {
  assert_allowed(.body = find_score, .reads = NO_TYPES);
  assert_denied(WEFT_ERROR_ARGUMENT, "Scoer", "not declared", .body = find_typo);
}

static int find_types(weft_context *context) {
  expect(weft_context_find(context, "Score") == SCORE);
  expect(weft_context_find(context, "Scores") == 0);
  return 0;
}

TEST(a_body_finds_a_type_by_name_and_fails_on_an_unknown_one) {
  assert_denied(WEFT_ERROR_ARGUMENT, "Scores", "", .body = find_types, .reads = NO_TYPES);
}

int main(void) {
  return run_all_tests();
}
