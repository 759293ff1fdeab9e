/* The chunks of a save. A new kind of state gets a name in weft_chunk and a line here. */
#include "snapshot/input.h"
#include "snapshot/output.h"

const weft_chunk_kind weft_chunk_kinds[WEFT_CHUNKS] = {
    [WEFT_CHUNK_TYPES] = {"TYPE", WEFT_CHUNK_NEEDED, weft_encode_types, weft_decode_types},
    [WEFT_CHUNK_GRID] = {"GRID", WEFT_CHUNK_NEEDED, weft_encode_grid, weft_decode_grid},
    [WEFT_CHUNK_ENTITIES] = {"ENTS", WEFT_CHUNK_NEEDED, weft_encode_entities, weft_decode_entities},
    [WEFT_CHUNK_CHILDREN] = {"KIDS", WEFT_CHUNK_NEEDED, weft_encode_children, weft_decode_children},
    [WEFT_CHUNK_LINKS] = {"LINK", WEFT_CHUNK_NEEDED, weft_encode_links, weft_decode_links},
    [WEFT_CHUNK_NAMES] = {"NAME", WEFT_CHUNK_NEEDED, weft_encode_names, weft_decode_names},
    [WEFT_CHUNK_VALUES] = {"DATA", WEFT_CHUNK_NEEDED, weft_encode_values, weft_decode_values},
    [WEFT_CHUNK_PROGRESS] = {"PLAY", WEFT_CHUNK_NEEDED, weft_encode_progress, weft_decode_progress},
    [WEFT_CHUNK_SECTIONS] = {"USER", WEFT_CHUNK_NEEDED, weft_encode_sections, weft_decode_sections},
    [WEFT_CHUNK_BOOKS] = {"BKP1", 0, weft_encode_books, weft_decode_books},
};
