/* serial.close, and the listing of closings. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/series/series.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/seeds.h"

typedef struct {
    const series *series;
    char key[NAME_SIZE];
    int asked;
    closing of_type;
    closing was; /* of the scope, or of the type if there is none */
    closing now;
} reclosing;

static bool read_change(task *task, reclosing *change) {
    const series *series = change->series;
    const subject *named = &series->named;
    if (named->scope.text && !series_check_scope(task, series))
        return false;

    if (!series_read_day(task, series, "before", task->args->serial.date, &change->asked))
        return false;

    closings_key(named->type, named->scope, change->key);
    change->of_type = closings_read(task->store, named->type.key);
    change->was = closings_read(task->store, change->key);

    int pruned = MAX(change->was.pruned, change->of_type.pruned);
    change->now = change->was;
    change->now.before = MAX(change->asked, pruned);
    if (json_object_get(task->args->given, "exempt"))
        change->now.exempt = task->args->serial.exempt;

    if (change->now.exempt && !named->scope.text)
        return fail(&task->why, PKSEED_BAD_REQUEST, "'exempt' needs 'scope'");
    return true;
}

static bool check_right(task *task, const reclosing *change) {
    const char *needs_admin = NULL;
    if (!change->series->named.scope.text)
        needs_admin = "closing a whole type";
    else if (change->now.before < change->was.before)
        needs_admin = "reopening";
    else if (change->now.exempt != change->was.exempt)
        needs_admin = "'exempt'";

    if (needs_admin && !task->is_admin)
        return fail(&task->why, PKSEED_FORBIDDEN, "%s needs the right 'admin'", needs_admin);
    return true;
}

/* Such a date would seem to reopen the scope, and would not. */
static bool check_within_type(task *task, const reclosing *change) {
    const subject *named = &change->series->named;
    if (!named->scope.text || change->now.exempt || change->was.exempt)
        return true;
    if (change->now.before >= change->of_type.before)
        return true;

    char day[DAY_SIZE];
    calendar_print(change->of_type.before, day);
    return fail(
        &task->why, PKSEED_CONFLICT,
        "the whole of '%.200s' is closed before %s: to reopen this scope alone, add 'exempt'",
        named->type.text, day);
}

static bool check_not_far_ahead(task *task, const reclosing *change) {
    const subject *named = &change->series->named;
    int today;
    if (!series_today(task, change->series, &today))
        return false;
    if (change->asked <= today + 1)
        return true;

    /* The name may be confirmed as the request spells it, or as it prints. */
    if (text_equal(task->args->confirm, named->type.text))
        return true;

    return task_check_confirmed(task, PKSEED_BAD_REQUEST, task->args->type.given,
                                "that stops %s from issuing for the next %d days",
                                named->scope.text ? "this scope" : "every scope of the type",
                                change->asked - today);
}

static json_t *state_for_log(const task *task, closing closed) {
    if (!closed.before)
        return NULL;

    json_t *state = json_pack("{ss* so}", "scope", task->args->scope.given, "before",
                              calendar_json(closed.before));
    if (closed.exempt)
        json_object_set_new(state, "exempt", json_true());
    return state;
}

static void store_closing(task *task, const reclosing *change) {
    const subject *named = &change->series->named;
    if (change->series->type.mode != MODE_CACHED)
        seeds_lock(task->store, named->type, named->scope);

    json_auto_t *signature =
        json_pack("{so sI}", "who", text_json(task_who(task)), "at_ms", (json_int_t)task->now_ms);
    closings_write(task->store, task->gate.state.revision, change->key, change->now, signature);
    task_commit(task, named->type.text, state_for_log(task, change->was),
                state_for_log(task, change->now));
}

static void warn_of_exempt_scopes(task *task, const reclosing *change) {
    json_auto_t *closings = closings_of_type(task->store, change->series->named.type);
    int open = 0;

    const char *key;
    const json_t *body;
    json_object_foreach (closings, key, body) {
        closing of_scope = closing_from_json(body);
        if (of_scope.exempt && of_scope.before < change->now.before)
            open++;
    }

    if (open > 0)
        task_warn(task, "exempt scopes stay open on earlier dates (%d): see 'pkseed closings'",
                  open);
}

json_t *close_serial(task *task) {
    if (!task_begin(task))
        return NULL;

    reclosing change = {.series = series_load(task, SERIES_DEFINED)};
    if (!change.series)
        return NULL;
    if (!read_change(task, &change))
        return NULL;
    if (!check_right(task, &change) || !check_within_type(task, &change))
        return NULL;

    bool changed = change.now.before != change.was.before || change.now.exempt != change.was.exempt;
    if (changed && !check_not_far_ahead(task, &change))
        return NULL;

    const subject *named = &change.series->named;
    if (!named->scope.text)
        warn_of_exempt_scopes(task, &change);
    if (change.now.before > change.asked)
        task_warn(task, "earlier periods have been pruned, and can never be reopened");
    if (changed)
        store_closing(task, &change);

    json_t *reply = json_pack("{ss ss* so}", "type", named->type.text, "scope",
                              task->args->scope.given, "before", calendar_json(change.now.before));
    if (change.now.exempt)
        json_object_set_new(reply, "exempt", json_true());
    json_object_set_new(reply, "changed", json_boolean(changed));
    return reply;
}

static json_t *closing_row(const json_t *listed, const char *type, const char *scope) {
    const json_t *body = json_object_get(listed, "body");
    closing closed = closing_from_json(body);

    char when[TIME_SIZE];
    int64_t at_ms = get_number(body, "at_ms", 0);
    text_time(when, at_ms);

    return json_pack("{so so so sb ss? ss?}", "type", text_json(type), "scope", text_json(scope),
                     "before", calendar_json(closed.before), "exempt", closed.exempt, "who",
                     get_text(body, "who", NULL), "time", at_ms ? when : NULL);
}

json_t *list_closings(task *task) {
    subject named = {0};
    if (task->args->scope.given && !task->args->type.given)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'scope' needs 'type'");
    if (task->args->type.given && !task_load_subject(task, KIND_SERIAL, task->args->type, &named))
        return NULL;

    json_t *page = closings_list(task->store, named.type, named.scope, &task->args->list);
    json_t *rows = json_object_get(page, "rows");
    size_t count = json_array_size(rows);

    const char **keys = store_allocate(task->store, count * sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = get_text(json_array_get(rows, i), "key", "");

    const shown_names *shown = task_show_keys(task, keys, count);
    for (size_t i = 0; i < count; i++) {
        json_t *row = closing_row(json_array_get(rows, i), shown[i].type, shown[i].scope);
        json_array_set_new(rows, i, row);
    }

    return page;
}
