/* The names of a batch's counters. The engine has looked them up without a lock, so they are
 * resolved again before a row is made under them, and recorded in the same commit. */
#pragma once

#include "daemon/store/names/names.h"
#include "daemon/store/reserve/reservation.h"

typedef struct {
    name_question *questions;
    size_t *first; /* where each reservation's questions begin, and where the last one's end */
} batch_names;

bool batch_names_need_check(const reservation *item); /* even if it has a row */

/* Once the rows have been read. Without the lock on creation, only those that have a row are asked
 * about, so that daemons which meet the same tenants do not queue for it. */
batch_names batch_names_resolve(store *store, const batch_part *part, bool has_lock);

/* If its names are not the ones that it goes by, settles its outcome and returns false. */
bool batch_names_confirm(const batch_names *names, const batch_part *part, size_t place);

/* Queued: the names of those that move, or that are flagged as rewound. */
void batch_names_record(store *store, const batch_names *names, const batch_part *part);

/* For a batch that has found rows under other spellings than it asked for. If that is because some
 * of its names are another's by now, all of it goes back to be worked out again. Halving it down to
 * each of those would keep the lock on creation from every other daemon for as long. */
bool batch_names_turn_back(store *store, const batch_part *part);

/* Whether its names need no lock, since they have been recorded. */
bool batch_names_are_settled(const batch_names *names, size_t place);
