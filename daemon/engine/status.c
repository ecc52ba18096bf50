#include "daemon/engine/status.h"

#include "common/base/version.h"
#include "daemon/engine/alerts.h"

static json_t *node_json(const engine *engine) {
    return engine->issuer.node == NO_NODE ? json_null() : json_integer(engine->issuer.node);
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

bool status_summary(engine *engine, request *request, fault *why) {
    const runtime *runtime = &engine->runtime;
    const char *health = membership_problem(&engine->member) ? "unreachable"
                         : engine->member.rewound            ? "rewound"
                         : engine->catalog.state.importing   ? "importing"
                                                             : "ok";

    (void)why;
    request_reply(request,
                  json_pack("{ss so so so ss si sb sI sf si si so}", "version", PKSEED_VERSION,
                            "host", text_json(engine->options.host), "node", node_json(engine),
                            "store", text_json(engine->options.store_label), "store_health", health,
                            "store_format", store_format(engine), "ready",
                            !engine_not_ready(engine), "uptime_seconds",
                            (json_int_t)(runtime->now_ms - engine->started_ms) / 1000, "rate",
                            stats_rate(&runtime->stats, runtime->now_ms), "counters",
                            (int)allocator_count(engine->issuer.allocator), "waiting",
                            engine->room.waiting, "alerts", alerts_to_json(engine)));
    return true;
}

bool status_stats(engine *engine, request *request, fault *why) {
    (void)why;
    json_t *reply = stats_to_json(&engine->runtime.stats, engine->runtime.now_ms),
           *doors = json_object();
    for (door door = 0; door < DOOR_COUNT; door++)
        json_object_set_new(doors, door_names[door],
                            json_integer(engine->runtime.stats.by_door[door]));

    json_object_set_new(reply, "requests_by_listener", doors);
    request_reply(request, reply);
    return true;
}
