/* The work of native/structure.c in an EnTT registry. */
#include "native/movers.h"
#include "workloads.h"

#include <entt/entity/registry.hpp>

#include <cstring>
#include <vector>

namespace {

struct Peer {
  entt::registry registry;
  std::vector<entt::entity> entities;
  uint32_t count = 0;
  uint32_t pass = 0;
};

Peer &peer_of(void *state) {
  return *static_cast<Peer *>(state);
}

entt::entity spawn_one(entt::registry &registry, uint32_t i) {
  entt::entity entity = registry.create();
  registry.emplace<Position>(entity, bench_position_of(i));
  registry.emplace<Velocity>(entity, bench_velocity_of(i));
  return entity;
}

void spawn_singly(void *state) {
  Peer &peer = peer_of(state);
  for (uint32_t i = 0; i < peer.count; i++) {
    spawn_one(peer.registry, i);
  }
}

void spawn_in_bulk(void *state) {
  Peer &peer = peer_of(state);
  peer.registry.create(peer.entities.begin(), peer.entities.end());
  peer.registry.insert(peer.entities.begin(), peer.entities.end(), bench_position_of(1));
  peer.registry.insert(peer.entities.begin(), peer.entities.end(), bench_velocity_of(1));
}

void destroy(void *state) {
  Peer &peer = peer_of(state);
  for (uint32_t i = 0; i < peer.count; i++) {
    peer.registry.destroy(peer.entities[i]);
  }
}

void toggle(void *state) {
  Peer &peer = peer_of(state);
  for (entt::entity entity : peer.entities) {
    peer.registry.remove<Health>(entity);
  }
  peer.pass++;
  for (uint32_t i = 0; i < peer.count; i++) {
    peer.registry.emplace<Health>(peer.entities[i], static_cast<float>(i + peer.pass));
  }
}

template <typename Component> uint64_t sum_of(void *state) {
  uint64_t sum = 0;
  for (const Component &value : peer_of(state).registry.storage<Component>()) {
    sum += bench_sum(&value, sizeof value);
  }
  return sum;
}

bench_side open_peer(const bench_setup *setup, uint32_t present, void (*step)(void *)) {
  Peer *peer = new Peer;
  peer->count = setup->count;
  for (uint32_t i = 0; i < present; i++) {
    peer->entities.push_back(spawn_one(peer->registry, i));
  }
  bench_side side{};
  side.state = peer;
  side.step = step;
  side.checksum = sum_of<Position>;
  side.close = [](void *state) { delete &peer_of(state); };
  return side;
}

} // namespace

bench_side bench_entt_spawn(const bench_setup *setup) {
  if (std::strcmp(setup->mode, "bulk") != 0) {
    return open_peer(setup, 0, spawn_singly);
  }
  bench_side side = open_peer(setup, 0, spawn_in_bulk);
  peer_of(side.state).entities.resize(setup->count);
  return side;
}

bench_side bench_entt_destroy(const bench_setup *setup) {
  return open_peer(setup, setup->count + BENCH_SURVIVORS, destroy);
}

bench_side bench_entt_toggle(const bench_setup *setup) {
  bench_side side = open_peer(setup, setup->count, toggle);
  side.checksum = sum_of<Health>;
  return side;
}
