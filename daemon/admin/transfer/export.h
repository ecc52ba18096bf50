/* The parts of store.export. */
#pragma once

#include "daemon/admin/task.h"

/* A flag in a copy's definition of a type, in place of its scramble key. */
#define SECRET_WITHHELD "secret_withheld"

/* The reply to its first request, once the store's state has been read. */
json_t *export_contents(task *task);

json_t *export_scope_page(task *task, const table *from);
