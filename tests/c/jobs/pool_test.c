#ifdef __linux__
#define _GNU_SOURCE
#include <dirent.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "support/test.h"

#include "platform/platform.h"

static weft_status occupy_all_threads(void) {
  latch gate = 0;
  weft_for_each_desc desc = {weft_world_thread_count(world), meet_all_threads, &gate, .chunk = 1};
  return weft_world_for_each(world, &desc);
}

static uint32_t automatic_threads(void) {
  use_threads(WEFT_THREADS_AUTO);
  return weft_world_thread_count(world);
}

TEST(auto_leaves_two_cores_free_within_bounds) {
  need_threads(2);
  uint32_t cores = weft_usable_cores();
  uint32_t workers = cores == 1 ? 0 : cores <= 3 ? 1 : cores >= 17 ? 15 : cores - 2;
  assert_int_equal(automatic_threads(), 1 + workers);
}

TEST(the_thread_count_reaches_its_limit) {
  weft_world *made;
  assert_fails(weft_world_create(&(weft_world_desc){.threads = WEFT_MAX_THREADS + 1}, &made),
               WEFT_ERROR_LIMIT, "256");
  use_threads(WEFT_MAX_THREADS);
  assert_ok(occupy_all_threads());
}

#ifdef WEFT_NO_THREADS
TEST(a_build_without_threads_runs_all_on_the_caller) {
  latch calls = 0;
  use_threads(8);
  assert_int_equal(weft_world_thread_count(world), 1);
  ADD_CHUNKED("chunks", .body = count_calls, .user = &calls, .chunks = 9);
  RUN(1);
  assert_int_equal(calls, 9);
}
#endif

#if defined(__linux__) && !defined(WEFT_NO_THREADS)
typedef struct census {
  uint32_t threads, workers, sleeping_workers;
} census;

static census take_census(void) {
  census result = {0};
  DIR *tasks = opendir("/proc/self/task");
  assert_non_null(tasks);
  for (struct dirent *task; (task = readdir(tasks)) != NULL;) {
    char path[300], line[300];
    snprintf(path, sizeof path, "/proc/self/task/%s/stat", task->d_name);
    FILE *file = task->d_name[0] != '.' ? fopen(path, "r") : NULL;
    if (file != NULL) {
      bool worker = fgets(line, sizeof line, file) != NULL && strstr(line, "(weft-") != NULL;
      result.threads++;
      result.workers += worker;
      result.sleeping_workers += worker && strstr(line, ") S ") != NULL;
      fclose(file);
    }
  }
  closedir(tasks);
  return result;
}

static bool workers_are_asleep(void *count) {
  census now = take_census();
  return now.workers == *(uint32_t *)count && now.sleeping_workers == now.workers;
}

TEST(workers_start_at_the_first_shared_work_sleep_when_idle_and_end_with_the_world) {
  await_condition(workers_are_asleep, &(uint32_t){0});
  uint32_t before = take_census().threads;
  use_threads(4);
  SPAWN_MANY(100, POINTS(1));
  ADD("exclusive", .body = do_nothing);
  RUN(3);
  assert_ok(weft_world_for_each(world, &(weft_for_each_desc){1, .body = do_nothing}));
  assert_int_equal(take_census().threads, before);
  for (int round = 0; round < 3; round++) {
    assert_ok(occupy_all_threads());
    await_condition(workers_are_asleep, &(uint32_t){3});
  }
  close_fixture();
  await_condition(workers_are_asleep, &(uint32_t){0});
}

TEST(one_trivial_system_starts_no_worker) {
  uint32_t before = take_census().threads;
  close_fixture();
  open_fixture((weft_world_desc){.threads = 16});
  SPAWN_MANY(5, POINTS(1));
  ADD_PARALLEL("trivial", .body = add_point, .query = TERMS(WRITE(HEALTH)));
  RUN(600);
  assert_true(take_census().threads <= before);
}

TEST(auto_follows_the_affinity_mask) {
  cpu_set_t all, one;
  assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
  CPU_ZERO(&one);
  CPU_SET((size_t)sched_getcpu(), &one);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  uint32_t threads = automatic_threads();
  assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
  assert_int_equal(threads, 1);
}

/* The sanitizers' own mappings do not survive a limit on the address space. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif

#ifndef SANITIZED
/* Leaves that much room. False under an emulator that ignores the limit. */
static bool limit_address_space(const struct rlimit *usual, size_t room) {
  char pages[64] = "";
  FILE *file = fopen("/proc/self/statm", "r");
  assert_non_null(file);
  assert_non_null(fgets(pages, sizeof pages, file));
  fclose(file);
  struct rlimit tight = *usual, actual;
  tight.rlim_cur = strtoull(pages, NULL, 10) * 4096 + room;
  return setrlimit(RLIMIT_AS, &tight) == 0 && getrlimit(RLIMIT_AS, &actual) == 0 &&
         actual.rlim_cur == tight.rlim_cur;
}

TEST(a_thread_that_cannot_start_is_an_error_that_leaves_the_world_valid) {
  struct rlimit usual;
  assert_int_equal(getrlimit(RLIMIT_AS, &usual), 0);
  for (unsigned stacks = 0; stacks < 2; stacks++) {
    latch calls = 0;
    use_threads(8);
    ADD_CHUNKED("chunks", .body = count_calls, .user = &calls, .chunks = 16);
    if (!limit_address_space(&usual, 512 << 10)) {
      skip();
    }
    struct rlimit tight;
    assert_int_equal(getrlimit(RLIMIT_AS, &tight), 0);
    tight.rlim_cur += weft_worker_stack_size(7) * stacks * 3 / 2;
    assert_int_equal(setrlimit(RLIMIT_AS, &tight), 0);
    expect_fails(weft_world_for_each(world, &(weft_for_each_desc){16, .body = do_nothing}),
                 WEFT_ERROR_PLATFORM, "thread");
    expect(weft_schedule_run(schedule, DT) != WEFT_OK && strstr(weft_last_error(), "thread"));
    assert_int_equal(setrlimit(RLIMIT_AS, &usual), 0);
    assert_ok(weft_world_verify(world));
    assert_ok(weft_schedule_reset(schedule));
    calls = 0;
    RUN(1);
    assert_int_equal(calls, 16);
    assert_ok(occupy_all_threads());
  }
}

TEST(sixteen_threads_start_where_address_space_is_short) {
  struct rlimit usual;
  assert_int_equal(getrlimit(RLIMIT_AS, &usual), 0);
  use_threads(16);
  if (!limit_address_space(&usual, 900 << 20)) {
    skip();
  }
  expect_ok(occupy_all_threads());
  assert_int_equal(setrlimit(RLIMIT_AS, &usual), 0);
}

static void do_an_item(void *user, uint32_t item) {
  (void)item;
  latch_arrive(user);
}

/* The child starts threads of its own if it `runs`, and closes the world. */
static void fork_and_wait(bool runs) {
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit((runs && occupy_all_threads()) || weft_schedule_close(schedule) ||
          weft_world_close(world));
  }
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

TEST(a_forked_child_can_use_and_close_a_world) {
  struct rlimit usual;
  assert_int_equal(getrlimit(RLIMIT_AS, &usual), 0);
  bool is_emulated = !limit_address_space(&usual, 900 << 20);
  assert_int_equal(setrlimit(RLIMIT_AS, &usual), 0);
  if (is_emulated) {
    skip(); /* an emulator's own threads do not survive the fork */
  }
  use_threads(4);
  latch items = 0;
  for (int round = 0; round < 8; round++) {
    assert_ok(occupy_all_threads());
    assert_ok(weft_world_assist(world, round & 2 ? 100000 : 0, do_an_item, &items));
    fork_and_wait(round & 1);
    assert_ok(weft_world_assist(world, 0, NULL, NULL));
  }
}
#endif
#endif

int main(void) {
  return run_all_tests();
}
