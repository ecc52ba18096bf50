#include "daemon/operations/alerts.h"

#include "daemon/generators/membership.h"

#define NEAR_END_SHARE 0.8
#define DAY_MS INT64_C(86400000)

enum { STEP_SHOWN_MS = 600000, LAYOUT_WARNING_DAYS = 730 };

static bool store_rewound(const engine *core, buffer *message) {
    int64_t count = core->member.rewound;
    if (count == 0 && core->member.restored) {
        buffer_add_text(message, "the store has gone back in time, and counters are being checked");
        return true;
    }
    buffer_printf(message, "%jd %s below what was reserved, and stopped", count,
                  count == 1 ? "counter is" : "counters are");
    return count > 0;
}

static bool store_unreachable(const engine *core, buffer *message) {
    const char *problem = membership_store_problem(core);
    if (problem)
        buffer_printf(message, "no store for %jd s: %s",
                      (core->now_ms - core->member.reached_ms) / 1000, problem);
    return problem != NULL;
}

static bool lease_at_risk(const engine *core, buffer *message) {
    const membership *member = &core->member;
    int64_t age = (core->now_ms - member->renewed_ms) / 1000;
    if (member->node == NO_NODE) {
        buffer_add_text(message, member->no_node.message);
        return member->joined && (core->options.node_given || !member->facts.adopted);
    }
    buffer_printf(message, "the lease on node %d was last renewed %jd s ago, and lasts %jd s",
                  member->node, age, core->options.lease_seconds);
    return age * 2 >= core->options.lease_seconds;
}

static bool counter_near_end(const engine *core, buffer *message) {
    const fullest_counter *fullest = &core->counters.fullest;
    buffer_printf(message, "'%s' has used %d%% of its numbers", fullest->name,
                  (int)(fullest->share * 100));
    return fullest->share >= NEAR_END_SHARE;
}

static bool layout_near_end(const engine *core, buffer *message) {
    for (const definition *known = core->known.all[KIND_LAYOUT]; known; known = known->hh.next) {
        const layout *plan = &known->plan;
        int64_t days = (layout_time_of(plan, layout_last_position(plan)) - core->wall_ms) / DAY_MS;
        /* One that ended long ago has been replaced. */
        if (!known->unreadable && days < LAYOUT_WARNING_DAYS && days > -30) {
            buffer_printf(message, "layout '%s' has %jd days left", known->name, MAX(days, 0));
            return true;
        }
    }
    return false;
}

static bool store_not_durable(const engine *core, buffer *message) {
    buffer_add_text(message, core->member.facts.weakness);
    return core->member.facts.weakness[0];
}

static bool clock_stepped_back(const engine *core, buffer *message) {
    int64_t age = core->now_ms - core->stepped_at_ms;
    buffer_printf(message, "the clock stepped back %jd s, %jd s ago", core->step_back_ms / 1000,
                  age / 1000);
    return core->step_back_ms > 0 && age < STEP_SHOWN_MS;
}

const alert alerts[] = {
    {"store_rewound", true, store_rewound,
     "With every daemon running, run 'pkseed recover' (try --dry-run first)."},
    {"store_unreachable", true, store_unreachable,
     "Bring the database back. Do not restart pkseedd: it is serving from memory."},
    {"lease_at_risk", false, lease_at_risk,
     "Bring the store back, or give a free --node ('pkseed daemons' lists them)."},
    {"counter_near_end", false, counter_near_end,
     "Make room: 'pkseed widen', a wider {seq:N}, or another parent code."},
    {"layout_near_end", false, layout_near_end,
     "Define a layout with more time bits, and move its callers to it."},
    {"store_not_durable", false, store_not_durable,
     "Change that now: a database crash could lose commits and repeat numbers."},
    {"clock_stepped_back", false, clock_stepped_back,
     "Check NTP on this host, and have it slew the clock rather than step it."},
    {0},
};

json_t *alerts_to_json(const engine *core) {
    json_t *list = json_array();
    for (const alert *kind = alerts; kind->name; kind++) {
        SCOPED_BUFFER message = {0};
        if (kind->is_on(core, &message))
            json_array_append_new(list,
                                  json_pack("{ss ss so ss}", "name", kind->name, "severity",
                                            kind->critical ? "critical" : "warning", "message",
                                            text_json(message.data), "fix", kind->fix));
    }
    return list;
}

/* In an outage a daemon stays ready while its caches should last, since all daemons would otherwise
 * be taken out of service together. */
const char *alerts_not_ready(const engine *core) {
    const char *problem = membership_store_problem(core);
    if (core->phase != RUNNING)
        return "the daemon is stopping";
    bool on_caches = core->member.opened &&
                     core->now_ms - core->member.reached_ms < core->options.outage_seconds * 1000;
    return on_caches ? NULL : problem;
}
