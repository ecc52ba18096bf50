/* A Feistel network over the two halves of the digits, with SipHash as its round function. */
#include "common/model/printing/scramble.h"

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

    return (scrambler){.key = *key, .tweak = hash(key, folded, strlen(folded))};
}

/* A number as its low and its high digits. Each half is below its size. */
typedef struct {
    uint64_t half[2], size[2];
} halves;

static halves split(int base, int width, int64_t number) {
    uint32_t sizes[2] = {1, 1};
    for (int i = 0; i < width; i++)
        sizes[i % 2] *= (uint32_t)base;

    uint64_t low = (uint64_t)number % sizes[0];
    uint64_t high = (uint64_t)number / sizes[0] % sizes[1];
    return (halves){.half = {low, high}, .size = {sizes[0], sizes[1]}};
}

static int64_t join(const halves *parts) {
    return (int64_t)(parts->half[1] * parts->size[0] + parts->half[0]);
}

/* Moves one half by a hash of the other, which stays as it is: so the round can be undone. */
static inline void run_round(const scrambler *with, halves *parts, uint64_t round, bool forwards) {
    uint64_t side = round % 2;
    uint64_t size = parts->size[side];

    uint64_t message = htole64(with->tweak ^ (parts->half[1 - side] * ROUNDS + round));
    uint64_t random = hash(&with->key, &message, sizeof message) >> 32;
    uint64_t shift = random * size >> 32; /* below `size`, without a division */
    if (!forwards)
        shift = size - shift;

    uint64_t moved = parts->half[side] + shift;
    if (moved >= size)
        moved -= size;
    parts->half[side] = moved;
}

/* 0 is never printed, so a number that lands there goes round again. */
int64_t scramble(const scrambler *with, int base, int width, int64_t number) {
    halves parts = split(base, width, number);

    do {
        for (uint64_t round = 0; round < ROUNDS; round++)
            run_round(with, &parts, round, true);
    } while (number != 0 && join(&parts) == 0);

    return join(&parts);
}

int64_t unscramble(const scrambler *with, int base, int width, int64_t number) {
    halves parts = split(base, width, number);

    do {
        for (uint64_t left = ROUNDS; left > 0; left--)
            run_round(with, &parts, left - 1, false);
    } while (number != 0 && join(&parts) == 0);

    return join(&parts);
}

json_t *scramble_new_key(void) {
    scramble_key key;
    randombytes_buf(key.bytes, sizeof key.bytes);

    char text[2 * SCRAMBLE_KEY_BYTES + 1];
    sodium_bin2hex(text, sizeof text, key.bytes, sizeof key.bytes);
    return json_string(text);
}
