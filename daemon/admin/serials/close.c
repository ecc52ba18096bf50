/* serial.close and serial.prune. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/serials/series.h"
#include "daemon/generators/serial/serial.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/seeds.h"

enum { PRUNE_ROWS = 5000 };

static json_t *closing_json(closing closed) {
    if (!closed.before)
        return NULL;

    return json_pack("{so}", "before", calendar_json(closed.before));
}

static void store_closing(task *task, const series *series, const char *key, closing was,
                          closing now) {
    if (series->type.mode != MODE_CACHED)
        seeds_lock(task->store, series->named.type, series->named.scope);

    closings_write(task->store, task->gate.state.revision, key, now);
    task_commit(task, key, closing_json(was), closing_json(now));
}

json_t *close_serial(task *task) {
    if (!task_begin(task))
        return NULL;

    const series *series = series_load(task, SERIES_DEFINED);
    if (!series)
        return NULL;

    const subject *named = &series->named;
    if (named->scope.text && !series_check_scope(task, series))
        return NULL;

    int asked;
    int64_t unix_ms;
    if (!calendar_read("before", task->args->serial.date, series->type.zone, &asked, &unix_ms,
                       &task->why))
        return NULL;

    char key[NAME_SIZE];
    closings_key(named->type, named->scope, key);
    closing of_type = closings_read(task->store, named->type.key);
    closing was = closings_read(task->store, key);

    int pruned = MAX(was.pruned, of_type.pruned);
    closing now = {MAX(asked, pruned), was.pruned, was.scopes_pruned};
    if (named->scope.text && now.before < of_type.before) {
        char day[DAY_SIZE];
        calendar_print(of_type.before, day);
        return task_refuse(
            task, PKSEED_CONFLICT,
            "the whole of '%.200s' is closed before %s: reopen it without 'scope' first",
            named->type.text, day);
    }

    bool changed = now.before != was.before;
    if (changed)
        store_closing(task, series, key, was, now);
    if (now.before > asked)
        task_warn(task, "earlier periods have been pruned, and can never be reopened");

    return json_pack("{ss ss* so sb}", "type", named->type.text, "scope", task->args->scope.given,
                     "before", calendar_json(now.before), "changed", changed);
}

/* It goes a page at a time, each in a transaction of its own, so that no lock is held for long. */
typedef struct {
    json_t *spans;
    json_t *spans_for; /* the definition that they were worked out from */
    char after[NAME_SIZE];
    bool more;
    int64_t pruned;
    int64_t kept;

    /* Of the present page. */
    const series *series;
    json_t *closings;      /* their bodies, by key */
    json_t *pruned_before; /* the new `pruned` of the closings that gain one, by key */
} pruning;

/* The key of the closing under which the row's period has ended, and the day after its end. A code
 * type may be named like a period and scope, and its rows are not ours. */
static bool find_closing(task *task, const pruning *self, const char *row, char key[NAME_SIZE],
                         int *end) {
    counter_parts parts;
    if (counter_split(KIND_RULE, row, &parts))
        return false;
    if (!counter_split(KIND_SERIAL, row, &parts))
        return false;

    int first;
    int last;
    if (!serial_type_span_of(self->spans, parts.name.period, &first, &last))
        return false;
    *end = last + 1;

    /* The whole type's closing, and then the scope's own. */
    const char *scopes[] = {NULL, parts.name.scope};
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        closings_key(self->series->named.type, names_own(task->store, scopes[i]), key);
        closing closed = closing_from_json(json_object_get(self->closings, key));
        if (*end <= closed.before)
            return true;
    }

    return false;
}

/* Moves the rows of closed periods to the front, and returns how many. A period that has not ended
 * is left out: pruning could not be undone if its closing were a typo. */
static size_t choose_closed(task *task, const pruning *self, seed_row *rows, size_t count) {
    int today = 0;
    calendar_day(self->series->type.zone, task->now_ms, &today);

    size_t chosen = 0;
    for (size_t i = 0; i < count; i++) {
        char key[NAME_SIZE];
        int end;
        bool is_closed = find_closing(task, self, rows[i].name, key, &end);
        if (is_closed && end <= today)
            rows[chosen++] = rows[i];
    }

    return chosen;
}

/* Likewise for gapless counters that are whole. Only its row shows a hole at the end of one. */
static size_t choose_whole(task *task, const pruning *self, seed_row *rows, size_t count) {
    counter_sums *counted = store_allocate(task->store, count * sizeof *counted);
    for (size_t i = 0; i < count; i++)
        counted[i] =
            (counter_sums){store_kept_key(task->store, rows[i].name), .last = rows[i].value};

    ledger_sums_take(task->store, counted, count, self->series->type.start, NULL);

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
        closing scope = closing_from_json(json_object_get(self->closings, key));

        if (text_equal(key, type_key)) {
            type.pruned = MAX(type.pruned, day);
        } else if (scope.pruned < day) {
            type.scopes_pruned = MAX(type.scopes_pruned, day);
            closings_write(task->store, revision, key, (closing){scope.before, .pruned = day});
        }
    }

    if (type.pruned != was.pruned || type.scopes_pruned != was.scopes_pruned)
        closings_write(task->store, revision, type_key, type);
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
    if (!json_equal(self->spans_for, named->stored)) {
        self->spans_for = named->stored;
        self->spans = task_keep(task, serial_type_spans(named->stored));
    }

    json_auto_t *closings = closings_of_type(task->store, named->type);
    json_auto_t *pruned_before = json_object();
    self->closings = closings;
    self->pruned_before = pruned_before;

    seed_row *rows;
    size_t count = seeds_page(task->store, named->type, "", self->after, PRUNE_ROWS, &rows);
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
    while (self.more) {
        if (!prune_page(task, &self))
            return NULL;
    }

    return json_pack("{sI sI sb}", "pruned", (json_int_t)self.pruned, "kept", (json_int_t)self.kept,
                     "dry_run", task->args->dry_run);
}
