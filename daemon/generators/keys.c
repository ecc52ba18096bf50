#include "daemon/generators/keys.h"

#include "daemon/store/reserve/plan.h"

#include "common/model/serial/calendar.h"

#include <stdlib.h>

enum { RECALLS_MAX = 1000 };

void keys_make_order(const issuer *issuer, request *request, const shape *shape,
                     const order_key *key, bool for_ever) {
    order_free(request->order);
    request->order = order_new(request->args.count, shape, key);

    ledger_entry *entry = &request->order->entry;
    entry->issued_ms = issuer->runtime->wall_ms;
    entry->expires_ms = for_ever ? 0 : entry->issued_ms + issuer->options.key_days * DAY_MS;
}

typedef struct {
    job job;
    request *request;
    order *order;
    fault refusal; /* if the key is new */
} recall;

static void recall_run(job *job, store *store) {
    recall *asking = (recall *)job;
    ledger_entry *wanted[2];
    const db_rows *asked = ledger_ask(store, wanted, order_wanted(asking->order, wanted));
    store_send(store);

    ledger_index found = {0};
    ledger_take(store, asked, &found);
    if (plan_replay(asking->order, &found) && !asking->order->refusal)
        rows_remember_seen(store, KIND_SERIAL, &asking->order->replayed_from, 1);
    ledger_index_free(&found);
}

static void recall_done(job *job) {
    recall *asking = (recall *)job;
    request *request = request_unhold(asking->request);
    if (job->status != DB_OK)
        fault_set(&asking->refusal, PKSEED_UNAVAILABLE, "the key could not be looked up: %s",
                  job->error);

    if (request && job->status == DB_OK && asking->order->replayed && !asking->order->refusal)
        request_send_order(request);
    else if (request)
        request_fail(request, &asking->refusal);
    free(asking);
}

bool keys_recall(issuer *issuer, request *request, fault *why) {
    fault refusal = *why;
    if (status_allows_retry(why->status))
        return false;
    if (issuer->runtime->jobs_in[LANE_EDIT] >= RECALLS_MAX)
        return fail(why, PKSEED_BUSY, "too many keys are being looked up");
    if (!request_park(request, NULL, why))
        return false;

    recall *asking = allocate(sizeof *asking);
    *asking = (recall){{.lane = LANE_EDIT, .run = recall_run, .done = recall_done},
                       request,
                       request->order,

                       refusal};
    request->held = true;
    request->job = &asking->job;
    runtime_submit(issuer->runtime, &asking->job);
    return true;
}
