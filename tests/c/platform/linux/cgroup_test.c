/* Each test builds the /proc and /sys of some machine in a temporary directory. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "platform/cgroup.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define ROOT_MOUNT "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
#define V2_MOUNT "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1_MOUNTS                                                                                  \
  "31 22 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"                              \
  "32 22 0:28 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"                    \
  "33 22 0:29 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"

enum { CORES = 64 };

static int make_root(void **state) {
  *state = strdup("cgroup-XXXXXX");
  return *state && mkdtemp(*state) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
  (void)info;
  (void)type;
  (void)walk;
  return remove(path);
}

static int remove_root(void **state) {
  int result = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  free(*state);
  return result;
}

static void put(const char *root, const char *name, const char *text) {
  char path[256];
  snprintf(path, sizeof path, "%s/%s", root, name);
  for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs(text, file);
  assert_int_equal(fclose(file), 0);
}

static void put_process(const char *root, const char *groups, const char *mounts) {
  put(root, "proc/self/cgroup", groups);
  put(root, "proc/self/mountinfo", mounts);
}

static void a_machine_without_cgroups_keeps_its_cores(void **state) {
  assert_int_equal(weft_cgroup_limit_cores(*state, CORES), CORES);
  put_process(*state, "0::/\n", ROOT_MOUNT);
  assert_int_equal(weft_cgroup_limit_cores(*state, CORES), CORES);
}

static void a_quota_is_rounded_up_to_whole_cores(void **state) {
  static const struct {
    const char *text;
    uint32_t cores;
  } cases[] = {{"400000 100000\n", 4},
               {"250000 100000\n", 3},
               {"1000 100000\n", 1},
               {"400000 50000", 8},
               {"max 100000\n", CORES}};
  put_process(*state, "0::/\n", ROOT_MOUNT V2_MOUNT);
  for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
    put(*state, "sys/fs/cgroup/cpu.max", cases[i].text);
    assert_int_equal(weft_cgroup_limit_cores(*state, CORES), cases[i].cores);
  }
}

static void a_quota_never_adds_cores(void **state) {
  put_process(*state, "0::/\n", V2_MOUNT);
  put(*state, "sys/fs/cgroup/cpu.max", "800000 100000\n");
  assert_int_equal(weft_cgroup_limit_cores(*state, 2), 2);
}

static void the_tightest_ancestor_decides(void **state) {
  put_process(*state, "0::/games/server/one\n", V2_MOUNT);
  put(*state, "sys/fs/cgroup/games/cpu.max", "300000 100000\n");
  put(*state, "sys/fs/cgroup/games/server/cpu.max", "max 100000\n");
  put(*state, "sys/fs/cgroup/games/server/one/cpu.max", "600000 100000\n");
  put(*state, "sys/fs/cgroup/games/server/two/cpu.max", "100000 100000\n");
  assert_int_equal(weft_cgroup_limit_cores(*state, CORES), 3);
}

static void version_1_is_read_from_the_cpu_controller(void **state) {
  put_process(*state, "5:cpuset:/other\n4:cpu,cpuacct:/game\n0::/\n", ROOT_MOUNT V1_MOUNTS);
  put(*state, "sys/fs/cgroup/cpuset/game/cpu.cfs_quota_us", "100000\n");
  put(*state, "sys/fs/cgroup/cpuset/game/cpu.cfs_period_us", "100000\n");
  put(*state, "sys/fs/cgroup/cpu,cpuacct/game/cpu.cfs_period_us", "100000\n");
  put(*state, "sys/fs/cgroup/cpu,cpuacct/game/cpu.cfs_quota_us", "500000\n");
  assert_int_equal(weft_cgroup_limit_cores(*state, CORES), 5);
  put(*state, "sys/fs/cgroup/cpu,cpuacct/game/cpu.cfs_quota_us", "-1\n");
  assert_int_equal(weft_cgroup_limit_cores(*state, CORES), CORES);
}

static void a_container_may_mount_only_its_own_subtree(void **state) {
  const char *mounts = "40 22 0:26 /pods/a /sys/fs/cgroup ro - cgroup2 cgroup2 rw\n";
  put(*state, "sys/fs/cgroup/cpu.max", "600000 100000\n");
  put(*state, "sys/fs/cgroup/inner/cpu.max", "200000 100000\n");
  put_process(*state, "0::/pods/a\n", mounts);
  assert_int_equal(weft_cgroup_limit_cores(*state, CORES), 6);
  put_process(*state, "0::/pods/a/inner\n", mounts);
  assert_int_equal(weft_cgroup_limit_cores(*state, CORES), 2);
  put_process(*state, "0::/pods/ab\n", mounts);
  assert_int_equal(weft_cgroup_limit_cores(*state, CORES), CORES);
}

static void paths_may_hold_spaces_and_colons(void **state) {
  put_process(*state, "0::/a b:c\n", "30 22 0:26 / /my\\040groups rw - cgroup2 none rw\n");
  put(*state, "my groups/a b:c/cpu.max", "700000 100000\n");
  assert_int_equal(weft_cgroup_limit_cores(*state, CORES), 7);
}

static void an_overlong_mount_line_is_skipped(void **state) {
  char mounts[10000 + sizeof V2_MOUNT];
  memset(mounts, 'x', 9999);
  mounts[9999] = '\n';
  memcpy(mounts + 10000, V2_MOUNT, sizeof V2_MOUNT);
  put_process(*state, "0::/\n", mounts);
  put(*state, "sys/fs/cgroup/cpu.max", "200000 100000\n");
  assert_int_equal(weft_cgroup_limit_cores(*state, CORES), 2);
}

static void what_does_not_parse_sets_no_limit(void **state) {
  static const char *const texts[] = {
      "", "\n", "200000", "200000 0", "-5 100000", "junk", "99999999999999999999999 1", " - "};
  for (size_t i = 0; i < sizeof texts / sizeof texts[0]; i++) {
    put_process(*state, "0::/\n", V2_MOUNT);
    put(*state, "sys/fs/cgroup/cpu.max", texts[i]);
    assert_int_equal(weft_cgroup_limit_cores(*state, CORES), CORES);

    put(*state, "sys/fs/cgroup/cpu.max", "200000 100000\n");
    put_process(*state, texts[i], V2_MOUNT);
    assert_int_equal(weft_cgroup_limit_cores(*state, CORES), CORES);
    put_process(*state, "0::/\n", texts[i]);
    assert_int_equal(weft_cgroup_limit_cores(*state, CORES), CORES);
  }
}

#define MACHINE_TEST(name) cmocka_unit_test_setup_teardown(name, make_root, remove_root)

int main(void) {
  const struct CMUnitTest tests[] = {
      MACHINE_TEST(a_machine_without_cgroups_keeps_its_cores),
      MACHINE_TEST(a_quota_is_rounded_up_to_whole_cores),
      MACHINE_TEST(a_quota_never_adds_cores),
      MACHINE_TEST(the_tightest_ancestor_decides),
      MACHINE_TEST(version_1_is_read_from_the_cpu_controller),
      MACHINE_TEST(a_container_may_mount_only_its_own_subtree),
      MACHINE_TEST(paths_may_hold_spaces_and_colons),
      MACHINE_TEST(an_overlong_mount_line_is_skipped),
      MACHINE_TEST(what_does_not_parse_sets_no_limit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
