/* The parts of store.export. */
#pragma once

#include "daemon/admin/task.h"

/* The reply to its first request, once the store's state has been read. */
json_t *export_contents(task *task);

json_t *export_scope_page(task *task, const table *from);
