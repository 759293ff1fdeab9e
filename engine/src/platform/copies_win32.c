/* Loading a copy of a DLL. */
#include "platform/file.h"
#include "platform/system.h"

#ifdef _WIN32

#include <windows.h>

enum { MOST_COPIES = 10000 };

bool weft_library_is_loaded(const char *path) {
  wchar_t wide[WEFT_LONGEST_PATH];
  wchar_t full[WEFT_LONGEST_PATH];
  return path && MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, WEFT_LONGEST_PATH) &&
         GetFullPathNameW(wide, WEFT_LONGEST_PATH, full, NULL) - 1 < WEFT_LONGEST_PATH - 1 &&
         GetModuleHandleW(full) != NULL;
}

/* A DLL that is loaded can be neither written nor deleted. So the copies are numbered, and each
 * takes the first name that no process uses now. */
weft_library *weft_system_library_open_copy(const char *path, const void *bytes, size_t size,
                                            const char **reason) {
  for (unsigned number = 0; number < MOST_COPIES && size <= MAXDWORD; number++) {
    char name[WEFT_LONGEST_PATH + 32];
    wchar_t wide[WEFT_LONGEST_PATH];
    (void)snprintf(name, sizeof name, "%s.%u.live", path, number);
    if (weft_library_is_loaded(name)) {
      continue;
    }
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, name, -1, wide, WEFT_LONGEST_PATH)) {
      break;
    }
    HANDLE file = CreateFileW(wide, GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
    if (file == INVALID_HANDLE_VALUE) {
      if (GetFileAttributesW(wide) == INVALID_FILE_ATTRIBUTES) {
        break;
      }
      continue;
    }
    DWORD written = 0;
    bool is_whole = WriteFile(file, bytes, (DWORD)size, &written, NULL) && written == size;
    if (CloseHandle(file) && is_whole) {
      return weft_system_library_open(name, reason);
    }
    break;
  }
  *reason = "no copy of it can be written beside it";
  return NULL;
}

#endif
