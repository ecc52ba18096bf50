/* Whether a code may take children, for a batch of reservations and for tasks; and recording the
 * codes that a batch issues. */
#pragma once

#include "daemon/store/reserve/reservation.h"
#include "daemon/store/trees/register.h"

/* From the records of the top, each ancestor, and the parent itself; any may be NULL. */
bool ancestors_allow(const code_tree *tree, const grade_code *parent,
                     const code_record *const *line, fault *why);

/* What a batch finds out about one reservation's parent. */
typedef struct {
    const code_tree *tree; /* NULL if its rule asks nothing of a parent */
    grade_code parent;
    bool held;     /* someone is changing it or an ancestor */
    fault *barred; /* why it takes no children, or NULL */
} ancestors;

typedef struct {
    ancestors *of; /* for each of the part's reservations */
    const db_rows *locked;
    const db_rows *seen;
} ancestor_reading;

ancestor_reading ancestors_begin(store *store, const batch_part *part);
void ancestors_ask(store *store, const batch_part *part, ancestor_reading *reading); /* queued */
void ancestors_take(store *store, batch_part *part, ancestor_reading *reading);

/* In place of those two, for an optimistic batch: queues a check that every ancestor is there
 * and not retired. */
void ancestors_require(store *store, const batch_part *part, const ancestor_reading *reading);

/* Queued. */
void ancestors_record(store *store, const batch_part *part, const ancestor_reading *reading);
