#include "support/test.h"

static weft_type declare_ping(uint32_t capacity) {
  return DECLARE("Ping", .kind = WEFT_KIND_EVENT, .fields = "int n;", .capacity = capacity,
                 .defaults = &(int){-1});
}

static weft_reader *reader_of(weft_type event) {
  weft_reader *reader = NULL;
  assert_ok(weft_reader_create(world, event, &reader));
  return reader;
}

static void emit_range(weft_type event, int first, int stop) {
  for (int n = first; n < stop; n++) {
    assert_ok(weft_world_emit(world, event, &n));
  }
}

static void assert_reads(weft_reader *reader, int first, int stop, uint64_t lost) {
  weft_events events;
  assert_ok(weft_reader_read(reader, &events));
  assert_int_equal(events.count, stop - first);
  assert_int_equal(events.lost, lost);
  for (int n = first; n < stop; n++) {
    assert_int_equal(((const int *)events.data)[n - first], n);
  }
}

TEST(each_reader_sees_each_event_once_in_order) {
  weft_type ping = declare_ping(0);
  weft_reader *quick = reader_of(ping), *slow = reader_of(ping);
  emit_range(ping, 0, 3);
  assert_reads(quick, 0, 3, 0);
  assert_reads(quick, 0, 0, 0);
  emit_range(ping, 3, 500);
  assert_reads(quick, 3, 500, 0);
  assert_reads(slow, 0, 500, 0);
  assert_ok(weft_reader_close(slow));
}

TEST(an_event_without_data_has_the_defaults) {
  weft_type ping = declare_ping(0);
  assert_ok(weft_world_emit(world, ping, NULL));
  assert_reads(reader_of(ping), -1, 0, 0);
}

TEST(a_new_reader_starts_at_the_oldest_event_kept) {
  weft_type ping = declare_ping(5);
  emit_range(ping, 0, 12);
  assert_reads(reader_of(ping), 7, 12, 0);
}

TEST(past_the_capacity_the_oldest_are_dropped_and_the_loss_is_reported_once) {
  weft_type ping = declare_ping(5);
  weft_reader *reader = reader_of(ping);
  for (int round = 0, next = 0; round < 30; round++) {
    int lost = round > 5 ? round - 5 : 0;
    emit_range(ping, next, next + round);
    assert_reads(reader, next + lost, next + round, (uint64_t)lost);
    next += round;
  }
  assert_reads(reader, 0, 0, 0);
}

TEST(the_default_capacity_bounds_memory) {
  weft_type ping = declare_ping(0);
  weft_reader *reader = reader_of(ping);
  emit_range(ping, 0, 200000);
  size_t bytes = memory.bytes;
  emit_range(ping, 200000, 400000);
  assert_int_equal(memory.bytes, bytes);
  assert_reads(reader, 400000 - 65536, 400000, 400000 - 65536);
}

TEST(what_was_read_lasts_while_more_is_emitted) {
  weft_events events;
  weft_type ping = declare_ping(4);
  emit_range(ping, 0, 3);
  assert_ok(weft_reader_read(reader_of(ping), &events));
  emit_range(ping, 3, 100);
  assert_memory_equal(events.data, ((int[]){0, 1, 2}), 3 * sizeof(int));
}

TEST(the_largest_capacity_is_allocated_as_it_is_needed) {
  weft_type type;
  assert_refused(weft_type_declare(world,
                                   TYPE("Ping", .kind = WEFT_KIND_EVENT, .fields = "int n;",
                                        .capacity = WEFT_MAX_EVENT_CAPACITY + 1),
                                   &type),
                 WEFT_ERROR_LIMIT, "67108864");
  weft_type ping = declare_ping(WEFT_MAX_EVENT_CAPACITY);
  emit_range(ping, 0, 10);
  assert_true(memory.peak_bytes < WEFT_MAX_EVENT_CAPACITY / 4);
  emit_range(ping, 10, 2200000);
  assert_reads(reader_of(ping), 0, 2200000, 0);
}

TEST(what_is_not_an_event_is_refused) {
  weft_reader *reader;
  assert_refused(weft_world_emit(world, SCORE, NULL), WEFT_ERROR_ARGUMENT, "Score", "event");
  assert_refused(weft_reader_create(world, HEALTH, &reader), WEFT_ERROR_ARGUMENT, "Health");
}

int main(void) {
  return run_all_tests();
}
