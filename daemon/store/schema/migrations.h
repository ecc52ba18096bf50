/* Creating a store's tables, and bringing them from one format to the next. */
#pragma once

#include "daemon/store/meta.h"

/* Gives an empty database the newest format. One that has a format is left as it is. */
void migrations_open(store *store);

/* Adds what the format after `from` needs, unless it is there. That alone changes nothing for any
 * daemon. False, naming the file to run, if the account may not. */
bool migrations_apply(store *store, int from, fault *why);

/* The SQL that creates a MySQL store. */
void migrations_add_schema(buffer *out);
