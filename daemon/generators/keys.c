#include "daemon/generators/keys.h"

#include "daemon/store/ledger/key_census.h"
#include "daemon/store/reserve/plan.h"

#include "common/model/formats/calendar.h"

#include <stdlib.h>

enum { RECALLS_MAX = 1000 };

void keys_make_exact_request(const issuer *issuer, request *request, const shape *shape,
                             const exact_request_key *key, bool for_ever) {
    exact_request_free(request->exact_request);
    request->exact_request = exact_request_new(request->args.count, shape, key);

    ledger_entry *entry = &request->exact_request->entry;
    entry->issued_ms = issuer->runtime->wall_ms;
    entry->expires_ms = 0;
    if (!for_ever)
        entry->expires_ms = entry->issued_ms + issuer->options.key_days * DAY_MS;
}

typedef struct {
    job job;
    request *request;
    exact_request *exact_request;
    char serial_type[NAME_SIZE]; /* its key, or "" for a grade code */
    fault refusal;               /* if the key is new; none lets the request go on */

    const catalog *catalog;
    int64_t revision; /* of the serial type, when this was asked */
    bool type_has_no_keys;
} recall;

/* This daemon may not have heard yet of the definition that the values were scrambled under. */
static void take_stored_secret(store *store, const recall *asking) {
    json_auto_t *stored = definitions_read(store, KIND_SERIAL, asking->serial_type);
    serial_type type;
    fault ignored;
    if (serial_type_from_json(stored, &type, &ignored))
        asking->exact_request->shape.scrambler.key = type.key;
}

/* PostgreSQL shows a commit whose wait for its standby was cancelled. A later commit that has
 * locked a row waits until the standby has both. */
static void wait_for_standby(store *store) {
    store_state state;
    meta_begin_client_write(store, &state);
    store_commit(store);
}

static void recall_run(job *job, store *store) {
    recall *asking = (recall *)job;
    exact_request *exact = asking->exact_request;

    ledger_entry *wanted[2];
    size_t count = exact_request_wanted(exact, wanted);
    const db_rows *asked = ledger_ask(store, wanted, count);

    store_state state;
    meta_read_state(store, &state);
    if (meta_is_unexamined(&state))
        db_fail(&store->db, DB_FAILED, "the store has changed server, or gone back");

    ledger_index found = {0};
    ledger_take(store, asked, &found);
    if (*asking->serial_type)
        take_stored_secret(store, asking);

    bool replayed = plan_replay(exact, &found);
    if (replayed && !exact->refusal) {
        wait_for_standby(store);
        rows_remember_seen(store, KIND_SERIAL, &exact->replayed_from, 1);
    }
    ledger_index_free(&found);

    if (!replayed && asking->refusal.status == PKSEED_OK)
        asking->type_has_no_keys = !ledger_has_type(store, asking->serial_type);
}

/* A cached type records no keys, so until it is redefined the store need not be asked again. */
static void remember_no_keys(const recall *asking) {
    definition *known = catalog_find_key(asking->catalog, KIND_SERIAL, asking->serial_type);
    if (known && known->revision == asking->revision)
        known->has_no_keys = true;
}

static void answer(recall *asking, request *TAKEN request) {
    if (asking->job.status != DB_OK) {
        fault_set(&asking->refusal, PKSEED_UNAVAILABLE, "the key could not be looked up: %s",
                  asking->job.error);
        request_fail(request, &asking->refusal);
        return;
    }

    const exact_request *exact = asking->exact_request;
    if (exact->replayed && !exact->refusal) {
        request_send_exact_request(request);
    } else if (asking->refusal.status != PKSEED_OK) {
        request_fail(request, &asking->refusal);
    } else if (exact->refusal) {
        request_fail(request, exact->refusal);
    } else {
        request->key_is_new = true;
        request_resume(request);
    }
}

static void recall_done(job *job) {
    recall *asking = (recall *)job;
    if (job->status == DB_OK && asking->type_has_no_keys)
        remember_no_keys(asking);

    request *request = request_unhold(asking->request);
    if (request)
        answer(asking, request);

    free(asking);
}

static bool start_recall(issuer *issuer, request *request, fault refusal, fault *why) {
    if (issuer->runtime->jobs_in[POOL_CLIENT_WRITE] >= RECALLS_MAX)
        return fail(why, PKSEED_BUSY, "too many keys are being looked up");
    if (!request_park(request, NULL, why))
        return false;

    recall *asking = allocate(sizeof *asking);
    asking->job = (job){.pool = POOL_CLIENT_WRITE, .run = recall_run, .done = recall_done};
    asking->request = request;
    asking->exact_request = request->exact_request;
    asking->refusal = refusal;
    if (request->args.op == OP_SERIAL)
        text_copy(asking->serial_type, sizeof asking->serial_type, request->names.type.key);

    asking->catalog = issuer->catalog;
    const definition *known = catalog_find_key(issuer->catalog, KIND_SERIAL, asking->serial_type);
    if (known)
        asking->revision = known->revision;

    request->held = true;
    request->job = &asking->job;
    runtime_submit(issuer->runtime, &asking->job);
    return true;
}

bool keys_recall(issuer *issuer, request *request, fault *why) {
    if (status_allows_retry(why->status))
        return false;

    return start_recall(issuer, request, *why, why);
}

bool keys_recall_or_go_on(issuer *issuer, request *request, fault *why) {
    return start_recall(issuer, request, (fault){0}, why);
}
