#include "daemon/store/drivers/postgresql/parts.h"

#include <stdio.h>
#include <sys/param.h>

#define SEED "to_regclass('pk_seed')"

/* 0 for a column that is not a whole number. */
static int64_t largest_of(const char *type) {
    if (text_equal(type, "int8"))
        return INT64_MAX;
    if (text_equal(type, "int4"))
        return INT32_MAX;

    return text_equal(type, "int2") ? INT16_MAX : 0;
}

/* 0 for one that compares more than bytes, as char(N), citext and some ICU collations do. */
static int length_of(const db_rows *columns, size_t row) {
    const char *type = db_text(columns, row, 1);
    bool is_plain = text_equal(type, "text") || text_equal(type, "varchar");
    if (!is_plain || !db_number(columns, row, 3))
        return 0;

    int64_t most = db_number(columns, row, 2);
    return most > 0 ? (int)MIN(most, NAME_CHARACTERS) : NAME_CHARACTERS;
}

static void take_columns(const db_rows *columns, table_facts *facts) {
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = db_text(columns, i, 0);
        if (text_equal(name, "value"))
            facts->value_max = largest_of(db_text(columns, i, 1));
        if (text_equal(name, "version"))
            facts->version_max = largest_of(db_text(columns, i, 1));
        if (text_equal(name, "type"))
            facts->name_length = length_of(columns, i);
    }

    facts->narrow = facts->name_length < NAME_CHARACTERS || facts->value_max < INT64_MAX ||
                    facts->version_max < INT64_MAX;
}

/* A dump makes the indexes last, so our own table is known by a constraint that comes with it. */
static const char about_table[] =
    "SELECT EXISTS (SELECT 1 FROM pg_constraint WHERE conrelid = c.oid"
    " AND conname = 'made_by_pkseed'), relpersistence = 'p', current_setting('fsync') = 'on',"
    " current_setting('server_version') FROM pg_class c WHERE c.oid = " SEED;
enum { AT_IS_OWN, AT_IS_LOGGED, AT_FSYNC, AT_VERSION };

void pg_describe(db *db, table_facts *facts) {
    const db_rows *table = db_later(db, "%-s", about_table);
    const db_rows *columns = db_later(
        db, "SELECT attname, typname, atttypmod - 4, collisdeterministic FROM pg_attribute"
            " JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_collation c ON c.oid = attcollation"
            " WHERE attrelid = " SEED);
    const db_rows *keyless = pg_ask_keyless(db);
    const db_rows *keys =
        db_query(db, "SELECT pg_get_indexdef(indexrelid, 1, true) FROM pg_index"
                     " WHERE indisunique AND indisvalid AND indimmediate AND indnkeyatts = 1"
                     " AND indpred IS NULL AND indrelid = " SEED);

    bool is_own = db_number(table, 0, AT_IS_OWN);
    *facts = (table_facts){.exists = table->count > 0,
                           .adopted = !is_own,
                           .ignores_case = is_own,
                           .exact_name = "type"};
    if (!facts->exists)
        return;

    take_columns(columns, facts);
    for (size_t i = 0; i < keys->count; i++)
        facts->unique |= text_equal(db_text(keys, i, 0), is_own ? "lower(type)" : "type");

    if (keyless->count > 0)
        text_copy(facts->keyless, sizeof facts->keyless, db_text(keyless, 0, 0));

    text_copy(facts->collation, sizeof facts->collation, is_own ? EMBEDDED_COLLATION : "C");
    snprintf(facts->server, sizeof facts->server, "PostgreSQL %.50s",
             db_text(table, 0, AT_VERSION));

    if (!db_number(table, 0, AT_IS_LOGGED)) /* any crash would empty it */
        facts->repair = "ALTER TABLE pk_seed SET LOGGED";
    if (!db_number(table, 0, AT_FSYNC))
        text_copy(facts->weakness, sizeof facts->weakness, "commits are not flushed: set fsync=on");
}

/* A standby that is started as a primary, and not promoted, cannot be told from its primary after a
 * crash. So a server that has replayed its log is believed only if it was a group of one. */
static const char about_replication[] =
    "SELECT current_setting('synchronous_standby_names') <> '',"
    " CASE WHEN current_setting('archive_mode') = 'off'"
    " AND NOT EXISTS (SELECT 1 FROM pg_stat_replication) THEN " PG_SERVER " END,"
    " pg_last_wal_replay_lsn() IS NOT NULL";
enum { AT_IS_SYNCHRONOUS, AT_GROUP, AT_HAS_REPLAYED };

replication_facts pg_replication(db *db) {
    const db_rows *found = db_query(db, "%-s", about_replication);
    bool is_synchronous = db_number(found, 0, AT_IS_SYNCHRONOUS);

    return (replication_facts){.kind =
                                   is_synchronous ? REPLICATION_SYNCHRONOUS : REPLICATION_UNKNOWN,
                               .group = db_number(found, 0, AT_GROUP),
                               .may_be_copy = db_number(found, 0, AT_HAS_REPLAYED)};
}

void pg_add_widening(const table_facts *facts, buffer *statement, buffer *collation) {
    (void)collation;

    buffer_add_text(statement,
                    "ALTER TABLE pk_seed ALTER value TYPE bigint, ALTER version TYPE bigint");
    if (facts->name_length < NAME_CHARACTERS)
        buffer_printf(statement, ", ALTER type TYPE varchar(%d)", NAME_CHARACTERS);
}
