#include "common/model/numbering.h"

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
    return (fields & ~fiscal) | (starts_in_january(scheme) ? BIT(YEAR) : BIT(FISCAL_START));
}

bool numbering_from_json(const json_t *object, numbering *parsed, fault *why) {
    *parsed = (numbering){.scrambled = get_flag(object, "scramble")};
    if (!format_parse(get_text(object, "format", ""), &parsed->form, why))
        return false;

    const char *reset = get_text(object, "reset", resets[RESET_AUTO].name);
    while (parsed->reset < RESET_KINDS && strcasecmp(reset, resets[parsed->reset].name) != 0)
        parsed->reset++;
    if (parsed->reset == RESET_KINDS)
        return BAD(
            "'reset' is never, year, fiscal_year, quarter, month, week, day or auto, not '%.40s'",
            reset);

    char day[32];
    snprintf(day, sizeof day, "2001-%.10s", get_text(object, "fiscal_start", "01-01"));
    if (!text_date(day, &parsed->fiscal_start))
        return BAD("'fiscal_start' is a month and a day that every year has, such as 04-01");

    const char *unique = get_text(object, "unique", "type");
    parsed->per_scope = strcasecmp(unique, "scope") == 0;
    if (!parsed->per_scope && strcasecmp(unique, "type") != 0)
        return BAD("'unique' is type or scope, not '%.40s'", unique);

    parsed->period_fields =
        merge_years(parsed, parsed->reset ? resets[parsed->reset].fields : parsed->form.fields);
    return !parsed->scrambled || parsed->form.width > 0 ||
           BAD("'scramble' needs a format with {seq:N}");
}

json_t *numbering_settings(const numbering *scheme) {
    const date *start = &scheme->fiscal_start;
    return json_pack(
        "{ss* so* ss* so*}", "reset", scheme->reset ? resets[scheme->reset].name : NULL,
        "fiscal_start",
        starts_in_january(scheme) ? NULL : json_sprintf("%02d-%02d", start->month, start->day),
        "unique", scheme->per_scope ? "scope" : NULL, "scramble",
        scheme->scrambled ? json_true() : NULL);
}

void numbering_add_name(buffer *out, const numbering *scheme) {
    json_auto_t *settings = numbering_settings(scheme);
    char *text = must_have(json_dumps(settings, JSON_COMPACT));
    buffer_printf(out, json_object_size(settings) ? "%s\t%s" : "%s", scheme->form.text, text);
    free(text);
}

bool numbering_from_name(const char *name, numbering *parsed, fault *why) {
    size_t length = strcspn(name, "\t");
    json_auto_t *object = json_loads(name[length] ? name + length : "{}", 0, NULL);
    return json_object_set_new(object, "format", json_stringn(name, length)) == 0
               ? numbering_from_json(object, parsed, why)
               : BAD("an earlier format of the type is damaged");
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
    return !scheme->form.whole_year &&
           scheme->period_fields & ~merge_years(scheme, scheme->form.fields);
}

/* A year that is printed with two digits is named with two, so that centuries share a counter. */
void numbering_period(const numbering *scheme, const day_facts *day, char period[PERIOD_SIZE]) {
    char *out = period;
    for (unsigned field = 0; scheme->period_fields >> field; field++) {
        if (!(scheme->period_fields >> field & 1))
            continue;

        int length = period_parts[field].length;
        if (out != period)
            *out++ = '-';
        out = text_put_digits(stpcpy(out, period_parts[field].mark), day->of[field],
                              length                    ? length
                              : scheme->form.whole_year ? 4
                                                        : 2);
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

    int low = first, high = last;
    json_unpack(json_object_get(spans, key), "[ii]", &low, &high);
    json_object_set_new_nocheck(spans, key, json_pack("[ii]", MIN(low, first), MAX(high, last)));
}

void numbering_add_spans(const numbering *scheme, json_t *spans) {
    char current[PERIOD_SIZE] = "", period[PERIOD_SIZE];
    for (int number = 0, first = 0; number <= DAY_2100; number++) {
        day_facts day = calendar_facts(number, scheme->fiscal_start);
        numbering_period(scheme, &day, period);
        if (text_equal(period, current) && number < DAY_2100)
            continue;

        /* One that runs on past the last day looked at has no known end. */
        if (number > 0)
            widen_span(spans, current, first, text_equal(period, current) ? DAY_LAST : number - 1);
        text_copy(current, sizeof current, period);
        first = number;
    }
}
