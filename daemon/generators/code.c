#include "daemon/generators/code.h"

#include "daemon/store/codes.h"

#include <stdio.h>

bool code_prepare(const counter *tally, const definition *known, reservation *asked) {
    rule_row_parts parts;
    if (!rule_split_row(tally->name, &parts))
        return false;
    asked->parent_rule = known ? known->grades : parts.grades;
    asked->spec.floor = asked->parent_rule.start[parts.depth];
    asked->spec.ceiling = asked->parent_rule.max[parts.depth];
    return true;
}

/* A type without a definition goes by the table's spelling of it, which may have one. */
static const char *stored_type(const engine *core, const json_t *args, rule_row_parts *parts) {
    const char *type = get_text(args, "type", "");
    char text[RULE_SIZE], row[NAME_SIZE];
    fault ignored;
    if (!core->counters.aliases || catalog_find(&core->known, KIND_RULE, type) ||
        !rule_parse(get_text(args, "rule", ""), &parts->grades, &ignored))
        return type;
    rule_print(&parts->grades, parts->grades.levels, text);
    return rule_row(type, text, get_text(args, "parent", ""), row, &ignored) &&
                   rule_split_row(allocator_spelling(core, row), parts)
               ? parts->type
               : type;
}

static bool order_codes(engine *core, request *r, fault *why) {
    rule_row_parts respelled;
    const char *type = stored_type(core, r->args, &respelled),
               *parent = get_text(r->args, "parent", "");
    char text[RULE_SIZE], row[NAME_SIZE], arguments[200];
    definition *known;
    rule grades;
    int depth;
    if (!catalog_consult(&core->known, KIND_RULE, type, &known, why) ||
        !codes_choose_rule(type, known ? &known->grades : NULL, get_text(r->args, "rule", NULL),
                           &grades, why) ||
        !rule_depth(&grades, parent, &depth, why))
        return false;
    rule_print(&grades, grades.levels, text);
    if (depth == grades.levels)
        return fail(why, PKSEED_LAST_LEVEL, "'%s' is at the last level of %s", parent, text);
    counter *tally = rule_row(type, text, parent, row, why)
                         ? allocator_counter(core, KIND_RULE, type, row, why)
                         : NULL;
    if (!tally)
        return false;
    shape form = {.width = grades.width[depth]};
    text_copy(form.prefix, sizeof form.prefix, parent);
    /* A defined rule is left out, so that a retry still matches after it gains a level. */
    snprintf(arguments, sizeof arguments, "count=%jd rule=%s parent=%.100s", r->count,
             known ? "" : text, parent);
    allocator_order(core, tally, r, &form, arguments);
    return true;
}

void code_issue(engine *core, request *r) {
    fault why;
    if (!order_codes(core, r, &why))
        request_fail(core, r, &why);
}
