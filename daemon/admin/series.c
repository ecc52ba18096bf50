#include "daemon/admin/series.h"

#include "daemon/store/seeds.h"

json_t *series_definition(task *task, serial_type *type) {
    char key[NAME_SIZE];
    const char *name = task->args->serial.type;
    json_auto_t *stored = task_definition(task, KIND_SERIAL, name, key);
    if (!serial_type_from_json(stored, type, &task->why))
        return NULL;

    if (type->mode != MODE_GAPLESS)
        return task_refuse(task, PKSEED_CONFLICT,
                           "'%.200s' is not defined as gapless, so it has no ledger", name);
    return json_incref(stored);
}

bool series_find(task *task, const char *period, const char *scope, series *found) {
    counter_name name = {KIND_SERIAL, task->args->serial.type, .scope = scope, .period = period};
    if (!counter_row(&name, found->row, &task->why))
        return false;

    seed_row *row;
    if (seeds_of_type(task->store, KIND_SERIAL, found->row, SEEDS_OWN, 1, &row))
        text_copy(found->row, NAME_SIZE, row->name);
    found->value = row->value;
    store_key(task->store->facts.ignores_case, found->row, found->key);
    return true;
}

bool entry_is_earlier(const ledger_entry *entry) {
    return text_starts(entry->key, EARLIER_KEY);
}

void entry_print(const ledger_entry *entry, int64_t number, char value[PKSEED_VALUE_SIZE]) {
    shape shape;
    ledger_shape(entry, &shape);
    shape_print(&shape, number, value);
}
