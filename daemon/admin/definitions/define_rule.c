/* rule.define. */
#include "daemon/admin/admin.h"

#include "daemon/store/records/seeds.h"
#include "daemon/store/trees/claims.h"
#include "daemon/store/trees/register.h"

#include <string.h>
#include <sys/param.h>

enum { PAST_CODES_MAX = 1000000, CODES_AT_ONCE = 10000 };

/* What a request leaves out stays as it is, on the levels that are kept. */
static void inherit(const json_t *given, const rule *old, rule *new) {
    size_t kept = 0;
    for (int level = 0; level < new->levels && old->width[level] == new->width[level]; level++)
        kept += sizeof(int64_t);

    if (!json_object_get(given, "start"))
        memcpy(new->start, old->start, kept);
    if (!json_object_get(given, "max"))
        memcpy(new->max, old->max, kept);
    if (!json_object_get(given, "require_parent"))
        new->require_parent = old->require_parent;
    if (!json_object_get(given, "pad"))
        new->padded = old->padded;
    if (!json_object_get(given, "register"))
        new->registered = old->registered;
    if (!json_object_get(given, "fill"))
        new->fills = old->fills;
    if (!json_object_get(given, "exact_scopes"))
        new->exact_scopes = old->exact_scopes;

    /* A new level is set off as the last one was. */
    for (int level = 1; !json_object_get(given, "separator") && level < new->levels; level++)
        text_copy(new->separators[level], SEPARATOR_SIZE,
                  rule_separator(old, MIN(level, old->levels - 1)));
}

static bool prints_alike(const rule *old, const rule *new) {
    for (int level = 0; level < old->levels; level++)
        if (!text_equal(rule_separator(old, level), rule_separator(new, level)))
            return false;
    return old->padded == new->padded && (!old->padded || old->levels == new->levels);
}

static bool only_gains_levels(const rule *old, const rule *new) {
    size_t kept = (size_t)old->levels * sizeof(int64_t);
    bool same_bounds =
        memcmp(old->start, new->start, kept) == 0 && memcmp(old->max, new->max, kept) == 0;
    bool registering = new->registered && !old->registered;
    return rule_begins(old, new) && same_bounds &&
           (old->require_parent == new->require_parent || registering || old->registered) &&
           new->registered >= old->registered &&new->fills >= old->fills;
}

static bool narrows_a_level(const rule *grades) {
    for (int level = 0; level < grades->levels; level++)
        if (grades->max[level] < largest_of_width(grades->width[level]))
            return true;
    return false;
}

/* Checks the type's counters, which requests may have made before any definition. */
static bool counters_allow(task *task, name type, const rule *new, bool first, bool registering,
                           bool *used) {
    if ((first && narrows_a_level(new)) || registering)
        gate_touch(&task->gate, KIND_RULE, type, SEEDS_PARTS);

    seed_row *rows;
    size_t count = seeds_of_rule(task->store, type, &rows);
    for (size_t i = 0; i < count; i++) {
        counter_parts parts;
        char text[RULE_SIZE];
        counter_split(KIND_RULE, rows[i].name, &parts);
        rule_print(&parts.rule, parts.rule.levels, text);
        *used = true;
        if (!rule_begins(&parts.rule, new))
            return fail(
                &task->why, PKSEED_CONFLICT,
                "'%.200s' has codes under the rule %s, which may only gain levels at its end",
                type.text, text);
        if (first && rows[i].value > new->max[parts.depth])
            return fail(&task->why, PKSEED_CONFLICT,
                        "'%.200s' is already past the 'max' of level %d", rows[i].name,
                        parts.depth + 1);
    }
    return true;
}

static void register_codes(task *task, buffer *codes) {
    const tree_record *all = (tree_record *)(void *)codes->data;
    gate_register(&task->gate, WRITE_IF_NEW, all, codes->length / sizeof *all);
    store_send(task->store);
    buffer_cut(codes, 0);
}

static void add_past_code(task *task, buffer *codes, const tree_record *code) {
    buffer_add(codes, (const char *)code, sizeof *code);
    if (codes->length >= CODES_AT_ONCE * sizeof *code)
        register_codes(task, codes);
}

/* Which of the codes that a counter has passed exist cannot be known, so all are taken to. */
static bool register_the_past(task *task, name type, const rule *grades, bool defined) {
    seed_row *rows;
    size_t count = seeds_of_rule(task->store, type, &rows);
    json_auto_t *claims = claims_of_type(task->store, type, PAST_CODES_MAX + 1);
    SCOPED_BUFFER codes = {0};
    int64_t total = (int64_t)json_array_size(claims);

    for (size_t i = 0; i < count && total <= PAST_CODES_MAX; i++) {
        grade_code parent;
        const code_tree *tree = code_tree_of_row(task->store, rows[i].name, grades, &parent);
        if (!tree)
            continue;

        /* Without a definition, a counter begins at 1. */
        int64_t start = grades->start[parent.depth],
                last = MIN(rows[i].value, grades->max[parent.depth]),
                first = defined && last >= start ? start : 1;
        total += MAX(last - first + 1, 0);
        for (int64_t number = first; number <= last && total <= PAST_CODES_MAX; number++) {
            tree_record code = {tree, {.code = code_child(grades, &parent, number)}};
            add_past_code(task, &codes, &code);
        }
    }

    const json_t *claim;
    size_t index;
    json_array_foreach (claims, index, claim) {
        code_tree *tree = store_allocate(task->store, sizeof *tree);
        *tree = (code_tree){.key = json_string_value(json_array_get(claim, 0)), .rule = *grades};
        code_record record = {0};
        text_copy(record.code.plain, sizeof record.code.plain,
                  json_string_value(json_array_get(claim, 1)));
        if (rule_depth(grades, record.code.plain, &record.code.depth, &task->why))
            add_past_code(task, &codes, &(tree_record){tree, record});
    }
    register_codes(task, &codes);

    task_warn(task,
              "the codes that its counters had passed, or that were claimed (%jd), are registered "
              "with no label, whether they exist or not."
              " Import your list to label them, and retire the rest",
              total);
    return total <= PAST_CODES_MAX || fail(&task->why, PKSEED_BAD_REQUEST,
                                           "its counters have passed over %d codes, which is too "
                                           "many to register: import the real ones into a new type",
                                           PAST_CODES_MAX);
}

/* A type that was used without a definition has printed plain codes. */
static bool check_change(task *task, name type, const rule *old, const rule *new) {
    bool registering = new->registered && !(old && old->registered);
    json_auto_t *claims = claims_of_type(task->store, type, 1);
    bool used = json_array_size(claims) > 0 ||
                (old && old->registered && register_has_type(task->store, type));
    if (!counters_allow(task, type, new, !old, registering, &used))
        return false;

    if (used && new->exact_scopes != (old && old->exact_scopes))
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' is in use, so 'exact_scopes' cannot change", type.text);
    if (used && old && !only_gains_levels(old, new))
        return fail(&task->why, PKSEED_CONFLICT,
                    "the rule of '%.200s' is in use, and may only gain levels at its end, "
                    "'register' or 'fill'",
                    type.text);
    if (used && (old ? !prints_alike(old, new) : new->padded || rule_has_separators(new)))
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' is in use, and its codes would be printed otherwise. 'pkseed "
                    "widen-codes' copies a registered tree into another type",
                    type.text);
    return !used || !registering || register_the_past(task, type, new, old != NULL);
}

/* The rule as it would be stored. */
static json_t *make_rule(task *task, const subject *named, const rule *old, rule *new) {
    const json_t *given = task->args->define.given;
    if (!rule_from_json(given, new, &task->why))
        return NULL;

    char row[NAME_SIZE];
    counter_name top = {KIND_RULE, named->type.text, .rule = new, .parent = ""};
    if (!counter_row(&top, row, &task->why))
        return NULL;

    if (old && !task->outer)
        inherit(given, old, new);

    json_t *body = task_hold(task, rule_to_json(new));
    if (!rule_from_json(body, new, &task->why) || !rule_is_sound(new, &task->why))
        return NULL;
    if (new->registered && !counter_check_scopable(named->type.text, &task->why))
        return NULL;

    return body;
}

json_t *define_rule(task *task) {
    subject named;
    if (!task_begin(task) || !task_load_subject(task, KIND_RULE, task->args->type, &named))
        return NULL;

    rule stored;
    const rule *old = named.stored ? &stored : NULL;
    if (old && !rule_from_json(named.stored, &stored, &task->why))
        return NULL;

    rule new;
    json_t *body = make_rule(task, &named, old, &new);
    if (!body || !check_change(task, named.type, old, &new))
        return NULL;

    return store_definition(task, KIND_RULE, named.type, named.stored, json_incref(body));
}
