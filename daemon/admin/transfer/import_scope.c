/* store.import with a `scope`. Only that scope is stopped: it is retired from the stage `begin`,
 * and nothing but the stage `end` of a move lets it issue. */
#include "daemon/admin/transfer/import_page.h"

#include "daemon/admin/scopes/states.h"

static bool is_unused(task *task, const tenant *named) {
    for (size_t i = 0; i < named->count; i++) {
        if (scope_name_is_used(task, named->names[i]))
            return false;
    }

    return true;
}

/* As opposed to having counters that only a copy, or an unfinished import, has brought. */
static bool has_issued_here(task *task, const tenant *named, const json_t *state) {
    if (get_flag(state, "copy") || json_object_get(state, "arriving"))
        return get_flag(state, "issued_here");

    return !is_unused(task, named);
}

/* What a scope has done since it left stands in place of what it left behind. */
static bool comes_back(const task *task, const json_t *state) {
    if (json_object_get(state, "arriving"))
        return get_flag(state, "replacing") && task->args->transfer.move > 0;

    return get_flag(state, "moved") && task->args->transfer.move > 0;
}

/* Those of a tenant in other letter case, which has only shared its plain name, do not count. */
static int64_t moves_known(task *task, const tenant *named, const json_t *state) {
    json_auto_t *exact = definitions_read(task->store, KIND_SCOPE, named->names[1].key);
    if (!exact && is_unused(task, named))
        return 0;

    return get_number(state, "moves", 0);
}

static bool check_may_arrive(task *task, const tenant *named, const json_t *state) {
    const char *scope = task->args->scope.given;
    int64_t move = task->args->transfer.move;
    if (!scope_check_not_erased(task, named))
        return false;

    if (move > 0 && move <= moves_known(task, named, state))
        return fail(&task->why, PKSEED_CONFLICT,
                    "this file is from an earlier move of '%.200s', which has been in this store "
                    "since: export it again from the store that has it now",
                    scope);

    if (!get_flag(state, "retired") && !is_unused(task, named))
        return fail(&task->why, PKSEED_CONFLICT,
                    "the scope '%.200s' is in use in this store. If it is the same tenant, retire "
                    "it here first",
                    scope);

    return true;
}

/* A trial must not record the name. */
static bool name_scope(task *task, tenant *named) {
    bool was_open = task->gate.is_open;
    task->gate.is_open = was_open && !task->args->dry_run;
    bool is_named = task_name_tenant(task, task->args->scope.given, named);
    task->gate.is_open = was_open;
    return is_named;
}

static bool check_begun(task *task, const json_t *state) {
    if (get_number(state, "arriving", 0) == task->args->transfer.stamp &&
        task->args->transfer.stamp)
        return true;

    return fail(&task->why, PKSEED_CONFLICT,
                "this import of the scope has not begun, or another has since: run it again");
}

bool import_scope_open_page(task *task, page *page) {
    if (!name_scope(task, &page->scope))
        return false;

    const json_t *state = scope_state(task, &page->scope);
    page->has_begun = json_object_get(state, "arriving") != NULL;
    page->replaces = comes_back(task, state);
    page->has_own_key = has_issued_here(task, &page->scope, state);

    /* The gate then leaves the caches alone, as for any import that has begun. */
    task->gate.state.importing = 1;

    if (task->args->dry_run)
        return check_may_arrive(task, &page->scope, state);

    return check_begun(task, state);
}

static json_t *begin(task *task, const tenant *named, const json_t *state) {
    if (!check_may_arrive(task, named, state) || !import_check_margin(task))
        return NULL;

    json_t *fields = json_pack("{sb sb sI sb sn}", "retired", true, "moved", true, "arriving",
                               (json_int_t)task->args->transfer.stamp, "replacing",
                               comes_back(task, state), "arrived");
    json_object_set_new(fields, "issued_here", json_boolean(has_issued_here(task, named, state)));

    /* A daemon may have cached numbers that the file has passed. */
    bool was_unfinished = json_object_get(state, "arriving") != NULL;
    if (!was_unfinished && !get_flag(state, "moved") && !is_unused(task, named))
        gate_drop_caches(&task->gate);

    scope_write_state(task, named, fields);
    tenants_add(task->store, named->names[0], "");
    return json_pack("{sb}", "was_unfinished", was_unfinished);
}

static json_t *end(task *task, const tenant *named, const json_t *state) {
    const transfer_arguments *args = &task->args->transfer;
    if (!check_begun(task, state))
        return NULL;

    json_t *fields = json_pack("{sn sn sb}", "arriving", "replacing", "copy", true);
    if (args->move > 0)
        json_object_update_new(fields, json_pack("{sb sn sn sn sn sI sI}", "retired", false,
                                                 "retired_in", "moved", "copy", "without_secret",
                                                 "moves", (json_int_t)args->move, "arrived",
                                                 (json_int_t)args->stamp));
    scope_write_state(task, named, fields);

    if (args->margin > task->gate.state.margin)
        meta_set_margin(task->store, args->margin);
    return json_pack("{sb}", "was_unfinished", true);
}

json_t *import_scope_pass_stage(task *task) {
    const transfer_arguments *args = &task->args->transfer;
    tenant named;
    if (!name_scope(task, &named))
        return NULL;

    const json_t *state = scope_state(task, &named);
    if (text_equal(args->stage, "ask") && args->stamp)
        return json_pack("{sb}", "arrived",
                         get_number(state, "arrived", 0) == args->stamp &&
                             !get_flag(state, "retired"));

    bool begins = text_equal(args->stage, "begin");
    if (!args->stamp || (!begins && !text_equal(args->stage, "end")))
        return task_refuse(task, PKSEED_BAD_REQUEST,
                           "with 'scope', 'stage' is ask, begin or end, with 'stamp'");

    json_t *reply = begins ? begin(task, &named, state) : end(task, &named, state);
    if (reply)
        task_commit(task, named.names[0].text, NULL, json_pack("{ss}", "stage", args->stage));
    return reply;
}

bool import_is_of_scope(const page *page, name scope) {
    for (size_t i = 0; i < page->scope.count; i++) {
        if (text_equal(page->scope.names[i].key, scope.key))
            return true;
    }

    return false;
}

bool import_check_not_erased(task *task, const name_cell *cells, size_t count) {
    json_auto_t *records = json_object();
    for (size_t i = 0; i < count; i++) {
        if (cells[i].names[NAME_SCOPE].key)
            json_object_set_new_nocheck(records, cells[i].names[NAME_SCOPE].key, json_null());
    }
    definitions_read_many(task->store, KIND_SCOPE, records);

    const char *scope;
    const json_t *record;
    json_object_foreach (records, scope, record) {
        if (get_flag(record, "erased"))
            return definitions_check_scope(scope, record, &task->why);
    }

    return true;
}
