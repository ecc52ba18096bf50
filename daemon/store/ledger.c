#include "daemon/store/ledger.h"

#include <stdio.h>

enum { EXPIRY_SLICE_MS = 6000 }; /* twice the time between calls, so that it catches up */

void ledger_space(definition_kind kind, const char *type_key, char space[COUNTER_ID_SIZE]) {
    snprintf(space, COUNTER_ID_SIZE, "%s/%s", kind_names[kind], type_key);
}

const db_rows *ledger_find(store *on, const reservation *asked) {
    SCOPED_BUFFER keys = {0};
    char space[COUNTER_ID_SIZE];
    for (int i = 0; i < asked->order_count; i++)
        if (asked->orders[i].key)
            db_add(&on->sql, &keys, "%-s%s", keys.length ? "," : "", asked->orders[i].key);
    if (!keys.length)
        return NULL;
    ledger_space(asked->spec.kind, asked->spec.type_key, space);
    return db_query(&on->sql,
                    "SELECT request_key, arguments, first_number, prefix, suffix, width"
                    " FROM pk_ledger WHERE space = %s AND request_key IN (%-s)",
                    space, keys.data);
}

static bool replay(order *item, const char *arguments, int64_t first, const shape *form) {
    if (text_equal(arguments, item->arguments)) {
        item->first = first;
        item->form = *form;
    } else {
        item->refusal = allocate(sizeof *item->refusal);
        fault_set(item->refusal, PKSEED_CONFLICT,
                  "the key '%.130s' was first used with other arguments: %.300s", item->key,
                  arguments);
    }
    return true;
}

static bool is_new_entry(const order *item) {
    return item->key && !item->replayed && !item->refusal;
}

bool ledger_replay(const reservation *asked, const db_rows *known, order *item) {
    for (size_t i = 0; known && i < known->count; i++)
        if (text_equal(db_text(known, i, 0), item->key)) {
            shape form = {.width = (int)MIN(db_number(known, i, 5), WIDTH_MAX)};
            text_copy(form.prefix, sizeof form.prefix, db_text(known, i, 3));
            text_copy(form.suffix, sizeof form.suffix, db_text(known, i, 4));
            return replay(item, db_text(known, i, 1), db_number(known, i, 2), &form);
        }
    for (const order *ahead = asked->orders; ahead < item; ahead++)
        if (is_new_entry(ahead) && text_equal(ahead->key, item->key))
            return replay(item, ahead->arguments, ahead->first, &ahead->form);
    return false;
}

void ledger_record(store *on, const reservation *asked) {
    SCOPED_BUFFER values = {0};
    char space[COUNTER_ID_SIZE], counter[NAME_SIZE], expires[24] = "NULL";
    ledger_space(asked->spec.kind, asked->spec.type_key, space);
    store_key(on->facts.ignores_case, asked->spec.row, counter);
    if (asked->keep_keys_ms)
        snprintf(expires, sizeof expires, "%jd", asked->now_ms + asked->keep_keys_ms);
    for (int i = 0; i < asked->order_count; i++) {
        const order *item = &asked->orders[i];
        if (is_new_entry(item))
            db_add(&on->sql, &values, "%-s(%s,%s,%s,%s,%jd,%jd,%s,%s,%jd,%jd,%-s)",
                   values.length ? "," : "", space, item->key, item->arguments, counter,
                   item->first, item->first + (item->count - 1), item->form.prefix,
                   item->form.suffix, (int64_t)item->form.width, asked->now_ms, expires);
    }
    if (values.length)
        db_change(&on->sql, "INSERT INTO pk_ledger (" LEDGER_COLUMNS ") VALUES %-s", values.data);
}

void ledger_expire(db *sql, int64_t now_ms) {
    int64_t oldest = db_value(sql, "SELECT MIN(expires_ms) FROM pk_ledger");
    if (oldest > 0 && oldest < now_ms)
        db_change(sql, "DELETE FROM pk_ledger WHERE expires_ms < %jd",
                  MIN(now_ms, oldest + EXPIRY_SLICE_MS));
}
