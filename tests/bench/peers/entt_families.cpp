/* The links and trees of native/families.c, as a game keeps them by hand beside EnTT. */
#include "native/families.h"
#include "workloads.h"

#include <entt/entity/registry.hpp>

#include <vector>

namespace {

struct Node {
  entt::entity parent;
  uint32_t depth;
};

struct Families {
  entt::registry registry;
  std::vector<entt::entity> sources[BENCH_TARGETS];
  float totals[BENCH_TARGETS] = {};
};

Families &families_of(void *state) {
  return *static_cast<Families *>(state);
}

bench_side side_of(Families *families, void (*step)(void *), uint64_t (*checksum)(void *)) {
  bench_side side{};
  side.state = families;
  side.step = step;
  side.checksum = checksum;
  side.close = [](void *state) { delete &families_of(state); };
  return side;
}

void visit_sources(void *state) {
  Families &families = families_of(state);
  auto &positions = families.registry.storage<Position>();
  for (uint32_t t = 0; t < BENCH_TARGETS; t++) {
    float total = 0;
    for (entt::entity source : families.sources[t]) {
      total += positions.get(source).x;
    }
    families.totals[t] = total;
  }
}

void transform(void *state) {
  entt::registry &registry = families_of(state).registry;
  auto &positions = registry.storage<Position>();
  auto view = registry.view<const Node, const Velocity, Position>();
  view.use<const Node>();
  view.each([&](const Node &node, const Velocity &offset, Position &own) {
    Position above = node.depth > 0 ? positions.get(node.parent) : Position{0, 0};
    own = Position{above.x + offset.x, above.y + offset.y};
  });
}

} // namespace

bench_side bench_entt_sources(const bench_setup *setup) {
  Families *families = new Families;
  uint64_t random = 1;
  for (uint32_t i = 0; i < setup->count; i++) {
    entt::entity source = families->registry.create();
    families->registry.emplace<Position>(source, bench_position_of(i));
    families->sources[bench_draw_target(&random)].push_back(source);
  }
  return side_of(families, visit_sources, [](void *state) {
    return bench_sum(families_of(state).totals, sizeof(Families::totals));
  });
}

bench_side bench_entt_transforms(const bench_setup *setup) {
  Families *families = new Families;
  entt::registry &registry = families->registry;
  std::vector<entt::entity> entities(setup->count);
  registry.create(entities.begin(), entities.end());
  for (uint32_t i = 0; i < setup->count; i++) {
    entt::entity parent = entities[bench_parent_of(i)];
    uint32_t depth = parent == entities[i] ? 0 : registry.get<Node>(parent).depth + 1;
    registry.emplace<Node>(entities[i], parent, depth);
    registry.emplace<Position>(entities[i]);
    registry.emplace<Velocity>(entities[i], bench_velocity_of(i));
  }
  registry.sort<Node>([](const Node &a, const Node &b) {
    return a.depth != b.depth ? a.depth < b.depth : a.parent < b.parent;
  });
  registry.sort<Position, Node>();
  registry.sort<Velocity, Node>();
  return side_of(families, transform, [](void *state) {
    uint64_t sum = 0;
    families_of(state).registry.view<Position>().each(
        [&](const Position &value) { sum += bench_sum(&value, sizeof value); });
    return sum;
  });
}
