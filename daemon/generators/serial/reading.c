/* Checks a request for serials against its type, and works out its day and period. */
#include <stdio.h>
#include <string.h>

#include "daemon/generators/serial/serial.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/holds.h"

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, __VA_ARGS__)

static bool takes_date(const serial_type *type) {
    bool limits_days = type->days_back != NO_LIMIT || type->days_ahead != NO_LIMIT;
    if (limits_days || type->ordered || type->ranges)
        return true;

    return format_is_dated(&type->scheme.form) || type->mode == MODE_GAPLESS;
}

/* What a client could not print for itself, or NULL. */
static const char *unprintable_part(const numbering *scheme) {
    if (scheme->form.base)
        return "letters";
    if (scheme->form.check)
        return "check character";
    if (scheme->scrambled)
        return "scrambled numbers";

    return NULL;
}

static bool check_lease(const serial_reading *read, fault *why) {
    const serial_type *type = read->type;
    if (type->mode != MODE_CACHED)
        return fail(why, PKSEED_CONFLICT, "only a cached type can be leased, and this one is %s",
                    mode_names[type->mode]);

    const char *unprintable = unprintable_part(&type->scheme);
    if (unprintable)
        return fail(why, PKSEED_CONFLICT,
                    "a client cannot print this type's %s, so it cannot be leased: ask for many "
                    "values with 'count'",
                    unprintable);

    if (!read->date && format_is_dated(&type->scheme.form))
        return BAD("a lease on a dated format needs 'date', or it would outlive its period");

    return true;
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

    if (all->serial.width != ABSENT && !format_is_plain(&type->scheme.form))
        return BAD("'width' does not apply: the format's {seq:N} sets it");

    return true;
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

static bool read_day(const issuer *issuer, serial_reading *read, fault *why) {
    read->day.number = NO_DAY;
    if (!read->known)
        return true;

    const day_facts *today = serial_today(issuer, read->view.clock, why);
    if (!today)
        return !read->takes_date;

    read->day = *today;
    read->today = today->number;
    read->type = timeline_on(read->line, today->number);
    if (!read->date)
        return true;

    int day;
    int64_t unix_ms;
    if (!timeline_read_day(read->line, "date", read->date, &day, &unix_ms, why))
        return false;

    read->type = timeline_on(read->line, day);
    read->day = calendar_facts(day, read->type->scheme.fiscal_start);
    calendar_print(day, read->date_term);
    if (unix_ms >= 0)
        snprintf(read->date_term + strlen("YYYY-MM-DD"), DATE_TERM_SIZE - DAY_SIZE, "@%jd",
                 unix_ms / 1000);

    return true;
}

static bool check_distance(const serial_type *type, int ahead, fault *why) {
    if (ahead > 0 && type->days_ahead != NO_LIMIT && ahead > type->days_ahead)
        return BAD("'date' is %d days after today, and the type's 'days_ahead' is %jd", ahead,
                   type->days_ahead);
    if (ahead <= 0 && type->days_back != NO_LIMIT && -ahead > type->days_back)
        return BAD("'date' is %d days before today, and the type's 'days_back' is %jd", -ahead,
                   type->days_back);

    if (type->ordered && ahead > 1)
        return fail(why, PKSEED_CONFLICT,
                    "'date' is after tomorrow, and under 'ordered' it would hold up every document "
                    "until then");

    return true;
}

static bool needs_one_century(const timeline *line, const serial_type *type) {
    if (numbering_needs_one_century(&type->scheme) || timeline_needs_one_century(line, type))
        return true;

    return type->pruned && !type->scheme.form.whole_year;
}

static bool check_day(const issuer *issuer, const serial_reading *read, fault *why) {
    int day = read->day.number;
    if (day == NO_DAY)
        return true;

    int closed = catalog_closed_before(issuer->catalog, read->name, read->scope);
    if (day < closed) {
        closings_refuse(read->name.text, closed, why);
        return false;
    }

    if (!check_distance(read->type, day - read->today, why))
        return false;

    bool in_century = day >= DAY_2000 && day < DAY_2100;
    if (!in_century && needs_one_century(read->line, read->type))
        return BAD(
            "'date' must be from 2000 to 2099: with a year of two digits, another century would "
            "repeat those numbers");

    return true;
}

static void take_fields(const request *request, bool lenient, serial_reading *read) {
    const serial_arguments *args = &request->args.serial;

    /* An application sends the same fields for all its tenants, whatever their own formats. */
    read->takes_date = read->line->stage_count > 1 || takes_date(read->type);
    if (read->known)
        read->takes_date |= takes_date(&read->known->as.serial);

    read->scope = request->names.scope;
    read->key = args->key;
    read->date = args->date;

    if (lenient && read->type->mode == MODE_CACHED)
        read->key = NULL;

    /* A client makes this one up for a single call, so it could not fetch a gapless number again.
     */
    if (!read->key && read->type->mode == MODE_STRICT)
        read->key = args->retry_key;

    /* Beside a key the scope stays, to be refused: two tenants' keys would get one number. */
    if (lenient && !read->key && !numbering_is_scoped(&read->type->scheme))
        read->scope = (name){0};
    if (lenient && !read->takes_date)
        read->date = NULL;

    text_copy(read->date_term, sizeof read->date_term, read->date ? read->date : "");
}

static bool check_scope_is_added(const issuer *issuer, const serial_reading *read, fault *why) {
    if (!read->type->known_scopes)
        return true;

    char key[NAME_SIZE];
    catalog_series_key(read->known, read->scope.key, key);
    if (!series_cache_find(issuer->catalog->series, key)->is_unknown)
        return true;

    definitions_refuse_unknown_scope(read->scope.text, why);
    return false;
}

/* Its series has been looked up. */
static bool find_rules(const issuer *issuer, const request *request, serial_reading *read,
                       fault *why) {
    static const timeline plain_line = {(serial_type *)&plain_serial, .stage_count = 1};
    read->name = request->names.type;
    read->known = NULL;
    read->line = &plain_line;

    const definition *known = catalog_find(issuer->catalog, KIND_SERIAL, read->name);
    if (!serial_name_is_free(issuer->catalog, read->name, why) ||
        !catalog_check_readable(known, why))
        return false;
    if (!known)
        return true;

    if (!catalog_view(issuer->catalog, known, request->names.scope.key, &read->view))
        return fail(why, PKSEED_CONFLICT,
                    "this scope's record of '%.200s' in pk_definition is damaged: restore that row",
                    known->name);

    read->known = known;
    read->line = &read->view.line;
    return true;
}

bool serial_read(const issuer *issuer, const request *request, bool lenient, serial_reading *read,
                 fault *why) {
    bool usable = find_rules(issuer, request, read, why);
    read->type = read->line->stages;

    /* Even a refused request needs its fields, for its key may still be looked up. */
    take_fields(request, lenient, read);
    if (!usable)
        return false;

    if (!read_day(issuer, read, why))
        return false;
    if (!check_fields(&request->args, read, why) || !check_day(issuer, read, why))
        return false;

    if (!check_scope_is_added(issuer, read, why))
        return false;

    bool needs_ledger = read->type->mode == MODE_GAPLESS && request->args.op == OP_SERIAL;
    if (needs_ledger && catalog_is_held(issuer->catalog, read->name, read->scope)) {
        holds_refuse(read->name.text, why);
        return false;
    }

    numbering_period(&read->type->scheme, &read->day, read->period);
    return true;
}
