/* Creating a store's tables, and bringing a store of an earlier format to the present one.
 *
 * First the tables change, which also stops every daemon of an earlier release: that is the fence.
 * Then one transaction converts the rows and raises the format. Both can be cut short and repeated.
 */
#pragma once

#include "daemon/store/meta.h"

typedef struct {
    bool may_create;  /* a daemon that has had a store never makes an empty one in its place */
    bool upgrade_now; /* even while an older daemon holds a lease */

    int found;    /* the format that the store had, or 0 if it was new */
    bool waiting; /* for such a daemon; the job has failed, and says for which */
} migration;

void migrations_run(store *store, migration *asked);

/* The SQL that creates a store. */
void migrations_add_schema(buffer *out, const db_driver *driver);
