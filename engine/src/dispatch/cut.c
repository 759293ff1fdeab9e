/* Cutting a plan's clusters into pieces, for a `batch_size` or for a split. See regroup.h. */
#include "dispatch/regroup.h"

#include "dispatch/sharing.h"

enum {
  PIECES_PER_THREAD = 16,
  BYTES_PER_NANOSECOND = 1 /* of work: at most that much is saved for an undo */
};

/* A piece is a whole number of the widest vectors. */
#ifdef WEFT_STRESS
enum { ROW_STEP = 1 };
#else
enum { ROW_STEP = 8 };
#endif

/* Makes the pieces the plan's entries, unless that is out of memory. */
static bool cut(weft_system *system, uint32_t rows) {
  weft_plan *plan = &system->scratch.plan;
  plan->pieces.count = 0;
  for (uint32_t i = 0; i < system->scratch.unit_count; i++) {
    weft_entry piece = plan->entries[i];
    for (uint32_t first = 0; first < piece.cluster->count; first += piece.count) {
      piece.first = (uint16_t)first;
      piece.count = (uint16_t)WEFT_MIN_OF(rows, piece.cluster->count - first);
      if (!WEFT_PUSH(&system->world->memory, plan->pieces, piece)) {
        return false;
      }
    }
  }
  plan->whole = plan->entries;
  plan->whole_count = system->scratch.unit_count;
  plan->entries = plan->pieces.count > 0 ? plan->pieces.items : plan->whole;
  system->scratch.wave_starts[1] = (uint32_t)plan->pieces.count;
  return true;
}

weft_status weft_plan_cut(weft_system *system) {
  weft_entries *pieces = &system->scratch.plan.pieces;
  WEFT_TRY(cut(system, system->desc.batch_size) ? WEFT_OK : WEFT_NO_MEMORY());
  for (uint32_t i = 0; i < pieces->count; i++) {
    pieces->items[i].unit = i;
  }
  system->scratch.unit_count = (uint32_t)pieces->count;
  return WEFT_OK;
}

void weft_pieces_open(weft_system *system) {
  weft_plan *plan = &system->scratch.plan;
  for (uint32_t i = 0; i < plan->whole_count; i++) {
    weft_query_open_rows(system->world, &system->derived.query, plan->whole[i].column_indices,
                         weft_entry_rows(&plan->whole[i]), &plan->watches,
                         system->derived.rights.author);
  }
}

typedef enum copy_way { COUNT_ONLY, SAVE, RESTORE } copy_way;

/* Copies between the written columns of a whole plan and its `undo`. Returns their size. */
static size_t copy_written(weft_system *system, const weft_entry *entries, copy_way way) {
  char *undo = system->scratch.plan.undo.items;
  size_t offset = 0;
  for (const weft_entry *entry = entries; entry < entries + system->scratch.unit_count; entry++) {
    const weft_cluster *cluster = entry->cluster;
    for (uint32_t i = 0, written = system->derived.query.written; written; i++, written >>= 1) {
      uint32_t index = entry->column_indices[i];
      if (!(written & 1) || index == WEFT_COLUMN_ABSENT) {
        continue;
      }
      size_t size = (size_t)cluster->count * weft_column_at(cluster->archetype, index)->size;
      if (way == SAVE) {
        memcpy(undo + offset, cluster->columns[index], size);
      } else if (way == RESTORE) {
        memcpy(cluster->columns[index], undo + offset, size);
      }
      offset += size;
    }
  }
  return offset;
}

void weft_plan_split(weft_system *system) {
  weft_system_scratch *scratch = &system->scratch;
  weft_plan *plan = &scratch->plan;
  const weft_runtime *runtime = system->world->runtime;
  size_t rows = 0;
  for (uint32_t i = 0; i < scratch->unit_count; i++) {
    rows += plan->entries[i].cluster->count;
  }
  size_t size = copy_written(system, plan->entries, COUNT_ONLY);
  double nanoseconds = system->timing.unit_cost * scratch->unit_count;
  uint32_t piece = weft_range_grain((uint32_t)rows, runtime->thread_count, PIECES_PER_THREAD);
  if (rows <= ROW_STEP ||
      ((double)size > nanoseconds * BYTES_PER_NANOSECOND && !runtime->share_always) ||
      !WEFT_RESERVE(&system->world->memory, plan->undo, size) ||
      !cut(system, (uint32_t)weft_align_up(piece, ROW_STEP))) {
    return;
  }
  scratch->grouping = WEFT_GROUPING_SPLIT;
  scratch->narrows = true;
  copy_written(system, plan->whole, SAVE);
  weft_pieces_open(system);
}

void weft_plan_unsplit(weft_system *system, bool undoes) {
  weft_system_scratch *scratch = &system->scratch;
  if (undoes) {
    copy_written(system, scratch->plan.whole, RESTORE);
  }
  scratch->plan.entries = scratch->plan.whole;
  scratch->wave_starts[1] = scratch->unit_count;
  scratch->grouping = WEFT_GROUPING_WHOLE;
  scratch->narrows = false;
}
