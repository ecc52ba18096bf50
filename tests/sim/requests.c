/* A listener for the simulator: JSON goes into an engine, and JSON comes out. */
#include "tests/sim/sim.h"

#include <limits.h>
#include <string.h>

typedef struct {
    request asked;
    sim_daemon *to;
    exchange *seen;
} sim_request;

exchange *sim_new_exchange(sim_store *on, const json_t *request) {
    exchange *made = allocate(sizeof *made);
    *made = (exchange){.request = json_deep_copy(request),
                       .store = on,
                       .sent = ++sim.moments,
                       .answered = INT_MAX,
                       .sent_ms = sim.now_ms,
                       .answered_ms = INT64_MAX,
                       .heard_ms = sim.heard_ms};

    g_ptr_array_add(sim.exchanges, made);
    sim.unanswered++;
    return made;
}

void sim_answer(exchange *asked, json_t *reply) {
    asked->reply = reply;
    asked->answered = ++sim.moments;
    asked->answered_ms = sim.now_ms;
    asked->untroubled = sim.weather == CALM && asked->sent_ms - HEARING_MS >= sim.troubled_until_ms;

    sim.unanswered--;
    sim.on_answered(asked);
}

void sim_free_exchange(void *asked) {
    exchange *own = asked;
    json_decref(own->request);
    json_decref(own->reply);
    free(own);
}

/* A reply can hold 100,000 IDs, most of which follow each other. */
static json_t *read_runs(const char *list) {
    json_t *runs = json_array();
    json_t *last = NULL;

    for (char *at = strchr(list, '['); at && *at != ']'; at++) {
        json_int_t id = strtoll(at + strlen("[\""), &at, 10);
        if (last && id == json_integer_value(last) + 1) {
            json_integer_set(last, id);
        } else {
            last = json_integer(id);
            json_array_append_new(runs, json_pack("[Io]", id, last));
        }
    }
    return json_pack("{sb so}", "ok", true, "runs", runs);
}

static void deliver(request *asked, const result *given) {
    const sim_request *own = (sim_request *)asked;
    if (own->to->crashed) {
        sim_answer(own->seen, NULL);
        return;
    }

    SCOPED_BUFFER text = {0};
    result_add_json(given, NULL, &text);
    sim_trace("%s answers %.700s", own->to->name, text.data);

    bool has_ids = text_equal(get_text(own->seen->request, "op", ""), "id");
    if (has_ids && given->status == PKSEED_OK)
        sim_answer(own->seen, read_runs(text.data));
    else
        sim_answer(own->seen, must_have(json_loads(text.data, 0, NULL)));
}

static void release(request *asked) {
    free(asked);
}

const exchange *sim_send(sim_daemon *to, const json_t *fields, bool plain_route) {
    static const channel via = {deliver, release, NULL};
    sim_wake(to);

    exchange *seen = sim_new_exchange(to->store, fields);
    seen->run = to->run;
    seen->state_dir = to->state_dir;
    seen->plain_route = plain_route;
    seen->clock_shift_ms = to->clock_shift_ms;
    sim.on_sent(seen);

    sim_request *own = allocate(sizeof *own);
    engine_begin(to->engine, &own->asked, &via);
    own->to = to;
    own->seen = seen;
    own->asked.rights = RIGHTS_ALL;
    own->asked.lenient = plain_route;

    fault why;
    char *text = must_have(json_dumps(fields, JSON_COMPACT));
    sim_trace("%s is asked %.700s", to->name, text);
    if (arguments_decode(&own->asked.args, text, strlen(text), NULL, &why))
        engine_submit(to->engine, &own->asked);
    else
        request_fail(&own->asked, &why);

    free(text);
    return seen;
}

const exchange *sim_ask(sim_daemon *to, const json_t *fields) {
    const exchange *asked = sim_send(to, fields, false);
    sim_await_replies();
    return asked;
}
