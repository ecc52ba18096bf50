#include "daemon/engine/listings.h"

#include "daemon/counters/grant_reach.h"
#include "daemon/engine/page.h"
#include "daemon/generators/all/forecast.h"
#include "daemon/generators/serial/serial.h"

#include <glib.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

static json_t *seconds_until(double numbers, double rate) {
    return rate > 0 ? json_integer((json_int_t)MIN(numbers / rate, 1e15)) : json_null();
}

static json_t *range_json(const counter *counter, int first, int last) {
    if (first >= counter->range_count)
        return json_null();
    return json_pack("{sI sI}", "first", (json_int_t)counter->ranges[first].below + 1, "last",
                     (json_int_t)counter->ranges[last].last);
}

static json_t *render_segment(const void *context, const void *item) {
    const engine *engine = context;
    const counter *counter = item;
    const definition *known = catalog_find(&engine->catalog, KIND_SERIAL, counter->type);
    const serial_type *type =
        known && counter->kind == KIND_SERIAL ? &known->as.serial : &plain_serial;
    int64_t remaining = counter_remaining(counter);
    double rate = meter_rate(&counter->traffic, engine->runtime.now_ms);
    json_t *current = range_json(counter, 0, 0);
    int64_t spent = counter->range_count ? counter->ranges[0].spent : 0;

    if (counter->range_count)
        json_object_set_new(current, "first", json_integer(counter->ranges[0].below + 1 - spent));
    return json_pack("{so ss so so sI sI sI sf sf so}", "type", text_json(counter->row), "mode",
                     counter->kind == KIND_RULE ? "code" : mode_names[type->mode], "current",
                     current, "next", range_json(counter, 1, counter->range_count - 1), "position",
                     (json_int_t)(counter->exact ? counter->reserved : counter->passed), "step",
                     (json_int_t)(counter->exact ? 0 : serial_step(&engine->issuer, counter, type)),
                     "remaining", (json_int_t)remaining, "share",
                     (double)remaining / (double)MAX(remaining + spent, 1), "rate", rate,
                     "lasts_seconds",
                     counter->exact ? json_integer(0) : seconds_until((double)remaining, rate));
}

static double segment_rank(const engine *engine, const counter *counter, char sort) {
    if (sort == 't')
        return 0;
    if (sort == 'm')
        return (double)counter_remaining(counter);
    double rate = meter_rate(&counter->traffic, engine->runtime.now_ms);
    if (sort == 'r')
        return -rate; /* the busiest first */
    return rate > 0 ? (double)counter_remaining(counter) / rate : INFINITY;
}

/* The counters of one group, and the one that would run dry first, which stands for them. */
typedef struct {
    const counter *shown;
    int64_t counters;
    double rate;
} group;

typedef struct {
    const engine *engine;
    GHashTable *groups; /* empty unless the listing is grouped */
} segment_view;

static group *group_of(const segment_view *view, const counter *counter) {
    char name[NAME_SIZE];
    text_copy(name, counter_group_length(counter->row) + 1, counter->row);
    return g_hash_table_lookup(view->groups, name);
}

static void gather(const segment_view *view, const counter *counter) {
    group *own = group_of(view, counter);
    if (!own) {
        own = allocate(sizeof *own);
        g_hash_table_insert(view->groups,
                            g_strndup(counter->row, counter_group_length(counter->row)), own);
    }

    if (!own->shown ||
        segment_rank(view->engine, counter, 'l') < segment_rank(view->engine, own->shown, 'l'))
        own->shown = counter;
    own->counters++;
    own->rate += meter_rate(&counter->traffic, view->engine->runtime.now_ms);
}

static json_t *render_segment_or_group(const void *context, const void *item) {
    const segment_view *view = context;
    const counter *counter = item;
    const group *own = group_of(view, counter);
    json_t *row = render_segment(view->engine, counter);
    if (own && own->counters > GROUP_FOLDED_ABOVE)
        json_object_update_new(row, json_pack("{ss# sI sf}", "group", counter->row,
                                              (int)counter_group_length(counter->row), "counters",
                                              (json_int_t)own->counters, "rate", own->rate));
    return row;
}

static bool is_listed(const engine *engine, const list_arguments *args, const counter *counter) {
    return (args->all || !catalog_is_retired(&engine->catalog, counter->type)) &&
           (!args->within || (counter_group_length(counter->row) == strlen(args->within) &&
                              text_starts(counter->row, args->within)));
}

bool listings_segments(engine *engine, request *request, fault *why) {
    static const char *const sorts[] = {"type", "rate", "remaining", "lasts"};
    const char *wanted = request->args.list.sort ? request->args.list.sort : "type";
    size_t sort = 0;
    while (sort < COUNT_OF(sorts) && !text_equal(sorts[sort], wanted))
        sort++;

    if (sort == COUNT_OF(sorts))
        return fail(why, PKSEED_BAD_REQUEST, "'sort' is type, rate, remaining or lasts");

    const list_arguments *args = &request->args.list;
    const counter *first = allocator_first(engine->issuer.allocator, KIND_SERIAL);
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free);
    segment_view view = {engine, groups};
    for (const counter *each = first; each && list_is_grouped(args); each = each->hh.next)
        if (is_listed(engine, args, each))
            gather(&view, each);

    page listing = page_begin(args);
    for (const counter *each = first; each; each = each->hh.next) {
        const group *own = list_is_grouped(args) ? group_of(&view, each) : NULL;
        if (is_listed(engine, args, each) &&
            (!own || own->counters <= GROUP_FOLDED_ABOVE || own->shown == each))
            page_offer(&listing,
                       (page_entry){each->row, segment_rank(engine, each, "trml"[sort]), each});
    }

    request_reply(request, page_finish(&listing, render_segment_or_group, &view));
    return true;
}

static json_t *render_layout(const layout *layout) {
    char last[TIME_SIZE];
    json_t *row = layout_to_json(layout);
    text_time(last, layout_time_of(layout, layout_last_position(layout)));
    *strchrnul(last, 'T') = '\0';
    json_object_set_new(row, "last_day", json_string(last));

    double rate = layout_top_rate(layout);
    json_object_set_new(row, "top_rate",
                        layout_runs_ahead(layout) ? json_null()
                                                  : json_integer((json_int_t)MIN(rate, 9e18)));
    return row;
}

typedef struct {
    const catalog *catalog;
    definition_kind kind;
} shelf;

static json_t *render_definition(const void *context, const void *item) {
    const shelf *asked = context;
    definition_kind kind = asked->kind;
    const definition *known = item;
    json_t *row =
        json_pack("{so}", kind == KIND_LAYOUT ? "layout" : "type", text_json(known->name));
    json_object_update_new(row, known->unreadable     ? json_pack("{sb}", "damaged", true)
                                : kind == KIND_SERIAL ? serial_type_to_json(&known->as.serial)
                                : kind == KIND_RULE   ? rule_to_json(&known->as.rule)
                                                      : render_layout(&known->as.layout));

    if (kind != KIND_LAYOUT && catalog_is_retired(asked->catalog, definition_name(known)))
        json_object_set_new(row, "retired", json_true());
    int closed = kind == KIND_SERIAL
                     ? catalog_closed_before(asked->catalog, definition_name(known), (name){0})
                     : 0;
    if (closed)
        json_object_set_new(row, "closed_before", calendar_json(closed));
    return row;
}

bool listings_definitions(engine *engine, request *request, fault *why) {
    (void)why;
    definition_kind kind = request->args.op == OP_SERIALS ? KIND_SERIAL
                           : request->args.op == OP_RULES ? KIND_RULE
                                                          : KIND_LAYOUT;
    page listing = page_begin(&request->args.list);

    for (const definition *known = engine->catalog.all[kind]; known; known = known->hh.next)
        if (grant_reaches_type(request->grant, &engine->names, definition_name(known)) &&
            (kind == KIND_LAYOUT || request->args.list.all ||
             !catalog_is_retired(&engine->catalog, definition_name(known))))
            page_offer(&listing, (page_entry){known->name, 0, known});
    request_reply(request,
                  page_finish(&listing, render_definition, &(shelf){&engine->catalog, kind}));
    return true;
}

static json_t *render_event(const void *context, const void *item) {
    const event *event = item;
    char when[TIME_SIZE];
    (void)context;
    text_time(when, event->at_ms);
    return json_pack("{sI ss ss ss so si}", "number", (json_int_t)event->number, "time", when,
                     "level", level_names[event->level], "event", event->name, "message",
                     text_json(event->message), "suppressed", event->suppressed);
}

bool listings_events(engine *engine, request *request, fault *why) {
    (void)why;
    page listing = page_begin(&request->args.list);
    for (int64_t i = 0; i < MIN(engine->runtime.events.total, EVENTS_KEPT); i++) {
        const event *event = &engine->runtime.events.ring[i];
        page_offer(&listing, (page_entry){event->message, (double)-event->number, event});
    }
    request_reply(request, page_finish(&listing, render_event, NULL));
    return true;
}

static const char *identify(const engine *engine, const char *spelled, int64_t *ceiling) {
    char row[NAME_SIZE];
    store_key(engine->catalog.ignores_case, spelled, row);

    counter_parts parts;
    if (counter_split(KIND_RULE, row, &parts)) {
        const definition *known = catalog_find_key(&engine->catalog, KIND_RULE, parts.name.type);
        bool defined = known && !known->unreadable && rule_begins(&parts.rule, &known->as.rule);
        *ceiling = (defined ? &known->as.rule : &parts.rule)->max[parts.depth];
        return "grade parent";
    }

    const definition *parent = serial_parent_type(&engine->catalog, row);
    const definition *known =
        parent ? parent : catalog_find_key(&engine->catalog, KIND_SERIAL, row);
    *ceiling = known ? format_ceiling(&known->as.serial.scheme.form) : INT64_MAX;
    counter_split(KIND_SERIAL, row, &parts);
    return !parent ? "serial" : *parts.name.period ? "period" : "scope";
}

void listings_explain_seeds(void *context, json_t *reply) {
    const engine *engine = context;
    size_t index;
    json_t *row;

    json_array_foreach (json_object_get(reply, "rows"), index, row) {
        const char *name = get_text(row, "type", "");
        const counter *counter = allocator_find(engine->issuer.allocator, KIND_SERIAL, name);
        int64_t ceiling, value = MAX(get_number(row, "value", 0), 0);
        const char *kind = identify(engine, name, &ceiling);
        ceiling = MAX(MIN(ceiling, engine->member.facts.value_max), 1);
        double rate = counter ? meter_rate(&counter->traffic, engine->runtime.now_ms) : 0;
        forecast ahead = forecast_of(&engine->issuer, counter, value, ceiling);
        json_object_update_new(
            row,
            json_pack("{ss sI sf sf so}", "kind", kind, "ceiling", (json_int_t)ceiling, "share",
                      (double)value / (double)ceiling, "rate", rate, "ends_in_seconds",
                      ahead.verdict == FORECAST_ENDS ? json_integer(ahead.seconds) : json_null()));
    }
}
