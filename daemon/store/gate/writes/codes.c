/* Writing pk_code, the register. */
#include "daemon/store/gate/writes/writes.h"

enum { STATEMENT_BYTES = 1 << 20 };

/* Rows on their way. */
typedef struct {
    db_writing how;
    buffer values;
} row_writer;

static void flush(store *store, row_writer *writer) {
    db_insert(&store->db, writer->how, "pk_code",
              "name, code, label, moved_to, implied, retired, number", &writer->values);
    buffer_free(&writer->values);
}

static buffer *begin_row(row_writer *writer) {
    if (writer->values.length)
        buffer_add_text(&writer->values, ",");
    return &writer->values;
}

static void add_code(store *store, row_writer *writer, const tree_record *code) {
    const rule *grades = &code->tree->rule;
    char row[REGISTER_NAME_SIZE];
    char printed[PKSEED_VALUE_SIZE];
    register_name(code->tree, &code->record.code, row);
    code_print(grades, &code->record.code, printed);

    const code_record *record = &code->record;
    int64_t number = code_number(grades, &record->code);
    db_add(&store->db, begin_row(writer), "(%s,%s,%s,%s,%jd,%jd,%jd)", row, printed, record->label,
           record->moved_to, (int64_t)record->implied, (int64_t)record->retired, number);

    if (number == 0 && record->code.depth > 0)
        store_note(store, NOTE_CODE, row, printed);
}

void write_codes(store *store, db_writing how, const tree_record *codes, size_t count) {
    row_writer writer = {.how = how};

    for (size_t i = 0; i < count; i++) {
        add_code(store, &writer, &codes[i]);
        if (writer.values.length >= STATEMENT_BYTES) {
            flush(store, &writer);
            db_send(&store->db);
        }
    }
    flush(store, &writer);
}

/* In one statement, since only that is undone. */
bool write_codes_if_new(store *store, const tree_record *codes, size_t count) {
    db_send(&store->db);
    if (!db_ok(&store->db))
        return true;

    db_try(&store->db);
    row_writer writer = {.how = WRITE_NEW};
    for (size_t i = 0; i < count; i++)
        add_code(store, &writer, &codes[i]);
    flush(store, &writer);

    db_send(&store->db);
    if (db_ok(&store->db) || !store->db.duplicate)
        return true;

    db_recover(&store->db);
    return false;
}

static void write_some_floors(store *store, const reuse_floor *floors, size_t count) {
    SCOPED_BUFFER names = {0};
    for (size_t i = 0; i < count; i++)
        db_add_item(&store->db, &names, floors[i].row);
    const db_rows *stored =
        db_query(&store->db, "SELECT name, number FROM pk_code%-s WHERE name IN (%-s)",
                 store->db.driver->by_primary_key, names.data);

    json_auto_t *highest = json_object();
    for (size_t i = 0; i < stored->count; i++)
        json_object_set_new_nocheck(highest, db_text(stored, i, 0),
                                    json_integer(db_number(stored, i, 1)));

    row_writer writer = {.how = WRITE_OVER};
    for (const reuse_floor *each = floors; each < floors + count; each++) {
        if (each->number <= get_number(highest, each->row, 0))
            continue;

        json_object_set_new_nocheck(highest, each->row, json_integer(each->number));
        db_add(&store->db, begin_row(&writer), "(%s,%s,NULL,NULL,0,0,%jd)", each->row, each->parent,
               each->number);
    }
    flush(store, &writer);
}

void write_floors(store *store, const reuse_floor *floors, size_t count) {
    for (size_t done = 0; done < count; done += ROWS_AT_ONCE)
        write_some_floors(store, floors + done, MIN(count - done, ROWS_AT_ONCE));
}

void write_retirement(store *store, const code_tree *tree, const grade_code *top, bool retired) {
    int64_t from = retired ? 0 : top->depth;
    int64_t to = retired ? top->depth : 0;

    for (int depth = top->depth; depth <= tree->rule.levels; depth++) {
        SCOPED_BUFFER range = {0};
        register_add_range(store, &range, tree, top, depth);
        db_later(&store->db, "UPDATE pk_code%-s SET retired = %jd WHERE %-s AND retired = %jd",
                 store->db.driver->by_primary_key, to, range.data, from);
    }
}

void write_copy_source(store *store, const code_tree *tree, const char *source) {
    tree_record top = {tree, {.label = source, .retired = 1}};
    char row[REGISTER_NAME_SIZE];
    register_name(tree, &top.record.code, row);

    db_later(&store->db, "DELETE FROM pk_code WHERE name = %s", row);
    if (source)
        write_codes(store, WRITE_NEW, &top, 1);
}
