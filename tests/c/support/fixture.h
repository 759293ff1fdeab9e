/* The world that each test starts with, and shorthand for descriptors. Closing it checks the
 * storage's invariants and that every byte came back. */
#ifndef WEFT_TEST_FIXTURE_H
#define WEFT_TEST_FIXTURE_H

#include "support/allocator.h"
#include "support/check.h"

WEFT_STRUCT_DEFINE(Position, float x, y;);
WEFT_STRUCT_DEFINE(Velocity, float x, y;);
WEFT_STRUCT_DEFINE(Health, int32_t points, armor;); /* defaults: 100, 7 */
WEFT_STRUCT_DEFINE(Target, weft_ref entity;);
WEFT_STRUCT_DEFINE(Score, int64_t total; double sum; int32_t low, high;);
WEFT_STRUCT_DEFINE(Hit, weft_ref entity; int32_t amount;);

enum { BUFFER_LENGTH = 64 };

extern weft_world *world;
extern weft_schedule *schedule;
extern test_memory memory;
extern weft_type POSITION, VELOCITY, HEALTH, TARGET; /* components */
extern weft_type FROZEN, MARKED;                     /* tags */
extern weft_type SCORE;                              /* a resource */
extern weft_type FRONT, BACK;                        /* buffers of int32_t */
extern weft_type HIT;                                /* an event */

void open_fixture(weft_world_desc desc);
void close_fixture(void);
/* Starts again with that many threads, which are offered all work, however small. */
void use_threads(int32_t threads);
/* The same, but skips the test in a build without threads. */
void need_threads(int32_t threads);
/* Replaces the schedule with an empty one. */
void renew_schedule(void);

#define ARRAY(type, ...) ((const type[]){__VA_ARGS__})
#define LIST(type, ...) ARRAY(type, __VA_ARGS__), COUNT_OF(ARRAY(type, __VA_ARGS__))
#define TYPES(...) ((weft_types){LIST(weft_type, __VA_ARGS__)})
/* Declares no access, which unlike declaring nothing is not exclusive. */
#define NO_TYPES ((weft_types){ARRAY(weft_type, 0), 0})
#define NAMES(...) ((weft_names){LIST(char *const, __VA_ARGS__)})
#define TERMS(...) ((weft_terms){LIST(weft_term, __VA_ARGS__)})
#define REDUCE(...) ((weft_reductions){LIST(weft_reduction, __VA_ARGS__)})
#define VALUES(...) LIST(weft_value, __VA_ARGS__)
#define READ(component) ((weft_term){.type = (component), .access = WEFT_READ})
#define WRITE(component) ((weft_term){.type = (component), .access = WEFT_WRITE})
#define WITH(component) ((weft_term){.type = (component), .access = WEFT_WITH})
#define WITHOUT(component) ((weft_term){.type = (component), .access = WEFT_WITHOUT})
#define ANY(component, set) ((weft_term){.type = (component), .access = WEFT_ANY, .group = (set)})
#define MAYBE(component) ((weft_term){.type = (component), .optional = true})
#define DEFAULT(component) ((weft_value){.type = (component)})
#define AT(x, y) ((weft_value){.type = POSITION, .data = &(Position){(float)(x), (float)(y)}})
#define POINTS(n) ((weft_value){.type = HEALTH, .data = &(Health){(int32_t)(n), 0}})
#define AIMING_AT(id) ((weft_value){.type = TARGET, .data = &(Target){(weft_ref)(id)}})

#define TYPE(...) (&(weft_type_desc){__VA_ARGS__})
#define SYSTEM(...) (&(weft_system_desc){__VA_ARGS__})
#define DECLARE(...) declare(ASSERT_SITE, TYPE(__VA_ARGS__))
#define SPAWN(...) spawn(ASSERT_SITE, VALUES(__VA_ARGS__))
#define SPAWN_MANY(n, ...)                                                                         \
  assert_ok(weft_entity_spawn_many(world, n, VALUES(__VA_ARGS__), NULL, NULL))
#define QUERY(...) make_query(TERMS(__VA_ARGS__))
#define COUNT(...) count_matches(TERMS(__VA_ARGS__))
#define GRID(...)                                                                                  \
  assert_ok(weft_grid_declare(world, &(weft_grid_desc){.position = POSITION, __VA_ARGS__}))
#define PHASES(...) assert_ok(weft_schedule_phases(schedule, LIST(char *const, __VA_ARGS__)))
#define ADD(...) assert_ok(weft_schedule_add(schedule, SYSTEM(__VA_ARGS__)))
#define ADD_QUERY(...) ADD(__VA_ARGS__, .kind = WEFT_SYSTEM_QUERY)
#define ADD_PARALLEL(...) ADD_QUERY(__VA_ARGS__, .parallel = true)
#define ADD_CHUNKED(...) ADD(__VA_ARGS__, .kind = WEFT_SYSTEM_CHUNKED)
#define OBSERVE(when, component, function)                                                         \
  ADD(.kind = WEFT_SYSTEM_ON_##when, .observed = (component), .body = (function))
#define RUN(ticks) run_ticks(ASSERT_SITE, ticks)

/* As assert_fails, and the world's hash stays as it was. */
#define assert_refused(call, status, ...)                                                          \
  do {                                                                                             \
    uint64_t hash_before = world_hash();                                                           \
    assert_fails(call, status, __VA_ARGS__);                                                       \
    assert_int_equal(world_hash(), hash_before);                                                   \
  } while (0)
/* The build fails with the words. The schedule is then replaced. */
#define assert_rejected(...)                                                                       \
  (assert_fails(weft_schedule_build(schedule), WEFT_ERROR_BUILD, __VA_ARGS__), renew_schedule())
/* A run faults, first in that system, with the status and the words. It is then reset. */
#define assert_faults(system, status, ...)                                                         \
  check_fault(ASSERT_SITE, system, status, WORDS(__VA_ARGS__))

#define DT 0.25

weft_type declare(check_site site, const weft_type_desc *desc);
weft_entity spawn(check_site site, const weft_value *values, uint32_t count);
void run_ticks(check_site site, uint32_t ticks);
void check_fault(check_site site, const char *system, int status, const char *const *words);
weft_query *make_query(weft_terms terms);
uint32_t count_matches(weft_terms terms);
uint64_t world_hash(void);
/* Also covers what a game cannot read, but what decides its later ticks. */
uint64_t deep_hash(void);
weft_status set_value(weft_entity entity, weft_value value);
/* The entity's row, or NULL. */
const void *row_of(weft_entity entity, weft_type type);
int32_t points_of(weft_entity entity);
/* A resource or buffer, for writing. */
void *data_of(weft_type type);
weft_system_stats stats_of(const char *system);
/* Declares a grid of unit cells and puts an entity with Health in the middle of each. */
void fill_grid(uint32_t columns, uint32_t rows, bool wrap, weft_entity *entities);

#endif
