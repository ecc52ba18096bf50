#include "daemon/store/claims.h"

bool claims_counter_of(store *store, const code_tree *tree, const char *code, int depth,
                       counter_spec *spec, fault *why) {
    char parent[CODE_LENGTH + 1], row[NAME_SIZE];
    text_copy(parent, rule_length(&tree->rule, depth) + 1, code);
    counter_name name = {KIND_RULE, tree->type, .rule = &tree->rule, .parent = parent};
    if (!counter_row(&name, row, why))
        return false;

    *spec = (counter_spec){KIND_RULE, store_keep(store, row), tree->defined,
                           tree->rule.start[depth], tree->rule.max[depth]};
    return true;
}

code_question claims_ask_about_parent(store *store, const char *row, const rule *rule) {
    counter_parts parts;
    if (!rule->require_parent || !counter_split(KIND_RULE, row, &parts) || parts.depth == 0)
        return (code_question){0};

    code_tree *tree = store_allocate(store, sizeof *tree);
    *tree = (code_tree){store_keep(store, parts.name.type), *rule, true};
    return (code_question){tree, store_keep(store, parts.name.parent), parts.depth, false};
}

void claims_answer(store *store, code_question *questions, size_t count) {
    struct {
        row_set siblings;
        int64_t number;
        const db_rows *claim;
    } *asked = store_allocate(store, count * sizeof *asked);
    row_set **sets = store_allocate(store, count * sizeof(row_set *));
    size_t counted = 0;

    for (size_t i = 0; i < count; i++) {
        const code_question *each = &questions[i];
        fault too_long;
        if (!each->code || !claims_counter_of(store, each->tree, each->code, each->depth - 1,
                                              &asked[i].siblings.spec, &too_long))
            continue;
        if (rule_counted_number(&each->tree->rule, each->code, each->depth - 1, &asked[i].number))
            sets[counted++] = &asked[i].siblings;
        else
            asked[i].claim =
                db_later(&store->db, "SELECT 1 FROM pk_claim WHERE type = %s AND code = %s",
                         store_kept_key(store, each->tree->type), each->code);
    }
    rows_read(store, sets, counted, ROWS_PEEK);
    db_send(&store->db);

    for (size_t i = 0; i < count; i++)
        questions[i].taken =
            asked[i].claim ? asked[i].claim->count > 0
                           : asked[i].number > 0 && asked[i].number <= asked[i].siblings.value;
}

bool claims_refuse_orphan(const char *row, fault *why) {
    counter_parts parts = {0};
    counter_split(KIND_RULE, row, &parts);
    return fail(why, PKSEED_NOT_FOUND,
                "the parent '%s' has not been issued, claimed or imported, and the rule of "
                "'%.200s' requires that",
                parts.name.parent, parts.name.type);
}

int64_t claims_record(store *store, const char *type_key, json_t *codes) {
    SCOPED_BUFFER values = {0};
    const char *code;
    const json_t *ignored;
    json_object_foreach (codes, code, ignored) {
        db_add(&store->db, &values, "%-s(%s,%s)", values.length ? "," : "", type_key, code);
    }

    return !values.length ? 0
                          : db_change(&store->db, "%-s INTO pk_claim (type, code) VALUES %-s",
                                      store->db.driver->insert_new, values.data);
}

bool claims_any(store *store, const char *type_key) {
    return db_value(&store->db, "SELECT 1 FROM pk_claim WHERE type = %s LIMIT 1", type_key);
}

static void add_children(const store *store, buffer *out, const char *type_key, const char *parent,
                         size_t length) {
    db_add(&store->db, out, "FROM pk_claim WHERE type = %s AND LENGTH(code) = %jd AND ", type_key,
           (int64_t)length);
    db_add_like(&store->db, out, "code", "", parent, "%");
}

int64_t claims_count(store *store, const char *type_key, const char *parent, size_t length) {
    SCOPED_BUFFER children = {0};
    add_children(store, &children, type_key, parent, length);
    return db_value(&store->db, "SELECT COUNT(*) %-s", children.data);
}

json_t *claims_list(store *store, const char *type_key, const char *parent, size_t length,
                    int64_t offset, int64_t limit) {
    SCOPED_BUFFER children = {0};
    add_children(store, &children, type_key, parent, length);
    const db_rows *rows = db_query(&store->db, "SELECT code %-s ORDER BY code LIMIT %jd OFFSET %jd",
                                   children.data, limit, offset);

    json_t *codes = json_array();
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(codes, text_json(db_text(rows, i, 0)));
    return codes;
}
