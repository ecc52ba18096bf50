/* The gate's part for erasing a scope. */
#include "daemon/store/gate/gate.h"

#include "daemon/store/gate/writes/writes.h"
#include "daemon/store/records/holds.h"

#include <assert.h>

void gate_erase(gate *gate, const holding *held) {
    assert(gate->reason == REASON_SCOPE && gate->is_open);
    if (gate->dry_run)
        return;

    write_erasure(gate->store, held);

    /* Nothing is left to restore, so its alert would never end. */
    json_auto_t *hold = definitions_read(gate->store, KIND_MISSING, held->key);
    if (held->kind == KIND_SERIAL && hold_is_on(hold))
        holds_release(gate->store, gate->state.revision, held->key);
}

void gate_erase_logged(gate *gate, const json_t *entry) {
    static const char *const fields[] = {"reason", "label", "key"};

    assert(gate->reason == REASON_SCOPE && gate->is_open);
    if (gate->dry_run)
        return;

    json_auto_t *kept = json_deep_copy(entry);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        json_object_del(json_object_get(kept, "before"), fields[i]);
        json_object_del(json_object_get(kept, "after"), fields[i]);
    }

    write_log_states(gate->store, kept);
}
