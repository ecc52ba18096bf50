#include "daemon/store/drivers/postgresql/parts.h"

/* The count goes with the SELECT, since another statement could find other rows. See db_require
 * for the overflow. The condition has a statement of its own, to see what the locks waited for. */
static db_rows *select_exactly(db *db, const char *select, int64_t rows, const char *condition) {
    db_rows *found = db_later(
        db,
        "WITH found AS MATERIALIZED (%-s) SELECT * FROM found WHERE (SELECT"
        " ABS(-9223372036854775807 - CASE COUNT(*) WHEN %jd THEN 0 ELSE 1 END) FROM found) > 0",
        select, rows);

    if (condition)
        db_require(db, condition);
    return found;
}

/* No earlier format was ever stored here, so one script makes all. */
static const char schema[] =
#include "sql/postgresql/001.inc"
    ;

const db_driver db_postgresql = {
    .name = "postgresql",
    .read_url = pg_read_url,
    .migrations = {{"001.sql", schema}, {"001.sql", schema}, {"001.sql", schema}},
    .begin = "BEGIN",
    .now_ms = "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS bigint)",
    .read_only = PG_READ_ONLY,
    .server = PG_SERVER,

    /* It stays when the server recovers from one process's crash, which loses nothing written. */
    .started = "CAST(EXTRACT(EPOCH FROM pg_postmaster_start_time()) * 100 AS bigint) * 16777216",
    .is_weak = "current_setting('fsync') = 'off'",
    .by_primary_key = "",
    .ledger_by_number = "",
    .type_and_mark = "type || '#'",
    .lock_to_write = " FOR UPDATE",
    .lock_to_read = " FOR SHARE",
    .try_to_write = " FOR UPDATE SKIP LOCKED",
    .try_to_read = " FOR SHARE SKIP LOCKED",
    .position = "strpos",
    .divided_by = "/",
    .caseless_like = "COLLATE \"C\" ILIKE",
    .escapes = " E", /* which means the same whatever standard_conforming_strings is */
    .name_quote = '"',
    .union_parts = 50, /* the time to plan them grows with the square of their number */
    .remote = true,
    .folds_in_sql = true,
    .failure_aborts = true,
    .rolls_back_ddl = true,
    .connect = pg_connect_any,
    .run = pg_run,
    .disconnect = pg_disconnect,
    .describe = pg_describe,
    .replication = pg_replication,
    .insert = pg_insert,
    .select_exactly = select_exactly,
    .add_widening = pg_add_widening,
};
