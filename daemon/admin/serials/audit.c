/* serial.audit: accounting for every number of a gapless type. */
#include "daemon/admin/serials/audit.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/admin/admin.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/voids.h"
#include "daemon/store/recovery/rewinds.h"

json_t *audit_summary(const ledger_sums *sums, bool rewound) {
    bool whole = sums->missing + sums->doubled == 0 && !rewound;
    json_t *summary =
        json_pack("{sb sI sI sI sI sI}", "whole", whole, "issued", (json_int_t)sums->issued, "void",
                  (json_int_t)sums->voided, "earlier", (json_int_t)sums->earlier, "missing",
                  (json_int_t)sums->missing, "doubled", (json_int_t)sums->doubled);

    if (sums->doubled)
        json_object_set_new(summary, "first_doubled", json_integer(sums->first_doubled));
    json_object_set_new(summary, "rewound", json_boolean(rewound));

    return summary;
}

bool audit_is_rewound(const task *task, const row_set *set) {
    const store_state *state = &task->gate.state;
    if (state->behind || state->freeze > FREEZE_HARMLESS)
        return true;

    return set && rewinds_is_rewound(set);
}

void audit_add_context(const task *task, const series *series, json_t *reply) {
    json_object_set_new(reply, "now_ms", json_integer(task->now_ms));
    json_object_set_new(reply, "definition", serial_type_to_json(&series->type));
}

static void fill_row(task *task, json_t *row, const series *series, const ledger_entry *entry,
                     int64_t number) {
    bool has_entry = !text_equal(get_text(row, "state", ""), "missing");
    if (has_entry)
        json_object_update_new(
            row, json_pack("{ss so}", "state", "doubled", "other_key", text_json(entry->key)));
    else
        json_object_update_new(row, entry_to_json(task, series, entry, number));
}

json_t *audit_numbers(task *task, const series *series, const char *counter, int64_t after,
                      int64_t last) {
    json_t *rows = json_array();
    for (int64_t number = after + 1; number <= last; number++)
        json_array_append_new(
            rows, json_pack("{sI ss}", "number", (json_int_t)number, "state", "missing"));

    /* With room for entries that share numbers, which a whole ledger has none of. */
    ledger_entry *entries;
    size_t count =
        ledger_read_above(task->store, counter, after, 3 * MAX(last - after, 0), &entries);
    for (const ledger_entry *entry = entries; entry < entries + count; entry++) {
        int64_t end = MIN(entry->last, last);
        for (int64_t number = MAX(entry->first, after + 1); number <= end; number++)
            fill_row(task, json_array_get(rows, (size_t)(number - after - 1)), series, entry,
                     number);
    }

    json_auto_t *voids = voids_list(task->store, counter, after, last);
    for (size_t i = 0; i < json_array_size(voids); i++) {
        json_t *voided = json_array_get(voids, i);
        int64_t number = get_number(voided, "number", 0);
        json_object_update(json_array_get(rows, (size_t)(number - after - 1)), voided);
    }

    return rows;
}

/* False if it has never been used, or is another type's. A pruned counter ends where its ledger
 * does. */
static bool read_counter(task *task, const series *series, row_set *set) {
    if (!series_owns_row(task, series, set->spec.row))
        return false;

    rows_read(task->store, &set, 1, ROWS_PEEK);
    closings_find_pruned(task->store, &set, 1);
    if (!set->stored && series->type.pruned && !rewinds_is_rewound(set))
        set->value = ledger_last_number(task->store, rows_key(set));

    return set->value > 0 || rewinds_is_rewound(set);
}

static json_t *audit_counter(task *task, const series *series, const row_set *set) {
    const serial_arguments *args = &task->args->serial;
    const char *key = rows_key(set);
    int64_t start = series->type.start;
    int64_t after = MAX(args->after, start - 1);
    int64_t last = after + MIN(args->limit, set->value - after);

    counter_parts parts;
    counter_split(KIND_SERIAL, set->spec.row, &parts);

    json_t *reply = json_pack("{so so sI sI}", "counter", text_json(set->spec.row), "period",
                              text_json(parts.name.period), "first", (json_int_t)start, "last",
                              (json_int_t)set->value);
    if (args->after == ABSENT) {
        counter_sums all = {key, .last = set->value};
        ledger_sums_take(task->store, &all, 1, start, NULL);
        json_object_update_new(reply, audit_summary(&all.sums, audit_is_rewound(task, set)));

        if (args->by_counter) {
            const char *scope = series_scope_shown(task, series, parts.name.scope);
            json_object_set_new(reply, "scope", text_json(scope));
            json_object_set_new(reply, "last_earlier", json_integer(all.last_earlier));
            audit_add_context(task, series, reply);
        }
    }

    json_object_set_new(reply, "rows", audit_numbers(task, series, key, after, last));
    json_object_set_new(reply, "more", json_boolean(last < set->value));
    return reply;
}

/* Leaves `*day` as it is if there is no text. */
static bool read_day(task *task, const series *series, const char *name, const char *text,
                     int *day) {
    if (!text)
        return true;

    int64_t unix_ms;
    return calendar_read(name, text, series->type.zone, day, &unix_ms, &task->why);
}

static void period_of(const series *series, int day, char period[PERIOD_SIZE]) {
    day_facts facts = calendar_facts(day, series->type.scheme.fiscal_start);
    numbering_period(&series->type.scheme, &facts, period);
}

/* A year or a month that is not itself a period of the type stands for its days. */
static bool read_span(const series *series, const char *text, day_window *window) {
    bool is_year = strlen(text) == strlen("YYYY");
    char first_text[32];
    snprintf(first_text, sizeof first_text, "%.16s%s", text, is_year ? "-01-01" : "-01");

    date first;
    if (!text_date(first_text, &first))
        return false;

    date next = {first.year, first.month + 1, 1};
    if (is_year || first.month == 12)
        next = (date){first.year + 1, 1, 1};

    window->from = calendar_number(first);
    window->to = calendar_number(next) - 1;

    char period[PERIOD_SIZE];
    period_of(series, window->from, period);
    return !text_equal(period, text);
}

/* The counter that a page of a wider audit names. */
static json_t *audit_named(task *task, const series *series) {
    const char *asked = task->args->serial.counter;
    const char *key = store_kept_key(task->store, asked);
    bool is_own_row = text_equal(key, series->named.type.key);

    counter_parts parts;
    counter_split(KIND_SERIAL, asked, &parts);

    name scope = series->named.scope;
    if (!scope.text && !is_own_row)
        scope = names_own(task->store, parts.name.scope);

    row_set *set = series_counter(task, series, is_own_row ? "" : parts.name.period, scope);
    if (!set)
        return NULL;

    bool is_used = read_counter(task, series, set);
    if (!is_used || !text_equal(rows_key(set), key))
        return task_refuse(task, PKSEED_NOT_FOUND, "this type has no counter '%.200s'", asked);

    return audit_counter(task, series, set);
}

static json_t *audit_period(task *task, const series *series, day_window *window) {
    const serial_arguments *args = &task->args->serial;
    bool every_scope = !series->named.scope.text && numbering_is_scoped(&series->type.scheme);
    if (every_scope && !args->period && !args->date)
        return audit_many(task, series, NULL, NULL);

    int day = 0;
    calendar_day(series->type.zone, task->now_ms, &day);
    if (!read_day(task, series, "date", args->date, &day))
        return NULL;

    char period_of_day[PERIOD_SIZE];
    period_of(series, day, period_of_day);
    const char *period = args->period ? args->period : period_of_day;

    row_set *set = series_counter(task, series, period, series->named.scope);
    if (!set)
        return NULL;

    if (!every_scope || args->period) {
        bool is_used = read_counter(task, series, set);
        if (is_used)
            return audit_counter(task, series, set);
    }

    if (args->period && read_span(series, args->period, window))
        return audit_many(task, series, NULL, window);
    if (every_scope)
        return audit_many(task, series, period, NULL);

    return task_refuse(task, PKSEED_NOT_FOUND,
                       "nothing has been issued from '%.200s'. For other dates, give "
                       "'period' (as 2025 or 2025-02), or 'from' and 'to'",
                       set->spec.row);
}

json_t *audit_series(task *task) {
    const serial_arguments *args = &task->args->serial;
    bool ranged = args->from || args->to;
    int choices = (args->date != NULL) + (args->period != NULL) + (args->counter != NULL) + ranged;
    if (choices > 1)
        return task_refuse(task, PKSEED_BAD_REQUEST,
                           "give 'date' or 'period', not both, and neither with 'from' and 'to'");

    const series *series = series_load(task, SERIES_GAPLESS);
    if (!series)
        return NULL;
    if (args->counter)
        return audit_named(task, series);

    meta_read_state(task->store, &task->gate.state);

    /* The zone outlasts the pages of a wide audit. */
    char zone[sizeof series->type.zone];
    memcpy(zone, series->type.zone, sizeof zone);

    day_window window = {0, DAY_LAST, zone};
    if (!ranged)
        return audit_period(task, series, &window);

    if (!read_day(task, series, "from", args->from, &window.from))
        return NULL;
    if (!read_day(task, series, "to", args->to, &window.to))
        return NULL;
    if (window.from > window.to)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'from' is after 'to'");

    return audit_many(task, series, NULL, &window);
}
