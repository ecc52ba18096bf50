/* Serial templates such as INV-{scope}-{yyyy}-{seq:6}. */
#pragma once

#include "common/model/printing/shape.h"
#include "common/model/serial/calendar.h"

enum { FORMAT_LENGTH = 100, FORMAT_PARTS = 24, SCOPE_CHARACTERS = 64 };

typedef enum { PART_TEXT, PART_DATE, PART_SCOPE, PART_SEQ, PART_CHECK } part_kind;

/* A token that prints the last `length` digits of a date's field. */
typedef struct {
    const char *text;
    date_field field;
    uint8_t length;
    char lowest, highest; /* of its first digit */
} date_token;

extern const date_token date_tokens[];

typedef struct {
    uint8_t kind;
    uint8_t at;     /* text's place in the template, or a date's in date_tokens */
    uint8_t length; /* as printed; 0 for {scope} and {seq}, which vary */
} format_part;

/* The empty template is a plain number of any length. */
typedef struct {
    char text[FORMAT_LENGTH + 1];
    format_part parts[FORMAT_PARTS];
    int count;
    int width, base; /* of {seq:N:BASE}; 0 where it gives none */
    check_kind check;
    unsigned uses;   /* a bit for each part_kind */
    unsigned fields; /* a bit for each date_field that it prints */
    bool whole_year; /* some year has all four digits */
} format;

bool format_parse(const char *text, format *parsed, fault *why);

bool format_is_plain(const format *form);
bool format_is_dated(const format *form);
bool format_is_scoped(const format *form);
int format_radix(const format *form); /* 10, 32 or 36 */
int64_t format_ceiling(const format *form);
size_t format_fixed_length(const format *form);

/* The number that a date's token prints. */
int format_date_number(const date_token *token, const day_facts *day);

/* Leaves the shape unscrambled. */
bool format_shape(const format *form, const day_facts *day, const char *scope, shape *out,
                  fault *why);

/* format_overlap.c */

/* Whether a value splits into its scope and its number in one way only. */
bool format_keeps_scope_apart(const format *form);

/* Whether the two print any value that they share from the same date, scope and number. */
bool format_reads_alike(const format *a, const format *b);

/* Whether both templates could print one value. If `earlier` is plain, `plain_digits` is the most
 * digits that its numbers reached. */
bool format_overlaps(const format *earlier, int plain_digits, const format *later);
