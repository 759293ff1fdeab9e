/* Files on Windows. */
#include "platform/file.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <string.h>
#include <sys/stat.h>
#include <windows.h>

typedef struct wide_path {
  wchar_t text[WEFT_LONGEST_PATH + 32];
} wide_path;

/* NULL, with errno set, if the path is too long or is not UTF-8. */
static const wchar_t *widen(const char *path, wide_path *wide) {
  errno = EINVAL;
  return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide->text,
                             sizeof wide->text / sizeof *wide->text)
             ? wide->text
             : NULL;
}

FILE *weft_file_open(const char *path) {
  wide_path wide;
  return widen(path, &wide) ? _wfopen(wide.text, L"rbN") : NULL;
}

static void remove_temporary(const weft_replacement *replacement) {
  wide_path wide;
  _wremove(widen(replacement->temporary, &wide));
}

/* Other threads and processes may be saving to the same path, so each takes a name of its own. */
static int create_temporary(weft_replacement *replacement) {
  for (unsigned attempt = 0;; attempt++) {
    snprintf(replacement->temporary, sizeof replacement->temporary, "%s.%lu-%u.tmp",
             replacement->target, GetCurrentProcessId(), attempt);
    wide_path wide;
    int flags = _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT;
    int descriptor =
        widen(replacement->temporary, &wide) ? _wopen(wide.text, flags, _S_IREAD | _S_IWRITE) : -1;
    if (descriptor >= 0 || errno != EEXIST) {
      return descriptor;
    }
  }
}

const char *weft_replacement_open(weft_replacement *replacement, const char *path) {
  if (strlen(path) >= sizeof replacement->target) {
    return strerror(ENAMETOOLONG);
  }
  memcpy(replacement->target, path, strlen(path) + 1);
  int descriptor = create_temporary(replacement);
  if (descriptor < 0) {
    return strerror(errno);
  }
  replacement->file = _fdopen(descriptor, "wb");
  if (!replacement->file) {
    int error = errno;
    _close(descriptor);
    remove_temporary(replacement);
    return strerror(error);
  }
  return NULL;
}

const char *weft_replacement_commit(weft_replacement *replacement) {
  int error =
      fflush(replacement->file) == 0 && _commit(_fileno(replacement->file)) == 0 ? 0 : errno;
  error = fclose(replacement->file) == 0 || error ? error : errno;
  wide_path from;
  wide_path to;
  if (!error && MoveFileExW(widen(replacement->temporary, &from), widen(replacement->target, &to),
                            MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) {
    return NULL;
  }
  remove_temporary(replacement);
  return error ? strerror(error) : "it is read-only, open in another program or not a regular file";
}

void weft_replacement_abandon(weft_replacement *replacement) {
  fclose(replacement->file);
  remove_temporary(replacement);
}

#endif
