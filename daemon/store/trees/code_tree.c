#include "daemon/store/trees/code_tree.h"

#include "daemon/store/names/names.h"

code_tree *code_tree_new(store *store, name type, name scope, const rule *rule, bool defined) {
    char key[NAME_SIZE];
    counter_scope_name(type.key, scope.key, key);

    code_tree *tree = store_allocate(store, sizeof *tree);
    *tree = (code_tree){type, scope, store_keep(store, key), *rule, defined};
    return tree;
}

code_tree *code_tree_of_row(store *store, const char *row, const rule *rule, grade_code *parent) {
    counter_parts parts;
    if (!counter_split(KIND_RULE, row, &parts) || !rule_begins(&parts.rule, rule))
        return NULL;

    text_copy(parent->plain, sizeof parent->plain, parts.name.parent);
    parent->depth = parts.depth;

    name type = names_own(store, parts.name.type);
    name scope = names_own(store, parts.name.scope);
    return code_tree_new(store, type, scope, rule, true);
}

bool code_tree_counter(store *store, const code_tree *tree, const grade_code *parent,
                       counter_spec *spec, fault *why) {
    counter_name counter = {KIND_RULE, tree->type.text, tree->scope.text, .rule = &tree->rule,
                            .parent = parent->plain};
    char row[NAME_SIZE];
    if (!counter_row(&counter, row, why))
        return false;

    *spec = (counter_spec){KIND_RULE, store_keep(store, row), tree->defined,
                           .floor = tree->rule.start[parent->depth],
                           .ceiling = tree->rule.max[parent->depth]};
    if (tree->defined)
        spec->rule = &tree->rule;
    return true;
}
