/* The files that the Lua side reads, watches and writes. Their paths are UTF-8, also on Windows,
 * where Lua's own functions follow the code page of the program. */
#define _XOPEN_SOURCE 700
#define _DARWIN_C_SOURCE
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "shared.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

typedef struct wide_path {
  wchar_t text[WEFT_LUA_LONGEST_PATH];
} wide_path;

/* What is not UTF-8 is taken to be in the code page, as the arguments of luajit.exe are. */
static bool widen(const char *path, wide_path *wide) {
  errno = ENAMETOOLONG;
  return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide->text,
                             WEFT_LUA_LONGEST_PATH) ||
         MultiByteToWideChar(CP_ACP, 0, path, -1, wide->text, WEFT_LUA_LONGEST_PATH);
}

static FILE *open_file(const char *path, bool writes) {
  wide_path wide;
  if (!widen(path, &wide)) {
    return NULL;
  }
  DWORD attributes = GetFileAttributesW(wide.text);
  if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY)) {
    errno = EISDIR;
    return NULL;
  }
  return _wfopen(wide.text, writes ? L"wbN" : L"rbN");
}

bool weft_lua_file_stamp(const char *path, weft_lua_stamp *stamp) {
  wide_path wide;
  WIN32_FILE_ATTRIBUTE_DATA status;
  if (!widen(path, &wide) || !GetFileAttributesExW(wide.text, GetFileExInfoStandard, &status)) {
    return false;
  }
  *stamp =
      (weft_lua_stamp){{status.nFileSizeLow, status.ftLastWriteTime.dwHighDateTime,
                        status.ftLastWriteTime.dwLowDateTime, status.ftCreationTime.dwLowDateTime}};
  return true;
}

bool weft_lua_working_folder(char *path) {
  wide_path wide;
  DWORD length = GetCurrentDirectoryW(WEFT_LUA_LONGEST_PATH, wide.text);
  return length > 0 && length < WEFT_LUA_LONGEST_PATH &&
         WideCharToMultiByte(CP_UTF8, 0, wide.text, -1, path, WEFT_LUA_LONGEST_PATH, NULL, NULL);
}

#else

#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

static FILE *open_file(const char *path, bool writes) {
  return fopen(path, writes ? "wb" : "rb");
}

static uint64_t nanoseconds(struct timespec time) {
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

bool weft_lua_file_stamp(const char *path, weft_lua_stamp *stamp) {
  struct stat status;
  if (stat(path, &status) != 0) {
    return false;
  }
  *stamp = (weft_lua_stamp){{(uint64_t)status.st_size, status.st_ino, nanoseconds(status.st_mtim),
                             nanoseconds(status.st_ctim)}};
  return true;
}

bool weft_lua_working_folder(char *path) {
  return getcwd(path, WEFT_LUA_LONGEST_PATH) != NULL;
}

#endif

const char *weft_lua_file_read(const char *path, weft_lua_text *text) {
  FILE *file = open_file(path, false);
  if (file == NULL) {
    return strerror(errno);
  }
  int error = 0;
  while (error == 0 && !feof(file)) {
    char block[4096];
    size_t length = fread(block, 1, sizeof block, file);
    if (ferror(file)) {
      error = errno != 0 ? errno : EIO;
    } else if (!weft_lua_text_write(text, block, length)) {
      error = ENOMEM;
    }
  }
  fclose(file);
  return error != 0 ? strerror(error) : NULL;
}

void *weft_lua_file_open(const char *path) {
  FILE *file = open_file(path, true);
  if (file == NULL) {
    weft_set_error(WEFT_ERROR_PLATFORM, strerror(errno));
  }
  return file;
}

bool weft_lua_file_write(void *user, const char *text, size_t length) {
  return fwrite(text, 1, length, user) == length;
}

bool weft_lua_file_close(void *file) {
  return fclose(file) == 0;
}
