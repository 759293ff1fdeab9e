/* /proc/self/cgroup gives the process's group as a path within a hierarchy. /proc/self/mountinfo
 * says where that hierarchy, or only a subtree of it, is mounted. See cgroups(7) and proc(5). */
#include "platform/cgroup.h"

#ifdef __linux__

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_SIZE = 4096 };

typedef enum cgroup_version { VERSION_1, VERSION_2 } cgroup_version;

static FILE *open_in(const char *directory, const char *name) {
  char path[TEXT_SIZE];
  int length = snprintf(path, sizeof path, "%s/%s", directory, name);
  return length > 0 && length < TEXT_SIZE ? fopen(path, "re") : NULL;
}

/* Skips overlong lines, which a container's overlay mount often is. */
static bool read_line(FILE *file, char line[TEXT_SIZE]) {
  bool overlong = false;
  while (fgets(line, TEXT_SIZE, file)) {
    size_t length = strcspn(line, "\n");
    bool ended = length < TEXT_SIZE - 1;
    if (ended && !overlong) {
      line[length] = '\0';
      return true;
    }
    overlong = !ended;
  }
  return false;
}

/* Cuts the next field off `*rest`. Past the last one, fields are empty. */
static char *next_field(char **rest, const char *separator) {
  char *field = *rest;
  char *end = strstr(field, separator);
  if (end) {
    *end = '\0';
    *rest = end + strlen(separator);
  } else {
    *rest = field + strlen(field);
  }
  return field;
}

static bool lists_cpu(char *controllers) {
  while (*controllers) {
    if (strcmp(next_field(&controllers, ","), "cpu") == 0) {
      return true;
    }
  }
  return false;
}

/* mountinfo writes spaces and backslashes in paths as \ooo. */
static char *unescape(char *path) {
  char *out = path;
  for (const char *in = path; *in; out++) {
    if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3) {
      *out = (char)((in[1] - '0') * 64 + (in[2] - '0') * 8 + (in[3] - '0'));
      in += 4;
    } else {
      *out = *in++;
    }
  }
  *out = '\0';
  return path;
}

static bool find_group(const char *root, cgroup_version version, char group[TEXT_SIZE]) {
  FILE *file = open_in(root, "proc/self/cgroup");
  if (!file) {
    return false;
  }
  bool found = false;
  char line[TEXT_SIZE];
  while (!found && read_line(file, line)) {
    char *rest = line;
    const char *hierarchy = next_field(&rest, ":");
    char *controllers = next_field(&rest, ":");
    found = version == VERSION_2 ? strcmp(hierarchy, "0") == 0 : lists_cpu(controllers);
    memcpy(group, rest, strlen(rest) + 1);
  }
  fclose(file);
  return found;
}

/* Reads the numbers that a file starts with. "max", like anything else that is none, gives 0. */
static void read_numbers(const char *directory, const char *name, long long *numbers, int count) {
  FILE *file = open_in(directory, name);
  if (!file) {
    return;
  }
  char line[TEXT_SIZE];
  if (read_line(file, line)) {
    char *rest = line;
    for (int i = 0; i < count; i++) {
      numbers[i] = strtoll(rest, &rest, 10);
    }
  }
  fclose(file);
}

static uint32_t limit_by_group(const char *directory, cgroup_version version, uint32_t cores) {
  long long numbers[2] = {0, 0};
  if (version == VERSION_2) {
    read_numbers(directory, "cpu.max", numbers, 2);
  } else {
    read_numbers(directory, "cpu.cfs_quota_us", &numbers[0], 1);
    read_numbers(directory, "cpu.cfs_period_us", &numbers[1], 1);
  }
  long long quota = numbers[0];
  long long period = numbers[1];
  if (quota <= 0 || period <= 0) {
    return cores;
  }
  long long share = (quota - 1) / period + 1;
  return share < cores ? (uint32_t)share : cores;
}

/* The part of `group` below a mounted subtree, or NULL if the mount does not show the group. */
static const char *path_below(const char *subtree, const char *group) {
  size_t length = strcmp(subtree, "/") == 0 ? 0 : strlen(subtree);
  if (strncmp(group, subtree, length) != 0 || (group[length] != '/' && group[length] != '\0')) {
    return NULL;
  }
  return group + length;
}

static uint32_t limit_by_mount(const char *root, char *line, cgroup_version version,
                               const char *group, uint32_t cores) {
  /* "id parent device subtree mount-point options [tags] - type source super-options" */
  char *mount = next_field(&line, " - ");
  const char *type = next_field(&line, " ");
  next_field(&line, " ");
  if (version == VERSION_2 ? strcmp(type, "cgroup2") != 0
                           : strcmp(type, "cgroup") != 0 || !lists_cpu(line)) {
    return cores;
  }
  for (int skipped = 0; skipped < 3; skipped++) {
    next_field(&mount, " ");
  }
  const char *below = path_below(unescape(next_field(&mount, " ")), group);
  const char *mount_point = unescape(next_field(&mount, " "));
  char directory[TEXT_SIZE];
  if (!below ||
      snprintf(directory, sizeof directory, "%s%s%s", root, mount_point, below) >= TEXT_SIZE) {
    return cores;
  }
  char *relative = directory + strlen(root) + strlen(mount_point);
  for (;;) {
    cores = limit_by_group(directory, version, cores);
    char *slash = strrchr(relative, '/');
    if (!slash) {
      return cores;
    }
    *slash = '\0';
  }
}

static uint32_t limit_by_version(const char *root, cgroup_version version, uint32_t cores) {
  char group[TEXT_SIZE];
  FILE *mounts = find_group(root, version, group) ? open_in(root, "proc/self/mountinfo") : NULL;
  if (!mounts) {
    return cores;
  }
  char line[TEXT_SIZE];
  while (read_line(mounts, line)) {
    cores = limit_by_mount(root, line, version, group, cores);
  }
  fclose(mounts);
  return cores;
}

uint32_t weft_cgroup_limit_cores(const char *root, uint32_t cores) {
  return limit_by_version(root, VERSION_2, limit_by_version(root, VERSION_1, cores));
}

#endif
