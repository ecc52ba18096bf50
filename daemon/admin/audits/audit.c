/* serial.audit: accounting for every number of a gapless type. */
#include "daemon/admin/audits/audit.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/admin/admin.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/recovery/rewinds.h"

json_t *audit_summary(const ledger_sums *sums, bool rewound) {
    bool whole = sums->missing + sums->doubled == 0 && !rewound;
    json_t *summary =
        json_pack("{sb sI sI sI sI sI sI}", "whole", whole, "issued", (json_int_t)sums->issued,
                  "void", (json_int_t)sums->voided, "earlier", (json_int_t)sums->earlier, "skipped",
                  (json_int_t)sums->skipped, "missing", (json_int_t)sums->missing, "doubled",
                  (json_int_t)sums->doubled);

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

bool audit_is_erased(task *task, name scope) {
    if (!scope.key || !*scope.key)
        return false;

    json_auto_t *record = definitions_read(task->store, KIND_SCOPE, scope.key);
    return get_flag(record, "erased");
}

void audit_add_context(const task *task, const series *series, json_t *records, json_t *reply) {
    json_object_set_new(reply, "now_ms", json_integer(task->now_ms));
    json_object_set_new(reply, "definition", serial_type_to_json(&series->type));
    if (!series->type.has_series && !series->type.is_dated)
        return;

    json_t *of_type = json_copy(series->named.stored);
    json_object_del(of_type, "scramble_key");
    json_object_del(of_type, "earlier");
    json_object_set_new(reply, "definitions",
                        json_pack("{so sO}", "type", of_type, "scopes", records));
}

static json_t *audit_erased(task *task, const series *series) {
    json_t *reply = audit_summary(&(ledger_sums){0}, false);
    json_object_update_new(reply, json_pack("{sb s[] sb}", "erased", true, "rows", "more", false));

    if (task->args->serial.by_counter) {
        json_auto_t *none = json_object();
        json_object_set_new(reply, "counters", json_array());
        audit_add_context(task, series, none, reply);
    }

    return reply;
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
    int64_t start = set->spec.floor;
    int64_t after = MAX(args->after, start - 1);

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

            json_auto_t *records = json_object();
            if (series->own)
                json_object_set_nocheck(records, scope, (json_t *)series->own);
            audit_add_context(task, series, records, reply);
        }
    }

    json_t *rows = audit_numbers(task, series, key, after, set->value, (size_t)args->limit);
    bool more = MAX(after, audit_rows_end(rows)) < set->value;
    json_object_set_new(reply, "rows", rows);
    json_object_set_new(reply, "more", json_boolean(more));

    /* Most scopes have few numbers, and a request for each would take longer than the reading. */
    bool reads_every_scope = !series->named.scope.text && !task->own_scope_only;
    if (reads_every_scope && args->counter && args->by_counter && args->after != ABSENT)
        json_object_set_new(reply, "following", audit_following(task, series, key));

    return reply;
}

/* Leaves `*day` as it is if there is no text. */
static bool read_day(task *task, const series *series, const char *name, const char *text,
                     int *day) {
    if (!text)
        return true;

    return series_read_day(task, series, name, text, day);
}

static void period_of(const series *series, int day, char period[PERIOD_SIZE]) {
    const numbering *scheme = &timeline_on(&series->line, day)->scheme;
    day_facts facts = calendar_facts(day, scheme->fiscal_start);
    numbering_period(scheme, &facts, period);
}

static bool is_period_on(const series *series, const char *period, int day) {
    return serial_type_period_holds(timeline_on(&series->line, day), period, day);
}

static bool covers_every_scope(const series *series) {
    return !series->named.scope.text && numbering_is_scoped(&series->type.scheme);
}

/* Whether the documents of those days may be in other counters too, besides that period's. */
static bool has_other_periods(const series *series, const char *period, const day_window *days) {
    if (series->line.range_count > 0 || (covers_every_scope(series) && series->type.has_series))
        return true;

    return series->line.stage_count > 1 &&
           !(is_period_on(series, period, days->from) && is_period_on(series, period, days->to));
}

/* The days of a year or a month. */
static bool read_span(const char *text, day_window *window) {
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
    return true;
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

    if (audit_is_erased(task, scope))
        return audit_erased(task, series);

    return audit_counter(task, series, set);
}

static json_t *audit_period(task *task, const series *series, day_window *window) {
    const serial_arguments *args = &task->args->serial;
    bool every_scope = covers_every_scope(series);
    if (every_scope && !args->period && !args->date)
        return audit_many(task, series, (audit_choice){0});

    int day;
    if (!series_today(task, series, &day) || !read_day(task, series, "date", args->date, &day))
        return NULL;

    bool varies = every_scope && series->type.has_series;
    if (!args->period && (varies || timeline_on(&series->line, day)->ranges))
        return audit_many(task, series, (audit_choice){.by_date = true});

    char period_of_day[PERIOD_SIZE];
    period_of(series, day, period_of_day);
    const char *period = args->period ? args->period : period_of_day;

    bool is_span = args->period && read_span(period, window);
    if (is_span && has_other_periods(series, period, window))
        return audit_many(task, series, (audit_choice){period, window, false});
    if (timeline_range_named(&series->line, period))
        return audit_many(task, series, (audit_choice){.period = period});

    row_set *set = series_counter(task, series, period, series->named.scope);
    if (!set)
        return NULL;

    if (!every_scope || args->period) {
        bool is_used = read_counter(task, series, set);
        if (is_used)
            return audit_counter(task, series, set);
    }

    /* A year or a month that is not itself a period of the type stands for its days. */
    if (is_span && !is_period_on(series, period, window->from))
        return audit_many(task, series, (audit_choice){.window = window});
    if (every_scope)
        return audit_many(task, series, (audit_choice){.period = period});

    return task_refuse(task, PKSEED_NOT_FOUND,
                       "nothing has been issued from '%.200s'. For other dates, give "
                       "'period' (as 2025 or 2025-02), or 'from' and 'to'",
                       set->spec.row);
}

static json_t *audit_as_asked(task *task, const series *series) {
    const serial_arguments *args = &task->args->serial;
    if (args->counter)
        return audit_named(task, series);
    if (audit_is_erased(task, series->named.scope))
        return audit_erased(task, series);

    meta_read_state(task->store, &task->gate.state);

    /* The zone outlasts the pages of a wide audit. */
    char zone[sizeof series->type.zone];
    memcpy(zone, series->type.zone, sizeof zone);

    day_window window = {0, DAY_LAST, zone};
    if (!args->from && !args->to)
        return audit_period(task, series, &window);

    if (!read_day(task, series, "from", args->from, &window.from))
        return NULL;
    if (!read_day(task, series, "to", args->to, &window.to))
        return NULL;
    if (window.from > window.to)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'from' is after 'to'");

    return audit_many(task, series, (audit_choice){.window = &window});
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

    /* An audit holds no lock, and a change of mode or a first prune would make it wrong. */
    json_auto_t *reply = audit_as_asked(task, series);
    json_auto_t *after = definitions_read(task->store, KIND_SERIAL, series->named.type.key);
    if (!json_equal(series->named.stored, after))
        return task_refuse(task, PKSEED_UNAVAILABLE, "the type has just been changed: try again");

    return json_incref(reply);
}
