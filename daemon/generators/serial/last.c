/* serial.last: a number no lower than any that a plain counter has issued. The row says how far
 * every daemon has reserved, and this one knows how much of that is its own and unused. */
#include <stdlib.h>

#include "daemon/generators/serial/serial.h"

#include "daemon/store/recovery/rewinds.h"

enum { READINGS_MAX = 1000 };

typedef struct {
    job job;
    issuer *issuer;
    request *request;
    bool is_new; /* its name was, and another daemon may have recorded another spelling since */
    bool found;
    bool rewound;
    int64_t value;
    int64_t version;
    char row[NAME_SIZE];
} reading;

static void read_row(job *job, store *store) {
    reading *self = (reading *)job;
    if (self->is_new) {
        name_question type = {NAME_TYPE, .spelling = self->row};
        names_look_up(store, &type, 1);
        text_copy(self->row, sizeof self->row, type.name.text);
    }

    row_set rows = {.spec = rows_spec_named(self->row)};
    row_set *set = &rows;
    rows_read(store, &set, 1, ROWS_PEEK);

    self->found = set->found > 0;
    self->rewound = rewinds_is_rewound(set);
    self->value = set->value;
    self->version = set->version;
}

/* Whether the row was last written by this daemon's cached reservation. */
static bool is_ours(const reading *self, const counter *held) {
    if (!held || held->exact)
        return false;

    return held->reserved >= self->value && held->version >= self->version;
}

static void answer(const reading *self, request *TAKEN request, const counter *held) {
    fault why;
    if (self->rewound) {
        fault_set(&why, PKSEED_STORE_REWOUND,
                  "the counter is below what was reserved. Run 'pkseed recover'");
        request_fail(request, &why);
        return;
    }
    if (self->job.status != DB_OK) {
        fault_set(&why, PKSEED_UNAVAILABLE, "%s", self->job.error);
        request_fail(request, &why);
        return;
    }

    int64_t last = self->value;
    if (is_ours(self, held))
        counter_unused_range(held, &last);

    json_t *text = NULL;
    if (self->found)
        text = json_sprintf("%jd", last);
    request_reply(request, json_pack("{so?}", "last", text));
}

/* The row may show a reservation of our own that has yet to come back. */
static bool must_read_again(const reading *self, const counter *held) {
    if (self->job.status != DB_OK || self->job.abandoned)
        return false;
    if (!held || held->exact)
        return false;

    return held->reserving && self->version == held->version + 1;
}

static void take_row(job *job) {
    reading *self = (reading *)job;
    const counter *held = allocator_find(self->issuer->allocator, KIND_SERIAL, self->row);

    if (must_read_again(self, held)) {
        runtime_submit(self->issuer->runtime, job);
        return;
    }

    request *request = request_unhold(self->request);
    if (request)
        answer(self, request, held);
    free(self);
}

bool serial_check_numeric(const issuer *issuer, name type, fault *why) {
    const definition *known = catalog_find(issuer->catalog, KIND_SERIAL, type);
    if (!serial_name_is_free(issuer->catalog, type, why) || !catalog_check_readable(known, why))
        return false;

    if (!known)
        return true;

    return serial_type_check_numeric(&known->as.serial, type.text, why);
}

bool serial_last(issuer *issuer, request *request, fault *why) {
    name type = request->names.type;
    if (issuer->runtime->jobs_in[POOL_CLIENT_WRITE] >= READINGS_MAX)
        return fail(why, PKSEED_BUSY, "too many counters are being read");
    if (!serial_check_numeric(issuer, type, why))
        return false;
    if (!request_park(request, NULL, why))
        return false;

    reading *made = allocate(sizeof *made);
    made->job = (job){.pool = POOL_CLIENT_WRITE, .run = read_row, .done = take_row};
    made->issuer = issuer;
    made->request = request;
    made->is_new = request->names.are_new;
    text_copy(made->row, sizeof made->row, type.text);

    request->held = true;
    request->job = &made->job;
    runtime_submit(issuer->runtime, &made->job);
    return true;
}

/* All that this daemon can still issue is above this. */
static int64_t position_of(const counter *held) {
    if (held->range_count > 0)
        return held->ranges[0].below;

    return held->reserved;
}

bool serial_start_needs_store(const issuer *issuer, const request *request) {
    const counter *held = allocator_find(issuer->allocator, KIND_SERIAL, request->names.type.key);
    if (!held || !held->exists)
        return true;

    return position_of(held) < request->args.serial.after;
}

bool serial_refuse_start(issuer *issuer, request *request, fault *why) {
    if (!serial_check_numeric(issuer, request->names.type, why))
        return false;

    request_reply(request, json_pack("{sb sb}", "started", false, "raised", false));
    return true;
}
