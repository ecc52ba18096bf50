#include "daemon/store/reserve/ancestors.h"

#include <glib.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/store/gate/writes/writes.h"
#include "daemon/store/trees/claims.h"

bool ancestors_allow(const code_tree *tree, const grade_code *parent,
                     const code_record *const *line, fault *why) {
    if (line[0] && line[0]->moved_to)
        return fail(why, PKSEED_CONFLICT,
                    "'%.150s' has been widened into '%.150s': use that, or restore the code '' to "
                    "go back to this one",
                    tree->type.text, line[0]->moved_to);
    if (line[0])
        return fail(why, PKSEED_CONFLICT,
                    "codes are still being copied into '%.200s': let 'pkseed widen-codes' finish, "
                    "or run it again",
                    tree->type.text);

    for (int depth = parent->depth; depth > 0; depth--) {
        if (!line[depth] || !line[depth]->retired)
            continue;

        char printed[PKSEED_VALUE_SIZE];
        grade_code ancestor = code_ancestor(&tree->rule, parent, depth);
        code_print(&tree->rule, &ancestor, printed);
        if (line[depth]->moved_to)
            return fail(why, PKSEED_CONFLICT, "'%s' has moved to '%.130s', and takes no children",
                        printed, line[depth]->moved_to);

        return fail(why, PKSEED_CONFLICT, "'%s' is retired, and takes no children", printed);
    }

    bool is_orphan = parent->depth > 0 && !line[parent->depth];
    if (is_orphan && tree->rule.require_parent)
        return claims_refuse_orphan(tree, parent, why);

    return true;
}

ancestor_reading ancestors_begin(store *store, const batch_part *part) {
    ancestors *all = store_allocate(store, part->count * sizeof *all);
    for (size_t i = 0; i < part->count; i++) {
        const reservation *item = &part->items[i];
        if (item->rule)
            all[i].tree = code_tree_of_row(store, item->rows.spec.row, item->rule, &all[i].parent);
    }

    return (ancestor_reading){.of = all};
}

static bool is_registered(const ancestors *each) {
    return each->tree && each->tree->rule.registered;
}

static void name_ancestor(const ancestors *each, int depth, char name[REGISTER_NAME_SIZE]) {
    grade_code ancestor = code_ancestor(&each->tree->rule, &each->parent, depth);
    register_name(each->tree, &ancestor, name);
}

/* Each once, between these depths. Returns how many. */
static size_t add_ancestors(store *store, buffer *names, const batch_part *part,
                            const ancestor_reading *reading, int from_depth, int to_depth) {
    g_autoptr(GHashTable) added = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < part->count; i++) {
        const ancestors *each = &reading->of[i];
        if (!is_registered(each))
            continue;

        for (int depth = from_depth; depth <= MIN(to_depth, each->parent.depth); depth++) {
            char name[REGISTER_NAME_SIZE];
            name_ancestor(each, depth, name);
            if (g_hash_table_contains(added, name))
                continue;

            g_hash_table_add(added, g_strdup(name));
            db_add_item(&store->db, names, name);
        }
    }

    return g_hash_table_size(added);
}

/* A row that the second read has and the first has not was skipped, since someone holds it. */
void ancestors_ask(store *store, const batch_part *part, ancestor_reading *reading) {
    const db_driver *driver = store->db.driver;
    SCOPED_BUFFER names = {0};
    size_t count = add_ancestors(store, &names, part, reading, 0, RULE_LEVELS);
    if (count == 0)
        return;

    reading->locked = db_later(
        &store->db, "SELECT name, retired, moved_to FROM pk_code%-s WHERE name IN (%-s)%-s",
        driver->by_primary_key, names.data, driver->try_to_read);
    if (driver->remote)
        reading->seen = db_later(&store->db, "SELECT name FROM pk_code%-s WHERE name IN (%-s)",
                                 driver->by_primary_key, names.data);
}

/* A top has a record only while its tree takes no codes. */
static void require_open_trees(store *store, const batch_part *part,
                               const ancestor_reading *reading) {
    SCOPED_BUFFER tops = {0};
    size_t count = add_ancestors(store, &tops, part, reading, 0, 0);
    if (count == 0)
        return;

    SCOPED_BUFFER check = {0};
    db_add(&store->db, &check, "NOT EXISTS (SELECT 1 FROM pk_code WHERE name IN (%-s))", tops.data);
    db_require(&store->db, check.data);
}

void ancestors_require(store *store, const batch_part *part, const ancestor_reading *reading) {
    require_open_trees(store, part, reading);

    const db_driver *driver = store->db.driver;
    SCOPED_BUFFER names = {0};
    size_t count = add_ancestors(store, &names, part, reading, 1, RULE_LEVELS);
    if (count == 0)
        return;

    SCOPED_BUFFER select = {0};
    db_add(&store->db, &select, "SELECT 1 FROM pk_code%-s WHERE name IN (%-s) AND retired = 0%-s",
           driver->by_primary_key, names.data, driver->try_to_read);
    db_select_exactly(&store->db, select.data, (int64_t)count, NULL);
}

/* What the two reads found, by name. */
typedef struct {
    GHashTable *locked; /* of code_record */
    GHashTable *seen;
} ancestor_index;

static ancestor_index index_ancestors(store *store, const ancestor_reading *reading) {
    ancestor_index index = {g_hash_table_new(g_str_hash, g_str_equal),
                            g_hash_table_new(g_str_hash, g_str_equal)};

    for (size_t i = 0; reading->seen && i < reading->seen->count; i++)
        g_hash_table_add(index.seen, (char *)db_text(reading->seen, i, 0));

    const db_rows *locked = reading->locked;
    code_record *records = store_allocate(store, locked->count * sizeof *records);
    for (size_t i = 0; i < locked->count; i++) {
        records[i].retired = (int)db_number(locked, i, 1);
        records[i].moved_to = db_text(locked, i, 2);
        g_hash_table_insert(index.locked, (char *)db_text(locked, i, 0), &records[i]);
    }

    return index;
}

static void bar(store *store, ancestors *each, const fault *why) {
    each->barred = store_allocate(store, sizeof *why);
    *each->barred = *why;
}

static void judge_line(store *store, ancestors *each, reservation *item,
                       const ancestor_index *index) {
    const code_record *line[RULE_LEVELS + 1] = {0};
    for (int depth = 0; depth <= each->parent.depth; depth++) {
        char name[REGISTER_NAME_SIZE];
        name_ancestor(each, depth, name);
        line[depth] = g_hash_table_lookup(index->locked, name);
        if (line[depth])
            continue;

        if (g_hash_table_contains(index->seen, name))
            each->held = true;
        else if (depth > 0)
            item->must_be_read = true; /* an optimistic batch requires every ancestor */
    }

    fault why;
    if (!ancestors_allow(each->tree, &each->parent, line, &why))
        bar(store, each, &why);
}

static void judge_registered(store *store, batch_part *part, ancestor_reading *reading) {
    ancestor_index index = index_ancestors(store, reading);
    for (size_t i = 0; i < part->count; i++) {
        if (is_registered(&reading->of[i]))
            judge_line(store, &reading->of[i], &part->items[i], &index);
    }

    g_hash_table_unref(index.locked);
    g_hash_table_unref(index.seen);
}

/* Without a register, a parent is looked for only before its first child. */
static void judge_unregistered(store *store, const batch_part *part, ancestor_reading *reading) {
    code_question *questions = store_allocate(store, part->count * sizeof *questions);
    for (size_t i = 0; i < part->count; i++) {
        const ancestors *each = &reading->of[i];
        bool is_first_child = part->sets[i]->found == 0 && each->parent.depth > 0;
        if (is_first_child && !is_registered(each))
            questions[i] = (code_question){.tree = each->tree, .code = each->parent};
    }

    claims_answer(store, questions, part->count);

    for (size_t i = 0; i < part->count; i++) {
        if (!questions[i].tree || questions[i].taken)
            continue;

        fault why;
        claims_refuse_orphan(questions[i].tree, &questions[i].code, &why);
        bar(store, &reading->of[i], &why);
    }
}

void ancestors_take(store *store, batch_part *part, ancestor_reading *reading) {
    if (reading->locked) /* it was asked for if any tree is registered */
        judge_registered(store, part, reading);

    judge_unregistered(store, part, reading);
}

static void add_issued_codes(const ancestors *each, const reservation *item, buffer *codes) {
    for (size_t i = 0; i < item->exact_request_count; i++) {
        const exact_request *request = item->exact_requests[i];
        if (request->replayed || request->refusal)
            continue;

        for (int64_t offset = 0; offset < request->count; offset++) {
            grade_code child =
                code_child(&each->tree->rule, &each->parent, request->first + offset);
            tree_record code = {each->tree, {child, .label = request->label}};
            buffer_add(codes, (const char *)&code, sizeof code);
        }
    }
}

void ancestors_record(store *store, const batch_part *part, const ancestor_reading *reading) {
    SCOPED_BUFFER codes = {0};
    reuse_floor *floors = store_allocate(store, part->count * sizeof *floors);
    size_t floor_count = 0;

    for (size_t i = 0; i < part->count; i++) {
        const ancestors *each = &reading->of[i];
        const reservation *item = &part->items[i];
        if (!is_registered(each) || item->outcome != RESERVED)
            continue;

        add_issued_codes(each, item, &codes);
        if (item->margined && item->rows.moving)
            floors[floor_count++] =
                register_floor(store, each->tree, &each->parent, item->rows.value);
    }

    write_codes(store, WRITE_NEW, (tree_record *)(void *)codes.data,
                codes.length / sizeof(tree_record));
    write_floors(store, floors, floor_count);
}
