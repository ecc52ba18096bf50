/* Requests about one scope, one date or one range of a serial type. */
#include "tests/explorer/generate/generate.h"

/* The cast's own dates, and the days next to them, fall on both sides of such a day. */
static void set_near_day(json_t *request, const char *field) {
    date day;
    text_date(chance(4) ? some_day() : pick(&play.dates), &day);

    char text[DAY_SIZE];
    calendar_print(calendar_number(day) + below(3) - 1, text);
    set_text(request, field, text);
}

/* Few literals, so that a scope's or a date's format often meets the type's. */
static void set_near_format(json_t *request, const json_t *definition) {
    const deed *other = some_deed(DEED_DEFINE, SERIALS);
    const char *used = other ? get_text(other->fields, "format", NULL) : NULL;
    const char *own = get_text(definition, "format", "");

    if (used && chance(3))
        set_text(request, "format", used);
    else if (g_ascii_isupper(*own) && chance(2))
        json_object_set_new(request, "format", json_sprintf("%c%s", *own, pick(&play.formats)));
    else
        set_some_format(request);
}

static void set_stage_fields(json_t *request, const json_t *definition) {
    if (!chance(4))
        set_near_format(request, definition);
    if (uses("start", 6) && chance(2))
        set_number(request, "start", 1 + below(20));
    if (uses("zone", 10) && chance(2))
        set_text(request, "zone", pick(&play.zones));
    if (uses("fiscal_start", 12) && chance(2))
        set_text(request, "fiscal_start", PICK("01-01", "02-01", "04-01"));
    if (uses("reset", 12) && chance(2))
        set_text(request, "reset", PICK("never", "year", "fiscal_year", "month"));
    if (uses("ordered", 16) && chance(3))
        set_flag(request, "ordered", chance(2));
    if (uses("day_starts", 12) && chance(2))
        set_text(request, "day_starts", PICK("00:00", "04:00", "23:00"));
    if (uses("range.add", 12) && chance(3))
        set_flag(request, "ranges", !chance(3));
}

static json_t *define_part(bool of_scope, bool of_date) {
    const char *type = pick(&play.types);
    json_t *request = new_request("serial.define", type);
    if (of_scope)
        set_text(request, "scope", pick(&play.scopes));
    if (of_date)
        set_near_day(request, "effective");

    set_stage_fields(request, last_definition(SERIALS, type));
    return request;
}

static json_t *define_for_scope(void) {
    return define_part(true, uses("effective", 12) && chance(2));
}

static json_t *define_for_date(void) {
    return define_part(false, true);
}

json_t *define_some_part(void) {
    if (uses("own_definitions", 12) && chance(2))
        return define_for_scope();
    if (uses("effective", 12) && chance(2))
        return define_for_date();
    return define_some_serial();
}

/* Small and close together, so that they overlap, run out, and lie below what was issued. */
static json_t *add_range(void) {
    const char *type = pick(&play.types);
    json_t *request = new_request("range.add", type);
    if (takes_scope(last_definition(SERIALS, type)))
        set_text(request, "scope", pick(&play.scopes));

    int first = 1 + below(chance(2) ? 8 : 60);
    set_number(request, "first", first);
    set_number(request, "last", first + below(chance(2) ? 6 : 30));
    set_text(request, "reference", PICK("r1", "r2"));

    if (chance(5))
        set_near_day(request, "valid_from");
    if (chance(5))
        set_near_day(request, "valid_until");
    return request;
}

/* What an operator does when an application is refused for want of a range or of its scope. */
json_t *remedy_for(const exchange *refused) {
    const char *error = get_text(refused->reply, "error", "");
    const char *scope = get_text(refused->request, "scope", NULL);
    if (!text_equal(get_text(refused->request, "op", ""), "serial"))
        return NULL;
    if (text_equal(error, "not_found") && scope)
        return json_pack("{ss ss}", "op", "scope.add", "scope", scope);
    if (!text_equal(error, "exhausted") || !uses("range.add", 12))
        return NULL;

    json_t *request = add_range();
    json_object_del(request, "scope");
    set_text(request, "scope", scope);
    set_text(request, "type", get_text(refused->request, "type", ""));
    return request;
}

static json_t *skip_ahead(void) {
    json_t *request = request_about_value("serial.skip", "next", chance(6));
    if (!request)
        return NULL;

    for (int leaps = below(6); leaps > 0; leaps--)
        json_object_set_new(request, "next", value_after(get_text(request, "next", "")));

    set_text(request, "reason", "misprinted");
    set_text(request, "confirm", get_text(request, "next", ""));
    return request;
}

static json_t *about_scope(const char *op, bool confirms) {
    const char *scope = pick(&play.scopes);
    json_t *request = new_request(op, NULL);
    set_text(request, "scope", scope);
    if (confirms)
        set_text(request, "confirm", scope);
    return request;
}

static json_t *add_scope(void) {
    return about_scope("scope.add", false);
}

static json_t *restore_scope(void) {
    return about_scope("scope.restore", chance(2));
}

static json_t *retire_or_restore_scope(void) {
    return chance(2) ? about_scope("scope.retire", true) : restore_scope();
}

static json_t *erase_scope(void) {
    return about_scope(may_have_run("scope.retire") ? "scope.erase" : "scope.retire", true);
}

const request_maker series_makers[] = {
    {"own_definitions", ABOUT_SERIALS, 7, 12, define_for_scope},
    {"effective", ABOUT_SERIALS, 7, 12, define_for_date},
    {"range.add", ABOUT_SERIALS, 9, 12, add_range},
    {"serial.skip", ABOUT_SERIALS, 4, 12, skip_ahead},
    {"scope.add", ABOUT_SERIALS, 4, 16, add_scope},
    {"scope.retire", ABOUT_SERIALS | ABOUT_CODES, 3, 16, retire_or_restore_scope},
    {"scope.restore", ABOUT_SERIALS | ABOUT_CODES, 3, 16, restore_scope},
    {"scope.erase", ABOUT_SERIALS | ABOUT_CODES, 3, 20, erase_scope},
    {0},
};
