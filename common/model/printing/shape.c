#include "common/model/printing/shape.h"

#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"

int64_t shape_style_pack(shape_style style) {
    return style.base | style.check << 8 | style.check_at << 16 | style.scrambled << 24;
}

shape_style shape_style_unpack(int64_t packed) {
    shape_style style = {
        .base = (uint8_t)packed,
        .check = (uint8_t)(packed >> 8),
        .check_at = (uint8_t)(packed >> 16),
        .scrambled = packed >> 24 & 1,
    };

    if (style.base != 32 && style.base != 36)
        style.base = 0;
    if (style.check >= CHECK_KINDS)
        style.check = CHECK_NONE;

    return style;
}

const char *shape_alphabet(int base) {
    switch (base) {
    case 32:
        return "0123456789ABCDEFGHJKMNPQRSTVWXYZ"; /* Crockford's */
    case 36:
        return "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    default:
        return "0123456789";
    }
}

/* Writes the digits so that they stop at `end`, and returns the first. Zero has none. */
static inline char *put_backwards(char *end, int64_t number, int base) {
    const char *alphabet = shape_alphabet(base);

    while (number > 0) {
        end--;
        *end = alphabet[number % base];
        number /= base;
    }

    return end;
}

static char *put_number(char *out, const shape *form, int64_t number) {
    int base = form->style.base ? form->style.base : 10;
    if (form->style.scrambled)
        number = scramble(&form->scrambler, base, form->width, number);

    char digits[WIDTH_MAX];
    char *end = digits + sizeof digits;
    char *first;
    if (base == 10) /* dividing by a constant is several times faster */
        first = put_backwards(end, number, 10);
    else
        first = put_backwards(end, number, base);

    while (first > digits && end - first < MAX(form->width, 1)) {
        first--;
        *first = '0';
    }

    return mempcpy(out, first, (size_t)(end - first));
}

size_t shape_print(const shape *form, int64_t number, char value[PKSEED_VALUE_SIZE]) {
    char text[3 * PKSEED_VALUE_SIZE];
    size_t before_check = strnlen(form->suffix, form->style.check_at);

    char *end = stpcpy(text, form->prefix);
    end = put_number(end, form, number);
    end = mempcpy(end, form->suffix, before_check);
    end = append_check(form->style.check, text, end);
    end = stpcpy(end, form->suffix + before_check);

    /* GCC inlines a memcpy of bounded length, as a loop that is slower than the library's. */
    size_t length = MIN((size_t)(end - text), PKSEED_VALUE_SIZE - 1);
    char *value_end = mempcpy(value, text, length);
    *value_end = '\0';

    return length;
}
