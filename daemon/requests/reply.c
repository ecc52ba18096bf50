/* Answers a request: counts it, hands the result to its listener, and lets it go. */
#include "daemon/requests/request.h"

static void finish(request *TAKEN request, const result *result) {
    runtime *runtime = request->room->runtime;
    request_unpark(request);

    int64_t took_us = runtime->hooks.stopwatch_us() - request->began_us;
    int64_t requests = 1 + request->copies_served;
    work_done done = {
        .count = requests, .values = request->args.count, .total_us = requests * took_us};
    stats_count_requests(&runtime->stats, runtime->now_ms, request->args.op, result->status, done);
    runtime->stats.by_door[request->door] += requests;

    if (request->totals && result->status)
        request->totals->errors++;
    else if (request->totals)
        request->totals->issued += request->args.count;

    request->answered = true;
    request->channel->deliver(request, result);
    if (!request->held)
        request_free(request);
}

void request_fail(request *request, const fault *why) {
    finish(request, &(result){.status = why->status, .message = why->message});
}

void request_reply(request *request, json_t *body) {
    finish(request, &(result){.body = must_have(body)});
    json_decref(body);
}

void request_add_run(request *request, int64_t first, int64_t count) {
    run *added = (void *)buffer_extend(&request->room->runs, sizeof(run));
    *added = (run){first, count};
}

void request_send_values(request *request, const shape *shape, json_t *extra) {
    buffer *runs = &request->room->runs;
    finish(request, &(result){.shape = shape,
                              .runs = (const run *)(void *)runs->data,
                              .run_count = runs->length / sizeof(run),
                              .body = extra});

    buffer_cut(runs, 0);
    json_decref(extra);
}

void request_send_exact_request(request *request) {
    const exact_request *exact_request = request->exact_request;
    if (exact_request->refusal) {
        request_fail(request, exact_request->refusal);
        return;
    }

    const shape *printed = &exact_request->shape;
    const char *reference = exact_request->reference;
    if (exact_request->replayed) {
        printed = &exact_request->replayed_shape;
        reference = exact_request->replayed_reference;
    }

    bool voided = exact_request->replayed && exact_request->voided;
    if (voided && request->bare) {
        char value[PKSEED_VALUE_SIZE];
        fault why;
        shape_print(printed, exact_request->first, value);
        fault_set(&why, PKSEED_CONFLICT, KEY_IS_VOID, value);
        request_fail(request, &why);
        return;
    }

    json_t *extra = NULL;
    if (voided || reference)
        extra = json_pack("{ss* ss*}", "state", voided ? "void" : NULL, "reference", reference);

    request_add_run(request, exact_request->first, exact_request->count);
    request_send_values(request, printed, extra);
}
