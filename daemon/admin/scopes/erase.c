#include "daemon/admin/admin.h"

json_t *erase_scope(task *task) {
    return task_refuse(task, PKSEED_NOT_FOUND, "this daemon does not have that operation");
}
