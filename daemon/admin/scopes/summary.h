/* What `scopes` and scope.show say of a scope. */
#pragma once

#include "daemon/admin/scopes/holdings.h"

/* {scope, state, types, last_used, alert} */
json_t *summary_of_scope(task *task, const holdings *all);

/* The name of its worst alert, or NULL. */
const char *summary_alert(task *task, const holding *held);
