/* Saves in files. Each test starts with a file that holds one entity, and a larger world. */
#define _POSIX_C_SOURCE 200809L
#include "support/test.h"

#include "support/saves.h"

#include <dirent.h>
#include <signal.h>
#include <unistd.h>
#ifndef _WIN32
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#endif

enum { CROWD = 5000 };

static char path[64];

static void start(void) {
  snprintf(path, sizeof path, "file-test-%ld.weft", (long)getpid());
  SPAWN(POINTS(1));
  assert_ok(weft_world_save(world, path));
  SPAWN_MANY(CROWD, POINTS(2));
}

static uint32_t entities_in_file(void) {
  weft_snapshot *snapshot;
  weft_snapshot_info info;
  assert_ok(weft_snapshot_load(path, NULL, &snapshot));
  assert_ok(weft_snapshot_describe(snapshot, &info));
  assert_ok(weft_snapshot_close(snapshot));
  return info.entity_count;
}

/* Removes the file and all whose names start with its name. Returns how many those were. */
static int clean_up(void) {
  int count = 0;
  DIR *folder = opendir(".");
  assert_non_null(folder);
  for (struct dirent *entry; (entry = readdir(folder)) != NULL;) {
    count += strncmp(entry->d_name, path, strlen(path)) == 0 && remove(entry->d_name) == 0;
  }
  closedir(folder);
  return count;
}

TEST(a_save_replaces_the_file_and_resumes) {
  start();
  uint64_t hash = deep_hash();
  assert_ok(weft_world_save(world, path));
  use_threads(2);
  assert_ok(weft_world_resume(world, path, NULL));
  assert_int_equal(deep_hash(), hash);
  assert_int_equal(clean_up(), 1);
}

TEST(a_path_is_utf_8) {
  const char *name = "file-test-\xc3\xa9-\xe9\x81\x8a.weft";
  SPAWN(POINTS(1));
  assert_ok(weft_world_save(world, name));
  assert_ok(weft_world_save(world, name));
  assert_ok(weft_world_resume(world, name, NULL));
#ifdef _WIN32
  assert_int_equal(_wremove(L"file-test-\u00e9-\u904a.weft"), 0);
#else
  assert_int_equal(remove(name), 0);
#endif
}

TEST(a_message_names_the_file_and_the_cause) {
  start();
  assert_fails(weft_world_save(world, "no-folder/a.weft"), WEFT_ERROR_PLATFORM, "no-folder/a.weft");
  assert_fails(weft_world_save(world, ""), WEFT_ERROR_ARGUMENT, "path");
  assert_refused(weft_world_resume(world, "no-file", NULL), WEFT_ERROR_PLATFORM, "no-file");
  assert_int_equal(entities_in_file(), 1);
  FILE *emptied = fopen(path, "wb");
  assert_true(emptied != NULL && fclose(emptied) == 0);
  assert_refused(weft_world_resume(world, path, NULL), WEFT_ERROR_FORMAT, path, "empty");
  assert_int_equal(clean_up(), 1);
}

static bool refuse_bytes(void *user, const char *bytes, size_t size) {
  (void)bytes, (void)size;
  ++*(int *)user;
  return false;
}

TEST(a_callback_that_fails_is_not_called_again) {
  int calls = 0;
  SPAWN_MANY(CROWD, POINTS(2));
  assert_fails(weft_world_save_to(world, refuse_bytes, &calls), WEFT_ERROR_PLATFORM, "failed");
  assert_int_equal(calls, 1);
}

#if !defined(_WIN32) && !defined(__EMSCRIPTEN__)

static void die(int number) {
  (void)number;
  raise(SIGKILL);
}

/* Saves in a child process, whose files can take only `room` bytes. The signal that comes with
 * that limit goes to `handler`. Returns how the child ended. */
static int save_with_room(const weft_snapshot *snapshot, size_t room, void (*handler)(int)) {
  int ending;
  pid_t child = fork();
  if (child == 0) {
    signal(SIGXFSZ, handler);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, room});
    weft_status status = weft_snapshot_save(snapshot, path);
    _exit(status == WEFT_OK || strstr(weft_last_error(), path) ? (int)status : 99);
  }
  assert_int_equal(waitpid(child, &ending, 0), child);
  return ending;
}

TEST(a_full_disk_or_a_kill_leaves_the_old_file_whole) {
  start();
  weft_snapshot *snapshot = take_snapshot();
  save whole = save_of_snapshot(snapshot);
  const size_t rooms[] = {0, 100, whole.size / 2, whole.size - 1};
  for (uint32_t i = 0; i < COUNT_OF(rooms); i++) {
    int ending = save_with_room(snapshot, rooms[i], SIG_IGN);
    assert_true(WIFEXITED(ending) && WEXITSTATUS(ending) == WEFT_ERROR_PLATFORM);
    assert_int_equal(entities_in_file(), 1);
    ending = save_with_room(snapshot, rooms[i], die);
    assert_true(WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL);
    assert_int_equal(entities_in_file(), 1);
  }
  assert_int_equal(save_with_room(snapshot, whole.size, die), 0);
  assert_int_equal(entities_in_file(), 1 + CROWD);
  /* Only a kill leaves its temporary file. */
  assert_int_equal(clean_up(), 1 + COUNT_OF(rooms));
  assert_ok(weft_snapshot_close(snapshot));
  free(whole.bytes);
}

TEST(a_save_follows_a_link_and_keeps_the_mode) {
  char link[80];
  struct stat about;
  start();
  snprintf(link, sizeof link, "%s.link", path);
  assert_true(chmod(path, 0640) == 0 && symlink(path, link) == 0);
  assert_ok(weft_world_save(world, link));
  assert_int_equal(entities_in_file(), 1 + CROWD);
  assert_true(stat(path, &about) == 0 && (about.st_mode & 0777) == 0640);
  assert_fails(weft_world_save(world, "."), WEFT_ERROR_PLATFORM, "not a regular file");
  assert_int_equal(clean_up(), 2);
}

#endif

int main(void) {
  return run_all_tests();
}
