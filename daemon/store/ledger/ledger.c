#include "daemon/store/ledger/ledger.h"

#include "common/model/key_terms.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { QUERIES_AT_ONCE = 200 };

#define IS_VOIDED \
    "EXISTS (SELECT 1 FROM pk_void WHERE pk_void.counter = pk_ledger.counter" \
    " AND number BETWEEN first_number AND last_number)"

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

int ledger_day(const ledger_entry *entry, const char *zone) {
    if (entry->day != NO_DAY)
        return entry->day;

    return key_terms_day(entry->terms, entry->issued_ms, zone);
}

void ledger_plain_key(const ledger_entry *entry, char key[NAME_SIZE]) {
    size_t length = strcspn(entry->key, SUPERSEDED_KEY);
    text_copy(key, MIN(length + 1, NAME_SIZE), entry->key);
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
                          .reference = db_text(rows, i, 13),
                          .voided = rows->columns > 14 && db_number(rows, i, 14)};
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
    return db_later(&store->db, "SELECT %-s, %-s FROM pk_ledger%-s WHERE %-s", LEDGER_COLUMNS,
                    IS_VOIDED, store->db.driver->by_primary_key, condition.data);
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

size_t ledger_read_following(store *store, name type, const char *counter, int64_t most,
                             ledger_entry **entries) {
    SCOPED_BUFFER start = {0};
    SCOPED_BUFFER end = {0};
    buffer_printf(&start, "%s#", type.key);
    buffer_printf(&end, "%s%c", type.key, '#' + 1);

    const char *after = strcmp(counter, start.data) > 0 ? counter : start.data;
    const db_rows *rows =
        db_query(&store->db,
                 "SELECT %-s, %-s FROM pk_ledger%-s WHERE counter > %s AND counter < %s"
                 " AND expires_ms IS NULL ORDER BY counter, last_number LIMIT %jd",
                 LEDGER_COLUMNS, IS_VOIDED, by_number(store), after, end.data, most);
    *entries = read_entries(store, rows);
    return rows->count;
}

size_t ledger_read_within(store *store, const char *counter, int64_t first, int64_t last,
                          ledger_entry **entries) {
    size_t count = ledger_read_above(store, counter, first - 1, last - first + 1, entries);
    while (count > 0 && (*entries)[count - 1].first > last)
        count--;

    return count;
}

size_t ledger_read_superseded(store *store, const ledger_entry *entry, ledger_entry **entries) {
    SCOPED_BUFFER from = {0};
    SCOPED_BUFFER to = {0};
    buffer_printf(&from, "%s%c", entry->key, SUPERSEDED_KEY[0]);
    buffer_printf(&to, "%s%c", entry->key, SUPERSEDED_KEY[0] + 1);

    const db_rows *rows = db_query(&store->db,
                                   "SELECT %-s, %-s FROM pk_ledger%-s WHERE space = %s AND "
                                   "request_key > %s AND request_key < %s",
                                   LEDGER_COLUMNS, IS_VOIDED, store->db.driver->by_primary_key,
                                   entry->space, from.data, to.data);
    *entries = read_entries(store, rows);
    return rows->count;
}

bool ledger_key_has_other_number(store *store, const ledger_entry *entry) {
    if (strstr(entry->key, SUPERSEDED_KEY))
        return true;

    ledger_entry *earlier;
    size_t count = ledger_read_superseded(store, entry, &earlier);
    for (size_t i = 0; i < count; i++) {
        if (!earlier[i].voided)
            return true;
    }

    return false;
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

static json_t *distinct_values(store *store, const char *column, const char *hint,
                               const char *prefix) {
    /* No UTF-8 has a character above this one. */
    SCOPED_BUFFER end = {0};
    buffer_printf(&end, "%s\xf4\x8f\xbf\xbf", prefix);
    const db_rows *rows =
        db_query(&store->db, "SELECT DISTINCT %-s FROM pk_ledger%-s WHERE %-s >= %s AND %-s < %s",
                 column, hint, column, prefix, column, end.data);

    json_t *values = json_array();
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(values, text_json(db_text(rows, i, 0)));

    return values;
}

json_t *ledger_counters(store *store, const char *prefix) {
    return distinct_values(store, "counter", by_number(store), prefix);
}

json_t *ledger_spaces(store *store, const char *prefix) {
    return distinct_values(store, "space", store->db.driver->by_primary_key, prefix);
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

const ledger_entry **ledger_read_key_in_each(store *store, const json_t *spaces, const char *key) {
    size_t count = json_array_size(spaces);
    ledger_entry **wanted = store_allocate(store, count * sizeof(ledger_entry *));
    for (size_t i = 0; i < count; i++) {
        wanted[i] = store_allocate(store, sizeof(ledger_entry));
        *wanted[i] = (ledger_entry){json_string_value(json_array_get(spaces, i)), .key = key};
    }

    ledger_index index = {0};
    for (size_t done = 0; done < count; done += ROWS_AT_ONCE) {
        const db_rows *asked = ledger_ask(store, wanted + done, MIN(count - done, ROWS_AT_ONCE));
        db_send(&store->db);
        ledger_take(store, asked, &index);
    }

    const ledger_entry **found = store_allocate(store, count * sizeof(ledger_entry *));
    for (size_t i = 0; i < count; i++)
        found[i] = ledger_index_find(&index, wanted[i]->space, key);

    ledger_index_free(&index);
    return found;
}

static const db_rows *ask_for_number(store *store, const char *counter, int64_t number) {
    return db_later(&store->db,
                    "SELECT %-s FROM pk_ledger%-s WHERE counter = %s AND "
                    "last_number >= %jd ORDER BY last_number LIMIT 1",
                    LEDGER_COLUMNS, by_number(store), counter, number);
}

static const ledger_entry *take_number(store *store, const db_rows *asked, int64_t number) {
    ledger_entry *entry = read_entries(store, asked);
    size_t found = asked->count;

    /* A strict key can lie within the entry for earlier numbers, and end before it. */
    if (found && entry->first > number && entry->expires_ms)
        found = ledger_read_above(store, entry->counter, number - 1, 1, &entry);
    if (!found || entry->first > number)
        return NULL;

    return entry;
}

const ledger_entry *ledger_read_number(store *store, const char *counter, int64_t number) {
    const db_rows *asked = ask_for_number(store, counter, number);
    db_send(&store->db);
    return take_number(store, asked, number);
}

const ledger_entry **ledger_read_number_in_each(store *store, const json_t *counters,
                                                int64_t number) {
    size_t count = json_array_size(counters);
    const db_rows **asked = store_allocate(store, count * sizeof(db_rows *));
    for (size_t i = 0; i < count; i++) {
        asked[i] = ask_for_number(store, json_string_value(json_array_get(counters, i)), number);
        if (i % QUERIES_AT_ONCE == QUERIES_AT_ONCE - 1 || i == count - 1)
            db_send(&store->db);
    }

    const ledger_entry **found = store_allocate(store, count * sizeof(ledger_entry *));
    for (size_t i = 0; i < count; i++)
        found[i] = take_number(store, asked[i], number);

    return found;
}
