/* Comparing two snapshots. diff.c finds the values that belong together, and diff_fields.c goes
 * through their fields. */
#ifndef WEFT_SNAPSHOT_DIFF_H
#define WEFT_SNAPSHOT_DIFF_H

#include "snapshot/snapshot.h"

/* A name and its indices for each level of nesting. */
enum { WEFT_LONGEST_FIELD_PATH = WEFT_MAX_SCHEMA_DEPTH * (WEFT_MAX_NAME_LENGTH + 32) };

typedef struct weft_comparison {
  weft_difference_fn visit;
  void *user;
  bool stopped;
  weft_difference at; /* the entity, type and index that are being compared */
  char path[WEFT_LONGEST_FIELD_PATH];
} weft_comparison;

void weft_report_difference(weft_comparison *comparison, weft_difference_kind kind,
                            const char *field, weft_difference_side before,
                            weft_difference_side after);

/* A value and its layout; both are NULL on a side that lacks it. */
typedef struct weft_typed_value {
  const weft_layout *layout;
  const char *data;
} weft_typed_value;

void weft_compare_values(weft_comparison *comparison, weft_typed_value before,
                         weft_typed_value after);
/* Reports two entities that differ. */
void weft_compare_refs(weft_comparison *comparison, const char *field, weft_entity before,
                       weft_entity after);

/* These are for the present entity, which is alive on both sides. A side that lacks the relation is
 * item 0 of its snapshot's types. */
void weft_compare_links(weft_comparison *comparison, const weft_saved_type *before,
                        const weft_saved_type *after);
void weft_compare_names(weft_comparison *comparison, const char *before, const char *after);

#endif
