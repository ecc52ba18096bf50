/* Warning of other types that could print the same values as a new format. */
#pragma once

#include "daemon/admin/task.h"

/* For a `check`. `own` is NULL for a new type. */
void look_alikes_note(const catalog *catalog, task *task, const definition *own);
void look_alikes_warn(task *task);
