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
    return known && known->as.serial.owns_split_rows ? known : NULL;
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
    char now[PERIOD_SIZE], soon[PERIOD_SIZE];
} outlook;

/* False unless the counter belongs to a type with periods or scopes. */
static bool look(issuer *issuer, const counter *counter, int64_t spread_ms, outlook *out) {
    definition *known = serial_parent_type(issuer->catalog, counter->key);
    const day_facts *today = known && !known->unreadable ? serial_today(issuer, known) : NULL;
    if (!today)
        return false;

    out->type = &known->as.serial;
    counter_split(KIND_SERIAL, counter->row, &out->parts);
    numbering_period(&out->type->scheme, today, out->now);

    int later = today->number;
    int64_t lead_ms = issuer->options.outage_seconds * 1000 + LEAD_MS + spread_ms;
    calendar_day(out->type->zone, issuer->runtime->wall_ms + lead_ms, &later);
    day_facts soon =
        later == today->number ? *today : calendar_facts(later, out->type->scheme.fiscal_start);
    numbering_period(&out->type->scheme, &soon, out->soon);
    return true;
}

void serial_look_ahead(issuer *issuer, counter *counter) {
    outlook ahead;
    if (counter->exact || counter->passed == 0 ||
        !look(issuer, counter, counter->hh.hashv % SPREAD_MS, &ahead) ||
        ahead.type->mode != MODE_CACHED || !text_equal(ahead.parts.name.period, ahead.now) ||
        text_equal(ahead.now, ahead.soon))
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
    return look(issuer, counter, SPREAD_MS, &ahead) &&
           !text_equal(ahead.parts.name.period, ahead.now) &&
           !text_equal(ahead.parts.name.period, ahead.soon);
}

/* NULL unless the counter belongs to a type with periods or scopes. */
static const serial_type *split_type(const issuer *issuer, const counter *counter,
                                     counter_parts *parts) {
    const definition *known =
        counter->kind == KIND_SERIAL ? serial_parent_type(issuer->catalog, counter->key) : NULL;
    return known && !known->unreadable && counter_split(KIND_SERIAL, counter->row, parts)
               ? &known->as.serial
               : NULL;
}

bool serial_is_current(const issuer *issuer, const counter *counter, int64_t wall_ms) {
    counter_parts parts;
    const serial_type *type = split_type(issuer, counter, &parts);
    int day;
    return !type || !calendar_day(type->zone, wall_ms, &day) ||
           serial_type_period_holds(type, parts.name.period, day);
}

bool serial_began_after(const issuer *issuer, const counter *counter, int64_t wall_ms) {
    counter_parts parts;
    const serial_type *type = split_type(issuer, counter, &parts);
    if (!type)
        return false;

    return serial_type_period_began_after(type, parts.name.period, wall_ms,
                                          issuer->runtime->wall_ms);
}
