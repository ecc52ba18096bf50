/* The rules of one series after another, for work that goes through many scopes' counters. */
#pragma once

#include "daemon/store/definitions.h"

#include "common/model/serial/history.h"

/* It starts zeroed. */
typedef struct {
    json_t *of_type;
    json_t *of_series;
    bool is_sound;
    timeline line;
    numbering *numberings; /* as history_numberings gives them */
    size_t numbering_count;
    json_t *spans; /* by rulebook_calendar; they are slow to work out, and few */
} rulebook;

/* Turns to a series, at no cost if its definitions are like the last one's. Either may be NULL.
 * False if they are damaged. */
bool rulebook_read(rulebook *rules, const json_t *of_type, const json_t *of_series, fault *why);
void rulebook_free(rulebook *rules);

/* The last day on which the series could count in the period. False for a range, which has none,
 * and for a period that neither the series nor its type has had. */
bool rulebook_period_end(rulebook *rules, const char *period, int *last);

/* Whether the period's counter may be gone, where days before `pruned` have been pruned. */
bool rulebook_may_be_pruned(rulebook *rules, const char *period, int pruned);

/* Such a period, to which the `new` stages would give more days, from `open_from` on; or NULL. Its
 * numbers would start again. The name is a key in `spans`. */
const char *rulebook_revived_period(rulebook *rules, const timeline *new, int pruned,
                                    int open_from);

/* A name that numberings share if their periods are the same. */
enum { CALENDAR_NAME_SIZE = 48 };
void rulebook_calendar(const numbering *scheme, char name[CALENDAR_NAME_SIZE]);

/* The days of each of its periods, which `cache` keeps. */
const json_t *rulebook_spans(json_t *cache, const numbering *scheme);

/* The own records that a type's counters have, and that of one among them, or NULL. A counter is
 * named by its store_key. */
json_t *series_records_read(store *store, name type, const char *const *counters, size_t count);
const json_t *series_records_find(const json_t *records, name type, const char *counter);
