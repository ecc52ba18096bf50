/* The definitions, names and claims that this daemon could put back into a store that lost them. */
#include "daemon/store/high_water/file.h"

#include "common/model/definition.h"

#include <stdlib.h>

enum { STATEMENT_BYTES = 1 << 18 };

static void insert_definitions(db *own, buffer *values) {
    if (values->length > 0)
        db_change(own,
                  "INSERT INTO definition VALUES %-s ON CONFLICT (kind, name) DO UPDATE"
                  " SET body = excluded.body, revision = excluded.revision"
                  " WHERE excluded.revision >= revision",
                  values->data);
    buffer_cut(values, 0);
}

static void write_definitions(db *own, const json_t *changes, int64_t after) {
    SCOPED_BUFFER values = {0};
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        const char *kind = get_text(change, "kind", "");
        const json_t *body = json_object_get(change, "body");
        int64_t revision = get_number(change, "revision", 0);
        if (revision <= after || !json_is_object(body) || !kind_is_lasting(kind_from_name(kind)))
            continue;

        char *text = must_have(json_dumps(body, JSON_COMPACT));
        db_add_comma(&values);
        db_add(own, &values, "(%s,%s,%s,%jd)", kind, get_text(change, "key", ""), text, revision);
        free(text);

        if (values.length > STATEMENT_BYTES)
            insert_definitions(own, &values);
    }

    insert_definitions(own, &values);
}

void high_water_follow(high_water *high_water, db *caller, int64_t fence,
                       const high_water_changes *seen) {
    db *own = file_enter(high_water);
    const high_water_visit *visit = &high_water->visit;
    bool starts_afresh = seen->whole && seen->recoveries > visit->recoveries;
    bool goes_on = seen->recoveries == visit->recoveries && seen->revision > visit->revision;
    if (!(starts_afresh || goes_on) || !file_admits(high_water, caller, fence)) {
        file_leave(high_water, caller);
        return;
    }

    db_begin(own);
    if (starts_afresh)
        db_later(own, "DELETE FROM definition WHERE kind NOT IN (%s, %s) OR revision > %jd",
                 kind_names[KIND_SERIES], kind_names[KIND_ADDED], seen->revision);
    write_definitions(own, seen->changes, starts_afresh ? -1 : visit->revision);
    db_later(own, "UPDATE visit SET recoveries = %jd, revision = %jd", seen->recoveries,
             seen->revision);
    db_commit(own);

    file_read_visit(high_water);
    file_leave_written(high_water, caller);
}

void high_water_keep_definitions(high_water *high_water, db *caller, int64_t fence,
                                 const json_t *changes) {
    if (json_array_size(changes) == 0)
        return;

    db *own = file_enter(high_water);
    if (file_admits(high_water, caller, fence))
        write_definitions(own, changes, -1);
    file_leave(high_water, caller);
}

json_t *high_water_definitions(high_water *high_water, db *caller, const char *kind,
                               const char *after, int64_t most) {
    db *own = file_enter(high_water);
    const db_rows *rows = db_query(own,
                                   "SELECT name, body, revision FROM definition WHERE kind = %s"
                                   " AND name > %s ORDER BY name LIMIT %jd",
                                   kind, after, most);

    json_t *page = json_array();
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(page, json_pack("{so so? sI}", "key", text_json(db_text(rows, i, 0)),
                                              "body", json_loads(db_text(rows, i, 1), 0, NULL),
                                              "revision", (json_int_t)db_number(rows, i, 2)));

    file_leave(high_water, caller);
    return page;
}

void high_water_add_note(const high_water *high_water, buffer *notes, note_kind kind,
                         const char *text, const char *detail) {
    db_add_comma(notes);
    db_add(&high_water->db, notes, "(%jd,%s,%s)", (int64_t)kind, text, detail);
}

void high_water_save_notes(high_water *high_water, db *caller, int64_t fence, const buffer *notes) {
    if (notes->length == 0)
        return;

    db *own = file_enter(high_water);
    if (file_admits(high_water, caller, fence))
        db_change(own, "INSERT OR IGNORE INTO note VALUES %-s", notes->data);
    file_leave(high_water, caller);
}

json_t *high_water_notes(high_water *high_water, db *caller, note_kind kind, const json_t *after,
                         int64_t most) {
    db *own = file_enter(high_water);
    const db_rows *rows =
        db_query(own,
                 "SELECT text, detail FROM note WHERE kind = %jd AND (text, detail) > (%s, %s)"
                 " ORDER BY text, detail LIMIT %jd",
                 (int64_t)kind, get_text(after, "text", ""), get_text(after, "detail", ""), most);

    json_t *page = json_array();
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(page, json_pack("{so so}", "text", text_json(db_text(rows, i, 0)),
                                              "detail", text_json(db_text(rows, i, 1))));

    file_leave(high_water, caller);
    return page;
}
