/* store.export and store.import: everything stored, a page of one table at a time. */
#include "daemon/tasks/tasks.h"

#include <string.h>

enum { EXPORT_ROWS = 1000, COLUMNS_MAX = 11 };

typedef struct table table;
struct table {
    const char *name;
    int keys;          /* the first columns are the primary key */
    const char *types; /* as for task_row_json */
    unsigned folded;   /* a bit for each column that holds a store_key */
    const char *columns[COLUMNS_MAX];
    bool (*merge)(task *t, const table *into, const json_t *row, int *changed);
};

static bool merge_counter(task *t, const table *into, const json_t *row, int *changed) {
    counter_spec spec;
    row_set set;
    int64_t value = get_number(row, "value", 0);
    rows_spec_named(get_text(row, "type", ""), t->revision, &spec);
    if (text_equal(into->name, rows_table(KIND_LAYOUT)))
        spec.kind = KIND_LAYOUT;
    task_read_counter(t, &spec, &set);
    *changed += value > set.value;
    /* A gapless series comes with its ledger, which fits only a counter that is not in use here. */
    bool moves_one_in_use = spec.kind != KIND_LAYOUT && set.value > 0 && value > set.value;
    return (!moves_one_in_use || task_may_move(t, spec.row)) && task_cover(t, &set, value);
}

/* Defining a type that is in use needs the checks of serial.define or rule.define. */
static bool is_unused(task *t, definition_kind kind, const char *name) {
    SCOPED_BUFFER own = {0};
    rule_row_parts parts;
    db_add_like(t->sql, &own, "type", "", name, kind == KIND_RULE ? "-%" : "#%");
    const db_rows *rows =
        db_query(t->sql, "SELECT type FROM pk_seed WHERE type = %s OR %-s", name, own.data);
    for (size_t i = 0; i < rows->count; i++)
        if (rule_split_row(db_text(rows, i, 0), &parts) == (kind == KIND_RULE))
            return fail(&t->why, PKSEED_CONFLICT,
                        "'%.200s' is in use in this store without a definition: define it here "
                        "first, just as it is in the export",
                        name);
    return true;
}

static bool merge_definition(task *t, const table *into, const json_t *row, int *changed) {
    const char *name = get_text(row, "name", "");
    definition_kind kind = 0;
    char key[NAME_SIZE];
    (void)into;
    while (kind <= KIND_LAYOUT && !text_equal(kind_names[kind], get_text(row, "kind", "")))
        kind++;
    if (kind > KIND_LAYOUT) /* a notice, which was for the other store's daemons */
        return true;
    json_auto_t *body = json_loads(get_text(row, "body", ""), 0, NULL);
    json_auto_t *stored = task_definition(t, kind, name, key);
    catalog trial = {0};
    catalog_put(&trial, kind, key, body, 1);
    bool unreadable = trial.all[kind]->unreadable;
    catalog_free(&trial);
    if (unreadable)
        return fail(&t->why, PKSEED_BAD_REQUEST, "the definition of '%.200s' is damaged", name);
    if (stored)
        return json_equal(stored, body) ||
               fail(&t->why, PKSEED_CONFLICT, "'%.200s' has another definition in this store",
                    name);
    if (kind != KIND_LAYOUT &&
        (!is_unused(t, kind, name) || !rows_check_spelling(t->on, kind, key, &t->why)))
        return false;
    change_write_definition(t->sql, t->revision, kind, key, body);
    ++*changed;
    return true;
}

static void add_columns(buffer *out, const table *of, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "%s%s", i ? ", " : "", of->columns[i]);
}

static void add_value(task *t, buffer *out, const json_t *value, bool fold) {
    char key[NAME_SIZE];
    const char *text = json_string_value(value);
    if (text && fold)
        store_key(t->on->facts.ignores_case, text, key);
    if (json_is_integer(value))
        db_add(t->sql, out, "%jd", (int64_t)json_integer_value(value));
    else
        db_add(t->sql, out, "%s", text && fold ? key : text);
}

static bool merge_record(task *t, const table *into, const json_t *row, int *changed) {
    SCOPED_BUFFER statement = {0};
    buffer_printf(&statement, "%s INTO %s (", t->sql->driver->insert_new, into->name);
    add_columns(&statement, into, strlen(into->types));
    for (size_t i = 0; into->types[i]; i++) {
        buffer_add_text(&statement, i ? ", " : ") VALUES (");
        add_value(t, &statement, json_object_get(row, into->columns[i]), into->folded >> i & 1);
    }
    *changed += (int)db_change(t->sql, "%-s)", statement.data);
    return true;
}

/* Definitions come first, while any counter of theirs can only be this store's own. */
// clang-format off
static const table tables[] = {
    {"pk_definition", 2, "sss", 0, {"kind", "name", "body"}, merge_definition},
    {"pk_seed", 1, "si", 0, {"type", "value"}, merge_counter},
    {"pk_mark", 1, "si", 0, {"type", "value"}, merge_counter},
    {"pk_claim", 2, "ss", 1, {"type", "code"}, merge_record},
    {"pk_ledger", 2, "ssssiissiii", 9, {"space", "request_key", "arguments", "counter",
        "first_number", "last_number", "prefix", "suffix", "width", "issued_ms", "expires_ms"},
        merge_record},
    {"pk_void", 2, "sissi", 1, {"counter", "number", "reason", "who", "voided_ms"}, merge_record},
    {"pk_log", 2, "iisssss", 0, {"at_ms", "revision", "who", "action", "subject", "old_state",
        "new_state"}, merge_record},
};
// clang-format on

static const table *find_table(task *t) {
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (text_equal(tables[i].name, get_text(t->args, "table", "")))
            return &tables[i];
    return task_refuse(t, PKSEED_BAD_REQUEST, "'table' is not one that is exported");
}

/* Rows that equal `after` in its first `same` key columns, and are above it in the next. */
static void read_past(task *t, const table *from, const json_t *after, int same, json_t *rows) {
    SCOPED_BUFFER query = {0};
    buffer_add_text(&query, "SELECT ");
    add_columns(&query, from, strlen(from->types));
    buffer_printf(&query, " FROM %s", from->name);
    for (int i = 0; after && i <= same; i++) {
        buffer_printf(&query, " %s %s %s ", i ? "AND" : "WHERE", from->columns[i],
                      i < same ? "=" : ">");
        add_value(t, &query, json_array_get(after, (size_t)i), false);
    }
    buffer_add_text(&query, " ORDER BY ");
    add_columns(&query, from, (size_t)from->keys);
    const db_rows *found =
        db_query(t->sql, "%-s LIMIT %jd", query.data, EXPORT_ROWS - (int64_t)json_array_size(rows));
    for (size_t i = 0; i < found->count; i++)
        json_array_append_new(rows, task_row_json(found, i, from->types, from->columns));
}

static json_t *list_tables(task *t) {
    if (rows_count_rewound(t->sql) > 0)
        return task_refuse(t, PKSEED_STORE_REWOUND,
                           "counters are rewound: run 'pkseed recover' first");
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        json_array_append_new(names, json_string(tables[i].name));
    return json_pack("{si so}", "format", STORE_FORMAT, "tables", names);
}

json_t *task_export(task *t) {
    if (!json_object_get(t->args, "table"))
        return list_tables(t);
    const table *from = find_table(t);
    const json_t *after = json_object_get(t->args, "after");
    if (!from)
        return NULL;
    json_t *rows = json_array(), *next = NULL;
    for (int same = after ? from->keys - 1 : 0; same >= 0; same--)
        read_past(t, from, after, same, rows);
    const json_t *last = json_array_get(rows, EXPORT_ROWS - 1);
    if (last)
        next = json_array();
    for (int i = 0; last && i < from->keys; i++)
        json_array_append(next, json_object_get(last, from->columns[i]));
    return json_pack("{so so?}", "rows", rows, "after", next);
}

static bool is_row_of(const table *of, const json_t *row) {
    for (size_t i = 0; of->types[i]; i++) {
        const json_t *cell = json_object_get(row, of->columns[i]);
        bool nullable =
            text_equal(of->columns[i], "value") || text_equal(of->columns[i], "expires_ms");
        if (of->types[i] == 's'     ? !json_is_string(cell)
            : json_is_integer(cell) ? json_integer_value(cell) < 0 && !nullable
                                    : !(nullable && json_is_null(cell)))
            return false;
    }
    return json_object_size(row) == strlen(of->types);
}

json_t *task_import(task *t) {
    const table *into = find_table(t);
    const json_t *row;
    size_t index;
    int changed = 0;
    if (!into)
        return NULL;
    task_begin(t);
    json_array_foreach (json_object_get(t->args, "rows"), index, row) {
        if (!is_row_of(into, row))
            return task_refuse(t, PKSEED_BAD_REQUEST, "row %zu does not have the columns of %s",
                               index + 1, into->name);
        if (!into->merge(t, into, row, &changed))
            return NULL;
    }
    if (into->merge == merge_counter)
        task_announce_raise(t, EVERY_COUNTER, INT64_MAX);
    if (changed > 0 || into->merge == merge_counter)
        task_commit(t, into->name, NULL, json_pack("{si}", "changed", changed));
    return json_pack("{si}", "changed", changed);
}
