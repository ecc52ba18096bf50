/* Names, numbers and dates as users write them. */
#pragma once

#include "common/base/buffer.h"

#include <jansson.h>
#include <sys/param.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    NAME_CHARACTERS = 191, /* the width of pk_seed.type */
    NAME_SIZE = 4 * NAME_CHARACTERS + 1,
    DIGITS_MAX = 18, /* every number this long fits in 63 bits */
};

typedef struct {
    int year, month, day;
} date;

size_t text_characters(const char *text);
bool text_is_control(uint32_t character);
bool text_has_control(const char *text);

/* Cuts spaces from both ends, in place. */
char *text_trim(char *text);

/* Copies with ASCII letters in lower case. */
void text_fold(char *out, size_t size, const char *text);
void text_copy(char *out, size_t size, const char *text);
bool text_equal(const char *a, const char *b);
bool text_starts(const char *text, const char *prefix);

/* Each returns the text itself if it does not start with one. A line ends in LF, CR or both. */
const char *text_after_byte_order_mark(const char *text);
const char *text_after_line_end(const char *text);

/* Digits alone, at most INT64_MAX. */
bool text_digits(const char *text, size_t length, int64_t *number);
bool text_number(const char *text, int64_t *number);

/* As a database prints one: it may have a minus sign, and end in ".0". */
bool text_integer(const char *text, int64_t *number);
int64_t largest_of_width(int digits);

/* Writes the number's last `length` digits, and returns their end. */
char *text_put_digits(char *out, int number, int length);

/* "1 code" or "2 codes", for a noun that takes an s. A returned one's `text` lasts until the end of
 * the statement. */
typedef struct {
    char text[64];
} counted_noun;
counted_noun text_counted(int64_t count, const char *noun);

/* YYYY-MM-DD, a real day from 1970 on. */
bool text_date(const char *text, date *day);

enum { TIME_SIZE = 40 };
void text_time(char out[TIME_SIZE], int64_t unix_ms); /* ISO 8601, UTC */

/* Adds text with control characters and invalid UTF-8 spelled out, so it cannot steer a terminal
 * or break a line. */
void text_add_visible(buffer *out, const char *text);

/* A JSON string whatever the bytes are: invalid UTF-8 is spelled out. NULL gives null. */
json_t *text_json(const char *text);

/* Fields of a JSON object, with a default for what is absent. */
const char *get_text(const json_t *object, const char *name, const char *absent);
int64_t get_number(const json_t *object, const char *name, int64_t absent);
bool get_flag(const json_t *object, const char *name);
