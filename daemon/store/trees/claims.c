#include "daemon/store/trees/claims.h"

#include <sys/param.h>

#include "daemon/store/trees/register.h"

/* A code that a counter could give is looked for there, and any other among the claims. A level's
 * zero is looked for in both. */
typedef struct {
    int64_t number; /* that its counter would give it, or 0 */
    bool is_zero;
    row_set siblings;
    const db_rows *claim;
} code_lookup;

static void begin_lookup(store *store, const code_question *question, code_lookup *lookup) {
    const code_tree *tree = question->tree;
    const grade_code *code = &question->code;
    if (!tree || code->depth == 0)
        return;

    fault too_long;
    grade_code parent = code_ancestor(&tree->rule, code, code->depth - 1);
    if (!code_tree_counter(store, tree, &parent, &lookup->siblings.spec, &too_long))
        return;

    lookup->number = code_number(&tree->rule, code);
    lookup->is_zero = code_is_zero(&tree->rule, code);
    if (lookup->number == 0)
        lookup->claim =
            db_later(&store->db, "SELECT 1 FROM pk_claim WHERE tree = %s AND %-s = %s", tree->key,
                     CASELESS(&store->db, "code"), CASELESS_TEXT(&store->db, code->plain));
}

static bool is_taken(const code_lookup *lookup) {
    if (lookup->is_zero && lookup->siblings.value > 0)
        return true;
    if (lookup->claim)
        return lookup->claim->count > 0;

    return lookup->number > 0 && lookup->number <= lookup->siblings.value;
}

void claims_answer(store *store, code_question *questions, size_t count) {
    code_lookup *lookups = store_allocate(store, count * sizeof *lookups);
    row_set **sets = store_allocate(store, count * sizeof(row_set *));
    size_t set_count = 0;

    for (size_t i = 0; i < count; i++) {
        begin_lookup(store, &questions[i], &lookups[i]);
        if (lookups[i].number != 0 || lookups[i].is_zero)
            sets[set_count++] = &lookups[i].siblings;
    }

    rows_read(store, sets, set_count, ROWS_PEEK);
    db_send(&store->db);

    for (size_t i = 0; i < count; i++)
        questions[i].taken = is_taken(&lookups[i]);
}

void claims_remember(store *store, const code_tree *tree, const grade_code *code) {
    char row[REGISTER_NAME_SIZE];
    char printed[PKSEED_VALUE_SIZE];
    register_name(tree, code, row);
    code_print(&tree->rule, code, printed);

    if (tree->rule.registered)
        store_note(store, NOTE_CODE, row, printed);
    else
        store_note(store, NOTE_CLAIM, tree->key, code->plain);
    store_save_notes(store);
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

size_t claims_longest(store *store, name type) {
    SCOPED_BUFFER trees = {0};
    store_add_scope_range(store, &trees, "tree", type);
    return (size_t)db_value(&store->db, "SELECT MAX(LENGTH(code)) FROM pk_claim WHERE %-s",
                            trees.data);
}

static void add_children(const store *store, buffer *out, const code_tree *tree,
                         const grade_code *parent) {
    db_add(&store->db, out, "FROM pk_claim WHERE tree = %s AND LENGTH(code) = %jd AND ", tree->key,
           (int64_t)rule_length(&tree->rule, parent->depth + 1));
    db_add_starts(&store->db, out, CASELESS(&store->db, "code"),
                  CASELESS_TEXT(&store->db, parent->plain));
}

/* A level's zero is recorded here too, and is not given by hand. */
static void add_by_hand(const store *store, buffer *out, const code_tree *tree,
                        const grade_code *parent) {
    add_children(store, out, tree, parent);
    if (!tree->rule.from_zero[parent->depth])
        return;

    grade_code zero = code_child(&tree->rule, parent, 0);
    db_add(&store->db, out, " AND %-s <> %s", CASELESS(&store->db, "code"),
           CASELESS_TEXT(&store->db, zero.plain));
}

int64_t claims_count(store *store, const code_tree *tree, const grade_code *parent) {
    SCOPED_BUFFER children = {0};
    add_by_hand(store, &children, tree, parent);
    return db_value(&store->db, "SELECT COUNT(*) %-s", children.data);
}

claimed_numbers claims_in_turn(store *store, const code_tree *tree, const grade_code *parent) {
    claimed_numbers claimed = {0};
    if (rule_level_is_plain(&tree->rule, parent->depth))
        return claimed;

    SCOPED_BUFFER children = {0};
    add_children(store, &children, tree, parent);
    const db_rows *rows = db_query(&store->db, "SELECT code %-s", children.data);

    for (size_t i = 0; i < rows->count; i++) {
        grade_code code = {.depth = parent->depth + 1};
        text_copy(code.plain, sizeof code.plain, db_text(rows, i, 0));

        claimed.highest = MAX(claimed.highest, code_number(&tree->rule, &code));
        if (code_is_zero(&tree->rule, &code))
            claimed.has_zero = true;
    }

    return claimed;
}

json_t *claims_list(store *store, const code_tree *tree, const grade_code *parent, int64_t offset,
                    int64_t limit) {
    SCOPED_BUFFER children = {0};
    add_by_hand(store, &children, tree, parent);
    const db_rows *rows = db_query(&store->db, "SELECT code %-s ORDER BY %-s LIMIT %jd OFFSET %jd",
                                   children.data, CASELESS(&store->db, "code"), limit, offset);

    json_t *codes = json_array();
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(codes, text_json(db_text(rows, i, 0)));

    return codes;
}
