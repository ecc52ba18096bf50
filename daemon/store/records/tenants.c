#include "daemon/store/records/tenants.h"

#include "common/model/name_places.h"

#include <sys/param.h>

enum { ROWS_A_STATEMENT = 1000 };

static void insert(store *store, const buffer *values) {
    if (values->length > 0)
        db_later(&store->db, "%-s INTO pk_tenant (scope, counter) VALUES %-s",
                 store->db.driver->insert_new, values->data);
}

static void add_value(store *store, buffer *values, const char *key, name_span span) {
    if (span.length == 0)
        return;

    char scope[NAME_SIZE];
    name_span_copy(key, span, scope);
    db_add_comma(values);
    db_add(&store->db, values, "(%s,%s)", scope, key);
}

void tenants_add_rows(store *store, const char *const *rows, size_t count) {
    for (size_t done = 0; done < count; done += ROWS_A_STATEMENT) {
        SCOPED_BUFFER values = {0};
        for (size_t i = done; i < MIN(count, done + ROWS_A_STATEMENT); i++) {
            char key[NAME_SIZE];
            store_key(store->facts.ignores_case, rows[i], key);

            name_spans spans = name_spans_find(PLACE_ROW, key);
            add_value(store, &values, key, spans.of[NAME_SCOPE]);
            add_value(store, &values, key, spans.as_code[NAME_SCOPE]);
        }

        insert(store, &values);
    }
}

void tenants_add(store *store, name scope, const char *counter) {
    SCOPED_BUFFER values = {0};
    db_add(&store->db, &values, "(%s,%s)", scope.key, counter);
    insert(store, &values);
}

bool tenants_has(store *store, name scope) {
    return db_query(&store->db, "SELECT 1 FROM pk_tenant WHERE scope = %s LIMIT 1", scope.key)
               ->count > 0;
}

size_t tenants_counters(store *store, name scope, const char *start, const char ***counters) {
    const db_rows *rows =
        db_query(&store->db,
                 "SELECT counter FROM pk_tenant WHERE scope = %s AND counter > '' ORDER BY counter",
                 scope.key);

    size_t count = 0;
    *counters = store_allocate(store, rows->count * sizeof **counters);
    for (size_t i = 0; i < rows->count; i++) {
        if (text_starts(db_text(rows, i, 0), start))
            (*counters)[count++] = db_text(rows, i, 0);
    }

    return count;
}

static void add_found(store *store, const db_rows *found) {
    const char **rows = store_allocate(store, found->count * sizeof *rows);
    for (size_t i = 0; i < found->count; i++)
        rows[i] = db_text(found, i, 0);

    for (size_t done = 0; done < found->count; done += ROWS_A_STATEMENT) {
        tenants_add_rows(store, rows + done, MIN(found->count - done, ROWS_A_STATEMENT));
        store_send(store);
    }
}

/* The ledger also has the counters that were pruned. */
void tenants_add_all(store *store) {
    db *db = &store->db;
    add_found(store, db_query(db, "SELECT type FROM pk_seed WHERE type LIKE %s", "%#%"));
    add_found(store,
              db_query(db, "SELECT DISTINCT counter FROM pk_ledger WHERE counter LIKE %s", "%#%"));
}
