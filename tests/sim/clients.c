/* The requests that clients make, and what each reply must satisfy. */
#include "tests/sim/sim.h"

#include <stdio.h>
#include <string.h>

typedef enum {
    CACHED,
    DAILY,
    STRICT,
    GAPLESS,
    CODE,
    KEYED_CODE,
    ID,
    TWITTER,
    OWN,
    CHANGE,
    USES
} use;

static const char *const requests[CHANGE] = {
    [CACHED] = "\"serial\",\"type\":\"cached\"",
    [DAILY] = "\"serial\",\"type\":\"daily\"",
    [STRICT] = "\"serial\",\"type\":\"strict\"",
    [GAPLESS] = "\"serial\",\"type\":\"gapless\"",
    [CODE] = "\"code\",\"type\":\"tree\",\"rule\":\"6\"",
    [KEYED_CODE] = "\"code\",\"type\":\"tree\",\"rule\":\"6\"",
    [ID] = "\"id\"",
    [TWITTER] = "\"id\",\"layout\":\"twitter\"",
    [OWN] = "\"serial\",\"type\":\"own\"", /* daemon 0's alone, so it must notice every rewind */
};

typedef struct {
    request asked;
    sim_daemon *to;
    use kind;
    char key[24];
    int64_t strict_before; /* the highest strict number that anyone had when this was sent */
} sim_request;

static int keys[USES], refusals;
static int64_t highest_strict, last_position[DAEMONS][USES][NODE_MAX + 1];

void clients_reset(void) {
    memset(keys, 0, sizeof keys);
    memset(last_position, 0, sizeof last_position);
    highest_strict = 0;
}

static int64_t read_snowflake(const sim_request *own, int64_t id, char *row, size_t size) {
    bool twitter = own->kind == TWITTER;
    int64_t node = twitter ? id >> 12 & 1023 : id >> 56;
    int64_t position = twitter ? id >> 22 << 12 | (id & 4095) : id & ((INT64_C(1) << 56) - 1);
    int64_t *last = &last_position[own->to - sim.daemons][own->kind][node];
    snprintf(row, size, "%s:%jd", twitter ? "twitter" : "default", node);
    if (position <= *last)
        sim_violation("order: the IDs of %s went down", row);
    return *last = position;
}

static void check_value(const sim_request *own, const char *value) {
    static const char *const rows[USES] = {
        [CACHED] = "cached", [STRICT] = "strict",      [GAPLESS] = "gapless",
        [CODE] = "tree-6-",  [KEYED_CODE] = "tree-6-", [OWN] = "own"};
    char row[40];
    int64_t number = 0;
    text_number(own->kind == DAILY ? value + strlen("2025-02-25/") : value, &number);
    if (own->kind == DAILY)
        snprintf(row, sizeof row, "daily#%.10s", value);
    else if (own->kind == ID || own->kind == TWITTER)
        number = read_snowflake(own, number, row, sizeof row);
    else
        text_copy(row, sizeof row, rows[own->kind]);
    checker_value(row, number, *own->key ? ANY_WRITER : own->to->run, *own->key ? own->key : NULL);
    if (own->kind == STRICT && number < own->strict_before)
        sim_violation("order: strict gave %jd after %jd", number, own->strict_before);
    if (own->kind == STRICT)
        highest_strict = MAX(highest_strict, number);
}

static void deliver(request *r, pkseed_status status, buffer *reply) {
    const sim_request *own = (sim_request *)r;
    if (own->to->crashed)
        return;
    sim_trace("run %d: %s", own->to->run, reply->data);
    refusals += status != PKSEED_OK;
    if (status && !status_allows_retry(status) && own->kind != OWN && own->kind != CHANGE)
        sim_violation("refusal: %s", reply->data);
    json_auto_t *parsed = json_loads(reply->data, 0, NULL);
    const json_t *values = json_object_get(parsed, "ids");
    if (values && (int64_t)json_array_size(values) != r->count)
        sim_violation("a batch is not whole");
    for (size_t i = 0; i < json_array_size(values); i++)
        check_value(own, json_string_value(json_array_get(values, i)));
    if (values && *own->key)
        checker_key(own->key, values);
}

static void release(request *r) {
    free(r);
}

static void send_text(sim_daemon *to, use kind, const char *key, const char *text) {
    static const channel via = {deliver, release, NULL};
    sim_request *own = allocate(sizeof *own);
    *own = (sim_request){{.via = &via, .rights = RIGHTS_ALL}, to, kind, "", highest_strict};
    text_copy(own->key, sizeof own->key, key);
    sim_trace("to run %d: %s", to->run, text);
    if (request_parse(to->core, &own->asked, text, strlen(text)))
        request_run(to->core, &own->asked);
}

/* A keyed request's count follows from its key, so that a retry is the same request. */
static void send_use(sim_daemon *to, use kind, int key_number) {
    SCOPED_BUFFER text = {0};
    char key[24] = "";
    bool keyed = kind == GAPLESS || kind == KEYED_CODE;
    buffer_printf(&text, "{\"op\":%s,\"count\":%d", requests[kind],
                  1 + (keyed ? key_number % 3 : roll(&sim.luck, one_in(&sim.luck, 8) ? 30 : 3)));
    if (keyed) {
        snprintf(key, sizeof key, "%d-%d", (int)kind, key_number);
        buffer_printf(&text, ",\"key\":\"%s\"", key);
    }
    buffer_add_text(&text, "}");
    send_text(to, kind, key, text.data);
}

void clients_send_something(sim_daemon *to) {
    use kind = (use)roll(&sim.luck, to == sim.daemons ? CHANGE : OWN);
    bool retry = keys[kind] > 0 && one_in(&sim.luck, 3);
    send_use(to, kind, retry ? roll(&sim.luck, keys[kind]) : keys[kind]++);
}

static void define(sim_daemon *to, const char *type, const char *fields) {
    SCOPED_BUFFER text = {0};
    buffer_printf(&text, "{\"op\":\"serial.define\",\"type\":\"%s\",%s}", type, fields);
    send_text(to, CHANGE, "", text.data);
}

void clients_define(void) {
    define(sim.daemons, "daily", "\"format\":\"{yyyy}-{MM}-{dd}/{seq:6}\"");
    define(sim.daemons, "strict", "\"mode\":\"strict\"");
    define(sim.daemons, "gapless", "\"mode\":\"gapless\"");
}

void clients_change_something(sim_daemon *to) {
    static const char *const changes[] = {"\"mode\":\"strict\"", "\"mode\":\"cached\"",
                                          "\"step\":2", "\"start\":90"};
    SCOPED_BUFFER text = {0};
    buffer_printf(&text, "{\"op\":\"seed.raise\",\"type\":\"cached\",\"value\":%d}",
                  roll(&sim.luck, 400));
    if (one_in(&sim.luck, 3))
        send_text(to, CHANGE, "", text.data);
    else
        define(to, one_in(&sim.luck, 2) ? "cached" : "daily",
               changes[roll(&sim.luck, COUNT_OF(changes))]);
}

void clients_check_service(void) {
    refusals = 0;
    for (int key = 0; key < keys[GAPLESS]; key++)
        send_use(&sim.daemons[key % DAEMONS], GAPLESS, key);
    for (sim_daemon *to = sim.daemons; to < sim.daemons + DAEMONS; to++)
        for (use kind = 0; kind < (to == sim.daemons ? CHANGE : OWN); kind++)
            send_use(to, kind, keys[kind]++);
    sim_settle();
    if (refusals > 0)
        sim_violation("service: %d requests failed after the faults had ended", refusals);
    checker_no_holes("gapless", db_value(sim_store_direct(),
                                         "SELECT value FROM pk_seed WHERE type = 'gapless'"));
}
