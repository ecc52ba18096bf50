/* A keyed permutation of the numbers that a fixed width can print. It hides their order from a
 * casual reader, and is not encryption. Stored values depend on it, so it must never change. */
#pragma once

#include <jansson.h>
#include <stdint.h>

enum { SCRAMBLE_KEY_BYTES = 16 };

typedef struct {
    uint8_t bytes[SCRAMBLE_KEY_BYTES];
} scramble_key;

typedef struct {
    scramble_key key;
    uint64_t tweak;
} scrambler;

/* A random one, as a definition stores it. */
json_t *scramble_new_key(void);

/* Each period has a permutation of its own, or every day would begin with the same number. */
scrambler scrambler_for(const scramble_key *key, const char *period);

/* From 1 to base^width - 1, onto the same. */
int64_t scramble(const scrambler *with, int base, int width, int64_t number);
int64_t unscramble(const scrambler *with, int base, int width, int64_t number);
