/* Reading a save: its frame of header, chunks and checksum. The snapshot keeps or borrows the
 * bytes, and its values stay where they are in those. input.h has the rules for the chunks. */
#include "snapshot/input.h"

#include <inttypes.h>

enum { SMALLEST_SAVE = sizeof(weft_save_header) + sizeof(uint64_t), PIECE = 64 << 10 };

/* Clusters have room for more rows than a save holds. A small save must not claim much that way. */
enum { FREE_SPARE_ROOM = 16 << 20, SPARE_ROOM_PER_BYTE = 16 };

/* `size` counts the bytes that there are, at least up to a header's. */
static weft_status check_header(const void *bytes, size_t size, weft_save_header *header) {
  enum { NAME_BYTES = 5 }; /* of the magic, before its line end */
  if (size == 0) {
    return WEFT_FAIL(WEFT_ERROR_FORMAT, "the save is empty");
  }
  if (memcmp(bytes, WEFT_SAVE_MAGIC, WEFT_MIN_OF(size, (size_t)NAME_BYTES)) != 0) {
    return WEFT_FAIL(WEFT_ERROR_FORMAT, "this is not a Weft save");
  }
  if (size < sizeof *header) {
    return WEFT_FAIL(WEFT_ERROR_FORMAT, "the save is cut short: it ends within its header");
  }
  memcpy(header, bytes, sizeof *header);
  if (memcmp(header->magic, WEFT_SAVE_MAGIC, sizeof header->magic) != 0) {
    return WEFT_FAIL(WEFT_ERROR_FORMAT, "the save is damaged: its line ends were changed, as if it "
                                        "were text; copy it in binary mode");
  }
  if (header->version > WEFT_SAVE_VERSION) {
    return WEFT_FAIL(WEFT_ERROR_FORMAT,
                     "the save is newer than this engine: it has format %u, and this release reads "
                     "up to %d; open it with a later one",
                     header->version, WEFT_SAVE_VERSION);
  }
  bool is_sound =
      header->version > 0 && header->size >= SMALLEST_SAVE && header->size % sizeof(uint64_t) == 0;
  return is_sound ? WEFT_OK
                  : WEFT_FAIL(WEFT_ERROR_FORMAT, "the save is damaged: its header is impossible");
}

static weft_status check_size(const weft_save_header *header, size_t size) {
  if (size < header->size) {
    return WEFT_FAIL(WEFT_ERROR_FORMAT,
                     "the save is cut short: it has %zu of its %" PRIu64 " bytes", size,
                     header->size);
  }
  return size == header->size
             ? WEFT_OK
             : WEFT_FAIL(WEFT_ERROR_FORMAT, "the save is damaged: more bytes follow its end");
}

static void find_chunk(weft_input *frame) {
  weft_chunk_header header = {0};
  const char *bytes = weft_get_bytes(frame, sizeof header);
  if (bytes) {
    memcpy(&header, bytes, sizeof header);
  }
  char *start = weft_get_bytes(frame, header.size);
  weft_skip_padding(frame);
  for (weft_chunk chunk = 0; chunk < WEFT_CHUNKS && weft_input_ok(frame); chunk++) {
    weft_input *in = &frame->decoder->chunks[chunk];
    if (memcmp(header.tag, weft_chunk_kinds[chunk].tag, sizeof header.tag) == 0) {
      weft_expect(frame, in->at == in->end && header.size > 0, "a chunk is repeated or empty");
      in->at = start;
      in->end = start + header.size;
      return;
    }
  }
  weft_expect_known(frame, !(header.flags & WEFT_CHUNK_NEEDED), "a kind of data");
}

/* A whole save, in the snapshot's `file` unless it is lent. */
typedef struct whole_save {
  weft_save_header header;
  char *start;
  bool is_lent;
  weft_checksum checksum; /* of all but its last word */
} whole_save;

static void find_chunks(weft_decoder *decoder, whole_save *save) {
  const weft_save_header *header = &save->header;
  weft_input frame = {decoder, save->start + sizeof *header,
                      save->start + header->size - sizeof(uint64_t)};
  uint64_t checksum;
  memcpy(&checksum, frame.end, sizeof checksum);
  weft_expect(&frame, checksum == weft_checksum_finish(&save->checksum),
              "its checksum does not match its bytes");
  weft_expect_known(&frame, header->flags <= WEFT_SAVE_MID_TICK, "a flag");
  for (weft_chunk chunk = 0; chunk < WEFT_CHUNKS; chunk++) {
    decoder->chunks[chunk] = (weft_input){decoder, frame.end, frame.end};
  }
  while (weft_input_has_more(&frame)) {
    find_chunk(&frame);
  }
  decoder->has_books = weft_input_has_more(&decoder->chunks[WEFT_CHUNK_BOOKS]);
}

static weft_status decode(weft_snapshot *snapshot, whole_save *save) {
  const weft_save_header *header = &save->header;
  weft_decoder decoder = {.snapshot = snapshot,
                          .start = save->start,
                          .lent = save->is_lent ? (size_t)header->size : 0,
                          .spare_room = FREE_SPARE_ROOM + SPARE_ROOM_PER_BYTE * header->size};
  snapshot->state.mid_tick = header->flags & WEFT_SAVE_MID_TICK;
  find_chunks(&decoder, save);
  for (weft_chunk chunk = 0; chunk < WEFT_CHUNKS && decoder.status == WEFT_OK; chunk++) {
    weft_input *in = &decoder.chunks[chunk];
    weft_chunk_kinds[chunk].decode(in);
    weft_expect(in, in->at == in->end, "a chunk is longer than its contents");
  }
  return decoder.status;
}

static weft_status no_memory(void) {
  return WEFT_FAIL(WEFT_ERROR_MEMORY, "out of memory while reading a save");
}

/* Reads until there are `wanted` bytes, or no more. Room grows with what has come, whatever the
 * header claims. */
static weft_status read_up_to(weft_snapshot *snapshot, weft_read_fn read, void *user,
                              uint64_t wanted) {
  weft_bytes *file = &snapshot->state.file;
  while (file->count < wanted) {
    if (!WEFT_RESERVE(snapshot->memory, *file, WEFT_MAX_OF(file->count + 1, (size_t)PIECE))) {
      return no_memory();
    }
    size_t room = (size_t)WEFT_MIN_OF((uint64_t)file->capacity, wanted) - file->count;
    size_t length = 0;
    if (!read(user, file->items + file->count, room, &length) || length > room) {
      return WEFT_FAIL(WEFT_ERROR_PLATFORM, "the function that gives the save's bytes failed");
    }
    if (length == 0) {
      break;
    }
    file->count += length;
  }
  return WEFT_OK;
}

static weft_status read_stream(weft_snapshot *snapshot, weft_read_fn read, void *user) {
  const weft_bytes *file = &snapshot->state.file;
  whole_save save = {0};
  WEFT_TRY(read_up_to(snapshot, read, user, sizeof save.header));
  WEFT_TRY(check_header(file->items, file->count, &save.header));
  WEFT_TRY(read_up_to(snapshot, read, user, save.header.size + 1));
  WEFT_TRY(check_size(&save.header, file->count));
  save.start = file->items;
  weft_checksum_add(&save.checksum, save.start, file->count - sizeof(uint64_t));
  return decode(snapshot, &save);
}

/* A large copy fills whole huge pages, which are far cheaper to touch for the first time. Each
 * piece is copied while it is still in the cache. */
static weft_status read_memory(weft_snapshot *snapshot, const char *bytes, size_t size) {
  weft_bytes *file = &snapshot->state.file;
  whole_save save = {0};
  WEFT_TRY(check_header(bytes, size, &save.header));
  WEFT_TRY(check_size(&save.header, size));
  size_t page = size >= WEFT_HUGE_PAGE ? WEFT_HUGE_PAGE : sizeof(uint64_t);
  if (!WEFT_RESERVE(snapshot->memory, *file, weft_align_up(size, page) + page)) {
    return no_memory();
  }
  save.start = file->items + (0 - (uintptr_t)file->items) % page;
  size_t summed = size - sizeof(uint64_t);
  for (size_t done = 0; done < summed; done += PIECE) {
    size_t piece = WEFT_MIN_OF(summed - done, (size_t)PIECE);
    weft_checksum_add(&save.checksum, bytes + done, piece);
    memcpy(save.start + done, bytes + done, piece);
  }
  memcpy(save.start + summed, bytes + summed, size - summed);
  return decode(snapshot, &save);
}

/* The snapshot is good only as long as the bytes are. */
static weft_status borrow_memory(weft_snapshot *snapshot, const char *bytes, size_t size) {
  if ((uintptr_t)bytes % sizeof(uint64_t) != 0) {
    return read_memory(snapshot, bytes, size);
  }
  whole_save save = {.start = (char *)bytes, .is_lent = true};
  WEFT_TRY(check_header(bytes, size, &save.header));
  WEFT_TRY(check_size(&save.header, size));
  weft_checksum_add(&save.checksum, bytes, size - sizeof(uint64_t));
  return decode(snapshot, &save);
}

static weft_status begin(bool has_source, const weft_allocator *allocator,
                         weft_snapshot **snapshot) {
  if (!has_source || !snapshot) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "reading a save needs its bytes and a result");
  }
  *snapshot = NULL;
  WEFT_TRY(weft_require_little_endian());
  *snapshot = weft_snapshot_new(allocator ? *allocator : (weft_allocator){0});
  return *snapshot ? WEFT_OK : no_memory();
}

static weft_status end(weft_status status, weft_snapshot **snapshot) {
  if (status != WEFT_OK) {
    (void)weft_snapshot_close(*snapshot);
    *snapshot = NULL;
  }
  return status;
}

weft_status weft_snapshot_read(weft_read_fn read, void *user, const weft_allocator *allocator,
                               weft_snapshot **snapshot) {
  WEFT_TRY(begin(read != NULL, allocator, snapshot));
  return end(read_stream(*snapshot, read, user), snapshot);
}

weft_status weft_snapshot_from_bytes(const void *bytes, size_t size,
                                     const weft_allocator *allocator, weft_snapshot **snapshot) {
  WEFT_TRY(begin(bytes || size == 0, allocator, snapshot));
  return end(read_memory(*snapshot, bytes, size), snapshot);
}

weft_status weft_world_resume_from(weft_world *world, const void *bytes, size_t size,
                                   const weft_restore_desc *desc) {
  WEFT_TRY(weft_require_idle(world, "resume from a save"));
  WEFT_TRY(weft_require_free(world));
  weft_snapshot *snapshot;
  WEFT_TRY(begin(bytes || size == 0, &world->memory.allocator, &snapshot));
  weft_status status = borrow_memory(snapshot, bytes, size);
  status = status == WEFT_OK ? weft_world_restore(world, snapshot, desc) : status;
  (void)weft_snapshot_close(snapshot);
  return status;
}
