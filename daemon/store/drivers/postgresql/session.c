#include "daemon/store/drivers/postgresql/parts.h"

#include <glib.h>
#include <poll.h>
#include <stdlib.h>

enum { CONNECT_SECONDS = 2, OLDEST_VERSION = 130000 };

static bool complete_handshake(PGconn *connection) {
    PostgresPollingStatusType step = PGRES_POLLING_WRITING;
    while (step == PGRES_POLLING_READING || step == PGRES_POLLING_WRITING) {
        short events = step == PGRES_POLLING_READING ? POLLIN : POLLOUT;
        if (!pg_wait(connection, events, CONNECT_SECONDS))
            return false;

        step = PQconnectPoll(connection);
    }

    return step == PGRES_POLLING_OK;
}

/* One row. NULL if it fails. */
static PGresult *ask(PGconn *connection, const char *query, unsigned seconds) {
    if (!pg_send(connection, query, seconds) || !pg_await_result(connection, seconds))
        return NULL;

    PGresult *row = PQgetResult(connection);
    if (PQntuples(row) == 1 && pg_await_result(connection, seconds)) {
        PQclear(PQgetResult(connection));
        return row;
    }

    PQclear(row);
    return NULL;
}

/* By SQL, since a pooler greets with what it remembers. */
static const char about_server[] =
    "SELECT current_setting('server_version_num'), current_setting('server_version'),"
    " current_setting('server_encoding'), " PG_READ_ONLY ","
    " current_setting('synchronous_standby_names') <> ''"
    " AND NOT EXISTS (SELECT 1 FROM pg_stat_replication)";
enum { AT_VERSION_NUMBER, AT_VERSION, AT_ENCODING, AT_READ_ONLY, AT_LACKS_STANDBY };

static db_status judge_server(const PGresult *about, buffer *problem) {
    if (strtol(PQgetvalue(about, 0, AT_VERSION_NUMBER), NULL, 10) < OLDEST_VERSION) {
        buffer_printf(problem,
                      "the server's version is %.60s, and pkseed needs PostgreSQL 13 or later: "
                      "upgrade it",
                      PQgetvalue(about, 0, AT_VERSION));
        return DB_REFUSED;
    }

    if (!text_equal(PQgetvalue(about, 0, AT_ENCODING), "UTF8")) {
        buffer_printf(problem, "the database's encoding is %.40s: create it with ENCODING 'UTF8'",
                      PQgetvalue(about, 0, AT_ENCODING));
        return DB_REFUSED;
    }

    if (text_equal(PQgetvalue(about, 0, AT_READ_ONLY), "t")) {
        buffer_add_text(problem, "the server is read-only, as a standby is");
        return DB_FAILED;
    }

    /* Each commit that we gave up on would wait there for good, and keep one of its connections. */
    if (text_equal(PQgetvalue(about, 0, AT_LACKS_STANDBY), "t")) {
        buffer_add_text(problem, "commits wait for a synchronous standby, and none is connected: "
                                 "bring one back, or empty synchronous_standby_names");
        return DB_FAILED;
    }

    return DB_OK;
}

/* `problem` stays empty when libpq's own message is the one. */
static db_status open_session(PGconn *connection, const db_options *options, buffer *problem) {
    PQsetErrorVerbosity(connection, PQERRORS_VERBOSE); /* for the SQLSTATE of a refusal */
    if (!complete_handshake(connection))
        return pg_classify_refusal(connection);

    PQsetnonblocking(connection, true);
    PGresult *about = ask(connection, about_server, options->patience_seconds);
    if (!about)
        return pg_classify_refusal(connection);

    db_status status = judge_server(about, problem);
    PQclear(about);
    return status;
}

/* A commit that is told this seems to succeed, though a failover could lose it. The message may be
 * in any language, but the name of the server's source file is not. */
static void take_notice(void *context, const PGresult *notice) {
    pg_session *session = context;
    bool is_warning =
        text_equal(PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED), "WARNING");
    if (is_warning && text_equal(PQresultErrorField(notice, PG_DIAG_SOURCE_FILE), "syncrep.c"))
        session->commit_is_in_doubt = true;
}

static void add_problem(buffer *problems, const PGconn *connection, const buffer *problem) {
    if (problems->length > 0)
        buffer_add_text(problems, "; ");

    /* libpq begins its message before it knows what will come of the try. */
    if (problem->length == 0 && g_str_has_suffix(PQerrorMessage(connection), "\n")) {
        pg_add_message(problems, PQerrorMessage(connection));
        return;
    }

    buffer_printf(problems, "%s:%s: %s", PQhost(connection), PQport(connection),
                  problem->length > 0 ? problem->data : "the server does not answer");
}

/* Sets the handle, or adds why not to `problems`. */
static db_status connect_to_host(db *db, buffer *problems) {
    pg_session *session = allocate(sizeof *session);
    session->connection = pg_dial(&db->options, db->host);
    PQsetNoticeReceiver(session->connection, take_notice, session);
    db->handle = session;

    SCOPED_BUFFER problem = {0};
    db_status status = open_session(session->connection, &db->options, &problem);
    if (status == DB_OK)
        return DB_OK;

    add_problem(problems, session->connection, &problem);
    pg_disconnect(db);
    return status;
}

void pg_connect_any(db *db) {
    db_connect_any(db, connect_to_host);
}

void pg_disconnect(db *db) {
    pg_session *session = db->handle;
    PQfinish(session->connection);
    free(session);
    db->handle = NULL;
}
