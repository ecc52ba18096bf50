/* The tables' keys. A dump drops them long before the tables, and makes them after the rows, so
 * none can be taken for granted. */
#include "daemon/store/drivers/postgresql/parts.h"

#include <glib.h>

/* As sql/postgresql has them. */
static const table_key keys[] = {
    {"pk_check", "name", 1},
    {"pk_claim", "tree, lower(code)", 2},
    {"pk_code", "name", 1},
    {"pk_daemon", "owner", 1},
    {"pk_definition", "kind, name", 2},
    {"pk_latest", "counter", 1},
    {"pk_ledger", "space, request_key", 2},
    {"pk_log", "at_ms, revision", 2},
    {"pk_mark", "type", 1},
    {"pk_meta", "name", 1},
    {"pk_name", "kind, spelling", 2},
    {"pk_rewound", "id", 1},
    {"pk_seed", "type", 1},
    {"pk_tenant", "scope, counter", 2},
    {"pk_void", "counter, number", 2},
};

const table_key *pg_key_of(const char *table) {
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (text_equal(keys[i].table, table))
            return &keys[i];
    }

    g_error("%s has no key", table);
}

const db_rows *pg_ask_keyless(db *db) {
    SCOPED_BUFFER tables = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        db_add_item(db, &tables, keys[i].table);

    return db_later(db,
                    "SELECT name FROM unnest(ARRAY[%-s]) name WHERE to_regclass(name) IS NOT NULL"
                    " AND NOT EXISTS (SELECT 1 FROM pg_index WHERE indrelid = to_regclass(name)"
                    " AND indisunique)",
                    tables.data);
}
