/* A change to what a type, or one series of it, issues by. What it gives up joins its history, and
 * the new must be unable to print anything of that. */
#pragma once

#include "daemon/admin/series/series.h"

typedef struct {
    const series *old;
    const series *new;
    bool is_of_type;
    json_t *earlier; /* the history, which is added to */

    /* What has been issued. The rows are locked, and are needed only if reservations are affected.
     */
    const seed_row *rows;
    size_t row_count;
    bool has_ranges;
    bool scopes_passed_ranges; /* of a type: serial_change_passed_ranges, for any of its scopes */

    json_t *spans; /* by numbering; a cache that many changes can share */
} serial_change;

bool serial_change_affects_reservations(const serial_change *change);
bool serial_change_check(task *task, serial_change *change);

/* For a scope's first record: the type's earlier numberings that the scope may have used. */
void serial_change_inherit(const task *task, serial_change *change);

/* Whether a counter has reached a granted range, while `ranges` was off. */
bool serial_change_passed_ranges(const serial_change *change);

bool serial_change_brings_order(const serial_change *change);

/* define_series.c */

/* The request's fields laid over `base` and `dated`, which are of a type or of a series. */
bool serial_change_merge(task *task, const series *old, json_t *base, json_t *dated);

json_t *define_series(task *task, const series *old);

/* Checks a change of the type against each series that has a record, and notes their histories. The
 * rows of those series leave the change, since they are none of the type's own past. */
bool define_every_series(task *task, serial_change *of_type);
