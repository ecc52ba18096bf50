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
    size_t kept_bytes = 0;
    for (int level = 0; level < new->levels && old->width[level] == new->width[level]; level++)
        kept_bytes += sizeof(int64_t);

    if (!json_object_get(given, "start"))
        memcpy(new->start, old->start, kept_bytes);
    if (!json_object_get(given, "max"))
        memcpy(new->max, old->max, kept_bytes);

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

    if (json_object_get(given, "separator"))
        return;

    /* A new level is set off as the last one was. */
    for (int level = 1; level < new->levels; level++) {
        const char *separator = rule_separator(old, MIN(level, old->levels - 1));
        text_copy(new->separators[level], SEPARATOR_SIZE, separator);
    }
}

/* A type that was used without a definition, so that `old` is NULL, has printed plain codes. */
static bool prints_alike(const rule *old, const rule *new) {
    if (!old)
        return !new->padded && !rule_has_separators(new);

    for (int level = 0; level < old->levels; level++) {
        if (!text_equal(rule_separator(old, level), rule_separator(new, level)))
            return false;
    }

    if (old->padded != new->padded)
        return false;

    return !old->padded || old->levels == new->levels;
}

static bool only_gains_levels(const rule *old, const rule *new) {
    if (!rule_begins(old, new))
        return false;

    for (int level = 0; level < old->levels; level++) {
        if (old->start[level] != new->start[level] || old->max[level] != new->max[level])
            return false;
    }

    if (old->registered && !new->registered)
        return false;
    if (old->fills && !new->fills)
        return false;

    /* With a register, 'require_parent' may change too. */
    return new->registered || old->require_parent == new->require_parent;
}

static bool narrows_a_level(const rule *grades) {
    for (int level = 0; level < grades->levels; level++) {
        if (grades->max[level] < largest_of_width(grades->width[level]))
            return true;
    }

    return false;
}

/* For a counter of the type, which requests may have made before any definition. */
static bool check_counter(task *task, name type, const seed_row *row, const rule *old,
                          const rule *new) {
    counter_parts parts;
    counter_split(KIND_RULE, row->name, &parts);

    if (!rule_begins(&parts.rule, new)) {
        char text[RULE_SIZE];
        rule_print(&parts.rule, parts.rule.levels, text);
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' has codes under the rule %s, which may only gain levels at its end",
                    type.text, text);
    }

    if (!old && row->value > new->max[parts.depth])
        return fail(&task->why, PKSEED_CONFLICT, "'%.200s' is already past the 'max' of level %d",
                    row->name, parts.depth + 1);

    return true;
}

static void register_codes(task *task, buffer *codes) {
    const tree_record *all = (void *)codes->data;
    gate_register(&task->gate, WRITE_IF_NEW, all, codes->length / sizeof *all);
    store_send(task->store);
    buffer_cut(codes, 0);
}

static void add_past_code(task *task, buffer *codes, const tree_record *code) {
    buffer_add(codes, (const char *)code, sizeof *code);
    if (codes->length >= CODES_AT_ONCE * sizeof *code)
        register_codes(task, codes);
}

/* Which of the codes that a counter has passed exist cannot be known, so all are taken to. They are
 * counted in `*total`, and left out if that goes over the limit. */
static void add_passed_codes(task *task, buffer *codes, const seed_row *row, const rule *grades,
                             bool was_defined, int64_t *total) {
    grade_code parent;
    const code_tree *tree = code_tree_of_row(task->store, row->name, grades, &parent);
    if (!tree)
        return;

    /* Without a definition, a counter begins at 1. */
    int64_t last = MIN(row->value, grades->max[parent.depth]);
    int64_t first = grades->start[parent.depth];
    if (!was_defined || last < first)
        first = 1;

    *total += MAX(last - first + 1, 0);
    if (*total > PAST_CODES_MAX)
        return;

    for (int64_t number = first; number <= last; number++) {
        tree_record code = {tree, {.code = code_child(grades, &parent, number)}};
        add_past_code(task, codes, &code);
    }
}

/* The claim is [tree, plain code]. */
static void add_claimed_code(task *task, buffer *codes, const json_t *claim, const rule *grades) {
    code_tree *tree = store_allocate(task->store, sizeof *tree);
    *tree = (code_tree){.key = json_string_value(json_array_get(claim, 0)), .rule = *grades};

    grade_code code = {0};
    text_copy(code.plain, sizeof code.plain, json_string_value(json_array_get(claim, 1)));
    if (rule_depth(grades, code.plain, &code.depth, &task->why))
        add_past_code(task, codes, &(tree_record){tree, {.code = code}});
}

static bool register_the_past(task *task, name type, const rule *grades, bool was_defined) {
    seed_row *rows;
    size_t count = seeds_of_rule(task->store, type, &rows);
    json_auto_t *claims = claims_of_type(task->store, type, PAST_CODES_MAX + 1);

    SCOPED_BUFFER codes = {0};
    int64_t total = (int64_t)json_array_size(claims);
    for (size_t i = 0; i < count && total <= PAST_CODES_MAX; i++)
        add_passed_codes(task, &codes, &rows[i], grades, was_defined, &total);

    if (total > PAST_CODES_MAX)
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "its counters have passed over %d codes, which is too "
                    "many to register: import the real ones into a new type",
                    PAST_CODES_MAX);

    for (size_t i = 0; i < json_array_size(claims); i++)
        add_claimed_code(task, &codes, json_array_get(claims, i), grades);
    register_codes(task, &codes);

    task_warn(task,
              "the codes that its counters had passed, or that were claimed (%jd), are registered "
              "with no label, whether they exist or not."
              " Import your list to label them, and retire the rest",
              total);
    return true;
}

static bool has_recorded_codes(task *task, name type, const rule *old) {
    json_auto_t *claims = claims_of_type(task->store, type, 1);
    if (json_array_size(claims) > 0)
        return true;
    if (!old || !old->registered)
        return false;

    return register_has_type(task->store, type);
}

static bool check_change_in_use(task *task, name type, const rule *old, const rule *new) {
    bool had_exact_scopes = old && old->exact_scopes;
    if (new->exact_scopes != had_exact_scopes)
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' is in use, so 'exact_scopes' cannot change", type.text);

    if (old && !only_gains_levels(old, new))
        return fail(&task->why, PKSEED_CONFLICT,
                    "the rule of '%.200s' is in use, and may only gain levels at its end, "
                    "'register' or 'fill'",
                    type.text);

    if (!prints_alike(old, new))
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' is in use, and its codes would be printed otherwise. 'pkseed "
                    "widen-codes' copies a registered tree into another type",
                    type.text);

    return true;
}

/* Refuses a rule that does not suit the codes that exist, and enters them in a new register. */
static bool carry_codes_over(task *task, name type, const rule *old, const rule *new) {
    bool was_registered = old && old->registered;
    bool gains_register = new->registered && !was_registered;
    bool has_records = has_recorded_codes(task, type, old);

    /* No reservation may slip in between the look at the counters and the commit. */
    bool first_narrows = !old && narrows_a_level(new);
    if (first_narrows || gains_register)
        gate_touch(&task->gate, KIND_RULE, type, SEEDS_PARTS);

    seed_row *rows;
    size_t count = seeds_of_rule(task->store, type, &rows);
    bool may_have_lost_rows = old && task->gate.state.margin > 0;
    if (count == 0 && !has_records && !may_have_lost_rows)
        return true;

    for (size_t i = 0; i < count; i++) {
        if (!check_counter(task, type, &rows[i], old, new))
            return false;
    }
    if (!check_change_in_use(task, type, old, new))
        return false;

    if (gains_register)
        return register_the_past(task, type, new, old != NULL);

    return true;
}

/* The rule as it would be stored. */
static json_t *make_rule(task *task, const subject *named, const rule *old, rule *new) {
    const json_t *given = task->args->given;
    if (!rule_from_json(given, new, &task->why))
        return NULL;

    char row[NAME_SIZE];
    counter_name top = {KIND_RULE, named->type.text, .rule = new, .parent = ""};
    if (!counter_row(&top, row, &task->why))
        return NULL;

    if (old && !task->outer)
        inherit(given, old, new);

    /* Reading it back checks what was inherited too. */
    json_t *body = task_keep(task, rule_to_json(new));
    if (!rule_from_json(body, new, &task->why))
        return NULL;
    if (!rule_is_sound(new, &task->why))
        return NULL;
    if (new->registered && !counter_check_scopable(named->type.text, &task->why))
        return NULL;

    return body;
}

json_t *define_rule(task *task) {
    if (!task_begin(task))
        return NULL;

    subject named;
    if (!task_load_subject(task, KIND_RULE, task->args->type, &named))
        return NULL;

    rule stored;
    const rule *old = named.stored ? &stored : NULL;
    if (old && !rule_from_json(named.stored, &stored, &task->why))
        return NULL;

    rule new;
    json_t *body = make_rule(task, &named, old, &new);
    if (!body)
        return NULL;
    if (!carry_codes_over(task, named.type, old, &new))
        return NULL;

    return store_definition(task, KIND_RULE, named.type, named.stored, json_incref(body));
}
