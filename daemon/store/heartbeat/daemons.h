/* pk_daemon, and the heartbeat: a daemon's regular visit, in which it opens the store, follows its
 * changes, and keeps its node. */
#pragma once

#include "daemon/store/definitions.h"
#include "daemon/store/schema/migrations.h"

#include "common/protocol/arguments.h"

enum { NO_NODE = -1, SILENT_SIZE = 300 };

typedef struct {
    job job;
    bool opened;  /* the store, in this run */
    bool joined;  /* likewise, the list of daemons */
    bool failing; /* the last one did, perhaps since an earlier format has been restored */
    bool renew;
    bool leaving;
    migration migration;
    bool sole_writer;          /* of an adopted pk_seed */
    bool synchronous_failover; /* as the operator vouches */
    int64_t run;               /* tells this process from another with a copy of its state dir */
    const char *host;
    int node_first;
    int node_last;
    bool node_given;
    int64_t lease_ms;
    store_state known;
    int64_t checked; /* the last round in which it compared its counters */
    int node;        /* in, the one held; out, the one to use */

    bool renewed;
    bool is_steady;           /* it was renewed, and so it was a moment before */
    bool others_run;          /* as far as the store knew when this daemon joined it */
    bool is_late;             /* it has lost a heartbeat, in a loss that is over and done with */
    freeze_kind met;          /* what it has made of a store that was not as it left it */
    bool switched;            /* the store was last on another server */
    char silent[SILENT_SIZE]; /* the daemons that a freeze waits for in vain */
    replication_facts replication;
    char owner[OWNER_SIZE];
    fault no_node;
    table_facts facts;
    change_list change_list;
    int64_t store_ms;
    int64_t nodes_leased;
} heartbeat;

void heartbeat_run(job *job, store *store);

/* Those that have not compared their counters with the store in this round, or a later one. */
int64_t daemons_count_unchecked(store *store, int64_t round, bool running_only);

/* The {id, node, host} of those that hold a lease, and may still serve by an earlier revision. */
json_t *daemons_behind(store *store, int64_t revision, const char *except);

json_t *daemons_list(store *store, const list_arguments *page, const char *owner);
