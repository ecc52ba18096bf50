#include "daemon/store/heartbeat/daemons.h"

#include "common/base/version.h"
#include "daemon/store/columns.h"
#include "daemon/store/gate/gate.h"
#include "daemon/store/heartbeat/watch.h"
#include "daemon/store/recovery/freeze.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { DESCRIBE_EVERY_BEATS = 15, REPLICATION_EVERY_BEATS = 3, RUNNING_MS = 10000 };

typedef struct {
    bool listed;
    int64_t run;
    int64_t beat;
    int64_t seen_ms;
    int node;
} own_row;

static own_row read_own_row(db *db, const char *owner) {
    const db_rows *row =
        db_query(db, "SELECT run, beat, node, seen_ms FROM pk_daemon WHERE owner = %s", owner);

    return (own_row){.listed = row->count > 0,
                     .run = db_number(row, 0, 0),
                     .beat = db_number(row, 0, 1),
                     .node = (int)db_number_or(row, 0, 2, NO_NODE),
                     .seen_ms = db_number(row, 0, 3)};
}

static int find_free_node(heartbeat *beat, db *db) {
    bool taken[NODE_MAX + 1] = {0};
    const db_rows *others =
        db_query(db,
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

static int choose_node(heartbeat *beat, store *store, int listed_node) {
    if (store->facts.adopted && !beat->node_given) {
        fault_set(&beat->no_node, PKSEED_CONFLICT,
                  "pk_seed was not created by pkseed, so other services may be using any snowflake "
                  "node. Start pkseedd with --node N, a node that none of them uses");
        return NO_NODE;
    }
    if (listed_node >= beat->node_first && listed_node <= beat->node_last)
        return listed_node;

    int node = find_free_node(beat, &store->db);
    /* If its holder has just renewed, this frees nothing, and the unique key makes us lose. */
    if (node != NO_NODE)
        db_change(&store->db,
                  "UPDATE pk_daemon SET node = NULL WHERE node = %jd AND expires_ms <= %jd",
                  (int64_t)node, beat->store_ms);
    return node;
}

static void write_own_row(heartbeat *beat, db *db, const own_row *own, int node, int64_t number) {
    char node_text[16] = "NULL";
    if (node != NO_NODE)
        snprintf(node_text, sizeof node_text, "%d", node);

    int64_t expires = beat->store_ms;
    if (!beat->leaving)
        expires += beat->lease_ms;

    if (!own->listed) {
        db_change(db,
                  "INSERT INTO pk_daemon (owner, run, node, host, version, beat, swept, seen_ms,"
                  " expires_ms) VALUES (%s, %jd, %-s, %s, %s, %jd, %jd, %jd, %jd)",
                  beat->owner, beat->run, node_text, beat->host, PKSEED_VERSION, number,
                  beat->checked, beat->store_ms, expires);
        return;
    }

    int64_t matched =
        db_change(db,
                  "UPDATE pk_daemon SET run = %jd, node = %-s, host = %s, version = %s,"
                  " beat = %jd, swept = %jd, seen_ms = %jd, expires_ms = %jd"
                  " WHERE owner = %s AND beat = %jd",
                  beat->run, node_text, beat->host, PKSEED_VERSION, number, beat->checked,
                  beat->store_ms, expires, beat->owner, own->beat);
    if (matched != 1)
        db_fail(db, DB_RACE, "another daemon writes this one's heartbeat");
}

/* In both tables at once, since a dump may replace either first. */
static void write_heartbeat(heartbeat *beat, store *store, const own_row *own, int64_t number) {
    db *db = &store->db;
    int node = choose_node(beat, store, own->node);

    SCOPED_BUFFER name = {0};
    SCOPED_BUFFER knows = {0};
    SCOPED_BUFFER rows = {0};
    buffer_printf(&name, CHECK_BEAT "%s", beat->owner);
    buffer_printf(&knows, CHECK_KNOWS "%s", beat->owner);
    db_add(db, &rows, "(%s,%jd),(%s,%jd)", name.data, number, knows.data, beat->known.revision);

    db_begin(db);
    db_insert(db, WRITE_OVER, "pk_check", "name, value", &rows);
    write_own_row(beat, db, own, node, number);

    if (store_commit(store))
        beat->node = node;
}

static void remember_visit(const heartbeat *beat, store *store, high_water_visit visit,
                           int64_t number) {
    const store_state *state = &beat->change_list.state;
    visit.beat = number;
    visit.server = state->server;
    visit.server.is_weak |= store->replication.kind == REPLICATION_FALLEN_BACK;
    visit.awaits_recovery = MAX(state->freeze, beat->met) >= FREEZE_RECOVERING;
    if (meta_is_unexamined(state))
        visit.fence++;

    high_water_set_visit(store->high_water, &store->db, &visit);
    store->fence = visit.fence;
    if (visit.store_id == 0)
        high_water_adopt_store(store->high_water, &store->db, state->store_id);
}

static void keep_node(heartbeat *beat, store *store) {
    db *db = &store->db;
    const store_state *state = &beat->change_list.state;
    own_row own = read_own_row(db, beat->owner);
    if (!db_ok(db))
        return;

    /* A daemon started from a copy of our state dir has taken our place. Leave it that. */
    if (!state->behind && beat->joined && own.listed && own.run != beat->run) {
        high_water_new_identity(store->high_water, db);
        own = (own_row){.node = NO_NODE};
    }

    high_water_visit visit = high_water_last_visit(store->high_water);
    text_copy(beat->owner, sizeof beat->owner, visit.owner);

    bool row_is_right = own.listed && own.node == beat->node;
    if (row_is_right && !beat->renew && !meta_is_unexamined(state))
        return;

    /* Others may have come and gone while this one was away. */
    if (own.listed && beat->store_ms - own.seen_ms > FREEZE_OVERLAP_MS / 2)
        freeze_note_daemons(store, beat->owner, state);

    /* The old server may have one more heartbeat than it confirmed, and must now seem behind. */
    int64_t number = MAX(own.beat, visit.beat) + 1;
    if (state->arrived)
        number++;

    write_heartbeat(beat, store, &own, number);
    if (!db_ok(db))
        return;

    remember_visit(beat, store, visit, number);
    beat->renewed = true;
    beat->is_steady = own.listed && beat->store_ms - own.seen_ms < RUNNING_MS;
    beat->nodes_leased =
        db_value(db, "SELECT COUNT(node) FROM pk_daemon WHERE expires_ms > %jd", beat->store_ms);

    if (number % DESCRIBE_EVERY_BEATS == 0)
        store_describe(store);
    if (number % REPLICATION_EVERY_BEATS == 0)
        store->replication = db->driver->replication(db);
}

static void remove_long_gone(store *store, int64_t now_ms) {
    db *db = &store->db;
    int64_t long_ago = now_ms - HIGH_WATER_MEMORY_MS;
    const db_rows *gone =
        db_query(db, "SELECT owner FROM pk_daemon WHERE expires_ms < %jd", long_ago);
    for (size_t i = 0; i < gone->count; i++) {
        SCOPED_BUFFER name = {0};
        SCOPED_BUFFER knows = {0};
        buffer_printf(&name, CHECK_BEAT "%s", db_text(gone, i, 0));
        buffer_printf(&knows, CHECK_KNOWS "%s", db_text(gone, i, 0));
        db_later(db, "DELETE FROM pk_check WHERE name IN (%s, %s)", name.data, knows.data);
    }
    if (gone->count > 0)
        db_change(db, "DELETE FROM pk_daemon WHERE expires_ms < %jd", long_ago);
}

/* A failure here stops no issuing, and `doctor` names any privilege that is missing. */
static void tidy_up(const heartbeat *beat, store *store) {
    /* After a leap in time, the others get a turn to show that they run. One that is taken off the
     * list takes that for a restore. */
    if (beat->is_steady)
        remove_long_gone(store, beat->store_ms);

    high_water_forget_daemons(store->high_water, &store->db, beat->store_ms);
    gate_expire_keys(store, beat->store_ms);
    db_reset(&store->db);
}

/* Whether any other was running when the last heartbeat in the store was written. */
static bool do_others_run(store *store, const char *owner) {
    return db_value(&store->db,
                    "SELECT COUNT(*) FROM pk_daemon WHERE owner <> %s AND expires_ms > seen_ms"
                    " AND expires_ms > (SELECT MAX(seen_ms) FROM pk_daemon)",
                    owner) > 0;
}

void heartbeat_run(job *job, store *store) {
    heartbeat *beat = (heartbeat *)job;
    const store_state *state = &beat->change_list.state;
    if (!beat->opened || beat->failing)
        migrations_run(store, &beat->migration);

    change_list_read(store, &beat->known, &beat->change_list);
    beat->store_ms = state->now_ms;
    text_copy(beat->owner, sizeof beat->owner, high_water_last_visit(store->high_water).owner);
    if (!beat->joined)
        beat->others_run = do_others_run(store, beat->owner);

    watch_examine(beat, store);
    keep_node(beat, store);
    freeze_note_daemons(store, beat->owner, state);
    watch_follow_freeze(beat, store);

    if (beat->renewed)
        watch_for_mixed_tables(beat, store);
    if (beat->renewed && state->recoveries && meta_is_sound(state))
        freeze_note_margins(store);
    if (beat->opened && state->revision != beat->known.revision && meta_is_sound(state))
        store_describe(store);
    beat->facts = store->facts;
    beat->replication = store->replication;

    if (beat->renewed && store_ok(store) && meta_is_sound(state))
        tidy_up(beat, store);
}

int64_t daemons_count_unchecked(store *store, int64_t round, bool running_only) {
    const char *now = store->db.driver->now_ms;
    SCOPED_BUFFER running = {0};
    if (running_only)
        db_add(&store->db, &running, " AND seen_ms > %-s - %jd AND expires_ms > %-s", now,
               (int64_t)RUNNING_MS, now);

    return db_value(&store->db, "SELECT COUNT(*) FROM pk_daemon WHERE swept < %jd%-s", round,
                    buffer_text(&running));
}

json_t *daemons_behind(store *store, int64_t revision, const char *except) {
    db *db = &store->db;
    const db_rows *leased = db_later(db,
                                     "SELECT owner, node, host FROM pk_daemon WHERE expires_ms > "
                                     "%-s AND owner <> %s ORDER BY owner",
                                     db->driver->now_ms, except);
    const db_rows *current =
        db_query(db, "SELECT name FROM pk_check WHERE name LIKE %s AND value >= %jd",
                 CHECK_KNOWS "%", revision);

    json_auto_t *knowing = json_object();
    for (size_t i = 0; i < current->count; i++)
        json_object_set_new_nocheck(knowing, db_text(current, i, 0) + strlen(CHECK_KNOWS),
                                    json_true());

    json_t *behind = json_array();
    for (size_t i = 0; i < leased->count; i++) {
        if (!json_object_get(knowing, db_text(leased, i, 0)))
            json_array_append_new(behind,
                                  json_pack("{ss sI so}", "id", db_text(leased, i, 0), "node",
                                            (json_int_t)db_number_or(leased, i, 1, NO_NODE), "host",
                                            text_json(db_text(leased, i, 2))));
    }

    return behind;
}

json_t *daemons_list(store *store, const list_arguments *page, const char *owner) {
    const char *now = store->db.driver->now_ms;
    SCOPED_BUFFER age = {0};
    SCOPED_BUFFER leased = {0};
    SCOPED_BUFFER self = {0};
    db_add(&store->db, &age, "(%-s - seen_ms) %-s 1000", now, store->db.driver->divided_by);
    db_add(&store->db, &leased, "expires_ms > %-s", now);
    db_add(&store->db, &self, "owner = %s", owner);

    const column columns[] = {{"node", COLUMN_NUMBER, .sql = NULL},
                              {"host", COLUMN_TEXT, .searched = true},
                              {"version", COLUMN_TEXT, .searched = true},
                              {"heartbeat", COLUMN_TIME, .sql = "seen_ms"},
                              {"age_seconds", COLUMN_NUMBER, .sql = age.data},
                              {"leased", COLUMN_FLAG, .sql = leased.data},
                              {"self", COLUMN_FLAG, .sql = self.data},
                              {"id", COLUMN_TEXT, .sql = "owner"},
                              {0}};

    const char *order = "node IS NULL, node, owner";
    if (page->reverse)
        order = "node IS NULL, node DESC, owner";

    return columns_page(store, columns, "pk_daemon", NULL, order, page);
}
