/* PostgreSQL, through libpq. Nothing is kept in a session, so a pooler may end one after each
 * transaction. */
#pragma once

#include "daemon/store/drivers/db.h"

#include <libpq-fe.h>

extern const db_driver db_postgresql;

typedef struct {
    PGconn *connection;
    bool commit_is_in_doubt; /* the wait for a synchronous standby was cut short */
} pg_session;

#define PG_READ_ONLY "current_setting('transaction_read_only') = 'on'"

/* A number above 0. A standby has its primary's identifier, but a promotion begins a new timeline,
 * which the name of the log's file starts with. The rest tells a copy from its original, where it
 * can. */
#define PG_SERVER \
    "(SELECT 1 + CAST(CAST('x' || LEFT(md5(CONCAT_WS('/', system_identifier," \
    " CASE WHEN NOT pg_is_in_recovery() THEN LEFT(pg_walfile_name(pg_current_wal_lsn()), 8) END," \
    " current_setting('port'), current_setting('cluster_name'))), 12) AS bit(48)) AS bigint)" \
    " FROM pg_control_system())"

/* url.c */
bool pg_read_url(char *rest, store_url *url, fault *why);

/* Begins to connect to one of the URL's hosts. */
PGconn *pg_dial(const db_options *options, int host);

/* session.c */
void pg_connect_any(db *db);
void pg_disconnect(db *db);

/* wire.c: each gives up after that long without a byte. */
bool pg_wait(PGconn *connection, short events, unsigned seconds);
bool pg_send(PGconn *connection, const char *sql, unsigned seconds);
bool pg_await_result(PGconn *connection, unsigned seconds);

/* run.c */
void pg_run(db *db, const char *sql, size_t length);

/* errors.c: `state` is an SQLSTATE, or NULL if the link has failed. */
db_status pg_classify(const char *state);
db_status pg_classify_refusal(const PGconn *connection);
void pg_add_message(buffer *out, const char *libpq_message); /* on one line */

/* describe.c */
void pg_describe(db *db, table_facts *facts);
replication_facts pg_replication(db *db);
void pg_add_widening(const table_facts *facts, buffer *statement, buffer *collation);

/* keys.c */
typedef struct {
    const char *table;
    const char *key;
    int columns;
} table_key;

const table_key *pg_key_of(const char *table);
const db_rows *pg_ask_keyless(db *db); /* queued: the tables that have none */

/* insert.c */
db_rows *pg_insert(db *db, const db_insertion *rows);
