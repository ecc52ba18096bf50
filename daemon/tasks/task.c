#include "daemon/tasks/task.h"

#include "daemon/generators/membership.h"

#include <stdlib.h>

enum { TASKS_MAX = 64 };

static void task_run(job *work, store *on) {
    task *t = (task *)work;
    t->on = on;
    t->sql = &on->sql;
    json_object_clear(t->raised);
    json_decref(t->reply);
    t->reply = db_ok(t->sql) ? t->kind->run(t) : NULL;
    /* So that whoever made a change finds it in force when the reply comes. */
    if (t->reply && work->lane == LANE_CHANGE && !t->sql->in_transaction)
        feed_read(t->sql, t->known_revision, &t->changes);
}

static void answer(engine *core, task *t) {
    const job *work = &t->work;
    bool unknown = work->status == DB_FAILED && work->lane == LANE_CHANGE && !t->dry_run;
    if (rows_unfit(work, &t->why) || (work->status == DB_OK && !t->reply)) {
        request_fail(core, t->asker, &t->why);
    } else if (work->status != DB_OK) {
        request_refuse(core, t->asker, PKSEED_UNAVAILABLE, "the store failed: %s%s", work->error,
                       unknown ? ". The outcome is unknown: look before you try again" : "");
    } else {
        if (t->kind->finish)
            t->kind->finish(core, t->reply);
        request_reply(core, t->asker, json_incref(t->reply));
    }
}

static void task_done(job *work, engine *core) {
    task *t = (task *)work;
    core->room.tasks--;
    if (work->status == DB_OK)
        membership_apply(core, &t->changes);
    if (request_unhold(t->asker))
        answer(core, t);
    json_decref(t->changes.definitions);
    json_decref(t->raised);
    json_decref(t->reply);
    free(t);
}

void task_start(engine *core, request *r, const task_kind *kind) {
    fault why = {PKSEED_BUSY, "too many listings and changes are waiting for the store"};
    if (core->room.tasks >= TASKS_MAX || (kind->check && !kind->check(core, r->args, &why))) {
        request_fail(core, r, &why);
        return;
    }
    if (!request_park(core, r))
        return;
    task *t = allocate(sizeof *t);
    *t = (task){.work = {.lane = kind->lane, .run = task_run, .done = task_done},
                .kind = kind,
                .asker = r,
                .action = operations[r->op].name,
                .who = r->who ? r->who : "unknown",
                .args = r->args,
                .dry_run = get_flag(r->args, "dry_run"),
                .now_ms = core->wall_ms,
                .known_revision = core->known.revision,
                .creation = {core->options.auto_create, core->options.max_counters},
                .raised = json_object()};
    text_copy(t->owner, sizeof t->owner, core->member.owner);
    r->held = true;
    r->task = &t->work;
    core->room.tasks++;
    engine_submit(core, &t->work);
}

void task_begin(task *t) {
    t->revision = change_begin(t->sql);
}

static char *state_text(json_t *state) {
    char *text = state ? must_have(json_dumps(state, JSON_COMPACT)) : duplicate("null");
    json_decref(state);
    return text;
}

void task_commit(task *t, const char *subject, json_t *before, json_t *after) {
    char *old_state = state_text(before), *new_state = state_text(after);
    if (!t->dry_run) {
        db_change(t->sql,
                  "INSERT INTO pk_log (at_ms, revision, who, action, subject, old_state, new_state)"
                  " VALUES (%jd, %jd, %s, %s, %s, %s, %s)",
                  t->now_ms, t->revision, t->who, t->action, subject, old_state, new_state);
        db_commit(t->sql);
    }
    free(old_state);
    free(new_state);
    const char *id;
    const json_t *value;
    json_object_foreach (t->raised, id, value) {
        if (db_ok(t->sql))
            guard_raise(t->on->memory, t->sql, id,
                        (guard_mark){get_number(value, "value", 0), get_number(value, "reset", 0)});
    }
}

void task_read_counter(task *t, counter_spec *spec, row_set *set) {
    rows_read(t->on, spec, true, set);
    if (set->stored)
        text_copy(spec->row, sizeof spec->row, set->stored);
}

bool task_raise(task *t, row_set *set, int64_t value) {
    char id[COUNTER_ID_SIZE];
    if (value <= set->value)
        return true;
    if (t->dry_run)
        return rows_fit(t->on, set, value, &t->why);
    rows_id(t->on, set->spec->kind, set->spec->row, id);
    json_object_set_new_nocheck(
        t->raised, id,
        json_pack("{sI sI}", "value", (json_int_t)value, "reset", (json_int_t)set->reset));
    return rows_write(t->on, set, value, &t->why);
}

bool task_cover(task *t, row_set *set, int64_t value) {
    if (value > set->value)
        return task_raise(t, set, value);
    return t->dry_run || value <= 0 || rows_write(t->on, set, set->value, &t->why);
}

void task_announce_raise(task *t, const char *id, int64_t value) {
    json_auto_t *body = json_pack("{sI}", "value", (json_int_t)value);
    change_write_definition(t->sql, t->revision, KIND_RAISED, id, body);
}

json_t *task_definition(task *t, definition_kind kind, const char *name, char key[NAME_SIZE]) {
    store_key(t->on->facts.ignores_case || kind == KIND_LAYOUT, name, key);
    return change_read_definition(t->sql, kind, key);
}

static bool is_gapless_type(task *t, const char *name) {
    char key[NAME_SIZE];
    json_auto_t *stored = task_definition(t, KIND_SERIAL, name, key);
    return text_equal(get_text(stored, "mode", ""), mode_names[MODE_GAPLESS]);
}

bool task_may_move(task *t, const char *row) {
    char type[NAME_SIZE];
    return !(is_gapless_type(t, row) || (format_row_type(row, type) && is_gapless_type(t, type))) ||
           fail(&t->why, PKSEED_CONFLICT,
                "'%.200s' is gapless: moving its counter would break the series", row);
}

static json_t *cell_json(const db_rows *rows, size_t row, size_t column, char type) {
    const char *text = db_text(rows, row, column);
    int64_t number = db_number(rows, row, column);
    char when[TIME_SIZE];
    if (!text || type == 's')
        return text_json(text);
    if (type == 'j') {
        json_t *parsed = json_loads(text, JSON_DECODE_ANY, NULL);
        return parsed ? parsed : text_json(text);
    }
    if (type != 't')
        return type == 'b' ? json_boolean(number) : json_integer(number);
    text_time(when, number);
    return json_string(when);
}

json_t *task_row_json(const db_rows *rows, size_t row, const char *types,
                      const char *const *names) {
    json_t *object = json_object();
    for (size_t column = 0; types[column]; column++)
        json_object_set_new(object, names[column], cell_json(rows, row, column, types[column]));
    return object;
}

json_t *task_page(task *t, const char *query, const char *types, const char *const *names) {
    int64_t limit = get_number(t->args, "limit", PAGE_DEFAULT);
    const db_rows *found = db_query(t->sql, "%-s LIMIT %jd OFFSET %jd", query, limit + 1,
                                    get_number(t->args, "offset", 0));
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(found->count, (size_t)limit); i++)
        json_array_append_new(rows, task_row_json(found, i, types, names));
    return json_pack("{so sb}", "rows", rows, "more", found->count > (size_t)limit);
}
