/* Prints runs of numbers straight into a JSON reply. */
#include "common/model/printing/shape.h"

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

static void put_digits(char *out, int digits, int64_t number) {
    for (int i = digits - 1; i >= 0; i--) {
        out[i] = (char)('0' + number % 10);
        number /= 10;
    }
}

/* Every number of this run has `digits` digits. It is printed a hundred at a time, since only the
 * last two digits differ among those: a batch then costs little more than copying it. */
static void add_equal_run(const shape *form, int digits, int64_t first, int64_t count,
                          buffer *out) {
    char item[4 * PKSEED_VALUE_SIZE + WIDTH_MAX + 4] = {'"'};
    char *number_at = put_escaped(item + 1, form->prefix);
    char *end = put_escaped(number_at + digits, form->suffix);
    end = mempcpy(end, "\",", 2);

    size_t size = (size_t)(end - item);
    size_t units = (size_t)(number_at - item) + (size_t)digits - 1;
    char *at = buffer_extend(out, size * (size_t)count);

    int64_t done = 0;
    while (done < count) {
        put_digits(number_at, digits, first + done);

        for (unsigned low = (unsigned)((first + done) % 100); low < 100 && done < count; low++) {
            memcpy(at, item, size);
            at[units] = (char)('0' + low % 10);
            if (digits > 1)
                at[units - 1] = (char)('0' + low / 10);

            at += size;
            done++;
        }
    }
}

static void add_one_by_one(const shape *form, int64_t first, int64_t count, buffer *out) {
    for (int64_t i = 0; i < count; i++) {
        char value[PKSEED_VALUE_SIZE];
        shape_print(form, first + i, value);

        char item[2 * PKSEED_VALUE_SIZE + 4];
        item[0] = '"';
        char *end = put_escaped(item + 1, value);
        end = stpcpy(end, "\",");

        buffer_add(out, item, (size_t)(end - item));
    }
}

/* Also gives the largest number that has as many. */
static int count_digits(int64_t number, int64_t *largest) {
    int digits = 1;
    *largest = 9;

    while (number > *largest) {
        *largest = digits == DIGITS_MAX ? INT64_MAX : *largest * 10 + 9;
        digits++;
    }

    return digits;
}

void shape_add_run(const shape *form, int64_t first, int64_t count, buffer *out) {
    bool plain_digits = shape_style_pack(form->style) == 0;
    if (count == 1 || !plain_digits) {
        add_one_by_one(form, first, count, out);
        return;
    }

    int64_t done = 0;
    while (done < count) {
        int64_t next = first + done;
        int64_t largest;
        int digits = count_digits(next, &largest);

        /* The one is added last, since the largest may be INT64_MAX. */
        int64_t equally_long = MIN(largest - next, count - done - 1) + 1;
        add_equal_run(form, MAX(digits, form->width), next, equally_long, out);
        done += equally_long;
    }
}
