/* The last step of a recovery: the counters that the daemons have flagged are raised past the
 * furthest that any had reserved, and the freeze ends. */
#pragma once

#include "daemon/admin/task.h"
#include "daemon/store/recovery/rewinds.h"

typedef struct {
    rewound_counter *flagged;
    size_t count;
    int64_t margin;
    bool covers_all; /* the margin is for every counter, and not just the flagged ones */
    json_t *rows;    /* the first of them, for the reply */
    int64_t held;    /* gapless counters that have lost ledger rows */
} recovery;

/* Begins the transaction, and locks the freeze and the flags. */
bool recovery_begin(task *task, recovery *self);

/* Commits too, unless it is a dry run or there is nothing to do. */
bool recovery_carry_out(task *task, recovery *self);
