/* How a counter's number is printed. Serials and grade codes are all prefix, digits, suffix. */
#pragma once

#include "common/base/buffer.h"

typedef struct {
    char prefix[PKSEED_VALUE_SIZE], suffix[PKSEED_VALUE_SIZE];
    int width; /* the fewest digits */
} shape;

enum { WIDTH_MAX = 64, WIDTH_DEFAULT = 6 };

void shape_print(const shape *form, int64_t number, char value[PKSEED_VALUE_SIZE]);

/* Adds `"value",` as JSON for each of `count` numbers from `first`. */
void shape_add_run(const shape *form, int64_t first, int64_t count, buffer *out);
