#include "common/model/shape.h"

#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"

int64_t shape_style_pack(shape_style style) {
    return style.base | style.check << 8 | style.check_at << 16 | style.scrambled << 24;
}

shape_style shape_style_unpack(int64_t packed) {
    uint8_t base = (uint8_t)packed, check = (uint8_t)(packed >> 8);
    return (shape_style){base == 32 || base == 36 ? base : 0, check < CHECK_KINDS ? check : 0,
                         (uint8_t)(packed >> 16), packed >> 24 & 1};
}

const char *shape_alphabet(int base) {
    return base == 32   ? "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
           : base == 36 ? "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
                        : "0123456789";
}

static char *put_number(char *out, const shape *form, int64_t number) {
    int base = form->style.base;
    if (form->style.scrambled)
        number = scramble(&form->scrambler, base ? base : 10, form->width, number);

    const char *alphabet = shape_alphabet(base);
    char digits[WIDTH_MAX], *end = digits + sizeof digits, *first = end;
    for (; base && number > 0; number /= base)
        *--first = alphabet[number % base];
    for (; number > 0; number /= 10)
        *--first = (char)('0' + number % 10);
    while (first > digits && end - first < MAX(form->width, 1))
        *--first = '0';
    return mempcpy(out, first, (size_t)(end - first));
}

size_t shape_print(const shape *form, int64_t number, char value[PKSEED_VALUE_SIZE]) {
    char text[3 * PKSEED_VALUE_SIZE];
    size_t before_check = strnlen(form->suffix, form->style.check_at);
    char *end = put_number(stpcpy(text, form->prefix), form, number);
    end = check_append(form->style.check, text, mempcpy(end, form->suffix, before_check));
    end = stpcpy(end, form->suffix + before_check);

    size_t length = MIN((size_t)(end - text), PKSEED_VALUE_SIZE - 1);
    *(char *)mempcpy(value, text, length) = '\0';
    return length;
}
