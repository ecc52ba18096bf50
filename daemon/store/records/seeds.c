#include "daemon/store/records/seeds.h"

#include "daemon/store/records/tenants.h"

#include "daemon/store/columns.h"
#include "daemon/store/names/collation.h"
#include "daemon/store/names/names.h"

#include <glib.h>
#include <string.h>
#include <sys/param.h>

static int64_t count_marks(const char *text, char mark) {
    int64_t count = 0;
    for (; *text; text++)
        count += *text == mark;

    return count;
}

/* LIKE goes by single characters, but a collation also equates names of unequal length, such as an
 * accent written on its own. Whatever follows the separator sorts before 'z'. */
static void add_other_spellings(const store *store, buffer *out, const char *type,
                                const char *separator) {
    SCOPED_BUFFER start = {0};
    SCOPED_BUFFER end = {0};
    buffer_printf(&start, "%s%s", type, separator);
    buffer_printf(&end, "%sz", start.data);

    const db *db = &store->db;
    db_add(db, out, " OR (type > %s AND type < %s AND ", start.data, end.data);
    db->driver->collating->add_start(db, out, separator, count_marks(start.data, *separator));
    db_add(db, out, " = %s)", type);
}

void seeds_add_condition(const store *store, buffer *out, definition_kind kind, name type,
                         unsigned which) {
    const char *column = rows_column(store, kind);
    if (which & SEEDS_OWN)
        db_add(&store->db, out, "(%-s = %s", column, ROWS_TEXT(store, kind, type.text));
    else
        buffer_add_text(out, "(0 = 1");

    if (which & SEEDS_PARTS) {
        SCOPED_BUFFER start = {0};
        buffer_printf(&start, "%s%s", type.text, counter_separator(kind));
        buffer_add_text(out, " OR ");
        db_add_starts(&store->db, out, column, ROWS_TEXT(store, kind, start.data));
    }
    if (which & SEEDS_PARTS && kind != KIND_LAYOUT && collation_equates_more(store))
        add_other_spellings(store, out, type.text, counter_separator(kind));

    buffer_add_text(out, ")");
}

static size_t take_rows(store *store, const db_rows *found, seed_row **rows) {
    *rows = store_allocate(store, MAX(found->count, 1) * sizeof **rows);
    for (size_t i = 0; i < found->count; i++)
        (*rows)[i] = (seed_row){db_text(found, i, 0), db_number(found, i, 1)};

    return found->count;
}

size_t seeds_of_type(store *store, definition_kind kind, name type, unsigned which, int64_t most,
                     seed_row **rows) {
    SCOPED_BUFFER condition = {0};
    seeds_add_condition(store, &condition, kind, type, which);

    if (most == 0)
        most = INT64_MAX;

    /* Its own row goes by its name, however another writer has spelled it. */
    const db_rows *found = db_query(
        &store->db,
        "SELECT CASE WHEN %-s = %s THEN %s ELSE type END, value FROM %-s WHERE %-s LIMIT %jd",
        rows_column(store, kind), ROWS_TEXT(store, kind, type.text), type.text, rows_table(kind),
        condition.data, most);
    return take_rows(store, found, rows);
}

/* The search also finds the rows of a type TYPE-MORE, which is longer and has more dashes. */
static bool is_same_type(store *store, const char *spelled, name type) {
    if (!collation_equates_more(store))
        return text_equal(store_kept_key(store, spelled), type.key);

    return text_characters(spelled) == text_characters(type.text) ||
           count_marks(spelled, '-') == count_marks(type.text, '-');
}

size_t seeds_of_rule(store *store, name type, seed_row **rows) {
    size_t count = seeds_of_type(store, KIND_RULE, type, SEEDS_PARTS, 0, rows);
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        seed_row row = (*rows)[i];

        /* MySQL passes over spaces at the end of a name, so an adopted table may have them. */
        row.name = g_strchomp(db_keep(&store->db, row.name));

        counter_parts parts;
        if (!counter_split(KIND_RULE, row.name, &parts))
            continue;
        if (!is_same_type(store, parts.name.type, type))
            continue;

        SCOPED_BUFFER respelled = {0};
        buffer_printf(&respelled, "%s%s", type.text, row.name + strlen(parts.name.type));
        (*rows)[kept++] = (seed_row){store_keep(store, respelled.data), row.value};
    }

    return kept;
}

static bool is_code_row(store *store, const char *row) {
    counter_parts parts;
    if (!counter_split(KIND_RULE, row, &parts))
        return false;
    if (!name_spans_find(PLACE_ROW, row).is_serial)
        return true;

    name_question type = {NAME_TYPE, .spelling = parts.name.type};
    names_look_up(store, &type, 1);
    return type.state == NAME_STORED;
}

size_t seeds_keep_used_serials(store *store, seed_row *rows, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (rows[i].value > 0 && !is_code_row(store, rows[i].name))
            rows[kept++] = rows[i];
    }

    return kept;
}

bool seeds_any(store *store) {
    return db_query(&store->db, "SELECT 1 FROM pk_seed LIMIT 1")->count > 0;
}

size_t seeds_page(store *store, name type, const char *start, char after[NAME_SIZE], int64_t most,
                  seed_row **rows) {
    SCOPED_BUFFER prefix = {0};
    SCOPED_BUFFER condition = {0};
    buffer_printf(&prefix, "%s#%s", type.text, start);

    const char *column = store_row_column(store);
    if (*after)
        db_add(&store->db, &condition, "%-s > %s AND ", column, ROW_TEXT(store, after));
    db_add_starts(&store->db, &condition, column, ROW_TEXT(store, prefix.data));

    const db_rows *found =
        db_query(&store->db, "SELECT type, value FROM pk_seed%-s WHERE %-s ORDER BY %-s LIMIT %jd",
                 store->facts.by_name, condition.data, column, most);
    size_t count = take_rows(store, found, rows);
    if (count > 0)
        text_copy(after, NAME_SIZE, (*rows)[count - 1].name);
    return count;
}

static void add_scope_condition(store *store, buffer *out, name type, name scope) {
    if (!scope.text) {
        seeds_add_condition(store, out, KIND_SERIAL, type, SEEDS_OWN | SEEDS_PARTS);
        return;
    }

    SCOPED_BUFFER start = {0};
    buffer_printf(&start, "%s#", type.key);
    const char **counters;
    size_t count = tenants_counters(store, scope, start.data, &counters);

    SCOPED_BUFFER names = {0};
    for (size_t i = 0; i < count; i++) {
        if (text_equal(counter_scope_in(counters[i]), scope.key))
            db_add_item(&store->db, &names, counters[i]);
    }

    if (names.length > 0)
        db_add(&store->db, out, "%-s IN (%-s)", store_row_column(store), names.data);
    else
        buffer_add_text(out, "0 = 1");
}

size_t seeds_of_scope(store *store, name type, name scope, seed_row **rows) {
    SCOPED_BUFFER condition = {0};
    add_scope_condition(store, &condition, type, scope);

    const db_rows *found = db_query(&store->db, "SELECT type, value FROM pk_seed%-s WHERE %-s",
                                    store->facts.by_name, condition.data);
    return take_rows(store, found, rows);
}

void seeds_lock(store *store, name type, name scope) {
    SCOPED_BUFFER condition = {0};
    add_scope_condition(store, &condition, type, scope);
    db_later(&store->db, "SELECT value FROM pk_seed%-s WHERE %-s%-s", store->facts.by_name,
             condition.data, store->db.driver->lock_to_write);
}

void seeds_lock_tenant(store *store, name scope) {
    const char **counters;
    size_t count = tenants_counters(store, scope, "", &counters);

    SCOPED_BUFFER names = {0};
    for (size_t i = 0; i < count; i++)
        db_add_item(&store->db, &names, counters[i]);

    if (count > 0)
        db_later(&store->db, "SELECT value FROM pk_seed%-s WHERE %-s IN (%-s)%-s",
                 store->facts.by_name, store_row_column(store), names.data,
                 store->db.driver->lock_to_write);
}

/* counter_group_length, in SQL. */
static void add_group(const store *store, buffer *out) {
    const db_driver *driver = store->db.driver;
    db_add(&store->db, out, "SUBSTR(%-s, 1, %-s(REPLACE(%-s, '|', '#'), '#') - 1)",
           store_row_column(store), driver->position, driver->type_and_mark);
}

/* Has one row stand for each large group. Returns {group, counters, value} by that row. */
static json_t *fold_groups(store *store, const char *group, buffer *condition) {
    const db_rows *large = db_query(
        &store->db,
        "SELECT MIN(type), COUNT(*), MAX(value) FROM pk_seed GROUP BY %-s HAVING COUNT(*) > %jd",
        group, (int64_t)GROUP_FOLDED_ABOVE);
    json_t *folded = json_object();
    SCOPED_BUFFER groups = {0};
    SCOPED_BUFFER firsts = {0};

    for (size_t i = 0; i < large->count; i++) {
        const char *first = db_text(large, i, 0);
        char name[NAME_SIZE];
        text_copy(name, MIN(counter_group_length(first) + 1, sizeof name), first);
        db_add_item(&store->db, &groups, ROW_TEXT(store, name));
        db_add_item(&store->db, &firsts, first);

        json_int_t counters = db_number(large, i, 1);
        json_int_t value = db_number(large, i, 2);
        json_t *summary =
            json_pack("{so sI sI}", "group", text_json(name), "counters", counters, "value", value);
        json_object_set_new_nocheck(folded, first, summary);
    }

    if (large->count > 0)
        db_add(&store->db, condition, " AND (%-s NOT IN (%-s) OR type IN (%-s))", group,
               groups.data, firsts.data);
    return folded;
}

static void add_selection(const store *store, buffer *out, const char *group,
                          const list_arguments *page, json_t *hidden) {
    SCOPED_BUFFER names = {0};
    const char *name;
    const json_t *ignored;
    json_object_foreach (hidden, name, ignored) {
        db_add_item(&store->db, &names, ROW_TEXT(store, name));
    }

    if (names.length > 0)
        db_add(&store->db, out, "%-s NOT IN (%-s)", group, names.data);
    else
        buffer_add_text(out, "1 = 1");

    const char *column = store_row_column(store);
    if (page->after)
        db_add(&store->db, out, " AND %-s %-s %s", column, page->reverse ? "<" : ">",
               ROW_TEXT(store, page->after));
    if (page->within) {
        db_add(&store->db, out, " AND %-s = %s AND ", group, ROW_TEXT(store, page->within));
        db_add_starts(&store->db, out, column, ROW_TEXT(store, page->within));
    }
}

static void add_order(const store *store, buffer *out, const list_arguments *page) {
    bool by_name = !page->sort || text_equal(page->sort, "type");
    buffer_add_text(out, by_name ? store_row_column(store) : page->sort);
    if (page->reverse)
        buffer_add_text(out, " DESC");
    if (!by_name)
        buffer_printf(out, ", %s", store_row_column(store));
}

json_t *seeds_list(store *store, const list_arguments *page, json_t *hidden) {
    static const column columns[] = {{"type", COLUMN_TEXT, .searched = true},
                                     {"value", COLUMN_NUMBER, .sql = NULL},
                                     {"version", COLUMN_NUMBER, .sql = NULL},
                                     {0}};

    SCOPED_BUFFER group = {0};
    SCOPED_BUFFER condition = {0};
    SCOPED_BUFFER order = {0};
    add_group(store, &group);
    add_selection(store, &condition, group.data, page, hidden);
    add_order(store, &order, page);

    json_auto_t *folded = NULL;
    if (list_is_grouped(page))
        folded = fold_groups(store, group.data, &condition);

    json_t *listed = columns_page(store, columns, "pk_seed", condition.data, order.data, page);

    json_t *row;
    size_t index;
    json_array_foreach (json_object_get(listed, "rows"), index, row) {
        json_object_update(row, json_object_get(folded, get_text(row, "type", "")));
    }

    return listed;
}

void seeds_add_widening(const store *store, buffer *statement, buffer *collation) {
    store->db.driver->add_widening(&store->facts, statement, collation);
}

bool seeds_widen(store *store, const char *statement) {
    db_change(&store->db, "%-s", statement);
    if (store->db.status != DB_REFUSED)
        return true;

    db_reset(&store->db);
    return false;
}

static bool quote_table(const store *store, const char *name, buffer *out) {
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$-";

    char quote = store->db.driver->name_quote;
    for (int part = 0; part < 2; part++) {
        size_t length = strspn(name, allowed);
        if (part > 0)
            buffer_add_text(out, ".");
        buffer_printf(out, "%c%.*s%c", quote, (int)length, name, quote);

        if (length == 0)
            return false;
        if (name[length] != '.')
            return name[length] == '\0';

        name += length + 1;
    }
    return false;
}

static bool refuse_foreign_row(const char *name, const char *value, fault *why) {
    if (!name)
        name = "NULL";
    if (!value)
        value = "NULL";

    return fail(why, PKSEED_BAD_REQUEST,
                "the row '%.200s' cannot be taken over: its max_id is '%.40s', which is not "
                "a whole number. If a spreadsheet has rewritten it, copy the table again",
                name, value);
}

bool seeds_read_foreign(store *store, const char *table, const char *name_column, seed_row **rows,
                        size_t *count, fault *why) {
    db *db = &store->db;
    SCOPED_BUFFER quoted = {0};
    if (!quote_table(store, table, &quoted))
        return fail(why, PKSEED_BAD_REQUEST, "'table' is TABLE or DATABASE.TABLE");

    const db_rows *found =
        db_query(db, "SELECT %-s, max_id FROM %-s ORDER BY 1", name_column, quoted.data);
    if (db->status == DB_MISSING || db->status == DB_REFUSED) {
        const char *advice = "";
        if (db->status == DB_REFUSED)
            advice = ". The daemon's account needs SELECT on it";

        fault_set(why, PKSEED_NOT_FOUND, "cannot read %s: %s%s", table, db->error, advice);
        db_reset(db);
        return false;
    }

    *count = found->count;
    *rows = store_allocate(store, found->count * sizeof **rows);
    for (size_t i = 0; i < found->count; i++) {
        seed_row *row = &(*rows)[i];
        row->name = db_text(found, i, 0);

        const char *value = db_text(found, i, 1);
        bool is_whole = db_whole(found, i, 1, &row->value);
        if (!value || !is_whole)
            return refuse_foreign_row(row->name, value, why);
    }
    return true;
}

const char *seeds_find_stride(store *store, const char *table) {
    SCOPED_BUFFER quoted = {0};
    quote_table(store, table, &quoted);
    db_try(&store->db);
    const db_rows *found =
        db_query(&store->db, "SELECT biz_type FROM %-s WHERE CAST(delta AS DECIMAL) > 1 LIMIT 1",
                 quoted.data);
    if (store->db.status == DB_REFUSED) { /* a copy may have left the column out */
        db_recover(&store->db);
        store->db.dropped = false;
    }
    return db_text(found, 0, 0);
}
