/* store.export: everything stored, a page of one table at a time. */
#include "daemon/admin/admin.h"

#include "daemon/admin/transfer/export.h"
#include "daemon/store/records/tables.h"
#include "daemon/store/recovery/freeze.h"

json_t *export_contents(task *task) {
    if (task->gate.state.rewound > 0)
        return task_refuse(task, PKSEED_STORE_REWOUND,
                           "counters are rewound: run 'pkseed recover' first");
    if (task->gate.state.importing)
        return task_refuse(task, PKSEED_CONFLICT, IMPORT_UNFINISHED);

    const char *collation = task->store->facts.collation;
    if (text_equal(collation, EMBEDDED_COLLATION))
        collation = NULL;

    json_t *names = json_array();
    for (const table *each = tables; each->name; each++)
        json_array_append_new(names, json_string(each->name));

    json_t *contents =
        json_pack("{si so ss*}", "format", STORE_FORMAT, "tables", names, "collation", collation);
    if (task->gate.state.margin > 0)
        json_object_set_new(contents, "margin", json_integer(task->gate.state.margin));
    return contents;
}

json_t *export_page(task *task) {
    const transfer_arguments *args = &task->args->transfer;
    meta_read_state(task->store, &task->gate.state);
    if (!freeze_allows(&task->gate.state, &task->why))
        return NULL;
    if (!args->table)
        return export_contents(task);

    const table *from = tables_find(args->table);
    if (!from)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'table' is not one that is exported");

    if (task->args->scope.given)
        return export_scope_page(task, from);

    return tables_export(task->store, from, args->after);
}
