#include "common/model/counter_name.h"

#include <stdio.h>
#include <string.h>

const char *counter_separator(definition_kind kind) {
    return kind == KIND_SERIAL ? "#" : kind == KIND_RULE ? "-" : ":";
}

static bool has(const char *text) {
    return text && *text;
}

/* Pieces end with NULL. Joined by hand, since this runs for every request. */
static bool join(char row[NAME_SIZE], const char *const *pieces) {
    size_t used = 0;
    for (; *pieces; pieces++) {
        size_t length = strlen(*pieces);
        if (used + length >= NAME_SIZE)
            return false;
        memcpy(row + used, *pieces, length);
        used += length;
    }

    row[used] = '\0';
    return used <= NAME_CHARACTERS || text_characters(row) <= NAME_CHARACTERS;
}

#define JOIN(row, ...) join(row, (const char *const[]){__VA_ARGS__, NULL})

static bool code_row(const counter_name *name, int levels, const char *ending,
                     char row[NAME_SIZE]) {
    char text[RULE_SIZE];
    rule_print(name->rule, levels, text);
    return JOIN(row, name->type, "-", text, ending, name->parent, has(name->scope) ? "#" : "",
                has(name->scope) ? name->scope : "");
}

static bool keeps_scope(const char *row, const char *scope) {
    counter_parts parts;
    return counter_split(KIND_RULE, row, &parts) && text_equal(parts.name.scope, scope);
}

bool counter_row(const counter_name *name, char row[NAME_SIZE], fault *why) {
    const char *period = has(name->period) ? name->period : "";
    bool fits;

    if (name->kind == KIND_RULE) {
        fits = code_row(name, name->rule->levels, "-", row);
        if (fits && has(name->scope) && !keeps_scope(row, name->scope))
            return fail(why, PKSEED_BAD_REQUEST,
                        "this scope ends like the name of a grade-code counter, TYPE-RULE-PARENT");
    } else if (name->kind == KIND_LAYOUT) {
        char digits[12], *first = digits + sizeof digits - 1;
        *first = '\0';
        for (int rest = name->node; rest > 0 || !*first; rest /= 10)
            *--first = (char)('0' + rest % 10);
        fits = JOIN(row, name->type, ":", first);
    } else if (has(name->scope)) {
        fits = JOIN(row, name->type, "#", period, "#", name->scope);
    } else {
        fits = JOIN(row, name->type, *period ? "#" : "", period);
    }

    return fits ||
           fail(why, PKSEED_BAD_REQUEST, "%s together are longer than %d characters",
                name->kind == KIND_RULE ? "type, rule and parent" : "type, period and scope",
                NAME_CHARACTERS);
}

/* Ends the text at `at`, and returns what followed; "" if `at` is NULL. */
static char *cut(char *text, char *at) {
    if (!at)
        return text + strlen(text);
    *at = '\0';
    return at + 1;
}

static bool split_code(counter_parts *parts) {
    char *text = parts->text;
    parts->name.parent = cut(text, strrchr(text, '-'));
    const char *widths = cut(text, strrchr(text, '-'));
    parts->name.rule = &parts->rule;

    fault ignored;
    return *text && rule_recognise(widths, &parts->rule) &&
           rule_depth(&parts->rule, parts->name.parent, &parts->depth, &ignored) &&
           parts->depth < parts->rule.levels;
}

/* A name that is whole without a scope has none, whatever '#' its type may have. */
static bool split_scoped_code(const char *row, counter_parts *parts) {
    parts->name.scope = "";
    if (split_code(parts))
        return true;

    for (const char *mark = strchr(row, '#'); mark && mark[1] && mark - row < NAME_SIZE - 1;
         mark = strchr(mark + 1, '#')) {
        text_copy(parts->text, sizeof parts->text, row);
        parts->name.scope = cut(parts->text, parts->text + (mark - row));
        if (split_code(parts))
            return true;
    }
    return false;
}

bool counter_split(definition_kind kind, const char *row, counter_parts *parts) {
    char *text = parts->text;
    bool separated = strchr(row, *counter_separator(kind));
    if (!separated && kind != KIND_SERIAL)
        return false;

    text_copy(text, sizeof parts->text, row);
    parts->name = (counter_name){.kind = kind, .type = text};
    if (kind == KIND_RULE)
        return split_scoped_code(row, parts);

    if (kind == KIND_LAYOUT) {
        int64_t node = 0;
        bool numbered = text_number(cut(text, strrchr(text, ':')), &node) && node <= INT32_MAX;
        parts->name.node = (int)node;
        return numbered;
    }

    char *period = cut(text, strchr(text, '#'));
    parts->name.scope = cut(period, strchr(period, '#'));
    parts->name.period = period;
    return separated;
}

void counter_equivalents(const char *row, bool defined,
                         void (*visit)(void *context, const char *equivalent), void *context) {
    counter_parts parts;
    if (!counter_split(KIND_RULE, row, &parts))
        return;

    int fewest = defined ? parts.depth + 1 : parts.rule.levels;
    for (int levels = parts.rule.levels; levels >= fewest; levels--)
        for (const char *const *ending = (const char *[]){"-", "|-", NULL}; *ending; ending++) {
            char equivalent[NAME_SIZE];
            if (code_row(&parts.name, levels, *ending, equivalent) && !text_equal(equivalent, row))
                visit(context, equivalent);
        }
}

const char *counter_scope_in(const char *row) {
    const char *period = strchr(row, '#'), *scope = period ? strchr(period + 1, '#') : NULL;
    return scope ? scope + 1 : "";
}

void counter_scope_name(const char *type, const char *scope, char name[NAME_SIZE]) {
    size_t length = strnlen(type, NAME_SIZE - sizeof "##");
    text_copy(name, length + 1, type);
    if (has(scope))
        text_copy(stpcpy(name + length, "##"), NAME_SIZE - length - strlen("##"), scope);
}

void counter_scope_type(const char *name, char type[NAME_SIZE]) {
    text_copy(type, NAME_SIZE, name);
    char *scope = strstr(type, "##");
    if (scope)
        *scope = '\0';
}

bool counter_check_scopable(const char *type, fault *why) {
    const char *last = strrchr(type, '#');
    return (!strstr(type, "##") && (!last || last[1])) ||
           fail(why, PKSEED_BAD_REQUEST,
                "a type with scopes or a register cannot have '##', or end in '#'");
}

void counter_refuse_code_row(const char *type, fault *why) {
    fault_set(why, PKSEED_BAD_REQUEST,
              "'%.200s' is the name of a grade-code counter (TYPE-RULE-PARENT)", type);
}

void counter_refuse_serial_row(const char *type, fault *why) {
    fault_set(why, PKSEED_CONFLICT,
              "'%.200s' is the name of a period or scope of the type before its '#'", type);
}

size_t counter_group_length(const char *row) {
    return strcspn(row, "#|");
}
