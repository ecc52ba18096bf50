#include "daemon/generators/snowflake/snowflake.h"

#include "daemon/store/heartbeat/daemons.h"
#include <stdlib.h>
#include <sys/param.h>

/* Time is reserved this far past the outage that must be survived, and again when half is gone. */
enum { SPARE_MS = 30000, SPREAD_MASK = 255 };

static int64_t reserve_ahead_ms(const issuer *issuer) {
    return issuer->options.outage_seconds * 1000 + SPARE_MS;
}

/* After a crash a node goes on from the end of its reservation, so it must be let run that far
 * ahead of the clock, and a little further for bursts. */
int64_t snowflake_lead_ms(const issuer *issuer) {
    return reserve_ahead_ms(issuer) + SPARE_MS;
}

static int64_t positions_in(const layout *layout, int64_t ms) {
    return layout_position_at(layout, layout->epoch_ms + MAX(ms, layout->tick_ms));
}

static definition *find_layout(const issuer *issuer, const id_arguments *args, fault *why) {
    const char *name = args->layout;
    if (!name)
        name = layout_builtin_names[0];

    definition *known = catalog_find_layout(issuer->catalog, name);
    if (!catalog_check_readable(known, why))
        return NULL;
    if (!known)
        fault_set(why, PKSEED_NOT_FOUND, "there is no layout '%s'", name);

    return known;
}

static bool node_fits(const issuer *issuer, const definition *known) {
    return (int64_t)issuer->node >> known->as.layout.bits[ROLE_NODE] == 0;
}

static counter *own_counter(issuer *issuer, const definition *known, fault *why) {
    name layout = {known->key, known->key};
    counter_name rest = {KIND_LAYOUT, .node = issuer->node};
    return allocator_counter(issuer->allocator, layout, (name){0}, rest, why);
}

static bool is_own(const issuer *issuer, const counter *counter) {
    counter_parts parts;
    if (!counter_split(KIND_LAYOUT, counter->row, &parts))
        return false;

    return parts.name.node == issuer->node;
}

static int64_t cushion(const issuer *issuer, const counter *counter, const layout *layout) {
    if (!layout_runs_ahead(layout))
        return 0;

    return issuer_cushion(issuer, counter);
}

static bool prepare(issuer *issuer, const counter *counter, const definition *known,
                    reservation *reservation) {
    if (!known || !is_own(issuer, counter))
        return false;

    const layout *layout = &known->as.layout;
    reservation->rows.spec.floor = MAX(layout_position_at(layout, issuer->runtime->wall_ms), 1);
    reservation->rows.spec.ceiling = layout_last_position(layout);
    reservation->reach =
        layout_position_at(layout, issuer->runtime->wall_ms + reserve_ahead_ms(issuer));
    reservation->step = MAX(positions_in(layout, 1000), cushion(issuer, counter, layout));

    /* The request that waits skips a few positions first. */
    reservation->step += MIN(SPREAD_MASK, positions_in(layout, 0) - 1);
    return true;
}

static void keep_ahead(issuer *issuer, counter *counter, const layout *layout) {
    if (counter->reserved >= layout_last_position(layout))
        return;

    int64_t wall_ms = issuer->runtime->wall_ms;
    int64_t now = layout_position_at(layout, wall_ms);
    int64_t covered = layout_position_at(layout, wall_ms + reserve_ahead_ms(issuer) - SPARE_MS / 2);
    int64_t usable = MIN(counter_remaining(counter), counter->reserved - now);

    if (counter->reserved < covered || usable < cushion(issuer, counter, layout))
        allocator_refill(issuer->allocator, counter);
}

static void tick(issuer *issuer) {
    fault ignored;
    if (issuer->node == NO_NODE)
        return;

    /* The default layout is kept ready even before its first use. */
    const definition *usual = catalog_find_layout(issuer->catalog, layout_builtin_names[0]);
    if (node_fits(issuer, usual))
        own_counter(issuer, usual, &ignored);

    for (struct counter *counter = allocator_first(issuer->allocator, KIND_LAYOUT); counter;
         counter = counter->newer) {
        const definition *known = catalog_find(issuer->catalog, KIND_LAYOUT, counter->type);
        if (known && !known->unreadable && is_own(issuer, counter))
            keep_ahead(issuer, counter, &known->as.layout);
    }
}

static void node_changed(issuer *issuer) {
    for (struct counter *counter = allocator_first(issuer->allocator, KIND_LAYOUT); counter;
         counter = counter->newer)
        counter_drop(counter);
}

const generator snowflake_generator = {
    .prepare = prepare, .tick = tick, .node_changed = node_changed};

static bool check_clock(const issuer *issuer, const counter *counter, const layout *layout,
                        fault *why) {
    if (layout_position_at(layout, issuer->runtime->wall_ms) > layout_last_position(layout))
        return fail(why, PKSEED_EXHAUSTED, "the time field of layout '%s' has run out",
                    counter->type.text);
    if (layout_runs_ahead(layout))
        return true;
    if (issuer->runtime->wall_ms < layout->epoch_ms)
        return fail(why, PKSEED_CLOCK, "the clock is before the epoch of layout '%s'",
                    counter->type.text);

    int64_t behind_ms = counter->issued_wall_ms - issuer->runtime->wall_ms;
    if (behind_ms > issuer->options.clock_tolerance_ms)
        return fail(why, PKSEED_CLOCK, "the clock is %jd s behind the last ID: correct it, or wait",
                    behind_ms / 1000);

    return true;
}

/* A used-up tick borrows from the next ones instead of waiting for them, but only so far. */
static bool check_lead(const issuer *issuer, const counter *counter, const layout *layout,
                       int64_t count, fault *why) {
    if (layout_runs_ahead(layout))
        return true;
    if (count > positions_in(layout, SPARE_MS))
        return fail(why, PKSEED_BAD_REQUEST, "layout '%s' gives at most %jd IDs in one request",
                    counter->type.text, positions_in(layout, SPARE_MS));

    int64_t below = counter->passed;
    if (counter->range_count > 0)
        below = counter->ranges[0].below;

    int64_t lead = layout_time_of(layout, below) - issuer->runtime->wall_ms;
    if (lead > snowflake_lead_ms(issuer) + issuer->options.clock_tolerance_ms)
        return fail(
            why, PKSEED_CLOCK,
            "the clock is %jd s behind the time that this node has used: correct it, or wait",
            lead / 1000);

    int64_t lead_after = layout_time_of(layout, below + count) - issuer->runtime->wall_ms;
    if (lead_after > snowflake_lead_ms(issuer))
        return fail(why, PKSEED_BUSY, "IDs are wanted faster than the top rate of layout '%s'",
                    counter->type.text);

    return true;
}

/* Every byte once, and then again in another order. */
static uint8_t deal(issuer *issuer, counter *counter) {
    uint8_t card = (uint8_t)counter->dealt;
    counter->dealt++;
    if (card == 0)
        counter->shuffle = (uint32_t)jrand48(issuer->luck);

    /* Adding, multiplying by an odd number and this xor can each be undone, so no two bytes meet.
     */
    for (int round = 0; round < 4; round++) {
        card = (uint8_t)((card + (counter->shuffle >> 8 * round)) * 167);
        card ^= card >> 4;
    }

    return card;
}

/* Once a tick, positions are skipped up to a shuffled low byte. Requests that come in a regular
 * pattern would else get IDs that are alike modulo a power of two, and so land in one shard. A node
 * that is busy and ahead of its clock skips few, to keep its top rate. */
static void spread(issuer *issuer, counter *counter, const layout *layout, int64_t count) {
    int64_t now = layout_position_at(layout, issuer->runtime->wall_ms);
    if (now == counter->spread_tick)
        return;

    counter->spread_tick = now;

    int64_t in_tick = positions_in(layout, 0);
    int64_t choices = MIN(in_tick, SPREAD_MASK + 1);
    bool is_ahead = now <= counter->passed;
    if (is_ahead &&
        meter_rate(&counter->traffic, issuer->runtime->now_ms) > layout_top_rate(layout) / 4)
        choices = MIN(choices, MAX(in_tick / 64, 2));

    /* `choices` is a power of two, so the mask takes the distance modulo it. */
    int64_t next = counter->ranges[0].below + 1;
    uint8_t low_byte = deal(issuer, counter);
    int64_t skip = (low_byte - next) & (choices - 1);

    int64_t spare = counter_remaining(counter) - count;
    counter_clip(counter, next + MIN(skip, spare), INT64_MAX);
}

/* How many positions in a row give IDs in a row. */
static int64_t longest_run(const layout *layout) {
    if (layout_runs_ahead(layout))
        return INT64_MAX;
    if (layout->shift[ROLE_SEQUENCE])
        return 1;

    return INT64_C(1) << layout->bits[ROLE_SEQUENCE];
}

static void send_ids(request *TAKEN request, counter *counter, const layout *layout,
                     int64_t fixed) {
    static const shape bare = {.width = 1};
    int64_t in_a_row = longest_run(layout);

    int64_t wanted = request->args.count;
    while (wanted > 0) {
        int64_t next = counter->ranges[0].below + 1;
        int64_t left_in_run = in_a_row - next % in_a_row;

        int64_t first;
        int64_t count = counter_take(counter, MIN(wanted, left_in_run), &first);
        request_add_run(request, layout_compose(layout, fixed, first), count);
        wanted -= count;
    }

    request_send_values(request, &bare, NULL);
}

bool snowflake_issue(issuer *issuer, request *request, fault *why) {
    const definition *known = find_layout(issuer, &request->args.id, why);
    if (!known)
        return false;
    if (issuer->node == NO_NODE) {
        *why = issuer->no_node;
        return false;
    }

    const layout *layout = &known->as.layout;
    if (!node_fits(issuer, known))
        return fail(
            why, PKSEED_CONFLICT,
            "this daemon is node %d, which does not fit the %d node bits of the layout '%s'",
            issuer->node, layout->bits[ROLE_NODE], known->name);

    int64_t fixed;
    if (!layout_fixed_bits(layout, issuer->node, request->args.id.fields, &fixed, why))
        return false;

    counter *counter = own_counter(issuer, known, why);
    if (!counter || !check_clock(issuer, counter, layout, why))
        return false;

    int64_t count = request->args.count;
    counter_clip(counter, layout_position_at(layout, issuer->runtime->wall_ms), INT64_MAX);
    if (!check_lead(issuer, counter, layout, count, why))
        return false;
    if (counter_remaining(counter) < count)
        return allocator_wait(issuer->allocator, counter, request, why);

    spread(issuer, counter, layout, count);
    meter_add(&counter->traffic, issuer->runtime->now_ms, count);
    counter->issued_wall_ms = MAX(counter->issued_wall_ms, issuer->runtime->wall_ms);
    send_ids(request, counter, layout, fixed);
    keep_ahead(issuer, counter, layout);
    return true;
}

bool snowflake_decode(issuer *issuer, request *request, fault *why) {
    const definition *known = find_layout(issuer, &request->args.id, why);
    if (!known)
        return false;

    int64_t id;
    if (!layout_read_id(&known->as.layout, request->args.id.id, &id, why))
        return false;

    const layout *layout = &known->as.layout;
    json_t *fields = json_object();
    for (int i = 0; i < layout->count; i++)
        json_object_set_new(fields, layout->fields[i].name,
                            json_integer(layout_field_of(&layout->fields[i], id)));

    char when[TIME_SIZE];
    int64_t unix_ms = layout_time_of(layout, layout_position_of(layout, id));
    text_time(when, unix_ms);
    request_reply(request, json_pack("{ss sI ss sI so}", "layout", known->name, "node",
                                     (json_int_t)layout_node_of(layout, id), "time", when,
                                     "unix_ms", (json_int_t)unix_ms, "fields", fields));
    return true;
}
