/* Requests about grade codes. A history has one rule, so that a type and a scope are a space. */
#include "tests/explorer/generate/generate.h"

#include <string.h>

/* The tree that others are widened into must stay empty until then. */
static const char *some_tree_type(void) {
    const deed *copy = some_deed(DEED_DECLARE, CODES);
    if (copy && text_equal(copy->type, "wide") && chance(2))
        return "wide";
    return pick(&play.types);
}

static const char *rule_of(const char *type) {
    return text_equal(type, "wide") ? play.wide_rule : play.rule;
}

static const char *some_tree_scope(void) {
    if (!uses("tree_scopes", 6) || chance(4))
        return NULL;
    return pick(&play.scopes);
}

static json_t *request_about_tree(const char *op) {
    const char *type = some_tree_type();
    json_t *request = new_request(op, type);
    set_text(request, "scope", some_tree_scope());
    return request;
}

/* A type without a definition needs its rule, which may end in a bar. */
static json_t *request_with_rule(const char *op) {
    json_t *request = request_about_tree(op);
    const char *type = get_text(request, "type", "");
    if (!last_definition(CODES, type) || chance(4))
        json_object_set_new(request, "rule",
                            json_sprintf("%s%s", rule_of(type), chance(8) ? "|" : ""));
    return request;
}

static bool uses_masks(void) {
    return uses("masks", 5);
}

/* Letters are capitals, since the oracle compares values as they are written. */
static void add_own_part(buffer *code, int width) {
    if (uses_masks() && chance(2))
        buffer_printf(code, "%.*s", width, PICK("A11", "A21", "B11", "AAA", "ABA", "A00"));
    else if (uses("start_at_zero", 5) && chance(3))
        buffer_printf(code, "%0*d", width, 0);
    else if (uses("letters", 6) && chance(2))
        buffer_printf(code, "%.*s", width, PICK("HQX", "ABC"));
    else if (chance(10))
        buffer_printf(code, "%.*s", width, "999");
    else
        buffer_printf(code, "%0*d", width, 1 + below(chance(2) ? 3 : 9));
}

/* NULL for the top level. */
static const char *some_parent(const json_t *request) {
    const char *rule = rule_of(get_text(request, "type", ""));
    if (!strchr(rule, '|') || chance(2))
        return NULL;

    SCOPED_BUFFER parent = {0};
    if (chance(2))
        add_own_part(&parent, *rule - '0');
    else if (uses_masks() && chance(2))
        buffer_printf(&parent, "%.*s", *rule - '0', "A11");
    else
        buffer_printf(&parent, "%0*d", *rule - '0', 1);
    return g_intern_string(parent.data);
}

static const char *some_code(const json_t *request) {
    const deed *earlier = some_deed(DEED_ISSUE, CODES);
    if (earlier && chance(2))
        return json_string_value(json_array_get(earlier->values, 0));

    const char *type = get_text(request, "type", "");
    const char *rule = rule_of(type);
    const char *parent = some_parent(request);

    SCOPED_BUFFER code = {0};
    if (parent)
        buffer_printf(&code, "%s%s", parent, last_definition(CODES, type) ? play.separator : "");
    add_own_part(&code, rule[parent ? 2 : 0] - '0');
    return g_intern_string(code.data);
}

static void maybe_set_key(json_t *request) {
    if (uses("code_keys", 3) && chance(2))
        set_new_key(request);
}

static json_t *issue_codes(void) {
    json_t *request = request_with_rule("code");
    set_text(request, "parent", some_parent(request));
    if (chance(4))
        set_number(request, "count", 2 + below(3));
    maybe_set_key(request);
    return request;
}

static json_t *claim_code(void) {
    json_t *request = request_with_rule("code.claim");
    set_text(request, "code", some_code(request));
    maybe_set_key(request);
    return request;
}

json_t *claim_of(const char *type, const char *scope, const char *code) {
    json_t *request = new_request("code.claim", type);
    set_text(request, "scope", scope);
    set_text(request, "code", code);
    if (!last_definition(CODES, type))
        set_text(request, "rule", rule_of(type));
    return request;
}

static json_t *import_codes(void) {
    json_t *request = request_with_rule("code.import");
    json_t *codes = json_array();
    for (int count = 1 + below(3); count > 0; count--)
        json_array_append_new(codes, json_string(some_code(request)));

    json_object_set_new(request, "codes", codes);
    return request;
}

static void set_for_each_level(json_t *request, const char *field, int number) {
    json_t *numbers = json_pack("[i]", number);
    for (const char *at = get_text(request, "rule", ""); *at; at++)
        if (*at == '|')
            json_array_append_new(numbers, json_integer(number));
    json_object_set_new(request, field, numbers);
}

/* Most definitions of a history agree, and the others try to change a mask. */
static void set_masks(json_t *request) {
    const char *usual = uses("masks_of_letters", 3) ? "AAA" : "A99";
    json_t *masks = json_array();

    for (const char *at = get_text(request, "rule", ""); *at; at++) {
        if (*at == '|')
            continue;

        const char *mask = chance(8) ? PICK("999", "AAA", "A99", "9A9") : usual;
        json_array_append_new(masks, json_sprintf("%.*s", *at - '0', mask));
    }

    json_object_set_new(request, "masks", masks);
}

json_t *define_some_rule(void) {
    const char *type = some_tree_type();
    if (uses("code.widen", 12) && last_definition(CODES, type) && !last_definition(CODES, "wide"))
        type = "wide";

    json_t *request = new_request("rule.define", type);
    bool gains_level = uses("levels", 10) && chance(2);
    json_object_set_new(request, "rule",
                        json_sprintf("%s%s", rule_of(type), gains_level ? "|2" : ""));

    if (*play.separator)
        set_text(request, "separator", play.separator);
    if (uses("rule_start", 8) && chance(2))
        set_for_each_level(request, "start", 1 + below(6));
    if (uses("start_at_zero", 5) && !chance(4))
        set_for_each_level(request, "start", 0);
    if (uses_masks() && !chance(4))
        set_masks(request);
    if (uses("rule_max", 10) && chance(2))
        set_for_each_level(request, "max", 8);
    if (uses("require_parent", 10))
        set_flag(request, "require_parent", chance(2));
    if (uses("exact_scopes", 12) && !chance(4))
        set_flag(request, "exact_scopes", true);
    if (uses("pad", 16))
        set_flag(request, "pad", true);

    if (uses("registers", 3) || chance(2))
        set_flag(request, "register", true);
    if (get_flag(request, "register") && uses("fill", 3) && chance(2))
        set_flag(request, "fill", true);
    return request;
}

static json_t *request_about_code(const char *op) {
    const deed *earlier = some_deed(DEED_ISSUE, CODES);
    if (!earlier)
        return NULL;

    json_t *request = new_request(op, chance(4) ? some_tree_type() : earlier->type);
    set_text(request, "scope", chance(4) ? some_tree_scope() : earlier->scope);
    json_object_set(request, "code", json_array_get(earlier->values, 0));
    return request;
}

static json_t *move_code(void) {
    json_t *request = request_about_code("code.move");
    if (!request)
        return NULL;

    set_text(request, "parent", some_parent(request));
    maybe_set_key(request);
    return request;
}

static json_t *label_code(void) {
    json_t *request = request_about_code("code.label");
    if (request)
        set_text(request, "label", PICK("North", "South"));
    return request;
}

static json_t *retire_or_restore_code(void) {
    return request_about_code(chance(2) ? "code.retire" : "code.restore");
}

static json_t *widen_tree(void) {
    json_t *request = new_request("code.widen", pick(&play.types));
    set_text(request, "to", "wide");
    set_text(request, "scope", some_tree_scope());
    return request;
}

const request_maker code_makers[] = {
    {"code", ABOUT_CODES, 12, 1, issue_codes},
    {"code.claim", ABOUT_CODES, 9, 1, claim_code},
    {"rule.define", ABOUT_CODES, 5, 1, define_some_rule},
    {"code.import", ABOUT_CODES, 3, 8, import_codes},
    {"code.move", ABOUT_CODES, 9, 8, move_code},
    {"code.retire", ABOUT_CODES, 4, 10, retire_or_restore_code},
    {"code.label", ABOUT_CODES, 2, 6, label_code},
    {"code.widen", ABOUT_CODES, 4, 12, widen_tree},
    {0},
};
