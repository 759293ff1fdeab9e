/* The sides that rows.c pairs up. One that was not built is NULL. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "harness/bench.h"

WEFT_BEGIN_DECLS

/* Modes: "" for no grid, "rebin" for 128 x 128 cells, "sparse" for four entities to a cell. */
bench_side bench_move(const bench_setup *setup);
bench_side bench_move_arrays(const bench_setup *setup);
bench_side bench_rebin_by_hand(const bench_setup *setup);
bench_side bench_steer_arrays(const bench_setup *setup);
bench_side bench_move_archetypes(const bench_setup *setup);
bench_side bench_move_chunks(const bench_setup *setup);
/* It slows the movers, and does not name their positions. Modes: "" or "grid". */
bench_side bench_drag(const bench_setup *setup);
/* The mode is the number of turns for each entity. */
bench_side bench_orbit(const bench_setup *setup);

/* Modes of a spawn: "" for one by one, or "bulk". */
bench_side bench_spawn(const bench_setup *setup);
bench_side bench_destroy(const bench_setup *setup);
bench_side bench_toggle(const bench_setup *setup);
bench_side bench_toggle_by_commands(const bench_setup *setup);
bench_side bench_replace(const bench_setup *setup);
/* The count is of components that are added, BENCH_PARTS to an entity. */
bench_side bench_parts(const bench_setup *setup);

/* Modes: "" for a random order, or "in order". */
bench_side bench_get(const bench_setup *setup);
bench_side bench_get_table(const bench_setup *setup);

bench_side bench_systems(const bench_setup *setup);
bench_side bench_systems_calls(const bench_setup *setup);
bench_side bench_build(const bench_setup *setup);

bench_side bench_fork_join(const bench_setup *setup);

/* Modes: "" for all cells conducting, "settled" for 1%, "dormant" for 1% with dormancy. */
bench_side bench_diffusion(const bench_setup *setup);

/* Modes: "" for a for_each, or "serial". */
bench_side bench_skinning(const bench_setup *setup);

bench_side bench_steady(const bench_setup *setup);

/* Modes of these two: "" for a tick that writes every cluster, or "few" for one in a hundred. */
bench_side bench_snapshot(const bench_setup *setup);
bench_side bench_restore(const bench_setup *setup);
bench_side bench_save(const bench_setup *setup);
bench_side bench_load(const bench_setup *setup);
bench_side bench_copy_crates(const bench_setup *setup);

/* The first two have the modes of a spawn. */
bench_side bench_spawn_prefab(const bench_setup *setup);
bench_side bench_spawn_values(const bench_setup *setup);
bench_side bench_sources(const bench_setup *setup);
bench_side bench_transforms(const bench_setup *setup);

#ifdef BENCH_HAS_LUA
/* These load the setup's script, which gets the count and the mode as its arguments. */
bench_side bench_script(const bench_setup *setup);
bench_side bench_script_reload(const bench_setup *setup);
bench_side bench_script_build(const bench_setup *setup);
bench_side bench_script_allocations(const bench_setup *setup);
bench_side bench_script_garbage(const bench_setup *setup);
/* Here the mode is the example's option that takes the count. */
bench_side bench_example(const bench_setup *setup);
/* The host of one of those sides. */
struct weft_host *bench_script_host(const bench_side *side);
/* A script in a VM without Weft. */
bench_side bench_bare(const bench_setup *setup);
#else
#define bench_script NULL
#define bench_script_reload NULL
#define bench_script_build NULL
#define bench_script_allocations NULL
#define bench_script_garbage NULL
#define bench_example NULL
#define bench_bare NULL
#endif

#ifdef BENCH_HAS_INSPECTOR
/* bench_example under the inspector, without a page and with one. */
bench_side bench_inspected(const bench_setup *setup);
bench_side bench_inspected_with_page(const bench_setup *setup);
#else
#define bench_inspected NULL
#define bench_inspected_with_page NULL
#endif

#ifdef BENCH_HAS_ENTT
bench_side bench_entt_spawn(const bench_setup *setup);
bench_side bench_entt_destroy(const bench_setup *setup);
bench_side bench_entt_toggle(const bench_setup *setup);
bench_side bench_entt_toggle_in_views(const bench_setup *setup);
bench_side bench_entt_replace(const bench_setup *setup);
bench_side bench_entt_parts(const bench_setup *setup);
bench_side bench_entt_get(const bench_setup *setup);
bench_side bench_entt_save(const bench_setup *setup);
bench_side bench_entt_load(const bench_setup *setup);
bench_side bench_entt_sources(const bench_setup *setup);
bench_side bench_entt_transforms(const bench_setup *setup);
#else
#define bench_entt_spawn NULL
#define bench_entt_destroy NULL
#define bench_entt_toggle NULL
#define bench_entt_toggle_in_views NULL
#define bench_entt_replace NULL
#define bench_entt_parts NULL
#define bench_entt_get NULL
#define bench_entt_save NULL
#define bench_entt_load NULL
#define bench_entt_sources NULL
#define bench_entt_transforms NULL
#endif

#ifdef BENCH_HAS_TBB
bench_side bench_tbb_fork_join(const bench_setup *setup);
#else
#define bench_tbb_fork_join NULL
#endif

WEFT_END_DECLS
#endif
