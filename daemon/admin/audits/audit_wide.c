/* The audit of many counters: a span of days, or every scope. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "daemon/admin/audits/audit.h"

#include "daemon/store/records/closings.h"
#include "daemon/store/records/rulebook.h"
#include "daemon/store/recovery/rewinds.h"

typedef struct {
    const char *scope; /* as it is printed */
    ledger_sums sums;
    bool rewound;
    bool erased;
} scope_line;

typedef struct {
    const series *series;
    const day_window *window;
    found_counters found;
    rulebook rules; /* of the counter that was last looked at */

    json_t *records;  /* the scopes' own, for a reply `by_counter` */
    json_t *counters; /* those with numbers in the window, for the reply; NULL if it needs none */
    json_t *places;   /* in `lines`, by the scope's key */
    buffer lines;
    scope_line total;
} survey;

/* What is known of a counter besides its sums. */
typedef struct {
    const row_set *set;
    const char *scope;
    bool erased;
    json_t *unused; /* the row of the numbers after it that its series has passed, or NULL */
    day_span valid; /* of its range */
} audited;

/* An audit of a mistyped scope would find nothing wrong. */
static bool check_scope_is_known(task *task, const series *series) {
    if (!series->named.scope.text)
        return true;

    found_counters of_all_time;
    audit_find(task, series, &(audit_choice){0}, &of_all_time);
    size_t count = json_object_size(of_all_time.names);
    audit_found_free(&of_all_time);
    if (count > 0)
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

/* Numbers that were passed have no date. They go with the last that their range gave. */
static bool counts_unused(const survey *self, const audited *counter, const counter_sums *counted) {
    if (!counter->unused || !self->window)
        return counter->unused != NULL;

    day_span window = {self->window->from, self->window->to};
    if (counted->last_day > 0)
        return span_holds(window, counted->last_day);

    return !span_is_empty(span_shared(window, counter->valid));
}

static bool is_listed(const task *task, const survey *self, const counter_sums *counted) {
    if (task->args->serial.by_counter)
        return counted->last > 0;

    return self->counters && counted->sums.highest > 0;
}

static void list_counter(task *task, survey *self, const audited *counter,
                         const counter_sums *counted, json_t *unused) {
    const char *row = counter->set->spec.row;
    const char *key = text_equal(row, counted->counter) ? NULL : counted->counter;

    json_t *listed =
        json_pack("{so ss* so sI sI sI sO*}", "counter", text_json(row), "key", key, "scope",
                  text_json(series_scope_shown(task, self->series, counter->scope)), "first",
                  (json_int_t)counted->sums.lowest, "last", (json_int_t)counted->sums.highest,
                  "last_earlier", (json_int_t)counted->last_earlier, "unused", unused);
    json_array_append_new(self->counters, listed);
}

static void note_counter(task *task, survey *self, const audited *counter,
                         const counter_sums *counted) {
    if (counter->erased) {
        find_or_add_line(task, self, counter->scope)->erased = true;
        return;
    }

    json_t *unused = counts_unused(self, counter, counted) ? counter->unused : NULL;
    if (is_listed(task, self, counted) || (unused && self->counters))
        list_counter(task, self, counter, counted, unused);

    ledger_sums sums = counted->sums;
    sums.skipped += get_number(unused, "count", 0);

    bool rewound = rewinds_is_rewound(counter->set);
    if (sums.highest == 0 && sums.earlier == 0 && !unused && !rewound)
        return;

    add_to_line(&self->total, &sums, rewound);
    add_to_line(find_or_add_line(task, self, counter->scope), &sums, rewound);
}

/* The rest of a range that a higher one has overtaken, with the numbers up to the next; or else the
 * rest of one that has expired. */
static json_t *find_unused(const task *task, const timeline *line, const granted_range *range,
                           int64_t value, int64_t reached) {
    int64_t used = MAX(value, range->first - 1);
    bool is_highest = range + 1 == line->ranges + line->range_count;

    if (!is_highest && reached > range->first) {
        int64_t last = range[1].first - 1;
        const char *reason = used < range->last ? "a higher range is in use" : "between ranges";
        return used < last ? audit_skipped_row(used + 1, last, reason) : NULL;
    }

    int today = 0;
    fault ignored;
    timeline_day_at(line, task->now_ms, &today, &ignored);
    if (today <= range->valid.last || used >= range->last)
        return NULL;

    return audit_skipped_row(used + 1, range->last, "its range has expired");
}

static bool apply_rules(task *task, survey *self, const json_t *records, audited *counter,
                        counter_sums *counted) {
    const subject *named = &self->series->named;
    const json_t *own = series_records_find(records, named->type, counted->counter);
    if (!rulebook_read(&self->rules, named->stored, own, &task->why))
        return false;

    if (own && task->args->serial.by_counter)
        json_object_set_nocheck(
            self->records, series_scope_shown(task, self->series, counter->scope), (json_t *)own);

    counter_parts parts;
    audit_split(self->series, counted->counter, &parts);

    const timeline *line = &self->rules.line;
    counted->floor = timeline_bounds(line, parts.name.period).floor;

    const granted_range *range = timeline_range_named(line, parts.name.period);
    if (range) {
        int64_t reached = get_number(self->found.reached, parts.name.scope, 0);
        counter->unused = task_keep(task, find_unused(task, line, range, counted->last, reached));
        counter->valid = range->valid;
    }

    return true;
}

static void find_erased(task *task, audited *counters, size_t count) {
    json_auto_t *states = json_object();
    const char **keys = store_allocate(task->store, count * sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        keys[i] = store_kept_key(task->store, counters[i].scope);
        if (*keys[i])
            json_object_set_new_nocheck(states, keys[i], json_null());
    }

    definitions_read_many(task->store, KIND_SCOPE, states);
    for (size_t i = 0; i < count; i++)
        counters[i].erased = get_flag(json_object_get(states, keys[i]), "erased");
}

static bool add_up(task *task, survey *self, const char **names, size_t count) {
    const series *series = self->series;
    row_set **sets = rows_new_sets(task->store, count);
    for (size_t i = 0; i < count; i++)
        sets[i]->spec = rows_spec_named(names[i]);

    rows_read(task->store, sets, count, ROWS_PEEK);
    closings_find_pruned(task->store, sets, count);

    audited *counters = store_allocate(task->store, count * sizeof *counters);
    counter_sums *counted = store_allocate(task->store, count * sizeof *counted);
    const char **keys = store_allocate(task->store, count * sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        counter_parts parts;
        audit_split(series, names[i], &parts);
        counters[i] = (audited){sets[i], .scope = store_keep(task->store, parts.name.scope)};

        keys[i] = rows_key(sets[i]);
        counted[i] = (counter_sums){keys[i], .last = sets[i]->value};
        if (!sets[i]->stored && series->type.pruned)
            counted[i].last = ledger_last_number(task->store, keys[i]);
    }

    json_auto_t *records = NULL;
    if (series->type.has_series)
        records = series_records_read(task->store, series->named.type, keys, count);
    for (size_t i = 0; i < count; i++) {
        if (!apply_rules(task, self, records, &counters[i], &counted[i]))
            return false;
    }

    find_erased(task, counters, count);
    ledger_sums_take(task->store, counted, count, 1, self->window);
    for (size_t i = 0; i < count; i++)
        note_counter(task, self, &counters[i], &counted[i]);

    store_end_page(task->store);
    return true;
}

/* For lines, which begin with one. */
static int by_name(const void *left, const void *right) {
    return strcasecmp(*(const char *const *)left, *(const char *const *)right);
}

typedef struct {
    const char *name;
    int64_t first; /* of its range, or 0 */
} counter_place;

static int by_range_and_name(const void *left, const void *right) {
    const counter_place *a = left;
    const counter_place *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;

    return strcasecmp(a->name, b->name);
}

static bool add_all_up(task *task, survey *self) {
    size_t count = json_object_size(self->found.names);
    g_autofree counter_place *places = g_new(counter_place, count + 1);
    counter_place *next = places;

    const char *key;
    const json_t *name;
    json_object_foreach (self->found.names, key, name) {
        counter_parts parts;
        audit_split(self->series, key, &parts);
        *next++ = (counter_place){json_string_value(name), granted_first_of(parts.name.period)};
    }
    qsort(places, count, sizeof *places, by_range_and_name);

    for (size_t done = 0; done < count && store_ok(task->store); done += ROWS_AT_ONCE) {
        const char *names[ROWS_AT_ONCE];
        size_t page = MIN(count - done, ROWS_AT_ONCE);
        for (size_t i = 0; i < page; i++)
            names[i] = places[done + i].name;

        if (!add_up(task, self, names, page))
            return false;
    }

    return true;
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
        if (lines[i].erased)
            json_object_set_new(row, "erased", json_true());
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
        json_auto_t *page = audit_numbers(task, self->series, key, after, last, PAGE_MAX);

        for (size_t i = 0; i < json_array_size(page) && json_array_size(rows) < most; i++) {
            json_t *row = json_array_get(page, i);
            if (is_within(row, self->window))
                json_array_append(rows, row);
        }

        store_end_page(task->store);
        after = MAX(after, audit_rows_end(page));
    }

    json_t *unused = json_object_get(counter, "unused");
    if (get_number(unused, "last", 0) > MAX(task->args->serial.after, 0) &&
        json_array_size(rows) < most)
        json_array_append(rows, unused);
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
        audit_add_context(task, self->series, self->records, reply);
    }

    return reply;
}

static json_t *take_survey(task *task, survey *self, const audit_choice *choice, bool every_scope) {
    if (!audit_find(task, self->series, choice, &self->found))
        return NULL;

    size_t count = json_object_size(self->found.names);
    if (count > AUDIT_COUNTERS_MAX)
        return task_refuse(task, PKSEED_BAD_REQUEST,
                           "that is over %d counters: audit fewer days at a time",
                           AUDIT_COUNTERS_MAX);
    if (count == 0 && !check_scope_is_known(task, self->series))
        return NULL;
    if (!add_all_up(task, self))
        return NULL;

    return report(task, self, choice->period, every_scope);
}

json_t *audit_many(task *task, const series *series, audit_choice choice) {
    bool every_scope = !series->named.scope.text && numbering_is_scoped(&series->type.scheme);
    if (every_scope && task->args->serial.after != ABSENT)
        return task_refuse(task, PKSEED_BAD_REQUEST,
                           "'after' needs 'scope': this audit lists scopes");

    json_auto_t *places = json_object();
    json_auto_t *records = json_object();
    json_auto_t *counters = NULL;
    if (!every_scope || task->args->serial.by_counter)
        counters = json_array();

    survey self = {series, choice.window, .records = records, .counters = counters,
                   .places = places};
    json_t *reply = take_survey(task, &self, &choice, every_scope);

    audit_found_free(&self.found);
    rulebook_free(&self.rules);
    buffer_free(&self.lines);
    return reply;
}
