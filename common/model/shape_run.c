/* Prints runs of numbers straight into a JSON reply. */
#include "common/model/shape.h"

#include "common/base/text.h"

#include <string.h>
#include <sys/param.h>

/* Prefixes and suffixes hold no control characters, so only these two need escaping. */
static char *put_escaped(char *out, const char *text) {
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            *out++ = '\\';
        *out++ = *text;
    }
    return out;
}

/* Every number of this run has `digits` digits. It is printed a hundred at a time, since only the
 * last two digits differ among those: a batch then costs little more than copying it. */
static void add_equal_run(const shape *form, int digits, int64_t number, int64_t count,
                          buffer *out) {
    char item[4 * PKSEED_VALUE_SIZE + WIDTH_MAX + 4] = {'"'};
    char *start = put_escaped(item + 1, form->prefix);
    char *end = put_escaped(start + digits, form->suffix);
    *end++ = '"';
    *end++ = ',';

    size_t size = (size_t)(end - item), units = (size_t)(start - item) + (size_t)digits - 1;
    char *at = buffer_extend(out, size * (size_t)count);
    for (int64_t done = 0; done < count;) {
        int64_t rest = number + done;
        unsigned low = (unsigned)(rest % 100);
        for (int i = digits - 1; i >= 0; i--, rest /= 10)
            start[i] = (char)('0' + rest % 10);
        for (; low < 100 && done < count; low++, done++, at += size) {
            memcpy(at, item, size);
            at[units] = (char)('0' + low % 10);
            if (digits > 1)
                at[units - 1] = (char)('0' + low / 10);
        }
    }
}

static void add_one_by_one(const shape *form, int64_t first, int64_t count, buffer *out) {
    for (int64_t i = 0; i < count; i++) {
        char value[PKSEED_VALUE_SIZE], item[2 * PKSEED_VALUE_SIZE + 4];
        shape_print(form, first + i, value);

        item[0] = '"';
        char *end = stpcpy(put_escaped(item + 1, value), "\",");
        buffer_add(out, item, (size_t)(end - item));
    }
}

void shape_add_run(const shape *form, int64_t first, int64_t count, buffer *out) {
    if (count == 1 || shape_style_pack(form->style)) {
        add_one_by_one(form, first, count, out);
        return;
    }

    while (count > 0) {
        int digits = 1;
        int64_t largest = 9;
        for (; first > largest; digits++)
            largest = digits == DIGITS_MAX ? INT64_MAX : largest * 10 + 9;
        int64_t equal = largest - first < count ? largest - first + 1 : count;
        add_equal_run(form, MAX(digits, form->width), first, equal, out);
        count -= equal;
        if (count > 0)
            first += equal;
    }
}
