/* The part of serial.define that is about one scope, or one date. */
#include "daemon/admin/admin.h"

#include "common/base/planted.h"
#include "daemon/admin/definitions/serial_change.h"

#include <string.h>

enum { SERIES_A_PAGE = 1000 };

static bool is_about_whom(const char *field) {
    static const char *const names[] = {"op", "tag", "type", "scope", "effective", NULL};
    return g_strv_contains(names, field);
}

/* Any other field may be given too, if it says what the type has. */
static bool check_only_stage_fields(task *task, const series *old) {
    json_auto_t *asked = serial_type_to_json(&old->type);
    json_auto_t *present = json_copy(asked);

    const char *field;
    json_t *value;
    json_object_foreach (task->args->given, field, value) {
        if (is_about_whom(field) || is_stage_field(field))
            continue;

        serial_type parsed;
        fault ignored;
        json_object_set(asked, field, value);
        bool is_read = serial_type_from_json(asked, &parsed, &ignored);
        json_auto_t *result = is_read ? serial_type_to_json(&parsed) : NULL;
        if (!json_equal(result, present))
            return fail(&task->why, PKSEED_BAD_REQUEST,
                        "'%s' is the same for every scope and date: define it without 'scope' and "
                        "'effective'",
                        field);
    }

    return true;
}

static bool merge_dated(task *task, const series *old, json_t *dated) {
    int day;
    if (!series_read_day(task, old, "effective", task->args->serial.date, &day))
        return false;
    if (day <= DAY_2000 || day >= DAY_2100)
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "'effective' must be after 2000-01-01, and before 2100");

    char text[DAY_SIZE];
    calendar_print(day, text);
    json_t *fields = timeline_own_fields(task->args->given);
    if (!task->outer)
        json_object_update_missing(fields, json_object_get(dated, text));

    json_object_set_new(dated, text, fields);
    if (json_object_size(fields) == 0)
        json_object_del(dated, text);

    if (json_object_size(dated) > DATED_MAX)
        return fail(&task->why, PKSEED_BAD_REQUEST, "a definition may change on %d dates",
                    DATED_MAX);
    return true;
}

/* What is given without a date holds on every date. */
static void take_out_of_dated(const json_t *given, json_t *dated) {
    const char *day;
    json_t *fields;
    void *next;
    json_object_foreach_safe (dated, next, day, fields) {
        for (const char *const *field = stage_fields; *field; field++) {
            if (json_object_get(given, *field))
                json_object_del(fields, *field);
        }

        if (json_object_size(fields) == 0)
            json_object_del(dated, day);
    }
}

/* A row of `apply` says all that there is to say, of its own date. */
bool serial_change_merge(task *task, const series *old, json_t *base, json_t *dated) {
    const arguments *args = task->args;
    bool is_partial = args->scope.given || args->serial.date;
    if (is_partial && old->named.stored && !check_only_stage_fields(task, old))
        return false;

    if (task->outer && !args->serial.date) {
        for (const field *each = operations[OP_SERIAL_DEFINE].fields; each->name; each++)
            json_object_del(base, each->name);
    }

    const char *field;
    json_t *value;
    json_object_foreach (args->given, field, value) {
        bool is_for_base = is_stage_field(field) ? !args->serial.date : !args->scope.given;
        if (is_for_base && !is_about_whom(field))
            json_object_set(base, field, value);
    }

    if (args->serial.date)
        return merge_dated(task, old, dated);
    if (!task->outer)
        take_out_of_dated(args->given, dated);
    return true;
}

static void set_unless_empty(json_t *object, const char *key, json_t *value) {
    json_object_del(object, key);
    if (json_object_size(value) > 0)
        json_object_set(object, key, value);
}

static serial_change begin_change(task *task, const series *old, const series *new, json_t *spans) {
    serial_change change = {old, new, .earlier = task_keep(task, json_object()),
                            .has_ranges = old->line.range_count > 0, .spans = spans};
    json_object_update(change.earlier, json_object_get(old->own, "earlier"));
    return change;
}

static json_t *as_shown(const json_t *own) {
    if (!own)
        return NULL;

    json_t *shown = timeline_own_fields(own);
    set_unless_empty(shown, "dated", json_object_get(own, "dated"));
    return shown;
}

static json_t *reply_for(task *task, const series *old, const series *new, bool changed) {
    const serial_type *stage = &new->type;
    int day = NO_DAY;
    if (task->args->serial.date &&
        series_read_day(task, old, "effective", task->args->serial.date, &day))
        stage = timeline_on(&new->line, day);

    json_t *reply = json_pack("{ss so so*}", "type", new->named.type.text, "scope",
                              text_json(series_scope_shown(task, new, new->named.scope.text)),
                              "effective", calendar_json(day));
    json_object_update_new(reply, serial_type_to_json(stage));
    json_object_set_new(reply, "changed", json_boolean(changed));
    if (task->outer && old->own)
        json_object_set_new(reply, "before",
                            serial_type_to_json(timeline_on(&old->line, stage->effective)));
    return reply;
}

static json_t *state_for_log(const task *task, const json_t *own) {
    json_t *state = as_shown(own);
    json_object_set_new(state, "scope", text_json(task->args->scope.given));
    return state;
}

static bool check_and_write(task *task, const series *old, const series *new, json_t *own) {
    seeds_lock(task->store, old->named.type, old->named.scope);

    seed_row *rows;
    serial_change change = begin_change(task, old, new, task_keep(task, json_object()));
    change.row_count = series_rows(task, old, &rows);
    change.rows = rows;
    if (!old->own)
        serial_change_inherit(task, &change);
    if (!serial_change_check(task, &change))
        return false;

    if (serial_change_brings_order(&change))
        gate_fill_latest_of(&task->gate, rows, change.row_count, new->type.zone);

    set_unless_empty(own, "earlier", change.earlier);
    series_write_own(task, old, own);
    task_commit(task, old->named.type.text, state_for_log(task, old->own),
                state_for_log(task, own));
    return true;
}

json_t *define_series(task *task, const series *old) {
    if (!old->named.stored)
        return task_refuse(task, PKSEED_NOT_FOUND,
                           "no serial type '%.200s' is defined: define it first, without 'scope'",
                           old->named.type.text);
    if (!old->type.scheme.per_scope)
        return task_refuse(task, PKSEED_CONFLICT,
                           "a scope's own definition needs 'unique' set to scope on '%.200s'",
                           old->named.type.text);

    json_t *own = task_keep(task, old->own ? json_deep_copy(old->own) : json_object());
    json_auto_t *dated = json_object();
    json_object_update(dated, json_object_get(own, "dated"));
    if (!serial_change_merge(task, old, own, dated))
        return NULL;
    set_unless_empty(own, "dated", dated);

    const series *new = series_make(task, old->named, own);
    if (!new)
        return NULL;

    bool changed = old->own ? !json_equal(own, old->own) : json_object_size(own) > 0;
    if (changed && !check_and_write(task, old, new, own))
        return NULL;

    return reply_for(task, old, new, changed);
}

/* A change of a type, on its way through the series that have records. */
typedef struct {
    serial_change *of_type;
    GHashTable *rows; /* arrays of them, by their scope's key */
} spread;

static void free_rows(void *rows) {
    g_array_unref(rows);
}

static GHashTable *group_rows(task *task, const serial_change *change) {
    GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_rows);
    for (const seed_row *row = change->rows; row < change->rows + change->row_count; row++) {
        const char *scope = counter_scope_in(store_kept_key(task->store, row->name));
        if (!g_hash_table_contains(groups, scope))
            g_hash_table_insert(groups, (char *)scope, g_array_new(false, false, sizeof *row));
        g_array_append_vals(g_hash_table_lookup(groups, scope), row, 1);
    }

    return groups;
}

static bool blame_scope(task *task, const series *of_type, const char *scope) {
    fault cause = task->why;
    if (strstr(cause.message, "the scope '"))
        return false;

    return fail(&task->why, PKSEED_CONFLICT,
                "for the scope '%.100s', which has its own definition, %.380s",
                series_scope_shown(task, of_type, scope), cause.message);
}

static bool follow_type(task *task, spread *self, const char *key, json_t *own) {
    const serial_change *of_type = self->of_type;
    name scope = {counter_scope_in(key), counter_scope_in(key)};
    subject was = {of_type->old->named.type, scope, of_type->old->named.stored};
    subject becomes = {was.type, scope, of_type->new->named.stored};

    const series *old = series_make(task, was, own);
    const series *new = old ? series_make(task, becomes, own) : NULL;
    if (!new)
        return false;

    serial_change change = begin_change(task, old, new, of_type->spans);
    const GArray *rows = g_hash_table_lookup(self->rows, scope.key);
    if (rows) {
        change.rows = (void *)rows->data;
        change.row_count = rows->len;
    }

    /* Such a scope has ranges alone, and its history is the type's. */
    if (!old->type.scheme.per_scope) {
        self->of_type->scopes_passed_ranges |= serial_change_passed_ranges(&change);
        return true;
    }

    if (!serial_change_check(task, &change))
        return false;

    g_hash_table_remove(self->rows, scope.key);
    bool has_no_news = json_object_size(change.earlier) == 0 ||
                       json_equal(change.earlier, json_object_get(own, "earlier"));
    if (has_no_news)
        return true;

    json_object_set(own, "earlier", change.earlier);
    definitions_write(task->store, task->gate.state.revision, KIND_SERIES, key, own);
    return true;
}

/* Frees what each has kept, since there may be a great many. */
static bool follow_page(task *task, spread *self, json_t *page, char after[NAME_SIZE]) {
    guint owned = task->owned->len;
    const char *key;
    json_t *own;
    json_object_foreach (page, key, own) {
        text_copy(after, NAME_SIZE, key);
        if (!follow_type(task, self, key, own))
            return blame_scope(task, self->of_type->old, counter_scope_in(key));

        g_ptr_array_set_size(task->owned, (gint)owned);
    }

    store_send(task->store);
    return store_ok(task->store);
}

static void keep_other_rows(task *task, const spread *self) {
    serial_change *change = self->of_type;
    seed_row *kept = store_allocate(task->store, change->row_count * sizeof *kept);
    size_t count = 0;
    for (const seed_row *row = change->rows; row < change->rows + change->row_count; row++) {
        if (g_hash_table_contains(self->rows,
                                  counter_scope_in(store_kept_key(task->store, row->name))))
            kept[count++] = *row;
    }

    change->rows = kept;
    change->row_count = count;
}

bool define_every_series(task *task, serial_change *of_type) {
    const series *old = of_type->old;
    if (!old->type.has_series || PLANTED(type_ignores_its_scopes))
        return true;

    bool stays_scoped =
        numbering_is_scoped(&old->type.scheme) == numbering_is_scoped(&of_type->new->type.scheme);
    if (!stays_scoped || old->type.scheme.per_scope != of_type->new->type.scheme.per_scope)
        return fail(
            &task->why, PKSEED_CONFLICT,
            "series of '%.200s' have definitions or ranges of their own, so 'unique' cannot "
            "change, and scopes cannot come or go",
            old->named.type.text);

    g_autoptr(GHashTable) rows = group_rows(task, of_type);
    spread self = {of_type, rows};
    SCOPED_BUFFER start = {0};
    buffer_printf(&start, "%s##", old->named.type.key);

    char after[NAME_SIZE] = "";
    size_t count = SERIES_A_PAGE;
    while (count == SERIES_A_PAGE) {
        json_auto_t *page =
            definitions_page(task->store, KIND_SERIES, start.data, after, SERIES_A_PAGE);
        count = json_object_size(page);
        if (!follow_page(task, &self, page, after))
            return false;
    }

    keep_other_rows(task, &self);
    return true;
}
