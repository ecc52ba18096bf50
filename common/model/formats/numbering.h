/* All of a serial type that decides which counter a document takes, and how its number is printed.
 *
 * No value is printed twice because a value tells its counter and its number: the printed date
 * settles the period, the scope is printed or is a space of its own, and the number prints in one
 * way. numbering_is_safe checks the first two. */
#pragma once

#include "common/model/formats/format.h"

enum { PERIOD_SIZE = 48 };

typedef enum {
    RESET_AUTO,
    RESET_NEVER,
    RESET_YEAR,
    RESET_FISCAL_YEAR,
    RESET_QUARTER,
    RESET_MONTH,
    RESET_WEEK,
    RESET_DAY,
    RESET_KINDS
} reset_kind;

typedef struct {
    format form;
    reset_kind reset;
    date fiscal_start;
    bool per_scope; /* each scope is a space of its own */
    bool scrambled;
    unsigned period_fields; /* a bit for each date_field in a period's name */
} numbering;

/* Reads `format`, `reset`, `fiscal_start`, `unique` and `scramble`. */
bool numbering_from_json(const json_t *object, numbering *parsed, fault *why);

/* Those of the last four that are not default. */
json_t *numbering_settings(const numbering *scheme);

/* As one line of text, which is just the format if the rest is default. */
void numbering_add_name(buffer *out, const numbering *scheme);
bool numbering_from_name(const char *name, numbering *parsed, fault *why);

bool numbering_is_scoped(const numbering *scheme);
bool numbering_is_split(const numbering *scheme);   /* counts in rows named TYPE#..., not in TYPE */
bool numbering_names_year(const numbering *scheme); /* in its periods */

/* Whether its periods can be told apart only from 2000 to 2099. */
bool numbering_needs_one_century(const numbering *scheme);

void numbering_period(const numbering *scheme, const day_facts *day, char period[PERIOD_SIZE]);
bool numbering_shape(const numbering *scheme, const scramble_key *key, const day_facts *day,
                     const char *scope, shape *out, fault *why);

/* Widens `spans`, which maps a period's name in lower case to [first day, last day]. The days
 * run from 1970 to 2099. */
void numbering_add_spans(const numbering *scheme, json_t *spans);

/* numbering_safety.c */

/* Fails, saying how, if it could print one value twice in a space. The first call for some date
 * tokens and a reset takes a few milliseconds, and later ones a microsecond. For any thread. */
bool numbering_is_safe(const numbering *scheme, fault *why);

/* numbering_clash.c */

/* Whether `later` could print again what `earlier` has; see format_overlaps for `plain_digits`. */
bool numbering_could_repeat(const numbering *earlier, int plain_digits, const numbering *later);

/* A numbering, on the documents of some days. */
typedef struct {
    const numbering *scheme;
    day_span days;
    int plain_digits;
    bool is_ranged; /* its numbers come from granted ranges, and not from its periods' counters */
} numbering_use;

/* Whether the two, each of them safe, could print one value from different counters or numbers. It
 * is exact for formats that read alike, unless both spans are ALL_DAYS, and otherwise errs towards
 * yes. `example` then gets a value of both, or failing that one of `later`. For any thread. */
bool numbering_uses_clash(numbering_use earlier, numbering_use later,
                          char example[PKSEED_VALUE_SIZE]);

/* numbering_read.c */

typedef struct {
    char period[PERIOD_SIZE], scope[PKSEED_VALUE_SIZE];
    int64_t number;
    int day; /* one that prints this date, or NO_DAY */
    shape printed;
} value_reading;

/* Splits a printed value; false if it cannot have been printed. `scope` is NULL if it is not known.
 */
bool numbering_read(const numbering *scheme, const scramble_key *key, const char *value,
                    const char *scope, value_reading *reading);
