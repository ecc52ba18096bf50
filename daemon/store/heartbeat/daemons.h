/* pk_daemon, and the heartbeat: a daemon's regular visit, in which it opens the store, follows its
 * changes, and keeps its node. */
#pragma once

#include "daemon/store/definitions.h"
#include "daemon/store/schema/migrations.h"

#include "common/protocol/arguments.h"

enum { NO_NODE = -1 };

typedef struct {
    job job;
    bool opened;  /* the store, in this run */
    bool joined;  /* likewise, the list of daemons */
    bool failing; /* the last one did, perhaps since an earlier format has been restored */
    bool renew;
    bool leaving;
    migration migration;
    bool wary;   /* it has seen a restore */
    int64_t run; /* tells this process from another with a copy of its state dir */
    const char *host;
    int node_first;
    int node_last;
    bool node_given;
    int64_t lease_ms;
    int64_t revision;
    int64_t checked;
    int node; /* in, the one held; out, the one to use */

    bool renewed;
    bool restored; /* the store has lost a heartbeat that it accepted */
    char owner[OWNER_SIZE];
    fault no_node;
    table_facts facts;
    change_list change_list;
    int64_t store_ms;
    int64_t nodes_leased;
} heartbeat;

void heartbeat_run(job *job, store *store);

/* Other daemons that have not checked their counters since this revision asked them to. */
int64_t daemons_count_unchecked(store *store, const char *owner, int64_t revision,
                                bool running_only);

json_t *daemons_list(store *store, const list_arguments *page, const char *owner);
