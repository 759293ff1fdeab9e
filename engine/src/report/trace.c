/* Chrome trace JSON. Threads collect spans during a run, and the owner writes them after it. */
#include "report/report.h"

#include <inttypes.h>

/* Perfetto reads a thread id of 0 as the process's id, which is 1. */
static uint32_t track_of(uint32_t thread) {
  return thread + 1;
}

void weft_trace_span(weft_world *world, uint32_t thread, const char *name, uint64_t begin,
                     uint64_t end) {
  if (world->runtime->tracing) {
    weft_per_thread *per_thread = &world->runtime->per_thread[thread];
    weft_span span = {name, begin, end};
    per_thread->lost_spans |= !WEFT_PUSH(&world->memory, per_thread->spans, span);
  }
}

void weft_trace_flush(weft_world *world) {
  weft_runtime *runtime = world->runtime;
  for (uint32_t thread = 0; runtime->tracing && thread < runtime->thread_count; thread++) {
    weft_per_thread *per_thread = &runtime->per_thread[thread];
    for (size_t i = 0; i < per_thread->spans.count; i++) {
      const weft_span *span = &per_thread->spans.items[i];
      uint64_t start = span->begin - runtime->trace_start;
      uint64_t length = span->end - span->begin;
      weft_print(&runtime->trace, ",\n{\"name\":\"");
      weft_print_escaped(&runtime->trace, span->name, true);
      /* Microseconds, from integers, since %f follows the host's locale. */
      weft_print(&runtime->trace,
                 "\",\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"ts\":%" PRIu64 ".%03u,\"dur\":%" PRIu64
                 ".%03u}",
                 track_of(thread), start / 1000, (unsigned)(start % 1000), length / 1000,
                 (unsigned)(length % 1000));
    }
    per_thread->spans.count = 0;
  }
}

weft_status weft_trace_start(weft_world *world, weft_write_fn write, void *user) {
  WEFT_TRY(weft_require_idle(world, "start a trace"));
  weft_runtime *runtime = world->runtime;
  if (!write) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "the write function is NULL");
  }
  if (runtime->tracing) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "a trace is already being written; stop it first");
  }
  runtime->trace = (weft_printer){write, user, false};
  weft_print(&runtime->trace, "{\"traceEvents\":[\n{\"name\":\"process_name\",\"ph\":\"M\","
                              "\"pid\":1,\"args\":{\"name\":\"weft\"}}");
  for (uint32_t thread = 0; thread < runtime->thread_count; thread++) {
    weft_print(&runtime->trace,
               ",\n{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":1,\"tid\":%u,"
               "\"args\":{\"name\":\"%s %u\"}}",
               track_of(thread), thread ? "worker" : "owner", thread);
    runtime->per_thread[thread].lost_spans = false;
  }
  WEFT_TRY(weft_printer_status(&runtime->trace));
  runtime->tracing = true;
  runtime->trace_start = weft_clock_nanoseconds();
  return WEFT_OK;
}

weft_status weft_trace_stop(weft_world *world) {
  WEFT_TRY(weft_require_idle(world, "stop a trace"));
  weft_runtime *runtime = world->runtime;
  if (!runtime->tracing) {
    return WEFT_FAIL(WEFT_ERROR_STATE, "no trace is being written");
  }
  weft_print(&runtime->trace, "\n]}\n");
  runtime->tracing = false;
  for (uint32_t thread = 0; thread < runtime->thread_count; thread++) {
    if (runtime->per_thread[thread].lost_spans) {
      return WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory, so the trace has gaps");
    }
  }
  return weft_printer_status(&runtime->trace);
}
