/* pk_rewound: counters found below what a daemon had reserved. No daemon reserves from them. */
#pragma once

#include "daemon/store/records/rows.h"

/* On locked rows: if the counter is behind its high-water mark, queues its flag for the caller to
 * commit, and returns true. */
bool rewinds_flag(store *store, row_set *set);

/* Whether it is flagged, or behind. Its rows need not be locked. */
bool rewinds_is_rewound(const row_set *set);
void rewinds_explain(const row_set *set, fault *why);

/* The keys, beginning with `prefix`, of the rows of pk_seed that are flagged or that this daemon
 * remembers. */
json_t *rewinds_known_rows(store *store, const char *prefix);

/* Checks every counter that this daemon remembers against the store, flagging the rewound. Each is
 * first brought under its names, which a migration or another store may have changed. Stops early
 * once `abandoned`, which may be NULL, is set. */
void rewinds_check_all(store *store, const atomic_bool *abandoned);

typedef struct {
    const char *id;
    int64_t reached;
} rewound_counter;

/* All of them, locked, in order of their ids. */
size_t rewinds_lock(store *store, rewound_counter **counters);
void rewinds_clear(store *store, const rewound_counter *counters, size_t count);
