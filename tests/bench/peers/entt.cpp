/* The work of native/structure.c in an EnTT registry. */
#include "native/movers.h"
#include "workloads.h"

#include <entt/entity/registry.hpp>

#include <cstring>
#include <utility>
#include <vector>

namespace {

struct Peer {
  entt::registry registry;
  std::vector<entt::entity> entities;
  uint32_t count = 0;
  uint32_t pass = 0;
  double total = 0;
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

void replace_position(void *state) {
  Peer &peer = peer_of(state);
  peer.pass++;
  for (uint32_t i = 0; i < peer.count; i++) {
    peer.registry.remove<Position>(peer.entities[i]);
    peer.registry.emplace<Position>(peer.entities[i], bench_position_of(i + peer.pass));
  }
}

template <uint32_t number> struct Part { float x; };

template <uint32_t... parts>
void add_and_remove(Peer &peer, std::integer_sequence<uint32_t, parts...>) {
  peer.pass++;
  for (uint32_t i = 0; i < peer.entities.size(); i++) {
    entt::entity entity = peer.entities[i];
    (peer.registry.emplace<Part<parts>>(entity, static_cast<float>(i + parts + peer.pass)), ...);
    peer.total += peer.registry.get<Part<0>>(entity).x;
    (peer.registry.remove<Part<parts>>(entity), ...);
  }
}

void add_and_remove_parts(void *state) {
  add_and_remove(peer_of(state), std::make_integer_sequence<uint32_t, BENCH_PARTS>());
}

/* EnTT needs no commands: a view's present entity may be changed in the loop. */
void toggle_in_views(void *state) {
  Peer &peer = peer_of(state);
  for (entt::entity entity : peer.registry.view<Health>()) {
    peer.registry.remove<Health>(entity);
  }
  peer.pass++;
  peer.registry.view<Position>(entt::exclude<Health>)
      .each([&](entt::entity entity, const Position &position) {
        peer.registry.emplace<Health>(entity, position.x + static_cast<float>(peer.pass));
      });
}

void get_all(void *state) {
  Peer &peer = peer_of(state);
  double total = 0;
  for (entt::entity entity : peer.entities) {
    const Position *position = peer.registry.try_get<Position>(entity);
    total += position ? position->x : 0;
  }
  peer.total = total;
}

uint64_t sum_total(void *state) {
  float total = static_cast<float>(peer_of(state).total);
  return bench_sum(&total, sizeof total);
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

bench_side bench_entt_replace(const bench_setup *setup) {
  return open_peer(setup, setup->count, replace_position);
}

bench_side bench_entt_parts(const bench_setup *setup) {
  bench_side side = open_peer(setup, 0, add_and_remove_parts);
  Peer &peer = peer_of(side.state);
  peer.entities.resize(setup->count / BENCH_PARTS);
  peer.registry.create(peer.entities.begin(), peer.entities.end());
  side.checksum = sum_total;
  return side;
}

bench_side bench_entt_toggle_in_views(const bench_setup *setup) {
  bench_side side = open_peer(setup, setup->count, toggle_in_views);
  side.checksum = sum_of<Health>;
  return side;
}

bench_side bench_entt_get(const bench_setup *setup) {
  bench_side side = open_peer(setup, 0, get_all);
  Peer &peer = peer_of(side.state);
  uint64_t random = 1;
  bench_arrays arrays = bench_arrays_make(setup->count, &random);
  for (uint32_t i = 0; i < setup->count; i++) {
    peer.entities.push_back(peer.registry.create());
    peer.registry.emplace<Position>(peer.entities[i], arrays.positions[i]);
    peer.registry.emplace<Velocity>(peer.entities[i], arrays.velocities[i]);
  }
  bench_arrays_free(&arrays);
  side.checksum = sum_total;
  return side;
}
