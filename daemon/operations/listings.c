#include "daemon/operations/listings.h"

#include "daemon/generators/serial.h"
#include "daemon/operations/page.h"

#include <math.h>
#include <string.h>

static json_t *seconds_until(double numbers, double rate) {
    return rate > 0 ? json_integer((json_int_t)MIN(numbers / rate, 1e15)) : json_null();
}

static json_t *range_json(const counter *tally, int first, int last) {
    if (first >= tally->range_count)
        return json_null();
    return json_pack("{sI sI}", "first", (json_int_t)tally->ranges[first].below + 1, "last",
                     (json_int_t)tally->ranges[last].last);
}

static json_t *render_segment(const void *context, const void *item) {
    const engine *core = context;
    const counter *tally = item;
    const definition *known = catalog_find(&core->known, KIND_SERIAL, tally->type);
    const serial_type *type = known && tally->kind == KIND_SERIAL ? &known->serial : &plain_serial;
    int64_t remaining = counter_remaining(tally);
    double rate = meter_rate(&tally->traffic, core->now_ms);
    json_t *current = range_json(tally, 0, 0);
    int64_t spent = tally->range_count ? tally->ranges[0].spent : 0;
    if (tally->range_count)
        json_object_set_new(current, "first", json_integer(tally->ranges[0].below + 1 - spent));
    return json_pack("{so ss so so sI sI sI sf sf so}", "type", text_json(tally->name), "mode",
                     tally->kind == KIND_RULE ? "code" : mode_names[type->mode], "current", current,
                     "next", range_json(tally, 1, tally->range_count - 1), "position",
                     (json_int_t)(tally->exact ? tally->reserved : tally->passed), "step",
                     (json_int_t)(tally->exact ? 0 : serial_step(core, tally, type)), "remaining",
                     (json_int_t)remaining, "share",
                     (double)remaining / (double)MAX(remaining + spent, 1), "rate", rate,
                     "lasts_seconds",
                     tally->exact ? json_integer(0) : seconds_until((double)remaining, rate));
}

static double segment_rank(const engine *core, const counter *tally, char sort) {
    if (sort == 't')
        return 0;
    if (sort == 'm')
        return (double)counter_remaining(tally);
    double rate = meter_rate(&tally->traffic, core->now_ms);
    if (sort == 'r')
        return -rate; /* the busiest first */
    return rate > 0 ? (double)counter_remaining(tally) / rate : INFINITY;
}

void listings_segments(engine *core, request *r) {
    static const char *const sorts[] = {"type", "rate", "remaining", "lasts"};
    size_t sort = 0;
    while (sort < COUNT_OF(sorts) && !text_equal(sorts[sort], get_text(r->args, "sort", "type")))
        sort++;
    if (sort == COUNT_OF(sorts)) {
        request_refuse(core, r, PKSEED_BAD_REQUEST, "'sort' is type, rate, remaining or lasts");
        return;
    }
    page listing = page_begin(r->args);
    for (const counter *tally = core->counters.seeds; tally; tally = tally->hh.next)
        if (!tally->alias)
            page_offer(&listing,
                       (page_entry){tally->name, segment_rank(core, tally, "trml"[sort]), tally});
    request_reply(core, r, page_finish(&listing, render_segment, core));
}

static json_t *render_layout(const layout *plan) {
    char last[TIME_SIZE];
    json_t *row = layout_to_json(plan);
    text_time(last, layout_time_of(plan, layout_last_position(plan)));
    *strchrnul(last, 'T') = '\0';
    json_object_set_new(row, "last_day", json_string(last));
    double rate = layout_top_rate(plan);
    json_object_set_new(row, "top_rate",
                        layout_runs_ahead(plan) ? json_null()
                                                : json_integer((json_int_t)MIN(rate, 9e18)));
    return row;
}

static json_t *render_definition(const void *context, const void *item) {
    definition_kind kind = *(const definition_kind *)context;
    const definition *known = item;
    json_t *row =
        json_pack("{so}", kind == KIND_LAYOUT ? "layout" : "type", text_json(known->name));
    json_object_update_new(row, known->unreadable     ? json_pack("{sb}", "damaged", true)
                                : kind == KIND_SERIAL ? serial_type_to_json(&known->serial)
                                : kind == KIND_RULE   ? rule_to_json(&known->grades)
                                                      : render_layout(&known->plan));
    return row;
}

void listings_definitions(engine *core, request *r) {
    definition_kind kind = r->op == OP_SERIALS ? KIND_SERIAL
                           : r->op == OP_RULES ? KIND_RULE
                                               : KIND_LAYOUT;
    page listing = page_begin(r->args);
    for (const definition *known = core->known.all[kind]; known; known = known->hh.next)
        page_offer(&listing, (page_entry){known->name, 0, known});
    request_reply(core, r, page_finish(&listing, render_definition, &kind));
}

static json_t *render_event(const void *context, const void *item) {
    const event *happened = item;
    char when[TIME_SIZE];
    (void)context;
    text_time(when, happened->at_ms);
    return json_pack("{sI ss ss ss so si}", "number", (json_int_t)happened->number, "time", when,
                     "level", level_names[happened->level], "event", happened->name, "message",
                     text_json(happened->message), "suppressed", happened->suppressed);
}

void listings_events(engine *core, request *r) {
    page listing = page_begin(r->args);
    for (int64_t i = 0; i < MIN(core->events.total, EVENTS_KEPT); i++) {
        const event *happened = &core->events.ring[i];
        page_offer(&listing, (page_entry){happened->message, (double)-happened->number, happened});
    }
    request_reply(core, r, page_finish(&listing, render_event, NULL));
}

static const char *identify(const engine *core, const char *row, int64_t *ceiling) {
    rule_row_parts parts;
    if (rule_split_row(row, &parts)) {
        const definition *known = catalog_find(&core->known, KIND_RULE, parts.type);
        bool defined = known && !known->unreadable && rule_begins(&parts.grades, &known->grades);
        *ceiling = (defined ? &known->grades : &parts.grades)->max[parts.depth];
        return "grade parent";
    }
    const definition *parent = serial_parent_type(core, row);
    const definition *known = parent ? parent : catalog_find(&core->known, KIND_SERIAL, row);
    *ceiling = known ? format_ceiling(&known->serial.form) : INT64_MAX;
    return !parent ? "serial" : strchr(row, '#')[1] == '#' ? "scope" : "period";
}

void listings_explain_seeds(engine *core, json_t *reply) {
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(reply, "rows"), index, row) {
        const char *name = get_text(row, "type", "");
        const counter *tally = allocator_find(core, KIND_SERIAL, name);
        int64_t ceiling, value = MAX(get_number(row, "value", 0), 0);
        const char *kind = identify(core, name, &ceiling);
        ceiling = MAX(MIN(ceiling, core->member.facts.value_max), 1);
        double rate = tally ? meter_rate(&tally->traffic, core->now_ms) : 0;
        int64_t left = MAX(ceiling - value, 0) + (tally ? counter_remaining(tally) : 0);
        json_object_update_new(
            row, json_pack("{ss sI sf sf so}", "kind", kind, "ceiling", (json_int_t)ceiling,
                           "share", (double)value / (double)ceiling, "rate", rate,
                           "ends_in_seconds", seconds_until((double)left, rate)));
    }
}
