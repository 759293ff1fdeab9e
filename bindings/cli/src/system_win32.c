/* weft.manifest makes UTF-8 the program's code page, so plain strings name every file. */
#include "system.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include "interrupt.h"

enum { LONGEST_PATH = 4096 };

static UINT earlier_code_page;
/* Windows starts a thread for each Ctrl-C. */
static SRWLOCK handler_lock = SRWLOCK_INIT;

/* The console belongs to the shell, which goes on using it. */
static void restore_console(void) {
  fflush(stdout);
  SetConsoleOutputCP(earlier_code_page);
}

void system_prepare_streams(void) {
  setvbuf(stderr, NULL, _IONBF, 0);
  earlier_code_page = GetConsoleOutputCP();
  if (earlier_code_page != 0 && SetConsoleOutputCP(CP_UTF8)) {
    atexit(restore_console);
  }
}

char *system_program_folder(const char *program) {
  (void)program;
  char path[LONGEST_PATH];
  DWORD length = GetModuleFileNameA(NULL, path, sizeof path);
  char *name = length > 0 && length < sizeof path ? strrchr(path, '\\') : NULL;
  if (name == NULL) {
    return NULL;
  }
  *name = '\0';
  return _strdup(path);
}

int system_divert_output(bool to_nowhere) {
  int saved = _dup(_fileno(stdout));
  int target = to_nowhere ? _open("NUL", _O_WRONLY) : _dup(_fileno(stderr));
  _dup2(target, _fileno(stdout));
  _close(target);
  return saved;
}

void system_restore_output(int saved) {
  _dup2(saved, _fileno(stdout));
  _close(saved);
}

void system_say(const char *text) {
  _write(_fileno(stderr), text, (unsigned)strlen(text));
}

static BOOL WINAPI on_console_event(DWORD event) {
  AcquireSRWLockExclusive(&handler_lock);
  int milliseconds = interrupt_on_request();
  ReleaseSRWLockExclusive(&handler_lock);
  Sleep((DWORD)milliseconds);
  /* When the window is closed, the process ends as soon as this returns, or after five seconds. */
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) {
    Sleep(INFINITE);
  }
  AcquireSRWLockExclusive(&handler_lock);
  interrupt_on_timer();
  ReleaseSRWLockExclusive(&handler_lock);
  return TRUE;
}

void system_catch_interrupts(void) {
  static bool is_installed;
  is_installed = is_installed || SetConsoleCtrlHandler(on_console_event, TRUE);
}

void system_await_handlers(void) {
  AcquireSRWLockExclusive(&handler_lock);
  ReleaseSRWLockExclusive(&handler_lock);
}

#endif
