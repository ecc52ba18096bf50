/* Reading the register. */
#include "daemon/store/trees/register.h"

#include <glib.h>
#include <sodium.h>
#include <string.h>

#define RECORD "SELECT code, label, moved_to, implied, retired, name FROM pk_code"

enum { FLOOR_LETTER = 'z', PARENTS_A_TRIP = 200 };

static void write_name(const code_tree *tree, int letter, const char *plain,
                       char name[REGISTER_NAME_SIZE]) {
    char *at = stpcpy(name, tree->key);
    at[0] = '\t';
    at[1] = (char)letter;
    text_fold(at + 2, CODE_LENGTH + 1, plain);
}

void register_name(const code_tree *tree, const grade_code *code, char name[REGISTER_NAME_SIZE]) {
    write_name(tree, 'a' + code->depth, code->plain, name);
}

void register_floor_name(const code_tree *tree, const grade_code *parent,
                         char name[REGISTER_NAME_SIZE]) {
    write_name(tree, FLOOR_LETTER, parent->plain, name);
}

reuse_floor register_floor(store *store, const code_tree *tree, const grade_code *parent,
                           int64_t number) {
    char row[REGISTER_NAME_SIZE];
    char printed[PKSEED_VALUE_SIZE];
    register_floor_name(tree, parent, row);
    code_print(&tree->rule, parent, printed);
    return (reuse_floor){store_keep(store, row), store_keep(store, printed), number};
}

bool register_is_floor(const char *row) {
    const char *tab = strchr(row, '\t');
    return tab && tab[1] == FLOOR_LETTER;
}

/* From the first name that begins one way, to the last that begins the other. */
static void add_between(const store *store, buffer *out, const char *low,
                        char high[REGISTER_NAME_SIZE]) {
    stpcpy(high + strlen(high), "~"); /* which sorts after any character of a code */
    db_add(&store->db, out, "name >= %s AND name < %s", low, high);
}

static void add_letters(const store *store, buffer *out, const code_tree *tree, int first, int last,
                        const char *plain) {
    char low[REGISTER_NAME_SIZE];
    char high[REGISTER_NAME_SIZE];
    write_name(tree, first, plain, low);
    write_name(tree, last, plain, high);
    add_between(store, out, low, high);
}

void register_add_range(const store *store, buffer *out, const code_tree *tree,
                        const grade_code *top, int depth) {
    add_letters(store, out, tree, 'a' + depth, 'a' + depth, top->plain);
}

static void add_whole(const store *store, buffer *out, const code_tree *tree) {
    add_letters(store, out, tree, 'a' + 1, 'a' + RULE_LEVELS, "");
}

static code_record read_record(store *store, const code_tree *tree, const db_rows *rows, size_t i) {
    code_record record = {.label = db_text(rows, i, 1),
                          .moved_to = db_text(rows, i, 2),
                          .implied = db_number(rows, i, 3),
                          .retired = (int)db_number(rows, i, 4)};
    fault why;
    if (!code_read(&tree->rule, db_text(rows, i, 0), &record.code, &why))
        db_fail(&store->db, DB_REFUSED, "pk_code is damaged: %.300s", why.message);
    return record;
}

static size_t read_records(store *store, const code_tree *tree, const db_rows *rows,
                           code_record **records) {
    *records = store_allocate(store, rows->count * sizeof **records);
    for (size_t i = 0; i < rows->count; i++)
        (*records)[i] = read_record(store, tree, rows, i);

    if (!store_ok(store))
        return 0;

    return rows->count;
}

void register_read(store *store, const code_tree *tree, const grade_code *codes, size_t count,
                   register_locking locking, const code_record **found) {
    if (count == 0)
        return;

    char name[REGISTER_NAME_SIZE];
    SCOPED_BUFFER names = {0};
    for (size_t i = 0; i < count; i++) {
        register_name(tree, &codes[i], name);
        db_add_item(&store->db, &names, name);
    }

    const db_driver *driver = store->db.driver;
    const char *locks[] = {[REGISTER_PEEK] = "",
                           [REGISTER_SHARE] = driver->lock_to_read,
                           [REGISTER_LOCK] = driver->lock_to_write};
    const db_rows *rows = db_query(&store->db, RECORD "%-s WHERE name IN (%-s)%-s",
                                   driver->by_primary_key, names.data, locks[locking]);

    code_record *records;
    size_t record_count = read_records(store, tree, rows, &records);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < record_count; i++)
        g_hash_table_insert(by_name, (char *)db_text(rows, i, 5), &records[i]);

    for (size_t i = 0; i < count; i++) {
        register_name(tree, &codes[i], name);
        found[i] = g_hash_table_lookup(by_name, name);
    }
}

static const db_rows *select_page(store *store, const char *condition, int64_t offset,
                                  int64_t limit) {
    return db_query(&store->db, RECORD " WHERE %-s ORDER BY name LIMIT %jd OFFSET %jd", condition,
                    limit, offset);
}

static size_t read_page(store *store, const code_tree *tree, const char *condition, int64_t offset,
                        int64_t limit, code_record **records) {
    return read_records(store, tree, select_page(store, condition, offset, limit), records);
}

size_t register_children(store *store, const code_tree *tree, const grade_code *parent,
                         int64_t offset, int64_t limit, code_record **records) {
    SCOPED_BUFFER condition = {0};
    register_add_range(store, &condition, tree, parent, parent->depth + 1);
    buffer_add_text(&condition, " AND retired = 0");
    return read_page(store, tree, condition.data, offset, limit, records);
}

size_t register_page(store *store, const code_tree *tree, const grade_code *after, int64_t most,
                     code_record **records) {
    const grade_code before_all = {"", 1};
    if (!after)
        after = &before_all;

    char low[REGISTER_NAME_SIZE];
    register_name(tree, after, low);
    stpcpy(low + strlen(low), " "); /* just past it, and before any other code */

    char high[REGISTER_NAME_SIZE];
    write_name(tree, 'a' + RULE_LEVELS, "", high);

    SCOPED_BUFFER condition = {0};
    add_between(store, &condition, low, high);
    return read_page(store, tree, condition.data, 0, most, records);
}

static void add_has_text(const store *store, buffer *out, const char *text) {
    buffer_add_text(out, " AND retired = 0 AND (");
    db_add_contains(&store->db, out, "label", text);
    buffer_add_text(out, " OR ");
    db_add_contains(&store->db, out, "code", text);
    buffer_add_text(out, ")");
}

size_t register_find(store *store, const code_tree *tree, const char *text, int64_t offset,
                     int64_t limit, code_record **records) {
    SCOPED_BUFFER condition = {0};
    add_whole(store, &condition, tree);
    add_has_text(store, &condition, text);
    return read_page(store, tree, condition.data, offset, limit, records);
}

size_t register_find_in_all(store *store, const code_tree *tree, const char *text, int64_t offset,
                            int64_t limit, code_record **records, const char ***keys) {
    g_autofree char *low = g_strconcat(tree->type.key, "##", NULL);
    g_autofree char *high = g_strconcat(tree->type.key, "#$", NULL);
    const char floor[] = {'\t', FLOOR_LETTER, '\0'};

    SCOPED_BUFFER condition = {0};
    buffer_add_text(&condition, "((");
    add_whole(store, &condition, tree);
    db_add(&store->db, &condition, ") OR (name >= %s AND name < %s)) AND NOT ", low, high);
    db_add_contains(&store->db, &condition, "name", floor);
    add_has_text(store, &condition, text);

    const db_rows *rows = select_page(store, condition.data, offset, limit);
    *keys = store_allocate(store, rows->count * sizeof **keys);
    for (size_t i = 0; i < rows->count; i++) {
        char *key = db_keep(&store->db, db_text(rows, i, 5));
        key[strcspn(key, "\t")] = '\0';
        (*keys)[i] = key;
    }

    return read_records(store, tree, rows, records);
}

size_t register_subtree(store *store, const code_tree *tree, const grade_code *top, int64_t most,
                        code_record **records) {
    SCOPED_BUFFER all = {0};
    size_t total = 0;

    for (int depth = top->depth + 1; depth <= tree->rule.levels; depth++) {
        SCOPED_BUFFER condition = {0};
        register_add_range(store, &condition, tree, top, depth);

        code_record *level;
        size_t count = read_page(store, tree, condition.data, 0, most - (int64_t)total, &level);
        buffer_add(&all, (const char *)level, count * sizeof *level);
        total += count;
    }

    *records = store_allocate(store, all.length);
    memcpy(*records, buffer_text(&all), all.length);
    return total;
}

void register_count(store *store, const code_tree *tree, const grade_code *parents, size_t count,
                    family_size *sizes) {
    const db_rows **asked = store_allocate(store, count * sizeof(db_rows *));
    for (size_t i = 0; i < count; i++) {
        char floor[REGISTER_NAME_SIZE];
        SCOPED_BUFFER children = {0};
        register_floor_name(tree, &parents[i], floor);
        register_add_range(store, &children, tree, &parents[i], parents[i].depth + 1);
        asked[i] =
            db_later(&store->db,
                     "SELECT COUNT(CASE retired WHEN 0 THEN 1 END), COUNT(CASE WHEN number > "
                     "COALESCE((SELECT number FROM pk_code WHERE name = %s), 0) THEN 1 END),"
                     " (SELECT number FROM pk_code WHERE name = %s) FROM pk_code WHERE %-s",
                     floor, floor, children.data);
        if ((i + 1) % PARENTS_A_TRIP == 0 || i + 1 == count)
            db_send(&store->db);
    }

    for (size_t i = 0; i < count; i++)
        sizes[i] = (family_size){db_number(asked[i], 0, 0), db_number(asked[i], 0, 1),
                                 db_number(asked[i], 0, 2)};
}

void register_free_numbers(store *store, const code_tree *tree, const grade_code *parent,
                           int64_t above, int64_t *numbers, size_t count) {
    SCOPED_BUFFER children = {0};
    register_add_range(store, &children, tree, parent, parent->depth + 1);
    const db_rows *used =
        db_query(&store->db, "SELECT number FROM pk_code WHERE %-s AND number > %jd ORDER BY name",
                 children.data, above);

    size_t found = 0;
    size_t passed = 0;
    int64_t number = above;
    while (found < count) {
        number++;
        if (number == db_number(used, passed, 0)) /* which is 0 past the last row */
            passed++;
        else
            numbers[found++] = number;
    }
}

size_t register_floors(store *store, const code_tree *tree, grade_code **parents,
                       int64_t **numbers) {
    SCOPED_BUFFER condition = {0};
    add_letters(store, &condition, tree, FLOOR_LETTER, FLOOR_LETTER, "");
    const db_rows *rows =
        db_query(&store->db, "SELECT code, number FROM pk_code WHERE %-s", condition.data);

    *parents = store_allocate(store, rows->count * sizeof **parents);
    *numbers = store_allocate(store, rows->count * sizeof **numbers);
    size_t count = 0;

    for (size_t i = 0; i < rows->count; i++) {
        fault ignored;
        if (!code_read(&tree->rule, db_text(rows, i, 0), &(*parents)[count], &ignored))
            continue;

        (*numbers)[count] = db_number(rows, i, 1);
        count++;
    }

    return count;
}

int64_t register_size(store *store, const code_tree *tree, int64_t most) {
    SCOPED_BUFFER condition = {0};
    add_whole(store, &condition, tree);
    return db_value(
        &store->db,
        "SELECT COUNT(*) FROM (SELECT 1 FROM pk_code WHERE %-s LIMIT %jd) AS some_codes",
        condition.data, most);
}

bool register_has_type(store *store, name type) {
    code_tree unscoped = {.key = type.key};
    if (register_size(store, &unscoped, 1) > 0)
        return true;

    SCOPED_BUFFER condition = {0};
    store_add_scope_range(store, &condition, "name", type);
    return db_value(&store->db, "SELECT 1 FROM pk_code WHERE %-s LIMIT 1", condition.data) != 0;
}

counter_spec register_gap_mark(store *store, const code_tree *tree) {
    char key[NAME_SIZE];
    text_fold(key, sizeof key, tree->key);

    uint8_t digest[crypto_generichash_BYTES_MIN];
    crypto_generichash(digest, sizeof digest, (const uint8_t *)key, strlen(key), NULL, 0);

    char row[64] = "gaps/";
    sodium_bin2hex(row + strlen(row), sizeof row - strlen(row), digest, sizeof digest);

    return (counter_spec){KIND_LAYOUT, store_keep(store, row), .floor = 1, .ceiling = INT64_MAX};
}
