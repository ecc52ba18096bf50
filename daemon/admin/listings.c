/* Listings read from the store. */
#include "daemon/admin/admin.h"

#include "daemon/store/changes.h"
#include "daemon/store/daemons.h"
#include "daemon/store/seeds.h"

json_t *list_seeds(task *task) {
    const list_arguments *page = &task->args->list;
    bool by_type = !page->sort || text_equal(page->sort, "type");
    if (!by_type && !text_equal(page->sort, "value") && !text_equal(page->sort, "version"))
        return task_refuse(task, PKSEED_BAD_REQUEST, "'sort' is type, value or version");
    if (page->after && !by_type)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'after' goes with the order of type alone");

    return seeds_list(task->store, page);
}

json_t *list_daemons(task *task) {
    return daemons_list(task->store, &task->args->list, task->owner);
}

json_t *list_log(task *task) {
    return changes_list(task->store, &task->args->list);
}
