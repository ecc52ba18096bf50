/* How a counter's number is printed. Serials and grade codes are all prefix, digits, suffix. */
#pragma once

#include "common/base/buffer.h"
#include "common/model/printing/check.h"
#include "common/model/printing/scramble.h"

/* All zero for plain decimal digits. */
typedef struct {
    uint8_t base;            /* 32, 36 or BASE_LETTERS */
    uint8_t check, check_at; /* a check_kind, and its place in the suffix */
    bool scrambled;
    uint8_t rf_end; /* where ISO 11649's digits end in the prefix, which has 00 for them */
} shape_style;

typedef struct {
    char prefix[PKSEED_VALUE_SIZE], suffix[PKSEED_VALUE_SIZE];
    int width; /* the fewest digits */
    shape_style style;
    scrambler scrambler;
} shape;

enum { WIDTH_MAX = 64, WIDTH_DEFAULT = 6 };

/* Letters have no zero: number 1 is all As, and the last is all Zs. */
enum { BASE_LETTERS = 26 };

/* As the ledger stores it: 0 for plain decimal digits. */
int64_t shape_style_pack(shape_style style);
shape_style shape_style_unpack(int64_t packed);

const char *shape_alphabet(int base);

/* The number whose digits, read in the shape's base, come to `printed`. */
int64_t shape_number_of(const shape *form, int64_t printed);

/* Returns the value's length. */
size_t shape_print(const shape *form, int64_t number, char value[PKSEED_VALUE_SIZE]);

/* Adds `"value",` as JSON for each of `count` numbers from `first`. */
void shape_add_run(const shape *form, int64_t first, int64_t count, buffer *out);
