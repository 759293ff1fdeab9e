#include "support/random.h"

#include "support/check.h"

#include <stdlib.h>
#include <string.h>

enum { LONG_FACTOR = 20 };

uint64_t mix(uint64_t digest, uint64_t value) {
  digest = (digest ^ value) * 0xd6e8feb86659fd93u + 1;
  digest = (digest ^ digest >> 32) * 0xd6e8feb86659fd93u;
  return digest ^ digest >> 32;
}

uint64_t roll(dice *source) {
  source->state = source->state * 6364136223846793005u + 1442695040888963407u;
  return mix(source->state, 0);
}

uint32_t below(dice *source, uint32_t bound) {
  return (uint32_t)(roll(source) % bound);
}

bool one_in(dice *source, uint32_t odds) {
  return below(source, odds) == 0;
}

static bool is_set(const char *name) {
  const char *setting = getenv(name);
  return setting != NULL && strcmp(setting, "1") == 0;
}

bool long_mode(void) {
  return is_set("WEFT_TEST_LONG");
}

bool short_mode(void) {
  return is_set("WEFT_TEST_SHORT") && !long_mode();
}

uint32_t running_seed;

void for_seeds(uint32_t quick, void (*trial)(uint64_t seed)) {
  const char *chosen = getenv("WEFT_TEST_SEED");
  uint32_t first = chosen != NULL ? (uint32_t)strtoul(chosen, NULL, 10) : 1;
  uint32_t count = short_mode() ? (quick + 3) / 4 : quick * (long_mode() ? LONG_FACTOR : 1);
  uint32_t last = chosen != NULL ? first : count;
  for (running_seed = first; running_seed <= last; running_seed++) {
    trial(running_seed);
    assert_int_equal(take_missed_expectations(), 0);
  }
  running_seed = 0;
}
