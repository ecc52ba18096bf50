/* Which period a serial is in, and crossing from one to the next. */
#include "daemon/generators/serial/serial.h"

#include "common/model/serial/calendar.h"

#include <string.h>
#include <sys/param.h>

/* The next period is reserved this long before it begins, on top of the outage to be survived. Each
 * counter has its own moment in the spread, so that the store sees no rush. */
enum { LEAD_MS = 4 * 60000, SPREAD_MS = 10 * 60000 };
enum { LONGEST_YEAR = 53 * 7 };

definition *serial_parent_type(const catalog *catalog, const char *row) {
    counter_parts parts;
    if (!strchr(row, '#') || !counter_split(KIND_SERIAL, row, &parts))
        return NULL;

    definition *known = catalog_find(catalog, KIND_SERIAL, parts.name.type);
    return known && known->as.serial.owns_split_rows ? known : NULL;
}

bool serial_name_is_free(const catalog *catalog, const char *type, fault *why) {
    counter_parts parts;
    if (counter_split(KIND_RULE, type, &parts))
        return fail(why, PKSEED_BAD_REQUEST,
                    "'%.200s' is the name of a grade-code counter (TYPE-RULE-PARENT)", type);

    return !serial_parent_type(catalog, type) ||
           fail(why, PKSEED_CONFLICT,
                "'%.200s' is the name of a period or scope of the type before its '#'", type);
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
    definition *known = serial_parent_type(issuer->catalog, counter->row);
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
    ahead.parts.name.period = ahead.soon;
    struct counter *next = allocator_counter(issuer->allocator, &ahead.parts.name, &ignored);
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
        counter->kind == KIND_SERIAL ? serial_parent_type(issuer->catalog, counter->row) : NULL;
    return known && !known->unreadable && counter_split(KIND_SERIAL, counter->row, parts)
               ? &known->as.serial
               : NULL;
}

static bool holds_day(const serial_type *type, const char *period, int day) {
    char its[PERIOD_SIZE];
    day_facts facts = calendar_facts(day, type->scheme.fiscal_start);
    numbering_period(&type->scheme, &facts, its);
    return text_equal(period, its);
}

bool serial_is_current(const issuer *issuer, const counter *counter, int64_t wall_ms) {
    counter_parts parts;
    const serial_type *type = split_type(issuer, counter, &parts);
    int day;
    return !type || !calendar_day(type->zone, wall_ms, &day) ||
           holds_day(type, parts.name.period, day);
}

/* A period without a year comes round again. One with a year may too, but only within it. */
bool serial_began_after(const issuer *issuer, const counter *counter, int64_t wall_ms) {
    counter_parts parts;
    const serial_type *type = split_type(issuer, counter, &parts);
    int64_t now_ms = issuer->runtime->wall_ms;
    int then, day;
    if (!type || !numbering_names_year(&type->scheme) || now_ms <= wall_ms ||
        !calendar_day(type->zone, wall_ms, &then) ||
        !calendar_day(type->zone, now_ms + DAY_MS, &day))
        return false;

    while (day > then && !holds_day(type, parts.name.period, day))
        day--;
    if (day <= then)
        return false;

    for (int earlier = then; earlier >= MAX(day - LONGEST_YEAR, 0); earlier--)
        if (holds_day(type, parts.name.period, earlier))
            return false;
    return true;
}
