#include "common/model/formats/numbering.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, __VA_ARGS__)
#define BIT(field) (1u << DATE_##field)

static const struct {
    const char *name;
    unsigned fields;
} resets[RESET_KINDS] = {
    {"auto", 0},
    {"never", 0},
    {"year", BIT(YEAR)},
    {"fiscal_year", BIT(FISCAL_START)},
    {"quarter", BIT(FISCAL_START) | BIT(QUARTER)},
    {"month", BIT(YEAR) | BIT(MONTH)},
    {"week", BIT(WEEK_YEAR) | BIT(WEEK)},
    {"day", BIT(YEAR) | BIT(MONTH) | BIT(DAY)},
};

/* How a period's name has each field; a length of 0 is a year's. */
static const struct {
    const char *mark;
    int length;
} period_parts[DATE_FISCAL_END] = {{"", 0}, {"FY", 0}, {"", 0}, {"Q", 1},
                                   {"", 2}, {"W", 2},  {"", 2}, {"D", 3}};

static bool starts_in_january(const numbering *scheme) {
    return scheme->fiscal_start.month == 1 && scheme->fiscal_start.day == 1;
}

/* Fields that say the same are named by one of them. */
static unsigned merge_years(const numbering *scheme, unsigned fields) {
    unsigned fiscal = BIT(FISCAL_START) | BIT(FISCAL_END);
    if (!(fields & fiscal))
        return fields;

    unsigned year = starts_in_january(scheme) ? BIT(YEAR) : BIT(FISCAL_START);
    return (fields & ~fiscal) | year;
}

static bool read_reset(const char *text, numbering *parsed, fault *why) {
    for (reset_kind kind = RESET_AUTO; kind < RESET_KINDS; kind++) {
        if (strcasecmp(text, resets[kind].name) == 0) {
            parsed->reset = kind;
            return true;
        }
    }

    return BAD(
        "'reset' is never, year, fiscal_year, quarter, month, week, day or auto, not '%.40s'",
        text);
}

static bool read_fiscal_start(const char *text, numbering *parsed, fault *why) {
    char day[32];
    snprintf(day, sizeof day, "2001-%.10s", text); /* not a leap year */
    if (!text_date(day, &parsed->fiscal_start))
        return BAD("'fiscal_start' is a month and a day that every year has, such as 04-01");

    return true;
}

static bool read_unique(const char *text, numbering *parsed, fault *why) {
    parsed->per_scope = strcasecmp(text, "scope") == 0;
    if (!parsed->per_scope && strcasecmp(text, "type") != 0)
        return BAD("'unique' is type or scope, not '%.40s'", text);

    return true;
}

bool numbering_from_json(const json_t *object, numbering *parsed, fault *why) {
    *parsed = (numbering){.scrambled = get_flag(object, "scramble")};

    if (!format_parse(get_text(object, "format", ""), &parsed->form, why))
        return false;
    if (!read_reset(get_text(object, "reset", resets[RESET_AUTO].name), parsed, why))
        return false;
    if (!read_fiscal_start(get_text(object, "fiscal_start", "01-01"), parsed, why))
        return false;
    if (!read_unique(get_text(object, "unique", "type"), parsed, why))
        return false;

    if (parsed->scrambled && parsed->form.width == 0)
        return BAD("'scramble' needs a format with {seq:N}");
    if (parsed->scrambled && parsed->form.grows)
        return BAD("'scramble' needs a width that does not grow: use {seq:N}, without the +");

    unsigned fields = resets[parsed->reset].fields;
    if (parsed->reset == RESET_AUTO)
        fields = parsed->form.fields;
    parsed->period_fields = merge_years(parsed, fields);

    return true;
}

json_t *numbering_settings(const numbering *scheme) {
    json_t *settings = json_object();
    const date *start = &scheme->fiscal_start;

    if (scheme->reset != RESET_AUTO)
        json_object_set_new(settings, "reset", json_string(resets[scheme->reset].name));
    if (!starts_in_january(scheme))
        json_object_set_new(settings, "fiscal_start",
                            json_sprintf("%02d-%02d", start->month, start->day));
    if (scheme->per_scope)
        json_object_set_new(settings, "unique", json_string("scope"));
    if (scheme->scrambled)
        json_object_set_new(settings, "scramble", json_true());

    return settings;
}

void numbering_add_name(buffer *out, const numbering *scheme) {
    buffer_printf(out, "%s", scheme->form.text);

    json_auto_t *settings = numbering_settings(scheme);
    if (json_object_size(settings) == 0)
        return;

    char *text = must_have(json_dumps(settings, JSON_COMPACT));
    buffer_printf(out, "\t%s", text);
    free(text);
}

bool numbering_from_name(const char *name, numbering *parsed, fault *why) {
    size_t format_length = strcspn(name, "\t");
    const char *settings = name + format_length;
    if (!*settings)
        settings = "{}";

    /* Setting fails if the settings are not a JSON object, or the format is not UTF-8. */
    json_auto_t *object = json_loads(settings, 0, NULL);
    json_t *format_text = json_stringn(name, format_length);
    if (json_object_set_new(object, "format", format_text) != 0)
        return BAD("an earlier format of the type is damaged");

    return numbering_from_json(object, parsed, why);
}

bool numbering_is_scoped(const numbering *scheme) {
    return scheme->per_scope || format_is_scoped(&scheme->form);
}

bool numbering_is_split(const numbering *scheme) {
    return scheme->period_fields || numbering_is_scoped(scheme);
}

bool numbering_names_year(const numbering *scheme) {
    return scheme->period_fields & (BIT(YEAR) | BIT(FISCAL_START) | BIT(WEEK_YEAR));
}

bool numbering_needs_one_century(const numbering *scheme) {
    unsigned printed = merge_years(scheme, scheme->form.fields);
    unsigned not_printed = scheme->period_fields & ~printed;

    return !scheme->form.whole_year && not_printed != 0;
}

/* A year that is printed with two digits is named with two, so that centuries share a counter. */
static int digits_in_period(const numbering *scheme, unsigned field) {
    if (period_parts[field].length > 0)
        return period_parts[field].length;

    return scheme->form.whole_year ? 4 : 2;
}

void numbering_period(const numbering *scheme, const day_facts *day, char period[PERIOD_SIZE]) {
    char *out = period;

    for (unsigned field = 0; scheme->period_fields >> field != 0; field++) {
        if (!(scheme->period_fields & 1u << field))
            continue;

        if (out != period)
            out = stpcpy(out, "-");
        out = stpcpy(out, period_parts[field].mark);
        out = text_put_digits(out, day->of[field], digits_in_period(scheme, field));
    }

    *out = '\0';
}

bool numbering_shape(const numbering *scheme, const scramble_key *key, const day_facts *day,
                     const char *scope, shape *out, fault *why) {
    if (!format_shape(&scheme->form, day, scope, out, why))
        return false;

    out->style.scrambled = scheme->scrambled;
    out->scrambler.key = *key;

    if (scheme->scrambled) {
        char period[PERIOD_SIZE];
        numbering_period(scheme, day, period);
        out->scrambler = scrambler_for(key, period);
    }

    return true;
}

static void widen_span(json_t *spans, const char *period, int first, int last) {
    char key[PERIOD_SIZE];
    text_fold(key, sizeof key, period);

    /* These stay as they are if the period has no span yet. */
    int low = first;
    int high = last;
    json_unpack(json_object_get(spans, key), "[ii]", &low, &high);

    json_t *span = json_pack("[ii]", MIN(low, first), MAX(high, last));
    json_object_set_new_nocheck(spans, key, span);
}

void numbering_add_spans(const numbering *scheme, json_t *spans) {
    char current[PERIOD_SIZE] = "";
    int first = 0;

    for (int number = 0; number <= DAY_2100; number++) {
        char period[PERIOD_SIZE];
        day_facts day = calendar_facts(number, scheme->fiscal_start);
        numbering_period(scheme, &day, period);

        if (text_equal(period, current)) {
            /* One that runs on past the last day looked at has no known end. */
            if (number == DAY_2100)
                widen_span(spans, current, first, DAY_LAST);
            continue;
        }

        if (number > 0)
            widen_span(spans, current, first, number - 1);

        text_copy(current, sizeof current, period);
        first = number;
    }
}
