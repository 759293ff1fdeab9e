/* What compiled bodies need of the processor and the operating system. Memory for code is first
 * writable and then executable, and never both. */
#ifndef _WIN32
#define _DEFAULT_SOURCE
#endif

#include <string.h>

#include "services.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

uint32_t weft_lua_most_lanes(void) {
#if defined(__x86_64__) && !defined(__ILP32__) && defined(__GNUC__)
  /* These also check that the system saves the registers. */
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("popcnt")) {
    return 0;
  }
  bool is_wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                 __builtin_cpu_supports("avx512vl");
  return is_wide ? 8 : 4;
#else
  return 0;
#endif
}

#ifdef _WIN32

void *weft_lua_code_open(const char *code, size_t size) {
  void *memory = VirtualAlloc(NULL, size, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
  if (memory == NULL) {
    return NULL;
  }
  memcpy(memory, code, size);
  DWORD before;
  if (!VirtualProtect(memory, size, PAGE_EXECUTE_READ, &before)) {
    weft_lua_code_close(memory, size);
    return NULL;
  }
  FlushInstructionCache(GetCurrentProcess(), memory, size);
  return memory;
}

void weft_lua_code_close(void *code, size_t size) {
  (void)size;
  VirtualFree(code, 0, MEM_RELEASE);
}

#else

void *weft_lua_code_open(const char *code, size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    return NULL;
  }
  memcpy(memory, code, size);
  if (mprotect(memory, size, PROT_READ | PROT_EXEC) != 0) {
    weft_lua_code_close(memory, size);
    return NULL;
  }
  return memory;
}

void weft_lua_code_close(void *code, size_t size) {
  (void)munmap(code, size);
}

#endif
