#define _XOPEN_SOURCE 700
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "interrupt.h"

void system_prepare_streams(void) {
}

char *system_program_folder(const char *program) {
  char *path = realpath("/proc/self/exe", NULL);
  path = path == NULL && strchr(program, '/') != NULL ? realpath(program, NULL) : path;
  if (path != NULL) {
    *strrchr(path, '/') = '\0';
  }
  return path;
}

int system_divert_output(bool to_nowhere) {
  int saved = dup(STDOUT_FILENO);
  int target = to_nowhere ? open("/dev/null", O_WRONLY) : dup(STDERR_FILENO);
  dup2(target, STDOUT_FILENO);
  close(target);
  return saved;
}

void system_restore_output(int saved) {
  dup2(saved, STDOUT_FILENO);
  close(saved);
}

void system_say(const char *text) {
  ssize_t written = write(STDERR_FILENO, text, strlen(text));
  (void)written;
}

static void on_timer(int number) {
  (void)number;
  int saved = errno;
  interrupt_on_timer();
  errno = saved;
}

static void on_interrupt(int number) {
  (void)number;
  int saved = errno;
  /* Later signals leave the timer alone, or holding the keys down would put the end off. */
  struct itimerval timer = {.it_value.tv_usec = 1000L * interrupt_on_request()};
  struct itimerval left;
  getitimer(ITIMER_REAL, &left);
  if (left.it_value.tv_usec == 0 || left.it_value.tv_usec > timer.it_value.tv_usec) {
    setitimer(ITIMER_REAL, &timer, NULL);
  }
  errno = saved;
}

void system_catch_interrupts(void) {
  struct sigaction action = {.sa_handler = on_timer, .sa_flags = SA_RESTART};
  sigfillset(&action.sa_mask);
  sigaction(SIGALRM, &action, NULL);
  action.sa_handler = on_interrupt;
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
}

/* Workers block all signals, so the handlers run on the calling thread. */
void system_await_handlers(void) {
}
