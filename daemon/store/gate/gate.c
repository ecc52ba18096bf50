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

bool gate_commit(gate *gate) {
    store *store = gate->store;
    if (gate->dry_run)
        return store_ok(store);

    /* The count is one row for the whole store, so it is held only for a moment. */
    meta_count_created(store, gate->created);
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

void gate_drop_caches(gate *gate) {
    definitions_announce_raise(gate->store, gate->state.revision, EVERY_COUNTER, INT64_MAX);
}
