/* Seeded choices for the random tests, from a generator that shares nothing with the engine's. */
#ifndef WEFT_TEST_RANDOM_H
#define WEFT_TEST_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct dice {
  uint64_t state;
} dice;

uint64_t roll(dice *source);
/* From 0 up to, but without, `bound`. */
uint32_t below(dice *source, uint32_t bound);
bool one_in(dice *source, uint32_t odds);
/* Folds a value into a digest that depends on the order. */
uint64_t mix(uint64_t digest, uint64_t value);
/* Calls `trial` for seeds from 1: `quick` of them, 20 times that with WEFT_TEST_LONG=1, or a
 * quarter with WEFT_TEST_SHORT=1. It names the seed that fails, which WEFT_TEST_SEED then runs
 * alone. */
void for_seeds(uint32_t quick, void (*trial)(uint64_t seed));
bool long_mode(void);
bool short_mode(void);
/* The seed whose trial has not finished, or 0. */
extern uint32_t running_seed;

#endif
