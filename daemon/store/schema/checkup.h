/* What `doctor` asks the server. */
#pragma once

#include "daemon/store/meta.h"

/* Each returns what is wrong, or NULL, and leaves the job unfailed by it. */
const char *checkup_connection(store *store, store_state *state);
const char *checkup_privileges(store *store);

int64_t checkup_highest_value(store *store);

replication_kind checkup_replication(store *store);
