/* Writing pk_ledger, pk_void and pk_claim, and rows that come from an export. */
#include "daemon/store/gate/writes/writes.h"

enum { EXPIRY_SLICE_MS = 6000 }; /* twice the time between calls, so that it catches up */

static void add_optional(buffer *out, int64_t number, int64_t none) {
    if (number == none) {
        buffer_add_text(out, ",NULL");
        return;
    }

    buffer_add_text(out, ",");
    buffer_add_number(out, number);
}

static void add_entries(store *store, db_writing how, ledger_entry *const *entries, size_t count) {
    SCOPED_BUFFER values = {0};
    for (size_t i = 0; i < count; i++) {
        const ledger_entry *entry = entries[i];
        db_add_comma(&values);
        db_add(&store->db, &values, "(%s,%s,%s,%s,%jd,%jd,%s,%s,%jd,%jd", entry->space, entry->key,
               entry->terms, entry->counter, entry->first, entry->last, entry->prefix,
               entry->suffix, (int64_t)entry->width, entry->issued_ms);
        add_optional(&values, entry->expires_ms, 0);
        add_optional(&values, entry->day, NO_DAY);
        add_optional(&values, shape_style_pack(entry->style), 0);

        if (entry->reference)
            db_add(&store->db, &values, ",%s)", entry->reference);
        else
            buffer_add_text(&values, ",NULL)");
    }

    db_insert(&store->db, how, "pk_ledger", LEDGER_COLUMNS, &values);
}

void write_entries(store *store, ledger_entry *const *entries, size_t count) {
    for (size_t done = 0; done < count; done += ROWS_AT_ONCE)
        add_entries(store, WRITE_NEW, entries + done, MIN(count - done, ROWS_AT_ONCE));
}

void write_earlier_entries(store *store, ledger_entry *const *entries, size_t count) {
    for (size_t done = 0; done < count; done += ROWS_AT_ONCE) {
        add_entries(store, WRITE_OVER, entries + done, MIN(count - done, ROWS_AT_ONCE));
        db_send(&store->db);
    }
}

void write_expiry(store *store, int64_t now_ms) {
    int64_t oldest = db_value(&store->db, "SELECT MIN(expires_ms) FROM pk_ledger");
    if (oldest > 0 && oldest < now_ms)
        db_change(&store->db, "DELETE FROM pk_ledger WHERE expires_ms < %jd",
                  MIN(now_ms, oldest + EXPIRY_SLICE_MS));
}

void write_entry_deletions(store *store, const ledger_entry *const *entries, size_t count) {
    for (size_t i = 0; i < count; i++)
        db_later(&store->db, "DELETE FROM pk_ledger WHERE space = %s AND request_key = %s",
                 entries[i]->space, entries[i]->key);
}

/* Returns how many were new. */
static int64_t add_new(store *store, const char *table, const char *columns, const buffer *values) {
    const db_rows *added = db_insert(&store->db, WRITE_IF_NEW, table, columns, values);
    if (!store_send(store))
        return 0;

    return added->affected;
}

int64_t write_voids(store *store, const number_run *run, const char *reason, const char *who,
                    int64_t now_ms) {
    int64_t count = run->last - run->first + 1;
    int64_t added = 0;

    for (int64_t done = 0; done < count; done += ROWS_AT_ONCE) {
        SCOPED_BUFFER values = {0};
        for (int64_t i = done; i < MIN(count, done + ROWS_AT_ONCE); i++) {
            db_add_comma(&values);
            db_add(&store->db, &values, "(%s,%jd,%s,%s,%jd)", run->counter, run->first + i, reason,
                   who, now_ms);
        }

        added += add_new(store, "pk_void", "counter, number, reason, who, voided_ms", &values);
    }

    return added;
}

int64_t write_unvoids(store *store, const number_run *run) {
    return db_change(&store->db,
                     "DELETE FROM pk_void WHERE counter = %s AND number BETWEEN %jd AND %jd",
                     run->counter, run->first, run->last);
}

int64_t write_claims(store *store, const code_tree *tree, json_t *codes) {
    SCOPED_BUFFER values = {0};
    const char *code;
    const json_t *ignored;
    json_object_foreach (codes, code, ignored) {
        db_add_comma(&values);
        db_add(&store->db, &values, "(%s,%s)", tree->key, code);
        store_note(store, NOTE_CLAIM, tree->key, code);
    }

    if (values.length == 0)
        return 0;

    tenants_add_trees(store, &tree->key, 1);
    return add_new(store, "pk_claim", "tree, code", &values);
}

static void list_trees(store *store, const json_t *rows, const char *column) {
    const char **trees = store_allocate(store, json_array_size(rows) * sizeof *trees);
    for (size_t i = 0; i < json_array_size(rows); i++)
        trees[i] = get_text(json_array_get(rows, i), column, "");

    tenants_add_trees(store, trees, json_array_size(rows));
}

void write_lost_claims(store *store, note_kind kind, const json_t *notes) {
    list_trees(store, notes, "text");

    SCOPED_BUFFER values = {0};
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i);
        db_add_comma(&values);
        db_add(&store->db, &values, "(%s,%s%-s)", get_text(note, "text", ""),
               get_text(note, "detail", ""), kind == NOTE_CODE ? ",0,0,0" : "");
    }

    if (kind == NOTE_CODE)
        db_insert(&store->db, WRITE_IF_NEW, "pk_code", "name, code, number, implied, retired",
                  &values);
    else
        db_insert(&store->db, WRITE_IF_NEW, "pk_claim", "tree, code", &values);
}

/* An imported code that no counter gives is as good as claimed. */
static void note_if_claim(store *store, const table *table, const json_t *row) {
    const char *code = get_text(row, "code", "");
    if (text_equal(table->name, "pk_claim"))
        store_note(store, NOTE_CLAIM, get_text(row, "tree", ""), code);
    else if (*code && get_number(row, "number", 0) == 0)
        store_note(store, NOTE_CODE, get_text(row, "name", ""), code);
}

static void put_rows(store *store, db_writing how, const table *table, const json_t *rows) {
    if (table->columns->place == PLACE_TREE)
        list_trees(store, rows, table->columns->name);

    SCOPED_BUFFER columns = {0};
    SCOPED_BUFFER values = {0};
    tables_add_columns(&columns, table);

    const json_t *row;
    size_t index;
    json_array_foreach (rows, index, row) {
        db_add_comma(&values);
        buffer_add_text(&values, "(");
        tables_add_values(store, &values, table, row, 0, columns_count(table->columns));
        buffer_add_text(&values, ")");
        note_if_claim(store, table, row);
    }

    db_insert(&store->db, how, table->name, columns.data, &values);
}

void write_rows(store *store, const table *table, const json_t *rows) {
    put_rows(store, WRITE_NEW, table, rows);
}

void write_rows_over(store *store, const table *table, const json_t *rows) {
    put_rows(store, WRITE_OVER, table, rows);
}

bool write_rows_if_new(store *store, const table *table, const json_t *rows) {
    db_try(&store->db);
    write_rows(store, table, rows);
    db_send(&store->db);
    if (db_ok(&store->db) || !store->db.duplicate)
        return true;

    db_recover(&store->db);
    return false;
}

void write_latest_days(store *store, const latest_day *days, size_t count) {
    SCOPED_BUFFER values = {0};
    for (size_t i = 0; i < count; i++) {
        db_add_comma(&values);
        db_add(&store->db, &values, "(%s,%jd)", days[i].counter, (int64_t)days[i].day);
    }

    db_insert(&store->db, WRITE_OVER, "pk_latest", "counter, day", &values);
}

void write_no_latest_day(store *store, const char *counter) {
    db_later(&store->db, "DELETE FROM pk_latest WHERE counter = %s", counter);
}
