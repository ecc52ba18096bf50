#include "daemon/store/drivers/db.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { ANY_NUMBER = -1, SCRIPT_KEPT = 256 * 1024 };

#define NULL_CELL SIZE_MAX /* in place of an offset into the rows' text */

bool db_ok(const db *db) {
    return db->status == DB_OK;
}

void db_fail(db *db, db_status status, const char *format, ...) {
    if (!db_ok(db))
        return;

    va_list values;
    va_start(values, format);
    vsnprintf(db->error, sizeof db->error, format, values);
    va_end(values);
    db->status = status;
}

static void clear_queue(db *db) {
    db->queued = NULL;
    db->last_queued = NULL;
    if (db->script.capacity > SCRIPT_KEPT)
        buffer_free(&db->script);
    buffer_cut(&db->script, 0);
}

static void forget_failure(db *db) {
    clear_queue(db);
    db->status = DB_OK;
    db->duplicate = false;
    db->has_savepoint = false;
}

void db_try(db *db) {
    db->has_savepoint = db_ok(db) && db->in_transaction && db->driver->failure_aborts;
    if (db->has_savepoint)
        db_later(db, "SAVEPOINT tried");
}

void db_recover(db *db) {
    bool goes_back = db->has_savepoint && !db_ok(db);
    forget_failure(db);
    if (goes_back)
        db_change(db, "ROLLBACK TO SAVEPOINT tried");
}

void db_rollback(db *db) {
    forget_failure(db);
    if (db->in_transaction)
        db_later(db, "ROLLBACK");
}

void db_forget(db *db) {
    clear_queue(db);
    while (db->newest) {
        db_rows *rows = db->newest;
        db->newest = rows->older;
        buffer_free(&rows->text);
        buffer_free(&rows->offsets);
        free(rows);
    }

    for (size_t at = 0; at < db->blocks.length; at += sizeof(void *))
        free(*(void **)(db->blocks.data + at));

    buffer_free(&db->blocks);
}

void db_discard(const db_rows *rows) {
    db_rows *own = (db_rows *)rows;
    own->count = 0;
    buffer_free(&own->text);
    buffer_free(&own->offsets);
}

void db_close(db *db) {
    if (db->handle)
        db->driver->disconnect(db);
    db->handle = NULL;
    db->in_transaction = false;

    db_forget(db);
    buffer_free(&db->script);
}

void db_move_to(db *db, int host) {
    db_close(db);
    db->host = host;
}

void db_reset(db *db) {
    if (db->in_transaction && !db->dropped && db->handle) {
        db_rollback(db);
        db_send(db);
        db->dropped = !db_ok(db);
    }
    if (db->dropped)
        db_close(db);

    db_forget(db);
    forget_failure(db);
    db->in_transaction = false;
    db->dropped = false;
    db->trips = 0;
}

void *db_allocate(db *db, size_t size) {
    void *block = allocate(size);
    buffer_add(&db->blocks, (const char *)&block, sizeof block);
    return block;
}

char *db_keep(db *db, const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = db_allocate(db, size);
    memcpy(copy, text, size);
    return copy;
}

static db_rows *enqueue(db *db, const char *format, va_list values) {
    db_rows *rows = allocate(sizeof *rows);
    *rows = (db_rows){.owner = db, .expected = ANY_NUMBER, .older = db->newest};
    db->newest = rows;
    if (!db_ok(db))
        return rows;

    if (db->queued)
        buffer_add(&db->script, ";", 1);
    rows->start = db->script.length;
    db_add_list(db, &db->script, format, values);
    rows->length = db->script.length - rows->start;

    if (db->queued)
        db->last_queued->next = rows;
    else
        db->queued = rows;
    db->last_queued = rows;

    return rows;
}

#define ENQUEUE(rows) \
    va_list values; \
    va_start(values, format); \
    db_rows *rows = enqueue(db, format, values); \
    va_end(values)

db_rows *db_later(db *db, const char *format, ...) {
    ENQUEUE(rows);
    return rows;
}

void db_expect(db_rows *change, int64_t rows) {
    change->expected = rows;
}

/* No database lets a plain statement raise an error, but all fail on an integer overflow: the
 * smallest number has no absolute value. The drivers report that as DB_RACE. */
void db_require(db *db, const char *condition) {
    db_later(db, "SELECT ABS(-9223372036854775807 - CASE WHEN %-s THEN 0 ELSE 1 END)", condition);
}

db_rows *db_select_and_count(db *db, const char *select, int64_t rows, const char *condition) {
    db_rows *found = db_later(db, "%-s", select);

    SCOPED_BUFFER check = {0};
    db_add(db, &check, "FOUND_ROWS() = %jd", rows);
    if (condition)
        db_add(db, &check, " AND %-s", condition);
    db_require(db, check.data);

    return found;
}

const db_rows *db_select_exactly(db *db, const char *select, int64_t rows, const char *condition) {
    return db->driver->select_exactly(db, select, rows, condition);
}

const db_rows *db_insert(db *db, db_writing how, const char *table, const char *columns,
                         const buffer *values) {
    static const db_rows none;
    if (values->length == 0)
        return &none;

    return db->driver->insert(db, &(db_insertion){how, table, columns, values->data});
}

/* A remote server is sent all that is queued, and SQLite one statement. */
static void run_next(db *db) {
    const db_rows *first = db->queued;
    size_t length = first->length;
    if (db->driver->remote)
        length = db->script.length - first->start;

    db->driver->run(db, db->script.data + first->start, length);

    bool unanswered = db->driver->remote && db->queued;
    if (unanswered || db->queued == first)
        db_fail(db, DB_FAILED, "the server did not answer every statement");
}

static bool can_run(const db *db) {
    return db_ok(db) && db->queued;
}

bool db_send(db *db) {
    if (can_run(db) && !db->handle)
        db->driver->connect(db);
    if (can_run(db))
        db->trips++;

    while (can_run(db))
        run_next(db);

    if (db->queued)
        db->queued->count = 0; /* it may have failed after some rows */
    clear_queue(db);

    return db_ok(db);
}

const db_rows *db_query(db *db, const char *format, ...) {
    ENQUEUE(rows);
    db_send(db);
    return rows;
}

int64_t db_change(db *db, const char *format, ...) {
    ENQUEUE(rows);
    db_send(db);
    if (!db_ok(db))
        return 0;

    return rows->affected;
}

int64_t db_value(db *db, const char *format, ...) {
    ENQUEUE(rows);
    db_send(db);
    return db_number(rows, 0, 0);
}

void db_begin(db *db) {
    db->transactions++;
    db_later(db, "%-s", db->driver->begin);
    if (db_ok(db))
        db->in_transaction = true;
}

bool db_commit(db *db) {
    if (db->in_transaction)
        db_later(db, "COMMIT");

    db_send(db);
    if (db_ok(db))
        db->in_transaction = false;
    return db_ok(db);
}

/* A DO block has statements of its own. */
static const char *end_of_statement(const char *script) {
    const char *end = strstr(script, ";\n");
    const char *body = strstr(script, "\nDO $$");
    if (!end || !body || body > end)
        return end;

    return strstr(body, "$$;\n") + strlen("$$");
}

void db_script(db *db, const char *script) {
    for (;;) {
        const char *end = end_of_statement(script);
        if (!end)
            return;

        SCOPED_BUFFER statement = {0};
        buffer_add(&statement, script, (size_t)(end - script));
        db_change(db, "%-s", statement.data);
        script = end + strlen(";\n");
    }
}

static void go_to_next_host(db *db) {
    db->host = (db->host + 1) % db->options.url->host_count;
}

void db_connect_any(db *db, db_status (*connect_to_host)(struct db *, buffer *problems)) {
    SCOPED_BUFFER problems = {0};
    db_status worst = DB_REFUSED;

    for (int tried = 0; tried < db->options.url->host_count; tried++) {
        db_status status = connect_to_host(db, &problems);
        if (status == DB_OK)
            return;

        worst = MAX(worst, status);
        go_to_next_host(db);
    }

    db_fail(db, worst, "%s", buffer_text(&problems));
}

void db_leave_if_unusable(db *db) {
    db->dropped = db->status >= DB_REFUSED;
    if (db->status > DB_REFUSED)
        go_to_next_host(db);
}

void db_take_cell(db *db, size_t columns, const char *text) {
    db_rows *rows = db->queued;
    if (!rows)
        return;

    size_t offset = NULL_CELL;
    if (text) {
        offset = rows->text.length;
        buffer_add(&rows->text, text, strlen(text) + 1);
    }
    buffer_add(&rows->offsets, (const char *)&offset, sizeof offset);
    rows->columns = columns;
    rows->count = rows->offsets.length / sizeof offset / columns;
}

void db_end_statement(db *db, int64_t affected) {
    db_rows *rows = db->queued;
    if (!rows)
        return;

    db->queued = rows->next;
    rows->affected = affected;
    rows->done = true;
    if (rows->expected != ANY_NUMBER && affected != rows->expected)
        db_fail(db, DB_FAILED, "a change matched %jd locked rows, not %jd", affected,
                rows->expected);
}

void db_fail_statement(db *db, const char *message, const char *code) {
    const db_rows *running = db->queued;
    bool is_commit = running && text_starts(db->script.data + running->start, "COMMIT");

    if (is_commit) /* only DB_FAILED leaves the outcome open */
        db_fail(db, DB_FAILED, "a commit failed with error %s: %s", code, message);
    else
        db_fail(db, DB_BARRED, "the database refused a statement with error %s: %s", code, message);
}

const char *db_text(const db_rows *rows, size_t row, size_t column) {
    if (row >= rows->count)
        return NULL;

    size_t cell = row * rows->columns + column;
    size_t offset;
    memcpy(&offset, rows->offsets.data + cell * sizeof offset, sizeof offset);
    if (offset == NULL_CELL)
        return NULL;

    return rows->text.data + offset;
}

bool db_whole(const db_rows *rows, size_t row, size_t column, int64_t *number) {
    const char *text = db_text(rows, row, column);
    *number = 0;
    if (!text)
        return true;

    return text_integer(text, number);
}

int64_t db_number(const db_rows *rows, size_t row, size_t column) {
    int64_t number;
    if (!db_whole(rows, row, column, &number))
        db_fail(rows->owner, DB_REFUSED, "the store holds '%.40s' where a whole number belongs",
                db_text(rows, row, column));

    return number;
}

int64_t db_number_or(const db_rows *rows, size_t row, size_t column, int64_t if_null) {
    if (!db_text(rows, row, column))
        return if_null;

    return db_number(rows, row, column);
}
