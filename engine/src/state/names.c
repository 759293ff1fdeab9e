#include "state/names.h"

#include "base/hash.h"

static size_t words_for(const char *text) {
  return (sizeof(weft_name_record) + strlen(text)) / sizeof(uint32_t) + 1;
}

static uint32_t *bucket_of(const weft_entity_names *names, const char *text) {
  uint64_t hash = weft_hash_string(names->totals.seed, text);
  return &names->buckets.items[hash & (names->buckets.count - 1)];
}

uint32_t weft_names_find(const weft_entity_names *names, const char *text) {
  uint32_t word = names->totals.count > 0 ? *bucket_of(names, text) : 0;
  while (word && strcmp(weft_name_record_at(names, word)->text, text) != 0) {
    word = weft_name_record_at(names, word)->next;
  }
  return word ? weft_name_record_at(names, word)->index : 0;
}

static void enter(weft_entity_names *names, size_t word) {
  weft_name_record *record = weft_name_record_at(names, word);
  uint32_t *bucket = bucket_of(names, record->text);
  record->next = *bucket;
  *bucket = names->records.items[record->index] = (uint32_t)word;
}

/* Moves the records together, and fills that many buckets anew. The seed comes from the clock, so
 * that no save can be made to fill one bucket. */
static void rebuild(weft_entity_names *names, size_t buckets) {
  names->buckets.count = buckets;
  memset(names->buckets.items, 0, buckets * sizeof *names->buckets.items);
  names->totals.seed = weft_clock_nanoseconds();
  size_t kept = 1;
  for (size_t word = 1; word < names->words.count;) {
    const weft_name_record *record = weft_name_record_at(names, word);
    size_t words = words_for(record->text);
    if (record->index) {
      memmove(names->words.items + kept, record, words * sizeof *names->words.items);
      enter(names, kept);
      kept += words;
    }
    word += words;
  }
  names->words.count = kept;
  names->totals.unused_words = 0;
}

void weft_names_remove(weft_entity_names *names, uint32_t index) {
  uint32_t word = names->records.items[index];
  weft_name_record *record = weft_name_record_at(names, word);
  uint32_t *before = bucket_of(names, record->text);
  while (*before != word) {
    before = &weft_name_record_at(names, *before)->next;
  }
  *before = record->next;
  record->index = names->records.items[index] = 0;
  names->totals.count--;
  names->totals.unused_words += words_for(record->text);
}

bool weft_names_set(weft_memory *memory, weft_entity_names *names, uint32_t index,
                    const char *text) {
  size_t words = words_for(text);
  size_t buckets = 2;
  while (buckets <= names->totals.count) {
    buckets *= 2;
  }
  if (names->words.count + words >= UINT32_MAX || !WEFT_EXTEND(memory, names->words, 1) ||
      !WEFT_RESERVE_MORE(memory, names->words, words) ||
      !WEFT_RESERVE(memory, names->buckets, 2 * buckets) ||
      !WEFT_EXTEND(memory, names->records, (size_t)index + 1)) {
    return false;
  }
  if (names->records.items[index]) {
    weft_names_remove(names, index);
  }
  if (buckets > names->buckets.count || names->totals.unused_words > names->words.count / 2) {
    rebuild(names, 2 * buckets);
  }
  weft_name_record *record = weft_name_record_at(names, names->words.count);
  memset(record, 0, words * sizeof *names->words.items);
  record->index = index;
  memcpy(record->text, text, strlen(text) + 1);
  enter(names, names->words.count);
  names->words.count += words;
  names->totals.count++;
  return true;
}

bool weft_names_reserve_copy(weft_memory *memory, weft_entity_names *to,
                             const weft_entity_names *from) {
  return WEFT_RESERVE(memory, to->records, from->records.count) &&
         WEFT_RESERVE(memory, to->buckets, from->buckets.count) &&
         WEFT_RESERVE(memory, to->words, from->words.count);
}

void weft_names_copy(weft_entity_names *to, const weft_entity_names *from) {
  to->version = from->version;
  to->totals = from->totals;
  WEFT_COPY_ARRAY(to->records, from->records);
  WEFT_COPY_ARRAY(to->buckets, from->buckets);
  WEFT_COPY_ARRAY(to->words, from->words);
}

void weft_names_release(weft_memory *memory, weft_entity_names *names) {
  WEFT_RELEASE_ARRAY(memory, names->records);
  WEFT_RELEASE_ARRAY(memory, names->buckets);
  WEFT_RELEASE_ARRAY(memory, names->words);
}
