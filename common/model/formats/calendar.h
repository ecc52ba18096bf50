/* Days, the calendars that they fall in, and which day it is in an IANA time zone. */
#pragma once

#include "common/base/text.h"

#define DAY_MS INT64_C(86400000)

enum { NO_DAY = -1, DAY_SIZE = 12 };
enum { DAY_2000 = 10957, DAY_2100 = 47482, DAY_LAST = 2932896 };

typedef struct {
    int first;
    int last;
} day_span;

#define ALL_DAYS ((day_span){0, DAY_LAST})
#define NO_DAYS ((day_span){DAY_LAST, -1})

bool span_is_empty(day_span days);
bool span_is_all(day_span days);
bool span_holds(day_span days, int day);
day_span span_shared(day_span a, day_span b);
day_span span_around(day_span a, day_span b); /* the shortest that holds both */

/* Days since 1970-01-01, and back. */
int calendar_number(date day);
date calendar_date(int number);
void calendar_print(int number, char text[DAY_SIZE]);
json_t *calendar_json(int number); /* NULL for NO_DAY */

/* In the order in which a period's name has them. */
typedef enum {
    DATE_YEAR,
    DATE_FISCAL_START,
    DATE_WEEK_YEAR,
    DATE_QUARTER,
    DATE_MONTH,
    DATE_WEEK,
    DATE_DAY,
    DATE_ORDINAL,
    DATE_FISCAL_END,
    DATE_FIELDS
} date_field;

typedef struct {
    int number;
    int of[DATE_FIELDS];
} day_facts;

/* The year of `fiscal_start` is not read. Weeks are ISO 8601's. */
day_facts calendar_facts(int number, date fiscal_start);

/* From the system's tzdata, which is read on a zone's first use. False if there is no such zone. */
bool calendar_day(const char *zone, int64_t wall_ms, int *day);

/* The same where the day begins so many minutes after midnight, by the zone's clock. */
bool calendar_business_day(const char *zone, int starts_minute, int64_t wall_ms, int *day);

/* A day, or an RFC 3339 time, which is read in the zone. `*unix_ms` is -1 for a day. `name` is the
 * field that it came in. */
bool calendar_read(const char *name, const char *text, const char *zone, int *day, int64_t *unix_ms,
                   fault *why);
