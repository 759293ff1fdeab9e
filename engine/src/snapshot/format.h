/* What writing and reading a save share. docs/save-format.md is the specification, and a promise:
 * no number here may change its meaning. */
#ifndef WEFT_SNAPSHOT_FORMAT_H
#define WEFT_SNAPSHOT_FORMAT_H

#include "base/compiler.h"
#include "weft/types.h"

#define WEFT_SAVE_MAGIC "\x89WEFT\r\n\x1a"

enum { WEFT_SAVE_VERSION = 1, WEFT_SAVE_MID_TICK = 1 };

typedef struct weft_save_header {
  char magic[8];
  uint32_t version, flags;
  uint64_t size; /* of the whole save */
} weft_save_header;

enum { WEFT_TYPE_EXCLUDED = 1 }; /* in the flags of a type */

enum { WEFT_CHUNK_NEEDED = 1 }; /* a reader that does not know the tag must refuse the save */

typedef struct weft_chunk_header {
  char tag[4];
  uint32_t flags;
  uint64_t size; /* of what follows, without the padding */
} weft_chunk_header;

/* In the order of writing and of decoding. The last is the engine's bookkeeping. */
typedef enum weft_chunk {
  WEFT_CHUNK_TYPES,
  WEFT_CHUNK_GRID,
  WEFT_CHUNK_ENTITIES,
  WEFT_CHUNK_CHILDREN,
  WEFT_CHUNK_LINKS,
  WEFT_CHUNK_NAMES,
  WEFT_CHUNK_VALUES,
  WEFT_CHUNK_PROGRESS,
  WEFT_CHUNK_SECTIONS,
  WEFT_CHUNK_BOOKS,
  WEFT_CHUNKS
} weft_chunk;

struct weft_saved_state;
struct weft_output;
struct weft_input;

/* A chunk for which `encode` writes nothing is left out of the save, and `decode` gets no bytes for
 * one that a save lacks. So a new chunk leaves the saves of games that do not use it as they are.
 */
typedef struct weft_chunk_kind {
  char tag[5];
  uint32_t flags;
  void (*encode)(struct weft_output *out, const struct weft_saved_state *saved);
  void (*decode)(struct weft_input *in);
} weft_chunk_kind;

extern const weft_chunk_kind weft_chunk_kinds[WEFT_CHUNKS];

/* Numbers and values are written as they lie in memory, so this refuses a big-endian machine. */
weft_status weft_require_little_endian(void);

enum { WEFT_CHECKSUM_LANES = 8 };

/* It starts zeroed. */
typedef struct weft_checksum {
  uint64_t sums[WEFT_CHECKSUM_LANES], stirs[WEFT_CHECKSUM_LANES];
  uint64_t size;
  char partial[WEFT_CHECKSUM_LANES * sizeof(uint64_t)];
} weft_checksum;

void weft_checksum_add(weft_checksum *checksum, const void *data, size_t size);
uint64_t weft_checksum_finish(weft_checksum *checksum);
uint64_t weft_checksum_of(const void *data, size_t size);

/* Padding can hold anything, such as bytes of the stack, so a save has zeros there. The addresses
 * in strings and lists count as padding. */
bool weft_layout_has_padding(const weft_layout *layout);
void weft_values_clear_padding(const weft_layout *layout, char *values, size_t count);

/* Leaves only 0 and 1 in bools and only named values in enums, and takes the payload out of each
 * NaN: an interpreter that keeps its values in NaNs would take one for a pointer. */
void weft_values_make_safe(const weft_layout *layout, char *values, size_t count);
/* False only if that would change nothing. */
bool weft_values_may_be_unsafe(const weft_layout *layout, const char *values, size_t count);

/* The form of a layout is 0, or 1 for a lone type, or this. */
enum { WEFT_SAVED_POINTER = 2 };

#endif
