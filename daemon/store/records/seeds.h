/* pk_seed as a whole, and all the rows of one type. */
#pragma once

#include "daemon/store/records/rows.h"

#include "common/protocol/arguments.h"

typedef struct {
    const char *name;
    int64_t value;
} seed_row;

/* Which of a type's rows: the one with its name, those that go on after the kind's separator. */
enum { SEEDS_OWN = 1, SEEDS_PARTS = 2 };

/* At most `most` of them, or all if that is 0. */
size_t seeds_of_type(store *store, definition_kind kind, const char *type, unsigned which,
                     int64_t most, seed_row **rows);

/* A code type's counters, however it is spelled in them, without those of a type TYPE-MORE. */
size_t seeds_of_rule(store *store, const char *type, seed_row **rows);

/* Locks the rows and steps their versions. A reservation that comes after must then see the new
 * definition, and nothing that was cached before can be handed back. */
void seeds_touch(store *store, definition_kind kind, const char *type, unsigned which);

/* Waits for whatever is being reserved for a serial type, or for one scope of it. */
void seeds_lock(store *store, const char *type, const char *scope);

/* The next of a serial type's rows that begin TYPE#START. `after` begins empty, and is moved on. */
size_t seeds_page(store *store, const char *type, const char *start, char after[NAME_SIZE],
                  int64_t most, seed_row **rows);

/* Queued. They no longer count against max_counters. */
void seeds_delete(store *store, const seed_row *rows, size_t count);

/* `page->sort` is NULL or a column's name. The keys of `hidden` are groups to leave out. */
json_t *seeds_list(store *store, const list_arguments *page, json_t *hidden);

/* The statement that widens an adopted table. Running it is false if the account may not. */
void seeds_add_widening(const table_facts *facts, buffer *out);
bool seeds_widen(store *store, const char *statement);

/* Another service's counters: each one's name and its `max_id`. `table` is [DATABASE.]TABLE. */
bool seeds_read_foreign(store *store, const char *table, const char *name_column, seed_row **rows,
                        size_t *count, fault *why);

/* A row of that Tinyid table which steps by more than one, or NULL. */
const char *seeds_find_stride(store *store, const char *table);
