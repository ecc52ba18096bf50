#include "daemon/store/meta.h"
#include "daemon/store/planted.h"

#include <string.h>
#include <sys/param.h>

#define REVISION "SELECT value FROM pk_meta WHERE name = 'revision'"
#define CREATED "SELECT value FROM pk_meta WHERE name = 'created'"

/* The columns of meta_ask_state. All but the first two are the same in every row. */
enum { AT_NAME, AT_VALUE, AT_NOW, AT_READ_ONLY, AT_REWOUND, AT_BEHIND, AT_OWNER };

/* guard.db learns of a heartbeat after the store has, so a store that has not gone back passes. */
static void add_is_behind(store *store, buffer *out, char owner[OWNER_SIZE]) {
    int64_t beat = high_water_identity(store->high_water, &store->db, owner);
    db_add(&store->db, out, "COALESCE((SELECT beat FROM pk_daemon WHERE owner = %s), 0) < %jd",
           owner, beat);
}

const db_rows *meta_ask_state(store *store) {
    const db_driver *driver = store->db.driver;
    char owner[OWNER_SIZE];
    SCOPED_BUFFER behind = {0};
    add_is_behind(store, &behind, owner);
    return db_later(
        &store->db,
        "SELECT name, value, %-s, %-s, (SELECT COUNT(id) FROM pk_rewound), %-s, %s FROM pk_meta",
        driver->now_ms, driver->read_only, behind.data, owner);
}

static void take_freeze(const db_rows *rows, store_state *state) {
    for (size_t i = 0; i < rows->count; i++) {
        const char *name = db_text(rows, i, AT_NAME);
        if (!text_starts(name, CHECK_PENDING))
            continue;

        int64_t since_ms = db_number(rows, i, AT_VALUE);
        if (state->owing == 0 || since_ms < state->held_ms)
            state->held_ms = since_ms;
        state->owing++;

        const char *owner = name + strlen(CHECK_PENDING);
        if (strncmp(owner, db_text(rows, i, AT_OWNER), CHECK_PENDING_OWNER) == 0)
            state->check_pending = true;
    }
}

static int64_t value_of(const db_rows *rows, const char *name) {
    for (size_t i = 0; i < rows->count; i++) {
        if (text_equal(db_text(rows, i, AT_NAME), name))
            return db_number(rows, i, AT_VALUE);
    }
    return 0;
}

void meta_take_state(store *store, const db_rows *asked, store_state *state) {
    db *db = &store->db;
    int64_t format = value_of(asked, "format");
    *state = (store_state){.revision = value_of(asked, "revision"),
                           .created = value_of(asked, "created"),
                           .importing = value_of(asked, "importing"),
                           .now_ms = db_number(asked, 0, AT_NOW),
                           .rewound = db_number(asked, 0, AT_REWOUND),
                           .behind = db_number(asked, 0, AT_BEHIND) &&
                                     !PLANTED(only_a_heartbeat_sees_a_restore),
                           .lost_since_ms = value_of(asked, "lost_since"),
                           .margin = value_of(asked, "margin"),
                           .recovered_ms = value_of(asked, "recovered"),
                           .recoveries = value_of(asked, "recoveries")};
    take_freeze(asked, state);

    if (format > STORE_FORMAT)
        db_fail(db, DB_REFUSED, "the store has format %jd, and this pkseedd reads %d: upgrade it",
                format, STORE_FORMAT);
    if (format <= 0)
        db_fail(db, DB_FAILED, "pk_meta has no format row");
    if (format < STORE_FORMAT)
        db_fail(db, DB_FAILED, "the store has format %jd, and has yet to be migrated", format);

    /* The server itself would not stop a privileged account from writing. */
    if (db_number(asked, 0, AT_READ_ONLY)) {
        db_fail(db, DB_FAILED, "the server is read-only");
        db->dropped = true;
    }
}

void meta_read_state(store *store, store_state *state) {
    const db_rows *asked = meta_ask_state(store);
    db_send(&store->db);
    meta_take_state(store, asked, state);
}

void meta_add_unchanged(store *store, buffer *out, const store_state *state) {
    char owner[OWNER_SIZE];
    SCOPED_BUFFER behind = {0};
    add_is_behind(store, &behind, owner);
    db_add(
        &store->db, out,
        "NOT (%-s) AND NOT (%-s) AND NOT EXISTS (SELECT 1 FROM pk_rewound) AND NOT EXISTS (SELECT "
        "1 FROM pk_meta"
        " WHERE name LIKE %s OR value <> CASE name WHEN 'revision' THEN %jd WHEN 'format' THEN %jd"
        " WHEN 'importing' THEN 0 ELSE value END)",
        store->db.driver->read_only, behind.data, CHECK_PENDING "%", state->revision,
        (int64_t)STORE_FORMAT);
}

void meta_begin_change(store *store, store_state *state) {
    db_begin(&store->db);
    db_later(&store->db, "UPDATE pk_meta SET value = value + 1 WHERE name = 'revision'");
    meta_read_state(store, state);
}

void meta_begin_client_write(store *store, store_state *state) {
    db_begin(&store->db);
    db_later(&store->db, REVISION "%-s", store->db.driver->lock_to_read);
    meta_read_state(store, state);
}

void meta_lock_creation(store *store) {
    db_later(&store->db, CREATED "%-s", store->db.driver->lock_to_write);
}

creation_locks meta_ask_to_create(store *store, bool counted) {
    db *db = &store->db;
    creation_locks asked = {.revision = db_later(db, REVISION "%-s", db->driver->try_to_read)};
    if (counted)
        asked.created = db_later(db, CREATED "%-s", db->driver->try_to_write);
    return asked;
}

bool meta_may_create(creation_locks asked) {
    if (!asked.revision || asked.revision->count == 0)
        return false;

    return !asked.created || asked.created->count > 0;
}

void meta_count_created(store *store, int64_t counters) {
    if (counters != 0)
        db_later(&store->db,
                 "UPDATE pk_meta SET value = CASE WHEN value + %jd > 0 THEN value + %jd ELSE 0 END "
                 "WHERE name = 'created'",
                 counters, counters);
}

void meta_set_importing(store *store, int64_t stamp) {
    db_later(&store->db, "DELETE FROM pk_meta WHERE name = 'importing'");
    if (stamp)
        db_later(&store->db, "INSERT INTO pk_meta (name, value) VALUES ('importing', %jd)", stamp);
}
