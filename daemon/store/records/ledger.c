#include "daemon/store/records/ledger.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { QUERIES_AT_ONCE = 200 };

void ledger_space(definition_kind kind, name type, name scope, char space[COUNTER_ID_SIZE]) {
    char *rest = stpcpy(space, kind_names[kind]);
    rest = stpcpy(rest, "/");
    counter_scope_name(type.key, scope.key, rest);
}

void ledger_shape(const ledger_entry *entry, const scramble_key *key, shape *out) {
    out->style = entry->style;
    out->width = entry->width;
    text_copy(out->prefix, sizeof out->prefix, entry->prefix);
    text_copy(out->suffix, sizeof out->suffix, entry->suffix);

    if (!entry->style.scrambled)
        return;

    /* A type that has '#' in its name has no periods, and its counter is named as its space is. */
    const char *owner = strchr(entry->space, '/');
    bool is_whole_name = owner && text_equal(owner + 1, entry->counter);

    counter_parts parts;
    const char *period = "";
    if (!is_whole_name && counter_split(KIND_SERIAL, entry->counter, &parts))
        period = parts.name.period;

    out->scrambler = scrambler_for(key, period);
}

/* Slots are found by key; those of one key in several spaces are chained. */
typedef struct ledger_slot {
    UT_hash_handle hh;
    struct ledger_slot *same_key;
    const ledger_entry *entry;
} ledger_slot;

const ledger_entry *ledger_index_find(const ledger_index *index, const char *space,
                                      const char *key) {
    ledger_slot *slot;
    HASH_FIND_STR(index->slots, key, slot);

    for (; slot; slot = slot->same_key) {
        if (text_equal(slot->entry->space, space))
            return slot->entry;
    }
    return NULL;
}

void ledger_index_add(ledger_index *index, const ledger_entry *entry) {
    ledger_slot *slot = allocate(sizeof *slot);
    slot->entry = entry;

    ledger_slot *first;
    HASH_FIND_STR(index->slots, entry->key, first);
    if (first) {
        slot->same_key = first->same_key;
        first->same_key = slot;
    } else {
        HASH_ADD_KEYPTR(hh, index->slots, entry->key, strlen(entry->key), slot);
    }
}

static void free_chain(ledger_slot *slot) {
    while (slot) {
        ledger_slot *next = slot->same_key;
        free(slot);
        slot = next;
    }
}

void ledger_index_free(ledger_index *index) {
    ledger_slot *first = index->slots;
    HASH_CLEAR(hh, index->slots); /* which leaves the slots linked */

    while (first) {
        ledger_slot *next = first->hh.next;
        free_chain(first);
        first = next;
    }
}

static ledger_entry read_entry(const db_rows *rows, size_t i) {
    return (ledger_entry){.space = db_text(rows, i, 0),
                          .key = db_text(rows, i, 1),
                          .terms = db_text(rows, i, 2),
                          .counter = db_text(rows, i, 3),
                          .first = db_number(rows, i, 4),
                          .last = db_number(rows, i, 5),
                          .prefix = db_text(rows, i, 6),
                          .suffix = db_text(rows, i, 7),
                          .width = (int)MIN(db_number(rows, i, 8), WIDTH_MAX),
                          .issued_ms = db_number(rows, i, 9),
                          .expires_ms = db_number(rows, i, 10),
                          .day = (int)db_number_or(rows, i, 11, NO_DAY),
                          .style = shape_style_unpack(db_number(rows, i, 12)),
                          .voided = rows->columns > 13 && db_number(rows, i, 13)};
}

static ledger_entry *read_entries(store *store, const db_rows *rows) {
    ledger_entry *entries = store_allocate(store, rows->count * sizeof *entries);
    for (size_t i = 0; i < rows->count; i++)
        entries[i] = read_entry(rows, i);

    return entries;
}

static int by_space(const void *left, const void *right) {
    const ledger_entry *const *a = left;
    const ledger_entry *const *b = right;
    return strcmp((*a)->space, (*b)->space);
}

/* SQLite limits how deep an expression is, so a long list of alternatives is nested in halves. */
// NOLINTNEXTLINE(misc-no-recursion)
static void add_wanted(const db *db, buffer *out, ledger_entry *const *wanted, size_t count) {
    if (by_space(&wanted[0], &wanted[count - 1]) != 0) {
        buffer_add_text(out, "(");
        add_wanted(db, out, wanted, count / 2);
        buffer_add_text(out, " OR ");
        add_wanted(db, out, wanted + count / 2, count - count / 2);
        buffer_add_text(out, ")");
        return;
    }

    db_add(db, out, "(space = %s AND request_key IN (", wanted[0]->space);
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_add_text(out, ",");
        db_add(db, out, "%s", wanted[i]->key);
    }

    buffer_add_text(out, "))");
}

const db_rows *ledger_ask(store *store, ledger_entry *const *wanted, size_t count) {
    if (count == 0)
        return NULL;

    ledger_entry **sorted = store_allocate(store, count * sizeof(ledger_entry *));
    memcpy(sorted, wanted, count * sizeof(ledger_entry *));
    qsort(sorted, count, sizeof(ledger_entry *), by_space);

    SCOPED_BUFFER condition = {0};
    add_wanted(&store->db, &condition, sorted, count);
    return db_later(
        &store->db,
        "SELECT %-s, EXISTS (SELECT 1 FROM pk_void WHERE pk_void.counter = pk_ledger.counter"
        " AND number BETWEEN first_number AND last_number) FROM pk_ledger%-s WHERE %-s",
        LEDGER_COLUMNS, store->db.driver->by_primary_key, condition.data);
}

void ledger_take(store *store, const db_rows *asked, ledger_index *index) {
    if (!asked)
        return;

    const ledger_entry *entries = read_entries(store, asked);
    for (size_t i = 0; i < asked->count; i++)
        ledger_index_add(index, &entries[i]);
}

ledger_entry *ledger_earlier_entry(store *store, name type, const char *row, int64_t first,
                                   int64_t last, int64_t now_ms) {
    char space[COUNTER_ID_SIZE];
    ledger_space(KIND_SERIAL, type, (name){0}, space);

    SCOPED_BUFFER key = {0};
    const char *counter = store_kept_key(store, row);
    buffer_printf(&key, EARLIER_KEY "%s", counter);
    if (first > 1)
        buffer_printf(&key, EARLIER_KEY "%jd", first);

    ledger_entry *entry = store_allocate(store, sizeof *entry);
    *entry = (ledger_entry){.space = store_keep(store, space),
                            .key = store_keep(store, key.data),
                            .terms = "",
                            .counter = counter,
                            .first = first,
                            .last = last,
                            .prefix = "",
                            .suffix = "",
                            .width = 1,
                            .issued_ms = now_ms,
                            .day = NO_DAY};
    return entry;
}

/* Left alone, MariaDB may take the index on expires_ms, or read the whole counter and sort it. */
static const char *by_number(const store *store) {
    return store->db.driver->ledger_by_number;
}

const db_rows *ledger_ask_above(store *store, const char *columns, const char *counter,
                                int64_t after, int64_t most) {
    return db_later(&store->db,
                    "SELECT %-s FROM pk_ledger%-s WHERE counter = %s AND last_number > %jd"
                    " AND expires_ms IS NULL ORDER BY last_number LIMIT %jd",
                    columns, by_number(store), counter, after, most);
}

size_t ledger_read_above(store *store, const char *counter, int64_t after, int64_t most,
                         ledger_entry **entries) {
    const db_rows *rows = ledger_ask_above(store, LEDGER_COLUMNS, counter, after, most);
    db_send(&store->db);
    *entries = read_entries(store, rows);
    return rows->count;
}

void ledger_find_overlaps(store *store, ledger_entry *const *entries, size_t count,
                          const ledger_entry **found) {
    const db_rows **asked = store_allocate(store, count * sizeof(db_rows *));
    for (size_t i = 0; i < count; i++) {
        asked[i] =
            ledger_ask_above(store, LEDGER_COLUMNS, entries[i]->counter, entries[i]->first - 1, 1);
        if (i % QUERIES_AT_ONCE == QUERIES_AT_ONCE - 1 || i == count - 1)
            db_send(&store->db);
    }

    for (size_t i = 0; i < count; i++) {
        const ledger_entry *next = read_entries(store, asked[i]);
        found[i] = NULL;
        if (asked[i]->count > 0 && next->first <= entries[i]->last)
            found[i] = next;
    }
}

json_t *ledger_counters(store *store, const char *prefix) {
    SCOPED_BUFFER end = {0};
    buffer_printf(&end, "%s\x7f", prefix);
    const db_rows *rows =
        db_query(&store->db,
                 "SELECT DISTINCT counter FROM pk_ledger%-s WHERE counter >= %s AND counter < %s",
                 by_number(store), prefix, end.data);

    json_t *counters = json_array();
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(counters, text_json(db_text(rows, i, 0)));

    return counters;
}

int64_t ledger_last_number(store *store, const char *counter) {
    return db_value(&store->db,
                    "SELECT last_number FROM pk_ledger%-s WHERE counter = %s"
                    " AND expires_ms IS NULL ORDER BY last_number DESC LIMIT 1",
                    by_number(store), counter);
}

const ledger_entry *ledger_read_key(store *store, const char *space, const char *key) {
    ledger_entry *wanted = &(ledger_entry){.space = space, .key = key};
    const db_rows *rows = ledger_ask(store, &wanted, 1);
    db_send(&store->db);
    if (rows->count == 0)
        return NULL;

    return read_entries(store, rows);
}

const ledger_entry *ledger_read_number(store *store, const char *counter, int64_t number) {
    const db_rows *rows = db_query(&store->db,
                                   "SELECT %-s FROM pk_ledger%-s WHERE counter = %s AND "
                                   "last_number >= %jd ORDER BY last_number LIMIT 1",
                                   LEDGER_COLUMNS, by_number(store), counter, number);
    ledger_entry *entry = read_entries(store, rows);
    size_t found = rows->count;

    /* A strict key can lie within the entry for earlier numbers, and end before it. */
    if (found && entry->first > number && entry->expires_ms)
        found = ledger_read_above(store, counter, number - 1, 1, &entry);
    if (!found || entry->first > number)
        return NULL;

    return entry;
}
