/* The C baselines of "move": plain arrays in one or more chunks. */
#ifndef BENCH_CHUNKS_H
#define BENCH_CHUNKS_H

#include "native/movers.h"

/* The size of one of `parts` near-equal shares. */
static inline uint32_t bench_share(uint32_t count, uint32_t parts, uint32_t part) {
  return count / parts + (part < count % parts);
}

/* One loop over `count` movers in `chunk_count` chunks. */
bench_side bench_chunks_loop(uint32_t count, uint32_t chunk_count);
/* The same, with a call through a function pointer for each chunk. */
bench_side bench_chunks_calls(uint32_t count, uint32_t chunk_count);

#endif
