/* store.export with a `scope`. Its first request settles whether the file is a move or a copy. */
#include "daemon/admin/admin.h"

#include "daemon/admin/scopes/holdings.h"
#include "daemon/admin/scopes/states.h"
#include "daemon/admin/transfer/export.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/held_rows.h"
#include "daemon/store/records/holds.h"

#include <stdlib.h>

/* The file has what the scope was given while such a type counted by scope, and no more. */
static void warn_of_shared_types(task *task, const holdings *all) {
    for (const holding *held = all->held; held < all->held + all->count; held++) {
        const series *series = held->kind == KIND_SERIAL ? holding_series(task, held) : NULL;
        if (series && !numbering_is_scoped(&series->type.scheme))
            task_warn(task, "'%.200s' no longer counts by scope: go on asking this store for it",
                      held->type.text);
    }
}

/* A copy that has arrived is retired too, and must not pass for the scope itself. */
static bool is_movable(const json_t *state) {
    bool is_own = !get_flag(state, "copy") && !json_object_get(state, "arriving");
    return get_flag(state, "retired") && !get_flag(state, "erased") && is_own;
}

/* Before any of the file is written, so that no file is a move without the store knowing. */
static int64_t mark_moved(task *task, const tenant *named, const json_t *state) {
    int64_t moves = get_number(state, "moves", 0);
    if (get_flag(state, "moved") && moves > 0)
        task_warn(task, "it has been exported as a move before: import it into one store only");
    else
        moves++;

    scope_write_state(
        task, named,
        json_pack("{sb sb sI}", "retired", true, "moved", true, "moves", (json_int_t)moves));
    task_commit(task, named->names[0].text, NULL, json_pack("{sb}", "moved", true));
    return moves;
}

json_t *begin_scope_export(task *task) {
    holdings all;
    if (!task_begin(task) || !holdings_load(task, HELD_IF_PRUNED, &all))
        return NULL;

    json_t *contents = export_contents(task);
    if (!contents)
        return NULL;

    warn_of_shared_types(task, &all);

    const json_t *state = scope_state(task, &all.named);
    json_object_set_new(contents, "scope", text_json(task->args->scope.given));
    if (get_flag(state, "erased"))
        json_object_set_new(contents, "erased", json_true());
    if (is_movable(state))
        json_object_set_new(contents, "move", json_integer(mark_moved(task, &all.named, state)));
    return contents;
}

static bool is_first_of_type(const holdings *all, size_t index) {
    for (size_t i = 0; i < index; i++) {
        if (name_equal(all->held[i].type, all->held[index].type))
            return false;
    }

    return true;
}

static void add_names(task *task, const holdings *all, json_t *rows) {
    for (size_t i = 0; i < all->named.count; i++)
        tenants_add_spellings(task->store, NAME_SCOPE, all->named.names[i], rows);

    for (size_t i = 0; i < all->count; i++) {
        if (is_first_of_type(all, i))
            tenants_add_spellings(task->store, NAME_TYPE, all->held[i].type, rows);
    }
}

static void add_body(json_t *rows, definition_kind kind, const char *key, json_t *TAKEN body) {
    if (!body)
        return;

    char *text = must_have(json_dumps(body, JSON_COMPACT));
    json_array_append_new(rows, json_pack("{ss so ss}", "kind", kind_names[kind], "name",
                                          text_json(key), "body", text));
    free(text);
    json_decref(body);
}

static void add_stored(task *task, json_t *rows, definition_kind kind, const char *key) {
    add_body(rows, kind, key, definitions_read(task->store, kind, key));
}

/* The type's closing becomes the scope's own, or it would close the other store's scopes too. */
static void add_closings(task *task, const holding *held, json_t *rows) {
    closing of_type = closings_read(task->store, held->type.key);
    json_auto_t *own = definitions_read(task->store, KIND_CLOSED, held->key);
    closing of_scope = closing_from_json(own);
    int before = closing_first_open_day(of_type, of_scope);
    if (!own && before == 0)
        return;

    int pruned = MAX(of_scope.pruned, of_type.pruned);
    json_t *body = json_pack("{si si}", "before", before, "pruned", pruned);
    json_object_update_missing(body, own);
    add_body(rows, KIND_CLOSED, held->key, body);

    if (pruned > 0)
        add_body(rows, KIND_CLOSED, held->type.key, json_pack("{si}", "scopes_pruned", pruned));
}

static void add_definitions(task *task, const holdings *all, json_t *rows) {
    for (size_t i = 0; i < all->count; i++) {
        const holding *held = &all->held[i];
        json_t *type = json_deep_copy(held->stored);
        if (!task->args->transfer.move && json_object_get(type, "scramble_key")) {
            json_object_del(type, "scramble_key");
            json_object_set_new(type, SECRET_WITHHELD, json_true());
        }

        add_body(rows, held->kind, held->type.key, type);
        if (held->kind == KIND_RULE)
            continue;

        add_stored(task, rows, KIND_SERIES, held->key);
        add_stored(task, rows, KIND_PRINTED, held->key);
        add_stored(task, rows, KIND_MISSING, held->key);
        add_closings(task, held, rows);
    }

    for (size_t i = 0; i < all->named.count; i++)
        add_stored(task, rows, KIND_ADDED, all->named.names[i].key);
    if (task->gate.state.margin > 0)
        add_stored(task, rows, KIND_MISSING, EVERY_SERIES);
}

static bool check_still_moving(task *task, const tenant *named) {
    int64_t move = task->args->transfer.move;
    const json_t *state = scope_state(task, named);
    bool is_same = get_flag(state, "moved") && get_number(state, "moves", 0) == move;
    if (move == 0 || (is_same && is_movable(state)))
        return true;

    return fail(&task->why, PKSEED_CONFLICT,
                "the scope has been restored or erased during its export");
}

json_t *export_scope_page(task *task, const table *from) {
    holdings all;
    if (!holdings_load(task, HELD_IF_PRUNED, &all))
        return NULL;

    json_auto_t *page = NULL;
    if (text_equal(from->name, "pk_name") || text_equal(from->name, "pk_definition"))
        page = json_pack("{s[] sn}", "rows", "after");
    else
        page = held_rows_export(task->store, from, all.held, all.count, task->args->transfer.after);

    if (text_equal(from->name, "pk_name"))
        add_names(task, &all, json_object_get(page, "rows"));
    if (text_equal(from->name, "pk_definition"))
        add_definitions(task, &all, json_object_get(page, "rows"));

    /* Afterwards, so that it held while the rows were read. */
    if (!check_still_moving(task, &all.named))
        return NULL;

    return json_incref(page);
}
