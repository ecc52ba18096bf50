#include "daemon/generators/code/code.h"

#include "daemon/generators/keys.h"

enum { REGISTERED_COUNT_MAX = 10000 };

/* A batch gives only a run of a counter's numbers, in digits. */
static bool is_issued_by_task(const rule *grades, int level) {
    return grades->fills || !rule_level_is_plain(grades, level);
}

static bool prepare(issuer *issuer, const counter *counter, const definition *known,
                    reservation *reservation) {
    (void)issuer;

    counter_parts parts;
    if (!counter_split(KIND_RULE, counter->row, &parts))
        return false;

    const rule *grades = &parts.rule;
    if (known)
        grades = &known->as.rule;

    reservation->rows.spec.floor = grades->start[parts.depth];
    reservation->rows.spec.ceiling = grades->max[parts.depth];
    if (grades->require_parent || grades->registered) {
        reservation->rule = allocate(sizeof *grades);
        *reservation->rule = *grades;
    }

    return !is_issued_by_task(grades, parts.depth);
}

const generator code_generator = {.prepare = prepare};

bool code_check_fields(const arguments *args, name type, const rule *grades, fault *why) {
    if (args->scope.given && !counter_check_scopable(type.text, why))
        return false;
    if (args->code.label && !grades->registered)
        return fail(why, PKSEED_BAD_REQUEST,
                    "'label' needs a type that is defined with 'register'");
    if (grades->registered && args->count > REGISTERED_COUNT_MAX)
        return fail(why, PKSEED_BAD_REQUEST,
                    "a registered type gives at most %d codes in one request",
                    REGISTERED_COUNT_MAX);

    return true;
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

static bool is_all_plain(const rule *grades) {
    for (int level = 0; level < grades->levels; level++) {
        if (!rule_level_is_plain(grades, level))
            return false;
    }

    return true;
}

bool code_needs_task(const issuer *issuer, const request *request) {
    const definition *known = catalog_find(issuer->catalog, KIND_RULE, request->names.type);
    if (!known || known->unreadable)
        return false;

    const rule *grades = &known->as.rule;
    if (grades->fills)
        return true;
    if (is_all_plain(grades))
        return false;

    grade_code parent;
    fault ignored; /* code_issue gives it */
    if (!code_read_parent(grades, request->args.code.parent, &parent, &ignored))
        return false;

    return is_issued_by_task(grades, parent.depth);
}

void code_parent_term(const rule *grades, const char *given, char term[PKSEED_VALUE_SIZE]) {
    text_copy(term, PKSEED_VALUE_SIZE, given ? given : "");
    if (!grades || !rule_has_letters(grades))
        return;

    grade_code parent;
    fault ignored;
    if (code_read(grades, term, &parent, &ignored) && parent.depth > 0)
        code_print(grades, &parent, term);
}

static counter *locate(issuer *issuer, const request *request, const definition *known,
                       rule *chosen, shape *form, fault *why) {
    const arguments *args = &request->args;
    const request_names *names = &request->names;
    if (!catalog_check_readable(known, why))
        return NULL;

    const rule *defined = known ? &known->as.rule : NULL;
    if (!rule_choose(names->type.text, defined, args->code.rule, chosen, why))
        return NULL;
    if (!code_check_fields(args, names->type, chosen, why))
        return NULL;

    grade_code parent;
    if (!code_read_parent(chosen, args->code.parent, &parent, why))
        return NULL;

    code_child_shape(chosen, &parent, form);
    counter_name rest = {KIND_RULE, .rule = chosen, .parent = parent.plain};
    return allocator_counter(issuer->allocator, names->type, names->scope, rest, why);
}

/* `widths` is "" for a defined rule, so that a retry still matches after it gains a level. */
static void make_exact_request(const issuer *issuer, request *request, const shape *form,
                               const rule *defined, const char *widths) {
    const code_arguments *args = &request->args.code;
    char space[COUNTER_ID_SIZE];
    ledger_space(KIND_RULE, request->names.type, request->names.scope, space);

    char parent[PKSEED_VALUE_SIZE];
    code_parent_term(defined, args->parent, parent);

    key_terms terms = {.kind = KIND_RULE,
                       .count = request->args.count,
                       .rule = widths,
                       .parent = parent,
                       .takes_scope = request->names.scope.text != NULL};
    exact_request_key key = {args->key, space, .terms = terms};
    keys_make_exact_request(issuer, request, form, args->key ? &key : NULL, false);

    if (args->label && *args->label)
        request->exact_request->label = args->label;
}

bool code_issue(issuer *issuer, request *request, fault *why) {
    const definition *known = catalog_find(issuer->catalog, KIND_RULE, request->names.type);
    const rule *defined = NULL;
    if (known && !known->unreadable)
        defined = &known->as.rule;

    rule chosen;
    shape form = {0};
    counter *counter = locate(issuer, request, known, &chosen, &form, why);
    if (!counter) {
        if (!request->args.code.key || why->status != PKSEED_CONFLICT)
            return false;

        make_exact_request(issuer, request, &form, defined, "");
        return keys_recall(issuer, request, why);
    }

    char widths[RULE_SIZE] = "";
    if (!known)
        rule_print(&chosen, chosen.levels, widths);

    make_exact_request(issuer, request, &form, defined, widths);
    request->exact_request->registers = chosen.registered;
    return allocator_exact_request(issuer->allocator, counter, request, why);
}
