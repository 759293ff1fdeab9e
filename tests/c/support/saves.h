/* Snapshots of the fixture's world, and saves in memory. */
#ifndef WEFT_TEST_SAVES_H
#define WEFT_TEST_SAVES_H

#include "support/fixture.h"

/* The caller frees `bytes`. */
typedef struct save {
  char *bytes;
  size_t size;
} save;

/* A weft_write_fn that appends to a save. */
bool append_to_save(void *user, const char *bytes, size_t size);
save save_of_world(void);
save save_of_snapshot(const weft_snapshot *snapshot);
/* Resumes from the save, which must leave its bytes alone and refuse what reading it refuses.
 * `desc` may be NULL. */
weft_status load_save(save from, const weft_restore_desc *desc);

/* The header of the chunk with that tag. */
char *find_chunk(save in, const char *tag);

/* A new snapshot, which the caller closes. */
weft_snapshot *take_snapshot(void);
#define RESTORE(snapshot) assert_ok(weft_world_restore(world, snapshot, NULL))

#endif
