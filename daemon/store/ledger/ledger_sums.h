/* Adding gapless counters' numbers up, from pk_ledger and pk_void. */
#pragma once

#include "daemon/store/ledger/ledger.h"

typedef struct {
    /* Numbers, each counted once. */
    int64_t issued;
    int64_t voided;
    int64_t earlier;
    int64_t skipped;
    int64_t missing;
    int64_t doubled; /* entries that share a number with one before them */
    int64_t first_doubled;
    int64_t lowest;  /* of those counted, but for the earlier; 0 if there is none */
    int64_t highest; /* likewise */
} ledger_sums;

void ledger_sums_add(ledger_sums *to, const ledger_sums *more);

typedef struct {
    const char *counter; /* its store_key */
    int64_t last;        /* its value */
    int64_t floor;       /* its first number, or 0 to go by the `start` of all */

    ledger_sums sums;
    int64_t last_earlier;
    int last_day; /* of its last dated number, or 0; known only with a window */
} counter_sums;

/* Only documents dated within it are counted. A number with no date, such as a missing one, counts
 * if the dated ones on either side of it leave room for that. */
typedef struct {
    int from;
    int to;
    const char *zone; /* for entries that do not have their day */
} day_window;

/* The numbers from `start` on. `window` may be NULL. */
void ledger_sums_take(store *store, counter_sums *counters, size_t count, int64_t start,
                      const day_window *window);
