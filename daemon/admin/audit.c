/* serial.audit: accounting for every number of a gapless period. */
#include "daemon/admin/admin.h"

#include "daemon/admin/series.h"
#include "daemon/generators/serial/serial.h"
#include "daemon/store/voids.h"

/* Turns `date`, or today, into the period. */
bool check_audit(const issuer *issuer, task *task) {
    const serial_arguments *args = &task->args->serial;
    if (args->period) {
        text_copy(task->period, sizeof task->period, args->period);
        return !args->date ||
               fail(&task->why, PKSEED_BAD_REQUEST, "give 'date' or 'period', not both");
    }

    definition *known = catalog_find(issuer->catalog, KIND_SERIAL, args->type);
    if (!known)
        return true;
    if (format_is_scoped(&known->as.serial.form) && !args->scope)
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "'scope' is missing, and the type's format has {scope}");

    date day;
    if (!serial_day(issuer, known, args->date, &day, &task->why))
        return false;
    format_period(&known->as.serial.form, day, task->period);
    return true;
}

static json_t *summarise(task *task, const series *counted, int64_t start) {
    ledger_sums sums = ledger_add_up(task->store, counted->key, start, counted->value);
    int64_t voided = voids_count(task->store, counted->key, counted->value);
    int64_t missing = MAX(counted->value - (start - 1), 0) - sums.recorded - sums.earlier;

    return json_pack("{sb sI sI sI sI sI so*}", "whole", missing + sums.doubled == 0, "issued",
                     (json_int_t)(sums.recorded - voided), "void", (json_int_t)voided, "earlier",
                     (json_int_t)sums.earlier, "missing", (json_int_t)missing, "doubled",
                     (json_int_t)sums.doubled, "first_doubled",
                     sums.doubled ? json_integer(sums.first_doubled) : NULL);
}

static void describe_number(json_t *row, const ledger_entry *entry, int64_t number) {
    char value[PKSEED_VALUE_SIZE], when[TIME_SIZE];
    entry_print(entry, number, value);
    text_time(when, entry->issued_ms);

    if (!text_equal(get_text(row, "state", ""), "missing"))
        json_object_update_new(
            row, json_pack("{ss so}", "state", "doubled", "other_key", text_json(entry->key)));
    else if (entry_is_earlier(entry))
        json_object_set_new(row, "state", json_string("earlier"));
    else if (text_starts(entry->key, MISSING_KEY))
        json_object_set_new(row, "value", text_json(value));
    else
        json_object_update_new(row, json_pack("{so ss so ss}", "value", text_json(value), "state",
                                              "issued", "key", text_json(entry->key), "issued_at",
                                              when));
}

static json_t *list_numbers(task *task, const series *counted, int64_t after, int64_t last) {
    json_t *rows = json_array();
    for (int64_t number = after + 1; number <= last; number++)
        json_array_append_new(
            rows, json_pack("{sI ss}", "number", (json_int_t)number, "state", "missing"));

    /* With room for entries that share numbers, which a whole ledger has none of. */
    ledger_entry *entries;
    size_t count = ledger_read_above(task->store, task->known.format, counted->key, after,
                                     3 * MAX(last - after, 0), &entries);
    for (const ledger_entry *entry = entries; entry < entries + count; entry++)
        for (int64_t number = MAX(entry->first, after + 1); number <= MIN(entry->last, last);
             number++)
            describe_number(json_array_get(rows, (size_t)(number - after - 1)), entry, number);

    json_auto_t *voids = voids_list(task->store, counted->key, after, last);
    json_t *voided;
    size_t index;
    json_array_foreach (voids, index, voided) {
        json_object_update(
            json_array_get(rows, (size_t)(get_number(voided, "number", 0) - after - 1)), voided);
    }
    return rows;
}

json_t *audit_series(task *task) {
    const serial_arguments *args = &task->args->serial;
    serial_type type;
    series counted;
    json_auto_t *stored = series_definition(task, &type);
    if (!stored || !series_find(task, task->period, args->scope, &counted))
        return NULL;
    if (counted.value == 0)
        return task_refuse(task, PKSEED_NOT_FOUND, "nothing has been issued from '%.200s'",
                           counted.row);

    int64_t after = MAX(args->after, type.start - 1);
    int64_t last = after + MIN(args->limit, counted.value - after);
    json_t *reply =
        json_pack("{so ss sI sI}", "counter", text_json(counted.row), "period", task->period,
                  "first", (json_int_t)type.start, "last", (json_int_t)counted.value);
    if (args->after == ABSENT)
        json_object_update_new(reply, summarise(task, &counted, type.start));
    json_object_set_new(reply, "rows", list_numbers(task, &counted, after, last));
    json_object_set_new(reply, "more", json_boolean(last < counted.value));
    return reply;
}
