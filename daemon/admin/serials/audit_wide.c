/* The audit of many counters: a span of days, or every scope. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "daemon/admin/serials/audit.h"

#include "daemon/store/records/closings.h"
#include "daemon/store/records/seeds.h"
#include "daemon/store/recovery/rewinds.h"

enum { COUNTERS_MAX = 1000000, NAMES_A_PAGE = 10000 };

typedef struct {
    const char *scope; /* as it is printed */
    ledger_sums sums;
    bool rewound;
} scope_line;

typedef struct {
    const series *series;
    const day_window *window;
    name scope;
    json_t *periods; /* in lower case; NULL for any */

    json_t *names;    /* of the counters to look at, by key */
    json_t *counters; /* those with numbers in the window, for the reply */
    json_t *places;   /* in `lines`, by the scope's key */
    buffer lines;
    scope_line total;
} survey;

static void add_period(json_t *periods, const char *period) {
    char folded[PERIOD_SIZE];
    text_fold(folded, sizeof folded, period);
    json_object_set_new_nocheck(periods, folded, json_true());
}

static json_t *periods_in(const series *series, const day_window *window) {
    if (!window || window->to - window->from > DAY_2100)
        return NULL;

    json_t *periods = json_object();
    for (const numbering *scheme = series->numberings;
         scheme < series->numberings + series->numbering_count; scheme++)
        for (int number = window->from; number <= window->to; number++) {
            char period[PERIOD_SIZE];
            day_facts day = calendar_facts(number, scheme->fiscal_start);
            numbering_period(scheme, &day, period);
            add_period(periods, period);
        }
    return periods;
}

/* The digits that every period begins with, so that the others need not be read. */
static void common_start(json_t *periods, char start[PERIOD_SIZE]) {
    const char *period, *first = NULL;
    const json_t *ignored;
    size_t length = 0;
    json_object_foreach (periods, period, ignored) {
        if (!first)
            length = strspn(first = period, "0123456789-");
        while (strncmp(first, period, length) != 0)
            length--;
    }
    text_copy(start, length + 1, first ? first : "");
}

static void offer(task *task, survey *self, const char *row) {
    if (!series_owns_row(task, self->series, row))
        return;

    counter_parts parts = {.name = {.period = "", .scope = ""}};
    char period[PERIOD_SIZE], key[NAME_SIZE];
    if (strlen(row) > strlen(self->series->named.type.text))
        counter_split(KIND_SERIAL, row, &parts);
    text_fold(period, sizeof period, parts.name.period);
    store_key(task->store->facts.ignores_case, row, key);

    if ((!self->periods || json_object_get(self->periods, period)) &&
        !json_object_get(self->names, key) &&
        (!self->scope.key ||
         text_equal(self->scope.key, key + strlen(key) - strlen(parts.name.scope))))
        json_object_set_new_nocheck(self->names, key, json_string_nocheck(row));
}

static void offer_all(task *task, survey *self, json_t *TAKEN rows) {
    for (size_t i = 0; i < json_array_size(rows); i++)
        offer(task, self, json_string_value(json_array_get(rows, i)));
    json_decref(rows);
}

/* A counter may have lost its row to pruning or to a restore, and is audited all the same. */
static void find_counters(task *task, survey *self) {
    name type = self->series->named.type;
    char start[PERIOD_SIZE], after[NAME_SIZE] = "";
    common_start(self->periods, start);
    offer(task, self, type.text);
    if (!self->series->type.owns_split_rows)
        return;

    for (size_t count = NAMES_A_PAGE;
         count == NAMES_A_PAGE && json_object_size(self->names) <= COUNTERS_MAX;) {
        seed_row *rows;
        count = seeds_page(task->store, type, start, after, NAMES_A_PAGE, &rows);
        for (size_t i = 0; i < count; i++)
            offer(task, self, rows[i].name);
        store_end_page(task->store);
    }

    SCOPED_BUFFER prefix = {0};
    buffer_printf(&prefix, "%s#%s", self->series->named.type.key, start);
    if (self->series->type.pruned)
        offer_all(task, self, ledger_counters(task->store, prefix.data));
    offer_all(task, self, rewinds_known_rows(task->store, prefix.data));
}

static scope_line *line_of(task *task, survey *self, const char *scope) {
    const char *key = store_kept_key(task->store, scope);
    size_t count = self->lines.length / sizeof(scope_line),
           place = (size_t)get_number(self->places, key, (int64_t)count);
    if (place == count) {
        json_object_set_new_nocheck(self->places, key, json_integer((json_int_t)place));
        scope_line added = {.scope = json_string_value(task_hold(
                                task, text_json(series_scope_shown(task, self->series, scope))))};
        buffer_add(&self->lines, (const char *)&added, sizeof added);
    }
    return (scope_line *)(void *)self->lines.data + place;
}

static void note(task *task, survey *self, const row_set *set, const totals *counted) {
    const ledger_sums *sums = &counted->sums;
    bool rewound = rewinds_is_rewound(set);
    const char *scope = strlen(set->spec.row) > strlen(self->series->named.type.text)
                            ? counter_scope_in(set->spec.row)
                            : "";
    if (task->args->serial.by_counter ? counted->last > 0 : self->counters && sums->highest > 0)
        json_array_append_new(
            self->counters,
            json_pack("{so so sI sI sI}", "counter", text_json(set->spec.row), "scope",
                      text_json(series_scope_shown(task, self->series, scope)), "first",
                      (json_int_t)sums->lowest, "last", (json_int_t)sums->highest, "last_earlier",
                      (json_int_t)counted->last_earlier));
    if (sums->highest + sums->earlier == 0 && !rewound)
        return;

    scope_line *lines[] = {&self->total, line_of(task, self, scope)};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        ledger_sums_add(&lines[i]->sums, sums);
        lines[i]->rewound |= rewound;
    }
}

static void add_up(task *task, survey *self, const char **names, size_t count) {
    row_set **sets = rows_new_sets(task->store, count);
    for (size_t i = 0; i < count; i++)
        sets[i]->spec = rows_spec_named(names[i]);
    rows_read(task->store, sets, count, ROWS_PEEK);
    closings_find_pruned(task->store, sets, count);

    totals *totals_table = store_allocate(task->store, count * sizeof *totals_table);
    for (size_t i = 0; i < count; i++) {
        totals_table[i] = (totals){rows_key(sets[i]), .last = sets[i]->value};
        if (!sets[i]->stored && self->series->type.pruned)
            totals_table[i].last = ledger_last_number(task->store, totals_table[i].counter);
    }

    ledger_sums_take(task->store, totals_table, count, self->series->type.start, self->window);
    for (size_t i = 0; i < count; i++)
        note(task, self, sets[i], &totals_table[i]);
    store_end_page(task->store);
}

/* For names, and for lines, which begin with one. */
static int by_name(const void *left, const void *right) {
    return strcasecmp(*(const char *const *)left, *(const char *const *)right);
}

static void add_all_up(task *task, survey *self) {
    size_t count = 0;
    const char **names = allocate((json_object_size(self->names) + 1) * sizeof *names), *key;
    const json_t *name;
    json_object_foreach (self->names, key, name) {
        names[count++] = json_string_value(name);
    }

    qsort(names, count, sizeof *names, by_name);
    for (size_t done = 0; done < count && store_ok(task->store); done += ROWS_AT_ONCE)
        add_up(task, self, names + done, MIN(count - done, ROWS_AT_ONCE));
    free(names);
}

static json_t *list_scopes(const survey *self) {
    scope_line *lines = (scope_line *)(void *)self->lines.data;
    size_t count = self->lines.length / sizeof *lines;
    if (count > 0)
        qsort(lines, count, sizeof *lines, by_name);

    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *row = json_pack("{ss}", "scope", lines[i].scope);
        json_object_update_new(row, audit_summary(&lines[i].sums, lines[i].rewound));
        json_array_append_new(rows, row);
    }
    return json_pack("{so sb}", "rows", rows, "more", false);
}

static bool is_within(const json_t *row, const day_window *window) {
    date day;
    return !window || !text_date(get_text(row, "date", ""), &day) ||
           (calendar_number(day) >= window->from && calendar_number(day) <= window->to);
}

/* The first page. The rest are asked for by counter. */
static json_t *list_numbers(task *task, const survey *self) {
    json_t *rows = json_array(), *row;
    size_t most = (size_t)task->args->serial.limit, place, index;
    const json_t *each;
    json_array_foreach (self->counters, place, each) {
        int64_t last = get_number(each, "last", 0);
        for (int64_t after = MAX(get_number(each, "first", 0) - 1, 0);
             after < last && json_array_size(rows) <= most && store_ok(task->store);
             after += PAGE_MAX) {
            json_auto_t *page = audit_numbers(
                task, self->series, store_kept_key(task->store, get_text(each, "counter", "")),
                after, after + MIN(PAGE_MAX, last - after));
            json_array_foreach (page, index, row) {
                if (json_array_size(rows) <= most && is_within(row, self->window))
                    json_array_append(rows, row);
            }
            store_end_page(task->store);
        }
    }

    bool more = json_array_remove(rows, most) == 0;
    return json_pack("{so sb}", "rows", rows, "more", more);
}

json_t *audit_many(task *task, const series *series, const char *period, const day_window *window) {
    const serial_arguments *args = &task->args->serial;
    bool every_scope = !series->named.scope.text && numbering_is_scoped(&series->type.scheme);
    json_auto_t *periods = period ? json_object() : periods_in(series, window),
                *names = json_object(), *places = json_object();
    json_auto_t *counters = every_scope && !args->by_counter ? NULL : json_array();
    if (period)
        add_period(periods, period);

    struct series kept = *series; /* past the end of a page */
    survey self = {&kept, window, series->named.scope, periods, names, counters, .places = places};
    find_counters(task, &self);
    if (json_object_size(names) > COUNTERS_MAX)
        return task_refuse(task, PKSEED_BAD_REQUEST,
                           "that is over %d counters: audit fewer days at a time", COUNTERS_MAX);
    add_all_up(task, &self);

    json_t *reply = json_pack("{ss* so* so*}", "period", period, "from",
                              window ? calendar_json(window->from) : NULL, "to",
                              window ? calendar_json(window->to) : NULL);
    json_object_update_new(reply, audit_summary(&self.total.sums, self.total.rewound));
    json_object_update_new(reply, every_scope ? list_scopes(&self) : list_numbers(task, &self));
    if (args->by_counter)
        json_object_update_new(reply, json_pack("{sO sI so}", "counters", counters, "now_ms",
                                                (json_int_t)task->now_ms, "definition",
                                                serial_type_to_json(&kept.type)));
    buffer_free(&self.lines);
    return reply;
}
