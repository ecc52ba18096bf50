/* Finding the counters that an audit of many covers. */
#include <string.h>
#include <strings.h>

#include "daemon/admin/audits/audit.h"

#include "daemon/store/records/rulebook.h"
#include "daemon/store/records/seeds.h"
#include "daemon/store/recovery/rewinds.h"

enum { NAMES_A_PAGE = 10000 };

typedef struct {
    const series *series;
    const audit_choice *choice;
    found_counters *found;
    rulebook rules;
    json_t *periods; /* by rulebook_calendar, the set of those in the window, in lower case */
    bool is_refused;
} search;

void audit_split(const series *series, const char *row, counter_parts *parts) {
    parts->name = (counter_name){.period = "", .scope = ""};
    if (strlen(row) > strlen(series->named.type.text))
        counter_split(KIND_SERIAL, row, parts);
}

/* A very long one has too many days to go through, and any period will do for it. */
static bool has_short_window(const audit_choice *choice) {
    return choice->window && choice->window->to - choice->window->from <= DAY_2100;
}

static json_t *periods_in_window(search *self, const numbering *scheme) {
    char calendar[CALENDAR_NAME_SIZE];
    rulebook_calendar(scheme, calendar);
    json_t *periods = json_object_get(self->periods, calendar);
    if (periods)
        return periods;

    periods = json_object();
    for (int number = self->choice->window->from; number <= self->choice->window->to; number++) {
        char period[PERIOD_SIZE];
        char folded[PERIOD_SIZE];
        day_facts day = calendar_facts(number, scheme->fiscal_start);
        numbering_period(scheme, &day, period);
        text_fold(folded, sizeof folded, period);
        json_object_set_new_nocheck(periods, folded, json_null());
    }

    json_object_set_new(self->periods, calendar, periods);
    return periods;
}

static bool any_meets_window(search *self, const numbering *all, size_t count, const char *period) {
    char folded[PERIOD_SIZE];
    text_fold(folded, sizeof folded, period);

    for (size_t i = 0; i < count; i++) {
        if (json_object_get(periods_in_window(self, &all[i]), folded))
            return true;
    }

    return false;
}

static bool counts_on_date(task *task, const timeline *line, const char *period) {
    const char *text = task->args->serial.date;
    int day = 0;
    int64_t unix_ms;
    fault ignored;
    if (text)
        timeline_read_day(line, "date", text, &day, &unix_ms, &ignored);
    else
        timeline_day_at(line, task->now_ms, &day, &ignored);

    const serial_type *stage = timeline_on(line, day);
    if (stage->ranges)
        return granted_first_of(period) > 0;

    return serial_type_period_holds(stage, period, day);
}

/* Whether the row's own series must be known, to choose it or to find its other ranges. */
static bool needs_rules(const search *self, const char *period) {
    if (self->choice->by_date || has_short_window(self->choice))
        return true;

    return granted_first_of(period) > 0;
}

static bool is_chosen(task *task, search *self, const char *period) {
    const audit_choice *choice = self->choice;
    const rulebook *rules = &self->rules;
    if (choice->by_date)
        return counts_on_date(task, &rules->line, period);
    if (!choice->window)
        return !choice->period || strcasecmp(period, choice->period) == 0;
    if (!has_short_window(choice) || granted_first_of(period) > 0)
        return true;

    return any_meets_window(self, rules->numberings, rules->numbering_count, period);
}

static void add_name(task *task, search *self, const char *row) {
    char key[NAME_SIZE];
    store_key(task->store->facts.ignores_case, row, key);
    if (!json_object_get(self->found->names, key))
        json_object_set_new_nocheck(self->found->names, key, json_string_nocheck(row));
}

/* Of the series whose rules have been read. */
static void add_ranges(task *task, search *self, name scope) {
    if (json_object_get(self->found->reached, scope.key))
        return;
    json_object_set_new_nocheck(self->found->reached, scope.key, json_integer(0));

    const timeline *line = &self->rules.line;
    for (size_t i = 0; i < line->range_count; i++) {
        char period[PERIOD_SIZE];
        granted_period(&line->ranges[i], period);

        char row[NAME_SIZE];
        fault ignored;
        counter_name parts = {KIND_SERIAL, self->series->named.type.text, scope.text,
                              .period = period};
        if (is_chosen(task, self, period) && counter_row(&parts, row, &ignored))
            add_name(task, self, row);
    }
}

static void note_range(task *task, search *self, name scope, int64_t first, int64_t value) {
    add_ranges(task, self, scope);

    json_t *reached = json_object_get(self->found->reached, scope.key);
    if (value >= first && first > json_integer_value(reached))
        json_integer_set(reached, first);
}

/* A key is as long as its name, so it ends with the key of the scope. */
static name scope_of(const counter_parts *parts, const char *key) {
    return (name){.text = parts->name.scope, .key = key + strlen(key) - strlen(parts->name.scope)};
}

static bool read_rules(task *task, search *self, const json_t *own) {
    if (!rulebook_read(&self->rules, self->series->named.stored, own, &task->why))
        self->is_refused = true;

    return !self->is_refused;
}

static void add_if_chosen(task *task, search *self, seed_row row, const json_t *records) {
    const char *key = store_kept_key(task->store, row.name);
    counter_parts parts;
    audit_split(self->series, row.name, &parts);

    const char *period = parts.name.period;
    const json_t *own = series_records_find(records, self->series->named.type, key);
    if (needs_rules(self, period) && !read_rules(task, self, own))
        return;

    if (is_chosen(task, self, period) && series_owns_row(task, self->series, row.name))
        add_name(task, self, row.name);

    int64_t first = granted_first_of(period);
    if (first > 0)
        note_range(task, self, scope_of(&parts, key), first, row.value);
}

static void add_page(task *task, search *self, seed_row *rows, size_t count) {
    name wanted = self->series->named.scope;
    const char **ruled = store_allocate(task->store, count * sizeof *ruled);
    size_t ruled_count = 0;
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        const char *key = store_kept_key(task->store, rows[i].name);
        counter_parts parts;
        audit_split(self->series, rows[i].name, &parts);
        if (wanted.key && !text_equal(wanted.key, scope_of(&parts, key).key))
            continue;

        rows[kept++] = rows[i];
        if (self->series->type.has_series && needs_rules(self, parts.name.period))
            ruled[ruled_count++] = key;
    }

    json_auto_t *records =
        series_records_read(task->store, self->series->named.type, ruled, ruled_count);
    for (size_t i = 0; i < kept; i++)
        add_if_chosen(task, self, rows[i], records);
}

static void add_listed(task *task, search *self, json_t *TAKEN names) {
    size_t count = json_array_size(names);
    seed_row *rows = store_allocate(task->store, count * sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = (seed_row){.name = json_string_value(json_array_get(names, i))};

    add_page(task, self, rows, count);
    json_decref(names);
}

static void narrow_start(char start[PERIOD_SIZE], bool is_first, const char *period) {
    if (is_first)
        text_copy(start, strspn(period, "0123456789-") + 1, period);

    size_t length = 0;
    while (start[length] && start[length] == period[length])
        length++;
    start[length] = '\0';
}

/* The digits that every period begins with, so that the others need not be read. */
static void common_start(search *self, char start[PERIOD_SIZE]) {
    const series *series = self->series;
    const audit_choice *choice = self->choice;
    start[0] = '\0';

    if (choice->period && !choice->window && !choice->by_date)
        narrow_start(start, true, choice->period);
    if (!has_short_window(choice) || series->type.has_series)
        return;

    size_t seen = 0;
    for (size_t i = 0; i < series->numbering_count; i++) {
        json_t *periods = periods_in_window(self, &series->numberings[i]);
        const char *period;
        const json_t *nothing;
        json_object_foreach (periods, period, nothing) {
            narrow_start(start, seen == 0, period);
            seen++;
        }
    }
}

/* A counter may have lost its row to pruning or to a restore, and is audited all the same. */
static void add_split_rows(task *task, search *self) {
    name type = self->series->named.type;
    char start[PERIOD_SIZE];
    common_start(self, start);

    char after[NAME_SIZE] = "";
    bool more = true;
    while (more && json_object_size(self->found->names) <= AUDIT_COUNTERS_MAX) {
        seed_row *rows;
        size_t count = seeds_page(task->store, type, start, after, NAMES_A_PAGE, &rows);
        add_page(task, self, rows, count);

        store_end_page(task->store);
        more = count == NAMES_A_PAGE;
    }

    SCOPED_BUFFER prefix = {0};
    buffer_printf(&prefix, "%s#%s", type.key, start);
    if (self->series->type.pruned)
        add_listed(task, self, ledger_counters(task->store, prefix.data));
    add_listed(task, self, rewinds_known_rows(task->store, prefix.data));
}

bool audit_find(task *task, const series *series, const audit_choice *choice,
                found_counters *found) {
    *found = (found_counters){json_object(), json_object()};
    json_auto_t *periods = json_object();
    search self = {series, choice, found, .periods = periods};

    add_listed(task, &self, json_pack("[o]", text_json(series->named.type.text)));
    if (series->type.owns_split_rows || series->type.has_series)
        add_split_rows(task, &self);

    /* A range may have expired before any was used. */
    name scope = series->named.scope;
    if (series->line.range_count > 0 && read_rules(task, &self, series->own))
        add_ranges(task, &self, scope.text ? scope : (name){"", ""});

    rulebook_free(&self.rules);
    return !self.is_refused;
}

void audit_found_free(found_counters *found) {
    json_decref(found->names);
    json_decref(found->reached);
}
