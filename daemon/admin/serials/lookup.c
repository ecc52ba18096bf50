/* serial.peek and serial.lookup: what a type will issue next, and what it has. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/serials/series.h"
#include "daemon/generators/serial/serial.h"
#include "daemon/store/records/scopes.h"
#include "daemon/store/records/voids.h"
#include "daemon/store/recovery/rewinds.h"
#include "daemon/store/reserve/plan.h"

bool check_peek(const issuer *issuer, task *task) {
    serial_reading read;
    char row[NAME_SIZE];
    if (!serial_read(issuer, task->args, false, &read, &task->why) ||
        !counter_row(
            &(counter_name){KIND_SERIAL, read.name, .scope = read.scope, .period = read.period},
            row, &task->why))
        return false;

    const counter *held =
        allocator_find(issuer->allocator, KIND_SERIAL, allocator_spelling(issuer->allocator, row));
    bool cached = held && held->range_count > 0 && read.type->mode == MODE_CACHED;
    task->notes = json_pack("{si so*}", "day", read.day.number, "below",
                            cached ? json_integer(held->ranges[0].below) : NULL);
    return true;
}

static const char *spelled_row(task *task, const row_set *set) {
    if (set->stored)
        return set->stored;

    scope_book book = scopes_open(task->store);
    scopes_want(task->store, &book, set->spec.row);
    scopes_ask(task->store, &book);
    const char *row = scopes_respell(task->store, &book, set->spec.row);
    scopes_close(&book);
    return row;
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
    row_set *set = series_counter(task, series, period, args->scope);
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
    if (!numbering_shape(scheme, &series->type.key, &day,
                         args->scope ? counter_scope_in(spelled_row(task, set)) : "", &printed,
                         &task->why))
        return NULL;
    if (format_is_plain(&scheme->form))
        printed.width = args->width == ABSENT ? WIDTH_DEFAULT : (int)args->width;

    shape_print(&printed, rows_base(set) + 1, value);
    return json_pack("{so}", "next", text_json(value));
}

/* A key may be in either space, if `unique` has changed. */
static bool find_key(task *task, const series *series, series_number *found) {
    const serial_arguments *args = &task->args->serial;
    for (int moved = 0; moved <= series->type.keys_moved; moved++) {
        const char *space =
            series_space(task, series, args->scope, series->type.scheme.per_scope != moved);
        const ledger_entry *entry =
            ledger_read_key(task->store, space, args->key);
        if (entry &&
            (!args->scope ||
             key_terms_share_scope(&(key_terms){.scope = store_kept_key(task->store, args->scope)},
                                   entry->terms))) {
            *found = (series_number){
                .reading.number = entry->first, .counter = entry->counter, .entry = entry};
            return true;
        }
    }
    return fail(&task->why, PKSEED_NOT_FOUND, "the key '%.130s' is not in the ledger of this type",
                args->key);
}

json_t *look_up_serial(task *task) {
    const serial_arguments *args = &task->args->serial;
    if (!args->value == !args->key)
        return task_refuse(task, PKSEED_BAD_REQUEST, "give 'value' or 'key', and not both");

    series_number found;
    const series *series = series_load(task, SERIES_DEFINED);
    if (!series || !series_check_scope(task, series, args->scope) ||
        !(args->key ? find_key(task, series, &found)
                    : series_find(task, series, args->value, args->scope, &found)))
        return NULL;
    if (!found.entry)
        return json_pack("{ss ss}", "value", args->value, "state", "missing");

    int64_t number = found.reading.number;
    json_t *reply = entry_to_json(series, found.entry, number);
    json_auto_t *voids = voids_list(task->store, found.counter, number - 1, number);
    json_object_update(reply, json_array_get(voids, 0));
    json_object_del(reply, "number");
    json_object_set_new(reply, "count", json_integer(found.entry->last - found.entry->first + 1));
    return reply;
}
