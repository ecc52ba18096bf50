/* serial.peek and serial.lookup: what a type will issue next, and what it has. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/serials/series.h"
#include "daemon/generators/serial/serial.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/voids.h"
#include "daemon/store/recovery/rewinds.h"
#include "daemon/store/reserve/plan.h"

bool check_peek(const issuer *issuer, task *task) {
    serial_reading read;
    if (!serial_read(issuer, task->request, false, &read, &task->why))
        return false;

    char row[NAME_SIZE];
    counter_name parts = {KIND_SERIAL, read.name.text, read.scope.text, .period = read.period};
    if (!counter_row(&parts, row, &task->why))
        return false;

    task->notes = json_pack("{si}", "day", read.day.number);
    const counter *held = allocator_find(issuer->allocator, KIND_SERIAL, row);
    if (held && held->range_count > 0 && read.type->mode == MODE_CACHED)
        json_object_set_new(task->notes, "below", json_integer(held->ranges[0].below));
    return true;
}

static const char *printed_scope(task *task, const series *series) {
    name scope = series->named.scope;
    if (!scope.text)
        return "";

    char key[NAME_SIZE];
    closings_key(series->named.type, scope, key);
    const json_t *kept = task_hold(task, definitions_read(task->store, KIND_PRINTED, key));
    return get_text(kept, "scope", series_scope_shown(task, series, scope.text));
}

json_t *peek_serial(task *task) {
    const serial_arguments *args = &task->args->serial;
    const series *series = series_load(task, SERIES_ANY);
    if (!series)
        return NULL;

    const numbering *scheme = &series->type.scheme;
    char period[PERIOD_SIZE], value[PKSEED_VALUE_SIZE];
    day_facts day =
        calendar_facts((int)MAX(get_number(task->notes, "day", 0), 0), scheme->fiscal_start);
    numbering_period(scheme, &day, period);
    row_set *set = series_counter(task, series, period, series->named.scope);
    if (!set)
        return NULL;

    rows_read(task->store, &set, 1, ROWS_PEEK);
    if (rewinds_is_rewound(set))
        return task_refuse(task, PKSEED_STORE_REWOUND,
                           "'%.200s' is below what was reserved. Run 'pkseed recover'",
                           set->spec.row);

    set->value = get_number(task->notes, "below", set->value);
    if (rows_base(set) >= set->ceiling) {
        plan_explain_exhausted(set, rows_base(set), 1, &task->why);
        return NULL;
    }

    shape printed;
    if (!numbering_shape(scheme, &series->type.key, &day, printed_scope(task, series), &printed,
                         &task->why))
        return NULL;
    if (format_is_plain(&scheme->form))
        printed.width = args->width == ABSENT ? WIDTH_DEFAULT : (int)args->width;

    shape_print(&printed, rows_base(set) + 1, value);
    return json_pack("{so}", "next", text_json(value));
}

/* A key may be in either space, if `unique` has changed. */
static bool find_key(task *task, const series *series, series_number *found) {
    const char *key = task->args->serial.key;
    name scope = series->named.scope;

    for (int moved = 0; moved <= series->type.keys_moved; moved++) {
        const char *space =
            series_space(task, series, scope, series->type.scheme.per_scope != moved);
        const ledger_entry *entry = ledger_read_key(task->store, space, key);
        if (!entry)
            continue;

        key_terms asked = {.scope = scope.key};
        if (scope.key && !key_terms_share_scope(&asked, entry->terms, entry->counter))
            continue;

        *found = (series_number){
            .read.reading.number = entry->first, .counter = entry->counter, .entry = entry};
        return true;
    }
    return fail(&task->why, PKSEED_NOT_FOUND, "the key '%.130s' is not in the ledger of this type",
                key);
}

json_t *look_up_serial(task *task) {
    const serial_arguments *args = &task->args->serial;
    if (!args->value == !args->key)
        return task_refuse(task, PKSEED_BAD_REQUEST, "give 'value' or 'key', and not both");

    series_number found;
    const series *series = series_load(task, SERIES_DEFINED);
    if (!series || !series_check_scope(task, series) ||
        !(args->key ? find_key(task, series, &found)
                    : series_find(task, series, args->value, &found)))
        return NULL;
    if (!found.entry)
        return json_pack("{ss ss}", "value", args->value, "state", "missing");

    int64_t number = found.read.reading.number;
    json_t *reply = entry_to_json(series, found.entry, number);
    json_auto_t *voids = voids_list(task->store, found.counter, number - 1, number);
    json_object_update(reply, json_array_get(voids, 0));
    json_object_del(reply, "number");
    json_object_set_new(reply, "count", json_integer(found.entry->last - found.entry->first + 1));
    return reply;
}
