/* Any bytes are either refused with a message, or give a snapshot that can be looked into, compared
 * and written, and that a world either refuses unchanged or takes, verifies and runs. Memory stays
 * in step with their size. The size and the checksum are put right first, to get past both. */
#include "require.h"

#include "support/sample.h"
#include "support/seal.h"
#include "world/deep_hash.h"

enum { LARGEST_SAVE = 1 << 20, BYTES_FOR_FREE = 128 << 10, BYTES_PER_BYTE = 128 };

typedef struct bytes {
  size_t size;
  char data[LARGEST_SAVE + sizeof(uint64_t)];
} bytes;

static size_t in_use, most_in_use;

static void *count_bytes(void *user, void *pointer, size_t old_size, size_t new_size) {
  (void)user;
  in_use += new_size - old_size;
  most_in_use = WEFT_MAX_OF(most_in_use, in_use);
  if (new_size == 0) {
    free(pointer);
    return NULL;
  }
  return realloc(pointer, new_size);
}

static bool append(void *user, const char *data, size_t size) {
  bytes *to = user;
  REQUIRE(size <= sizeof to->data - to->size);
  memcpy(to->data + to->size, data, size);
  to->size += size;
  return true;
}

static bool read_sides(void *user, const weft_difference *difference) {
  *(uint64_t *)user += 1 + (difference->field != NULL ? strlen(difference->field) : 0);
  if (difference->before.data != NULL) {
    *(uint64_t *)user |= weft_checksum_of(difference->before.data, difference->before.size);
  }
  if (difference->after.data != NULL) {
    *(uint64_t *)user |= weft_checksum_of(difference->after.data, difference->after.size);
  }
  return true;
}

static bool differ(const weft_snapshot *before, const weft_snapshot *after) {
  uint64_t seen = 0;
  REQUIRE(weft_snapshot_diff(before, after, read_sides, &seen) == WEFT_OK);
  return seen != 0;
}

static void check_entities(const weft_snapshot *snapshot) {
  weft_snapshot_info info;
  REQUIRE(weft_snapshot_describe(snapshot, &info) == WEFT_OK);
  for (weft_entity entity = 0; (entity = weft_snapshot_next_entity(snapshot, entity)) != 0;) {
    weft_types types;
    REQUIRE(weft_snapshot_entity_types(snapshot, entity, &types) == WEFT_OK);
    for (weft_entity child = 0; (child = weft_snapshot_next_child(snapshot, entity, child)) != 0;) {
      REQUIRE(weft_snapshot_parent(snapshot, child) == entity);
    }
    for (uint32_t i = 0; i < types.count; i++) {
      const void *fields;
      for (weft_entity target = 0; (target = weft_snapshot_next_target(
                                        snapshot, entity, types.items[i], target, &fields)) != 0;) {
        REQUIRE(weft_snapshot_entity_types(snapshot, target, &(weft_types){0}) == WEFT_OK);
      }
    }
    const char *name = weft_snapshot_name(snapshot, entity);
    REQUIRE(name == NULL || (*name != '\0' && strlen(name) <= WEFT_MAX_ENTITY_NAME_LENGTH));
    info.entity_count--;
  }
  REQUIRE(info.entity_count == 0);
}

static void check_round_trip(const weft_snapshot *snapshot) {
  static bytes first, second;
  weft_snapshot *again;
  first.size = second.size = 0;
  REQUIRE(weft_snapshot_write(snapshot, append, &first) == WEFT_OK);
  REQUIRE(weft_snapshot_from_bytes(first.data, first.size, NULL, &again) == WEFT_OK);
  REQUIRE(weft_snapshot_write(again, append, &second) == WEFT_OK);
  REQUIRE(first.size == second.size && memcmp(first.data, second.data, first.size) == 0);
  REQUIRE(!differ(snapshot, again));
  REQUIRE(weft_snapshot_close(again) == WEFT_OK);
}

static uint64_t verified_hash(weft_world *world) {
  uint64_t hash = 0;
  REQUIRE(weft_world_verify(world) == WEFT_OK && weft_world_deep_hash(world, &hash) == WEFT_OK);
  return hash;
}

static uint64_t play_on(const sample *game, const weft_snapshot *snapshot) {
  weft_entity oldest = weft_snapshot_next_entity(snapshot, 0);
  weft_events events;
  REQUIRE(weft_entity_spawn_many(game->world, 9, &(weft_value){.type = game->spot}, 1, NULL,
                                 NULL) == WEFT_OK);
  REQUIRE(weft_schedule_run(game->schedule, 1) == WEFT_OK);
  REQUIRE(oldest == 0 || weft_entity_destroy(game->world, oldest) == WEFT_OK);
  REQUIRE(weft_reader_read(game->reader, &events) == WEFT_OK);
  REQUIRE(weft_schedule_run(game->schedule, 1) == WEFT_OK);
  return verified_hash(game->world);
}

static void check_restore(const weft_snapshot *snapshot, const void *save, size_t size) {
  sample game;
  weft_snapshot *own = NULL;
  REQUIRE(open_sample(&game, NULL) == WEFT_OK);
  REQUIRE(weft_entity_spawn(game.world, &(weft_value){.type = game.spot}, 1, NULL) == WEFT_OK);
  REQUIRE(weft_schedule_run(game.schedule, 1) == WEFT_OK);
  REQUIRE(weft_world_snapshot(game.world, &own) == WEFT_OK);
  differ(own, snapshot);
  uint64_t hash = verified_hash(game.world);
  weft_status status = weft_world_restore(game.world, snapshot, &(weft_restore_desc){.drop = true});
  if (status == WEFT_OK) {
    hash = verified_hash(game.world);
    REQUIRE(weft_world_resume_from(game.world, save, size, &(weft_restore_desc){.drop = true}) ==
            WEFT_OK);
    REQUIRE(verified_hash(game.world) == hash);
    REQUIRE(weft_world_snapshot(game.world, &own) == WEFT_OK);
    check_round_trip(own);
    hash = play_on(&game, own);
    REQUIRE(weft_world_restore(game.world, own, NULL) == WEFT_OK);
    REQUIRE(play_on(&game, own) == hash);
  } else {
    REQUIRE(status == WEFT_ERROR_LAYOUT || status == WEFT_ERROR_STATE);
    REQUIRE(verified_hash(game.world) == hash);
  }
  REQUIRE(weft_snapshot_close(own) == WEFT_OK && close_sample(&game) == WEFT_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static bytes save;
  if (size == 0 || size > LARGEST_SAVE / BYTES_PER_BYTE) {
    return 0;
  }
  memcpy(save.data, data, size);
  if (size >= sizeof(weft_save_header) + sizeof(uint64_t)) {
    size -= size % sizeof(uint64_t);
    seal_save(save.data, size);
  }
  weft_snapshot *snapshot;
  most_in_use = 0;
  weft_status status =
      weft_snapshot_from_bytes(save.data, size, &(weft_allocator){count_bytes, NULL}, &snapshot);
  REQUIRE(most_in_use <= BYTES_FOR_FREE + BYTES_PER_BYTE * size);
  if (status == WEFT_OK) {
    check_entities(snapshot);
    check_round_trip(snapshot);
    check_restore(snapshot, save.data, size);
  } else {
    REQUIRE(status == WEFT_ERROR_FORMAT && strstr(weft_last_error(), "save") != NULL);
  }
  REQUIRE(weft_snapshot_close(snapshot) == WEFT_OK && in_use == 0);
  return 0;
}
