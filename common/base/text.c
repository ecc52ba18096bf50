#include "common/base/text.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistr.h>

size_t text_characters(const char *text) {
    return u8_mbsnlen((const uint8_t *)text, strlen(text));
}

bool text_is_control(uint32_t character) {
    if (character < 0x20)
        return true;

    return character >= 0x7f && character < 0xa0;
}

bool text_has_control(const char *text) {
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (*at < 0x80 && text_is_control(*at))
            return true;

        /* In UTF-8, U+0080 to U+00BF are 0xc2 and then their own number. */
        if (*at == 0xc2 && text_is_control(at[1]))
            return true;
    }

    return false;
}

char *text_trim(char *text) {
    text += strspn(text, " ");

    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ') {
        length--;
        text[length] = '\0';
    }

    return text;
}

/* Not tolower, which goes by the locale. */
static char ascii_lower(char letter) {
    if (letter >= 'A' && letter <= 'Z')
        return (char)(letter - 'A' + 'a');

    return letter;
}

void text_fold(char *out, size_t size, const char *text) {
    size_t i = 0;
    for (; text[i] && i + 1 < size; i++)
        out[i] = ascii_lower(text[i]);

    out[i] = '\0';
}

void text_copy(char *out, size_t size, const char *text) {
    size_t length = strnlen(text, size - 1);
    memmove(out, text, length);
    out[length] = '\0';
}

bool text_equal(const char *a, const char *b) {
    if (!a || !b)
        return false;

    return strcmp(a, b) == 0;
}

bool text_starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *text_after_byte_order_mark(const char *text) {
    if (text_starts(text, BYTE_ORDER_MARK))
        return text + strlen(BYTE_ORDER_MARK);

    return text;
}

const char *text_after_line_end(const char *text) {
    if (*text == '\r')
        text++;
    if (*text == '\n')
        text++;

    return text;
}

bool text_digits(const char *text, size_t length, int64_t *number) {
    int64_t value = 0;
    for (size_t i = 0; i < length; i++) {
        int digit = text[i] - '0';
        if (digit < 0 || digit > 9)
            return false;
        if (value > (INT64_MAX - digit) / 10)
            return false;

        value = value * 10 + digit;
    }

    *number = value;
    return length > 0;
}

bool text_number(const char *text, int64_t *number) {
    return text_digits(text, strlen(text), number);
}

bool text_integer(const char *text, int64_t *number) {
    bool negative = *text == '-';
    if (negative)
        text++;

    size_t length = strcspn(text, ".");
    const char *fraction = text + length;
    if (*fraction && !text_equal(fraction, ".0"))
        return false;

    if (!text_digits(text, length, number))
        return false;
    if (negative)
        *number = -*number;

    return true;
}

int64_t largest_of_width(int digits) {
    int64_t largest = 0;
    for (int i = 0; i < digits; i++)
        largest = largest * 10 + 9;

    return largest;
}

char *text_put_digits(char *out, int number, int length) {
    for (int i = length - 1; i >= 0; i--) {
        out[i] = (char)('0' + number % 10);
        number /= 10;
    }

    return out + length;
}

counted_noun text_counted(int64_t count, const char *noun) {
    counted_noun counted;
    snprintf(counted.text, sizeof counted.text, "%jd %s%s", count, noun, count == 1 ? "" : "s");
    return counted;
}

static bool day_exists(const date *day) {
    struct tm parts = {.tm_year = day->year - 1900, .tm_mon = day->month - 1, .tm_mday = day->day};
    timegm(&parts); /* moves a day that does not exist into another month */

    return parts.tm_mon == day->month - 1 && parts.tm_mday == day->day;
}

bool text_date(const char *text, date *day) {
    if (strlen(text) != 10 || text[4] != '-' || text[7] != '-')
        return false;

    int64_t year, month, number;
    if (!text_digits(text, 4, &year))
        return false;
    if (!text_digits(text + 5, 2, &month))
        return false;
    if (!text_digits(text + 8, 2, &number))
        return false;

    *day = (date){(int)year, (int)month, (int)number};
    return year >= 1970 && day_exists(day);
}

void text_time(char out[TIME_SIZE], int64_t unix_ms) {
    time_t seconds = (time_t)(unix_ms / 1000);
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);

    size_t length = strftime(out, TIME_SIZE, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(out + length, TIME_SIZE - length, ".%03dZ", (int)(unix_ms % 1000));
}

const char *get_text(const json_t *object, const char *name, const char *absent) {
    const char *text = json_string_value(json_object_get(object, name));
    if (!text)
        return absent;

    return text;
}

int64_t get_number(const json_t *object, const char *name, int64_t absent) {
    const json_t *number = json_object_get(object, name);
    if (!json_is_integer(number))
        return absent;

    return json_integer_value(number);
}

bool get_flag(const json_t *object, const char *name) {
    const json_t *flag = json_object_get(object, name);
    return json_is_true(flag);
}
