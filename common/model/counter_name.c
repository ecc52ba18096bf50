#include "common/model/counter_name.h"

#include <stdio.h>
#include <string.h>

const char *counter_separator(definition_kind kind) {
    if (kind == KIND_SERIAL)
        return "#";
    if (kind == KIND_RULE)
        return "-";

    return ":";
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
    if (has(name->scope))
        return JOIN(row, name->type, "-", text, ending, name->parent, "#", name->scope);

    return JOIN(row, name->type, "-", text, ending, name->parent);
}

static bool keeps_scope(const char *row, const char *scope) {
    counter_parts parts;
    if (!counter_split(KIND_RULE, row, &parts))
        return false;

    return text_equal(parts.name.scope, scope);
}

static bool serial_row(const counter_name *name, char row[NAME_SIZE]) {
    const char *period = name->period ? name->period : "";
    if (has(name->scope))
        return JOIN(row, name->type, "#", period, "#", name->scope);
    if (*period)
        return JOIN(row, name->type, "#", period);

    return JOIN(row, name->type);
}

/* The node is printed by hand, from its last digit, since this runs for every request. */
static bool layout_row(const counter_name *name, char row[NAME_SIZE]) {
    char digits[12];
    char *first = digits + sizeof digits - 1;
    *first = '\0';

    int rest = name->node;
    do {
        first--;
        *first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);

    return JOIN(row, name->type, ":", first);
}

static bool refuse_length(const char *parts, fault *why) {
    return fail(why, PKSEED_BAD_REQUEST, "%s together are longer than %d characters", parts,
                NAME_CHARACTERS);
}

bool counter_row(const counter_name *name, char row[NAME_SIZE], fault *why) {
    if (name->kind == KIND_RULE) {
        if (!code_row(name, name->rule->levels, "-", row))
            return refuse_length("type, rule and parent", why);
        if (has(name->scope) && !keeps_scope(row, name->scope))
            return fail(why, PKSEED_BAD_REQUEST,
                        "this scope ends like the name of a grade-code counter, TYPE-RULE-PARENT");

        return true;
    }

    bool fits;
    if (name->kind == KIND_LAYOUT)
        fits = layout_row(name, row);
    else
        fits = serial_row(name, row);

    if (!fits)
        return refuse_length("type, period and scope", why);

    return true;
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

    if (!*text)
        return false;
    if (!rule_recognise(widths, &parts->rule))
        return false;

    fault ignored;
    if (!rule_depth(&parts->rule, parts->name.parent, &parts->depth, &ignored))
        return false;

    return parts->depth < parts->rule.levels;
}

/* A name that is whole without a scope has none, whatever '#' its type may have. */
static bool split_scoped_code(const char *row, counter_parts *parts) {
    parts->name.scope = "";
    if (split_code(parts))
        return true;

    for (const char *mark = strchr(row, '#'); mark; mark = strchr(mark + 1, '#')) {
        if (!mark[1] || mark - row >= NAME_SIZE - 1)
            return false;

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
        const char *digits = cut(text, strrchr(text, ':'));
        bool numbered = text_number(digits, &node);
        parts->name.node = (int)node;
        return numbered && node <= INT32_MAX;
    }

    char *period = cut(text, strchr(text, '#'));
    parts->name.scope = cut(period, strchr(period, '#'));
    parts->name.period = period;
    return separated;
}

void counter_equivalents(const char *row, bool defined,
                         void (*visit)(void *context, const char *equivalent), void *context) {
    static const char *const endings[] = {"-", "|-"};

    counter_parts parts;
    if (!counter_split(KIND_RULE, row, &parts))
        return;

    int fewest = parts.rule.levels;
    if (defined)
        fewest = parts.depth + 1;

    for (int levels = parts.rule.levels; levels >= fewest; levels--) {
        for (size_t i = 0; i < COUNT_OF(endings); i++) {
            char equivalent[NAME_SIZE];
            bool fits = code_row(&parts.name, levels, endings[i], equivalent);
            if (fits && !text_equal(equivalent, row))
                visit(context, equivalent);
        }
    }
}

const char *counter_scope_in(const char *row) {
    const char *period = strchr(row, '#');
    if (!period)
        return "";

    const char *scope = strchr(period + 1, '#');
    if (!scope)
        return "";

    return scope + 1;
}

void counter_scope_name(const char *type, const char *scope, char name[NAME_SIZE]) {
    size_t length = strnlen(type, NAME_SIZE - sizeof "##");
    text_copy(name, length + 1, type);
    if (!has(scope))
        return;

    char *end = stpcpy(name + length, "##");
    text_copy(end, NAME_SIZE - length - strlen("##"), scope);
}

void counter_scope_type(const char *name, char type[NAME_SIZE]) {
    text_copy(type, NAME_SIZE, name);
    char *scope = strstr(type, "##");
    if (scope)
        *scope = '\0';
}

bool counter_check_scopable(const char *type, fault *why) {
    const char *last = strrchr(type, '#');
    bool ends_in_mark = last && !last[1];
    if (ends_in_mark || strstr(type, "##"))
        return fail(why, PKSEED_BAD_REQUEST,
                    "a type with scopes or a register cannot have '##', or end in '#'");

    return true;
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
