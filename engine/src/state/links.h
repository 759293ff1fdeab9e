/* The links of one relation.
 *
 * An entity has two lists in link order: its targets, and its sources. A list is a block of
 * `cells`, so a walk reads consecutive memory. Taking a link away leaves a hole, and a list closes
 * its holes once they are half of it. A link also has a record, which a hash table finds by its two
 * ends and which says where it is in both lists. So every change takes constant time on average.
 *
 * Invariants:
 * - All lies in flat arrays that hold no pointer and no type, so a snapshot copies them whole.
 * - Only the order within each list, and the fields, can affect a result. Record numbers, blocks
 *   and holes differ between a world and its save.
 * - The cell at a list's `first` is no hole, and an empty list has no block. */
#ifndef WEFT_STATE_LINKS_H
#define WEFT_STATE_LINKS_H

#include "state/entities.h"

/* An end of a link. An entity's list as a source holds its targets, and the other way round. */
typedef enum weft_end { WEFT_SOURCE, WEFT_TARGET } weft_end;

/* The options of a relation, as bits of its form's `extent`. Saves hold these numbers. */
enum { WEFT_RELATION_MANY = 1, WEFT_RELATION_DESTROYS = 2 };

enum { WEFT_LINK_PAGE = 16, WEFT_LIST_CLASSES = 32 };

typedef struct weft_link {
  uint32_t ends[2];   /* entity indices; 0 in an unused record */
  uint32_t places[2]; /* in the block of each end's list */
  uint32_t next;      /* in its bucket, or among the unused */
} weft_link;

typedef struct weft_link_list {
  uint32_t block;       /* where that starts in `cells` */
  uint32_t first, stop; /* the places that are in use, with holes */
  uint32_t count : 27;
  uint32_t size_class : 5; /* the block has 2 to this power cells */
} weft_link_list;

typedef struct weft_link_totals {
  uint32_t count, source_count;
  uint32_t unused_record;
  uint32_t unused_blocks[WEFT_LIST_CLASSES]; /* 1 more than the first, whose cell has the next */
  uint64_t seed;
} weft_link_totals;

/* It starts zeroed. */
typedef struct weft_links {
  weft_type type;
  uint64_t version; /* within one world, equal versions mean equal links, apart from their fields */
  weft_link_totals totals;
  WEFT_ARRAY(weft_link) records; /* from 1 */
  WEFT_ARRAY(uint32_t) buckets;
  WEFT_ARRAY(uint32_t) pages; /* for each WEFT_LINK_PAGE indices, 1 more than their first list */
  WEFT_ARRAY(weft_link_list) lists;
  WEFT_ARRAY(weft_entity) cells; /* 0 in a hole */
  weft_scratch fields;           /* by record */
} weft_links;

WEFT_INLINE const weft_link_list *weft_links_list(const weft_links *links, uint32_t index,
                                                  weft_end end) {
  static const weft_link_list empty = {0};
  size_t page = index / WEFT_LINK_PAGE;
  return page < links->pages.count && links->pages.items[page]
             ? &links->lists.items[links->pages.items[page] - 1 + index % WEFT_LINK_PAGE * 2 + end]
             : &empty;
}

/* No entity index from this on has a link. */
static inline size_t weft_links_index_limit(const weft_links *links) {
  return links->totals.count > 0 ? links->pages.count * WEFT_LINK_PAGE : 0;
}

/* Whether some source has more than one target. */
static inline bool weft_links_are_many(const weft_links *links) {
  return links->totals.count > links->totals.source_count;
}

/* The first entity in a list, or 0. */
WEFT_INLINE weft_entity weft_links_first(const weft_links *links, uint32_t index, weft_end end) {
  const weft_link_list *list = weft_links_list(links, index, end);
  return list->count > 0 ? links->cells.items[list->block + list->first] : 0;
}

/* The record of the link between two entity indices, or 0. */
uint32_t weft_links_find(const weft_links *links, uint32_t source, uint32_t target);

/* The same from the side of the index at `end`. */
static inline uint32_t weft_links_between(const weft_links *links, uint32_t index, weft_end end,
                                          weft_entity other) {
  return end == WEFT_SOURCE ? weft_links_find(links, index, weft_entity_index(other))
                            : weft_links_find(links, weft_entity_index(other), index);
}

/* The entity before one that is in a list, or 0. */
weft_entity weft_links_previous(const weft_links *links, uint32_t index, weft_end end,
                                weft_entity other);

/* Copies a list as weft_entity_targets does. */
uint32_t weft_links_copy_list(const weft_links *links, uint32_t index, weft_end end,
                              weft_entity previous, weft_entity *others, uint32_t capacity);

/* The entity after `previous` in a list; the first for 0, and 0 after the last. */
static inline weft_entity weft_links_next(const weft_links *links, uint32_t index, weft_end end,
                                          weft_entity previous) {
  weft_entity next = 0;
  (void)weft_links_copy_list(links, index, end, previous, &next, 1);
  return next;
}

static inline char *weft_link_fields(const weft_links *links, const weft_layout *layout,
                                     uint32_t record) {
  return (char *)links->fields.data + (size_t)record * layout->size;
}

/* Makes the room that the next weft_links_add needs. `layout` is NULL for links without fields. */
bool weft_links_reserve(weft_memory *memory, weft_links *links, const weft_layout *layout,
                        uint32_t source, uint32_t target);
/* Adds a link that is absent to the end of both lists, and returns its record. */
uint32_t weft_links_add(weft_links *links, weft_entity source, weft_entity target);
/* It cannot fail: without memory, a list stays in a block that is larger than it needs. */
void weft_links_remove(weft_memory *memory, weft_links *links, uint32_t record);

/* Makes room for the fields of that many records, and keeps the bytes that are there. */
bool weft_links_reserve_fields(weft_memory *memory, weft_links *links, const weft_layout *layout,
                               size_t records);
/* A copy has two steps, of which only the first can fail. Both leave the fields out. */
bool weft_links_reserve_copy(weft_memory *memory, weft_links *to, const weft_links *from);
void weft_links_copy(weft_links *to, const weft_links *from);
void weft_links_release(weft_memory *memory, weft_links *links);

#endif
