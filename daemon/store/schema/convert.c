#include "daemon/store/schema/convert.h"

#include "daemon/store/changes.h"
#include "daemon/store/definitions.h"
#include "daemon/store/names/collation.h"
#include "daemon/store/recovery/rewinds.h"
#include "daemon/store/schema/census.h"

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
