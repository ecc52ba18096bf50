/* Listings read from the store. */
#include "daemon/admin/admin.h"

#include "daemon/store/changes.h"
#include "daemon/store/heartbeat/daemons.h"
#include "daemon/store/records/seeds.h"

/* Notes the groups of rows that the listing leaves out. */
bool check_seeds(const issuer *issuer, task *task) {
    task->notes = json_object();
    if (task->args->list.all)
        return true;

    const char *key;
    json_t *groups;
    json_object_foreach (issuer->catalog->retired, key, groups) {
        json_object_update(task->notes, groups);
    }

    return true;
}

json_t *list_seeds(task *task) {
    const list_arguments *page = &task->args->list;
    bool by_type = !page->sort || text_equal(page->sort, "type");
    if (!by_type && !text_equal(page->sort, "value") && !text_equal(page->sort, "version"))
        return task_refuse(task, PKSEED_BAD_REQUEST, "'sort' is type, value or version");
    if (page->after && !by_type)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'after' goes with the order of type alone");

    return seeds_list(task->store, page, task->notes);
}

json_t *list_daemons(task *task) {
    return daemons_list(task->store, &task->args->list, task->owner);
}

json_t *list_log(task *task) {
    return changes_list(task->store, &task->args->list);
}
