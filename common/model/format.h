/* Serial templates such as INV-{scope}-{yyyy}-{seq:6}.
 *
 * Every part but the one {scope} has a fixed length, so a printed value splits into its parts in
 * one way only. That is why two counters of one template never print the same value. */
#pragma once

#include "common/base/text.h"
#include "common/model/shape.h"

enum { FORMAT_LENGTH = 100, FORMAT_PARTS = 24, PERIOD_SIZE = 16, SCOPE_CHARACTERS = 64 };

typedef enum { PART_TEXT, PART_YYYY, PART_YY, PART_MM, PART_DD, PART_SCOPE, PART_SEQ } part_kind;

typedef struct {
    uint8_t kind, at, length; /* `length` is the printed length; `at` places text in the template */
} format_part;

/* The empty template is a plain number of any length. */
typedef struct {
    char text[FORMAT_LENGTH + 1];
    format_part parts[FORMAT_PARTS];
    int count;
    int width;     /* of {seq:N} */
    unsigned uses; /* a bit for each part_kind */
} format;

bool format_parse(const char *text, format *parsed, fault *why);
bool format_is_plain(const format *form);
bool format_is_dated(const format *form);
bool format_is_scoped(const format *form);
bool format_is_split(const format *form); /* counts in rows named TYPE#..., not in the row TYPE */
int64_t format_ceiling(const format *form);

/* The date fields that the template prints, joined by '-'. */
void format_period(const format *form, date day, char period[PERIOD_SIZE]);
bool format_shape(const format *form, date day, const char *scope, shape *out, fault *why);

typedef struct {
    char period[PERIOD_SIZE], scope[PKSEED_VALUE_SIZE];
    int64_t number;
    shape printed;
} format_reading;

/* Splits a printed value; false if the template cannot have printed it. */
bool format_read(const format *form, const char *value, format_reading *reading);

/* Whether one value could come from both templates by way of different counters or numbers.
 * If `earlier` is plain, `plain_digits` is the most digits that its numbers reached. */
bool format_overlaps(const format *earlier, int plain_digits, const format *later);
