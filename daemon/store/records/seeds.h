/* pk_seed as a whole, and all the rows of one type. */
#pragma once

#include "daemon/store/records/rows.h"

#include "common/protocol/arguments.h"

typedef struct {
    const char *name;
    int64_t value;
} seed_row;

bool seeds_any(store *store);

/* Which of a type's rows: the one with its name, those that go on after the kind's separator. */
enum { SEEDS_OWN = 1, SEEDS_PARTS = 2 };

void seeds_add_condition(const store *store, buffer *out, definition_kind kind, name type,
                         unsigned which); /* as SQL */

/* At most `most` of them, or all if that is 0. */
size_t seeds_of_type(store *store, definition_kind kind, name type, unsigned which, int64_t most,
                     seed_row **rows);

/* A code type's counters, under its own spelling, however another writer has spelled them. */
size_t seeds_of_rule(store *store, name type, seed_row **rows);

/* Moves the rows that a serial type has used to the front, and returns how many. The others are
 * empty, or are of a code type that is named like one of its scopes. */
size_t seeds_keep_used_serials(store *store, seed_row *rows, size_t count);

/* A serial type's rows of one scope; with no scope, all. */
size_t seeds_of_scope(store *store, name type, name scope, seed_row **rows);

/* Waits for whatever is being reserved for a serial type, or for one scope of it. */
void seeds_lock(store *store, name type, name scope);

/* Likewise for one scope, under every type. */
void seeds_lock_tenant(store *store, name scope);

/* The next of a serial type's rows that begin TYPE#START. `after` begins empty, and is moved on. */
size_t seeds_page(store *store, name type, const char *start, char after[NAME_SIZE], int64_t most,
                  seed_row **rows);

/* `page->sort` is NULL or a column's name. The keys of `hidden` are groups to leave out. */
json_t *seeds_list(store *store, const list_arguments *page, json_t *hidden);

/* The statement that widens an adopted table, and the collation that it then has if that equates
 * more than letter case. Running it is false if the account may not. */
void seeds_add_widening(const store *store, buffer *statement, buffer *collation);
bool seeds_widen(store *store, const char *statement);

/* Another service's counters: each one's name and its `max_id`. `table` is [DATABASE.]TABLE. */
bool seeds_read_foreign(store *store, const char *table, const char *name_column, seed_row **rows,
                        size_t *count, fault *why);

/* A row of that Tinyid table which steps by more than one, or NULL. */
const char *seeds_find_stride(store *store, const char *table);
