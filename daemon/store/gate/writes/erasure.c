/* Deleting what a scope's documents have left. Its counters and codes stay. */
#include "daemon/store/gate/writes/writes.h"

#include "daemon/store/records/held_rows.h"

#include <stdlib.h>

static void change_parts(store *store, const char *change, const char *table, const holding *held) {
    json_auto_t *parts = held_rows_parts(store, tables_find(table), held, 1);
    for (size_t i = 0; i < json_array_size(parts); i++)
        db_later(&store->db, "%-s WHERE %-s", change,
                 get_text(json_array_get(parts, i), "where", ""));

    store_send(store);
}

void write_erasure(store *store, const holding *held) {
    change_parts(store, "DELETE FROM pk_ledger", "pk_ledger", held);
    change_parts(store, "DELETE FROM pk_void", "pk_void", held);
    change_parts(store, "DELETE FROM pk_latest", "pk_latest", held);
    change_parts(store, "UPDATE pk_code SET label = NULL", "pk_code", held);
}

static char *state_text(const json_t *entry, const char *which) {
    return must_have(json_dumps(json_object_get(entry, which), JSON_COMPACT | JSON_ENCODE_ANY));
}

void write_log_states(store *store, const json_t *entry) {
    char *before = state_text(entry, "before");
    char *after = state_text(entry, "after");
    db_later(
        &store->db,
        "UPDATE pk_log SET old_state = %s, new_state = %s WHERE at_ms = %jd AND revision = %jd",
        before, after, get_number(entry, "at_ms", 0), get_number(entry, "revision", 0));

    free(before);
    free(after);
}
