#include "daemon/store/schema/census.h"

#include "daemon/store/ledger/ledger.h"
#include "daemon/store/names/cells.h"
#include "daemon/store/names/collation.h"
#include "daemon/store/records/closings.h"

#include "common/model/key_terms.h"

#include <glib.h>
#include <string.h>

typedef struct source source;

typedef struct {
    store *store;
    int64_t revision;
    const source *source;
    GHashTable *printed; /* each TYPE##SCOPE whose first spelling has been seen */
} census;

/* Some texts with names in them, and how one goes over to its names' keys. */
struct source {
    name_place place;
    const char *table, *column;
    const char *kind; /* of pk_definition */
    void (*move)(const census *self, const char *from, const char *to);
};

/* Rows move only under a collation that equates more than keys do. */
static const char *update_if_free(const census *self) {
    return self->store->db.driver->collating->update_if_free;
}

/* Where a row is there under both keys, the one under the name's own stays. */
static void move_rows(const census *self, const char *from, const char *to) {
    db *db = &self->store->db;
    const source *source = self->source;
    db_later(db, "%-s %-s SET %-s = %s WHERE %-s = %s", update_if_free(self), source->table,
             source->column, to, source->column, from);
    db_later(db, "DELETE FROM %-s WHERE %-s = %s", source->table, source->column, from);
}

static void delete_definition(const census *self, const char *key) {
    db_later(&self->store->db, "DELETE FROM pk_definition WHERE kind = %s AND name = %s",
             self->source->kind, key);
}

static void move_definition(const census *self, const char *from, const char *to) {
    db_later(&self->store->db, "%-s pk_definition SET name = %s WHERE kind = %s AND name = %s",
             update_if_free(self), to, self->source->kind, from);
    delete_definition(self, from);
}

static void move_closing(const census *self, const char *from, const char *to) {
    json_auto_t *closed = definitions_read(self->store, KIND_CLOSED, from);
    closings_merge(self->store, self->revision, to, closed);
    delete_definition(self, from);
}

/* A key that got a number under each spelling keeps both entries, for the audit. */
static void move_keys(const census *self, const char *from, const char *to) {
    db *db = &self->store->db;
    db_later(db, "%-s pk_ledger SET space = %s WHERE space = %s", update_if_free(self), to, from);
    db_later(db,
             "UPDATE pk_ledger SET space = %s, request_key = CONCAT(request_key, %s, issued_ms,"
             " '.', first_number) WHERE space = %s",
             to, SUPERSEDED_KEY, from);
}

static void move_register(const census *self, const char *from, const char *to) {
    db *db = &self->store->db;
    db->driver->collating->merge_register(db, from, to);
}

/* Definitions come first, since they say which rows have scopes. */
static const source definition_sources[] = {
    {PLACE_TYPE, "pk_definition", "name", "serial", move_definition},
    {PLACE_TYPE, "pk_definition", "name", "rule", move_definition},
};

static const source record_sources[] = {
    {PLACE_TYPE, "pk_definition", "name", "retired", move_definition},
    {PLACE_SERIES, "pk_definition", "name", "closed", move_closing},
    {PLACE_ID, "pk_definition", "name", "reset", move_definition},
    {PLACE_ID, "pk_rewound", "id", NULL, move_rows},
    {PLACE_ROW, "pk_ledger", "counter", NULL, move_rows},
    {PLACE_SPACE, "pk_ledger", "space", NULL, move_keys},
    {PLACE_ROW, "pk_void", "counter", NULL, move_rows},
    {PLACE_ROW, "pk_latest", "counter", NULL, move_rows},
    {PLACE_TREE, "pk_claim", "tree", NULL, move_rows},
    {PLACE_TREE, "pk_code", "name", NULL, move_register},
};

/* They are copied, so that each page can free what it has read. */
static GPtrArray *read_texts(store *store, const char *query) {
    const db_rows *rows = db_query(&store->db, "%-s", query);
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < rows->count; i++) {
        if (db_text(rows, i, 0))
            g_ptr_array_add(texts, g_strdup(db_text(rows, i, 0)));
    }

    db_forget(&store->db);
    return texts;
}

typedef void cell_visitor(const census *self, const name_cell *cell);

static void name_texts(const census *self, const GPtrArray *texts, name_place place,
                       cell_visitor *visit) {
    store *store = self->store;
    for (size_t done = 0; done < texts->len && store_ok(store); done += ROWS_AT_ONCE) {
        size_t count = MIN(texts->len - done, ROWS_AT_ONCE);
        name_cell *cells = store_allocate(store, count * sizeof *cells);
        for (size_t i = 0; i < count; i++)
            cells[i] = (name_cell){place, .text = texts->pdata[done + i]};

        fault why;
        if (!cells_resolve(store, cells, count, CELLS_KEEP, &why))
            db_fail(&store->db, DB_REFUSED, "its names cannot be migrated: %.350s", why.message);

        for (size_t i = 0; visit && i < count && store_ok(store); i++)
            visit(self, &cells[i]);
        store_send(store);
        db_forget(&store->db);
    }
}

/* Without a collation, every key is already its name's. */
static void move_if_respelled(const census *self, const name_cell *cell) {
    const char *key = store_kept_key(self->store, cell->resolved);
    if (collation_equates_more(self->store) && !text_equal(key, cell->text))
        self->source->move(self, cell->text, key);
}

static void take_source(census *self, const source *source) {
    SCOPED_BUFFER query = {0};
    if (source->move == move_register)
        db_add(&self->store->db, &query, "SELECT DISTINCT SUBSTR(name, 1, %-s(name, '\t') - 1)",
               self->store->db.driver->position);
    else
        db_add(&self->store->db, &query, "SELECT DISTINCT %-s", source->column);

    db_add(&self->store->db, &query, " FROM %-s", source->table);
    if (source->kind)
        db_add(&self->store->db, &query, " WHERE kind = %s", source->kind);

    g_autoptr(GPtrArray) texts = read_texts(self->store, query.data);
    self->source = source;
    name_texts(self, texts, source->place, move_if_respelled);
}

/* A definition's key is in lower case, and its body has the first spelling. */
static void name_defined_types(const census *self) {
    g_autoptr(GPtrArray) bodies =
        read_texts(self->store, "SELECT body FROM pk_definition WHERE kind IN ('serial', 'rule')"
                                " ORDER BY kind DESC, name");
    g_autoptr(GPtrArray) types = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < bodies->len; i++) {
        json_auto_t *body = json_loads(bodies->pdata[i], 0, NULL);
        if (get_text(body, "name", NULL))
            g_ptr_array_add(types, g_strdup(get_text(body, "name", NULL)));
    }
    name_texts(self, types, PLACE_TYPE, NULL);
}

/* Each type printed a scope as it had first seen it, and goes on doing so. */
static void keep_printed_scope(const census *self, const name_cell *cell) {
    name type = cell->names[NAME_TYPE];
    name scope = cell->names[NAME_SCOPE];
    const char *printed = counter_scope_in(cell->text);
    if (!cell->is_serial || !scope.text)
        return;

    char key[NAME_SIZE];
    closings_key(type, scope, key);
    bool is_first = g_hash_table_add(self->printed, g_strdup(key));
    if (is_first)
        definitions_keep_printed(self->store, self->revision, type, scope, printed);
}

/* Only pkseed makes rows with periods or scopes, and it finds them by their names' own spellings.
 * The table takes the new spelling for the same row. */
static void respell_row(const census *self, const name_cell *cell) {
    store *store = self->store;
    keep_printed_scope(self, cell);

    const char *key = store_kept_key(store, cell->resolved);
    bool is_ours = !text_equal(cell->resolved, cell->names[NAME_TYPE].text) &&
                   (cell->is_serial || cell->names[NAME_SCOPE].text);
    if (is_ours && collation_equates_more(store) &&
        !text_equal(key, store_kept_key(store, cell->text)))
        db_later(&store->db, "%-s pk_seed SET type = %s WHERE type = %s", update_if_free(self),
                 cell->resolved, cell->text);
}

/* Format 2 has this table, with each TYPE##SCOPE in lower case, and the scope's first spelling. */
static void take_scope_spellings(const census *self) {
    store *store = self->store;
    if (!store_can_read(store, "SELECT 1 FROM pk_scope"))
        return;

    const db_rows *rows = db_query(&store->db, "SELECT name, spelling FROM pk_scope");
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < rows->count; i++) {
        char type[NAME_SIZE];
        counter_scope_type(db_text(rows, i, 0), type);
        g_ptr_array_add(texts, g_strdup_printf("%s##%s", type, db_text(rows, i, 1)));
    }

    name_texts(self, texts, PLACE_SERIES, keep_printed_scope);
    db_change(&store->db, "DELETE FROM pk_scope");
}

void census_take(store *store, int64_t revision) {
    g_autoptr(GHashTable) printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    census self = {store, revision, .printed = printed};

    name_defined_types(&self);
    for (size_t i = 0; i < COUNT_OF(definition_sources); i++)
        take_source(&self, &definition_sources[i]);

    /* These two have letter case, so they give the first spellings. */
    take_scope_spellings(&self);
    g_autoptr(GPtrArray) rows = read_texts(store, "SELECT type FROM pk_seed ORDER BY type");
    name_texts(&self, rows, PLACE_ROW, respell_row);

    for (size_t i = 0; i < COUNT_OF(record_sources); i++)
        take_source(&self, &record_sources[i]);
}
