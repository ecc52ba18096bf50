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

const json_t *rulebook_spans(json_t *cache, const numbering *scheme) {
    char calendar[CALENDAR_NAME_SIZE];
    rulebook_calendar(scheme, calendar);

    json_t *spans = json_object_get(cache, calendar);
    if (!spans) {
        spans = json_object();
        numbering_add_spans(scheme, spans);
        json_object_set_new(cache, calendar, spans);
    }

    return spans;
}

static const json_t *spans_under(rulebook *rules, const numbering *scheme) {
    if (!scheme->period_fields)
        return NULL;
    if (!rules->spans)
        rules->spans = json_object();

    return rulebook_spans(rules->spans, scheme);
}

/* NO_DAY if the numbering has no such period. */
static int end_under(rulebook *rules, const numbering *scheme, const char *period) {
    int first;
    int last;
    if (!serial_type_span_of(spans_under(rules, scheme), period, &first, &last))
        return NO_DAY;

    return last;
}

static size_t count_stages(const rulebook *rules) {
    return rules->is_sound ? rules->line.stage_count : 0;
}

/* A stage has no say in a period that it would have ended before it began. */
static int end_in_stage(rulebook *rules, const serial_type *stage, const char *period) {
    int end = end_under(rules, &stage->scheme, period);
    if (end < stage->effective)
        return NO_DAY;

    return end;
}

static int end_in_stages(rulebook *rules, const char *period) {
    int last = NO_DAY;
    for (size_t i = 0; i < count_stages(rules); i++) {
        int end = end_in_stage(rules, &rules->line.stages[i], period);
        last = MAX(last, end);
    }

    return last;
}

/* From the first end to the last, of those that the numberings give the period. */
static day_span ends_under(rulebook *rules, const numbering *all, size_t count,
                           const char *period) {
    day_span ends = NO_DAYS;
    for (size_t i = 0; i < count; i++) {
        int end = end_under(rules, &all[i], period);
        if (end != NO_DAY)
            ends = span_around(ends, (day_span){end, end});
    }

    return ends;
}

static day_span ends_given_up(rulebook *rules, const char *period) {
    size_t stages = count_stages(rules);
    return ends_under(rules, rules->numberings + stages, rules->numbering_count - stages, period);
}

/* For a counter from before the scope had a definition of its own. */
static day_span ends_in_type(rulebook *rules, const char *period) {
    size_t count;
    g_autofree numbering *all = history_numberings(rules->of_type, NULL, &count);
    return ends_under(rules, all, count, period);
}

static bool has_dates(const char *period) {
    return *period && granted_first_of(period) <= 0;
}

bool rulebook_period_end(rulebook *rules, const char *period, int *last) {
    if (!has_dates(period))
        return false;

    int present = end_in_stages(rules, period);
    day_span ends = ends_given_up(rules, period);
    if (present != NO_DAY)
        ends = span_around(ends, (day_span){present, present});
    if (span_is_empty(ends))
        ends = ends_in_type(rules, period);

    *last = ends.last;
    return !span_is_empty(ends);
}

/* A history grows, and the latest of its ends with it. So this goes by the stages, which
 * rulebook_revived_period watches over, or else by the earliest end that there has been. */
bool rulebook_may_be_pruned(rulebook *rules, const char *period, int pruned) {
    if (!has_dates(period))
        return false;

    int present = end_in_stages(rules, period);
    if (present != NO_DAY)
        return present < pruned;

    day_span ends = span_around(ends_given_up(rules, period), ends_in_type(rules, period));
    return !span_is_empty(ends) && ends.first < pruned;
}

/* Whether the rules have the stage's periods already, on all of its days. */
static bool has_calendar(const rulebook *rules, const serial_type *stage) {
    char wanted[CALENDAR_NAME_SIZE];
    rulebook_calendar(&stage->scheme, wanted);

    for (size_t i = 0; i < count_stages(rules); i++) {
        const serial_type *own = &rules->line.stages[i];
        char calendar[CALENDAR_NAME_SIZE];
        rulebook_calendar(&own->scheme, calendar);
        if (text_equal(calendar, wanted) && own->effective <= stage->effective)
            return true;
    }

    return false;
}

const char *rulebook_revived_period(rulebook *rules, const timeline *new, int pruned,
                                    int open_from) {
    for (const serial_type *stage = new->stages; stage < new->stages + new->stage_count; stage++) {
        if (has_calendar(rules, stage))
            continue;

        const char *period;
        const json_t *ignored;
        json_object_foreach ((json_t *)spans_under(rules, &stage->scheme), period, ignored) {
            int last = end_in_stage(rules, stage, period);
            bool gains_open_days = last >= open_from && last > end_in_stages(rules, period);
            if (gains_open_days && rulebook_may_be_pruned(rules, period, pruned))
                return period;
        }
    }

    return NULL;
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
