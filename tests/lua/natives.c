/* Native bodies and hooks for the specs. One that needs a buffer takes the world's first type. */
#include "weft/weft.h"

enum { FIRST_TYPE = 1 };

typedef struct vector {
  float x, y;
} vector;

int spec_move(weft_context *context);
int spec_mix(weft_context *context);
int spec_mark(weft_context *context);
int spec_count_empty(weft_context *context);
int spec_fail(weft_context *context);
int spec_on_even_ticks(weft_context *context, bool *run);
int spec_three_chunks(weft_context *context, int64_t *chunks);

/* Terms: mut(Position), Velocity. */
int spec_move(weft_context *context) {
  vector *position = context->batch.columns[0];
  const vector *velocity = context->batch.columns[1];
  for (uint32_t i = 0; i < context->batch.count; i++) {
    position[i].x += velocity[i].x * (float)context->dt;
    position[i].y += velocity[i].y * (float)context->dt;
  }
  return 0;
}

/* Terms: mut(A), B, each of one int32_t. Its result depends on the order of systems and draws. */
int spec_mix(weft_context *context) {
  int32_t *target = context->batch.columns[0];
  const int32_t *source = context->batch.columns[1];
  for (uint32_t i = 0; i < context->batch.count; i++) {
    int32_t draw = (int32_t)(weft_context_random(context) * 100);
    target[i] = (target[i] * 31 + source[i] + draw) % 1000003;
    if (draw == 0) {
      weft_context_destroy(context, context->batch.entities[i]);
    }
  }
  return 0;
}

/* Adds 1 to this unit's element of an int32_t buffer. */
int spec_mark(weft_context *context) {
  uint32_t length = 0;
  int32_t *marks = weft_context_write(context, FIRST_TYPE, &length);
  if (marks != NULL && context->index < length) {
    marks[context->index]++;
  }
  return 0;
}

/* Counts the calls without rows, by colour. */
int spec_count_empty(weft_context *context) {
  int32_t *counts = weft_context_write(context, FIRST_TYPE, NULL);
  if (counts != NULL && context->batch.count == 0) {
    counts[context->color]++;
  }
  return 0;
}

int spec_fail(weft_context *context) {
  (void)context;
  return 7;
}

int spec_on_even_ticks(weft_context *context, bool *run) {
  *run = context->tick % 2 == 0;
  return 0;
}

int spec_three_chunks(weft_context *context, int64_t *chunks) {
  (void)context;
  *chunks = 3;
  return 0;
}

#if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32)
typedef int __attribute__((ms_abi)) windows_function(void *kernel);

int spec_call_as_windows(windows_function *function, void *kernel, int (*serve)(void *, void *));
int __attribute__((ms_abi)) spec_serve_as_windows(void *kernel, void *site);

static int (*own_serve)(void *, void *);

int __attribute__((ms_abi)) spec_serve_as_windows(void *kernel, void *site) {
  return (uintptr_t)__builtin_frame_address(0) % 16 == 0 ? own_serve(kernel, site) : 1;
}

/* Calls machine code as Windows would. Returns -1 if it changed what only Windows has it keep. */
int spec_call_as_windows(windows_function *function, void *kernel, int (*serve)(void *, void *)) {
  own_serve = serve;
  register long first __asm__("rsi") = 1;
  register long second __asm__("rdi") = 2;
  register double low __asm__("xmm6") = 3;
  register double high __asm__("xmm15") = 4;
  __asm__ volatile("" : "+r"(first), "+r"(second), "+x"(low), "+x"(high));
  int result = function(kernel);
  __asm__ volatile("" : "+r"(first), "+r"(second), "+x"(low), "+x"(high));
  return first == 1 && second == 2 && low == 3 && high == 4 ? result : -1;
}
#endif
