/* Files on POSIX systems. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "platform/file.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

FILE *weft_file_open(const char *path) {
  return fopen(path, "rbe");
}

/* Follows symbolic links, so that the file is replaced and not the link to it. */
static int find_target(weft_replacement *replacement, const char *path) {
  char *resolved = realpath(path, NULL);
  int length =
      snprintf(replacement->target, sizeof replacement->target, "%s", resolved ? resolved : path);
  free(resolved);
  return (size_t)length < sizeof replacement->target ? 0 : ENAMETOOLONG;
}

/* Other threads and processes may be saving to the same path, so each takes a name of its own. */
static int create_temporary(weft_replacement *replacement) {
  for (unsigned attempt = 0;; attempt++) {
    (void)snprintf(replacement->temporary, sizeof replacement->temporary, "%s.%ld-%u.tmp",
                   replacement->target, (long)getpid(), attempt);
    int descriptor = open(replacement->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0 || errno != EEXIST) {
      return descriptor;
    }
  }
}

const char *weft_replacement_open(weft_replacement *replacement, const char *path) {
  struct stat old;
  int exists = stat(path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    return "it is not a regular file";
  }
  int error = exists && access(path, W_OK) != 0 ? errno : find_target(replacement, path);
  int descriptor = error ? -1 : create_temporary(replacement);
  if (descriptor < 0) {
    return strerror(error ? error : errno);
  }
  if (exists) {
    (void)fchmod(descriptor, old.st_mode & 0777); /* some file systems have no modes */
  }
  replacement->file = fdopen(descriptor, "wb");
  if (!replacement->file) {
    error = errno;
    close(descriptor);
    unlink(replacement->temporary);
    return strerror(error);
  }
  return NULL;
}

/* Makes the new name last. The old file is gone by now, so a failure changes nothing. */
static void sync_folder(char *path) {
  int folder = open(dirname(path), O_RDONLY | O_CLOEXEC);
  if (folder >= 0) {
    (void)fsync(folder);
    close(folder);
  }
}

const char *weft_replacement_commit(weft_replacement *replacement) {
  int error = fflush(replacement->file) == 0 && fsync(fileno(replacement->file)) == 0 ? 0 : errno;
  error = fclose(replacement->file) == 0 || error ? error : errno;
  error = error || rename(replacement->temporary, replacement->target) == 0 ? error : errno;
  if (error) {
    unlink(replacement->temporary);
    return strerror(error);
  }
  sync_folder(replacement->target);
  return NULL;
}

void weft_replacement_abandon(weft_replacement *replacement) {
  (void)fclose(replacement->file);
  unlink(replacement->temporary);
}

#endif
