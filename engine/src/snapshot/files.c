/* Saving a world or a snapshot to a file, and reading one back. */
#include "platform/file.h"
#include "snapshot/snapshot.h"

#include <errno.h>

typedef struct stream {
  FILE *file;
  int error; /* the errno of the call that failed, or 0 */
} stream;

static bool write_stream(void *user, const char *bytes, size_t size) {
  stream *to = user;
  errno = EIO;
  to->error = fwrite(bytes, 1, size, to->file) == size ? 0 : errno;
  return to->error == 0;
}

static bool read_stream(void *user, void *buffer, size_t capacity, size_t *length) {
  stream *from = user;
  errno = EIO;
  *length = fread(buffer, 1, capacity, from->file);
  from->error = ferror(from->file) ? errno : 0;
  return from->error == 0;
}

static weft_status require_path(const char *path) {
  return path && *path ? WEFT_OK : WEFT_FAIL(WEFT_ERROR_ARGUMENT, "a save needs a path");
}

weft_status weft_snapshot_save(const weft_snapshot *snapshot, const char *path) {
  WEFT_TRY(weft_snapshot_require(snapshot));
  WEFT_TRY(weft_snapshot_require_portable(snapshot));
  WEFT_TRY(require_path(path));
  weft_replacement replacement;
  const char *reason = weft_replacement_open(&replacement, path);
  if (!reason) {
    stream to = {replacement.file, 0};
    if (weft_snapshot_write(snapshot, write_stream, &to) == WEFT_OK) {
      reason = weft_replacement_commit(&replacement);
    } else {
      weft_replacement_abandon(&replacement);
      reason = to.error ? strerror(to.error) : weft_last_error();
    }
  }
  return reason ? WEFT_FAIL(WEFT_ERROR_PLATFORM, "cannot save to \"%s\": %s", path, reason)
                : WEFT_OK;
}

weft_status weft_snapshot_load(const char *path, const weft_allocator *allocator,
                               weft_snapshot **snapshot) {
  if (snapshot) {
    *snapshot = NULL;
  }
  WEFT_TRY(require_path(path));
  stream from = {weft_file_open(path), 0};
  if (!from.file) {
    return WEFT_FAIL(WEFT_ERROR_PLATFORM, "cannot open \"%s\": %s", path, strerror(errno));
  }
  weft_status status = weft_snapshot_read(read_stream, &from, allocator, snapshot);
  (void)fclose(from.file);
  return status == WEFT_OK ? WEFT_OK
                           : WEFT_FAIL(status, "cannot read \"%s\": %s", path,
                                       from.error ? strerror(from.error) : weft_last_error());
}

weft_status weft_world_save_to(weft_world *world, weft_write_fn write, void *user) {
  weft_snapshot *borrowed;
  WEFT_TRY(weft_snapshot_borrow(world, &borrowed));
  weft_status status = weft_snapshot_write(borrowed, write, user);
  (void)weft_snapshot_close(borrowed);
  return status;
}

weft_status weft_world_save(weft_world *world, const char *path) {
  WEFT_TRY(require_path(path));
  weft_snapshot *borrowed;
  WEFT_TRY(weft_snapshot_borrow(world, &borrowed));
  weft_status status = weft_snapshot_save(borrowed, path);
  (void)weft_snapshot_close(borrowed);
  return status;
}

weft_status weft_world_resume(weft_world *world, const char *path, const weft_restore_desc *desc) {
  WEFT_TRY(weft_require_idle(world, "resume from a save"));
  WEFT_TRY(weft_require_free(world));
  weft_snapshot *snapshot;
  WEFT_TRY(weft_snapshot_load(path, &world->memory.allocator, &snapshot));
  weft_status status = weft_world_restore(world, snapshot, desc);
  (void)weft_snapshot_close(snapshot);
  return status;
}
