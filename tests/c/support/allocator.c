#include "support/allocator.h"

#include "support/check.h"

#include <stdlib.h>
#include <string.h>

/* A block starts with its size. Only malloc's alignment is promised, so no more is given. */
enum { HEADER = 16 };
/* Keeps tests of the limits from taking the machine's memory. */
static const size_t LARGEST_BLOCK = (size_t)1 << 30;

static void *resize(test_memory *counts, unsigned char *block, size_t old_size, size_t new_size) {
  counts->requests++;
  if ((counts->requests >= counts->fail_from && counts->requests <= counts->fail_to) ||
      new_size > LARGEST_BLOCK) {
    counts->refusals++;
    return NULL;
  }
  block = realloc(block, HEADER + new_size);
  if (block == NULL) {
    return NULL;
  }
  memcpy(block, &new_size, sizeof new_size);
  if (new_size > old_size) {
    /* Junk that differs from block to block shows any use of unset bytes. */
    memset(block + HEADER + old_size, (int)(0x81 | counts->requests << 1), new_size - old_size);
  }
  counts->bytes += new_size - old_size;
  if (counts->bytes > counts->peak_bytes) {
    counts->peak_bytes = counts->bytes;
  }
  return block + HEADER;
}

static void *reallocate(void *user, void *pointer, size_t old_size, size_t new_size) {
  test_memory *counts = user;
  /* Relaxed, so that the check itself orders nothing. */
  expect(!atomic_exchange_explicit(&counts->entered, true, memory_order_relaxed));
  unsigned char *block = pointer != NULL ? (unsigned char *)pointer - HEADER : NULL;
  size_t size = 0;
  if (block != NULL) {
    memcpy(&size, block, sizeof size);
    expect(size == old_size);
  }
  void *result = NULL;
  if (new_size > 0) {
    result = resize(counts, block, size, new_size);
  } else {
    counts->bytes -= size;
    free(block);
  }
  atomic_store_explicit(&counts->entered, false, memory_order_relaxed);
  return result;
}

weft_allocator counting_allocator(test_memory *counts) {
  *counts = (test_memory){0};
  return (weft_allocator){reallocate, counts};
}

void fail_requests(test_memory *counts, size_t spared, size_t count) {
  counts->fail_from = counts->requests + spared + 1;
  counts->fail_to = count == SIZE_MAX ? SIZE_MAX : counts->fail_from + count - 1;
  counts->refusals = 0;
}

void stop_failing(test_memory *counts) {
  counts->fail_from = 0;
  counts->fail_to = 0;
}
