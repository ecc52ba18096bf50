/* The requests that clients make, and what each reply must satisfy. */
#include "tests/sim/sim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef enum {
    CACHED,
    DAILY,
    STRICT,
    GAPLESS,
    CODE,
    KEYED_CODE,
    ID,
    TWITTER,
    TENANT,
    OWN,
    SOLO,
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
    [TENANT] = "\"serial\",\"type\":\"tenant\"",
    [OWN] = "\"serial\",\"type\":\"own\"",   /* daemon 0's alone, so it must notice every rewind */
    [SOLO] = "\"serial\",\"type\":\"solo\"", /* likewise, and strict */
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
        [CACHED] = "cached",      [STRICT] = "strict", [GAPLESS] = "gapless", [CODE] = "tree-6-",
        [KEYED_CODE] = "tree-6-", [OWN] = "own",       [SOLO] = "solo"};
    char row[40];
    int64_t number = 0;

    text_number(strchr(value, '/') ? strchr(value, '/') + 1 : value, &number);
    if (own->kind == TENANT)
        snprintf(row, sizeof row, "tenant##%.1s", value);
    else if (own->kind == DAILY)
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

static void deliver(request *r, const result *result) {
    const sim_request *own = (sim_request *)r;
    pkseed_status status = result->status;
    if (own->to->crashed)
        return;

    SCOPED_BUFFER reply = {0};
    result_add_json(result, NULL, &reply);
    sim_trace("run %d: %s", own->to->run, reply.data);
    refusals += status != PKSEED_OK;
    bool rewound = own->kind >= OWN || (sim.restoring && status == PKSEED_STORE_REWOUND);
    if (status && !status_allows_retry(status) && !rewound)
        sim_violation("refusal: %s", reply.data);
    json_auto_t *parsed = json_loads(reply.data, 0, NULL);
    const json_t *values = json_object_get(parsed, "ids");
    if (values && (int64_t)json_array_size(values) != r->args.count)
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
    *own = (sim_request){.to = to, .kind = kind, .strict_before = highest_strict};
    engine_begin(to->engine, &own->asked, &via);
    own->asked.rights = RIGHTS_ALL;
    text_copy(own->key, sizeof own->key, key);
    sim_trace("to run %d: %s", to->run, text);

    fault why;
    if (!arguments_decode(&own->asked.args, text, strlen(text), NULL, &why))
        sim_violation("the simulator's own request is bad: %s", why.message);
    engine_submit(to->engine, &own->asked);
}

/* A keyed request's count follows from its key, so that a retry is the same request. */
static void send_use(sim_daemon *to, use kind, int key_number) {
    SCOPED_BUFFER text = {0};
    char key[24] = "";
    bool keyed = kind == GAPLESS || kind == KEYED_CODE || kind == TENANT;
    buffer_printf(&text, "{\"op\":%s,\"count\":%d", requests[kind],
                  1 + (keyed ? key_number % 3 : roll(&sim.luck, one_in(&sim.luck, 8) ? 30 : 3)));

    if (keyed) {
        snprintf(key, sizeof key, "%d-%d", (int)kind, key_number);
        buffer_printf(&text, ",\"key\":\"%s\"", key);
    }
    if (kind == TENANT)
        buffer_printf(&text, ",\"scope\":\"%d\"", key_number % TENANTS);

    buffer_add_text(&text, "}");
    send_text(to, kind, key, text.data);
}

void clients_send_something(sim_daemon *to) {
    use kind = (use)roll(&sim.luck, to == sim.daemons ? CHANGE : OWN);
    bool retry = !sim.restoring && keys[kind] > 0 && one_in(&sim.luck, 3);
    int key_number = retry ? roll(&sim.luck, keys[kind]) : keys[kind]++;

    for (int copies = !sim.restoring && one_in(&sim.luck, 10) ? 2 : 1; copies > 0; copies--)
        send_use(to, kind, key_number);
}

static void define(sim_daemon *to, const char *type, const char *fields) {
    SCOPED_BUFFER text = {0};
    buffer_printf(&text, "{\"op\":\"serial.define\",\"type\":\"%s\",%s}", type, fields);
    send_text(to, CHANGE, "", text.data);
}

void clients_define(void) {
    define(sim.daemons, "daily", "\"format\":\"{yyyy}-{MM}-{dd}/{seq:6}\"");
    define(sim.daemons, "strict", "\"mode\":\"strict\"");
    define(sim.daemons, "solo", "\"mode\":\"strict\"");
    define(sim.daemons, "tenant", "\"mode\":\"gapless\",\"format\":\"{scope}/{seq:6}\"");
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

static void check_no_holes(const char *row) {
    checker_no_holes(
        row, db_value(sim_store_direct(), "SELECT value FROM pk_seed WHERE type = %s", row));
}

void clients_check_service(void) {
    refusals = 0;
    for (int key = 0; key < MAX(keys[GAPLESS], keys[TENANT]); key++) {
        send_use(&sim.daemons[key % DAEMONS], GAPLESS, key);
        send_use(&sim.daemons[key % DAEMONS], TENANT, key);
    }
    for (sim_daemon *to = sim.daemons; to < sim.daemons + DAEMONS; to++)
        for (use kind = 0; kind < (to == sim.daemons ? CHANGE : OWN); kind++)
            send_use(to, kind, keys[kind]++);

    sim_settle();
    if (refusals > 0)
        sim_violation("service: %d requests failed after the faults had ended", refusals);
    check_no_holes("gapless");
    for (int tenant = 0; tenant < TENANTS; tenant++) {
        char row[24];
        snprintf(row, sizeof row, "tenant##%d", tenant);
        check_no_holes(row);
    }
}
