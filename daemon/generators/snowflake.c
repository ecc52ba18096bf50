#include "daemon/generators/snowflake.h"

#include "daemon/generators/serial.h"

#include <string.h>

/* Time is reserved this far past the outage that must be survived, and again when half is gone. */
enum { SPARE_MS = 30000, SPREAD_MASK = 255 };

static int64_t reserve_ahead_ms(const engine *core) {
    return core->options.outage_seconds * 1000 + SPARE_MS;
}

/* After a crash a node goes on from the end of its reservation, so it must be let run that far
 * ahead of the clock, and a little further for bursts. */
static int64_t lead_limit_ms(const engine *core) {
    return reserve_ahead_ms(core) + SPARE_MS;
}

static int64_t positions_in(const layout *plan, int64_t ms) {
    return layout_position_at(plan, plan->epoch_ms + MAX(ms, plan->tick_ms));
}

definition *snowflake_layout(const engine *core, const json_t *args, fault *why) {
    const char *name = get_text(args, "layout", layout_builtin_names[0]);
    definition *known;
    if (!catalog_consult(&core->known, KIND_LAYOUT, name, &known, why))
        return NULL;
    if (!known)
        fault_set(why, PKSEED_NOT_FOUND, "there is no layout '%s'", name);
    return known;
}

static counter *own_counter(engine *core, const definition *known, fault *why) {
    char row[NAME_SIZE + sizeof core->member.node_text];
    stpcpy(stpcpy(stpcpy(row, known->key), ":"), core->member.node_text);
    return allocator_counter(core, KIND_LAYOUT, known->key, row, why);
}

static bool is_own(const engine *core, const counter *tally) {
    return text_equal(strrchr(tally->name, ':') + 1, core->member.node_text);
}

static int64_t cushion(const engine *core, const counter *tally, const layout *plan) {
    return layout_runs_ahead(plan) ? serial_cushion(core, tally) : 0;
}

bool snowflake_prepare(engine *core, const counter *tally, const definition *known,
                       reservation *asked) {
    if (!known || !is_own(core, tally))
        return false;
    const layout *plan = &known->plan;
    asked->spec.floor = MAX(layout_position_at(plan, core->wall_ms), 1);
    asked->spec.ceiling = layout_last_position(plan);
    asked->reach = layout_position_at(plan, core->wall_ms + reserve_ahead_ms(core));
    asked->step = MAX(positions_in(plan, 1000), cushion(core, tally, plan));
    /* The request that waits skips a few positions first. */
    asked->step += MIN(SPREAD_MASK, positions_in(plan, 0) - 1);
    return true;
}

static void keep_ahead(engine *core, counter *tally, const layout *plan) {
    int64_t now = layout_position_at(plan, core->wall_ms);
    int64_t covered =
        layout_position_at(plan, core->wall_ms + reserve_ahead_ms(core) - SPARE_MS / 2);
    int64_t usable = MIN(counter_remaining(tally), tally->reserved - now);
    if (tally->reserved < layout_last_position(plan) &&
        (tally->reserved < covered || usable < cushion(core, tally, plan)))
        allocator_refill(core, tally);
}

void snowflake_keep_ahead(engine *core) {
    fault ignored;
    if (core->member.node == NO_NODE || !core->member.opened)
        return;
    /* The default layout is kept ready even before its first use. */
    own_counter(core, catalog_find(&core->known, KIND_LAYOUT, layout_builtin_names[0]), &ignored);
    for (counter *tally = core->counters.marks; tally; tally = tally->hh.next) {
        const definition *known = catalog_find(&core->known, KIND_LAYOUT, tally->type);
        if (known && !known->unreadable && is_own(core, tally))
            keep_ahead(core, tally, &known->plan);
    }
}

void snowflake_node_changed(engine *core) {
    for (counter *tally = core->counters.marks; tally; tally = tally->hh.next)
        counter_drop(tally);
    requests_run_again(core);
}

static bool check_clock(const engine *core, const counter *tally, const layout *plan, fault *why) {
    int64_t behind = tally->issued_wall_ms - core->wall_ms;
    if (layout_position_at(plan, core->wall_ms) > layout_last_position(plan))
        return fail(why, PKSEED_EXHAUSTED, "the time field of layout '%s' has run out",
                    tally->type);
    if (layout_runs_ahead(plan))
        return true;
    if (core->wall_ms < plan->epoch_ms)
        return fail(why, PKSEED_CLOCK, "the clock is before the epoch of layout '%s'", tally->type);
    return behind <= core->options.clock_tolerance_ms ||
           fail(why, PKSEED_CLOCK, "the clock is %jd s behind the last ID: correct it, or wait",
                behind / 1000);
}

/* A used-up tick borrows from the next ones instead of waiting for them, but only so far. */
static bool check_lead(const engine *core, const counter *tally, const layout *plan, int64_t count,
                       fault *why) {
    if (layout_runs_ahead(plan))
        return true;
    if (count > positions_in(plan, SPARE_MS))
        return fail(why, PKSEED_BAD_REQUEST, "layout '%s' gives at most %jd IDs in one request",
                    tally->type, positions_in(plan, SPARE_MS));
    int64_t below = tally->range_count ? tally->ranges[0].below : tally->passed;
    int64_t lead = layout_time_of(plan, below) - core->wall_ms;
    if (lead > lead_limit_ms(core) + core->options.clock_tolerance_ms)
        return fail(
            why, PKSEED_CLOCK,
            "the clock is %jd s behind the time that this node has used: correct it, or wait",
            lead / 1000);
    return layout_time_of(plan, below + count) - core->wall_ms <= lead_limit_ms(core) ||
           fail(why, PKSEED_BUSY, "IDs are wanted faster than the top rate of layout '%s'",
                tally->type);
}

/* A new tick's sequence carries on from the last ID's low byte. Starting at 0 would make slow
 * traffic's IDs all alike modulo a power of two, and so put them all in one shard. */
static void catch_up(const engine *core, counter *tally, const layout *plan) {
    int64_t now = layout_position_at(plan, core->wall_ms);
    if (now > tally->passed)
        now += (tally->passed + 1) & MIN(SPREAD_MASK, positions_in(plan, 0) - 1);
    counter_clip(tally, now, INT64_MAX);
}

static void reply_ids(engine *core, request *r, counter *tally, const layout *plan, int64_t fixed) {
    static const shape bare = {.width = 1};
    /* How many positions in a row give IDs in a row. */
    int sequence_bits = plan->bits[ROLE_SEQUENCE];
    int64_t run = layout_runs_ahead(plan)      ? INT64_MAX
                  : plan->shift[ROLE_SEQUENCE] ? 1
                                               : INT64_C(1) << sequence_bits;
    reply_begin_values(core);
    for (int64_t wanted = r->count, first, count; wanted > 0; wanted -= count) {
        count = counter_take(tally, MIN(wanted, run - (tally->ranges[0].below + 1) % run), &first);
        reply_add_run(core, r, &bare, layout_compose(plan, fixed, first), count);
    }
    reply_send_values(core, r);
}

static bool issue(engine *core, request *r, fault *why) {
    const definition *known = snowflake_layout(core, r->args, why);
    int64_t fixed;
    if (!known)
        return false;
    if (core->member.node == NO_NODE) {
        *why = core->member.no_node;
        return false;
    }
    const layout *plan = &known->plan;
    if (!layout_fixed_bits(plan, core->member.node, json_object_get(r->args, "fields"), &fixed,
                           why))
        return false;
    counter *tally = own_counter(core, known, why);
    if (!tally || !check_clock(core, tally, plan, why))
        return false;
    catch_up(core, tally, plan);
    if (!check_lead(core, tally, plan, r->count, why))
        return false;
    if (allocator_can_serve(core, tally, r)) {
        meter_add(&tally->traffic, core->now_ms, r->count);
        tally->issued_wall_ms = MAX(tally->issued_wall_ms, core->wall_ms);
        reply_ids(core, r, tally, plan, fixed);
        keep_ahead(core, tally, plan);
    }
    return true;
}

void snowflake_issue(engine *core, request *r) {
    fault why;
    if (!issue(core, r, &why))
        request_fail(core, r, &why);
}

void snowflake_decode(engine *core, request *r) {
    fault why;
    int64_t id;
    const definition *known = snowflake_layout(core, r->args, &why);
    if (!known || !layout_read_id(&known->plan, get_text(r->args, "id", ""), &id, &why)) {
        request_fail(core, r, &why);
        return;
    }
    const layout *plan = &known->plan;
    char when[TIME_SIZE];
    int64_t unix_ms = layout_time_of(plan, layout_position_of(plan, id));
    json_t *fields = json_object();
    for (int i = 0; i < plan->count; i++)
        json_object_set_new(fields, plan->fields[i].name,
                            json_integer(layout_field_of(&plan->fields[i], id)));
    text_time(when, unix_ms);
    request_reply(core, r,
                  json_pack("{ss sI ss sI so}", "layout", known->name, "node",
                            (json_int_t)layout_node_of(plan, id), "time", when, "unix_ms",
                            (json_int_t)unix_ms, "fields", fields));
}
