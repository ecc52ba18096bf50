#include "common/model/serial/history.h"

#include <glib.h>
#include <stdlib.h>

char *history_name(const serial_type *stage) {
    json_auto_t *settings = numbering_settings(&stage->scheme);
    if (stage->ranges)
        json_object_set_new(settings, "ranges", json_true());
    if (json_object_size(settings) == 0)
        return g_strdup(stage->scheme.form.text);

    char *text = must_have(json_dumps(settings, JSON_COMPACT));
    char *name = g_strconcat(stage->scheme.form.text, "\t", text, NULL);
    free(text);
    return name;
}

static numbering_use read_use(const json_t *stored, const numbering *scheme) {
    if (json_is_integer(stored))
        return (numbering_use){scheme, ALL_DAYS, (int)json_integer_value(stored), false};

    day_span days = {(int)get_number(stored, "first", 0),
                     (int)get_number(stored, "last", DAY_LAST)};
    return (numbering_use){scheme, days, (int)get_number(stored, "digits", 0),
                           get_flag(stored, "ranged")};
}

void history_add(json_t *earlier, const serial_type *stage, day_span days, int digits) {
    g_autofree char *name = history_name(stage);
    const json_t *known = json_object_get(earlier, name);
    if (known) {
        numbering_use before = read_use(known, NULL);
        days = span_around(days, before.days);
        digits = MAX(digits, before.plain_digits);
    }

    if (span_is_all(days) && !stage->ranges)
        json_object_set_new(earlier, name, json_integer(digits));
    else
        json_object_set_new(earlier, name,
                            json_pack("{si si si sb}", "digits", digits, "first", days.first,
                                      "last", days.last, "ranged", stage->ranges));
}

/* It holds while no counter has reserved a number of any range. */
static bool is_kept_apart_by_ranges(numbering_use past, numbering_use now) {
    if (past.is_ranged || !now.is_ranged || past.scheme->scrambled)
        return false;
    if (numbering_is_scoped(past.scheme) != numbering_is_scoped(now.scheme))
        return false;

    return format_reads_alike(&past.scheme->form, &now.scheme->form);
}

static bool refuse_repeat(const numbering *past, const numbering *now, const char *whose,
                          const char *example, fault *why) {
    const char *format_text = past->form.text;
    const char *culprit = "this format";
    if (text_equal(format_text, now->form.text))
        culprit = "with another 'reset', 'fiscal_start', 'unique', 'scramble' or 'ranges', this";

    const char *how = *format_text ? "under " : "as a plain number";
    return fail(
        why, PKSEED_CONFLICT,
        "%s could print a number already issued for %.200s %s%s, such as %s: make the format "
        "differ in a literal or in length",
        culprit, whose, how, format_text, example);
}

static bool check_use(numbering_use past, const timeline *line, bool ranges_are_clear,
                      const char *whose, fault *why) {
    for (size_t i = 0; i < line->stage_count; i++) {
        numbering_use now = timeline_use(line, &line->stages[i]);
        if (ranges_are_clear && is_kept_apart_by_ranges(past, now))
            continue;

        char example[PKSEED_VALUE_SIZE];
        if (numbering_uses_clash(past, now, example))
            return refuse_repeat(past.scheme, now.scheme, whose, example, why);
    }

    return true;
}

bool history_check(const json_t *earlier, const timeline *line, bool ranges_are_clear,
                   const char *whose, fault *why) {
    if (json_object_size(earlier) > EARLIER_MAX)
        return fail(why, PKSEED_BAD_REQUEST, "a type or a scope may use at most %d formats",
                    EARLIER_MAX);

    const char *name;
    const json_t *stored;
    json_object_foreach ((json_t *)earlier, name, stored) {
        numbering past;
        if (!numbering_from_name(name, &past, why))
            return false;
        if (!check_use(read_use(stored, &past), line, ranges_are_clear, whose, why))
            return false;
    }

    return true;
}

static void add_earlier(GArray *all, const json_t *definition) {
    const char *name;
    const json_t *stored;
    json_object_foreach (json_object_get(definition, "earlier"), name, stored) {
        numbering past;
        fault ignored;
        if (numbering_from_name(name, &past, &ignored))
            g_array_append_val(all, past);
    }
}

numbering *history_numberings(const json_t *of_type, const json_t *of_series, size_t *count) {
    GArray *all = g_array_new(false, false, sizeof(numbering));
    timeline line;
    fault ignored;
    if (timeline_read(of_type, of_series, &line, &ignored)) {
        for (size_t i = line.stage_count; i > 0; i--)
            g_array_append_val(all, line.stages[i - 1].scheme);
    }
    timeline_free(&line);

    add_earlier(all, of_series);
    add_earlier(all, of_type);

    *count = all->len;
    return (void *)g_array_free(all, false);
}

json_t *history_spans(const json_t *of_type, const json_t *of_series) {
    size_t count;
    g_autofree numbering *all = history_numberings(of_type, of_series, &count);

    json_t *spans = json_object();
    for (size_t i = count; i > 0; i--) {
        if (all[i - 1].period_fields)
            numbering_add_spans(&all[i - 1], spans);
    }

    return spans;
}
