/* Which period a serial is in, and crossing from one to the next. */
#include "daemon/generators/serial/serial.h"

#include "common/model/serial/calendar.h"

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

const day_facts *serial_today(const issuer *issuer, definition *known) {
    int64_t wall_ms = issuer->runtime->wall_ms;
    int64_t minute = wall_ms / 60000; /* no zone changes its date within a minute */
    if (known->today_minute == minute)
        return &known->today;

    int day;
    if (!calendar_day(known->as.serial.zone, wall_ms, &day))
        return NULL;

    known->today = calendar_facts(day, known->as.serial.scheme.fiscal_start);
    known->today_minute = minute;
    return &known->today;
}

typedef struct {
    const serial_type *type;
    counter_parts parts;
    char now[PERIOD_SIZE];
    char soon[PERIOD_SIZE];
} outlook;

/* False unless the counter belongs to a type with periods or scopes. */
static bool read_outlook(issuer *issuer, const counter *counter, int64_t spread_ms, outlook *out) {
    definition *known = serial_parent_type(issuer->catalog, counter->key);
    if (!known || known->unreadable)
        return false;

    const day_facts *today = serial_today(issuer, known);
    if (!today)
        return false;

    out->type = &known->as.serial;
    counter_split(KIND_SERIAL, counter->row, &out->parts);
    numbering_period(&out->type->scheme, today, out->now);

    int later = today->number;
    int64_t lead_ms = issuer->options.outage_seconds * 1000 + LEAD_MS + spread_ms;
    calendar_day(out->type->zone, issuer->runtime->wall_ms + lead_ms, &later);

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
    int64_t spread_ms = counter->hh.hashv % SPREAD_MS;
    if (!read_outlook(issuer, counter, spread_ms, &ahead))
        return;

    bool is_current = text_equal(ahead.parts.name.period, ahead.now);
    bool ends_soon = !text_equal(ahead.now, ahead.soon);
    if (ahead.type->mode != MODE_CACHED || !is_current || !ends_soon)
        return;

    fault ignored;
    name scope = {counter_scope_in(counter->row), counter_scope_in(counter->key)};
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

/* NULL unless the counter belongs to a type with periods or scopes. */
static const serial_type *split_type(const issuer *issuer, const counter *counter,
                                     counter_parts *parts) {
    if (counter->kind != KIND_SERIAL)
        return NULL;

    const definition *known = serial_parent_type(issuer->catalog, counter->key);
    if (!known || known->unreadable)
        return NULL;
    if (!counter_split(KIND_SERIAL, counter->row, parts))
        return NULL;

    return &known->as.serial;
}

bool serial_is_current(const issuer *issuer, const counter *counter, int64_t wall_ms) {
    counter_parts parts;
    const serial_type *type = split_type(issuer, counter, &parts);
    if (!type)
        return true;

    int day;
    if (!calendar_day(type->zone, wall_ms, &day))
        return true;

    return serial_type_period_holds(type, parts.name.period, day);
}
