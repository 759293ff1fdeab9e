/* The clock, the core count and shared libraries on Windows. */
#include "platform/system.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <stdio.h>
#include <windows.h>

#ifndef CREATE_WAITABLE_TIMER_HIGH_RESOLUTION
#define CREATE_WAITABLE_TIMER_HIGH_RESOLUTION 2
#endif

enum { LONGEST_PATH = 4096, REASON_SIZE = 256 };

uint64_t weft_clock_nanoseconds(void) {
  LARGE_INTEGER frequency;
  LARGE_INTEGER counter;
  QueryPerformanceFrequency(&frequency);
  QueryPerformanceCounter(&counter);
  uint64_t counts = (uint64_t)counter.QuadPart;
  uint64_t per_second = (uint64_t)frequency.QuadPart;
  /* In two parts, because the plain product overflows within an hour of booting. */
  return counts / per_second * 1000000000 + counts % per_second * 1000000000 / per_second;
}

/* Windows has large pages only for privileged processes. */
void weft_ask_for_huge_pages(void *block, size_t size) {
  (void)block;
  (void)size;
}

/* Sleep alone rounds up to 15.6 ms, which cannot pace 60 ticks a second. */
size_t weft_system_address_space(void) {
  return SIZE_MAX / 2;
}

void weft_system_sleep(uint64_t nanoseconds) {
  HANDLE timer =
      CreateWaitableTimerExW(NULL, NULL, CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, TIMER_ALL_ACCESS);
  /* In units of 100 ns; negative means from now. */
  LARGE_INTEGER due = {.QuadPart = -(LONGLONG)((nanoseconds + 99) / 100)};
  if (timer && SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE)) {
    WaitForSingleObject(timer, INFINITE);
  } else {
    Sleep((DWORD)((nanoseconds + 999999) / 1000000));
  }
  if (timer) {
    CloseHandle(timer);
  }
}

uint32_t weft_usable_cores(void) {
  DWORD_PTR allowed = 0;
  DWORD_PTR present = 0;
  uint32_t cores = 0;
  if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present)) {
    for (; allowed != 0; allowed &= allowed - 1) {
      cores++;
    }
  }
  /* The mask is empty when the process spans several processor groups. */
  if (cores == 0) {
    cores = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  }
  return cores > 0 ? cores : 1;
}

static const char *describe_error(DWORD error) {
  static _Thread_local char text[REASON_SIZE];
  DWORD length = FormatMessageA(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                    FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                NULL, error, 0, text, sizeof text, NULL);
  snprintf(text + length, sizeof text - length, "(system error %lu)", error);
  return text;
}

weft_library *weft_system_library_open(const char *path, const char **reason) {
  wchar_t wide[LONGEST_PATH];
  if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, LONGEST_PATH)) {
    *reason = "the path is too long, or is not UTF-8";
    return NULL;
  }
  /* The loader is specified for backslashes only. */
  for (wchar_t *character = wide; *character; character++) {
    if (*character == L'/') {
      *character = L'\\';
    }
  }
  /* A bad library is an error for the caller, not a dialog box. */
  DWORD previous_mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &previous_mode);
  HMODULE module = LoadLibraryW(wide);
  if (!module) {
    *reason = describe_error(GetLastError());
  }
  SetThreadErrorMode(previous_mode, NULL);
  return (weft_library *)module;
}

weft_symbol weft_system_library_find(weft_library *library, const char *name) {
  return (weft_symbol)GetProcAddress((HMODULE)library, name);
}

void weft_system_library_close(weft_library *library) {
  FreeLibrary((HMODULE)library);
}

#endif
