/* What a world does when the system refuses a thread. This program is linked with --wrap, so the
 * library's calls to pthread_create come here. */
#include "weft/weft.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

enum { WORKERS = 3, ITEMS = 64 };

static int threads_left;

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*entry)(void *), void *argument);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*entry)(void *), void *argument);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*entry)(void *), void *argument) {
  if (threads_left == 0) {
    return EAGAIN;
  }
  threads_left--;
  return __real_pthread_create(thread, attributes, entry, argument);
}

static int count_visit(weft_context *context) {
  int *visits = context->user;
  visits[context->index]++;
  return 0;
}

static weft_world *make_world(void) {
  weft_world *world = NULL;
  weft_world_desc desc = {.threads = 1 + WORKERS, .share_always = true};
  assert_int_equal(weft_world_create(&desc, &world), WEFT_OK);
  return world;
}

static weft_status visit_all(weft_world *world, int visits[ITEMS]) {
  memset(visits, 0, ITEMS * sizeof *visits);
  weft_for_each_desc desc = {.count = ITEMS, .body = count_visit, .user = visits};
  return weft_world_for_each(world, &desc);
}

static void a_refused_thread_is_an_error_and_the_next_try_works(void **state) {
  (void)state;
  for (int allowed = 0; allowed < WORKERS; allowed++) {
    weft_world *world = make_world();
    int visits[ITEMS];
    threads_left = allowed;
    assert_int_equal(visit_all(world, visits), WEFT_ERROR_PLATFORM);
    assert_non_null(strstr(weft_last_error(), "cannot start worker"));
    assert_int_equal(weft_world_verify(world), WEFT_OK);

    threads_left = INT_MAX;
    assert_int_equal(visit_all(world, visits), WEFT_OK);
    for (int i = 0; i < ITEMS; i++) {
      assert_int_equal(visits[i], 1);
    }
    assert_int_equal(weft_world_close(world), WEFT_OK);
  }
}

static void a_world_with_only_some_of_its_workers_closes(void **state) {
  (void)state;
  weft_world *world = make_world();
  int visits[ITEMS];
  threads_left = 1;
  assert_int_equal(visit_all(world, visits), WEFT_ERROR_PLATFORM);
  assert_int_equal(weft_world_close(world), WEFT_OK);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_refused_thread_is_an_error_and_the_next_try_works),
      cmocka_unit_test(a_world_with_only_some_of_its_workers_closes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
