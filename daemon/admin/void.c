/* serial.void. */
#include "daemon/admin/admin.h"

#include "daemon/admin/series.h"
#include "daemon/store/voids.h"

/* A number whose entry was lost in a restore gets one, so that voiding can account for it. */
static void enter_missing(task *task, const series *counted, const format_reading *reading) {
    char space[COUNTER_ID_SIZE];
    SCOPED_BUFFER key = {0};
    ledger_space(KIND_SERIAL, store_kept_key(task->store, task->args->serial.type), space);
    buffer_printf(&key, MISSING_KEY "%s %jd", counted->key, reading->number);

    ledger_entry *entry = &(ledger_entry){.space = space,
                                          .key = key.data,
                                          .terms = "missing",
                                          .counter = counted->key,
                                          .first = reading->number,
                                          .last = reading->number,
                                          .prefix = reading->printed.prefix,
                                          .suffix = reading->printed.suffix,
                                          .width = reading->printed.width,
                                          .issued_ms = task->now_ms,
                                          .day = NO_DAY};
    ledger_record(task->store, task->state.format, &entry, 1);
}

static bool find_number(task *task, const char *text, int64_t start, series *counted,
                        int64_t *number) {
    const char *value = task->args->serial.value;
    format form;
    format_reading reading;
    if (!format_parse(text, &form, &task->why) || !format_read(&form, value, &reading) ||
        !series_find(task, reading.period, reading.scope, counted) || reading.number < start ||
        reading.number > counted->value)
        return false;

    ledger_entry *entry;
    *number = reading.number;
    if (!ledger_read_above(task->store, task->state.format, counted->key, *number - 1, 1, &entry) ||
        entry->first > *number) {
        enter_missing(task, counted, &reading);
        return true;
    }

    char printed[PKSEED_VALUE_SIZE];
    entry_print(entry, *number, printed);
    return !entry_is_earlier(entry) && text_equal(printed, value);
}

json_t *void_number(task *task) {
    const serial_arguments *args = &task->args->serial;
    serial_type type;
    task_begin(task);
    json_auto_t *stored = series_definition(task, &type);
    if (!stored)
        return NULL;

    series counted;
    int64_t number;
    bool found = find_number(task, type.form.text, type.start, &counted, &number);
    const char *text;
    const json_t *digits;
    json_object_foreach (json_object_get(stored, "earlier"), text, digits) {
        found = found || find_number(task, text, type.start, &counted, &number);
    }
    if (!found)
        return task_refuse(task, PKSEED_NOT_FOUND, "'%s' is not in the ledger of this type",
                           args->value);

    const char *reason = voids_reason(task->store, counted.key, number);
    if (reason && !text_equal(reason, args->reason))
        return task_refuse(task, PKSEED_CONFLICT, "'%s' is already void: %.300s", args->value,
                           reason);
    if (!reason) {
        voids_add(task->store, counted.key, number, args->reason, task_who(task), task->now_ms);
        task_commit(task, args->value, json_pack("{ss}", "state", "issued"),
                    json_pack("{ss ss}", "state", "void", "reason", args->reason));
    }
    return json_pack("{ss ss ss}", "value", args->value, "state", "void", "reason", args->reason);
}
