#include "harness/report.h"

#include "harness/machine.h"

#include <math.h>

static const char *const OUTCOMES[] = {
    [BENCH_FAILED] = "FAILED",   [BENCH_MISMATCH] = "CHECKSUMS DIFFER",
    [BENCH_SKIPPED] = "skipped", [BENCH_UNJUDGED] = "ran",
    [BENCH_MISS] = "miss",       [BENCH_NEAR] = "miss, within 1.25x",
    [BENCH_MET] = "met"};

typedef struct text {
  char chars[40];
} text;

/* Three digits without an exponent, or nothing for NaN. */
static text number(double value) {
  text result = {""};
  if (isfinite(value)) {
    (void)snprintf(result.chars, sizeof result.chars, fabs(value) < 100 ? "%.3g" : "%.0f", value);
  }
  return result;
}

static text joined(double first, const char *between, const char *second) {
  text result = {""};
  if (isfinite(first)) {
    (void)snprintf(result.chars, sizeof result.chars, "%.12s%.2s%.20s", number(first).chars,
                   between, second);
  }
  return result;
}

static int threads_of(const bench_row *row) {
  return row->weft.threads ? row->weft.threads : 1;
}

void bench_print_heading(FILE *out) {
  (void)fprintf(out, "%-4s %-44s %3s %7s %-14s %6s %-18s %8s %8s\n", "row", "work", "thr", "figure",
                "spread", "target", "", "weft", "baseline");
}

void bench_print_result(FILE *out, const bench_row *row, const bench_result *result) {
  double low = result->rounds > 1 ? result->low : NAN;
  (void)fprintf(out, "%-4s %-44s %3d %7s %-14s %6g %-18s %8s %8s %s", row->id, row->work,
                threads_of(row), joined(result->figure, "", bench_is_ratio(row) ? "x" : "").chars,
                joined(low, "..", number(result->high).chars).chars, row->target,
                OUTCOMES[result->outcome], number(result->weft).chars,
                number(result->baseline).chars, result->rounds ? row->unit : "");
  if (isfinite(result->tick)) {
    (void)fprintf(out, "; tick %s ms, 99%% within %s", number(result->tick).chars,
                  number(result->tick_99).chars);
  }
  (void)fprintf(out, "%s%s\n", result->rounds && result->note[0] ? "; " : "", result->note);
}

void bench_print_totals(FILE *out, const bool *chosen, const bench_result *results) {
  const char *separator = "";
  for (int outcome = BENCH_MET; outcome >= BENCH_FAILED; outcome--) {
    int count = 0;
    for (size_t i = 0; i < bench_row_count; i++) {
      count += chosen[i] && (int)results[i].outcome == outcome;
    }
    if (count) {
      (void)fprintf(out, "%s%d %s", separator, count, OUTCOMES[outcome]);
      separator = "; ";
    }
  }
  (void)fputc('\n', out);
}

static void write_string(FILE *out, const char *key, const char *value) {
  if (!value || !value[0]) {
    return;
  }
  (void)fprintf(out, "\"%s\": \"", key);
  for (const char *at = value; *at; at++) {
    bool special = *at == '"' || *at == '\\' || (unsigned char)*at < ' ';
    (void)fprintf(out, special ? "\\u%04x" : "%c", *at);
  }
  (void)fputs("\", ", out);
}

static void write_number(FILE *out, const char *key, double value) {
  if (isfinite(value)) {
    (void)fprintf(out, "\"%s\": %.6g, ", key, value);
  }
}

static void write_row(FILE *out, const bench_row *row, const bench_result *result) {
  (void)fputs("    {", out);
  write_string(out, "id", row->id);
  write_string(out, "work", row->work);
  write_number(out, "threads", threads_of(row));
  write_string(out, "against", row->baseline.name);
  write_string(out, "outcome", OUTCOMES[result->outcome]);
  write_string(out, "note", result->note);
  write_number(out, "figure", result->figure);
  write_number(out, "low", result->low);
  write_number(out, "high", result->high);
  write_number(out, "target", row->target);
  write_number(out, "weft", result->weft);
  write_number(out, "baseline", result->baseline);
  write_string(out, "unit", row->unit);
  write_number(out, "tick", result->tick);
  write_number(out, "tick_99", result->tick_99);
  write_number(out, "rounds", result->rounds);
  (void)fprintf(out, "\"ratio\": %s}", bench_is_ratio(row) ? "true" : "false");
}

void bench_write_json(FILE *out, const bool *chosen, const bench_result *results) {
  char processor[128];
  bench_processor_name(processor, sizeof processor);
  (void)fputs("{\n  ", out);
  write_string(out, "processor", processor);
  write_number(out, "cores", weft_usable_cores());
  write_string(out, "software", BENCH_SOFTWARE);
  (void)fputs("\"rows\": [", out);
  const char *separator = "\n";
  for (size_t i = 0; i < bench_row_count; i++) {
    if (chosen[i]) {
      (void)fputs(separator, out);
      write_row(out, &bench_rows[i], &results[i]);
      separator = ",\n";
    }
  }
  (void)fputs("\n  ]\n}\n", out);
}
