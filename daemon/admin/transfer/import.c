/* store.import: merges an export, a page of one table at a time.
 *
 * An import is bracketed by the stages `begin` and `end`, and its pages carry its stamp. In
 * between, the store lacks counters that the old one had, so nothing is issued. */
#include "daemon/admin/admin.h"

#include "daemon/admin/transfer/import_page.h"

#include <stdlib.h>

/* Of these keys, notes those that this store has a definition for. */
static void note_defined(task *task, page *page, definition_kind kind, json_t *TAKEN keys) {
    json_auto_t *definitions = keys;
    definitions_read_many(task->store, kind, definitions);

    const char *key;
    const json_t *body;
    json_object_foreach (definitions, key, body) {
        json_array_append_new(page->defined, json_sprintf("%s/%s", kind_names[kind], key));
    }
}

/* Each row has its names' own spellings by now. A serial's may be its type's own, or a period's. */
static void note_defined_by_counters(task *task, page *page, definition_kind kind, row_set **sets,
                                     size_t count) {
    json_t *keys = json_object();
    for (size_t i = 0; i < count; i++) {
        const char *row = store_kept_key(task->store, sets[i]->spec.row);
        const serial_type *serial = sets[i]->spec.serial;
        counter_parts parts;
        bool splits = counter_split(kind, row, &parts);

        bool has_type = kind == KIND_SERIAL ? serial != NULL : splits;
        if (!has_type)
            continue;

        const char *type = parts.name.type;
        if (kind == KIND_SERIAL && !serial->owns_split_rows)
            type = row;
        json_object_set_new_nocheck(keys, type, json_null());
    }

    note_defined(task, page, kind, keys);
}

/* A code that was claimed by hand has no counter. Its tree is a type, or a type and a scope. */
static void note_defined_by_claims(task *task, page *page) {
    json_t *keys = json_object();
    for (size_t i = 0; i < json_array_size(page->rows); i++) {
        const char *tree = get_text(json_array_get(page->rows, i), "tree", "");
        char type[NAME_SIZE];
        counter_scope_type(tree, type);

        json_object_set_new_nocheck(keys, tree, json_null());
        json_object_set_new_nocheck(keys, type, json_null());
    }

    note_defined(task, page, KIND_RULE, keys);
}

/* A series with a definition of its own here must have one in the export too. */
static void note_defined_series(task *task, page *page, row_set **sets, size_t count) {
    json_t *keys = json_object();
    for (size_t i = 0; i < count; i++) {
        const serial_type *serial = sets[i]->spec.serial;
        if (!serial || !serial->has_series || sets[i]->target == 0)
            continue;

        counter_parts parts;
        char key[NAME_SIZE];
        counter_split(KIND_SERIAL, store_kept_key(task->store, sets[i]->spec.row), &parts);
        counter_scope_name(parts.name.type, parts.name.scope, key);
        json_object_set_new_nocheck(keys, key, json_null());
    }

    note_defined(task, page, KIND_SERIES, keys);
}

/* A scope that has been here before has gapless counters in use. They may go on, since the ledger's
 * pages refuse any number that has another key here. */
static void let_gapless_move(task *task, row_set **sets, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const serial_type *serial = sets[i]->spec.serial;
        if (!serial || serial->mode != MODE_GAPLESS)
            continue;

        serial_type *movable = store_allocate(task->store, sizeof *movable);
        *movable = *serial;
        movable->mode = MODE_STRICT;
        sets[i]->spec.serial = movable;
    }
}

static bool merge_counters(task *task, page *page, definition_kind kind) {
    size_t count = json_array_size(page->rows);
    row_set **sets = rows_new_sets(task->store, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(page->rows, i);
        sets[i]->spec = rows_spec_named(get_text(row, "type", ""));
        sets[i]->spec.kind = kind;
        sets[i]->target = get_number(row, "value", 0);
    }

    if (!gate_resolve(&task->gate, sets, count))
        return false;

    if (page->scope.count > 0)
        let_gapless_move(task, sets, count);

    /* A trial has nothing to find in an empty table that any name and value fit. */
    bool is_idle_trial = false;
    if (task->args->dry_run && !task->store->facts.narrow)
        is_idle_trial = tables_is_empty(task->store, page->table);

    if (!is_idle_trial) {
        if (!gate_raise(&task->gate, sets, count))
            return false;
    }

    for (size_t i = 0; i < count; i++)
        page->changed += sets[i]->target > sets[i]->value;

    note_defined_by_counters(task, page, kind, sets, count);
    if (kind == KIND_SERIAL) {
        note_defined_by_counters(task, page, KIND_RULE, sets, count);
        note_defined_series(task, page, sets, count);
    }
    return true;
}

static bool merge_records(task *task, page *page) {
    if (!import_rekey(task, page))
        return false;
    if (text_equal(page->table->name, "pk_claim"))
        note_defined_by_claims(task, page);

    if (page->replaces && !text_equal(page->table->name, "pk_ledger")) {
        page->changed = gate_replace_rows(&task->gate, page->table, page->rows);
        return true;
    }

    /* A stamped page was tried first, and nothing has been issued since, unless by other scopes. */
    bool tried = task->args->transfer.stamp && !task->args->dry_run && page->scope.count == 0;
    page->changed = gate_merge_rows(&task->gate, page->table, page->rows, tried);
    return page->changed >= 0;
}

static bool merge_rows(task *task, page *page) {
    const char *table = page->table->name;
    if (text_equal(table, "pk_name"))
        return import_names(task, page);
    if (text_equal(table, "pk_definition"))
        return import_definitions(task, page);
    if (text_equal(table, rows_table(KIND_SERIAL)))
        return merge_counters(task, page, KIND_SERIAL);
    if (text_equal(table, rows_table(KIND_LAYOUT)))
        return merge_counters(task, page, KIND_LAYOUT);

    return merge_records(task, page);
}

/* An export of format 2 has a table for how each type prints its scopes, which is a kind of
 * definition now. */
static json_t *printed_scope_row(const json_t *row) {
    json_auto_t *body = json_pack("{sO?}", "scope", json_object_get(row, "spelling"));
    char *text = must_have(json_dumps(body, JSON_COMPACT));
    json_t *made = json_pack("{ss sO? ss}", "kind", kind_names[KIND_PRINTED], "name",
                             json_object_get(row, "name"), "body", text);
    free(text);
    return made;
}

/* A copy in the present format, since the job may run again. */
static json_t *migrate_row(const char *table, const json_t *row) {
    if (text_equal(table, "pk_scope"))
        return printed_scope_row(row);

    json_t *copy = json_deep_copy(row);
    json_t *tree = json_object_get(copy, "type");
    if (text_equal(table, "pk_claim") && tree) {
        json_object_set(copy, "tree", tree);
        json_object_del(copy, "type");
    }
    return copy;
}

/* Of a name, `apart` is no column, and says that another in the export folds alike. */
static bool is_row(const table *table, json_t *row) {
    if (!text_equal(table->name, "pk_name"))
        return tables_is_row(table, row);

    json_auto_t *columns = json_copy(row);
    json_object_del(columns, "apart");
    return tables_is_row(table, columns);
}

static bool read_page(task *task, page *page) {
    const transfer_arguments *args = &task->args->transfer;
    const char *table = args->table;
    if (text_equal(table, "pk_scope"))
        table = "pk_definition";

    page->table = tables_find(table);
    if (!page->table)
        return fail(&task->why, PKSEED_BAD_REQUEST, "'table' is not one that is exported");

    for (size_t i = 0; i < json_array_size(args->rows); i++) {
        json_t *row = migrate_row(args->table, json_array_get(args->rows, i));
        json_array_append_new(page->rows, row);
        if (!is_row(page->table, row))
            return fail(&task->why, PKSEED_BAD_REQUEST, "row %zu does not have the columns of %s",
                        i + 1, args->table);
    }
    return true;
}

static json_t *merge_page(task *task) {
    const transfer_arguments *args = &task->args->transfer;
    json_auto_t *rows = json_array();
    json_auto_t *defined = json_array();
    json_auto_t *lands = json_array();
    page page = {.rows = rows, .defined = defined, .lands = lands};
    if (!read_page(task, &page))
        return NULL;

    /* A scope's names come before its import begins, so that it keeps its first spelling. */
    bool is_of_scope = task->args->scope.given && !text_equal(page.table->name, "pk_name");
    if (is_of_scope && !import_scope_open_page(task, &page))
        return NULL;
    if (!merge_rows(task, &page))
        return NULL;

    bool is_logged = !args->stamp && !task->args->scope.given && page.changed > 0;
    task_commit(task, is_logged ? args->table : NULL, NULL,
                json_pack("{si}", "changed", page.changed));

    json_t *reply = json_pack("{si sO ss}", "changed", page.changed, "defined", defined,
                              "collation", task->store->facts.collation);
    if (json_array_size(lands) > 0)
        json_object_set(reply, "lands", lands);
    return reply;
}

static json_t *pass_stage(task *task) {
    const transfer_arguments *args = &task->args->transfer;
    bool begins = text_equal(args->stage, "begin");
    bool ends = text_equal(args->stage, "end");
    bool abandons = text_equal(args->stage, "abandon");
    bool is_stamped_stage = args->stamp && (begins || ends);
    if (!is_stamped_stage && !abandons)
        return task_refuse(task, PKSEED_BAD_REQUEST,
                           "'stage' is begin or end, with 'stamp', or abandon");

    bool was_unfinished = task->gate.state.importing != 0;
    if (begins != was_unfinished) {
        if (begins && !import_check_margin(task))
            return NULL;

        /* Only now, since the export's own counters have skipped it. */
        if (ends && args->margin > task->gate.state.margin)
            meta_set_margin(task->store, args->margin);

        meta_set_importing(task->store, begins ? args->stamp : 0);
        gate_drop_caches(&task->gate);
        task_commit(task, "store", NULL, json_pack("{ss}", "stage", args->stage));
    }

    return json_pack("{sb}", "was_unfinished", was_unfinished);
}

/* For a request that has a stamp. */
static bool check_stamp(task *task) {
    const transfer_arguments *args = &task->args->transfer;
    int64_t unfinished = task->gate.state.importing;
    if (unfinished && unfinished != args->stamp)
        return fail(&task->why, PKSEED_CONFLICT,
                    "the import of another file has not finished: repeat that one, or run "
                    "'pkseed import --abandon'");

    bool needs_begun = !task->args->dry_run && !text_equal(args->stage, "begin");
    if (needs_begun && !unfinished)
        return fail(&task->why, PKSEED_CONFLICT, "this import has been abandoned: run it again");

    return true;
}

json_t *import_page(task *task) {
    const transfer_arguments *args = &task->args->transfer;
    if (!args->stage && !args->table)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'table' is missing");
    if (!args->stage && !args->rows)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'rows' is missing");
    if (args->format > STORE_FORMAT)
        return task_refuse(task, PKSEED_CONFLICT,
                           "this export has format %jd, and this pkseedd reads %d: upgrade it",
                           args->format, STORE_FORMAT);

    if (!task_begin(task))
        return NULL;

    bool is_of_scope = task->args->scope.given != NULL;
    if (is_of_scope && task->gate.state.importing)
        return task_refuse(task, PKSEED_CONFLICT, IMPORT_UNFINISHED);
    if (is_of_scope && args->stage)
        return import_scope_pass_stage(task);

    if (!is_of_scope && args->stamp && !check_stamp(task))
        return NULL;

    if (args->stage)
        return pass_stage(task);

    return merge_page(task);
}
