#include "common/model/printing/shape.h"

#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"

/* The column is a signed 32-bit number, so `rf_end` lies in two gaps that the others leave. */
int64_t shape_style_pack(shape_style style) {
    int rf_bits = (style.rf_end & 63) << 25 | (style.rf_end >> 6 & 1) << 15;
    return style.base | style.check << 8 | style.check_at << 16 | style.scrambled << 24 | rf_bits;
}

shape_style shape_style_unpack(int64_t packed) {
    shape_style style = {
        .base = (uint8_t)packed,
        .check = (uint8_t)(packed >> 8 & 127),
        .check_at = (uint8_t)(packed >> 16),
        .scrambled = packed >> 24 & 1,
        .rf_end = (uint8_t)((packed >> 25 & 63) | (packed >> 15 & 1) << 6),
    };

    if (style.base != 32 && style.base != 36 && style.base != BASE_LETTERS)
        style.base = 0;
    if (style.check >= CHECK_KINDS)
        style.check = CHECK_NONE;

    return style;
}

const char *shape_alphabet(int base) {
    switch (base) {
    case BASE_LETTERS:
        return "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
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

static int base_of(const shape *form) {
    return form->style.base ? form->style.base : 10;
}

/* Letters have one number more than the permutation has, and that last one stays where it is. */
static bool is_scrambled(const shape *form, int64_t number) {
    if (!form->style.scrambled || form->style.base != BASE_LETTERS)
        return form->style.scrambled;

    for (int i = 0; i < form->width; i++)
        number /= BASE_LETTERS;

    return number == 0;
}

int64_t shape_number_of(const shape *form, int64_t printed) {
    int64_t number = printed;
    if (form->style.base == BASE_LETTERS)
        number++;

    if (number > 0 && is_scrambled(form, number))
        return unscramble(&form->scrambler, base_of(form), form->width, number);

    return number;
}

static char *put_number(char *out, const shape *form, int64_t number) {
    int base = base_of(form);
    if (is_scrambled(form, number))
        number = scramble(&form->scrambler, base, form->width, number);
    if (base == BASE_LETTERS)
        number--;

    char digits[WIDTH_MAX];
    char *end = digits + sizeof digits;
    char *first;
    if (base == 10) /* dividing by a constant is several times faster */
        first = put_backwards(end, number, 10);
    else
        first = put_backwards(end, number, base);

    while (first > digits && end - first < MAX(form->width, 1)) {
        first--;
        *first = base == BASE_LETTERS ? 'A' : '0';
    }

    return mempcpy(out, first, (size_t)(end - first));
}

size_t shape_print(const shape *form, int64_t number, char value[PKSEED_VALUE_SIZE]) {
    char text[3 * PKSEED_VALUE_SIZE];
    size_t before_check = strnlen(form->suffix, form->style.check_at);
    size_t rf_end = strnlen(form->prefix, form->style.rf_end);

    char *end = stpcpy(text, form->prefix);
    end = put_number(end, form, number);
    end = mempcpy(end, form->suffix, before_check);
    end = append_check(form->style.check, text + rf_end, end);
    end = stpcpy(end, form->suffix + before_check);

    if (rf_end >= RF_LENGTH)
        put_rf_check(text + rf_end - RF_LENGTH, end);

    /* GCC inlines a memcpy of bounded length, as a loop that is slower than the library's. */
    size_t length = MIN((size_t)(end - text), PKSEED_VALUE_SIZE - 1);
    char *value_end = mempcpy(value, text, length);
    *value_end = '\0';

    return length;
}
