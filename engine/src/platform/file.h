/* Files by their UTF-8 paths, and replacing one so that it is always whole. */
#ifndef WEFT_PLATFORM_FILE_H
#define WEFT_PLATFORM_FILE_H

#include <stdio.h>

enum { WEFT_LONGEST_PATH = 4096 };

/* For reading. NULL, with errno set, if it fails. */
FILE *weft_file_open(const char *path);

/* A new file beside the one that it is to replace, which need not exist. */
typedef struct weft_replacement {
  FILE *file;
  char target[WEFT_LONGEST_PATH];
  char temporary[WEFT_LONGEST_PATH + 32];
} weft_replacement;

/* These two return NULL, or else why they failed, which leaves nothing open and the old file as it
 * was. The commit waits until the bytes are on the disk, and then renames the new file. */
const char *weft_replacement_open(weft_replacement *replacement, const char *path);
const char *weft_replacement_commit(weft_replacement *replacement);
void weft_replacement_abandon(weft_replacement *replacement);

#endif
