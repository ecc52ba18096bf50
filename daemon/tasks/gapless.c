/* Voiding a gapless number, and accounting for every number of a period. */
#include "daemon/generators/serial.h"
#include "daemon/store/ledger.h"
#include "daemon/tasks/tasks.h"

#include <stdio.h>
#include <string.h>

static json_t *gapless_definition(task *t, serial_type *type) {
    char key[NAME_SIZE];
    const char *name = get_text(t->args, "type", "");
    json_auto_t *stored = task_definition(t, KIND_SERIAL, name, key);
    if (!serial_type_from_json(stored, type, &t->why))
        return NULL;
    if (type->mode != MODE_GAPLESS)
        return task_refuse(t, PKSEED_CONFLICT,
                           "'%.200s' is not defined as gapless, so it has no ledger", name);
    return json_incref(stored);
}

typedef struct {
    char row[NAME_SIZE], key[NAME_SIZE];
    int64_t value;
} series;

static bool find_series(task *t, const char *period, const char *scope, series *found) {
    if (!format_row(get_text(t->args, "type", ""), period, scope, found->row, &t->why))
        return false;
    const db_rows *row =
        db_query(t->sql, "SELECT type, value FROM pk_seed WHERE type = %s", found->row);
    if (row->count)
        text_copy(found->row, NAME_SIZE, db_text(row, 0, 0));
    found->value = db_number(row, 0, 1);
    store_key(t->on->facts.ignores_case, found->row, found->key);
    return true;
}

/* first, last, prefix, suffix, width, key, time. Entries never overlap. */
static const db_rows *entries_above(task *t, const series *counted, int64_t after, int64_t most) {
    return db_query(
        t->sql,
        "SELECT first_number, last_number, prefix, suffix, width, request_key, issued_ms"
        " FROM pk_ledger WHERE counter = %s AND last_number > %jd"
        " AND expires_ms IS NULL ORDER BY last_number LIMIT %jd",
        counted->key, after, most);
}

static bool is_earlier(const db_rows *entries, size_t i) {
    return text_starts(db_text(entries, i, 5), EARLIER_KEY);
}

static void print_entry(const db_rows *entries, size_t i, int64_t number, char *value) {
    shape form = {.width = (int)MIN(db_number(entries, i, 4), WIDTH_MAX)};
    text_copy(form.prefix, sizeof form.prefix, db_text(entries, i, 2));
    text_copy(form.suffix, sizeof form.suffix, db_text(entries, i, 3));
    shape_print(&form, number, value);
}

/* A number whose entry was lost in a restore gets one, so that voiding can account for it. */
static void enter_missing(task *t, const series *counted, const format_reading *reading) {
    char type_key[NAME_SIZE], space[COUNTER_ID_SIZE];
    SCOPED_BUFFER key = {0};
    store_key(t->on->facts.ignores_case, get_text(t->args, "type", ""), type_key);
    ledger_space(KIND_SERIAL, type_key, space);
    buffer_printf(&key, MISSING_KEY "%s %jd", counted->key, reading->number);
    db_change(t->sql,
              "INSERT INTO pk_ledger (" LEDGER_COLUMNS
              ") VALUES (%s, %s, 'missing', %s, %jd, %jd, %s, %s, %jd, %jd, NULL)",
              space, key.data, counted->key, reading->number, reading->number,
              reading->printed.prefix, reading->printed.suffix, (int64_t)reading->printed.width,
              t->now_ms);
}

static bool find_number(task *t, const char *text, int64_t start, series *counted,
                        int64_t *number) {
    const char *value = get_text(t->args, "value", "");
    char printed[PKSEED_VALUE_SIZE];
    format form;
    format_reading reading;
    if (!format_parse(text, &form, &t->why) || !format_read(&form, value, &reading) ||
        !find_series(t, reading.period, reading.scope, counted) || reading.number < start ||
        reading.number > counted->value)
        return false;
    *number = reading.number;
    const db_rows *entry = entries_above(t, counted, *number - 1, 1);
    if (entry->count == 0 || db_number(entry, 0, 0) > *number) {
        enter_missing(t, counted, &reading);
        return true;
    }
    print_entry(entry, 0, *number, printed);
    return !is_earlier(entry, 0) && text_equal(printed, value);
}

json_t *task_void(task *t) {
    const char *value = get_text(t->args, "value", ""), *reason = get_text(t->args, "reason", "");
    serial_type type;
    series counted;
    int64_t number;
    task_begin(t);
    json_auto_t *stored = gapless_definition(t, &type);
    if (!stored)
        return NULL;
    bool found = find_number(t, type.form.text, type.start, &counted, &number);
    const char *text;
    const json_t *digits;
    json_object_foreach (json_object_get(stored, "earlier"), text, digits) {
        found = found || find_number(t, text, type.start, &counted, &number);
    }
    if (!found)
        return task_refuse(t, PKSEED_NOT_FOUND, "'%s' is not in the ledger of this type", value);
    const db_rows *done =
        db_query(t->sql, "SELECT reason FROM pk_void WHERE counter = %s AND number = %jd",
                 counted.key, number);
    if (done->count && !text_equal(db_text(done, 0, 0), reason))
        return task_refuse(t, PKSEED_CONFLICT, "'%s' is already void: %.300s", value,
                           db_text(done, 0, 0));
    if (!done->count) {
        db_change(t->sql,
                  "INSERT INTO pk_void (counter, number, reason, who, voided_ms)"
                  " VALUES (%s, %jd, %s, %s, %jd)",
                  counted.key, number, reason, t->who, t->now_ms);
        task_commit(t, value, json_pack("{ss}", "state", "issued"),
                    json_pack("{ss ss}", "state", "void", "reason", reason));
    }
    return json_pack("{ss ss ss}", "value", value, "state", "void", "reason", reason);
}

/* Turns `date`, or today, into `period`. */
bool check_audit(engine *core, json_t *args, fault *why) {
    definition *known = catalog_find(&core->known, KIND_SERIAL, get_text(args, "type", ""));
    char period[PERIOD_SIZE];
    date day;
    if (json_object_get(args, "period"))
        return !json_object_get(args, "date") ||
               fail(why, PKSEED_BAD_REQUEST, "give 'date' or 'period', not both");
    if (!known)
        return true;
    if (format_is_scoped(&known->serial.form) && !json_object_get(args, "scope"))
        return fail(why, PKSEED_BAD_REQUEST,
                    "'scope' is missing, and the type's format has {scope}");
    if (!serial_day(core, known, args, &day, why))
        return false;
    format_period(&known->serial.form, day, period);
    json_object_set_new(args, "period", json_string(period));
    return true;
}

static json_t *summarise(task *t, const series *counted, int64_t start) {
    const db_rows *sums =
        db_query(t->sql,
                 "SELECT SUM(CASE WHEN arguments <> '' THEN last_number - first_number + 1 END),"
                 " SUM(CASE WHEN arguments = '' THEN last_number - %jd + 1 END) FROM pk_ledger"
                 " WHERE counter = %s AND last_number BETWEEN %jd AND %jd AND expires_ms IS NULL",
                 start, counted->key, start, counted->value);
    int64_t voided =
        db_value(t->sql, "SELECT COUNT(*) FROM pk_void WHERE counter = %s AND number <= %jd",
                 counted->key, counted->value);
    int64_t recorded = db_number(sums, 0, 0), earlier = db_number(sums, 0, 1);
    int64_t missing = MAX(counted->value - (start - 1), 0) - recorded - earlier;
    return json_pack("{sb sI sI sI sI}", "whole", missing == 0, "issued",
                     (json_int_t)(recorded - voided), "void", (json_int_t)voided, "earlier",
                     (json_int_t)earlier, "missing", (json_int_t)missing);
}

static void describe_number(json_t *row, const db_rows *entries, size_t i, int64_t number) {
    char value[PKSEED_VALUE_SIZE], when[TIME_SIZE];
    if (i == entries->count || db_number(entries, i, 0) > number) {
        json_object_set_new(row, "state", json_string("missing"));
    } else if (is_earlier(entries, i)) {
        json_object_set_new(row, "state", json_string("earlier"));
    } else if (text_starts(db_text(entries, i, 5), MISSING_KEY)) {
        print_entry(entries, i, number, value);
        json_object_set_new(row, "value", text_json(value));
    } else {
        print_entry(entries, i, number, value);
        text_time(when, db_number(entries, i, 6));
        json_object_update_new(row, json_pack("{so ss so ss}", "value", text_json(value), "state",
                                              "issued", "key", text_json(db_text(entries, i, 5)),
                                              "issued_at", when));
    }
}

static json_t *list_numbers(task *t, const series *counted, int64_t after, int64_t last) {
    static const char *const names[] = {"number", "state", "reason", "voided_by", "voided_at"};
    const db_rows *entries = entries_above(t, counted, after, MAX(last - after, 0));
    const db_rows *voids = db_query(t->sql,
                                    "SELECT number, 'void', reason, who, voided_ms FROM pk_void"
                                    " WHERE counter = %s AND number > %jd AND number <= %jd",
                                    counted->key, after, last);
    json_t *rows = json_array();
    size_t entry = 0;
    for (int64_t number = after + 1; number <= last; number++) {
        json_t *row = json_pack("{sI}", "number", (json_int_t)number);
        while (entry < entries->count && db_number(entries, entry, 1) < number)
            entry++;
        describe_number(row, entries, entry, number);
        json_array_append_new(rows, row);
    }
    for (size_t i = 0; i < voids->count; i++)
        json_object_update_new(json_array_get(rows, (size_t)(db_number(voids, i, 0) - after - 1)),
                               task_row_json(voids, i, "issst", names));
    return rows;
}

json_t *task_audit(task *t) {
    serial_type type;
    series counted;
    json_auto_t *stored = gapless_definition(t, &type);
    if (!stored ||
        !find_series(t, get_text(t->args, "period", ""), get_text(t->args, "scope", ""), &counted))
        return NULL;
    if (counted.value == 0)
        return task_refuse(t, PKSEED_NOT_FOUND, "nothing has been issued from '%.200s'",
                           counted.row);
    int64_t after = MAX(get_number(t->args, "after", 0), type.start - 1);
    int64_t last = after + MIN(get_number(t->args, "limit", PAGE_DEFAULT), counted.value - after);
    json_t *reply = json_pack("{so ss sI sI}", "counter", text_json(counted.row), "period",
                              get_text(t->args, "period", ""), "first", (json_int_t)type.start,
                              "last", (json_int_t)counted.value);
    if (!json_object_get(t->args, "after"))
        json_object_update_new(reply, summarise(t, &counted, type.start));
    json_object_set_new(reply, "rows", list_numbers(t, &counted, after, last));
    json_object_set_new(reply, "more", json_boolean(last < counted.value));
    return reply;
}
