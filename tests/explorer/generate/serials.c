/* Requests about serial numbers. Most fit the definition that the clients last saw. */
#include "tests/explorer/generate/generate.h"

#include <string.h>

static bool has_mode(const json_t *definition, const char *mode) {
    return text_equal(get_text(definition, "mode", "cached"), mode);
}

bool takes_scope(const json_t *definition) {
    return text_equal(get_text(definition, "unique", ""), "scope") ||
           strstr(get_text(definition, "format", ""), "{scope}");
}

static bool takes_date(const json_t *definition) {
    if (has_mode(definition, "gapless") || get_flag(definition, "ordered"))
        return true;
    if (uses("effective", 12) || get_flag(definition, "ranges"))
        return true;
    return strpbrk(get_text(definition, "format", ""), "yM") ||
           strstr(get_text(definition, "format", ""), "{dd}");
}

/* With a scope if the type takes one, but for a slip now and then. */
static json_t *request_about_series(const char *op, const json_t **definition) {
    const char *type = pick(&play.types);
    json_t *request = new_request(op, type);
    *definition = last_definition(SERIALS, type);

    if (takes_scope(*definition) != chance(20))
        set_text(request, "scope", pick(&play.scopes));
    return request;
}

json_t *fitting_serial_request(const char *type, const char *scope, const char *day) {
    const json_t *definition = last_definition(SERIALS, type);
    json_t *request = new_request("serial", type);
    if (takes_scope(definition))
        set_text(request, "scope", scope);
    if (takes_date(definition))
        set_text(request, "date", day);

    bool may_have_key = has_mode(definition, "strict") && !uses("keyless", 16);
    if (has_mode(definition, "gapless") || (may_have_key && chance(2)))
        set_new_key(request);
    return request;
}

static json_t *issue_serials(void) {
    const char *type = pick(&play.types);
    const char *scope = pick(&play.scopes);
    const char *day = uses("only_today", 8) || chance(6) ? NULL : pick(&play.dates);
    json_t *request = fitting_serial_request(type, scope, day);
    set_some_count(request);

    if (chance(30))
        set_text(request, "scope", scope);
    if (uses("width", 12) && chance(3))
        set_number(request, "width", 1 + below(3));
    return request;
}

static json_t *lease_serials(void) {
    json_t *request = issue_serials();
    set_text(request, "op", "serial.lease");
    json_object_del(request, "key");
    return request;
}

/* A new literal is what lets a type in use change its numbering. */
void set_some_format(json_t *request) {
    SCOPED_BUFFER format = {0};
    if (!uses("digits", 3) || chance(3))
        buffer_printf(&format, "%c", 'A' + below(6));

    buffer_add_text(&format, pick(&play.formats));
    set_text(request, "format", format.data);
}

/* Whether a definition names this field. A first one names most of those that the history uses. */
static bool names_field(const char *field, int histories, bool first) {
    if (!uses(field, histories))
        return false;
    return first ? !chance(4) : chance(2);
}

json_t *define_some_serial(void) {
    const char *type = pick(&play.types);
    bool first = !last_definition(SERIALS, type);
    json_t *request = new_request("serial.define", type);

    if (!uses("plain", 8) && (first || !chance(3)))
        set_some_format(request);
    if (first || chance(2))
        set_text(request, "mode", pick(&play.modes));
    if (names_field("unique", 5, first))
        set_text(request, "unique", first || chance(2) ? "scope" : "type");
    if (first && uses("own_definitions", 12))
        set_text(request, "unique", "scope");
    if (names_field("exact_scopes", 12, first))
        set_flag(request, "exact_scopes", !chance(4));
    if (names_field("start", 6, first))
        set_number(request, "start", chance(2) ? 1 : 2 + below(20));
    if (names_field("zone", 10, first))
        set_text(request, "zone", pick(&play.zones));
    if (names_field("fiscal_start", 12, first))
        set_text(request, "fiscal_start", PICK("01-01", "01-15", "02-01", "02-20", "04-01"));
    if (names_field("reset", 12, first))
        set_text(request, "reset", PICK("never", "year", "fiscal_year", "month"));
    if (names_field("step", 6, first))
        set_number(request, "step", 1 + below(3));

    if (names_field("scramble", 8, first) && !has_mode(request, "gapless"))
        set_flag(request, "scramble", !chance(4));
    if (names_field("ordered", 16, first) && !has_mode(request, "cached"))
        set_flag(request, "ordered", !chance(4));

    if (names_field("day_starts", 12, first))
        set_text(request, "day_starts", PICK("00:00", "04:00", "23:00"));
    if (names_field("range.add", 12, first) && !has_mode(request, "cached"))
        set_flag(request, "ranges", !chance(3));
    if (names_field("scope.add", 16, first) && takes_scope(request))
        set_flag(request, "known_scopes", !chance(3));
    return request;
}

json_t *request_about_value(const char *op, const char *field, bool issued) {
    const deed *earlier = some_deed(DEED_ISSUE, SERIALS);
    if (!earlier)
        return NULL;

    json_t *request = new_request(op, chance(4) ? pick(&play.types) : earlier->type);
    if (earlier->scope)
        set_text(request, "scope", chance(4) ? pick(&play.scopes) : earlier->scope);

    size_t place = (size_t)below((int)json_array_size(earlier->values));
    const char *value = json_string_value(json_array_get(earlier->values, place));
    json_object_set_new(request, field, issued ? json_string(value) : value_after(value));
    return request;
}

static json_t *void_number(void) {
    json_t *request = request_about_value("serial.void", "value", !chance(5));
    if (!request)
        return NULL;

    set_text(request, "reason", "spoiled");
    if (chance(4))
        json_object_set_new(request, "to", value_after(get_text(request, "value", "")));

    const deed *keyed = some_deed(DEED_ISSUE, SERIALS);
    if (keyed->key && chance(4)) {
        json_object_del(request, "value");
        json_object_del(request, "to");
        set_text(request, "key", keyed->key);
    }
    return request;
}

static json_t *unvoid_number(void) {
    const deed *voided = some_deed(DEED_VOID, SERIALS);
    if (!voided)
        return void_number();

    json_t *request = json_deep_copy(voided->fields);
    set_text(request, "op", "serial.unvoid");
    return request;
}

static json_t *continue_series(void) {
    json_t *request = request_about_value("serial.continue", "last", chance(3));
    if (request && !chance(4))
        return request;
    json_decref(request);

    const json_t *definition;
    request = request_about_series("serial.continue", &definition);
    json_object_set_new(request, "last", json_sprintf("%06d", 1 + below(12)));
    return request;
}

static json_t *import_serials(void) {
    json_auto_t *one = continue_series();
    json_t *request = new_request("serial.import", get_text(one, "type", ""));
    json_object_del(one, "op");
    json_object_del(one, "type");

    json_object_set_new(request, "rows", json_pack("[O]", one));
    return request;
}

/* From a document, whose number may be mistyped. */
static json_t *restore_number(void) {
    const deed *earlier = some_deed(DEED_ISSUE, SERIALS);
    if (!earlier || !earlier->key)
        return NULL;

    const char *value = json_string_value(json_array_get(earlier->values, 0));
    json_t *request = json_deep_copy(earlier->fields);
    set_text(request, "op", "serial.restore");
    set_text(request, "value", value);
    json_object_del(request, "width");

    if (chance(4)) {
        json_object_set_new(request, "value", value_after(value));
        json_object_del(request, "count");
        set_new_key(request);
    }
    if (!chance(4))
        set_text(request, "confirm", get_text(request, "value", ""));
    return request;
}

json_t *close_periods(void) {
    const json_t *definition;
    json_t *request = request_about_series("serial.close", &definition);
    if (chance(2))
        json_object_del(request, "scope");

    const char *new_year = get_text(definition, "fiscal_start", "01-01");
    const char *day = chance(2) ? new_year : PICK("01-01", "02-01", "02-25", "04-01");
    json_object_set_new(request, "before", json_sprintf("2025-%s", day));
    set_text(request, "confirm", get_text(request, "type", ""));

    if (json_object_get(request, "scope") && uses("exempt", 3) && chance(2))
        set_flag(request, "exempt", !chance(4));
    return request;
}

json_t *prune_periods(void) {
    if (!some_deed(DEED_CLOSE, SERIALS))
        return close_periods();
    return new_request("serial.prune", pick(&play.types));
}

static json_t *start_series(void) {
    json_t *request = new_request("serial.start", pick(&play.types));
    set_number(request, "after", below(2) * below(chance(2) ? 20 : 400));
    return request;
}

json_t *audit_of(const char *type, const char *scope, const char *day) {
    json_t *request = new_request("serial.audit", type);
    set_text(request, "scope", scope);
    set_text(request, "date", day);
    if (day)
        return request;

    set_text(request, "from", "1970-01-01");
    set_text(request, "to", "2199-12-31");
    set_number(request, "limit", 300);
    return request;
}

static json_t *audit_series(void) {
    const char *type = pick(&play.types);
    const json_t *definition = last_definition(SERIALS, type);
    if (!has_mode(definition, "gapless"))
        return NULL;

    const char *scope = takes_scope(definition) ? pick(&play.scopes) : NULL;
    return audit_of(type, scope, chance(2) ? pick(&play.dates) : NULL);
}

const request_maker serial_makers[] = {
    {"serial", ABOUT_SERIALS, 16, 1, issue_serials},
    {"serial.define", ABOUT_SERIALS, 7, 1, define_some_serial},
    {"serial.audit", ABOUT_SERIALS, 1, 1, audit_series},
    {"serial.close", ABOUT_SERIALS, 4, 8, close_periods},
    {"serial.prune", ABOUT_SERIALS, 7, 12, prune_periods},
    {"serial.void", ABOUT_SERIALS, 7, 8, void_number},
    {"serial.unvoid", ABOUT_SERIALS, 4, 12, unvoid_number},
    {"serial.restore", ABOUT_SERIALS, 3, 8, restore_number},
    {"serial.continue", ABOUT_SERIALS, 3, 8, continue_series},
    {"serial.import", ABOUT_SERIALS, 3, 12, import_serials},
    {"serial.lease", ABOUT_SERIALS, 4, 12, lease_serials},
    {"serial.start", ABOUT_SERIALS, 3, 12, start_series},
    {0},
};
