/* A daemon's regular visit to the store: it opens it, follows changes, and keeps its node. */
#pragma once

#include "daemon/store/change.h"

enum { NO_NODE = -1 };

typedef struct {
    job work;
    bool opened, joined; /* in this run */
    bool renew, leaving;
    int64_t run; /* tells this process from another with a copy of its state dir */
    const char *host;
    int node_first, node_last;
    bool node_given;
    int64_t lease_ms, revision, swept;
    int node; /* in, the one held; out, the one to use */

    bool renewed;
    bool restored; /* the store has lost a heartbeat that it accepted */
    char owner[OWNER_SIZE];
    fault no_node;
    table_facts facts;
    feed changes;
    int64_t rewound; /* counters in pk_rewound */
    int64_t store_ms;
} heartbeat;

void heartbeat_run(job *work, store *on);

/* Checks every counter that this daemon remembers against the store, flagging the rewound.
 * Returns how many are flagged in all. */
int64_t sweep_counters(store *on, int64_t revision);
