#include "daemon/store/db.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const db_rows no_rows;

bool db_ok(const db *sql) {
    return sql->status == DB_OK;
}

void db_fail(db *sql, db_status status, const char *format, ...) {
    if (!db_ok(sql))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sql->error, sizeof sql->error, format, arguments);
    va_end(arguments);
    sql->status = status;
}

static void free_newest(db *sql) {
    db_rows *rows = sql->rows;
    sql->rows = rows->older;
    buffer_free(&rows->text);
    buffer_free(&rows->offsets);
    free(rows);
}

void db_forget(db *sql) {
    while (sql->rows)
        free_newest(sql);
}

static const db_rows *run(db *sql, const char *text, size_t length) {
    if (db_ok(sql) && !sql->handle)
        sql->driver->connect(sql);
    if (!db_ok(sql))
        return &no_rows;
    db_rows *rows = allocate(sizeof *rows);
    rows->older = sql->rows;
    sql->rows = rows;
    sql->affected = 0;
    sql->statements++;
    sql->driver->run(sql, text, length);
    if (db_ok(sql) && rows->count > 0)
        return rows;
    free_newest(sql);
    return &no_rows;
}

void db_close(db *sql) {
    if (sql->handle)
        sql->driver->disconnect(sql);
    sql->handle = NULL;
    sql->in_transaction = false;
    db_forget(sql);
}

void db_reset(db *sql) {
    if (sql->in_transaction && !sql->dropped && sql->handle) {
        sql->status = DB_OK;
        run(sql, "ROLLBACK", strlen("ROLLBACK"));
        sql->dropped = !db_ok(sql);
    }
    if (sql->dropped)
        db_close(sql);
    db_forget(sql);
    sql->status = DB_OK;
    sql->in_transaction = sql->dropped = false;
    sql->statements = 0;
}

static void add_quoted(const db *sql, buffer *out, const char *text) {
    if (!text) {
        buffer_add_text(out, "NULL");
        return;
    }
    buffer_add(out, "'", 1);
    while (*text) {
        size_t plain = strcspn(text, sql->driver->backslash_escapes ? "'\\" : "'");
        buffer_add(out, text, plain);
        text += plain;
        if (*text)
            memset(buffer_extend(out, 2), *text++, 2);
    }
    buffer_add(out, "'", 1);
}

static void add_list(const db *sql, buffer *out, const char *format, va_list arguments) {
    for (;;) {
        size_t plain = strcspn(format, "%");
        buffer_add(out, format, plain);
        format += plain;
        if (!*format)
            return;
        if (format[1] == 's') {
            add_quoted(sql, out, va_arg(arguments, const char *));
        } else if (format[1] == '-') {
            buffer_add_text(out, va_arg(arguments, const char *));
        } else {
            char digits[24];
            assert(text_starts(format, "%jd"));
            snprintf(digits, sizeof digits, "%jd", va_arg(arguments, intmax_t));
            buffer_add_text(out, digits);
        }
        format += format[1] == 's' ? 2 : 3;
    }
}

#define FORMAT_INTO(out) \
    va_list arguments; \
    va_start(arguments, format); \
    add_list(sql, out, format, arguments); \
    va_end(arguments)

void db_add(const db *sql, buffer *out, const char *format, ...) {
    FORMAT_INTO(out);
}

const db_rows *db_query(db *sql, const char *format, ...) {
    SCOPED_BUFFER text = {0};
    FORMAT_INTO(&text);
    return run(sql, text.data, text.length);
}

int64_t db_change(db *sql, const char *format, ...) {
    SCOPED_BUFFER text = {0};
    FORMAT_INTO(&text);
    run(sql, text.data, text.length);
    return db_ok(sql) ? sql->affected : 0;
}

int64_t db_value(db *sql, const char *format, ...) {
    SCOPED_BUFFER text = {0};
    FORMAT_INTO(&text);
    const db_rows *rows = run(sql, text.data, text.length);
    int64_t value = db_number(rows, 0, 0);
    if (rows != &no_rows)
        free_newest(sql);
    return value;
}

void db_add_like(const db *sql, buffer *out, const char *column, const char *before,
                 const char *text, const char *after) {
    SCOPED_BUFFER pattern = {0};
    buffer_add_text(&pattern, before);
    for (; *text; text++) {
        if (strchr("%_!", *text))
            buffer_add(&pattern, "!", 1);
        buffer_add(&pattern, text, 1);
    }
    buffer_add_text(&pattern, after);
    db_add(sql, out, "%-s LIKE %s ESCAPE '!'", column, pattern.data);
}

void db_begin(db *sql) {
    db_change(sql, "%-s", sql->driver->begin);
    sql->in_transaction = db_ok(sql);
}

bool db_commit(db *sql) {
    if (sql->in_transaction)
        db_change(sql, "COMMIT");
    if (db_ok(sql))
        sql->in_transaction = false;
    return db_ok(sql);
}

void db_script(db *sql, const char *script) {
    for (const char *end; (end = strstr(script, ";\n")); script = end + 2)
        run(sql, script, (size_t)(end - script));
}

void db_take_cell(db *sql, size_t columns, const char *text) {
    db_rows *rows = sql->rows;
    size_t offset = text ? rows->text.length : SIZE_MAX;
    if (text)
        buffer_add(&rows->text, text, strlen(text) + 1);
    buffer_add(&rows->offsets, (const char *)&offset, sizeof offset);
    rows->columns = columns;
    rows->count = rows->offsets.length / sizeof offset / columns;
}

const char *db_text(const db_rows *rows, size_t row, size_t column) {
    size_t offset = SIZE_MAX;
    if (row < rows->count)
        memcpy(&offset, rows->offsets.data + (row * rows->columns + column) * sizeof offset,
               sizeof offset);
    return offset == SIZE_MAX ? NULL : rows->text.data + offset;
}

int64_t db_number(const db_rows *rows, size_t row, size_t column) {
    const char *text = db_text(rows, row, column);
    return text ? strtoll(text, NULL, 10) : 0;
}
