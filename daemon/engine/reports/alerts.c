#include "daemon/engine/reports/alerts.h"

#include <sys/param.h>

#include "common/model/formats/calendar.h"
#include "daemon/store/records/holds.h"

enum { STEP_SHOWN_MS = 600000, LAYOUT_WARNING_DAYS = 730, LAYOUT_REPLACED_DAYS = 30 };

static bool store_rewound(const engine *engine, buffer *message) {
    const membership *member = &engine->member;
    freeze_kind freeze = member->state.freeze;
    if (freeze == FREEZE_FOREIGN) {
        buffer_add_text(message, "a daemon last knew another store, and nothing is reserved");
        return true;
    }
    if (freeze >= FREEZE_RECOVERING) {
        buffer_add_text(message,
                        "the store may have lost what was issued, and nothing is reserved");
        return true;
    }

    int64_t count = member->rewound;
    buffer_printf(message, "%jd %s below what was reserved, and stopped", count,
                  count == 1 ? "counter is" : "counters are");
    return count > 0 && freeze == FREEZE_NONE;
}

static bool daemon_awaited(const engine *engine, buffer *message) {
    const char *silent = engine->member.silent;
    buffer_printf(message,
                  "nothing is reserved until every daemon has checked in, and these are gone, or "
                  "still write to the old primary: %s",
                  silent);
    return *silent;
}

static bool several_writers(const engine *engine, buffer *message) {
    buffer_add_text(message, "daemons reach several servers that all take writes, which can lose "
                             "updates, so nothing is reserved");
    return membership_has_rival_servers(&engine->member);
}

static bool has_gapless_type(const catalog *catalog) {
    for (const definition *known = catalog->all[KIND_SERIAL]; known; known = known->hh.next) {
        if (known->as.serial.mode == MODE_GAPLESS)
            return true;
    }

    return false;
}

static void add_held_series(const catalog *catalog, buffer *message) {
    enum { NAMED_MAX = 10 };
    int named = 0;

    const char *key;
    const json_t *revision;
    json_object_foreach (catalog->holds, key, revision) {
        if (json_integer_value(revision) <= 0 || text_equal(key, EVERY_SERIES))
            continue;
        if (named == NAMED_MAX) {
            buffer_add_text(message, " and others");
            return;
        }

        char type[NAME_SIZE];
        const char *scope = counter_scope_in(key);
        counter_scope_type(key, type);
        buffer_printf(message, "%s%s", named > 0 ? ", " : ": ", type);
        if (*scope)
            buffer_printf(message, " of %.*s", (int)name_length_unmarked(scope), scope);
        named++;
    }
}

static bool numbers_missing(const engine *engine, buffer *message) {
    int64_t count = catalog_count_holds(&engine->catalog);
    if (catalog_holds_all(&engine->catalog))
        buffer_add_text(message, "after a margin, any gapless series may have lost ledger rows");
    else
        buffer_printf(message, "%jd gapless series %s lost ledger rows", count,
                      count == 1 ? "has" : "have");

    add_held_series(&engine->catalog, message);
    buffer_add_text(message, ". Such a series refuses new keys");
    return count > 0 && has_gapless_type(&engine->catalog);
}

static bool margin_in_force(const engine *engine, buffer *message) {
    int64_t margin = engine->catalog.state.margin;
    buffer_printf(message, "each new counter skips a recovery's margin of %jd", margin);
    return margin > 0;
}

static bool replica_not_synchronous(const engine *engine, buffer *message) {
    buffer_add_text(message, "semi-synchronous replication has fallen back to asynchronous, so a "
                             "failover could lose ledger rows");
    return engine->member.replication.kind == REPLICATION_FALLEN_BACK;
}

static bool import_unfinished(const engine *engine, buffer *message) {
    buffer_add_text(message, "an import has not finished, so nothing is issued");
    return engine->catalog.state.importing;
}

static bool store_refused(const engine *engine, buffer *message) {
    if (engine->member.refused) {
        buffer_add_text(message, engine->member.error);
        return true;
    }

    const runtime *runtime = &engine->runtime;
    const char *refusal = symptoms_refusal(&runtime->symptoms, runtime->now_ms);
    if (!refusal)
        return false;

    int64_t age = (runtime->now_ms - runtime->symptoms.refused_ms) / 1000;
    buffer_printf(message, "a reservation failed %jd s ago: %s", age, refusal);
    return true;
}

static bool store_slow(const engine *engine, buffer *message) {
    int64_t took_ms = symptoms_slow_ms(&engine->runtime.symptoms, engine->runtime.now_ms);
    buffer_printf(message, "visits to the store are slow, and the last such took %jd ms", took_ms);
    return took_ms > 0;
}

static bool upgrade_waiting(const engine *engine, buffer *message) {
    buffer_add_text(message, engine->member.error);
    return engine->member.upgrade_waiting;
}

static bool limit_near(const engine *engine, buffer *message) {
    const limit *closest = limits_closest(&engine->runtime.limits);
    buffer_printf(message, "%s is %jd, and %jd are used", closest->name, closest->most,
                  closest->used);
    return limit_share(closest) >= NEAR_END_SHARE;
}

static bool counters_used_up(const engine *engine, buffer *message) {
    int64_t most = engine->options.max_counters;
    buffer_printf(message,
                  "requests have created %jd counters, which is max_counters: any new type, "
                  "period, scope or parent is refused",
                  most);
    return most > 0 && engine->member.created >= most;
}

static bool store_unreachable(const engine *engine, buffer *message) {
    if (engine->member.upgrade_waiting || engine->member.refused)
        return false;

    const char *problem = membership_problem(&engine->member);
    if (problem)
        buffer_printf(message, "no store for %jd s: %s",
                      (engine->runtime.now_ms - engine->member.reached_ms) / 1000, problem);

    return problem != NULL;
}

static bool lease_at_risk(const engine *engine, buffer *message) {
    const membership *member = &engine->member;
    int64_t age = (engine->runtime.now_ms - member->renewed_ms) / 1000;
    if (engine->issuer.node == NO_NODE) {
        buffer_add_text(message, engine->issuer.no_node.message);
        bool needs_node = engine->options.node_given || !member->facts.adopted;
        return member->joined && needs_node;
    }

    buffer_printf(message, "the lease on node %d was last renewed %jd s ago, and lasts %jd s",
                  engine->issuer.node, age, engine->options.lease_seconds);
    return age * 2 >= engine->options.lease_seconds;
}

static bool counter_near_end(const engine *engine, buffer *message) {
    const near_end *nearest = &engine->issuer.nearest;
    buffer_printf(message, "'%s' has used %d%% of its numbers", nearest->row,
                  (int)(MIN(nearest->share, 1) * 100));
    if (nearest->seconds != ABSENT)
        buffer_printf(message, ", and ends in about %jd hours", (nearest->seconds + 1800) / 3600);

    return nearest->row[0];
}

static bool range_near_end(const engine *engine, buffer *message) {
    int64_t count = get_number(engine->low_ranges, "series", 0);
    buffer_add_text(message, get_text(engine->low_ranges, "message", ""));
    if (count > 1)
        buffer_printf(message, ", and %jd other series are short too", count - 1);

    return count > 0;
}

static bool layout_near_end(const engine *engine, buffer *message) {
    for (const definition *known = engine->catalog.all[KIND_LAYOUT]; known;
         known = known->hh.next) {
        const layout *layout = &known->as.layout;
        int64_t ends_ms = layout_time_of(layout, layout_last_position(layout));
        int64_t days = (ends_ms - engine->runtime.wall_ms) / DAY_MS;

        /* One that ended long ago has been replaced. */
        if (!known->unreadable && days < LAYOUT_WARNING_DAYS && days > -LAYOUT_REPLACED_DAYS) {
            buffer_printf(message, "layout '%s' has %jd days left", known->name, MAX(days, 0));
            return true;
        }
    }

    return false;
}

static bool store_not_durable(const engine *engine, buffer *message) {
    buffer_add_text(message, engine->member.facts.weakness);
    return engine->member.facts.weakness[0];
}

static bool clock_stepped_back(const engine *engine, buffer *message) {
    int64_t age = engine->runtime.now_ms - engine->stepped_at_ms;
    buffer_printf(message, "the clock stepped back %jd s, %jd s ago", engine->step_back_ms / 1000,
                  age / 1000);
    return engine->step_back_ms > 0 && age < STEP_SHOWN_MS;
}

static bool reload_failed(const engine *engine, buffer *message) {
    buffer_add_text(message, engine->reload_problem.message);
    return engine->reload_problem.status != PKSEED_OK;
}

const alert alerts[] = {
    {"several_writers", true, several_writers, "Send every daemon to one and the same server."},
    {"daemon_awaited", true, daemon_awaited,
     "Start them. Else make sure that they, or the old primary, are stopped, and run 'pkseed "
     "recover --margin N' ('--dry-run' suggests N)."},
    {"store_rewound", true, store_rewound,
     "Once any restore has finished, start every daemon and run 'pkseed recover'."},
    {"numbers_missing", true, numbers_missing,
     "Run 'pkseed reconcile TYPE FILE --restore' and void the rest, or 'pkseed recover "
     "--accept-missing'."},
    {"import_unfinished", true, import_unfinished,
     "If it was interrupted, run it again, or run 'pkseed import --abandon'."},
    {"store_refused", true, store_refused,
     "Waiting will not help. Put that right; 'pkseed doctor' may say more."},
    {"upgrade_waiting", true, upgrade_waiting,
     "Stop the older daemons, or stop their issuing with 'pkseed upgrade --now'."},
    {"store_unreachable", true, store_unreachable,
     "Bring the database back, and do not restart pkseedd. Snowflakes and cached serials go on for "
     "now; "
     "strict and gapless serials and grade codes are refused."},
    {"counters_used_up", true, counters_used_up,
     "Raise max_counters, and restart the daemons one at a time."},
    {"store_slow", false, store_slow,
     "Look at the database's load, its disk, and the network on the way to it."},
    {"lease_at_risk", false, lease_at_risk,
     "Bring the store back, or give a free --node ('pkseed daemons' lists them)."},
    {"counter_near_end", false, counter_near_end,
     "Make room: 'pkseed widen', a wider {seq:N}, or another parent code."},
    {"range_near_end", false, range_near_end,
     "Get the next range granted, and enter it with 'pkseed add-range'."},
    {"limit_near", false, limit_near, "Raise that setting, or find what is using it up."},
    {"layout_near_end", false, layout_near_end,
     "Define a layout with more time bits, and move its callers to it."},
    {"store_not_durable", false, store_not_durable,
     "Change that now: a database crash could lose commits and repeat numbers."},
    {"replica_not_synchronous", false, replica_not_synchronous,
     "Bring a replica back, and let it catch up."},
    {"margin_in_force", false, margin_in_force,
     "Raise the counters that were first used in the lost time, then run 'pkseed recover --lift'."},
    {"clock_stepped_back", false, clock_stepped_back,
     "Check NTP on this host, and have it slew the clock rather than step it."},
    {"reload_failed", false, reload_failed,
     "Correct that, and reload again. What was read before is still in use."},
    {0},
};

json_t *alerts_to_json(const engine *engine) {
    json_t *list = json_array();
    for (const alert *kind = alerts; kind->name; kind++) {
        SCOPED_BUFFER message = {0};
        bool is_on = kind->is_on(engine, &message);
        if (!is_on)
            continue;

        const char *severity = kind->critical ? "critical" : "warning";
        json_t *row = json_pack("{ss ss so ss}", "name", kind->name, "severity", severity,
                                "message", text_json(message.data), "fix", kind->fix);
        json_array_append_new(list, row);
    }

    return list;
}

/* In an outage a daemon stays ready while its caches should last, since all daemons would otherwise
 * be taken out of service together. */
const char *engine_not_ready(const engine *engine) {
    if (engine_is_leaving(engine))
        return "the daemon is stopping";
    if (engine->catalog.state.importing)
        return "an import has not finished";

    int64_t outage_ms = engine->runtime.now_ms - engine->member.reached_ms;
    if (engine->member.opened && outage_ms < engine->options.outage_seconds * 1000)
        return NULL;

    return membership_problem(&engine->member);
}
