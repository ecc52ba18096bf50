#include "daemon/store/change.h"

#include <stdlib.h>

#define REVISION "SELECT value FROM pk_meta WHERE name = 'revision'"

int64_t change_begin(db *sql) {
    db_begin(sql);
    db_change(sql, "UPDATE pk_meta SET value = value + 1 WHERE name = 'revision'");
    return db_value(sql, REVISION);
}

void change_hold_off(db *sql) {
    db_begin(sql);
    if (*sql->driver->lock_to_read)
        db_value(sql, REVISION "%-s", sql->driver->lock_to_read);
}

json_t *change_read_definition(db *sql, definition_kind kind, const char *key) {
    const db_rows *row = db_query(
        sql, "SELECT body FROM pk_definition WHERE kind = %s AND name = %s", kind_names[kind], key);
    json_t *body = row->count ? json_loads(db_text(row, 0, 0), 0, NULL) : NULL;
    if (row->count && !body)
        db_fail(sql, DB_REFUSED, "the row '%s' of pk_definition is not JSON", key);
    return body;
}

void change_write_definition(db *sql, int64_t revision, definition_kind kind, const char *key,
                             const json_t *body) {
    char *text =
        body ? must_have(json_dumps(body, JSON_COMPACT | JSON_ENCODE_ANY)) : duplicate("{}");
    db_change(sql, "REPLACE INTO pk_definition (kind, name, body, revision) VALUES (%s,%s,%s,%jd)",
              kind_names[kind], key, text, revision);
    free(text);
}

void feed_read(db *sql, int64_t known, feed *changes) {
    json_decref(changes->definitions);
    *changes = (feed){.revision = db_value(sql, REVISION), .definitions = json_array()};
    changes->whole = known < 0 || changes->revision < known;
    if (changes->revision == known)
        return;
    const db_rows *rows = db_query(sql,
                                   "SELECT kind, name, body, revision FROM pk_definition"
                                   " WHERE revision > %jd ORDER BY revision",
                                   changes->whole ? -1 : known);
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(changes->definitions,
                              json_pack("{so so so? sI}", "kind", text_json(db_text(rows, i, 0)),
                                        "key", text_json(db_text(rows, i, 1)), "body",
                                        json_loads(db_text(rows, i, 2), 0, NULL), "revision",
                                        (json_int_t)db_number(rows, i, 3)));
}
