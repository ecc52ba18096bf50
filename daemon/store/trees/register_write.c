/* Changing the register. */
#include "daemon/store/trees/register.h"

#include <sodium.h>
#include <string.h>

enum { STATEMENT_BYTES = 1 << 20 };

void register_flush(store *store, register_writer *writer) {
    const char *verbs[] = {"INSERT", store->db.driver->insert_new, "REPLACE"};
    if (writer->values.length)
        db_later(
            &store->db,
            "%-s INTO pk_code (name, code, label, moved_to, implied, retired, number) VALUES %-s",
            verbs[writer->how], writer->values.data + 1);
    buffer_free(&writer->values);
}

static void add_row(store *store, buffer *values, const code_tree *tree, const char *name,
                    const code_record *record, int64_t number) {
    char printed[PKSEED_VALUE_SIZE];
    code_print(&tree->rule, &record->code, printed);
    db_add(&store->db, values, ",(%s,%s,%s,%s,%jd,%jd,%jd)", name, printed, record->label,
           record->moved_to, (int64_t)record->implied, (int64_t)record->retired, number);
}

static void add_record(store *store, buffer *values, const code_tree *tree,
                       const code_record *record) {
    char name[REGISTER_NAME_SIZE];
    register_name(tree, &record->code, name);
    add_row(store, values, tree, name, record, code_number(&tree->rule, &record->code));
}

static void send_if_full(store *store, register_writer *writer) {
    if (writer->values.length < STATEMENT_BYTES)
        return;

    register_flush(store, writer);
    db_send(&store->db);
}

void register_add(store *store, register_writer *writer, const code_tree *tree,
                  const code_record *record) {
    add_record(store, &writer->values, tree, record);
    send_if_full(store, writer);
}

bool register_try_new(store *store, const code_tree *tree, const code_record *records,
                      size_t count) {
    register_writer writer = {.how = WRITE_NEW};
    if (!db_send(&store->db))
        return true;

    for (size_t i = 0; i < count; i++)
        add_record(store, &writer.values, tree, &records[i]);
    register_flush(store, &writer);
    if (db_send(&store->db) || !store->db.duplicate)
        return true;

    db_recover(&store->db);
    return false;
}

void register_seal(store *store, register_writer *writer, const code_tree *tree,
                   const grade_code *parent, int64_t number) {
    char name[REGISTER_NAME_SIZE];
    register_seal_name(tree, parent, name);
    add_row(store, &writer->values, tree, name, &(code_record){.code = *parent}, number);
    send_if_full(store, writer);
}

static void set_retired(store *store, const code_tree *tree, const grade_code *top, int from,
                        int to) {
    for (int depth = top->depth; depth <= tree->rule.levels; depth++) {
        SCOPED_BUFFER range = {0};
        register_add_range(store, &range, tree, top, depth);
        db_later(&store->db, "UPDATE pk_code%-s SET retired = %jd WHERE %-s AND retired = %jd",
                 store->db.driver->by_primary_key, (int64_t)to, range.data, (int64_t)from);
    }
}

void register_retire(store *store, const code_tree *tree, const grade_code *top) {
    set_retired(store, tree, top, 0, top->depth);
}

void register_restore(store *store, const code_tree *tree, const grade_code *top) {
    set_retired(store, tree, top, top->depth, 0);
}

counter_spec register_gap_mark(store *store, const code_tree *tree) {
    uint8_t digest[crypto_generichash_BYTES_MIN];
    char key[NAME_SIZE], row[64] = "gaps/";
    text_fold(key, sizeof key, tree->key);
    crypto_generichash(digest, sizeof digest, (const uint8_t *)key, strlen(key), NULL, 0);
    sodium_bin2hex(row + strlen(row), sizeof row - strlen(row), digest, sizeof digest);
    return (counter_spec){KIND_LAYOUT, store_keep(store, row), .floor = 1, .ceiling = INT64_MAX};
}

void register_set_source(store *store, const code_tree *tree, const char *source) {
    code_record top = {.label = source, .retired = 1};
    char name[REGISTER_NAME_SIZE];
    register_name(tree, &top.code, name);
    db_later(&store->db, "DELETE FROM pk_code WHERE name = %s", name);

    register_writer writer = {.how = WRITE_NEW};
    if (source)
        register_add(store, &writer, tree, &top);
    register_flush(store, &writer);
}
