#include "daemon/store/reserve/latest.h"

#include "daemon/store/gate/writes/writes.h"

#include <glib.h>

static const char *key_of(store *store, const reservation *item) {
    return store_kept_key(store, item->rows.spec.row);
}

const db_rows *latest_ask(store *store, const batch_part *part) {
    SCOPED_BUFFER keys = {0};
    for (size_t i = 0; i < part->count; i++) {
        if (part->items[i].ordered)
            db_add_item(&store->db, &keys, key_of(store, &part->items[i]));
    }

    if (keys.length == 0)
        return NULL;

    return db_later(&store->db, "SELECT counter, day FROM pk_latest WHERE counter IN (%-s)",
                    keys.data);
}

void latest_take(store *store, const batch_part *part, const db_rows *asked) {
    if (!asked)
        return;

    g_autoptr(GHashTable) by_counter = g_hash_table_new(g_str_hash, g_str_equal);
    int *days = store_allocate(store, asked->count * sizeof *days);
    for (size_t i = 0; i < asked->count; i++) {
        days[i] = (int)db_number(asked, i, 1);
        g_hash_table_insert(by_counter, (char *)db_text(asked, i, 0), &days[i]);
    }

    for (size_t i = 0; i < part->count; i++) {
        reservation *item = &part->items[i];
        if (!item->ordered)
            continue;

        const int *day = g_hash_table_lookup(by_counter, key_of(store, item));
        item->stored_day = day ? *day : NO_DAY;
        item->latest_day = item->stored_day;
    }
}

void latest_write(store *store, const batch_part *part) {
    latest_day *days = store_allocate(store, part->count * sizeof *days);
    size_t count = 0;

    for (size_t i = 0; i < part->count; i++) {
        const reservation *item = &part->items[i];
        if (item->ordered && item->outcome == RESERVED && item->latest_day != item->stored_day)
            days[count++] = (latest_day){key_of(store, item), item->latest_day};
    }

    write_latest_days(store, days, count);
}
