#include "daemon/engine/reports/status.h"

#include "common/base/version.h"
#include "daemon/engine/reports/alerts.h"

static json_t *node_json(const engine *engine) {
    if (engine->issuer.node == NO_NODE)
        return json_null();

    return json_integer(engine->issuer.node);
}

/* 0 until it is known. */
static int store_format(const engine *engine) {
    if (engine->member.opened)
        return STORE_FORMAT;

    return engine->member.found_format;
}

bool status_ping(engine *engine, request *request, fault *why) {
    (void)why;
    request_reply(request, json_pack("{ss so sb}", "version", PKSEED_VERSION, "node",
                                     node_json(engine), "ready", !engine_not_ready(engine)));
    return true;
}

static const char *store_health(const engine *engine) {
    if (engine->member.refused)
        return "refused";
    if (membership_problem(&engine->member))
        return "unreachable";

    freeze_kind freeze = engine->member.state.freeze;
    if (freeze == FREEZE_HARMLESS || freeze == FREEZE_FAILOVER)
        return "checking";
    if (engine->member.rewound || freeze != FREEZE_NONE)
        return "rewound";
    if (engine->catalog.state.importing)
        return "importing";

    return "ok";
}

bool status_summary(engine *engine, request *request, fault *why) {
    (void)why;
    const runtime *runtime = &engine->runtime;
    int64_t uptime_seconds = (runtime->now_ms - engine->started_ms) / 1000;
    int64_t counters = (int64_t)allocator_count(engine->issuer.allocator);

    json_t *reply = json_object();
    json_object_set_new(reply, "version", json_string(PKSEED_VERSION));
    json_object_set_new(reply, "host", text_json(engine->options.host));
    json_object_set_new(reply, "node", node_json(engine));
    json_object_set_new(reply, "store", text_json(engine->options.store_label));
    json_object_set_new(reply, "store_health", json_string(store_health(engine)));
    json_object_set_new(reply, "store_format", json_integer(store_format(engine)));
    json_object_set_new(reply, "ready", json_boolean(!engine_not_ready(engine)));
    json_object_set_new(reply, "uptime_seconds", json_integer(uptime_seconds));
    json_object_set_new(reply, "rate", json_real(stats_rate(&runtime->stats, runtime->now_ms)));
    json_object_set_new(reply, "counters", json_integer(counters));
    json_object_set_new(reply, "waiting", json_integer(engine->room.waiting));
    json_object_set_new(reply, "alerts", alerts_to_json(engine));

    request_reply(request, reply);
    return true;
}

bool status_stats(engine *engine, request *request, fault *why) {
    (void)why;
    json_t *reply = stats_to_json(&engine->runtime.stats, engine->runtime.now_ms);

    json_t *doors = json_object();
    for (door door = 0; door < DOOR_COUNT; door++)
        json_object_set_new(doors, door_names[door],
                            json_integer(engine->runtime.stats.by_door[door]));

    json_object_set_new(reply, "requests_by_listener", doors);
    request_reply(request, reply);
    return true;
}
