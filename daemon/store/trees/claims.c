#include "daemon/store/trees/claims.h"

void claims_answer(store *store, code_question *questions, size_t count) {
    struct {
        row_set siblings;
        int64_t number;
        const db_rows *claim;
    } *asked = store_allocate(store, count * sizeof *asked);
    row_set **sets = store_allocate(store, count * sizeof(row_set *));
    size_t counted = 0;

    for (size_t i = 0; i < count; i++) {
        const code_tree *tree = questions[i].tree;
        const grade_code *code = &questions[i].code;
        if (!tree || code->depth == 0)
            continue;

        fault too_long;
        grade_code parent = code_ancestor(&tree->rule, code, code->depth - 1);
        if (!code_tree_counter(store, tree, &parent, &asked[i].siblings.spec, &too_long))
            continue;

        if ((asked[i].number = code_number(&tree->rule, code)))
            sets[counted++] = &asked[i].siblings;
        else
            asked[i].claim =
                db_later(&store->db, "SELECT 1 FROM pk_claim WHERE tree = %s AND code = %s",
                         tree->key, code->plain);
    }

    rows_read(store, sets, counted, ROWS_PEEK);
    db_send(&store->db);
    for (size_t i = 0; i < count; i++)
        questions[i].taken =
            asked[i].claim ? asked[i].claim->count > 0
                           : asked[i].number > 0 && asked[i].number <= asked[i].siblings.value;
}

bool claims_refuse_orphan(const code_tree *tree, const grade_code *parent, fault *why) {
    char printed[PKSEED_VALUE_SIZE];
    code_print(&tree->rule, parent, printed);
    return fail(why, PKSEED_NOT_FOUND,
                "the parent '%s' has not been issued, claimed or imported, which a move, or "
                "'require_parent' in '%.200s', needs",
                printed, tree->type.text);
}

json_t *claims_of_type(store *store, name type, int64_t most) {
    SCOPED_BUFFER trees = {0};
    store_add_scope_range(store, &trees, "tree", type);
    const db_rows *rows = db_query(
        &store->db, "SELECT tree, code FROM pk_claim WHERE %-s LIMIT %jd", trees.data, most);

    json_t *claims = json_array();
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(claims, json_pack("[oo]", text_json(db_text(rows, i, 0)),
                                                text_json(db_text(rows, i, 1))));
    return claims;
}

static void add_children(const store *store, buffer *out, const code_tree *tree,
                         const grade_code *parent) {
    db_add(&store->db, out, "FROM pk_claim WHERE tree = %s AND LENGTH(code) = %jd AND ", tree->key,
           (int64_t)rule_length(&tree->rule, parent->depth + 1));
    db_add_like(&store->db, out, "code", "", parent->plain, "%");
}

int64_t claims_count(store *store, const code_tree *tree, const grade_code *parent) {
    SCOPED_BUFFER children = {0};
    add_children(store, &children, tree, parent);
    return db_value(&store->db, "SELECT COUNT(*) %-s", children.data);
}

json_t *claims_list(store *store, const code_tree *tree, const grade_code *parent, int64_t offset,
                    int64_t limit) {
    SCOPED_BUFFER children = {0};
    add_children(store, &children, tree, parent);
    const db_rows *rows = db_query(&store->db, "SELECT code %-s ORDER BY code LIMIT %jd OFFSET %jd",
                                   children.data, limit, offset);

    json_t *codes = json_array();
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(codes, text_json(db_text(rows, i, 0)));
    return codes;
}
