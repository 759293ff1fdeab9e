/* Writing a save: its frame of header, chunks and checksum. Each chunk is encoded twice, first only
 * to count its bytes, so the bytes go out in order and are never all in memory. */
#include "snapshot/output.h"

static weft_chunk_header measure(weft_output *out, const weft_chunk_kind *kind,
                                 const weft_saved_state *saved) {
  weft_output_open(out, NULL, NULL);
  kind->encode(out, saved);
  weft_chunk_header header = {.flags = kind->flags, .size = out->size};
  memcpy(header.tag, kind->tag, sizeof header.tag);
  return header;
}

weft_status weft_snapshot_write(const weft_snapshot *snapshot, weft_write_fn write, void *user) {
  WEFT_TRY(weft_snapshot_require(snapshot));
  WEFT_TRY(weft_require_little_endian());
  WEFT_TRY(weft_snapshot_require_portable(snapshot));
  if (!write) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "writing a save needs a function for its bytes");
  }
  const weft_saved_state *saved = &snapshot->state;
  weft_save_header header = {.version = WEFT_SAVE_VERSION,
                             .flags = saved->mid_tick ? WEFT_SAVE_MID_TICK : 0,
                             .size = sizeof header + sizeof(uint64_t)};
  memcpy(header.magic, WEFT_SAVE_MAGIC, sizeof header.magic);
  weft_chunk_header chunks[WEFT_CHUNKS];
  weft_output out;
  for (weft_chunk chunk = 0; chunk < WEFT_CHUNKS; chunk++) {
    chunks[chunk] = measure(&out, &weft_chunk_kinds[chunk], saved);
    weft_put_padding(&out);
    header.size += out.size > 0 ? sizeof *chunks + out.size : 0;
  }
  weft_output_open(&out, write, user);
  weft_put_bytes(&out, &header, sizeof header);
  for (weft_chunk chunk = 0; chunk < WEFT_CHUNKS && !out.failed; chunk++) {
    if (chunks[chunk].size > 0) {
      weft_put_bytes(&out, &chunks[chunk], sizeof *chunks);
      weft_chunk_kinds[chunk].encode(&out, saved);
      weft_put_padding(&out);
    }
  }
  WEFT_ASSERT(out.failed || out.size + sizeof(uint64_t) == header.size);
  return weft_output_close(&out);
}
