#include "daemon/generators/code/code.h"

#include "daemon/generators/keys.h"

enum { REGISTERED_COUNT_MAX = 10000 };

static bool prepare(issuer *issuer, const counter *counter, const definition *known,
                    reservation *reservation) {
    counter_parts parts;
    (void)issuer;
    if (!counter_split(KIND_RULE, counter->row, &parts))
        return false;

    const rule *grades = known ? &known->as.rule : &parts.rule;
    reservation->rows.spec.floor = grades->start[parts.depth];
    reservation->rows.spec.ceiling = grades->max[parts.depth];
    if (grades->require_parent || grades->registered) {
        reservation->rule = allocate(sizeof *grades);
        *reservation->rule = *grades;
    }
    return !grades->fills;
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

bool code_check_fields(const arguments *args, const rule *grades, fault *why) {
    if (args->code.scope && !counter_check_scopable(args->code.type, why))
        return false;
    if (args->code.label && !grades->registered)
        return fail(why, PKSEED_BAD_REQUEST,
                    "'label' needs a type that is defined with 'register'");
    return !grades->registered || args->count <= REGISTERED_COUNT_MAX ||
           fail(why, PKSEED_BAD_REQUEST, "a registered type gives at most %d codes in one request",
                REGISTERED_COUNT_MAX);
}

/* The two scopes would share a counter, and not their register or their claims. */
bool code_check_scope(bool ignores_case, const char *row, const char *scope, fault *why) {
    counter_parts parts;
    return !counter_split(KIND_RULE, row, &parts) ||
           store_same_key(ignores_case, parts.name.scope, scope) ||
           fail(why, PKSEED_CONFLICT,
                "pk_seed takes the scope '%.200s' for another that is in use: spell it as that one "
                "is",
                scope);
}

bool code_read_parent(const rule *grades, const char *printed, grade_code *parent, fault *why) {
    if (!code_read(grades, printed ? printed : "", parent, why))
        return false;
    if (parent->depth < grades->levels)
        return true;

    char text[RULE_SIZE];
    rule_print(grades, grades->levels, text);
    return fail(why, PKSEED_LAST_LEVEL, "'%s' is at the last level of %s", printed, text);
}

bool code_is_filled(const issuer *issuer, const arguments *args) {
    const definition *known = catalog_find(issuer->catalog, KIND_RULE, args->code.type);
    return known && !known->unreadable && known->as.rule.fills;
}

static counter *locate(issuer *issuer, const arguments *args, const char *type, rule *chosen,
                       shape *form, fault *why) {
    definition *known;
    grade_code parent;
    if (!catalog_consult(issuer->catalog, KIND_RULE, type, &known, why) ||
        !rule_choose(type, known ? &known->as.rule : NULL, args->code.rule, chosen, why) ||
        !code_check_fields(args, chosen, why) ||
        !code_read_parent(chosen, args->code.parent, &parent, why))
        return NULL;
    if (chosen->fills) {
        fault_set(why, PKSEED_CONFLICT, "pk_seed takes this type for '%.200s': spell it that way",
                  type);
        return NULL;
    }

    code_child_shape(chosen, &parent, form);
    const char *scope = args->code.scope;
    counter *counter = allocator_counter(
        issuer->allocator,
        &(counter_name){KIND_RULE, type, scope, .rule = chosen, .parent = parent.plain}, why);
    return counter && scope && allocator_has_aliases(issuer->allocator) &&
                   !code_check_scope(issuer->catalog->ignores_case, counter->row, scope, why)
               ? NULL
               : counter;
}

bool code_issue(issuer *issuer, request *request, fault *why) {
    const code_arguments *args = &request->args.code;
    counter_name name = {KIND_RULE, args->type, args->scope,
                         .parent = args->parent ? args->parent : ""};
    counter_parts respelled;
    name.type = stored_type(issuer, &name, args->rule, &respelled);

    rule chosen;
    shape form = {0};
    counter *counter = locate(issuer, &request->args, name.type, &chosen, &form, why);
    if (!counter && (!args->key || why->status != PKSEED_CONFLICT))
        return false;

    /* A defined rule is left out, so that a retry still matches after it gains a level. */
    char widths[RULE_SIZE] = "";
    if (counter && !catalog_find(issuer->catalog, KIND_RULE, name.type))
        rule_print(&chosen, chosen.levels, widths);
    char space[COUNTER_ID_SIZE];
    keys_space(issuer, KIND_RULE, name.type, args->scope, space);
    order_key key = {args->key,
                     space,
                     NULL,
                     {KIND_RULE, request->args.count, .rule = widths, .parent = name.parent,
                      .takes_scope = args->scope != NULL}};
    keys_make_order(issuer, request, &form, args->key ? &key : NULL, false);
    request->order->registers = counter && chosen.registered;
    request->order->label = args->label && *args->label ? args->label : NULL;

    return counter ? allocator_order(issuer->allocator, counter, request, why)
                   : keys_recall(issuer, request, why);
}
