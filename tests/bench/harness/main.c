/* The command line of weft-bench. */
#include "harness/report.h"
#include "harness/support.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ROUNDS = 1000000 };

static const char USAGE[] =
    "Usage: weft-bench [ROW...] [--json FILE] [--rounds N] [--only weft|baseline] [--smoke]\n"
    "       weft-bench --list\n"
    "A ROW is a number such as 15, or one of its variants such as 15b. Default: all.\n";

typedef struct command {
  bench_options options;
  const char *json;
  bool list;
  bool *chosen;
  size_t chosen_count;
} command;

static _Noreturn void wrong_usage(const char *problem, const char *argument) {
  (void)fprintf(stderr, "weft-bench: %s %s\n%s", problem, argument, USAGE);
  exit(2);
}

/* The empty name chooses all rows. */
static void choose(command *parsed, const char *name) {
  size_t length = strlen(name);
  bool found = false;
  for (size_t i = 0; i < bench_row_count; i++) {
    const char *id = bench_rows[i].id;
    if (length == 0 || (strncmp(id, name, length) == 0 && !isdigit((unsigned char)id[length]))) {
      parsed->chosen_count += !parsed->chosen[i];
      parsed->chosen[i] = found = true;
    }
  }
  if (!found) {
    wrong_usage("there is no row", name);
  }
}

static void parse_option(command *parsed, const char *name, const char *value) {
  bool json = strcmp(name, "--json") == 0;
  bool only = strcmp(name, "--only") == 0;
  if (!json && !only && strcmp(name, "--rounds") != 0) {
    wrong_usage("unknown option", name);
  }
  if (!value) {
    wrong_usage("a value must follow", name);
  }
  if (json) {
    parsed->json = value;
  } else if (only) {
    parsed->options.without_baseline = strcmp(value, "weft") == 0;
    parsed->options.without_weft = strcmp(value, "baseline") == 0;
    if (!parsed->options.without_baseline && !parsed->options.without_weft) {
      wrong_usage("--only takes weft or baseline, not", value);
    }
  } else {
    char *end;
    long rounds = strtol(value, &end, 10);
    if (*end || rounds < 1 || rounds > MOST_ROUNDS) {
      wrong_usage("--rounds takes a number from 1 to a million, not", value);
    }
    parsed->options.rounds = (uint32_t)rounds;
  }
}

static command parse(int argc, char **argv) {
  command parsed = {.chosen = bench_allocate(bench_row_count, sizeof(bool))};
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "--help") == 0) {
      (void)fputs(USAGE, stdout);
      exit(0);
    } else if (strcmp(argv[i], "--list") == 0) {
      parsed.list = true;
    } else if (strcmp(argv[i], "--smoke") == 0) {
      parsed.options.smoke = true;
    } else if (argv[i][0] == '-') {
      parse_option(&parsed, argv[i], argv[i + 1]);
      i++;
    } else {
      choose(&parsed, argv[i]);
    }
  }
  if (parsed.chosen_count == 0) {
    choose(&parsed, "");
  }
  return parsed;
}

/* A process of its own keeps a row from the heap and the threads that earlier rows left, and lets
 * the others go on if it fails. `result` is in shared memory. */
static void measure_apart(const bench_row *row, const bench_options *options,
                          bench_result *result) {
  (void)fflush(NULL);
  *result = bench_blank_result();
  pid_t child = fork();
  if (child == 0) {
    *result = bench_measure(row, options);
    exit(0);
  }
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0) {
    bench_fail("cannot run a row in a process of its own");
  }
  if (status != 0) {
    result->outcome = BENCH_FAILED;
    (void)snprintf(result->note, sizeof result->note, "%s",
                   WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see the message above");
  }
}

/* The examples draw and print on standard output, so the table gets a copy and they get nothing. */
static FILE *take_standard_output(void) {
  int copy = dup(STDOUT_FILENO);
  FILE *out = copy < 0 ? NULL : fdopen(copy, "w");
  if (!out || !freopen("/dev/null", "w", stdout)) {
    bench_fail("cannot redirect standard output");
  }
  return out;
}

static bool run(const command *parsed, FILE *json) {
  bench_result *results = mmap(NULL, bench_row_count * sizeof *results, PROT_READ | PROT_WRITE,
                               MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (results == MAP_FAILED) {
    bench_fail("out of memory");
  }
  FILE *out = take_standard_output();
  bool sound = true;
  bench_print_heading(out);
  for (size_t i = 0; i < bench_row_count; i++) {
    if (!parsed->chosen[i]) {
      continue;
    }
    /* A lone row stays in this process, where a debugger sees it. */
    if (parsed->chosen_count == 1) {
      results[i] = bench_measure(&bench_rows[i], &parsed->options);
    } else {
      measure_apart(&bench_rows[i], &parsed->options, &results[i]);
    }
    bench_print_result(out, &bench_rows[i], &results[i]);
    sound = sound && results[i].outcome >= BENCH_SKIPPED;
  }
  bench_print_totals(out, parsed->chosen, results);
  if (json) {
    bench_write_json(json, parsed->chosen, results);
  }
  return fclose(out) == 0 && sound;
}

static void list(const command *parsed) {
  for (size_t i = 0; i < bench_row_count; i++) {
    const bench_row *row = &bench_rows[i];
    if (parsed->chosen[i]) {
      printf("%-4s %-44s %d thread%s  %s\n", row->id, row->work,
             row->weft.threads ? row->weft.threads : 1, row->weft.threads > 1 ? "s" : " ",
             row->baseline.name ? row->baseline.name : "");
    }
  }
}

static int cannot_write(const char *path) {
  (void)fprintf(stderr, "weft-bench: cannot write %s: %s\n", path, strerror(errno));
  return 1;
}

static int execute(const command *parsed) {
  if (parsed->list) {
    list(parsed);
    return 0;
  }
  /* Opened first, so that a bad path does not waste the run. */
  FILE *json = parsed->json ? fopen(parsed->json, "w") : NULL;
  if (parsed->json && !json) {
    return cannot_write(parsed->json);
  }
  bool sound = run(parsed, json);
  return json && fclose(json) != 0 ? cannot_write(parsed->json) : !sound;
}

int main(int argc, char **argv) {
  command parsed = parse(argc, argv);
  int status = execute(&parsed);
  free(parsed.chosen);
  return status;
}
