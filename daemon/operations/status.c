#include "daemon/operations/status.h"

#include "common/version.h"
#include "daemon/generators/membership.h"
#include "daemon/operations/alerts.h"

static json_t *node_json(const engine *core) {
    return core->member.node == NO_NODE ? json_null() : json_integer(core->member.node);
}

void status_ping(engine *core, request *r) {
    request_reply(core, r,
                  json_pack("{ss so sb}", "version", PKSEED_VERSION, "node", node_json(core),
                            "ready", !alerts_not_ready(core)));
}

void status_summary(engine *core, request *r) {
    const char *health = membership_store_problem(core) ? "unreachable"
                         : core->member.rewound         ? "rewound"
                                                        : "ok";
    request_reply(core, r,
                  json_pack("{ss so so so ss sb sI sf si si so}", "version", PKSEED_VERSION, "host",
                            text_json(core->options.host), "node", node_json(core), "store",
                            text_json(core->options.store_label), "store_health", health, "ready",
                            !alerts_not_ready(core), "uptime_seconds",
                            (json_int_t)(core->now_ms - core->started_ms) / 1000, "rate",
                            stats_rate(&core->stats, core->now_ms), "counters",
                            (int)HASH_COUNT(core->counters.seeds), "waiting", core->room.waiting,
                            "alerts", alerts_to_json(core)));
}

void status_stats(engine *core, request *r) {
    request_reply(core, r, stats_to_json(&core->stats, core->now_ms));
}
