/* serial.close and serial.prune. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/serials/series.h"
#include "daemon/generators/serial/serial.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/seeds.h"

enum { PRUNE_ROWS = 5000 };

static json_t *closing_json(closing closed) {
    return closed.before ? json_pack("{so}", "before", calendar_json(closed.before)) : NULL;
}

json_t *close_serial(task *task) {
    const serial_arguments *args = &task->args->serial;
    int asked;
    int64_t unix_ms;
    if (!task_begin(task))
        return NULL;

    const series *series = series_load(task, SERIES_DEFINED);
    if (!series || (series->named.scope.text && !series_check_scope(task, series)) ||
        !calendar_read("before", args->date, series->type.zone, &asked, &unix_ms, &task->why))
        return NULL;

    char key[NAME_SIZE], day[DAY_SIZE];
    closings_key(series->named.type, series->named.scope, key);
    closing type = closings_read(task->store, series->named.type.key),
            was = closings_read(task->store, key);
    closing now = {MAX(asked, MAX(was.pruned, type.pruned)), was.pruned, was.scopes_pruned};
    calendar_print(type.before, day);
    if (series->named.scope.text && now.before < type.before)
        return task_refuse(
            task, PKSEED_CONFLICT,
            "the whole of '%.200s' is closed before %s: reopen it without 'scope' first",
            series->named.type.text, day);

    if (now.before != was.before) {
        if (series->type.mode != MODE_CACHED)
            seeds_lock(task->store, series->named.type, series->named.scope);
        closings_write(task->store, task->gate.state.revision, key, now);
        task_commit(task, key, closing_json(was), closing_json(now));
    }

    if (now.before > asked)
        task_warn(task, "earlier periods have been pruned, and can never be reopened");
    return json_pack("{ss ss* so sb}", "type", series->named.type.text, "scope",
                     task->args->scope.given, "before", calendar_json(now.before), "changed",
                     now.before != was.before);
}

/* It goes a page at a time, each a change of its own, so that no lock is held for long. */
typedef struct {
    json_t *spans, *spans_for;
    char after[NAME_SIZE];
    bool more;
    int64_t pruned, kept;

    const series *series;
    json_t *closings, *marks; /* by key: the bodies, and the new `pruned` of those that gain one */
} pruning;

/* The key of the closing under which the row's period has ended, and the day after its end. A code
 * type may be named like a period and scope, and its rows are not ours. */
static bool find_closing(task *task, const pruning *self, const char *row, char key[NAME_SIZE],
                         int *end) {
    counter_parts parts;
    int first, last;
    if (counter_split(KIND_RULE, row, &parts) || !counter_split(KIND_SERIAL, row, &parts) ||
        !serial_type_span_of(self->spans, parts.name.period, &first, &last))
        return false;

    *end = last + 1;
    for (int own = 0; own < 2; own++) {
        closings_key(self->series->named.type,
                     names_own(task->store, own ? parts.name.scope : NULL), key);
        if (*end <= closing_from_json(json_object_get(self->closings, key)).before)
            return true;
    }
    return false;
}

/* A period that has not ended is kept: pruning could not be undone if its closing were a typo. So
 * is a gapless counter that is not whole, since only its row shows a hole at the end. */
static size_t choose(task *task, pruning *self, seed_row *rows, size_t count) {
    const serial_type *type = &self->series->type;
    int today = 0, end;
    char key[NAME_SIZE];
    calendar_day(type->zone, task->now_ms, &today);

    size_t closed = 0, chosen = 0;
    totals *totals_table = store_allocate(task->store, count * sizeof *totals_table);
    for (size_t i = 0; i < count; i++)
        if (find_closing(task, self, rows[i].name, key, &end) && end <= today) {
            totals_table[closed] =
                (totals){store_kept_key(task->store, rows[i].name), .last = rows[i].value};
            rows[closed++] = rows[i];
        }
    if (type->mode == MODE_GAPLESS)
        ledger_sums_take(task->store, totals_table, closed, type->start, NULL);

    for (size_t i = 0; i < closed; i++) {
        if (totals_table[i].sums.missing > 0 || !find_closing(task, self, rows[i].name, key, &end))
            continue;
        json_object_set_new_nocheck(self->marks, key,
                                    json_integer(MAX(end, get_number(self->marks, key, 0))));
        rows[chosen++] = rows[i];
    }
    return chosen;
}

static void write_marks(task *task, const pruning *self) {
    const char *key;
    const json_t *end;
    closing was = closing_from_json(json_object_get(self->closings, self->series->named.type.key)),
            type = was;
    json_object_foreach (self->marks, key, end) {
        int day = (int)json_integer_value(end);
        closing scope = closing_from_json(json_object_get(self->closings, key));
        if (text_equal(key, self->series->named.type.key)) {
            type.pruned = MAX(type.pruned, day);
        } else if (scope.pruned < day) {
            type.scopes_pruned = MAX(type.scopes_pruned, day);
            closings_write(task->store, task->gate.state.revision, key,
                           (closing){scope.before, .pruned = day});
        }
    }
    if (type.pruned != was.pruned || type.scopes_pruned != was.scopes_pruned)
        closings_write(task->store, task->gate.state.revision, self->series->named.type.key, type);

    /* With its rows gone, the type must still count as used. */
    if (!self->series->type.pruned) {
        json_auto_t *body = json_deep_copy(self->series->named.stored);
        json_object_set_new(body, "pruned", json_true());
        definitions_write(task->store, task->gate.state.revision, KIND_SERIAL,
                          self->series->named.type.key, body);
    }
}

static bool prune_page(task *task, pruning *self) {
    if (!task_begin(task))
        return false;

    self->series = series_load(task, SERIES_DEFINED);
    if (!self->series)
        return false;

    if (!json_equal(self->spans_for, self->series->named.stored)) {
        self->spans_for = self->series->named.stored;
        self->spans = task_hold(task, serial_type_spans(self->spans_for));
    }
    json_auto_t *closings = closings_of_type(task->store, self->series->named.type),
                *marks = json_object();
    self->closings = closings;
    self->marks = marks;

    seed_row *rows;
    size_t count =
        seeds_page(task->store, self->series->named.type, "", self->after, PRUNE_ROWS, &rows);
    self->more = count == PRUNE_ROWS;
    size_t chosen = choose(task, self, rows, count);
    self->pruned += (int64_t)chosen;
    self->kept += (int64_t)(count - chosen);

    if (chosen > 0 && !task->args->dry_run) {
        write_marks(task, self);
        gate_prune(&task->gate, rows, chosen);
    }
    if (!self->more && self->pruned > 0) /* so that the guards forget them in time */
        definitions_write(task->store, task->gate.state.revision, KIND_REWIND_CHECK, EVERY_COUNTER,
                          NULL);
    task_commit(task, !self->more && self->pruned ? self->series->named.type.text : NULL, NULL,
                json_pack("{sI}", "pruned", (json_int_t)self->pruned));
    store_end_page(task->store);
    return store_ok(task->store);
}

json_t *prune_serial(task *task) {
    pruning self = {.more = true};
    while (self.more)
        if (!prune_page(task, &self))
            return NULL;

    return json_pack("{sI sI sb}", "pruned", (json_int_t)self.pruned, "kept", (json_int_t)self.kept,
                     "dry_run", task->args->dry_run);
}
