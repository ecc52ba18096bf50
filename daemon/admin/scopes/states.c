/* scope.add, scope.retire and scope.restore. Only flags in the store change: the counters stay, so
 * nothing can repeat. */
#include "daemon/admin/admin.h"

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

static bool any_has(task *task, const tenant *named, const char *flag) {
    for (size_t i = 0; i < named->count; i++) {
        if (get_flag(read_record(task, KIND_SCOPE, named->names[i]), flag))
            return true;
    }

    return false;
}

/* Over what each record has. */
static void write_flag(task *task, const tenant *named, definition_kind kind, const char *flag,
                       bool value) {
    for (size_t i = 0; i < named->count; i++) {
        json_auto_t *record = json_object();
        if (value)
            json_object_update(record, (json_t *)read_record(task, kind, named->names[i]));

        json_object_set_new(record, flag, json_boolean(value));
        definitions_write(task->store, task->gate.state.revision, kind, named->names[i].key,
                          record);
    }
}

static bool check_not_erased(task *task, const tenant *named) {
    for (size_t i = 0; i < named->count; i++) {
        const json_t *record = read_record(task, KIND_SCOPE, named->names[i]);
        if (get_flag(record, "erased"))
            return definitions_check_scope(named->names[0].text, record, &task->why);
    }

    return true;
}

json_t *add_scope(task *task) {
    tenant named;
    if (!begin_on_tenant(task, &named) || !check_not_erased(task, &named))
        return NULL;

    name scope = named.names[0];
    bool changed = !all_have(task, &named, KIND_ADDED, "added");
    if (changed) {
        write_flag(task, &named, KIND_ADDED, "added", true);
        tenants_add(task->store, scope, "");
        task_commit(task, scope.text, NULL, json_pack("{sb}", "added", true));
    }

    if (any_has(task, &named, "retired"))
        task_warn(task, "it is retired, and stays so until 'pkseed restore-scope'");
    return json_pack("{so sb}", "scope", text_json(scope.text), "changed", changed);
}

/* A mistyped name would seem to have been retired, while the real tenant went on. */
static bool check_exists(task *task, const tenant *named) {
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
    if (!begin_on_tenant(task, &named) || !check_exists(task, &named))
        return NULL;
    if (!task_check_confirmed(task, PKSEED_BAD_REQUEST, task->args->scope.given,
                              "every request for this scope will be refused"))
        return NULL;

    name scope = named.names[0];
    bool changed = !all_have(task, &named, KIND_SCOPE, "retired");
    if (changed) {
        for (size_t i = 0; i < named.count; i++)
            seeds_lock_tenant(task->store, named.names[i]);
        write_flag(task, &named, KIND_SCOPE, "retired", true);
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

json_t *restore_scope(task *task) {
    tenant named;
    if (!begin_on_tenant(task, &named) || !check_exists(task, &named) ||
        !check_not_erased(task, &named))
        return NULL;

    if (any_has(task, &named, "moved") &&
        !task_check_confirmed(task, PKSEED_CONFLICT, task->args->scope.given,
                              "this scope may be issuing in another store, whose numbers this one "
                              "would then repeat"))
        return NULL;

    name scope = named.names[0];
    bool changed = any_has(task, &named, "retired");
    if (changed) {
        write_flag(task, &named, KIND_SCOPE, "retired", false);
        task_commit(task, scope.text, json_pack("{sb}", "retired", true),
                    json_pack("{sb}", "retired", false));
    }

    return json_pack("{so sb sb}", "scope", text_json(scope.text), "retired", false, "changed",
                     changed);
}
