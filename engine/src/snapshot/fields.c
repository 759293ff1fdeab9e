/* Stops the build when a struct of deciding state gains a field, also one that fits in its padding:
 * each list below then lacks a value. Whoever adds one teaches these of it, and then the list.
 *
 * - take.c or take_schedules.c, and the restore_*.c of its part;
 * - write_chunks.c, the read_*.c of its part, and docs/save-format.md;
 * - world/deep_hash.c, by which the tests find a field that does not come back. */
#include "snapshot/snapshot.h"
#include "storage/events.h"

#ifdef __GNUC__
#pragma GCC diagnostic error "-Wmissing-field-initializers"
#endif

#define ALL_FIELDS(type, ...) _Static_assert(sizeof((type){__VA_ARGS__}) > 0, #type)

/* The names are only for the reader. */
#define SAVED(name) 0
#define SAVED_PART(name)                                                                           \
  { 0 }
#define NOT_SAVED(name) 0
#define NOT_SAVED_PART(name)                                                                       \
  { 0 }

/* Ids of systems are matched by name, and no tier change waits between runs. */
ALL_FIELDS(weft_world_state, SAVED_PART(slots), SAVED(free_slot), SAVED(free_slots),
           SAVED(entity_count), SAVED(free_cluster), SAVED_PART(types), SAVED_PART(families),
           SAVED_PART(archetypes), SAVED_PART(clusters), SAVED_PART(links), SAVED_PART(moved),
           SAVED_PART(tracks), SAVED(any_moved), SAVED(tracking), NOT_SAVED(system_ids),
           SAVED(clock), SAVED_PART(watches), {.tiers = SAVED(grid)}, NOT_SAVED_PART(tier_changes),
           SAVED(seed), SAVED(random), SAVED_PART(relations), SAVED_PART(names));
ALL_FIELDS(weft_declaration_state, SAVED(data), SAVED(length), NOT_SAVED(offset), NOT_SAVED(room),
           SAVED(first));
ALL_FIELDS(weft_slot, SAVED(cluster), SAVED(place));
ALL_FIELDS(weft_family, SAVED(parent), SAVED(first_child), SAVED(next), SAVED(previous));

/* What is not saved of these follows from the types, or from the cells of the clusters. */
ALL_FIELDS(weft_archetype, NOT_SAVED(column_count), NOT_SAVED(type_limit), NOT_SAVED(columns),
           NOT_SAVED(column_indices), SAVED(ring), NOT_SAVED(row_size), SAVED(first_rows),
           SAVED(most_rows), NOT_SAVED(gridded), NOT_SAVED(managed), NOT_SAVED(disabled),
           SAVED(type_count), SAVED(types), NOT_SAVED(key), {NOT_SAVED_PART(edges)},
           SAVED_PART(clusters), NOT_SAVED(size), NOT_SAVED(spare), NOT_SAVED(next_keeper),
           NOT_SAVED(is_keeper));
ALL_FIELDS(weft_cluster, SAVED(archetype), SAVED(count), SAVED(capacity), SAVED(cell), SAVED(index),
           SAVED(position));
ALL_FIELDS(weft_grid, SAVED_PART(desc), NOT_SAVED_PART(x), NOT_SAVED_PART(y), NOT_SAVED(pages),
           NOT_SAVED(page_count), SAVED(tiers), SAVED(replaced));

ALL_FIELDS(weft_track, SAVED(arrival), SAVED(active), SAVED(stamps));
ALL_FIELDS(weft_stamp, SAVED(latest), SAVED(by_other), SAVED(writer));
ALL_FIELDS(weft_watch, SAVED(entity), {SAVED(stamp), SAVED(id)}, SAVED(type), SAVED(size));

ALL_FIELDS(weft_schedule_state, SAVED(tick), SAVED(dt), SAVED_PART(queued_calls),
           SAVED_PART(finished_startups), SAVED_PART(sleepers), SAVED(sleep_clock));
ALL_FIELDS(weft_sleeper, SAVED(woke), SAVED(quiet_ticks), SAVED(asleep));
ALL_FIELDS(weft_queued_call, SAVED(follow_up), NOT_SAVED(size));
ALL_FIELDS(weft_system_state, SAVED(id), SAVED(disabled), SAVED(started), SAVED(executions),
           SAVED_PART(cursors), SAVED_PART(visits), SAVED_PART(recent_dt));
ALL_FIELDS(weft_cursor, SAVED(type), SAVED(position), NOT_SAVED_PART(scratch));
ALL_FIELDS(weft_reader, NOT_SAVED_PART(owned), SAVED(type), SAVED(cursor), SAVED(serial),
           {NOT_SAVED_PART(copy), NOT_SAVED_PART(held)});
