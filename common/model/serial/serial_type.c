#include "common/model/serial/serial_type.h"

#include <glib.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, __VA_ARGS__)

const char *const mode_names[MODE_COUNT] = {"cached", "strict", "gapless"};

const serial_type plain_serial = {.scheme.fiscal_start = {2001, 1, 1},
                                  .zone = "UTC",
                                  .days_back = NO_LIMIT,
                                  .days_ahead = NO_LIMIT,
                                  .start = 1};

/* A stored number that was edited into something else must not pass for the default. */
static bool has_whole_numbers(const json_t *object, fault *why) {
    static const char *const names[] = {"start", "step", "max_step", "days_back", "days_ahead"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const json_t *value = json_object_get(object, names[i]);
        if (value && !json_is_integer(value))
            return BAD("'%s' must be a whole number", names[i]);
    }

    return true;
}

static bool read_scramble_key(const json_t *object, scramble_key *key, fault *why) {
    const char *hex = get_text(object, "scramble_key", NULL);
    if (!hex)
        return true;

    size_t size = 0;
    int status =
        sodium_hex2bin(key->bytes, SCRAMBLE_KEY_BYTES, hex, strlen(hex), NULL, &size, NULL);
    if (status != 0 || size != SCRAMBLE_KEY_BYTES)
        return BAD("the type's scramble key is damaged");

    return true;
}

static bool read_past(const json_t *object, serial_type *parsed, fault *why) {
    const char *name;
    const json_t *digits;
    parsed->owns_split_rows =
        numbering_is_split(&parsed->scheme) || get_flag(object, "splits_rows");
    json_object_foreach (json_object_get(object, "earlier"), name, digits) {
        numbering earlier;
        if (!numbering_from_name(name, &earlier, why))
            return false;

        parsed->owns_split_rows |= numbering_is_split(&earlier);
        parsed->keys_moved |= earlier.per_scope != parsed->scheme.per_scope;
    }

    parsed->pruned = get_flag(object, "pruned");
    parsed->is_dated = json_object_size(json_object_get(object, "dated")) > 0;
    parsed->has_series = get_flag(object, "has_series");
    return read_scramble_key(object, &parsed->key, why);
}

/* MODE_COUNT if it is unknown. */
static serial_mode mode_named(const char *name) {
    serial_mode mode = 0;
    while (mode < MODE_COUNT && strcasecmp(name, mode_names[mode]) != 0)
        mode++;

    return mode;
}

static bool read_day_starts(const char *text, int *minutes, fault *why) {
    bool has_form =
        g_regex_match_simple("^([01]?[0-9]|2[0-3]):[0-5][0-9]$", text, G_REGEX_DOLLAR_ENDONLY, 0);
    if (!has_form)
        return BAD("'day_starts' is a time from 00:00 to 23:59, not '%.20s'", text);

    char *colon;
    long hours = strtol(text, &colon, 10);
    *minutes = (int)(hours * 60 + strtol(colon + 1, NULL, 10));
    return true;
}

static bool check_ranges_and_scopes(const serial_type *type, fault *why) {
    if (type->ranges && type->mode == MODE_CACHED)
        return BAD("'ranges' needs a strict or gapless type: a cache would waste granted numbers");
    if (type->ranges && type->scheme.scrambled)
        return BAD("'scramble' would print other numbers than those of the 'ranges'");
    if (type->known_scopes && !numbering_is_scoped(&type->scheme))
        return BAD("'known_scopes' needs a format with {scope}, or 'unique' set to scope");

    return true;
}

static bool check_settings(const serial_type *type, fault *why) {
    if (type->start < 1 || type->start > format_ceiling(&type->scheme.form))
        return BAD("'start' does not fit the format's {seq:%d}", type->scheme.form.width);
    if (type->step < 0 || (type->max_step && type->max_step < MAX(type->step, 1)))
        return BAD("'max_step' is below 'step'");

    if (type->exact_scopes && !type->scheme.per_scope)
        return BAD("'exact_scopes' needs 'unique' set to scope: values that differ only in letter "
                   "case are one to most databases");
    if (type->ordered && type->mode == MODE_CACHED)
        return BAD("'ordered' needs a strict or gapless type: cached numbers leave each daemon in "
                   "its own order");
    if (type->scheme.scrambled && type->mode == MODE_GAPLESS)
        return BAD(
            "'scramble' is not for a gapless type, whose numbers must be seen to follow each "
            "other");

    return check_ranges_and_scopes(type, why);
}

bool serial_type_from_json(const json_t *object, serial_type *parsed, fault *why) {
    *parsed = plain_serial;
    if (!has_whole_numbers(object, why))
        return false;
    if (!numbering_from_json(object, &parsed->scheme, why))
        return false;
    if (!read_past(object, parsed, why))
        return false;

    const char *mode = get_text(object, "mode", mode_names[MODE_CACHED]);
    parsed->mode = mode_named(mode);
    text_copy(parsed->zone, sizeof parsed->zone, get_text(object, "zone", plain_serial.zone));
    parsed->ordered = get_flag(object, "ordered");
    parsed->ranges = get_flag(object, "ranges");
    parsed->known_scopes = get_flag(object, "known_scopes");
    parsed->exact_scopes = get_flag(object, "exact_scopes");
    parsed->days_back = get_number(object, "days_back", NO_LIMIT);
    parsed->days_ahead = get_number(object, "days_ahead", NO_LIMIT);
    parsed->start = get_number(object, "start", 1);
    parsed->step = get_number(object, "step", 0);
    parsed->max_step = get_number(object, "max_step", 0);

    if (parsed->mode == MODE_COUNT)
        return BAD("'mode' is cached, strict or gapless, not '%s'", mode);

    const char *day_starts = get_text(object, "day_starts", NULL);
    if (day_starts && !read_day_starts(day_starts, &parsed->day_starts, why))
        return false;

    return check_settings(parsed, why);
}

json_t *serial_type_to_json(const serial_type *type) {
    json_t *object =
        json_pack("{ss ss ss sI}", "format", type->scheme.form.text, "zone", type->zone, "mode",
                  mode_names[type->mode], "start", (json_int_t)type->start);
    if (type->step)
        json_object_set_new(object, "step", json_integer(type->step));
    if (type->max_step)
        json_object_set_new(object, "max_step", json_integer(type->max_step));

    json_object_update_new(object, numbering_settings(&type->scheme));

    if (type->ordered)
        json_object_set_new(object, "ordered", json_true());
    if (type->days_back != NO_LIMIT)
        json_object_set_new(object, "days_back", json_integer(type->days_back));
    if (type->days_ahead != NO_LIMIT)
        json_object_set_new(object, "days_ahead", json_integer(type->days_ahead));
    if (type->exact_scopes)
        json_object_set_new(object, "exact_scopes", json_true());
    if (type->known_scopes)
        json_object_set_new(object, "known_scopes", json_true());
    if (type->ranges)
        json_object_set_new(object, "ranges", json_true());
    if (type->day_starts)
        json_object_set_new(
            object, "day_starts",
            json_sprintf("%02d:%02d", type->day_starts / 60, type->day_starts % 60));

    return object;
}

bool serial_type_check_numeric(const serial_type *type, const char *its_name, fault *why) {
    bool is_one_counter = !type->scheme.per_scope && !type->ranges;
    if (format_is_plain(&type->scheme.form) && is_one_counter && !type->is_dated)
        return true;

    return fail(
        why, PKSEED_CONFLICT,
        "'%.200s' has a format, scopes or ranges, so it is not one plain number: ask for it as a "
        "serial (PK.SERIAL)",
        its_name);
}

bool serial_type_splits_rows(const json_t *stored) {
    if (!stored)
        return false;

    serial_type parsed = plain_serial;
    fault ignored;
    numbering_from_json(stored, &parsed.scheme, &ignored);
    read_past(stored, &parsed, &ignored);
    return parsed.owns_split_rows;
}

bool serial_type_span_of(const json_t *spans, const char *period, int *first, int *last) {
    char key[PERIOD_SIZE];
    text_fold(key, sizeof key, period);

    int status = json_unpack(json_object_get(spans, key), "[ii]", first, last);
    return status == 0;
}

bool serial_type_period_holds(const serial_type *type, const char *period, int day) {
    char its_period[PERIOD_SIZE];
    day_facts facts = calendar_facts(day, type->scheme.fiscal_start);
    numbering_period(&type->scheme, &facts, its_period);
    return strcasecmp(period, its_period) == 0;
}
