/* Checks a request for serials against its type, and works out its day and period. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/generators/serial/serial.h"

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, __VA_ARGS__)

static bool takes_date(const serial_type *type) {
    bool limits_days = type->days_back != NO_LIMIT || type->days_ahead != NO_LIMIT;
    if (limits_days || type->ordered)
        return true;

    return format_is_dated(&type->scheme.form) || type->mode == MODE_GAPLESS;
}

static bool check_lease(const serial_reading *read, fault *why) {
    const serial_type *type = read->type;
    const format *form = &type->scheme.form;
    if (type->mode != MODE_CACHED)
        return fail(why, PKSEED_CONFLICT, "only a cached type can be leased, and this one is %s",
                    mode_names[type->mode]);
    if (form->base || form->check || type->scheme.scrambled)
        return fail(why, PKSEED_CONFLICT,
                    "a client cannot print this type's %s, so it cannot be leased: ask for many "
                    "values with 'count'",
                    form->base    ? "letters"
                    : form->check ? "check character"
                                  : "scrambled numbers");

    return read->date || !format_is_dated(form) ||
           BAD("a lease on a dated format needs 'date', or it would outlive its period");
}

static bool check_fields(const arguments *all, const serial_reading *read, fault *why) {
    const serial_type *type = read->type;
    if (all->op == OP_SERIAL_LEASE && !check_lease(read, why))
        return false;

    if (read->key && type->mode == MODE_CACHED)
        return BAD("'key' needs a strict or gapless type: a cached one cannot repeat a reply");
    if (!read->key && type->mode == MODE_GAPLESS && all->op == OP_SERIAL)
        return BAD("a gapless type needs 'key', so that a retry does not leave a hole. On the "
                   "Redis port, send PK.SERIAL TYPE key KEY");
    if (!serial_check_scope(&type->scheme, read->scope, true, why))
        return false;
    if (read->date && !read->takes_date)
        return BAD(
            "'date' needs a format with {yyyy}, {yy}, {MM}, {dd} or another part of the date");

    return format_is_plain(&type->scheme.form) || all->serial.width == ABSENT ||
           BAD("'width' does not apply: the format's {seq:N} sets it");
}

bool serial_check_scope(const numbering *scheme, const char *scope, bool needed, fault *why) {
    if (scope && !numbering_is_scoped(scheme))
        return BAD("'scope' needs a format with {scope}, or 'unique' set to scope; else scopes "
                   "would print the same numbers");
    return scope || !needed || !numbering_is_scoped(scheme) ||
           BAD("'scope' is missing, and %s", scheme->per_scope
                                                 ? "each scope of this type has numbers of its own"
                                                 : "the type's format has {scope}");
}

static bool read_day(const issuer *issuer, definition *known, serial_reading *read, fault *why) {
    const day_facts *today = known ? serial_today(issuer, known) : NULL;
    read->day.number = NO_DAY;
    if (!today)
        return !read->takes_date ||
               fail(why, PKSEED_NOT_FOUND, "this host has no time zone '%s': install tzdata",
                    read->type->zone);

    read->day = *today;
    read->today = today->number;
    if (!read->date)
        return true;

    int day;
    int64_t unix_ms;
    if (!calendar_read("date", read->date, read->type->zone, &day, &unix_ms, why))
        return false;

    read->day = calendar_facts(day, read->type->scheme.fiscal_start);
    calendar_print(day, read->date_term);
    if (unix_ms >= 0)
        snprintf(read->date_term + strlen("YYYY-MM-DD"), DATE_TERM_SIZE - DAY_SIZE, "@%jd",
                 unix_ms / 1000);
    return true;
}

bool serial_check_open(const issuer *issuer, const serial_reading *read, const char *scope,
                       fault *why) {
    int closed = catalog_closed_before(issuer->catalog, read->name, scope);
    return read->day.number == NO_DAY || read->day.number >= closed ||
           serial_refuse_closed(read->name, closed, why);
}

static bool check_day(const issuer *issuer, const serial_reading *read, fault *why) {
    const serial_type *type = read->type;
    int day = read->day.number, ahead = day - read->today;
    if (day == NO_DAY)
        return true;

    if (!serial_check_open(issuer, read, read->scope, why))
        return false;

    int64_t most = ahead > 0 ? type->days_ahead : type->days_back;
    if (most != NO_LIMIT && abs(ahead) > most)
        return BAD("'date' is %d days %s today, and the type's '%s' is %jd", abs(ahead),
                   ahead > 0 ? "after" : "before", ahead > 0 ? "days_ahead" : "days_back", most);
    if (type->ordered && ahead > 1)
        return fail(why, PKSEED_CONFLICT,
                    "'date' is after tomorrow, and under 'ordered' it would hold up every document "
                    "until then");

    bool one_century = numbering_needs_one_century(&type->scheme) ||
                       (type->pruned && !type->scheme.form.whole_year);
    return !one_century || (day >= DAY_2000 && day < DAY_2100) ||
           BAD("'date' must be from 2000 to 2099: with a year of two digits, another century would "
               "repeat those numbers");
}

bool serial_refuse_closed(const char *type, int before, fault *why) {
    char day[DAY_SIZE];
    calendar_print(before, day);
    return fail(why, PKSEED_CONFLICT,
                "'%.200s' is closed before %s; 'pkseed close' with an earlier date reopens it",
                type, day);
}

bool serial_read(const issuer *issuer, const arguments *all, bool lenient, serial_reading *read,
                 fault *why) {
    const serial_arguments *args = &all->serial;
    definition *known = NULL;
    read->name = allocator_spelling(issuer->allocator, args->type);
    bool usable = serial_name_is_free(issuer->catalog, read->name, why) &&
                  catalog_consult(issuer->catalog, KIND_SERIAL, read->name, &known, why);

    const serial_type *type = read->type = usable && known ? &known->as.serial : &plain_serial;
    read->takes_date = takes_date(type);
    read->scope = lenient && !numbering_is_scoped(&type->scheme) ? NULL : args->scope;
    read->key = lenient && type->mode == MODE_CACHED ? NULL : args->key;
    read->date = lenient && !read->takes_date ? NULL : args->date;
    text_copy(read->date_term, sizeof read->date_term, read->date ? read->date : "");

    if (!usable || !read_day(issuer, known, read, why) || !check_fields(all, read, why) ||
        !check_day(issuer, read, why))
        return false;

    numbering_period(&type->scheme, &read->day, read->period);
    return true;
}
