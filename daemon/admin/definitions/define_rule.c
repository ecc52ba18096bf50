/* rule.define. */
#include "daemon/admin/admin.h"

#include "daemon/store/records/seeds.h"
#include "daemon/store/trees/claims.h"
#include "daemon/store/trees/register.h"

#include <string.h>
#include <sys/param.h>

enum { PAST_CODES_MAX = 1000000, CODES_AT_ONCE = 10000 };

/* How many levels, from the first, stay as wide as they are. */
static int count_kept_levels(const rule *old, const rule *new) {
    int kept = 0;
    while (kept < new->levels && old->width[kept] == new->width[kept])
        kept++;

    return kept;
}

/* The bounds that a request may give depend on the masks, so those are inherited before it is read.
 */
static void inherit_masks(json_t *request, const rule *old) {
    rule new;
    if (!old->has_masks || json_object_get(request, "masks"))
        return;
    if (!rule_recognise(get_text(request, "rule", ""), &new))
        return;

    new.has_masks = true;
    for (int level = 0; level < count_kept_levels(old, &new); level++)
        new.letters[level] = old->letters[level];

    json_auto_t *inherited = rule_to_json(&new);
    json_object_set(request, "masks", json_object_get(inherited, "masks"));
}

/* They depend on a start of 0 too. */
static void inherit_starts(json_t *request, const rule *old) {
    if (json_object_get(request, "start"))
        return;

    json_auto_t *levels = json_pack("{sO sO*}", "rule", json_object_get(request, "rule"), "masks",
                                    json_object_get(request, "masks"));
    rule new;
    fault ignored; /* the whole request is refused for it */
    if (!rule_from_json(levels, &new, &ignored))
        return;

    int kept = count_kept_levels(old, &new);
    json_t *starts = json_array();
    for (int level = 0; level < new.levels; level++) {
        bool is_kept = level < kept && old->letters[level] == new.letters[level];
        json_array_append_new(starts, json_integer(is_kept ? rule_first(old, level) : 1));
    }

    json_object_set_new(request, "start", starts);
}

/* Whether each number of the level stands for the same code under both. */
static bool counts_alike(const rule *old, const rule *new, int level) {
    if (old->letters[level] != new->letters[level])
        return false;

    return !old->letters[level] || old->from_zero[level] == new->from_zero[level];
}

/* What a request leaves out stays as it is, on the levels that are kept. */
static void inherit(const json_t *given, const rule *old, rule *new) {
    for (int level = 0; level < count_kept_levels(old, new); level++) {
        if (!json_object_get(given, "max") && counts_alike(old, new, level))
            new->max[level] = old->max[level];
    }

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

        /* A start of 1 may become 0: the zero is a record, and is issued only if there is none. */
        if (old->from_zero[level] && !new->from_zero[level])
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
        if (grades->max[level] < mask_largest(rule_mask(grades, level)))
            return true;
    }

    return false;
}

static bool refuse_new_mask(task *task, name type, int level) {
    return fail(&task->why, PKSEED_CONFLICT,
                "'%.200s' is in use, so the mask of level %d cannot change, nor where a level with "
                "letters starts: its counters would give codes that may be taken. 'pkseed "
                "widen-codes' copies a registered tree into another type",
                type.text, level + 1);
}

/* The number of levels, if none has letters. */
static int first_level_with_letters(const rule *grades) {
    int level = 0;
    while (level < grades->levels && !grades->letters[level])
        level++;

    return level;
}

/* Without a definition, every level was digits, and any letters in it were claimed by hand. */
static bool check_first_masks(task *task, name type, const rule *new) {
    int level = first_level_with_letters(new);
    if (level == new->levels)
        return true;

    if (claims_longest(task->store, type) > rule_length(new, level))
        return refuse_new_mask(task, type, level);

    return true;
}

static bool check_masks(task *task, name type, const rule *old, const rule *new) {
    if (!old)
        return check_first_masks(task, type, new);

    for (int level = 0; level < count_kept_levels(old, new); level++) {
        if (!counts_alike(old, new, level))
            return refuse_new_mask(task, type, level);
    }

    return true;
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

    int lettered = first_level_with_letters(new);
    if (!old && lettered < parts.rule.levels)
        return refuse_new_mask(task, type, lettered);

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
    if (last > 0 && grades->from_zero[parent.depth])
        first = 0;

    *total += MAX(last - first + 1, 0);
    if (*total > PAST_CODES_MAX)
        return;

    for (int64_t number = first; number <= last; number++) {
        tree_record code = {tree, {.code = code_child(grades, &parent, number)}};
        add_past_code(task, codes, &code);
    }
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

    register_codes(task, &codes);
    gate_register_claims(&task->gate, claims, grades);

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

    if (!check_masks(task, type, old, new))
        return false;

    if (old && !only_gains_levels(old, new))
        return fail(&task->why, PKSEED_CONFLICT,
                    "the rule of '%.200s' is in use, and may only gain levels at its end, "
                    "'register', 'fill', or a 'start' of 0 in place of 1",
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
    json_auto_t *given = json_deep_copy(task->args->given);
    bool inherits = old && !task->outer;
    if (inherits) {
        inherit_masks(given, old);
        inherit_starts(given, old);
    }

    if (!rule_from_json(given, new, &task->why))
        return NULL;

    char row[NAME_SIZE];
    counter_name top = {KIND_RULE, named->type.text, .rule = new, .parent = ""};
    if (!counter_row(&top, row, &task->why))
        return NULL;

    if (inherits)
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
