#include "daemon/store/records/tenants.h"

#include "common/model/name_places.h"

#include <string.h>
#include <sys/param.h>

enum { ROWS_A_STATEMENT = 1000 };

#define TENANT_COLUMNS "scope, counter, unmarked, used_ms"

/* The `used_ms` of what comes into being now, and of what is only found. */
#define NOW(store) ((store)->db.driver->now_ms)
#define UNKNOWN "NULL"

static void insert(store *store, const buffer *values) {
    db_insert(&store->db, WRITE_IF_NEW, "pk_tenant", TENANT_COLUMNS, values);
}

static void add_value(store *store, buffer *values, const char *scope, const char *counter,
                      const char *used) {
    if (!*scope)
        return;

    char unmarked[NAME_SIZE];
    text_copy(unmarked, MIN(name_length_unmarked(scope) + 1, sizeof unmarked), scope);

    db_add_comma(values);
    db_add(&store->db, values, "(%s,%s,%s,%-s)", scope, counter,
           text_equal(unmarked, scope) ? NULL : unmarked, used);
}

/* The key of a row, and the one or two scopes that it can be read to have. */
typedef struct {
    char key[NAME_SIZE];
    char scopes[2][NAME_SIZE];
} row_scopes;

static void find_scopes(const store *store, const char *row, row_scopes *found) {
    store_key(store->facts.ignores_case, row, found->key);

    name_spans spans = name_spans_find(PLACE_ROW, found->key);
    name_span_copy(found->key, spans.of[NAME_SCOPE], found->scopes[0]);
    name_span_copy(found->key, spans.as_code[NAME_SCOPE], found->scopes[1]);
}

static void add_rows(store *store, const char *const *rows, size_t count, const char *used) {
    for (size_t done = 0; done < count; done += ROWS_A_STATEMENT) {
        SCOPED_BUFFER values = {0};
        for (size_t i = done; i < MIN(count, done + ROWS_A_STATEMENT); i++) {
            row_scopes found;
            find_scopes(store, rows[i], &found);
            add_value(store, &values, found.scopes[0], found.key, used);
            add_value(store, &values, found.scopes[1], found.key, used);
        }

        insert(store, &values);
    }
}

void tenants_add_rows(store *store, const char *const *rows, size_t count) {
    add_rows(store, rows, count, NOW(store));
}

static void add_trees(store *store, const char *const *trees, size_t count, const char *used) {
    SCOPED_BUFFER values = {0};
    for (size_t i = 0; i < count; i++) {
        size_t length = strcspn(trees[i], "\t");
        if (i > 0 && strncmp(trees[i], trees[i - 1], length + 1) == 0)
            continue;

        char scope[NAME_SIZE];
        char entry[NAME_SIZE + 1] = TENANT_TREE;
        name_spans spans = name_spans_find(PLACE_TREE, trees[i]);
        name_span_copy(trees[i], spans.of[NAME_SCOPE], scope);
        name_span_copy(trees[i], spans.of[NAME_TYPE], entry + strlen(TENANT_TREE));
        add_value(store, &values, scope, entry, used);
    }

    insert(store, &values);
}

void tenants_add_trees(store *store, const char *const *trees, size_t count) {
    add_trees(store, trees, count, NOW(store));
}

void tenants_add(store *store, name scope, const char *counter) {
    SCOPED_BUFFER values = {0};
    add_value(store, &values, scope.key, counter, UNKNOWN);
    insert(store, &values);
}

void tenants_add_named(store *store, const name_question *names, size_t count) {
    SCOPED_BUFFER values = {0};
    for (size_t i = 0; i < count; i++) {
        if (names[i].kind == NAME_SCOPE)
            add_value(store, &values, names[i].name.key, "", UNKNOWN);
    }

    insert(store, &values);
}

static void drop_row(store *store, const char *scope, const char *key) {
    if (!*scope)
        return;

    /* The scope stays known, though this may be its last row. */
    tenants_add(store, (name){scope, scope}, "");
    db_later(&store->db,
             "DELETE FROM pk_tenant WHERE scope = %s AND counter = %s"
             " AND NOT EXISTS (SELECT 1 FROM pk_ledger WHERE pk_ledger.counter = %s)",
             scope, key, key);
}

void tenants_drop_rows(store *store, const char *const *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        row_scopes found;
        find_scopes(store, rows[i], &found);
        drop_row(store, found.scopes[0], found.key);
        drop_row(store, found.scopes[1], found.key);
    }
}

void tenants_note_use(store *store, json_t *scopes) {
    SCOPED_BUFFER values = {0};
    const char *scope;
    const json_t *used_ms;
    json_object_foreach (scopes, scope, used_ms) {
        SCOPED_BUFFER used = {0};
        buffer_add_number(&used, json_integer_value(used_ms));
        add_value(store, &values, store_kept_key(store, scope), "", used.data);
    }

    db_insert(&store->db, WRITE_OVER, "pk_tenant", TENANT_COLUMNS, &values);
}

int64_t tenants_last_use(store *store, name scope) {
    return db_value(&store->db, "SELECT MAX(used_ms) FROM pk_tenant WHERE scope = %s", scope.key);
}

json_t *tenants_list(store *store, const list_arguments *page) {
    SCOPED_BUFFER filter = {0};
    db_add_contains(&store->db, &filter, "COALESCE(t.unmarked, t.scope)",
                    store_kept_key(store, page->filter ? page->filter : ""));

    /* One row beyond the page tells whether there are more. */
    const db_rows *found =
        db_query(&store->db,
                 "SELECT DISTINCT t.scope FROM pk_tenant t WHERE %-s"
                 " AND NOT EXISTS (SELECT 1 FROM pk_tenant u WHERE u.unmarked = t.scope)"
                 " ORDER BY t.scope%-s LIMIT %jd OFFSET %jd",
                 filter.data, page->reverse ? " DESC" : "", page->limit + 1, page->offset);
    size_t shown = MIN(found->count, (size_t)page->limit);

    json_t *rows = json_array();
    for (size_t i = 0; i < shown; i++)
        json_array_append_new(rows, json_pack("{so}", "scope", text_json(db_text(found, i, 0))));

    return json_pack("{so sb}", "rows", rows, "more", found->count > shown);
}

static const char **first_column(store *store, const db_rows *found) {
    const char **texts = store_allocate(store, found->count * sizeof *texts);
    for (size_t i = 0; i < found->count; i++)
        texts[i] = db_text(found, i, 0);
    return texts;
}

size_t tenants_entries(store *store, name scope, const char ***entries) {
    const db_rows *found =
        db_query(&store->db,
                 "SELECT counter FROM pk_tenant WHERE scope = %s AND counter > ''"
                 " ORDER BY COALESCE(used_ms, 0), counter",
                 scope.key);

    *entries = first_column(store, found);
    return found->count;
}

json_t *tenants_log_page(store *store, const char *action, const json_t *after) {
    static const column columns[] = {
        {"at_ms", COLUMN_NUMBER, .sql = NULL}, {"revision", COLUMN_NUMBER, .sql = NULL},
        {"subject", COLUMN_TEXT, .sql = NULL}, {"before", COLUMN_JSON, .sql = NULL},
        {"after", COLUMN_JSON, .sql = NULL},   {0}};

    int64_t at_ms = get_number(after, "at_ms", -1);
    const db_rows *found = db_query(
        &store->db,
        "SELECT at_ms, revision, subject, old_state, new_state FROM pk_log WHERE action = %s"
        " AND at_ms >= %jd AND (at_ms > %jd OR revision > %jd) ORDER BY at_ms, revision LIMIT %jd",
        action, at_ms, at_ms, get_number(after, "revision", 0), (int64_t)ROWS_A_STATEMENT);

    json_t *rows = json_array();
    for (size_t i = 0; i < found->count; i++)
        json_array_append_new(rows, columns_to_json(columns, found, i));

    db_discard(found);
    return rows;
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

typedef void adding(store *store, const char *const *texts, size_t count, const char *used);

static void add_found(store *store, adding *add, const db_rows *found) {
    const char **texts = first_column(store, found);
    for (size_t done = 0; done < found->count; done += ROWS_A_STATEMENT) {
        add(store, texts + done, MIN(found->count - done, ROWS_A_STATEMENT), UNKNOWN);
        store_send(store);
    }
}

/* The ledger also has the counters that were pruned. */
void tenants_add_all(store *store) {
    db *db = &store->db;
    add_found(store, add_rows, db_query(db, "SELECT type FROM pk_seed WHERE type LIKE %s", "%#%"));
    add_found(store, add_rows,
              db_query(db, "SELECT DISTINCT counter FROM pk_ledger WHERE counter LIKE %s", "%#%"));

    add_found(store, add_trees,
              db_query(db, "SELECT DISTINCT tree FROM pk_claim WHERE tree LIKE %s", "%##%"));
    add_found(store, add_trees,
              db_query(db,
                       "SELECT DISTINCT SUBSTR(name, 1, %-s(name, %s) - 1) FROM pk_code"
                       " WHERE name LIKE %s",
                       db->driver->position, "\t", "%##%"));
}

/* No index has `name`, but each spelling shares a digest with an earlier one. */
void tenants_add_spellings(store *store, name_kind kind, name known, json_t *rows) {
    db *db = &store->db;
    SCOPED_BUFFER condition = {0};
    db_add(db, &condition, "kind = %s AND spelling = %s", name_kind_names[kind], known.text);

    json_auto_t *seen = json_object();
    json_auto_t *waiting = json_pack("[o]", json_string_nocheck(condition.data));
    for (size_t next = 0; next < json_array_size(waiting); next++) {
        const db_rows *found = db_query(
            db, "SELECT kind, spelling, name, folds, folded, collated FROM pk_name WHERE %-s",
            json_string_value(json_array_get(waiting, next)));

        for (size_t i = 0; i < found->count; i++) {
            bool is_own = text_equal(db_text(found, i, 0), name_kind_names[kind]) &&
                          text_equal(db_text(found, i, 2), known.text);
            if (!is_own || json_object_get(seen, db_text(found, i, 1)))
                continue;

            json_object_set_new_nocheck(seen, db_text(found, i, 1), json_true());
            json_array_append_new(rows, json_pack("{ss so so sI}", "kind", name_kind_names[kind],
                                                  "spelling", text_json(db_text(found, i, 1)),
                                                  "name", text_json(known.text), "folds",
                                                  (json_int_t)db_number(found, i, 3)));

            buffer_cut(&condition, 0);
            db_add(db, &condition, "folded = %s", db_text(found, i, 4));
            if (db_text(found, i, 5))
                db_add(db, &condition, " OR collated = %s", db_text(found, i, 5));
            json_array_append_new(waiting, json_string_nocheck(condition.data));
        }
    }
}
