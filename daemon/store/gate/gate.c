#include "daemon/store/gate/gate.h"

#include <assert.h>

bool gate_begin(gate *gate) {
    const gate_policy *policy = &gate_policies[gate->reason];
    assert(gate->reason != REASON_NONE);

    gate->is_open = true;
    gate->created = 0;
    buffer_cut(&gate->moved, 0);

    if (policy->is_change)
        meta_begin_change(gate->store, &gate->state);
    else
        meta_begin_client_write(gate->store, &gate->state);

    return policy_check_store(policy, &gate->state, gate->why);
}

bool gate_commit(gate *gate, const change_record *change) {
    store *store = gate->store;
    if (gate->dry_run)
        return store_ok(store);

    /* The count is one row for the whole store, so it is held only for a moment. It comes before
     * the log, as it does for one that has made a name, or the two would deadlock. */
    meta_count_created(store, gate->created);
    if (change)
        changes_record(store, change);

    gate->is_open = false;
    if (!store_commit(store))
        return false;

    row_set **moved = (row_set **)(void *)gate->moved.data;
    rows_remember(store, moved, gate->moved.length / sizeof(row_set *));
    return store_ok(store);
}

void gate_free(gate *gate) {
    buffer_free(&gate->moved);
}

bool gate_name(gate *gate, name_question *questions, size_t count) {
    if (gate->is_open)
        return names_record(gate->store, questions, count, gate->why);

    names_look_up(gate->store, questions, count);
    return names_check(questions, count, gate->why);
}

bool gate_check_type(gate *gate, name type) {
    if (!gate_policies[gate->reason].issues)
        return true;

    json_auto_t *broadcast = definitions_read(gate->store, KIND_RETIRED, type.key);
    if (!get_flag(broadcast, "retired"))
        return true;

    definitions_refuse_retired(type, gate->why);
    return false;
}

static json_t *read_records(gate *gate, definition_kind kind, const name *scopes, size_t count) {
    json_t *records = json_object();
    for (size_t i = 0; i < count; i++) {
        if (scopes[i].text)
            json_object_set_new_nocheck(records, scopes[i].key, json_null());
    }

    definitions_read_many(gate->store, kind, records);
    return records;
}

bool gate_check_scopes(gate *gate, const name *scopes, size_t count, bool must_be_added) {
    if (!gate->is_open || gate_policies[gate->reason].reaches_retired)
        return true;

    json_auto_t *stopped = read_records(gate, KIND_SCOPE, scopes, count);
    json_auto_t *added = read_records(gate, KIND_ADDED, scopes, must_be_added ? count : 0);
    for (const name *scope = scopes; scope < scopes + count; scope++) {
        if (!scope->text)
            continue;

        if (!definitions_check_scope(scope->text, json_object_get(stopped, scope->key), gate->why))
            return false;
        if (must_be_added && !json_object_get(added, scope->key)) {
            definitions_refuse_unknown_scope(scope->text, gate->why);
            return false;
        }
    }

    return true;
}

void gate_drop_caches(gate *gate) {
    definitions_announce_raise(gate->store, gate->state.revision, EVERY_COUNTER, INT64_MAX);
}
