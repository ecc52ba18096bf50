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
    GHashTable *periods; /* a set, in lower case; NULL for any */

    json_t *names;    /* of the counters to look at, by key */
    json_t *counters; /* those with numbers in the window, for the reply; NULL if it needs none */
    json_t *places;   /* in `lines`, by the scope's key */
    buffer lines;
    scope_line total;
} survey;

static void add_period(GHashTable *periods, const char *period) {
    char folded[PERIOD_SIZE];
    text_fold(folded, sizeof folded, period);
    g_hash_table_add(periods, g_strdup(folded));
}

static void add_periods_in(GHashTable *periods, const numbering *scheme, const day_window *window) {
    for (int number = window->from; number <= window->to; number++) {
        char period[PERIOD_SIZE];
        day_facts day = calendar_facts(number, scheme->fiscal_start);
        numbering_period(scheme, &day, period);
        add_period(periods, period);
    }
}

/* NULL for any: a very long window has too many days to go through. */
static GHashTable *choose_periods(const series *series, const char *period,
                                  const day_window *window) {
    bool has_short_window = window && window->to - window->from <= DAY_2100;
    if (!period && !has_short_window)
        return NULL;

    GHashTable *periods = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (period) {
        add_period(periods, period);
        return periods;
    }

    for (size_t i = 0; i < series->numbering_count; i++)
        add_periods_in(periods, &series->numberings[i], window);
    return periods;
}

/* The digits that every period begins with, so that the others need not be read. */
static void common_start(GHashTable *periods, char start[PERIOD_SIZE]) {
    start[0] = '\0';
    if (!periods || g_hash_table_size(periods) == 0)
        return;

    g_autofree const char **all = (const char **)g_hash_table_get_keys_as_array(periods, NULL);
    size_t length = strspn(all[0], "0123456789-");
    for (size_t i = 1; all[i]; i++) {
        while (strncmp(all[0], all[i], length) != 0)
            length--;
    }

    text_copy(start, length + 1, all[0]);
}

static bool is_split_row(const survey *self, const char *row) {
    return strlen(row) > strlen(self->series->named.type.text);
}

static void add_if_wanted(task *task, survey *self, const char *row) {
    counter_parts parts = {.name = {.period = "", .scope = ""}};
    if (is_split_row(self, row))
        counter_split(KIND_SERIAL, row, &parts);

    char period[PERIOD_SIZE];
    text_fold(period, sizeof period, parts.name.period);
    if (self->periods && !g_hash_table_contains(self->periods, period))
        return;

    char key[NAME_SIZE];
    store_key(task->store->facts.ignores_case, row, key);
    if (json_object_get(self->names, key))
        return;

    /* A key is as long as its name, so it ends with the key of the scope. */
    const char *scope_key = key + strlen(key) - strlen(parts.name.scope);
    name wanted = self->series->named.scope;
    if (wanted.key && !text_equal(wanted.key, scope_key))
        return;

    if (series_owns_row(task, self->series, row))
        json_object_set_new_nocheck(self->names, key, json_string_nocheck(row));
}

static void add_all_wanted(task *task, survey *self, json_t *TAKEN rows) {
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_if_wanted(task, self, json_string_value(json_array_get(rows, i)));

    json_decref(rows);
}

/* A counter may have lost its row to pruning or to a restore, and is audited all the same. */
static void find_counters(task *task, survey *self) {
    name type = self->series->named.type;
    add_if_wanted(task, self, type.text);
    if (!self->series->type.owns_split_rows)
        return;

    char start[PERIOD_SIZE];
    common_start(self->periods, start);

    char after[NAME_SIZE] = "";
    bool more = true;
    while (more && json_object_size(self->names) <= COUNTERS_MAX) {
        seed_row *rows;
        size_t count = seeds_page(task->store, type, start, after, NAMES_A_PAGE, &rows);
        for (size_t i = 0; i < count; i++)
            add_if_wanted(task, self, rows[i].name);

        store_end_page(task->store);
        more = count == NAMES_A_PAGE;
    }

    SCOPED_BUFFER prefix = {0};
    buffer_printf(&prefix, "%s#%s", type.key, start);
    if (self->series->type.pruned)
        add_all_wanted(task, self, ledger_counters(task->store, prefix.data));
    add_all_wanted(task, self, rewinds_known_rows(task->store, prefix.data));
}

/* An audit of a mistyped scope would find nothing wrong. */
static bool check_scope_is_known(task *task, const series *series) {
    if (!series->named.scope.text)
        return true;

    json_auto_t *names = json_object();
    survey of_all_time = {.series = series, .names = names};
    find_counters(task, &of_all_time);
    if (json_object_size(names) > 0)
        return true;

    return fail(&task->why, PKSEED_NOT_FOUND, "the scope '%.200s' has never used this type",
                task->args->scope.given);
}

static scope_line *find_or_add_line(task *task, survey *self, const char *scope) {
    const char *key = store_kept_key(task->store, scope);
    size_t count = self->lines.length / sizeof(scope_line);
    size_t place = (size_t)get_number(self->places, key, (int64_t)count);

    if (place == count) {
        json_t *shown = task_keep(task, text_json(series_scope_shown(task, self->series, scope)));
        scope_line added = {.scope = json_string_value(shown)};
        buffer_add(&self->lines, (const char *)&added, sizeof added);
        json_object_set_new_nocheck(self->places, key, json_integer((json_int_t)place));
    }

    scope_line *lines = (void *)self->lines.data;
    return &lines[place];
}

static void add_to_line(scope_line *line, const ledger_sums *sums, bool rewound) {
    ledger_sums_add(&line->sums, sums);
    line->rewound |= rewound;
}

static bool is_listed(const task *task, const survey *self, const counter_sums *counted) {
    if (task->args->serial.by_counter)
        return counted->last > 0;

    return self->counters && counted->sums.highest > 0;
}

static void note_counter(task *task, survey *self, const row_set *set,
                         const counter_sums *counted) {
    const ledger_sums *sums = &counted->sums;
    const char *scope = "";
    if (is_split_row(self, set->spec.row))
        scope = counter_scope_in(set->spec.row);

    if (is_listed(task, self, counted)) {
        json_t *listed =
            json_pack("{so so sI sI sI}", "counter", text_json(set->spec.row), "scope",
                      text_json(series_scope_shown(task, self->series, scope)), "first",
                      (json_int_t)sums->lowest, "last", (json_int_t)sums->highest, "last_earlier",
                      (json_int_t)counted->last_earlier);
        json_array_append_new(self->counters, listed);
    }

    bool rewound = rewinds_is_rewound(set);
    if (sums->highest + sums->earlier == 0 && !rewound)
        return;

    add_to_line(&self->total, sums, rewound);
    add_to_line(find_or_add_line(task, self, scope), sums, rewound);
}

static void add_up(task *task, survey *self, const char **names, size_t count) {
    row_set **sets = rows_new_sets(task->store, count);
    for (size_t i = 0; i < count; i++)
        sets[i]->spec = rows_spec_named(names[i]);

    rows_read(task->store, sets, count, ROWS_PEEK);
    closings_find_pruned(task->store, sets, count);

    counter_sums *counted = store_allocate(task->store, count * sizeof *counted);
    for (size_t i = 0; i < count; i++) {
        counted[i] = (counter_sums){rows_key(sets[i]), .last = sets[i]->value};
        if (!sets[i]->stored && self->series->type.pruned)
            counted[i].last = ledger_last_number(task->store, counted[i].counter);
    }

    ledger_sums_take(task->store, counted, count, self->series->type.start, self->window);
    for (size_t i = 0; i < count; i++)
        note_counter(task, self, sets[i], &counted[i]);

    store_end_page(task->store);
}

/* For names, and for lines, which begin with one. */
static int by_name(const void *left, const void *right) {
    return strcasecmp(*(const char *const *)left, *(const char *const *)right);
}

static void add_all_up(task *task, survey *self) {
    const char **names = allocate((json_object_size(self->names) + 1) * sizeof *names);
    size_t count = 0;

    const char *key;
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
    scope_line *lines = (void *)self->lines.data;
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

/* A number without a date is in every window. */
static bool is_within(const json_t *row, const day_window *window) {
    date day;
    if (!window || !text_date(get_text(row, "date", ""), &day))
        return true;

    int number = calendar_number(day);
    return number >= window->from && number <= window->to;
}

static void add_numbers(task *task, const survey *self, const json_t *counter, json_t *rows,
                        size_t most) {
    int64_t before_first = MAX(get_number(counter, "first", 0) - 1, 0);
    int64_t after = MAX(before_first, task->args->serial.after);
    int64_t last = get_number(counter, "last", 0);

    while (after < last && json_array_size(rows) < most && store_ok(task->store)) {
        const char *key = store_kept_key(task->store, get_text(counter, "counter", ""));
        int64_t end = after + MIN(PAGE_MAX, last - after);
        json_auto_t *page = audit_numbers(task, self->series, key, after, end);

        for (size_t i = 0; i < json_array_size(page) && json_array_size(rows) < most; i++) {
            json_t *row = json_array_get(page, i);
            if (is_within(row, self->window))
                json_array_append(rows, row);
        }

        store_end_page(task->store);
        after = end;
    }
}

/* The first page. The rest are asked for by counter. */
static json_t *list_numbers(task *task, const survey *self) {
    size_t limit = (size_t)task->args->serial.limit;
    json_t *rows = json_array();

    /* One row too many tells that there are more. */
    for (size_t i = 0; i < json_array_size(self->counters); i++)
        add_numbers(task, self, json_array_get(self->counters, i), rows, limit + 1);

    bool more = json_array_size(rows) > limit;
    if (more)
        json_array_remove(rows, limit);

    return json_pack("{so sb}", "rows", rows, "more", more);
}

static json_t *report(task *task, const survey *self, const char *period, bool every_scope) {
    json_t *reply = json_pack("{ss*}", "period", period);
    if (self->window) {
        json_object_set_new(reply, "from", calendar_json(self->window->from));
        json_object_set_new(reply, "to", calendar_json(self->window->to));
    }

    json_object_update_new(
        reply,
        audit_summary(&self->total.sums, self->total.rewound || audit_is_rewound(task, NULL)));
    if (every_scope)
        json_object_update_new(reply, list_scopes(self));
    else
        json_object_update_new(reply, list_numbers(task, self));

    if (task->args->serial.by_counter) {
        json_object_set(reply, "counters", self->counters);
        audit_add_context(task, self->series, reply);
    }

    return reply;
}

json_t *audit_many(task *task, const series *series, const char *period, const day_window *window) {
    struct series kept = *series; /* the store frees the original at the end of a page */
    g_autoptr(GHashTable) periods = choose_periods(series, period, window);
    json_auto_t *names = json_object();
    json_auto_t *places = json_object();

    bool every_scope = !series->named.scope.text && numbering_is_scoped(&series->type.scheme);
    if (every_scope && task->args->serial.after != ABSENT)
        return task_refuse(task, PKSEED_BAD_REQUEST,
                           "'after' needs 'scope': this audit lists scopes");

    json_auto_t *counters = NULL;
    if (!every_scope || task->args->serial.by_counter)
        counters = json_array();

    survey self = {.series = &kept,
                   .window = window,
                   .periods = periods,
                   .names = names,
                   .counters = counters,
                   .places = places};
    find_counters(task, &self);
    if (json_object_size(names) > COUNTERS_MAX)
        return task_refuse(task, PKSEED_BAD_REQUEST,
                           "that is over %d counters: audit fewer days at a time", COUNTERS_MAX);
    if (json_object_size(names) == 0 && !check_scope_is_known(task, &kept))
        return NULL;

    add_all_up(task, &self);
    json_t *reply = report(task, &self, period, every_scope);

    buffer_free(&self.lines);
    return reply;
}
