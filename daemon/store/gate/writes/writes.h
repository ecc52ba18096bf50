/* The SQL that moves a counter or records a value. It checks nothing, so only the gate and the
 * batches, which make the gate's checks, may call it: `make lint` fails on any other writer.
 * Unless it returns something, a write is queued. */
#pragma once

#include "daemon/store/ledger/dates.h"
#include "daemon/store/ledger/ledger.h"
#include "daemon/store/ledger/voids.h"
#include "daemon/store/records/seeds.h"
#include "daemon/store/records/tables.h"
#include "daemon/store/trees/register.h"

/* counters.c */

/* Takes each `moving` set, whose rows are locked, to its `target`. No lock holds a row that is
 * missing, so one that someone else has made meanwhile is a DB_RACE. */
void write_counters(store *store, row_set **sets, size_t count);

/* One step of `distance` for the rows of pk_seed that are `which`, in SQL. It is a DB_RACE unless
 * they are `count`, and the condition then holds. It fails rather than wait for a lock, and so
 * needs `facts.at_once`. */
void write_step_unread(store *store, const char *which, int64_t distance, size_t count,
                       const char *condition);

/* Moves every row of the kind's table, as far as its column allows. Returns how many. */
int64_t write_step_all(store *store, definition_kind kind, int64_t distance);

void write_versions(store *store, definition_kind kind, name type, unsigned which);
void write_deletions(store *store, const seed_row *rows, size_t count);

/* records.c */

void write_entries(store *store, ledger_entry *const *entries, size_t count); /* or a DB_RACE */
void write_earlier_entries(store *store, ledger_entry *const *entries, size_t count);
void write_expiry(store *store, int64_t now_ms);
void write_entry_deletions(store *store, const ledger_entry *const *entries, size_t count);

/* Numbers that are void already keep their reasons. Returns how many were not. */
int64_t write_voids(store *store, const number_run *run, const char *reason, const char *who,
                    int64_t now_ms);
int64_t write_unvoids(store *store, const number_run *run); /* returns how many were void */

int64_t write_claims(store *store, const code_tree *tree, json_t *codes);
void write_lost_claims(store *store, note_kind kind, const json_t *notes); /* those that are */

void write_latest_days(store *store, const latest_day *days, size_t count);
void write_no_latest_day(store *store, const char *counter);

void write_rows(store *store, const table *table, const json_t *rows);
void write_rows_over(store *store, const table *table, const json_t *rows);
bool write_rows_if_new(store *store, const table *table, const json_t *rows); /* all, or none */

/* codes.c */

void write_codes(store *store, db_writing how, const tree_record *codes, size_t count);
bool write_codes_if_new(store *store, const tree_record *codes, size_t count); /* all, or none */
void write_floors(store *store, const reuse_floor *floors, size_t count); /* never lowers one */
void write_retirement(store *store, const code_tree *tree, const grade_code *top, bool retired);
void write_copy_source(store *store, const code_tree *tree, const char *source);

/* erasure.c */

void write_erasure(store *store, const holding *held);

/* An entry as tenants_log_page gives it, with other states. */
void write_log_states(store *store, const json_t *entry);
