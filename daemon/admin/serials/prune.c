/* serial.prune: deleting the counters of closed periods. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/series/series.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/rulebook.h"
#include "daemon/store/records/seeds.h"

enum { PRUNE_ROWS = 5000 };

/* It goes a page at a time, each in a transaction of its own, so that no lock is held for long. */
typedef struct {
    rulebook rules; /* of the row that was last looked at */
    char after[NAME_SIZE];
    bool more;
    int64_t pruned;
    int64_t kept;

    /* Of the present page. */
    const series *series;
    json_t *records;       /* of the series that have their own */
    json_t *closings;      /* their bodies, by key */
    int closed_for_all;    /* the first day that is open for any scope */
    json_t *pruned_before; /* the new `pruned` of the closings that gain one, by key */
} pruning;

static bool turn_to_row(task *task, pruning *self, const char *row) {
    const subject *named = &self->series->named;
    const char *key = store_kept_key(task->store, row);
    const json_t *own = series_records_find(self->records, named->type, key);

    fault ignored;
    return rulebook_read(&self->rules, named->stored, own, &ignored);
}

static json_t *read_records(task *task, const series *series, const seed_row *rows, size_t count) {
    if (!series->type.has_series)
        return json_object();

    const char **keys = store_allocate(task->store, count * sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = store_kept_key(task->store, rows[i].name);

    return series_records_read(task->store, series->named.type, keys, count);
}

/* The key of the closing under which the row's period has ended, and the day after its end. A code
 * type may be named like a period and scope, and its rows are not ours. */
static bool find_closing(task *task, pruning *self, const char *row, char key[NAME_SIZE],
                         int *end) {
    counter_parts parts;
    if (counter_split(KIND_RULE, row, &parts))
        return false;
    if (!counter_split(KIND_SERIAL, row, &parts))
        return false;

    if (!turn_to_row(task, self, row))
        return false;

    int last;
    if (!rulebook_period_end(&self->rules, parts.name.period, &last))
        return false;
    *end = last + 1;

    name type = self->series->named.type;
    closings_key(type, (name){0}, key);
    if (*end <= self->closed_for_all)
        return true;
    if (!*parts.name.scope)
        return false;

    closings_key(type, names_own(task->store, parts.name.scope), key);
    return *end <= closing_from_json(json_object_get(self->closings, key)).before;
}

/* Pruning under the type's closing shuts every scope out, so it stops where an exempt one is open.
 */
static int find_closed_for_all(json_t *closings, name type) {
    closing of_type = closing_from_json(json_object_get(closings, type.key));
    int day = of_type.before;

    const char *key;
    const json_t *body;
    json_object_foreach (closings, key, body) {
        day = MIN(day, closing_first_open_day(of_type, closing_from_json(body)));
    }

    return day;
}

/* Moves the rows of closed periods to the front, and returns how many. A period that has not ended
 * is left out: pruning could not be undone if its closing were a typo. */
static size_t choose_closed(task *task, pruning *self, seed_row *rows, size_t count) {
    size_t chosen = 0;
    for (size_t i = 0; i < count; i++) {
        char key[NAME_SIZE];
        int end;
        if (!find_closing(task, self, rows[i].name, key, &end))
            continue;

        int today = 0;
        fault ignored;
        timeline_day_at(&self->rules.line, task->now_ms, &today, &ignored);
        if (end <= today)
            rows[chosen++] = rows[i];
    }

    return chosen;
}

/* Likewise for gapless counters that are whole. Only its row shows a hole at the end of one. */
static size_t choose_whole(task *task, pruning *self, seed_row *rows, size_t count) {
    counter_sums *counted = store_allocate(task->store, count * sizeof *counted);
    for (size_t i = 0; i < count; i++) {
        counter_parts parts;
        counter_split(KIND_SERIAL, rows[i].name, &parts);
        turn_to_row(task, self, rows[i].name);

        counted[i] =
            (counter_sums){store_kept_key(task->store, rows[i].name), rows[i].value,
                           .floor = timeline_bounds(&self->rules.line, parts.name.period).floor};
    }

    ledger_sums_take(task->store, counted, count, 1, NULL);

    size_t chosen = 0;
    for (size_t i = 0; i < count; i++) {
        if (counted[i].sums.missing <= 0)
            rows[chosen++] = rows[i];
    }

    return chosen;
}

static void note_pruned(task *task, pruning *self, const seed_row *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char key[NAME_SIZE];
        int end;
        if (!find_closing(task, self, rows[i].name, key, &end))
            continue;

        int64_t day = MAX(end, get_number(self->pruned_before, key, 0));
        json_object_set_new_nocheck(self->pruned_before, key, json_integer(day));
    }
}

static void write_closings(task *task, const pruning *self) {
    const char *type_key = self->series->named.type.key;
    int64_t revision = task->gate.state.revision;
    closing was = closing_from_json(json_object_get(self->closings, type_key));
    closing type = was;

    const char *key;
    const json_t *end;
    json_object_foreach (self->pruned_before, key, end) {
        int day = (int)json_integer_value(end);
        const json_t *stored = json_object_get(self->closings, key);
        closing scope = closing_from_json(stored);

        if (text_equal(key, type_key)) {
            type.pruned = MAX(type.pruned, day);
        } else if (scope.pruned < day) {
            type.scopes_pruned = MAX(type.scopes_pruned, day);
            scope.pruned = day;
            closings_write(task->store, revision, key, scope, stored);
        }
    }

    if (type.pruned != was.pruned || type.scopes_pruned != was.scopes_pruned)
        closings_write(task->store, revision, type_key, type,
                       json_object_get(self->closings, type_key));
}

/* With its rows gone, the type must still count as used. */
static void mark_type_pruned(task *task, const series *series) {
    if (series->type.pruned)
        return;

    json_auto_t *body = json_deep_copy(series->named.stored);
    json_object_set_new(body, "pruned", json_true());
    definitions_write(task->store, task->gate.state.revision, KIND_SERIAL, series->named.type.key,
                      body);
}

static void commit_page(task *task, const pruning *self) {
    if (self->more || self->pruned == 0) {
        task_commit(task, NULL, NULL, NULL);
        return;
    }

    /* So that every daemon drops its high-water marks of them in time. */
    definitions_write(task->store, task->gate.state.revision, KIND_REWIND_CHECK, EVERY_COUNTER,
                      NULL);

    json_t *logged = json_pack("{sI}", "pruned", (json_int_t)self->pruned);
    task_commit(task, self->series->named.type.text, NULL, logged);
}

static bool prune_page(task *task, pruning *self) {
    if (!task_begin(task))
        return false;

    self->series = series_load(task, SERIES_DEFINED);
    if (!self->series)
        return false;

    const subject *named = &self->series->named;
    json_auto_t *closings = closings_of_type(task->store, named->type);
    json_auto_t *pruned_before = json_object();
    self->closings = closings;
    self->closed_for_all = find_closed_for_all(closings, named->type);
    self->pruned_before = pruned_before;

    seed_row *rows;
    size_t count = seeds_page(task->store, named->type, "", self->after, PRUNE_ROWS, &rows);
    json_auto_t *records = read_records(task, self->series, rows, count);
    self->records = records;

    size_t chosen = choose_closed(task, self, rows, count);
    if (self->series->type.mode == MODE_GAPLESS)
        chosen = choose_whole(task, self, rows, chosen);

    self->more = count == PRUNE_ROWS;
    self->pruned += (int64_t)chosen;
    self->kept += (int64_t)(count - chosen);

    if (chosen > 0 && !task->args->dry_run) {
        note_pruned(task, self, rows, chosen);
        write_closings(task, self);
        mark_type_pruned(task, self->series);
        gate_prune(&task->gate, rows, chosen);
    }

    commit_page(task, self);
    store_end_page(task->store);
    return store_ok(task->store);
}

json_t *prune_serial(task *task) {
    pruning self = {.more = true};
    bool is_done = true;
    while (self.more && is_done)
        is_done = prune_page(task, &self);

    rulebook_free(&self.rules);
    if (!is_done)
        return NULL;

    return json_pack("{sI sI sb}", "pruned", (json_int_t)self.pruned, "kept", (json_int_t)self.kept,
                     "dry_run", task->args->dry_run);
}
