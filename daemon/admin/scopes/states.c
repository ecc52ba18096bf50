/* scope.add, scope.retire and scope.restore. Only flags in the store change: the counters stay, so
 * nothing can repeat. */
#include "daemon/admin/admin.h"

#include "daemon/admin/scopes/states.h"
#include "daemon/store/heartbeat/daemons.h"
#include "daemon/store/records/tenants.h"

enum { WAIT_MS = 2500, POLL_MS = 100 };

static bool begin_on_tenant(task *task, tenant *named) {
    return task_begin(task) && task_name_tenant(task, task->args->scope.given, named);
}

static const json_t *read_record(task *task, definition_kind kind, name scope) {
    return task_keep(task, definitions_read(task->store, kind, scope.key));
}

static bool all_have(task *task, const tenant *named, definition_kind kind, const char *flag) {
    for (size_t i = 0; i < named->count; i++) {
        if (!get_flag(read_record(task, kind, named->names[i]), flag))
            return false;
    }

    return true;
}

bool scope_name_is_used(task *task, name scope) {
    const char **entries;
    return tenants_entries(task->store, scope, &entries) > 0;
}

static void add_to_state(json_t *state, const json_t *record) {
    const char *field;
    json_t *value;
    json_object_foreach ((json_t *)record, field, value) {
        if (json_is_true(value) || json_integer_value(value) > get_number(state, field, 0))
            json_object_set(state, field, value);
    }
}

/* Tenants that differ only in letter case share their plain name, and what is done to one must not
 * pass for done to the other. */
json_t *scope_state(task *task, const tenant *named) {
    json_t *state = task_keep(task, json_object());
    const json_t *plain = read_record(task, KIND_SCOPE, named->names[0]);
    const json_t *exact = read_record(task, KIND_SCOPE, named->names[named->count - 1]);
    if (!plain && !exact)
        return state;

    bool uses_plain = scope_name_is_used(task, named->names[0]);
    bool uses_exact = scope_name_is_used(task, named->names[named->count - 1]);
    add_to_state(state, exact);
    if (!uses_exact || (uses_plain && !get_flag(plain, "erased")))
        add_to_state(state, plain);

    if ((uses_plain && !get_flag(plain, "retired")) || (uses_exact && !get_flag(exact, "retired")))
        json_object_del(state, "retired");
    return state;
}

void scope_write_state(task *task, const tenant *named, json_t *fields) {
    for (size_t i = 0; i < named->count; i++) {
        json_auto_t *record = json_object();
        json_object_update(record, (json_t *)read_record(task, KIND_SCOPE, named->names[i]));
        if (get_flag(record, "erased"))
            continue;

        const char *field;
        json_t *value;
        json_object_foreach (fields, field, value) {
            if (json_is_null(value))
                json_object_del(record, field);
            else
                json_object_set(record, field, value);
        }

        definitions_write(task->store, task->gate.state.revision, KIND_SCOPE, named->names[i].key,
                          record);
    }

    json_decref(fields);
}

bool scope_check_not_erased(task *task, const tenant *named) {
    const json_t *state = scope_state(task, named);
    if (get_flag(state, "erased"))
        return definitions_check_scope(named->names[0].text, state, &task->why);

    return true;
}

static void write_added(task *task, const tenant *named) {
    json_auto_t *record = json_pack("{sb}", "added", true);
    for (size_t i = 0; i < named->count; i++)
        definitions_write(task->store, task->gate.state.revision, KIND_ADDED, named->names[i].key,
                          record);
}

json_t *add_scope(task *task) {
    tenant named;
    if (!begin_on_tenant(task, &named) || !scope_check_not_erased(task, &named))
        return NULL;

    name scope = named.names[0];
    bool changed = !all_have(task, &named, KIND_ADDED, "added");
    if (changed) {
        write_added(task, &named);
        tenants_add(task->store, scope, "");
        task_commit(task, scope.text, NULL, json_pack("{sb}", "added", true));
    }

    if (get_flag(scope_state(task, &named), "retired"))
        task_warn(task, "it is retired, and stays so until 'pkseed restore-scope'");
    return json_pack("{so sb}", "scope", text_json(scope.text), "changed", changed);
}

/* A mistyped name would seem to have been retired, while the real tenant went on. */
bool scope_check_exists(task *task, const tenant *named) {
    for (size_t i = 0; i < named->count; i++) {
        if (tenants_has(task->store, named->names[i]))
            return true;
    }

    return fail(&task->why, PKSEED_NOT_FOUND, "there is no scope '%.200s'",
                task->args->scope.given);
}

static json_t *await_daemons(task *task, int64_t revision) {
    json_t *behind = daemons_behind(task->store, revision, task->owner);
    for (int waited = 0; json_array_size(behind) > 0 && waited < WAIT_MS; waited += POLL_MS) {
        json_decref(behind);
        task->store->pause(POLL_MS);
        behind = daemons_behind(task->store, revision, task->owner);
    }

    return behind;
}

json_t *retire_scope(task *task) {
    tenant named;
    if (!begin_on_tenant(task, &named) || !scope_check_exists(task, &named))
        return NULL;
    if (!task_check_confirmed(task, PKSEED_BAD_REQUEST, task->args->scope.given,
                              "every request for this scope will be refused"))
        return NULL;

    name scope = named.names[0];
    bool changed = !all_have(task, &named, KIND_SCOPE, "retired");
    if (changed) {
        for (size_t i = 0; i < named.count; i++)
            seeds_lock_tenant(task->store, named.names[i]);
        scope_write_state(task, &named,
                          json_pack("{sb sI}", "retired", true, "retired_in",
                                    (json_int_t)task->gate.state.revision));
    }

    task_commit(task, changed ? scope.text : NULL, json_pack("{sb}", "retired", false),
                json_pack("{sb}", "retired", true));

    json_auto_t *revisions = definitions_revisions(task->store, KIND_SCOPE, &scope.key, 1);
    json_t *behind = await_daemons(task, get_number(revisions, scope.key, 0));
    if (json_array_size(behind) > 0)
        task_warn(task, "the daemons that are listed have not heard of it, and may still serve it "
                        "from their caches");

    return json_pack("{so sb sb so}", "scope", text_json(scope.text), "retired", true, "changed",
                     changed, "daemons", behind);
}

bool scope_check_stopped(task *task, const tenant *named) {
    const json_t *state = scope_state(task, named);
    if (!get_flag(state, "retired"))
        return fail(&task->why, PKSEED_CONFLICT,
                    "the scope '%.200s' is not retired: run 'pkseed retire-scope' first",
                    task->args->scope.given);

    const char *key = named->names[0].key;
    int64_t retired_in = get_number(state, "retired_in", 0);
    if (retired_in == 0) {
        json_auto_t *revisions = definitions_revisions(task->store, KIND_SCOPE, &key, 1);
        retired_in = get_number(revisions, key, 0);
    }

    json_auto_t *behind = daemons_behind(task->store, retired_in, task->owner);
    const json_t *first = json_array_get(behind, 0);
    if (!first)
        return true;

    return fail(&task->why, PKSEED_CONFLICT,
                "the daemon %s on %.100s has not heard that the scope is retired, and may still "
                "serve it: try again when it has, or when its lease has run out",
                get_text(first, "id", ""), get_text(first, "host", ""));
}

/* No confirmation makes these safe. */
static bool check_is_whole(task *task, const json_t *state) {
    if (json_object_get(state, "arriving"))
        return fail(&task->why, PKSEED_CONFLICT,
                    "the import of this scope has not finished, so it may lack counters: run it "
                    "again");
    if (get_flag(state, "without_secret"))
        return fail(&task->why, PKSEED_CONFLICT,
                    "this scope is a copy without its scramble secret, so its values could repeat: "
                    "retire it in its own store, export it again, and import that file");

    return true;
}

json_t *restore_scope(task *task) {
    tenant named;
    if (!begin_on_tenant(task, &named) || !scope_check_exists(task, &named) ||
        !scope_check_not_erased(task, &named))
        return NULL;

    const json_t *state = scope_state(task, &named);
    if (!check_is_whole(task, state))
        return NULL;

    if (get_flag(state, "moved") &&
        !task_check_confirmed(task, PKSEED_CONFLICT, task->args->scope.given,
                              "this scope may be issuing in another store, whose numbers this one "
                              "would then repeat"))
        return NULL;

    name scope = named.names[0];
    bool changed = get_flag(state, "retired");
    if (changed) {
        scope_write_state(task, &named,
                          json_pack("{sb sn sn sn sn}", "retired", false, "retired_in", "moved",
                                    "copy", "arrived"));
        task_commit(task, scope.text, json_pack("{sb}", "retired", true),
                    json_pack("{sb}", "retired", false));
    }

    return json_pack("{so sb sb}", "scope", text_json(scope.text), "retired", false, "changed",
                     changed);
}
