/* Writing SQL, so that a user's text stays text. Nothing here talks to a server. */
#include "daemon/store/drivers/db.h"

#include <assert.h>
#include <string.h>

static void add_quoted(const db *db, buffer *out, const char *text) {
    if (!text) {
        buffer_add_text(out, "NULL");
        return;
    }

    const char *doubled = "'";
    if (db->driver->escapes && strchr(text, '\\')) {
        doubled = "'\\";
        buffer_add_text(out, db->driver->escapes);
    }

    buffer_add(out, "'", 1);
    for (;;) {
        size_t plain = strcspn(text, doubled);
        buffer_add(out, text, plain);
        text += plain;
        if (!*text)
            break;

        memset(buffer_extend(out, 2), *text, 2);
        text++;
    }

    buffer_add(out, "'", 1);
}

void db_add_list(const db *db, buffer *out, const char *format, va_list values) {
    for (;;) {
        size_t plain = strcspn(format, "%");
        buffer_add(out, format, plain);
        format += plain;
        if (!*format)
            return;

        if (format[1] == 's') {
            add_quoted(db, out, va_arg(values, const char *));
            format += strlen("%s");
        } else if (format[1] == '-') {
            buffer_add_text(out, va_arg(values, const char *));
            format += strlen("%-s");
        } else {
            assert(text_starts(format, "%jd"));
            buffer_add_number(out, va_arg(values, intmax_t));
            format += strlen("%jd");
        }
    }
}

void db_add(const db *db, buffer *out, const char *format, ...) {
    va_list values;
    va_start(values, format);
    db_add_list(db, out, format, values);
    va_end(values);
}

void db_add_comma(buffer *list) {
    if (list->length > 0)
        buffer_add(list, ",", 1);
}

void db_add_item(const db *db, buffer *list, const char *text) {
    db_add_comma(list);
    add_quoted(db, list, text);
}

const char *db_caseless_text(const db *db, const char *text, char room[NAME_SIZE]) {
    if (!text || !db->driver->folds_in_sql)
        return text;

    text_fold(room, NAME_SIZE, text);
    return room;
}

static void add_pattern(const db *db, buffer *out, const char *before, const char *text) {
    SCOPED_BUFFER pattern = {0};
    buffer_add_text(&pattern, before);
    for (; *text; text++) {
        if (strchr("%_!", *text))
            buffer_add(&pattern, "!", 1);
        buffer_add(&pattern, text, 1);
    }

    buffer_add_text(&pattern, "%");

    db_add(db, out, " %s ESCAPE '!'", pattern.data);
}

void db_add_contains(const db *db, buffer *out, const char *column, const char *text) {
    db_add(db, out, "%-s %-s", column, db->driver->caseless_like);
    add_pattern(db, out, "%", text);
}

void db_add_starts(const db *db, buffer *out, const char *column, const char *text) {
    db_add(db, out, "%-s LIKE", column);
    add_pattern(db, out, "", text);
}
