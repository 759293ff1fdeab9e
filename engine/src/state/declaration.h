/* A declared name, of any weft_kind. */
#ifndef WEFT_STATE_DECLARATION_H
#define WEFT_STATE_DECLARATION_H

#include "weft/weft.h"

/* The part of a declaration that a reload can change. */
typedef struct weft_form {
  const weft_layout *layout;
  void *defaults;
  uint32_t extent; /* a buffer's declared length; an event's capacity; a relation's options */
  struct weft_prefab *prefab;
} weft_form;

/* The kinds of change that an observer can be called for. */
typedef enum weft_notice { WEFT_NOTICE_ADD, WEFT_NOTICE_SET, WEFT_NOTICE_REMOVE } weft_notice;

/* Decides later ticks. A resource has one element and a buffer `length`. An event queue keeps
 * `length` events, from element `offset` of `room`; where they lie in that room makes no
 * difference. */
typedef struct weft_declaration_state {
  char *data;
  uint32_t length, offset, room;
  uint64_t first; /* the sequence number of the oldest event kept */
} weft_declaration_state;

/* Follows from the form, the type's number and the schedules. */
typedef struct weft_declaration_derived {
  uint32_t size;    /* of a value; 0 for a relation, which has no column */
  uint8_t observed; /* a bit for each weft_notice */
  bool watched;     /* a `changed` filter names it */
  bool has_refs;
  bool managed; /* see storage/lifecycle.h */
  uint64_t key; /* random bits; an archetype is found by the sum of its types' */
} weft_declaration_derived;

/* What is outside `state` and `derived` is what the program declared. */
typedef struct weft_declaration {
  weft_kind kind;
  bool pinned;                /* C code depends on the layout, so no reload may change it */
  bool is_staged, staged_pin; /* declared again in this stage; and there as not reloadable */
  bool excluded;              /* from snapshots */
  weft_declaration_derived derived;
  weft_form form;
  weft_form staged; /* replaces `form` at the commit */
  char *name;
  weft_count_fn count;
  void *user;
  weft_declaration_state state;
  struct weft_links *links; /* of a relation; the world lists them among its state */
} weft_declaration;

#endif
