/* The thread layer on Windows. */
#include "platform/platform.h"

#if defined(_WIN32) && !defined(WEFT_NO_THREADS)

#include "base/error.h"

#define WIN32_LEAN_AND_MEAN
#include <process.h>
#include <wchar.h>
#include <windows.h>

_Static_assert(sizeof(SRWLOCK) <= sizeof(weft_mutex), "weft_mutex is too small");
_Static_assert(sizeof(CONDITION_VARIABLE) <= sizeof(weft_condition), "weft_condition is too small");
_Static_assert(sizeof(HANDLE) <= sizeof((weft_thread *)0)->storage, "weft_thread is too small");

static SRWLOCK *native_mutex(weft_mutex *mutex) {
  return (SRWLOCK *)(void *)mutex->storage;
}

static CONDITION_VARIABLE *native_condition(weft_condition *condition) {
  return (CONDITION_VARIABLE *)(void *)condition->storage;
}

static HANDLE *native_thread(weft_thread *thread) {
  return (HANDLE *)(void *)thread->storage;
}

void weft_mutex_init(weft_mutex *mutex) {
  InitializeSRWLock(native_mutex(mutex));
}

void weft_mutex_destroy(weft_mutex *mutex) {
  (void)mutex;
}

void weft_mutex_lock(weft_mutex *mutex) {
  AcquireSRWLockExclusive(native_mutex(mutex));
}

void weft_mutex_unlock(weft_mutex *mutex) {
  ReleaseSRWLockExclusive(native_mutex(mutex));
}

void weft_condition_init(weft_condition *condition) {
  InitializeConditionVariable(native_condition(condition));
}

void weft_condition_destroy(weft_condition *condition) {
  (void)condition;
}

void weft_condition_wait(weft_condition *condition, weft_mutex *mutex) {
  SleepConditionVariableSRW(native_condition(condition), native_mutex(mutex), INFINITE, 0);
}

void weft_condition_signal(weft_condition *condition) {
  WakeConditionVariable(native_condition(condition));
}

void weft_condition_broadcast(weft_condition *condition) {
  WakeAllConditionVariable(native_condition(condition));
}

/* Thread names came with Windows 10, so the function is looked up and not linked. */
static void name_this_thread(uint32_t index) {
  typedef HRESULT(WINAPI * describe_fn)(HANDLE, PCWSTR);
  describe_fn describe = (describe_fn)(weft_symbol)GetProcAddress(GetModuleHandleW(L"kernel32.dll"),
                                                                  "SetThreadDescription");
  if (describe) {
    wchar_t name[16];
    swprintf(name, sizeof name / sizeof name[0], L"weft-%u", (unsigned)index);
    describe(GetCurrentThread(), name);
  }
}

static unsigned __stdcall thread_main(void *argument) {
  weft_thread *thread = argument;
  name_this_thread(thread->index);
  thread->entry(thread->argument);
  return 0;
}

weft_status weft_thread_start(weft_thread *thread, uint32_t index, size_t stack_size,
                              void (*entry)(void *), void *argument) {
  thread->entry = entry;
  thread->argument = argument;
  thread->index = index;
  uintptr_t handle = _beginthreadex(NULL, (unsigned)stack_size, thread_main, thread,
                                    STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
  if (handle == 0) {
    return WEFT_FAIL(WEFT_ERROR_PLATFORM,
                     "cannot start worker %u: system error %lu; ask for fewer threads",
                     (unsigned)index, GetLastError());
  }
  *native_thread(thread) = (HANDLE)handle;
  return WEFT_OK;
}

void weft_thread_join(weft_thread *thread) {
  WaitForSingleObject(*native_thread(thread), INFINITE);
  CloseHandle(*native_thread(thread));
}

void weft_thread_yield(void) {
  SwitchToThread();
}

uint32_t weft_fork_count(void) {
  return 0;
}

#endif
