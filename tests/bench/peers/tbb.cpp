/* The work of native/fork_join.c in oneTBB. */
#include "native/rendezvous.h"
#include "workloads.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>

namespace {

struct Peer {
  tbb::global_control two_threads{tbb::global_control::max_allowed_parallelism, 2};
  alignas(64) uint64_t arrivals = 0;
};

void step(void *state) {
  uint64_t *arrivals = &static_cast<Peer *>(state)->arrivals;
  tbb::parallel_for(
      0, 2, [arrivals](int) { bench_rendezvous(arrivals); }, tbb::simple_partitioner());
}

} // namespace

bench_side bench_tbb_fork_join(const bench_setup *) {
  bench_side side{};
  side.state = new Peer;
  side.step = step;
  side.checksum = [](void *state) { return static_cast<Peer *>(state)->arrivals; };
  side.close = [](void *state) { delete static_cast<Peer *>(state); };
  return side;
}
