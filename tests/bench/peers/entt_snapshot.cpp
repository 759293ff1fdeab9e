/* The saves of native/snapshots.c, through EnTT's snapshot and a binary archive. */
#include "harness/machine.h"
#include "native/crates.h"
#include "workloads.h"

#include <entt/entity/registry.hpp>
#include <entt/entity/snapshot.hpp>

#include <cstdlib>
#include <cstring>

namespace {

template <int Number, int Floats> struct Part { float values[Floats]; };

template <typename Visit> void each_part(Visit visit) {
  visit(Part<0, 3>{}, 0);
  visit(Part<1, 6>{}, 1);
  visit(Part<2, 8>{}, 2);
  visit(Part<3, 8>{}, 3);
}

struct Peer {
  entt::registry registry;
  bench_archive archive;
};

void save(void *state) {
  Peer &peer = *static_cast<Peer *>(state);
  peer.archive.size = 0;
  auto write = [&peer](const auto &value) {
    bench_archive_append(&peer.archive, reinterpret_cast<const char *>(&value), sizeof value);
  };
  entt::snapshot snapshot{peer.registry};
  snapshot.get<entt::entity>(write);
  each_part([&]<typename Type>(Type, uint32_t) { snapshot.get<Type>(write); });
}

void load(void *state) {
  Peer &peer = *static_cast<Peer *>(state);
  const char *at = peer.archive.bytes;
  auto read = [&at](auto &value) {
    std::memcpy(&value, at, sizeof value);
    at += sizeof value;
  };
  entt::snapshot_loader loader{peer.registry};
  loader.get<entt::entity>(read);
  each_part([&]<typename Type>(Type, uint32_t) { loader.get<Type>(read); });
}

uint64_t sum_peer(void *state) {
  uint64_t sum = 0;
  each_part([&]<typename Type>(Type, uint32_t) {
    for (const Type &part : static_cast<Peer *>(state)->registry.storage<Type>()) {
      sum += bench_sum(&part, sizeof part);
    }
  });
  return sum;
}

} // namespace

bench_side bench_entt_save(const bench_setup *setup) {
  Peer *peer = new Peer{entt::registry{}, bench_archive_for(setup->count)};
  for (uint32_t i = 0; i < setup->count; i++) {
    float floats[BENCH_CRATE_FLOATS];
    bench_fill_crate(i, floats);
    entt::entity entity = peer->registry.create();
    each_part([&]<typename Type>(Type part, uint32_t number) {
      std::memcpy(&part, floats + bench_part_start(number), sizeof part);
      peer->registry.emplace<Type>(entity, part);
    });
  }
  bench_side side{};
  side.state = peer;
  side.step = save;
  side.checksum = sum_peer;
  side.close = [](void *state) {
    std::free(static_cast<Peer *>(state)->archive.bytes);
    delete static_cast<Peer *>(state);
  };
  return side;
}

bench_side bench_entt_load(const bench_setup *setup) {
  bench_side side = bench_entt_save(setup);
  save(side.state);
  static_cast<Peer *>(side.state)->registry = entt::registry{};
  bench_return_free_memory();
  side.step = load;
  return side;
}
