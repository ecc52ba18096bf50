#include "daemon/store/heartbeat.h"

#include "common/version.h"
#include "daemon/store/ledger.h"

#include <stdio.h>

#define FORGET_DAEMONS_MS (INT64_C(30) * 24 * 3600 * 1000)

enum { DESCRIBE_EVERY_BEATS = 5 };

typedef struct {
    bool listed;
    int64_t run, beat;
    int node;
} own_row;

static own_row read_own_row(db *sql, const char *owner) {
    const db_rows *row =
        db_query(sql, "SELECT run, beat, node FROM pk_daemon WHERE owner = %s", owner);
    return (own_row){row->count > 0, db_number(row, 0, 0), db_number(row, 0, 1),
                     db_text(row, 0, 2) ? (int)db_number(row, 0, 2) : NO_NODE};
}

static int free_node(heartbeat *beat, db *sql) {
    bool taken[NODE_MAX + 1] = {0};
    const db_rows *others =
        db_query(sql,
                 "SELECT node, host, expires_ms FROM pk_daemon WHERE node BETWEEN %jd AND %jd"
                 " AND expires_ms > %jd AND owner <> %s",
                 (int64_t)beat->node_first, (int64_t)beat->node_last, beat->store_ms, beat->owner);
    for (size_t i = 0; i < others->count; i++)
        taken[db_number(others, i, 0)] = true;
    if (beat->node != NO_NODE && !taken[beat->node])
        return beat->node;
    for (int node = beat->node_first; node <= beat->node_last; node++)
        if (!taken[node])
            return node;
    if (beat->node_first == beat->node_last)
        fault_set(&beat->no_node, PKSEED_CONFLICT,
                  "node %d is in use by a daemon on %s, whose lease has %jd s left. Choose another "
                  "--node, or leave it out to lease a free one",
                  beat->node_first, db_text(others, 0, 1),
                  (db_number(others, 0, 2) - beat->store_ms) / 1000);
    else
        fault_set(&beat->no_node, PKSEED_UNAVAILABLE,
                  "nodes %d to %d are all leased; one comes free when its lease ends",
                  beat->node_first, beat->node_last);
    return NO_NODE;
}

static int choose_node(heartbeat *beat, store *on, int listed_node) {
    if (on->facts.adopted && !beat->node_given) {
        fault_set(&beat->no_node, PKSEED_CONFLICT,
                  "pk_seed was not created by pkseed, so other services may be using any snowflake "
                  "node. Start pkseedd with --node N, a node that none of them uses");
        return NO_NODE;
    }
    if (listed_node >= beat->node_first && listed_node <= beat->node_last)
        return listed_node;
    int node = free_node(beat, &on->sql);
    /* If its holder has just renewed, this frees nothing, and the unique key makes us lose. */
    if (node != NO_NODE)
        db_change(&on->sql,
                  "UPDATE pk_daemon SET node = NULL WHERE node = %jd AND expires_ms <= %jd",
                  (int64_t)node, beat->store_ms);
    return node;
}

static void write_own_row(heartbeat *beat, db *sql, const own_row *own, int node, int64_t number) {
    char node_text[16] = "NULL";
    int64_t expires = beat->store_ms + (beat->leaving ? 0 : beat->lease_ms);
    if (node != NO_NODE)
        snprintf(node_text, sizeof node_text, "%d", node);
    if (!own->listed)
        db_change(sql,
                  "INSERT INTO pk_daemon (owner, run, node, host, version, beat, swept, seen_ms,"
                  " expires_ms) VALUES (%s, %jd, %-s, %s, %s, %jd, %jd, %jd, %jd)",
                  beat->owner, beat->run, node_text, beat->host, PKSEED_VERSION, number,
                  beat->swept, beat->store_ms, expires);
    else if (db_change(sql,
                       "UPDATE pk_daemon SET run = %jd, node = %-s, host = %s, version = %s,"
                       " beat = %jd, swept = %jd, seen_ms = %jd, expires_ms = %jd"
                       " WHERE owner = %s AND beat = %jd",
                       beat->run, node_text, beat->host, PKSEED_VERSION, number, beat->swept,
                       beat->store_ms, expires, beat->owner, own->beat) != 1)
        db_fail(sql, DB_RACE, "another daemon writes this one's heartbeat");
}

static void keep_node(heartbeat *beat, store *on) {
    db *sql = &on->sql;
    int64_t last_beat = guard_identity(on->memory, sql, beat->owner);
    own_row own = read_own_row(sql, beat->owner);
    if (!db_ok(sql))
        return;
    beat->restored |= own.beat < last_beat;
    if (beat->joined && own.listed && own.beat >= last_beat && own.run != beat->run) {
        /* A daemon started from a copy of our state dir has taken our place. Leave it that. */
        guard_new_identity(on->memory, sql);
        last_beat = guard_identity(on->memory, sql, beat->owner);
        own = (own_row){.node = NO_NODE};
    }
    if (!beat->renew && !beat->restored && own.listed && own.node == beat->node)
        return;
    int64_t number = MAX(own.beat, last_beat) + 1;
    int node = choose_node(beat, on, own.node);
    write_own_row(beat, sql, &own, node, number);
    if (!db_ok(sql))
        return;
    guard_set_beat(on->memory, sql, number);
    beat->node = node;
    beat->renewed = true;
    if (number % DESCRIBE_EVERY_BEATS == 0)
        store_describe(on);
}

/* An account that may not delete still issues safely, and `doctor` names what it lacks. */
static void tidy_up(db *sql, int64_t now_ms) {
    int64_t long_ago = now_ms - FORGET_DAEMONS_MS;
    if (db_value(sql, "SELECT COUNT(*) FROM pk_daemon WHERE expires_ms < %jd", long_ago) > 0)
        db_change(sql, "DELETE FROM pk_daemon WHERE expires_ms < %jd", long_ago);
    ledger_expire(sql, now_ms);
    db_reset(sql);
}

void heartbeat_run(job *work, store *on) {
    heartbeat *beat = (heartbeat *)work;
    db *sql = &on->sql;
    if (!beat->opened)
        store_open(on);
    const db_rows *state =
        db_query(sql, "SELECT value, %-s, %-s FROM pk_meta WHERE name = 'format'",
                 sql->driver->now_ms, sql->driver->read_only);
    int64_t format = db_number(state, 0, 0);
    if (format > STORE_FORMAT)
        db_fail(sql, DB_REFUSED, "the store has format %jd, and this pkseedd reads %d: upgrade it",
                format, STORE_FORMAT);
    if (format == 0)
        db_fail(sql, DB_FAILED, "pk_meta has no format row");
    if (db_number(state, 0, 2)) {
        db_fail(sql, DB_FAILED, "the server is read-only");
        sql->dropped = true;
    }
    beat->store_ms = db_number(state, 0, 1);
    keep_node(beat, on);
    beat->rewound = rows_count_rewound(sql);
    feed_read(sql, beat->restored ? -1 : beat->revision, &beat->changes);
    if (beat->opened && beat->changes.revision != beat->revision)
        store_describe(on);
    beat->facts = on->facts;
    if (beat->renewed && db_ok(sql))
        tidy_up(sql, beat->store_ms);
}

static void sweep_counter(store *on, const char *id, int64_t revision) {
    counter_spec spec;
    row_set set;
    fault rewound;
    rows_spec_of_id(id, revision, &spec);
    rows_read(on, &spec, false, &set);
    if (set.value < set.remembered) {
        db_begin(&on->sql);
        rows_read(on, &spec, true, &set);
        rows_check_rewind(on, &set, &rewound);
        db_commit(&on->sql);
    }
    db_forget(&on->sql);
}

int64_t sweep_counters(store *on, int64_t revision) {
    char after[COUNTER_ID_SIZE] = "";
    for (bool more = true; more && db_ok(&on->sql);) {
        json_auto_t *ids = guard_list(on->memory, &on->sql, after);
        more = json_array_size(ids) > 0;
        for (size_t i = 0; i < json_array_size(ids); i++) {
            text_copy(after, sizeof after, json_string_value(json_array_get(ids, i)));
            sweep_counter(on, after, revision);
        }
    }
    return rows_count_rewound(&on->sql);
}
