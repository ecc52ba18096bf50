#include "daemon/store/schema/convert.h"

#include "daemon/store/changes.h"
#include "daemon/store/definitions.h"
#include "daemon/store/names/collation.h"
#include "daemon/store/records/tenants.h"
#include "daemon/store/recovery/rewinds.h"
#include "daemon/store/schema/census.h"

#include <sodium.h>

/* This waits for every reservation that began before the fence. Version 1.0 also reserves without a
 * transaction, and one that it has read and not yet written then loses on `version`. */
static void wait_out_older_daemons(store *store) {
    db *db = &store->db;
    db_change(db, "UPDATE pk_mark SET version = COALESCE(version, 0) + 1");
    db_change(db,
              "UPDATE pk_seed SET version = COALESCE(version, 0) + 1"
              " WHERE COALESCE(version, 0) < %jd",
              store->facts.version_max);
}

static void convert_definitions(store *store, int64_t revision) {
    for (definition_kind kind = KIND_SERIAL; kind <= KIND_RULE; kind++) {
        const db_rows *rows = db_query(
            &store->db, "SELECT name, body FROM pk_definition WHERE kind = %s", kind_names[kind]);

        for (size_t i = 0; i < rows->count; i++) {
            json_auto_t *stored = json_loads(db_text(rows, i, 1), 0, NULL);
            json_auto_t *converted = json_deep_copy(stored);
            definition_migrate(kind, converted);
            if (!stored || json_equal(stored, converted))
                continue;

            definitions_write(store, revision, kind, db_text(rows, i, 0), converted);
            store_send(store);
        }
    }
}

static void log_upgrade(store *store, int64_t revision, int64_t from) {
    json_auto_t *before = json_pack("{sI}", "format", (json_int_t)from);
    json_auto_t *after = json_pack("{si}", "format", STORE_FORMAT);
    int64_t now_ms = db_value(&store->db, "SELECT %-s", store->db.driver->now_ms);

    changes_record(store,
                   &(change_record){now_ms, revision, "pkseedd", operations[OP_STORE_UPGRADE].name,
                                    "store", before, after});
}

/* An earlier format that is restored has no ID. If it lists this daemon, it is the store that that
 * knows. */
static void give_store_an_id(store *store) {
    db *db = &store->db;
    high_water_visit visit = high_water_last_visit(store->high_water);
    int64_t id = visit.store_id;
    if (!id || !db_value(db, "SELECT COUNT(*) FROM pk_daemon WHERE owner = %s", visit.owner)) {
        randombytes_buf(&id, sizeof id);
        id = (id & INT64_MAX) | 1;
    }

    store_put_number(store, WRITE_IF_NEW, "pk_meta", "id", id);
}

static void add_check(store *store, const char *name, int64_t value) {
    store_put_number(store, WRITE_IF_NEW, "pk_check", name, value);
}

/* Format 2 kept a freeze in pk_meta. */
static void fill_checks(store *store) {
    db *db = &store->db;
    const db_rows *server =
        db_query(db, "SELECT %-s, %-s", db->driver->server, db->driver->started);
    add_check(store, "server", db_number(server, 0, 0));
    add_check(store, "started", db_number(server, 0, 1));
    add_check(store, "round", 0);

    const db_rows *daemons = db_query(db, "SELECT owner, beat FROM pk_daemon");
    for (size_t i = 0; i < daemons->count; i++) {
        SCOPED_BUFFER name = {0};
        buffer_printf(&name, CHECK_BEAT "%s", db_text(daemons, i, 0));
        add_check(store, name.data, db_number(daemons, i, 1));
    }

    const db_rows *pending =
        db_query(db, "SELECT name, value FROM pk_meta WHERE name LIKE %s", CHECK_PENDING "%");
    for (size_t i = 0; i < pending->count; i++) {
        add_check(store, db_text(pending, i, 0), 0);
        add_check(store, "since", db_number(pending, i, 1));
        add_check(store, "freeze", FREEZE_RESTORED);
    }

    db_later(db, "DELETE FROM pk_meta WHERE name LIKE %s OR name IN ('lost_since', 'recovered')",
             CHECK_PENDING "%");
}

void convert_rows(store *store) {
    db *db = &store->db;

    /* The revision is the lock: it keeps out other migrations, and all changes and new counters. */
    db_begin(db);
    db_change(db, "UPDATE pk_meta SET value = value + 1 WHERE name = 'revision'");
    int64_t revision = db_value(db, "SELECT value FROM pk_meta WHERE name = 'revision'");
    int64_t format = db_value(db, "SELECT value FROM pk_meta WHERE name = 'format'");

    bool has_been_served = db_value(db, "SELECT COUNT(*) FROM pk_daemon") > 0;
    if (has_been_served && format < STORE_FORMAT) {
        wait_out_older_daemons(store);
        log_upgrade(store, revision, format);
    }

    collation_follow(store);
    census_take(store, revision);
    convert_definitions(store, revision);
    tenants_add_all(store);
    give_store_an_id(store);
    fill_checks(store);
    db_change(db, "UPDATE pk_meta SET value = %jd WHERE name = 'format' AND value < %jd",
              (int64_t)STORE_FORMAT, (int64_t)STORE_FORMAT);
    db_commit(db);
}

/* Only a collation can have given a name another key than its row had. */
void convert_high_water(store *store) {
    if (!store_ok(store) || !high_water_is_outdated(store->high_water, &store->db))
        return;

    if (collation_equates_more(store))
        rewinds_check_all(store, NULL);
    if (store_ok(store))
        high_water_set_current(store->high_water, &store->db);
}
