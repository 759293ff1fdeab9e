#include "support/saves.h"

#include "snapshot/format.h"

#include <stdlib.h>
#include <string.h>

bool append_to_save(void *user, const char *bytes, size_t size) {
  save *to = user;
  char *grown = realloc(to->bytes, to->size + size);
  if (grown == NULL) {
    return false;
  }
  memcpy(grown + to->size, bytes, size);
  *to = (save){grown, to->size + size};
  return true;
}

save save_of_world(void) {
  save made = {0};
  assert_ok(weft_world_save_to(world, append_to_save, &made));
  return made;
}

save save_of_snapshot(const weft_snapshot *snapshot) {
  save made = {0};
  assert_ok(weft_snapshot_write(snapshot, append_to_save, &made));
  return made;
}

weft_status load_save(save from, const weft_restore_desc *desc) {
  weft_snapshot *snapshot = NULL;
  weft_status status = weft_snapshot_from_bytes(from.bytes, from.size, NULL, &snapshot);
  expect_ok(weft_snapshot_close(snapshot));
  uint64_t checksum = weft_checksum_of(from.bytes, from.size);
  weft_status resumed = weft_world_resume_from(world, from.bytes, from.size, desc);
  assert_true(status == WEFT_OK || resumed == status);
  assert_int_equal(weft_checksum_of(from.bytes, from.size), checksum);
  return resumed;
}

char *find_chunk(save in, const char *tag) {
  weft_chunk_header header;
  char *at = in.bytes + sizeof(weft_save_header);
  for (; memcmp(at, tag, sizeof header.tag) != 0; at += sizeof header + (header.size + 7) / 8 * 8) {
    assert_true(at + sizeof header < in.bytes + in.size);
    memcpy(&header, at, sizeof header);
  }
  return at;
}

weft_snapshot *take_snapshot(void) {
  weft_snapshot *snapshot = NULL;
  assert_ok(weft_world_snapshot(world, &snapshot));
  return snapshot;
}
