/* The engine's side of the heartbeat: the store's health, this daemon's node, and changes made
 * through other daemons. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/generators/generator.h"
#include "daemon/store/heartbeat/daemons.h"

typedef struct {
    const engine_options *options;
    issuer *issuer;
    catalog *catalog;
    waiting_room *room;

    bool opened;
    bool joined;
    bool beating;
    bool stopping;
    bool failing;         /* the last heartbeat did not get through */
    bool refused;         /* and an operator must act */
    bool upgrade_waiting; /* or it did not because an older daemon holds a lease */
    bool upgrade_now;     /* so it does not wait for one */
    int found_format;     /* of the store, before any migration; 0 until that is known */
    char error[DB_ERROR_SIZE];
    fault fatal; /* why the daemon must exit, if it must */
    int64_t beat_due_ms;
    int64_t beat_began_ms;
    int64_t renewed_ms;
    int64_t reached_ms;

    store_state state; /* as it was last seen; the catalog's is as it was last sound */
    bool has_listened; /* for word of a restore from the other daemons, before it opened */
    char silent[SILENT_SIZE];
    replication_facts replication;
    int switches; /* of server, each within a minute of the last */
    int64_t switched_ms;

    job *check; /* under way */
    bool check_wanted;
    int64_t checked; /* its last round */
    int64_t rewound;
    bool met_rewind; /* a batch has, perhaps too late for the heartbeat that is under way */
    int64_t created;
    int64_t nodes_leased;

    char owner[OWNER_SIZE];
    table_facts facts;
} membership;

void membership_init(membership *member, const engine_options *options, issuer *issuer,
                     catalog *catalog, waiting_room *room);
void membership_advance(membership *member);
void membership_stop(membership *member);
void membership_leave(membership *member);

/* Brings the catalog up to what a job has seen, if it saw anything. */
void membership_learn(membership *member, const change_list *change_list);

/* Raises the alert at once. The next heartbeat brings the true count. */
void membership_note_rewind(membership *member);

/* Why the store cannot be used just now, or NULL. */
const char *membership_problem(const membership *member);

/* Whether the daemons are on several servers that all take writes, and keep changing the record. */
bool membership_has_rival_servers(const membership *member);

/* Whether a failover's freeze waits for no daemon any more. */
bool membership_may_end_failover(const membership *member);
