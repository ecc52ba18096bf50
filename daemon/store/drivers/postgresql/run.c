/* One round trip: many statements in one simple query, which the server stops at the first failure.
 */
#include "daemon/store/drivers/postgresql/parts.h"

#include <string.h>

enum { BOOLEAN_TYPE = 16 };

/* A little over the server's usual deadlock_timeout, so that a deadlock is found first. */
enum { LOCK_WAIT_MS = 1200 };

/* All that our SQL depends on, for each transaction, and so also for statements outside BEGIN. */
static const char *const settings[] = {
    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
    "SET LOCAL synchronous_commit = on",
    "SET LOCAL statement_timeout = 0",
    /* Only a warning tells of a commit that has not waited for its standby. */
    "SET LOCAL client_min_messages = warning",
    /* This frees the locks of a daemon that is paused inside a transaction. */
    "SET LOCAL idle_in_transaction_session_timeout = 15000",
    /* Rows are found by their keys, in memory, and no statement is worth compiling. */
    "SET LOCAL random_page_cost = 1",
    "SET LOCAL jit = off",
};

typedef enum { FOR_SETTING, FOR_CALLER, FOR_COMMIT } result_use;

typedef struct {
    buffer sql;
    buffer uses; /* a byte for each statement */
} trip;

static void add_statement(trip *self, const char *sql, size_t length, result_use use) {
    buffer_add(&self->sql, sql, length);
    buffer_add_text(&self->sql, ";");
    buffer_add(&self->uses, &(char){(char)use}, 1);
}

static void add_settings(trip *self, const db_options *options) {
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        add_statement(self, settings[i], strlen(settings[i]), FOR_SETTING);

    SCOPED_BUFFER lock_wait = {0};
    buffer_printf(&lock_wait, "SET LOCAL lock_timeout = %u",
                  options->lock_wait_ms ? options->lock_wait_ms : LOCK_WAIT_MS);
    add_statement(self, lock_wait.data, lock_wait.length, FOR_SETTING);
}

static bool is_statement(const char *sql, size_t length, const char *word) {
    return length == strlen(word) && text_starts(sql, word);
}

/* From the queued statements that lie within the first `length` bytes from `start`. */
static void plan_trip(trip *self, const db *db, const char *start, size_t length) {
    const pg_session *session = db->handle;
    bool in_transaction = PQtransactionStatus(session->connection) != PQTRANS_IDLE;

    for (const db_rows *each = db->queued; each; each = each->next) {
        const char *sql = db->script.data + each->start;
        if (sql >= start + length)
            return;

        if (!in_transaction)
            add_settings(self, &db->options);

        bool commits = is_statement(sql, each->length, "COMMIT");
        add_statement(self, sql, each->length, commits ? FOR_COMMIT : FOR_CALLER);
        in_transaction = !commits && !is_statement(sql, each->length, "ROLLBACK");
    }
}

static const char *cell_of(const PGresult *result, int row, int column) {
    if (PQgetisnull(result, row, column))
        return NULL;

    const char *text = PQgetvalue(result, row, column);
    if (PQftype(result, column) == BOOLEAN_TYPE)
        return *text == 't' ? "1" : "0";

    return text;
}

static void take_rows(db *db, PGresult *result) {
    int columns = PQnfields(result);
    for (int row = 0; row < PQntuples(result); row++) {
        for (int column = 0; column < columns; column++)
            db_take_cell(db, (size_t)columns, cell_of(result, row, column));
    }

    int64_t affected = 0;
    text_number(PQcmdTuples(result), &affected);
    db_end_statement(db, affected);
}

static void report_lost_link(db *db, const PGconn *connection) {
    SCOPED_BUFFER message = {0};
    if (PQstatus(connection) == CONNECTION_BAD)
        pg_add_message(&message, PQerrorMessage(connection));
    else
        buffer_add_text(&message, "the server did not answer in time");

    /* Even if a statement has failed first, the connection is now of no use. */
    db->status = DB_OK;
    db_fail(db, DB_FAILED, "%s", buffer_text(&message));
}

/* The primary message alone: the detail would quote a row, which may be another tenant's. */
static void report_error(db *db, const PGresult *result) {
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!message)
        message = "the connection to the server was lost";

    db_status status = pg_classify(state);
    db->duplicate = text_equal(state, "23505");
    if (status == DB_BARRED)
        db_fail_statement(db, message, state);
    else
        db_fail(db, status, "%s", message);
}

static void take_result(db *db, PGresult *result, result_use use) {
    ExecStatusType status = PQresultStatus(result);
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
        report_error(db, result);
    else if (use == FOR_COMMIT && !text_equal(PQcmdStatus(result), "COMMIT"))
        db_fail(db, DB_FAILED, "the transaction had failed, and was rolled back");
    else if (use != FOR_SETTING)
        take_rows(db, result);
}

/* False if the link fails. */
static bool exchange(db *db, PGconn *connection, const trip *planned) {
    unsigned seconds = db->options.patience_seconds;
    if (!pg_send(connection, planned->sql.data, seconds))
        return false;

    for (size_t place = 0; pg_await_result(connection, seconds); place++) {
        PGresult *result = PQgetResult(connection);
        if (!result)
            return PQstatus(connection) == CONNECTION_OK;

        bool is_planned = place < planned->uses.length;
        take_result(db, result, is_planned ? (result_use)planned->uses.data[place] : FOR_SETTING);
        PQclear(result);
    }

    return false;
}

void pg_run(db *db, const char *sql, size_t length) {
    pg_session *session = db->handle;
    trip planned = {0};
    plan_trip(&planned, db, sql, length);

    session->commit_is_in_doubt = false;
    if (!exchange(db, session->connection, &planned))
        report_lost_link(db, session->connection);
    if (session->commit_is_in_doubt)
        db_fail(db, DB_FAILED, "a commit did not wait for its synchronous standby");
    if (!db_ok(db))
        db_leave_if_unusable(db);

    buffer_free(&planned.sql);
    buffer_free(&planned.uses);
}
