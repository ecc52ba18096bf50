#include "daemon/store/heartbeat/check_in.h"

#include "daemon/store/gate/gate.h"
#include "daemon/store/recovery/freeze.h"
#include "daemon/store/recovery/rewinds.h"

bool check_in_is_due(const store_state *state) {
    if (!state->check_pending)
        return false;
    if (state->freeze == FREEZE_FAILOVER)
        return !state->foreign;

    return state->freeze == FREEZE_RECOVERING;
}

/* A dump that is loading onto a new server makes them one by one. */
static void require_every_table(store *store) {
    for (const table *each = tables; each->name; each++)
        db_later(&store->db, "SELECT 1 FROM %-s WHERE 0 = 1", each->name);
    store_send(store);
}

static void answer(store *store, const store_state *before) {
    high_water_visit visit = high_water_last_visit(store->high_water);
    if (before->foreign && store_ok(store))
        high_water_adopt_store(store->high_water, &store->db, before->store_id);

    freeze_answer(store, visit.owner, before);
}

/* The state is read first: a loss after that begins another round. */
void check_in_run(job *job, store *store) {
    check_in *check = (check_in *)job;
    store_state before;
    meta_read_state(store, &before);
    if (meta_is_unexamined(&before))
        db_fail(&store->db, DB_FAILED, "the store has changed again");

    bool puts_back = check_in_is_due(&before);
    if (puts_back) {
        require_every_table(store);
        freeze_demand_lost(store, &before);
        store_send(store);
        gate_put_back(store, &before);
    }

    rewinds_check_all(store, &job->abandoned);
    if (puts_back)
        answer(store, &before);

    check->round = before.round;
    meta_read_state(store, &check->after);
}
