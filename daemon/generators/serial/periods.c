/* Which period a serial is in, and crossing from one to the next. */
#include "daemon/generators/serial/serial.h"

#include "common/model/formats/calendar.h"

#include <string.h>
#include <sys/param.h>

/* The next period is reserved this long before it begins, on top of the outage to be survived. Each
 * counter has its own moment in the spread, so that the store sees no rush. */
enum { LEAD_MS = 4 * 60000, SPREAD_MS = 10 * 60000 };

definition *serial_parent_type(const catalog *catalog, const char *key) {
    counter_parts parts;
    if (!strchr(key, '#') || !counter_split(KIND_SERIAL, key, &parts))
        return NULL;

    definition *known = catalog_find_key(catalog, KIND_SERIAL, parts.name.type);
    if (!known || !known->as.serial.owns_split_rows)
        return NULL;

    return known;
}

bool serial_name_is_free(const catalog *catalog, name type, fault *why) {
    counter_parts parts;
    if (counter_split(KIND_RULE, type.text, &parts)) {
        counter_refuse_code_row(type.text, why);
        return false;
    }

    if (serial_parent_type(catalog, type.key)) {
        counter_refuse_serial_row(type.text, why);
        return false;
    }

    return true;
}

const day_facts *serial_today(const issuer *issuer, series_rules *rules, fault *why) {
    int64_t wall_ms = issuer->runtime->wall_ms;
    int64_t minute = wall_ms / 60000; /* no zone changes its date within a minute */
    if (rules->today_minute == minute)
        return &rules->today;

    int day;
    if (!timeline_day_at(&rules->line, wall_ms, &day, why))
        return NULL;

    rules->today = calendar_facts(day, timeline_on(&rules->line, day)->scheme.fiscal_start);
    rules->today_minute = minute;
    return &rules->today;
}

bool serial_view_of(const catalog *catalog, const counter *counter, counter_parts *parts,
                    series_view *view) {
    const definition *known = catalog_find(catalog, KIND_SERIAL, counter->type);
    if (counter->kind != KIND_SERIAL || !known || known->unreadable)
        return false;

    const char *scope = "";
    parts->name.period = "";
    if (!text_equal(counter->key, known->key)) {
        counter_split(KIND_SERIAL, counter->row, parts);
        scope = counter_scope_in(counter->key);
    }

    return catalog_view(catalog, known, scope, view);
}

/* False unless the counter is one of a period or a scope. A range's is in no period. */
static bool view_split(const issuer *issuer, const counter *counter, counter_parts *parts,
                       series_view *view) {
    if (text_equal(counter->key, counter->type.key))
        return false;
    if (!serial_view_of(issuer->catalog, counter, parts, view))
        return false;

    return granted_first_of(parts->name.period) == 0;
}

typedef struct {
    series_view view;
    const serial_type *type; /* soon */
    counter_parts parts;
    char now[PERIOD_SIZE];
    char soon[PERIOD_SIZE];
} outlook;

/* False unless the counter is one of a period or a scope. */
static bool read_outlook(issuer *issuer, const counter *counter, int64_t spread_ms, outlook *out) {
    const timeline *line = &out->view.line;
    if (!view_split(issuer, counter, &out->parts, &out->view))
        return false;

    fault ignored;
    const day_facts *today = serial_today(issuer, out->view.clock, &ignored);
    if (!today)
        return false;

    numbering_period(&timeline_on(line, today->number)->scheme, today, out->now);

    int later = today->number;
    int64_t lead_ms = issuer->options.outage_seconds * 1000 + LEAD_MS + spread_ms;
    timeline_day_at(line, issuer->runtime->wall_ms + lead_ms, &later, &ignored);
    out->type = timeline_on(line, later);

    day_facts soon = *today;
    if (later != today->number)
        soon = calendar_facts(later, out->type->scheme.fiscal_start);
    numbering_period(&out->type->scheme, &soon, out->soon);
    return true;
}

void serial_look_ahead(issuer *issuer, counter *counter) {
    if (counter->exact || counter->passed == 0)
        return;

    outlook ahead;
    int64_t spread_ms = g_str_hash(counter->key) % SPREAD_MS;
    if (!read_outlook(issuer, counter, spread_ms, &ahead))
        return;

    bool is_current = text_equal(ahead.parts.name.period, ahead.now);
    bool ends_soon = !text_equal(ahead.now, ahead.soon);
    if (ahead.type->mode != MODE_CACHED || !is_current || !ends_soon)
        return;

    const char *scope_key = counter_scope_in(counter->key);
    if (json_object_get(issuer->catalog->stopped, scope_key))
        return;

    fault ignored;
    name scope = {counter_scope_in(counter->row), scope_key};
    counter_name rest = {KIND_SERIAL, .period = ahead.soon};
    struct counter *next =
        allocator_counter(issuer->allocator, counter->type, scope, rest, &ignored);
    if (!next || next->exact || next->passed > 0)
        return;

    next->traffic = counter->traffic; /* which is what it will have to bear */
    serial_keep_stocked(issuer, next, ahead.type);
}

bool serial_is_stale(issuer *issuer, const counter *counter) {
    outlook ahead;
    if (!read_outlook(issuer, counter, SPREAD_MS, &ahead))
        return false;

    const char *period = ahead.parts.name.period;
    return !text_equal(period, ahead.now) && !text_equal(period, ahead.soon);
}

bool serial_is_current(const issuer *issuer, const counter *counter, int64_t wall_ms) {
    counter_parts parts;
    series_view view;
    if (!view_split(issuer, counter, &parts, &view))
        return true;

    int day;
    fault ignored;
    if (!timeline_day_at(&view.line, wall_ms, &day, &ignored))
        return true;

    return serial_type_period_holds(timeline_on(&view.line, day), parts.name.period, day);
}
