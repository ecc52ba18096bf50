/* The dates of an ordered type's documents, as pk_latest and the ledger have them. A void number
 * has no document. A counter is named by its store_key. */
#pragma once

#include "daemon/store/store.h"

typedef struct {
    const char *counter;
    int day;
} latest_day;

int dates_stored_latest(store *store, const char *counter); /* or NO_DAY */

/* From the ledger: for each of a type's counters that has documents, or for one counter. */
size_t dates_latest_of_type(store *store, name type, const char *zone, latest_day **days);
int dates_latest_of_counter(store *store, const char *counter, const char *zone); /* or NO_DAY */

/* The last day that any of a gapless counter's `numbers` can have been printed with: DAY_LAST
 * unless the ledger has a date for each, and NO_DAY if all were skipped. */
int dates_last_printed(store *store, const char *counter, int64_t numbers);

/* Quick where the answer is yes, as it is after most voids. */
bool dates_has_document_from(store *store, const char *counter, int day);

/* The dates of the nearest documents below `first` and above `last`, or NO_DAY. */
int dates_day_below(store *store, const char *counter, int64_t first, const char *zone);
int dates_day_above(store *store, const char *counter, int64_t last, const char *zone);
