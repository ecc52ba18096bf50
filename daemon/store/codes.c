#include "daemon/store/codes.h"

#include <string.h>

bool codes_choose_rule(const char *type, const rule *defined, const char *given, rule *chosen,
                       fault *why) {
    if (given && !rule_parse(given, chosen, why))
        return false;
    if (!defined)
        return given || fail(why, PKSEED_NOT_FOUND,
                             "no rule is defined for '%.200s': give 'rule', or define one", type);
    if (given && (chosen->levels != defined->levels || !rule_begins(chosen, defined))) {
        char text[RULE_SIZE];
        rule_print(defined, defined->levels, text);
        return fail(why, PKSEED_CONFLICT, "'%.200s' has the rule %s, not %s", type, text, given);
    }
    *chosen = *defined;
    return true;
}

bool codes_spec(const store *on, const code_tree *tree, const char *code, int depth,
                counter_spec *spec, fault *why) {
    char text[RULE_SIZE], parent[CODE_LENGTH + 1];
    rule_print(&tree->grades, tree->grades.levels, text);
    text_copy(parent, rule_length(&tree->grades, depth) + 1, code);
    *spec = (counter_spec){.kind = KIND_RULE,
                           .defined = tree->defined,
                           .revision = tree->revision,
                           .floor = tree->grades.start[depth],
                           .ceiling = tree->grades.max[depth]};
    store_key(on->facts.ignores_case, tree->type, spec->type_key);
    return rule_row(tree->type, text, parent, spec->row, why);
}

bool codes_taken(store *on, const code_tree *tree, const char *code, int depth) {
    counter_spec siblings;
    row_set set;
    fault too_long;
    int64_t number;
    if (!codes_spec(on, tree, code, depth - 1, &siblings, &too_long))
        return false;
    if (!rule_counted_number(&tree->grades, code, depth - 1, &number))
        return db_value(&on->sql, "SELECT 1 FROM pk_claim WHERE type = %s AND code = %s",
                        siblings.type_key, code);
    rows_read(on, &siblings, false, &set);
    return number <= set.value;
}

bool codes_parent_exists(store *on, const counter_spec *children, const rule *grades, fault *why) {
    rule_row_parts parts;
    if (!grades->require_parent || !rule_split_row(children->row, &parts) || parts.depth == 0)
        return true;
    code_tree tree = {parts.type, *grades, true, children->revision};
    return codes_taken(on, &tree, parts.parent, parts.depth) ||
           fail(why, PKSEED_NOT_FOUND,
                "the parent '%s' has not been issued, claimed or imported, and the rule of "
                "'%.200s' requires that",
                parts.parent, parts.type);
}
