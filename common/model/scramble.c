/* A Feistel network over the two halves of the digits, with SipHash as its round function. */
#include "common/model/scramble.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

#include "common/base/text.h"

enum { ROUNDS = 8 };

static uint64_t hash(const scramble_key *key, const void *bytes, size_t size) {
    uint64_t result;
    crypto_shorthash_siphash24((uint8_t *)&result, bytes, size, key->bytes);
    return le64toh(result);
}

scrambler scrambler_for(const scramble_key *key, const char *period) {
    char folded[64];
    text_fold(folded, sizeof folded, period);
    return (scrambler){*key, hash(key, folded, strlen(folded))};
}

/* 0 is never printed, so a number that lands there goes round again. */
static int64_t permute(const scrambler *with, int base, int width, int64_t number, bool forwards) {
    uint32_t sizes[2] = {1, 1};
    for (int i = 0; i < width; i++)
        sizes[i % 2] *= (uint32_t)base;

    uint64_t halves[2] = {(uint64_t)number % sizes[0], (uint64_t)number / sizes[0] % sizes[1]};
    do {
        for (uint64_t step = 0; step < ROUNDS; step++) {
            uint64_t round = forwards ? step : ROUNDS - 1 - step, side = round % 2;
            uint64_t message = htole64(with->tweak ^ (halves[1 - side] * ROUNDS + round));
            uint64_t shift = (hash(&with->key, &message, sizeof message) >> 32) * sizes[side] >> 32;

            halves[side] += forwards ? shift : sizes[side] - shift;
            halves[side] -= halves[side] >= sizes[side] ? sizes[side] : 0;
        }
    } while (number != 0 && halves[0] + halves[1] == 0);
    return (int64_t)(halves[1] * sizes[0] + halves[0]);
}

int64_t scramble(const scrambler *with, int base, int width, int64_t number) {
    return permute(with, base, width, number, true);
}

int64_t unscramble(const scrambler *with, int base, int width, int64_t number) {
    return permute(with, base, width, number, false);
}
