#include "daemon/engine/reports/listings.h"

#include "daemon/counters/grant_reach.h"
#include "daemon/engine/page.h"
#include "daemon/generators/all/forecast.h"
#include "daemon/generators/serial/serial.h"

#include <glib.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

typedef enum { BY_TYPE, BY_RATE, BY_REMAINING, BY_LASTS, SORT_COUNT } segment_sort;

static json_t *seconds_until(double numbers, double rate) {
    if (rate <= 0)
        return json_null();

    return json_integer((json_int_t)MIN(numbers / rate, 1e15));
}

static json_t *range_json(const counter *counter, int first, int last) {
    if (first >= counter->range_count)
        return json_null();

    return json_pack("{sI sI}", "first", (json_int_t)counter->ranges[first].below + 1, "last",
                     (json_int_t)counter->ranges[last].last);
}

static const serial_type *type_of(const engine *engine, const counter *counter) {
    const definition *known = catalog_find(&engine->catalog, KIND_SERIAL, counter->type);
    if (!known || counter->kind != KIND_SERIAL)
        return &plain_serial;

    return &known->as.serial;
}

static json_t *render_segment(const engine *engine, const counter *counter) {
    const serial_type *type = type_of(engine, counter);
    const char *mode = mode_names[type->mode];
    if (counter->kind == KIND_RULE)
        mode = "code";

    /* The current range is shown from where it began. */
    json_t *current = range_json(counter, 0, 0);
    int64_t spent = 0;
    if (counter->range_count > 0) {
        spent = counter->ranges[0].spent;
        json_object_set_new(current, "first", json_integer(counter->ranges[0].below + 1 - spent));
    }

    int64_t remaining = counter_remaining(counter);
    double share = (double)remaining / (double)MAX(remaining + spent, 1);
    double rate = meter_rate(&counter->traffic, engine->runtime.now_ms);

    int64_t position = counter->reserved;
    int64_t step = 0;
    json_t *lasts;
    if (counter->exact) {
        lasts = json_integer(0);
    } else {
        position = counter->passed;
        step = serial_step(&engine->issuer, counter, type);
        lasts = seconds_until((double)remaining, rate);
    }

    json_t *row = json_object();
    json_object_set_new(row, "type", text_json(counter->row));
    json_object_set_new(row, "mode", json_string(mode));
    json_object_set_new(row, "current", current);
    json_object_set_new(row, "next", range_json(counter, 1, counter->range_count - 1));
    json_object_set_new(row, "position", json_integer(position));
    json_object_set_new(row, "step", json_integer(step));
    json_object_set_new(row, "remaining", json_integer(remaining));
    json_object_set_new(row, "share", json_real(share));
    json_object_set_new(row, "rate", json_real(rate));
    json_object_set_new(row, "lasts_seconds", lasts);
    return row;
}

static double segment_rank(const engine *engine, const counter *counter, segment_sort sort) {
    if (sort == BY_TYPE)
        return 0;
    if (sort == BY_REMAINING)
        return (double)counter_remaining(counter);

    double rate = meter_rate(&counter->traffic, engine->runtime.now_ms);
    if (sort == BY_RATE)
        return -rate; /* the busiest first */
    if (rate <= 0)
        return INFINITY;

    return (double)counter_remaining(counter) / rate;
}

/* The counters of one group, and the one that would run dry first, which stands for them. */
typedef struct {
    const counter *shown;
    int64_t counters;
    int64_t troubled;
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

/* It is near its last number, or its cache would not last long without the store. */
static bool needs_attention(const engine *engine, const counter *counter) {
    enum { SHORT_SECONDS = 30 };
    if ((double)counter->reserved >= NEAR_END_SHARE * (double)counter->ceiling)
        return true;

    return !counter->exact && segment_rank(engine, counter, BY_LASTS) < SHORT_SECONDS;
}

static void gather(const segment_view *view, const counter *counter) {
    group *own = group_of(view, counter);
    if (!own) {
        own = allocate(sizeof *own);
        g_hash_table_insert(view->groups,
                            g_strndup(counter->row, counter_group_length(counter->row)), own);
    }

    if (!own->shown || segment_rank(view->engine, counter, BY_LASTS) <
                           segment_rank(view->engine, own->shown, BY_LASTS))
        own->shown = counter;
    own->counters++;
    own->troubled += needs_attention(view->engine, counter);
    own->rate += meter_rate(&counter->traffic, view->engine->runtime.now_ms);
}

static json_t *render_segment_or_group(const void *context, const void *item) {
    const segment_view *view = context;
    const counter *counter = item;
    const group *own = group_of(view, counter);
    json_t *row = render_segment(view->engine, counter);
    if (own && own->counters > GROUP_FOLDED_ABOVE)
        json_object_update_new(row, json_pack("{ss# sI sI sf}", "group", counter->row,
                                              (int)counter_group_length(counter->row), "counters",
                                              (json_int_t)own->counters, "attention",
                                              (json_int_t)own->troubled, "rate", own->rate));

    return row;
}

static bool is_listed(const engine *engine, const list_arguments *args, const counter *counter) {
    if (!args->all && catalog_is_retired(&engine->catalog, counter->type))
        return false;
    if (!args->within)
        return true;

    return counter_group_length(counter->row) == strlen(args->within) &&
           text_starts(counter->row, args->within);
}

/* Whether another counter stands for it. */
static bool is_folded_away(const segment_view *view, const counter *counter) {
    const group *own = group_of(view, counter);
    if (!own || own->counters <= GROUP_FOLDED_ABOVE)
        return false;

    return own->shown != counter;
}

/* SORT_COUNT if it is unknown. */
static segment_sort sort_named(const char *wanted) {
    static const char *const names[SORT_COUNT] = {"type", "rate", "remaining", "lasts"};
    if (!wanted)
        return BY_TYPE;

    segment_sort sort = 0;
    while (sort < SORT_COUNT && !text_equal(names[sort], wanted))
        sort++;

    return sort;
}

bool listings_segments(engine *engine, request *request, fault *why) {
    const list_arguments *args = &request->args.list;
    segment_sort sort = sort_named(args->sort);
    if (sort == SORT_COUNT)
        return fail(why, PKSEED_BAD_REQUEST, "'sort' is type, rate, remaining or lasts");

    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free);
    segment_view view = {engine, groups};
    bool is_grouped = list_is_grouped(args);

    const counter *first = allocator_first(engine->issuer.allocator, KIND_SERIAL);
    for (const counter *each = first; each && is_grouped; each = each->newer)
        if (is_listed(engine, args, each))
            gather(&view, each);

    page listing = page_begin(args);
    for (const counter *each = first; each; each = each->newer) {
        if (!is_listed(engine, args, each))
            continue;
        if (is_grouped && is_folded_away(&view, each))
            continue;

        page_offer(&listing, (page_entry){each->row, segment_rank(engine, each, sort), each});
    }

    request_reply(request, page_finish(&listing, render_segment_or_group, &view));
    return true;
}

static json_t *top_rate_json(const layout *layout) {
    if (layout_runs_ahead(layout))
        return json_null();

    double rate = layout_top_rate(layout);
    return json_integer((json_int_t)MIN(rate, 9e18));
}

static json_t *render_layout(const layout *layout) {
    char last_day[TIME_SIZE];
    text_time(last_day, layout_time_of(layout, layout_last_position(layout)));
    last_day[strcspn(last_day, "T")] = '\0';

    json_t *row = layout_to_json(layout);
    json_object_set_new(row, "last_day", json_string(last_day));
    json_object_set_new(row, "top_rate", top_rate_json(layout));
    return row;
}

typedef struct {
    const catalog *catalog;
    definition_kind kind;
    int64_t wall_ms;
} definition_view;

/* As it is today. One that changes on a date also has all that defines it, as `stages`. */
static json_t *render_serial(const definition *known, int64_t wall_ms) {
    const timeline *line = &known->rules.line;
    int today = 0;
    fault ignored;
    timeline_day_at(line, wall_ms, &today, &ignored);

    json_t *row = serial_type_to_json(timeline_on(line, today));
    if (line->stage_count > 1)
        json_object_set_new(row, "stages",
                            timeline_rows(serial_type_to_json(line->stages), known->body));

    return row;
}

static json_t *render_body(const definition *known, definition_kind kind, int64_t wall_ms) {
    if (known->unreadable)
        return json_pack("{sb}", "damaged", true);
    if (kind == KIND_SERIAL)
        return render_serial(known, wall_ms);
    if (kind == KIND_RULE)
        return rule_to_json(&known->as.rule);

    return render_layout(&known->as.layout);
}

static bool is_retired(const definition_view *view, const definition *known) {
    return view->kind != KIND_LAYOUT && catalog_is_retired(view->catalog, definition_name(known));
}

static json_t *render_definition(const void *context, const void *item) {
    const definition_view *view = context;
    const definition *known = item;

    const char *label = view->kind == KIND_LAYOUT ? "layout" : "type";
    json_t *row = json_pack("{so}", label, text_json(known->name));
    json_object_update_new(row, render_body(known, view->kind, view->wall_ms));

    if (is_retired(view, known))
        json_object_set_new(row, "retired", json_true());
    if (view->kind != KIND_SERIAL)
        return row;

    int closed = catalog_closed_before(view->catalog, definition_name(known), (name){0});
    if (closed)
        json_object_set_new(row, "closed_before", calendar_json(closed));

    return row;
}

static definition_kind kind_listed_by(operation_id op) {
    if (op == OP_SERIALS)
        return KIND_SERIAL;
    if (op == OP_RULES)
        return KIND_RULE;

    return KIND_LAYOUT;
}

bool listings_definitions(engine *engine, request *request, fault *why) {
    (void)why;
    definition_view view = {&engine->catalog, kind_listed_by(request->args.op),
                            engine->runtime.wall_ms};
    page listing = page_begin(&request->args.list);

    for (const definition *known = engine->catalog.all[view.kind]; known; known = known->hh.next) {
        if (!grant_reaches_type(request->grant, &engine->names, definition_name(known)))
            continue;
        if (!request->args.list.all && is_retired(&view, known))
            continue;

        page_offer(&listing, (page_entry){known->name, 0, known});
    }

    request_reply(request, page_finish(&listing, render_definition, &view));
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

typedef struct {
    const char *kind;
    int64_t ceiling;
} row_identity;

static row_identity identify_code_row(const catalog *catalog, const counter_parts *parts) {
    const definition *known = catalog_find_key(catalog, KIND_RULE, parts->name.type);
    const rule *grades = &parts->rule;
    if (known && !known->unreadable && rule_begins(grades, &known->as.rule))
        grades = &known->as.rule;

    return (row_identity){"grade parent", grades->max[parts->depth]};
}

static row_identity identify(const catalog *catalog, const char *spelled) {
    char row[NAME_SIZE];
    store_key(catalog->ignores_case, spelled, row);

    counter_parts parts;
    if (counter_split(KIND_RULE, row, &parts))
        return identify_code_row(catalog, &parts);

    const definition *parent = serial_parent_type(catalog, row);
    if (parent) {
        counter_split(KIND_SERIAL, row, &parts);
        const char *kind = *parts.name.period ? "period" : "scope";
        return (row_identity){kind, format_ceiling(&parent->as.serial.scheme.form)};
    }

    const definition *known = catalog_find_key(catalog, KIND_SERIAL, row);
    if (!known)
        return (row_identity){"serial", INT64_MAX};

    return (row_identity){"serial", format_ceiling(&known->as.serial.scheme.form)};
}

static void explain_seed(const engine *engine, json_t *row) {
    const char *name = get_text(row, "type", "");
    int64_t value = MAX(get_number(row, "value", 0), 0);
    row_identity identity = identify(&engine->catalog, name);
    int64_t ceiling = MAX(MIN(identity.ceiling, engine->member.facts.value_max), 1);

    const counter *counter = allocator_find(engine->issuer.allocator, KIND_SERIAL, name);
    double rate = 0;
    if (counter)
        rate = meter_rate(&counter->traffic, engine->runtime.now_ms);

    forecast ahead = forecast_of(&engine->issuer, counter, value, ceiling);
    json_t *ends_in = json_null();
    if (ahead.verdict == FORECAST_ENDS)
        ends_in = json_integer(ahead.seconds);

    json_object_set_new(row, "kind", json_string(identity.kind));
    json_object_set_new(row, "ceiling", json_integer(ceiling));
    json_object_set_new(row, "share", json_real((double)value / (double)ceiling));
    json_object_set_new(row, "rate", json_real(rate));
    json_object_set_new(row, "ends_in_seconds", ends_in);
}

void listings_explain_seeds(void *context, json_t *reply) {
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(reply, "rows"), index, row) {
        explain_seed(context, row);
    }
}
