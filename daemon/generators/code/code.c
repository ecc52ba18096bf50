#include "daemon/generators/code/code.h"

#include "daemon/generators/keys.h"

static bool prepare(issuer *issuer, const counter *counter, const definition *known,
                    reservation *reservation) {
    counter_parts parts;
    (void)issuer;
    if (!counter_split(KIND_RULE, counter->row, &parts))
        return false;

    const rule *grades = known ? &known->as.rule : &parts.rule;
    reservation->rows.spec.floor = grades->start[parts.depth];
    reservation->rows.spec.ceiling = grades->max[parts.depth];
    if (grades->require_parent) {
        reservation->parent_rule = allocate(sizeof *grades);
        *reservation->parent_rule = *grades;
    }
    return true;
}

const generator code_generator = {.prepare = prepare};

/* A type without a definition goes by the table's spelling of it, which may have one. */
static const char *stored_type(const issuer *issuer, const counter_name *asked, const char *widths,
                               counter_parts *parts) {
    rule given;
    if (!allocator_has_aliases(issuer->allocator) || !widths || !rule_recognise(widths, &given) ||
        catalog_find(issuer->catalog, KIND_RULE, asked->type))
        return asked->type;

    char row[NAME_SIZE];
    fault ignored;
    counter_name name = *asked;
    name.rule = &given;
    return counter_row(&name, row, &ignored) &&
                   counter_split(KIND_RULE, allocator_spelling(issuer->allocator, row), parts)
               ? parts->name.type
               : asked->type;
}

static counter *locate(issuer *issuer, counter_name *name, const char *widths, rule *chosen,
                       shape *form, fault *why) {
    definition *known;
    int depth;
    if (!catalog_consult(issuer->catalog, KIND_RULE, name->type, &known, why) ||
        !rule_choose(name->type, known ? &known->as.rule : NULL, widths, chosen, why) ||
        !rule_depth(chosen, name->parent, &depth, why))
        return NULL;

    if (depth == chosen->levels) {
        char text[RULE_SIZE];
        rule_print(chosen, chosen->levels, text);
        fault_set(why, PKSEED_LAST_LEVEL, "'%s' is at the last level of %s", name->parent, text);
        return NULL;
    }

    name->rule = chosen;
    form->width = chosen->width[depth];
    text_copy(form->prefix, sizeof form->prefix, name->parent);
    return allocator_counter(issuer->allocator, name, why);
}

bool code_issue(issuer *issuer, request *request, fault *why) {
    const code_arguments *args = &request->args.code;
    counter_name name = {KIND_RULE, args->type, .parent = args->parent ? args->parent : ""};
    counter_parts respelled;
    name.type = stored_type(issuer, &name, args->rule, &respelled);

    rule chosen;
    shape form = {0};
    counter *counter = locate(issuer, &name, args->rule, &chosen, &form, why);
    if (!counter && (!args->key || why->status != PKSEED_CONFLICT))
        return false;

    /* A defined rule is left out, so that a retry still matches after it gains a level. */
    char widths[RULE_SIZE] = "";
    if (counter && !catalog_find(issuer->catalog, KIND_RULE, name.type))
        rule_print(&chosen, chosen.levels, widths);
    char space[COUNTER_ID_SIZE];
    keys_space(issuer, KIND_RULE, name.type, NULL, space);
    order_key key = {args->key,
                     space,
                     NULL,
                     {KIND_RULE, request->args.count, .rule = widths, .parent = name.parent}};
    keys_make_order(issuer, request, &form, args->key ? &key : NULL, false);

    return counter ? allocator_order(issuer->allocator, counter, request, why)
                   : keys_recall(issuer, request, why);
}
