/* serial.define. A definition keeps every format that its type has issued under, and a new one
 * must be unable to print what any of them could. */
#include "daemon/generators/serial.h"
#include "daemon/store/ledger.h"
#include "daemon/tasks/tasks.h"

#include <stdio.h>
#include <string.h>

enum { EARLIER_MAX = 32 };

bool check_serial_definition(engine *core, json_t *args, fault *why) {
    const char *zone = get_text(args, "zone", plain_serial.zone);
    date day;
    if (!core->hooks.local_day(zone, core->wall_ms, &day))
        return fail(why, PKSEED_BAD_REQUEST,
                    "'zone' must be an IANA name such as Asia/Shanghai; '%s' is unknown", zone);
    return serial_name_is_free(core, get_text(args, "type", ""), why);
}

typedef struct {
    char name[NAME_SIZE], key[NAME_SIZE];
    buffer rows; /* the SQL condition for all of its rows */
    serial_type old, new;
    json_t *earlier; /* format -> the digits that a plain number reached */
    int64_t plain_value;
    bool has_split_rows;
} redefinition;

static bool read_rows(task *t, redefinition *change) {
    SCOPED_BUFFER split = {0};
    db_add_like(t->sql, &split, "type", "", change->name, "#%");
    bool any = db_value(t->sql, "SELECT 1 FROM pk_seed WHERE %-s LIMIT 1", split.data);
    change->has_split_rows = any && change->old.owns_split_rows;
    if (format_is_split(&change->new.form) && strchr(change->name, '#'))
        return fail(&t->why, PKSEED_BAD_REQUEST, "a type with periods or scopes cannot have '#'");
    if (format_is_split(&change->new.form) && any && !change->has_split_rows)
        return fail(&t->why, PKSEED_CONFLICT,
                    "other types are named '%.200s#...', where its periods and scopes would go",
                    change->name);
    db_add(t->sql, &change->rows, "type = %s OR %-s", change->name,
           change->has_split_rows ? split.data : "0 = 1");
    if (change->old.mode != change->new.mode ||
        !text_equal(change->old.form.text, change->new.form.text))
        task_touch_rows(t, change->rows.data);
    change->plain_value =
        db_value(t->sql, "SELECT value FROM pk_seed WHERE type = %s", change->name);
    return true;
}

static bool check_format(task *t, redefinition *change) {
    const format *old = &change->old.form, *new = &change->new.form;
    if (text_equal(old->text, new->text))
        return true;
    if (format_is_split(old) ? change->has_split_rows : change->plain_value > 0)
        json_object_set_new(change->earlier, old->text,
                            json_integer(snprintf(NULL, 0, "%jd", change->plain_value)));
    if (json_object_size(change->earlier) > EARLIER_MAX)
        return fail(&t->why, PKSEED_BAD_REQUEST, "a type may use at most %d formats", EARLIER_MAX);
    const char *text;
    const json_t *digits;
    json_object_foreach (change->earlier, text, digits) {
        format earlier;
        if (!format_parse(text, &earlier, &t->why))
            return false;
        if (format_overlaps(&earlier, (int)json_integer_value(digits), new))
            return fail(
                &t->why, PKSEED_CONFLICT,
                "this format could print a number already issued for '%.200s' %s%s: make it "
                "differ in a literal or in length",
                change->name, *text ? "under " : "as a plain number", text);
    }
    return true;
}

/* The audit can then tell numbers from before the ledger from holes in it. */
static void cover_earlier_numbers(task *t, const redefinition *change) {
    char space[COUNTER_ID_SIZE], entry[NAME_SIZE + 1] = EARLIER_KEY;
    const db_rows *rows = db_query(
        t->sql, "SELECT type, value FROM pk_seed WHERE (%-s) AND value > 0", change->rows.data);
    ledger_space(KIND_SERIAL, change->key, space);
    for (size_t i = 0; i < rows->count; i++) {
        store_key(t->on->facts.ignores_case, db_text(rows, i, 0), entry + 1);
        db_change(t->sql,
                  "REPLACE INTO pk_ledger (" LEDGER_COLUMNS ")"
                  " VALUES (%s, %s, '', %s, 1, %jd, '', '', 1, %jd, NULL)",
                  space, entry, entry + 1, db_number(rows, i, 1), t->now_ms);
    }
}

static bool check_mode(task *t, const redefinition *change) {
    bool used = change->has_split_rows || change->plain_value > 0;
    if (change->old.mode == MODE_GAPLESS)
        return !used ||
               (change->new.mode == MODE_GAPLESS && change->new.start == change->old.start) ||
               fail(&t->why, PKSEED_CONFLICT,
                    "'%.200s' is a gapless series in use: its mode and start cannot change",
                    change->name);
    if (change->new.mode == MODE_GAPLESS)
        cover_earlier_numbers(t, change);
    return true;
}

static json_t *redefine(task *t, redefinition *change) {
    const char *asked = get_text(t->args, "type", "");
    task_begin(t);
    const db_rows *row = db_query(t->sql, "SELECT type FROM pk_seed WHERE type = %s", asked);
    text_copy(change->name, NAME_SIZE, row->count ? db_text(row, 0, 0) : asked);
    json_auto_t *stored = task_definition(t, KIND_SERIAL, change->name, change->key);
    json_auto_t *merged = json_object(), *given = json_deep_copy(t->args);
    json_object_update(merged, stored);
    json_object_update(merged, given);
    json_object_update(change->earlier, json_object_get(stored, "earlier"));
    if (!serial_type_from_json(stored, &change->old, &t->why) ||
        !serial_type_from_json(merged, &change->new, &t->why) || !read_rows(t, change) ||
        !check_format(t, change) || !check_mode(t, change))
        return NULL;
    json_t *body = serial_type_to_json(&change->new);
    if (json_object_size(change->earlier) > 0)
        json_object_set(body, "earlier", change->earlier);
    return task_store_definition(t, KIND_SERIAL, change->key, stored, body);
}

json_t *task_define_serial(task *t) {
    redefinition change = {.earlier = json_object()};
    json_t *reply = redefine(t, &change);
    buffer_free(&change.rows);
    json_decref(change.earlier);
    return reply;
}
