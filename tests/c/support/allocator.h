/* An allocator that counts, fails on request and holds the engine to its side of the contract. */
#ifndef WEFT_TEST_ALLOCATOR_H
#define WEFT_TEST_ALLOCATOR_H

#include "weft/world.h"

#include <stdatomic.h>

/* The counts are plain, so that a race detector sees two threads calling at once. */
typedef struct test_memory {
  size_t requests; /* to allocate or resize */
  size_t bytes;
  size_t peak_bytes;
  size_t fail_from; /* requests from this one to `fail_to` fail, counted from 1 */
  size_t fail_to;
  size_t refusals;
  atomic_bool entered;
} test_memory;

weft_allocator counting_allocator(test_memory *counts);
/* Fails `count` requests, after `spared` more have passed. */
void fail_requests(test_memory *counts, size_t spared, size_t count);
void stop_failing(test_memory *counts);

#endif
