#include "daemon/store/records/rulebook.h"

#include "daemon/store/records/rows.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

static bool are_alike(const json_t *a, const json_t *b) {
    return a == b || json_equal(a, b);
}

static void forget_series(rulebook *rules) {
    json_decref(rules->of_type);
    json_decref(rules->of_series);
    timeline_free(&rules->line);
    g_free(rules->numberings);
}

bool rulebook_read(rulebook *rules, const json_t *of_type, const json_t *of_series, fault *why) {
    bool is_same = are_alike(rules->of_type, of_type) && are_alike(rules->of_series, of_series);
    if (rules->is_sound && is_same)
        return true;

    rulebook read = {json_incref((json_t *)of_type), json_incref((json_t *)of_series),
                     .spans = rules->spans};
    read.is_sound = timeline_read(of_type, of_series, &read.line, why);
    read.numberings = history_numberings(of_type, of_series, &read.numbering_count);

    forget_series(rules);
    *rules = read;
    return read.is_sound;
}

void rulebook_free(rulebook *rules) {
    forget_series(rules);
    json_decref(rules->spans);
    *rules = (rulebook){0};
}

void rulebook_calendar(const numbering *scheme, char name[CALENDAR_NAME_SIZE]) {
    date start = {0};
    if (scheme->period_fields & (1u << DATE_FISCAL_START | 1u << DATE_QUARTER))
        start = scheme->fiscal_start;

    snprintf(name, CALENDAR_NAME_SIZE, "%u %d %d-%d", scheme->period_fields,
             scheme->form.whole_year, start.month, start.day);
}

/* NO_DAY if the numbering has no such period. */
static int end_under(rulebook *rules, const numbering *scheme, const char *period) {
    if (!scheme->period_fields)
        return NO_DAY;
    if (!rules->spans)
        rules->spans = json_object();

    char calendar[CALENDAR_NAME_SIZE];
    rulebook_calendar(scheme, calendar);

    json_t *spans = json_object_get(rules->spans, calendar);
    if (!spans) {
        spans = json_object();
        numbering_add_spans(scheme, spans);
        json_object_set_new(rules->spans, calendar, spans);
    }

    int first;
    int last;
    if (!serial_type_span_of(spans, period, &first, &last))
        return NO_DAY;

    return last;
}

static int end_in_series(rulebook *rules, const char *period) {
    size_t stages = rules->is_sound ? rules->line.stage_count : 0;
    int last = NO_DAY;

    for (size_t i = 0; i < rules->numbering_count; i++) {
        int end = end_under(rules, &rules->numberings[i], period);

        /* A stage has no say in a period that it would have ended before it began. */
        if (i >= stages || end >= rules->line.stages[stages - 1 - i].effective)
            last = MAX(last, end);
    }

    return last;
}

/* For a counter from before the scope had a definition of its own. */
static int end_in_type(rulebook *rules, const char *period) {
    size_t count;
    g_autofree numbering *all = history_numberings(rules->of_type, NULL, &count);

    int last = NO_DAY;
    for (size_t i = 0; i < count; i++) {
        int end = end_under(rules, &all[i], period);
        last = MAX(last, end);
    }

    return last;
}

bool rulebook_period_end(rulebook *rules, const char *period, int *last) {
    if (!*period || granted_first_of(period) > 0)
        return false;

    *last = end_in_series(rules, period);
    if (*last == NO_DAY)
        *last = end_in_type(rules, period);

    return *last != NO_DAY;
}

static void record_key(name type, const char *counter, char key[NAME_SIZE]) {
    const char *scope = NULL;
    if (strlen(counter) > strlen(type.key))
        scope = counter_scope_in(counter);

    counter_scope_name(type.key, scope, key);
}

json_t *series_records_read(store *store, name type, const char *const *counters, size_t count) {
    json_t *records = json_object();

    for (size_t done = 0; done < count; done += ROWS_AT_ONCE) {
        json_auto_t *page = json_object();
        for (size_t i = done; i < MIN(count, done + ROWS_AT_ONCE); i++) {
            char key[NAME_SIZE];
            record_key(type, counters[i], key);
            json_object_set_new_nocheck(page, key, json_null());
        }

        definitions_read_many(store, KIND_SERIES, page);
        json_object_update(records, page);
    }

    return records;
}

const json_t *series_records_find(const json_t *records, name type, const char *counter) {
    char key[NAME_SIZE];
    record_key(type, counter, key);
    return json_object_get(records, key);
}
