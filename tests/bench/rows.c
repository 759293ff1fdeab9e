/* Every row: its work, its two sides, its target and how long its rounds are. A round is a few
 * milliseconds where the work allows, so that both sides meet the same noise. */
#include "workloads.h"

enum { MILLION = 1000000, LATTICE = 1024 * 1024, VERTICES = 100 * 5184 };

/* clang-format off */
#define LUA(name, ...) \
  {.open = bench_script, .script = "tests/bench/lua/" name ".lua", __VA_ARGS__}
#define BARE(label, file, ...) \
  {.open = bench_bare, .name = (label), .script = "tests/bench/lua/bare/" file ".lua", __VA_ARGS__}
#define ENTT(function, ...) {.open = (function), .name = "EnTT", __VA_ARGS__}
#define ARRAYS {.open = bench_move_arrays, .name = "C arrays"}
#define CHUNKS {.open = bench_move_chunks, .name = "C loop over 1,024 chunks"}
#define CALLS {.open = bench_systems_calls, .name = "100 C function calls"}
#define TABLE {.open = bench_get_table, .name = "C id-to-row lookup"}
#define ON_ONE_THREAD "itself on 1 thread"
#define ON_TWO_THREADS "itself on 2 threads"
#define IN_LUAJIT .compile = "off"
#define AT_A_MILLION "itself at 1M"

#define MOVERS(n) .count = (n), .unit = "ns/entity", .result = "Position"
#define LARGE MOVERS(MILLION), .settle = 8, .warm = 12, .steps = 4
#define SMALL(n) MOVERS(n), .settle = 1000, .warm = 100, .steps = 200
#define STEERED MOVERS(MILLION), .settle = 3, .warm = 1, .slow = true
#define ONCE MOVERS(MILLION), .fresh = true
#define PAIRS(n, sum) .count = (n), .unit = "ns/pair", .result = (sum), .settle = 2, .warm = 1
#define TOGGLED PAIRS(100000, "Health")
#define IN_ORDER .count = 100000, .unit = "ns/get", .result = "Total", \
  .settle = 4, .warm = 1, .steps = 4
#define GOT .count = MILLION, .unit = "ns/get", .result = "Total", \
  .settle = 1, .warm = 1, .slow = true
#define SYSTEMS .count = 100, .unit = "ns/system", .result = "Position", \
  .settle = 1000, .warm = 100, .steps = 200
#define HEAT .count = LATTICE, .unit = "ns/entity", .result = "Heat", .settle = 6, .warm = 1
#define SKINNED .count = VERTICES, .unit = "ns/vertex", .result = "Skinned", .settle = 4, .warm = 1
#define MEMORY(n, sum) .meter = BENCH_RESIDENT, .count = (n), .unit = "B/entity", .result = (sum)
#define STEADY(what) .meter = BENCH_COUNTER, .count = 50000, .unit = (what), \
  .settle = 5000, .steps = 20, .slow = true
#define CRATES .count = 100000, .unit = "ns/entity", .settle = 3, .warm = 2, .steps = 3
#define COPY(label) {.open = bench_copy_crates, .name = (label)}
#define TENFOLD(function) {.open = (function), .copies = 10}, \
  {.open = (function), .name = AT_A_MILLION}, .count = MILLION, .unit = "ns/entity", .slow = true
#define UNITS .count = 100000, .unit = "ns/entity", .result = "Part7", .fresh = true
#define FAMILIES MOVERS(100000), .settle = 8, .warm = 4, .steps = 4
#define SEARCHED .count = 20000, .unit = "ns/search", .result = "Crowd", .settle = 6, .warm = 1
#define BUILT .meter = BENCH_DURATION, .count = 1000, .unit = "ms", .fresh = true

/* The checksum is the world's hash. Settling lets the entities spread from where they start. Rounds
 * are long here, since a core that was idle during the other side's turn is slow at first. */
#define EXAMPLE(folder, option, n, many, few, label) \
  {.open = bench_example, .script = "examples/" folder "/main.lua", .mode = (option), \
   .threads = (many)}, \
  {.open = bench_example, .script = "examples/" folder "/main.lua", .mode = (option), \
   .threads = (few), .name = (label)}, \
  .count = (n), .unit = "ns/entity", .warm = 1, .ticks = true
#define COLONY(...) EXAMPLE("ants", "--ants", 100000, __VA_ARGS__), .settle = 100, .steps = 20
#define INSPECTED(function) \
  {.open = (function), .script = "examples/ants/main.lua", .mode = "--ants"}, \
  {.open = bench_example, .script = "examples/ants/main.lua", .mode = "--ants", \
   .name = "itself without"}, .count = 100000, .unit = "ns/entity", .settle = 100, .steps = 30, \
  .ticks = true
#define BOIDS(...) EXAMPLE("boids", "--boids", 50000, __VA_ARGS__), .settle = 10, .steps = 3
#define SURVIVORS(...) EXAMPLE("survivors", "--enemies", 20000, __VA_ARGS__), \
  .settle = 200, .steps = 12

/* A script with compiled bodies against itself without, once for each instruction set. This file is
 * built for the present processor, and the rows of a set that it lacks are skipped. */
#ifdef __AVX512F__
#define WITH_AVX512(function) .open = (function), .compile = "auto"
#else
#define WITH_AVX512(function) .open = NULL, .compile = "auto"
#endif
#ifdef __AVX2__
#define WITH_AVX2(function) .open = (function), .compile = "avx2"
#else
#define WITH_AVX2(function) .open = NULL, .compile = "avx2"
#endif
#define COMPILED(with, function, path, option) \
  {with(function), .script = (path), .mode = (option)}, \
  {.open = (function), .script = (path), .mode = (option), .name = "itself in LuaJIT", IN_LUAJIT}
#define BOTH_SETS(wide, narrow, work, wide_target, narrow_target, function, path, option, ...) \
  {wide, work ", AVX-512", wide_target, COMPILED(WITH_AVX512, function, path, option), __VA_ARGS__}, \
  {narrow, work ", AVX2", narrow_target, COMPILED(WITH_AVX2, function, path, option), __VA_ARGS__}
#define TICKED(n, settled, timed) \
  .count = (n), .unit = "ns/entity", .warm = 1, .settle = (settled), .steps = (timed), .ticks = true

#define ORBIT(turns) {.open = bench_orbit, .mode = (turns), .threads = 2}, \
  {.open = bench_orbit, .mode = (turns), .name = ON_ONE_THREAD}
#define LUA_ORBIT(turns, ...) LUA("orbit", .mode = (turns), .threads = 2, __VA_ARGS__), \
  LUA("orbit", .mode = (turns), .name = ON_ONE_THREAD, __VA_ARGS__)
#define HEAVY MOVERS(1000), .settle = 20, .warm = 2, .steps = 6
#define GRIDLESS "itself without a grid"
#define THIN .count = 5000, .unit = "ns/entity", .result = "Velocity", \
  .settle = 100, .warm = 20, .steps = 50
#define AT_60_HZ(n) MOVERS(n), .settle = 4, .warm = 6, .steps = 6, .paced = true, .ticks = true

const bench_row bench_rows[] = {
  {"1a", "move 1M, native", 1.1, {.open = bench_move}, ARRAYS, LARGE},
  {"1b", "move 1M, native", 0.55, {.open = bench_move, .threads = 2}, ARRAYS, LARGE},
  {"2a", "move 16,384, native", 1.4, {.open = bench_move}, ARRAYS, SMALL(16384)},
  {"2b", "move 16,384, native", 1.5, {.open = bench_move, .threads = 2}, ARRAYS, SMALL(16384)},
  {"3a", "move 1M, Lua", 1.15, LUA("move", IN_LUAJIT),
   BARE("bare FFI", "move", ), LARGE},
  {"3b", "move 1M, Lua", 0.65, LUA("move", .threads = 2, IN_LUAJIT),
   BARE("bare FFI", "move", ), LARGE},
  {"4a", "steer 1M, Lua", 1.1, LUA("steer", IN_LUAJIT),
   BARE("bare FFI", "steer", ), STEERED},
  {"4b", "steer 1M, Lua", 0.6, LUA("steer", .threads = 2, IN_LUAJIT),
   BARE("bare FFI", "steer", ), STEERED},
  {"5a", "move 10,000 in 1,024 archetypes, native", 2,
   {.open = bench_move_archetypes}, CHUNKS, SMALL(10000)},
  {"5b", "move 10,000 in 1,024 archetypes, native", 2.5,
   {.open = bench_move_archetypes, .threads = 2}, CHUNKS, SMALL(10000)},
  {"6", "move 10,000 in 1,024 archetypes, Lua", 1.5,
   LUA("archetypes", IN_LUAJIT), BARE("bare FFI over the chunks", "chunks", ),
   MOVERS(10000), .settle = 200, .warm = 20, .steps = 50},

  {"7a", "spawn 1M singly, C", 0.8, {.open = bench_spawn}, ENTT(bench_entt_spawn, ), ONCE},
  {"7b", "spawn 1M in bulk, C", 0.6,
   {.open = bench_spawn, .mode = "bulk"}, ENTT(bench_entt_spawn, .mode = "bulk"), ONCE},
  {"8a", "spawn 1M singly, Lua, from new tables", 1,
   LUA("spawn", ), BARE("the same three tables", "spawn_tables", ), ONCE},
  {"8b", "spawn 1M singly, Lua, from reused tables", 0.7,
   LUA("spawn", .mode = "reused"), BARE("a Lua table each", "spawn", ), ONCE},
  {"9", "destroy 1M singly, C", 0.5, {.open = bench_destroy}, ENTT(bench_entt_destroy, ), ONCE},
  {"10a", "add and remove Health, 100,000, C", 5,
   {.open = bench_toggle}, ENTT(bench_entt_toggle, ), TOGGLED},
  {"10b", "add and remove Health, 100,000, Lua", 10,
   LUA("toggle", ), ENTT(bench_entt_toggle, ), TOGGLED},
  {"11a", "random get, 1M, C", 2.5, {.open = bench_get}, TABLE, GOT},
  {"11b", "random get, 1M, Lua", 4, LUA("get", ), TABLE, GOT},

  {"12a", "100 systems of 16 entities, native", 7, {.open = bench_systems}, CALLS, SYSTEMS},
  {"12b", "100 systems of 16 entities, native", 14,
   {.open = bench_systems, .threads = 2}, CALLS, SYSTEMS},
  {"13", "100 systems of 16 entities, Lua", 25, LUA("systems", IN_LUAJIT), CALLS, SYSTEMS},
  {"14", "fork-join, both threads forced", 0.8,
   {.open = bench_fork_join, .threads = 2}, {.open = bench_tbb_fork_join, .name = "oneTBB"},
   .unit = "ns/join", .warm = 3000, .steps = 3000, .forced = true},

  {"15a", "red/black diffusion, 1M, native", 0.58,
   {.open = bench_diffusion, .threads = 2}, {.open = bench_diffusion, .name = ON_ONE_THREAD},
   HEAT, .steps = 2},
  {"15b", "red/black diffusion, 1M, Lua", 0.58,
   LUA("diffusion", .threads = 2), LUA("diffusion", .name = ON_ONE_THREAD), HEAT},
  {"16a", "skin 100 meshes with for_each, native", 0.56,
   {.open = bench_skinning, .threads = 2},
   {.open = bench_skinning, .name = "a serial loop", .mode = "serial"}, SKINNED, .steps = 2},
  {"16b", "skin 100 meshes with for_each, Lua", 0.6,
   LUA("skinning", .threads = 2), LUA("skinning", .name = "a serial loop", .mode = "serial"),
   SKINNED, .slow = true},
  {"17", "diffusion with 1% of cells awake, native", 0.05,
   {.open = bench_diffusion, .mode = "dormant"},
   {.open = bench_diffusion, .name = "itself without dormancy", .mode = "settled"},
   HEAT, .steps = 4},
  {"18", "move and rebin 1M, 2% crossing, native", 1.4,
   {.open = bench_move, .threads = 2, .mode = "rebin"},
   {.open = bench_rebin_by_hand, .name = "a hand-written rebin", .threads = 2}, LARGE},

  {"19a", "memory, 1M of 16 bytes", 36, {.open = bench_move}, MEMORY(MILLION, "Position")},
  {"19b", "memory, 1M of 16 bytes, 4 to a cell", 100,
   {.open = bench_move, .mode = "sparse"}, MEMORY(MILLION, "Position")},
  {"20", "CPU at 60 Hz, one small parallel system", 1, {.open = bench_move, .threads = 2},
   .meter = BENCH_CPU, .count = 4096, .unit = "% of a core", .steps = 10, .slow = true,
   .paced = true},
  {"21a", "C allocations in a steady tick, native", 0,
   {.open = bench_steady, .threads = 2}, STEADY("per tick")},
  {"21b", "C allocations in a steady tick, Lua", 0,
   {.open = bench_script_allocations, .threads = 2, .script = "tests/bench/lua/steady.lua"},
   STEADY("per tick")},
  {"21c", "Lua garbage in a steady tick", 0,
   {.open = bench_script_garbage, .threads = 2, .script = "tests/bench/lua/steady.lua"},
   STEADY("B/tick")},
  {"22", "reload 50 systems over 1M, and a tick", 16,
   {.open = bench_script_reload, .threads = 2, .script = "tests/bench/lua/reload.lua"},
   LUA("reload", .name = "a tick alone, subtracted", .threads = 2),
   .meter = BENCH_DURATION, .count = MILLION, .unit = "ms", .settle = 4, .warm = 3, .slow = true},

  {"23a", "move 10M, native", 1.1, {.open = bench_move}, ARRAYS,
   MOVERS(10 * MILLION), .warm = 3, .steps = 2, .slow = true},
  {"23b", "time per entity at 10M: spawn singly", 1.5,
   {.open = bench_spawn, .copies = 10}, {.open = bench_spawn, .name = AT_A_MILLION}, ONCE},
  {"23c", "time per entity at 10M: diffusion", 1.5,
   {.open = bench_diffusion, .threads = 2, .copies = 10},
   {.open = bench_diffusion, .name = AT_A_MILLION, .threads = 2}, HEAT, .slow = true},
  {"23d", "memory per entity at 10M: move", 1.5,
   {.open = bench_move, .copies = 10}, {.open = bench_move, .name = AT_A_MILLION},
   MEMORY(MILLION, "Position")},
  {"23e", "memory per entity at 10M: spawn singly", 1.5,
   {.open = bench_spawn, .copies = 10}, {.open = bench_spawn, .name = AT_A_MILLION},
   MEMORY(MILLION, "Position")},
  {"23f", "memory per entity at 10M: diffusion", 1.5,
   {.open = bench_diffusion, .threads = 2, .copies = 10},
   {.open = bench_diffusion, .name = AT_A_MILLION, .threads = 2}, MEMORY(LATTICE, "Heat")},
  {"24a", "build 1,000 systems, native", 50, {.open = bench_build}, BUILT},
  {"24b", "build 1,000 systems, Lua", 50,
   {.open = bench_script_build, .script = "tests/bench/lua/build.lua"}, BUILT},

  {"25a", "the colony, 100,000 ants", 0.6, COLONY(2, 1, ON_ONE_THREAD)},
  {"25b", "boids, 50,000", 0.6, BOIDS(2, 1, ON_ONE_THREAD)},
  {"25c", "survivors, 20,000 enemies", 0.6, SURVIVORS(2, 1, ON_ONE_THREAD)},
  {"26a", "the colony, 100,000 ants", 1.3, COLONY(8, 2, ON_TWO_THREADS)},
  {"26b", "boids, 50,000", 1.3, BOIDS(8, 2, ON_TWO_THREADS)},
  {"26c", "survivors, 20,000 enemies", 1.3, SURVIVORS(8, 2, ON_TWO_THREADS)},

  {"27", "steer 100,000 with a table vector class, Lua", 1.3,
   LUA("vectors", IN_LUAJIT), BARE("plain LuaJIT", "vectors", ),
   MOVERS(100000), .settle = 5, .warm = 1},
  {"28a", "read 1,000 events, Lua", 3, LUA("events", ), BARE("bare FFI", "events", ),
   .count = 100000, .unit = "ns/event", .result = "Total", .settle = 300, .warm = 2, .steps = 2},
  {"28b", "Lua garbage from reading 1,000 events", 0,
   {.open = bench_script_garbage, .script = "tests/bench/lua/events.lua"}, .meter = BENCH_COUNTER,
   .count = 100000, .unit = "B/tick", .settle = 1000, .steps = 20, .slow = true},

  {"29a", "snapshot 100,000 of 100 bytes", 1.5, {.open = bench_snapshot}, COPY("memcpy"), CRATES},
  {"29b", "restore 100,000 of 100 bytes", 2, {.open = bench_restore}, COPY("memcpy"), CRATES},
  {"30a", "snapshot with 1% of clusters written", 0.1, {.open = bench_snapshot, .mode = "few"},
   {.open = bench_snapshot, .name = "row 29a"}, CRATES},
  {"30b", "restore with 1% of clusters written", 0.1, {.open = bench_restore, .mode = "few"},
   {.open = bench_restore, .name = "row 29b"}, CRATES},
  {"31a", "100,000 of 100 bytes to bytes", 0.7,
   {.open = bench_save}, ENTT(bench_entt_save, ), CRATES},
  {"31b", "the same from bytes into a new world", 0.4,
   {.open = bench_load}, ENTT(bench_entt_load, ), .count = 100000, .unit = "ns/entity",
   .fresh = true},
  {"31c", "the size of those bytes", 1.15, {.open = bench_save}, COPY("the data"),
   .meter = BENCH_COUNTER, .count = 100000, .unit = "B", .slow = true},
  {"31d", "time per entity at 10M: snapshot", 1.5, TENFOLD(bench_snapshot), .settle = 1},
  {"31e", "time per entity at 10M: restore", 1.5, TENFOLD(bench_restore)},
  {"31f", "time per entity at 10M: to bytes", 1.5, TENFOLD(bench_save)},
  {"31g", "time per entity at 10M: from bytes", 1.5, TENFOLD(bench_load), .fresh = true},
  {"31h", "memory per entity at 10M: with a snapshot", 1.5,
   {.open = bench_snapshot, .copies = 10}, {.open = bench_snapshot, .name = AT_A_MILLION},
   MEMORY(MILLION, NULL)},
  {"32a", "spawn a prefab of 8 components singly, C", 1.1,
   {.open = bench_spawn_prefab}, {.open = bench_spawn_values, .name = "spawn with values"}, UNITS},
  {"32b", "spawn a prefab of 8 components in bulk, C", 1.1,
   {.open = bench_spawn_prefab, .mode = "bulk"},
   {.open = bench_spawn_values, .name = "spawn_many with values", .mode = "bulk"}, UNITS},
  {"33", "read the 100,000 sources of 1,000 targets, C", 1.3,
   {.open = bench_sources}, ENTT(bench_entt_sources, ), FAMILIES},
  {"34a", "transforms of 100,000 at depth 4, C", 1.3,
   {.open = bench_transforms}, ENTT(bench_entt_transforms, ), FAMILIES},
  {"34b", "transforms of 100,000 at depth 4, C", 0.8,
   {.open = bench_transforms, .threads = 2}, ENTT(bench_entt_transforms, ), FAMILIES},
  {"35a", "radius search from 20,000 movers, Lua, ctx:within", 0.8,
   LUA("within", ), BARE("a spatial hash in LuaJIT", "within", ), SEARCHED},
  {"35b", "radius search from 20,000 movers, Lua, query:within", 0.8,
   LUA("within", .mode = "owner"), BARE("a spatial hash in LuaJIT", "within", ), SEARCHED},

  BOTH_SETS("36a", "36b", "move 1M, compiled", 0.35, 0.6,
            bench_script, "tests/bench/lua/move.lua", "", LARGE),
  BOTH_SETS("37a", "37b", "steer 1M, compiled", 0.16, 0.28,
            bench_script, "tests/bench/lua/steer.lua", "", STEERED),
  BOTH_SETS("37c", "37d", "row 27's body, compiled", 0.16, 0.28,
            bench_script, "tests/bench/lua/vectors.lua", "", MOVERS(100000), .settle = 5, .warm = 1),
  {"37e", "steer 1M, compiled, widest vectors", 1.5,
   LUA("steer", ), {.open = bench_steer_arrays, .name = "vectorised C in doubles"}, STEERED},
  BOTH_SETS("38a", "38b", "the colony, 100,000 ants", 0.45, 0.6,
            bench_example, "examples/ants/main.lua", "--ants", TICKED(100000, 100, 5)),
  BOTH_SETS("39a", "39b", "boids, 50,000", 0.45, 0.5,
            bench_example, "examples/boids/main.lua", "--boids", TICKED(50000, 10, 1)),
  BOTH_SETS("40a", "40b", "survivors, 20,000 enemies", 0.25, 0.3,
            bench_example, "examples/survivors/main.lua", "--enemies", TICKED(20000, 200, 3)),
  {"41", "compile row 37's body", 1,
   LUA("recompile", ), LUA("recompile", .name = "a tick in LuaJIT, subtracted", IN_LUAJIT),
   .meter = BENCH_DURATION, .count = 4, .unit = "ms", .result = "Position", .settle = 3,
   .fresh = true},

  {"42a", "the colony under the inspector, no page", 1.02, INSPECTED(bench_inspected)},
  {"42b", "the same with a page open, no history", 1.1, INSPECTED(bench_inspected_with_page)},
  {"43", "remove and add again, entity by entity, C", 2.2,
   {.open = bench_replace}, ENTT(bench_entt_replace, ), PAIRS(100000, "Position")},
  {"44", "add, then remove, 16 components one by one, C", 2.5,
   {.open = bench_parts}, ENTT(bench_entt_parts, ), PAIRS(65536, NULL)},
  {"45", "add and remove Health by commands, 100,000, C", 3,
   {.open = bench_toggle_by_commands}, ENTT(bench_entt_toggle_in_views, ), TOGGLED},
  {"46a", "get in spawn order, 100,000, C", 1.3,
   {.open = bench_get, .mode = "in order"}, ENTT(bench_entt_get, ), IN_ORDER},
  {"46b", "get in spawn order, 100,000, Lua, world:get", 2,
   LUA("world_get", ), BARE("a field of a Lua table", "get", ), IN_ORDER},
  {"47", "tag and untag every match, 100,000, Lua", 0.1,
   LUA("tag_all", ), LUA("tag_all", .name = "itself, one by one", .mode = "singly"),
   .count = 100000, .unit = "ns/pair", .result = "Position", .settle = 2, .warm = 1},
  {"48a", "1,000 entities at 1.5 us each, native", 0.58, ORBIT("430"), HEAVY},
  {"48b", "1,000 entities at 1.5 us each, Lua", 0.58, LUA_ORBIT("420", IN_LUAJIT), HEAVY},
  {"48c", "1,000 entities at 1.5 us each, compiled", 0.58, LUA_ORBIT("3200", ), HEAVY},
  {"49a", "ticks of 0.4 ms at 60 Hz, native", 0.7, ORBIT("24"), AT_60_HZ(10000)},
  {"49b", "ticks of 5 ms at 60 Hz, native", 0.58, ORBIT("24"), AT_60_HZ(125000)},
  {"50a", "slow 5,000 on a thin grid, Lua", 4,
   LUA("drag", .mode = "grid", IN_LUAJIT), LUA("drag", .name = GRIDLESS, IN_LUAJIT), THIN},
  {"50b", "slow 5,000 on a thin grid, compiled", 4,
   LUA("drag", .mode = "grid"), LUA("drag", .name = GRIDLESS), THIN},
  {"50c", "slow 5,000 on a thin grid, native", 4,
   {.open = bench_drag, .mode = "grid"}, {.open = bench_drag, .name = GRIDLESS}, THIN},
  {"51", "a tick that replaces one of 4,500 captured records", 4,
   LUA("captured", .mode = "replace"), LUA("captured", .name = "itself, unchanged"),
   .count = 4500, .unit = "ns/record", .result = "Total", .settle = 100, .warm = 5, .steps = 100},
};
/* clang-format on */

const size_t bench_row_count = sizeof bench_rows / sizeof *bench_rows;
