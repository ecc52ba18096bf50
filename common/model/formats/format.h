/* Serial templates such as INV-{scope}-{yyyy}-{seq:6}. */
#pragma once

#include "common/model/formats/calendar.h"
#include "common/model/printing/shape.h"

enum { FORMAT_LENGTH = 100, FORMAT_PARTS = 24, SCOPE_CHARACTERS = 64 };

typedef enum { PART_TEXT, PART_DATE, PART_SCOPE, PART_SEQ, PART_CHECK, PART_RF } part_kind;

/* A token that prints the last `length` digits of a date's field, or a month's name. */
typedef struct {
    const char *text;
    date_field field;
    uint8_t length;
    char lowest, highest; /* of its first character, in lower case */
} date_token;

extern const date_token date_tokens[];
extern const char month_names[12][4];

typedef struct {
    uint8_t kind;
    uint8_t at;     /* text's place in the template, or a date's in date_tokens */
    uint8_t length; /* the least that it prints; 0 for {scope} and {seq} */
    uint8_t extra;  /* how many more digits the year of an era may have */
    int16_t offset; /* what an era adds to the year */
} format_part;

/* The empty template is a plain number of any length. */
typedef struct {
    char text[FORMAT_LENGTH + 1];
    format_part parts[FORMAT_PARTS];
    int count;
    int width, base;       /* of {seq:N:BASE}; 0 where it gives none */
    bool grows;            /* the number takes more digits when it needs them: {seq} and {seq:N+} */
    bool check;            /* it has one, of any kind */
    check_kind left_check; /* the one that covers the digits to its left */
    int year_extra;        /* the `extra` of the one year that has any */
    unsigned uses;         /* a bit for each part_kind */
    unsigned fields;       /* a bit for each date_field that it prints */
    bool whole_year;       /* some year has all of its digits */
} format;

bool format_parse(const char *text, format *parsed, fault *why);

bool format_is_plain(const format *form);
bool format_is_dated(const format *form);
bool format_is_scoped(const format *form);
int format_radix(const format *form); /* 10, 26, 32 or 36 */
int64_t format_ceiling(const format *form);
size_t format_fixed_length(const format *form); /* the sum of its parts' `length` */

/* format_print.c */

bool format_is_month_name(const format_part *part);
bool format_is_whole_year(const format_part *part);

/* The days that it can print: an era has no year before 1, and none with too many digits. */
day_span format_days(const format *form);

/* The number that a date's part stands for, and its text. The second returns the new end. */
int format_date_number(const format_part *part, const day_facts *day);
char *format_put_date(char *out, const format_part *part, const day_facts *day);

/* With a scope of so many bytes. */
size_t format_longest_value(const format *form, size_t scope_size);

/* Leaves the shape unscrambled. */
bool format_shape(const format *form, const day_facts *day, const char *scope, shape *out,
                  fault *why);

/* format_overlap.c */

/* Whether a value shows where its scope begins and ends. */
bool format_keeps_scope_apart(const format *form);

/* Whether a value of a known scope splits into its era's year and its number in one way only. */
bool format_keeps_year_apart(const format *form);

/* Whether the two print any value that they share from the same date, scope and number. */
bool format_reads_alike(const format *a, const format *b);

/* Whether both templates could print one value. If `earlier` is plain, `plain_digits` is the most
 * digits that its numbers reached. */
bool format_overlaps(const format *earlier, int plain_digits, const format *later);
