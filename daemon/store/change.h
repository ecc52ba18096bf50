/* Administrative changes. Each takes the next revision of the store, which locks out other changes
 * and the creation of counters until it commits. Daemons follow the revisions. */
#pragma once

#include "daemon/store/definition.h"
#include "daemon/store/store.h"

/* Begins a transaction and returns its revision. */
int64_t change_begin(db *sql);

/* Begins a transaction that no change can overlap. */
void change_hold_off(db *sql);

json_t *change_read_definition(db *sql, definition_kind kind, const char *key); /* or NULL */
void change_write_definition(db *sql, int64_t revision, definition_kind kind, const char *key,
                             const json_t *body);

typedef struct {
    int64_t revision;
    bool whole;          /* every definition, in place of those held */
    json_t *definitions; /* of {kind, key, body, revision} */
} feed;

/* What changed after revision `known`. A store that is behind it gives everything. */
void feed_read(db *sql, int64_t known, feed *changes);
