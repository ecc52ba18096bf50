/* Checks a request for serials against its type, and works out its day and period. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/generators/serial/serial.h"
#include "daemon/store/records/closings.h"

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

bool serial_check_scope(const numbering *scheme, name scope, bool needed, fault *why) {
    bool is_scoped = numbering_is_scoped(scheme);
    if (scope.text && !is_scoped)
        return BAD("'scope' needs a format with {scope}, or 'unique' set to scope; else scopes "
                   "would print the same numbers");
    if (scope.text || !needed || !is_scoped)
        return true;

    if (scheme->per_scope)
        return BAD("'scope' is missing, and each scope of this type has numbers of its own");
    return BAD("'scope' is missing, and the type's format has {scope}");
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

static bool check_day(const issuer *issuer, const serial_reading *read, fault *why) {
    const serial_type *type = read->type;
    int day = read->day.number, ahead = day - read->today;
    if (day == NO_DAY)
        return true;

    int closed = catalog_closed_before(issuer->catalog, read->name, read->scope);
    if (day < closed) {
        closings_refuse(read->name.text, closed, why);
        return false;
    }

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

static void take_fields(const request *request, bool lenient, serial_reading *read) {
    const serial_arguments *args = &request->args.serial;
    read->takes_date = takes_date(read->type);
    read->scope = request->names.scope;
    read->key = args->key;
    read->date = args->date;

    if (lenient && !numbering_is_scoped(&read->type->scheme))
        read->scope = (name){0};
    if (lenient && read->type->mode == MODE_CACHED)
        read->key = NULL;
    if (lenient && !read->takes_date)
        read->date = NULL;

    text_copy(read->date_term, sizeof read->date_term, read->date ? read->date : "");
}

bool serial_read(const issuer *issuer, const request *request, bool lenient, serial_reading *read,
                 fault *why) {
    read->name = request->names.type;
    definition *known = catalog_find(issuer->catalog, KIND_SERIAL, read->name);
    bool usable =
        serial_name_is_free(issuer->catalog, read->name, why) && catalog_check_readable(known, why);

    read->known = usable ? known : NULL;
    read->type = read->known ? &known->as.serial : &plain_serial;
    take_fields(request, lenient, read);
    if (!usable)
        return false;

    if (!read_day(issuer, known, read, why))
        return false;
    if (!check_fields(&request->args, read, why) || !check_day(issuer, read, why))
        return false;

    numbering_period(&read->type->scheme, &read->day, read->period);
    return true;
}
