/* The core count, and the "auto" thread count that follows from it.
 *
 * A test cannot give itself 32 cores or a quota, so this program is linked with --wrap: the
 * library's calls to the system come here, and pass on unless a test pretends otherwise. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "weft/weft.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static struct {
  int cores;
  const char *cpu_max;
} pretend;

int __real_sched_getaffinity(pid_t process, size_t size, cpu_set_t *mask);
int __wrap_sched_getaffinity(pid_t process, size_t size, cpu_set_t *mask);
FILE *__real_fopen(const char *path, const char *mode);
FILE *__wrap_fopen(const char *path, const char *mode);

int __wrap_sched_getaffinity(pid_t process, size_t size, cpu_set_t *mask) {
  if (pretend.cores == 0) {
    return __real_sched_getaffinity(process, size, mask);
  }
  CPU_ZERO_S(size, mask);
  for (int i = 0; i < pretend.cores; i++) {
    CPU_SET_S(2 * i + 1, size, mask);
  }
  return 0;
}

static FILE *open_text(const char *text) {
  return fmemopen((void *)text, strlen(text), "r");
}

FILE *__wrap_fopen(const char *path, const char *mode) {
  if (!pretend.cpu_max) {
    return __real_fopen(path, mode);
  }
  if (strcmp(path, "/proc/self/cgroup") == 0) {
    return open_text("0::/game\n");
  }
  if (strcmp(path, "/proc/self/mountinfo") == 0) {
    return open_text("30 22 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  }
  return strcmp(path, "/sys/fs/cgroup/game/cpu.max") == 0 ? open_text(pretend.cpu_max) : NULL;
}

static int stop_pretending(void **state) {
  (void)state;
  memset(&pretend, 0, sizeof pretend);
  return 0;
}

static void assert_auto_threads(uint32_t expected) {
  weft_world *world = NULL;
  assert_int_equal(weft_world_create(&(weft_world_desc){.threads = WEFT_THREADS_AUTO}, &world),
                   WEFT_OK);
#ifdef WEFT_NO_THREADS
  expected = 1;
#endif
  assert_int_equal(weft_world_thread_count(world), expected);
  assert_int_equal(weft_world_close(world), WEFT_OK);
}

static void auto_makes_no_worker_when_pinned_to_one_core(void **state) {
  (void)state;
  cpu_set_t all;
  cpu_set_t one;
  assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  assert_int_equal(weft_usable_cores(), 1);
  assert_auto_threads(1);
  assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
}

static void auto_leaves_two_cores_free_and_makes_1_to_15_workers(void **state) {
  (void)state;
  static const int workers_by_cores[][2] = {{1, 0},   {2, 1},   {3, 1},   {4, 2},    {8, 6},
                                            {16, 14}, {17, 15}, {18, 15}, {2000, 15}};
  pretend.cpu_max = "max 100000\n";
  for (size_t i = 0; i < sizeof workers_by_cores / sizeof workers_by_cores[0]; i++) {
    pretend.cores = workers_by_cores[i][0];
    assert_int_equal(weft_usable_cores(), pretend.cores);
    assert_auto_threads(1 + workers_by_cores[i][1]);
  }
}

static void auto_follows_the_lower_of_quota_and_mask(void **state) {
  (void)state;
  pretend.cores = 32;
  pretend.cpu_max = "600000 100000\n";
  assert_auto_threads(5);
  pretend.cores = 4;
  assert_auto_threads(3);
  pretend.cpu_max = "50000 100000\n";
  assert_auto_threads(1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_teardown(auto_makes_no_worker_when_pinned_to_one_core, stop_pretending),
      cmocka_unit_test_teardown(auto_leaves_two_cores_free_and_makes_1_to_15_workers,
                                stop_pretending),
      cmocka_unit_test_teardown(auto_follows_the_lower_of_quota_and_mask, stop_pretending),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
