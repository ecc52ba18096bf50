#include "daemon/store/reserve/ancestors.h"

#include <string.h>

#include "daemon/store/gate/writes/writes.h"
#include "daemon/store/trees/claims.h"

bool ancestors_allow(const code_tree *tree, const grade_code *parent,
                     const code_record *const *line, fault *why) {
    if (line[0])
        return fail(why, PKSEED_CONFLICT,
                    "codes are still being copied into '%.200s': let 'pkseed widen-codes' finish, "
                    "or run it again",
                    tree->type.text);

    for (int depth = parent->depth; depth > 0; depth--) {
        if (!line[depth] || !line[depth]->retired)
            continue;

        char printed[PKSEED_VALUE_SIZE];
        grade_code ancestor = code_ancestor(&tree->rule, parent, depth);
        code_print(&tree->rule, &ancestor, printed);
        return line[depth]->moved_to
                   ? fail(why, PKSEED_CONFLICT, "'%s' has moved to '%.130s', and takes no children",
                          printed, line[depth]->moved_to)
                   : fail(why, PKSEED_CONFLICT, "'%s' is retired, and takes no children", printed);
    }
    return parent->depth == 0 || line[parent->depth] || !tree->rule.require_parent ||
           claims_refuse_orphan(tree, parent, why);
}

ancestor_reading ancestors_begin(store *store, const batch_part *part) {
    ancestors *all = store_allocate(store, part->count * sizeof *all);
    for (size_t i = 0; i < part->count; i++)
        if (part->items[i].rule)
            all[i].tree = code_tree_of_row(store, part->sets[i]->spec.row, part->items[i].rule,
                                           &all[i].parent);
    return (ancestor_reading){.of = all};
}

static bool is_registered(const ancestors *each) {
    return each->tree && each->tree->rule.registered;
}

static void name_ancestor(const ancestors *each, int depth, char name[REGISTER_NAME_SIZE]) {
    grade_code ancestor = code_ancestor(&each->tree->rule, &each->parent, depth);
    register_name(each->tree, &ancestor, name);
}

/* Each once, from this depth down. Returns how many. */
static size_t add_ancestors(store *store, buffer *names, const batch_part *part,
                            const ancestor_reading *reading, int from_depth) {
    json_auto_t *added = json_object();
    for (const ancestors *each = reading->of; each < reading->of + part->count; each++)
        for (int depth = from_depth; is_registered(each) && depth <= each->parent.depth; depth++) {
            char name[REGISTER_NAME_SIZE];
            name_ancestor(each, depth, name);
            if (!json_object_get(added, name))
                db_add_item(&store->db, names, name);
            json_object_set_new_nocheck(added, name, json_true());
        }
    return json_object_size(added);
}

/* A row that the second read has and the first has not was skipped, since someone holds it. */
void ancestors_ask(store *store, const batch_part *part, ancestor_reading *reading) {
    const db_driver *driver = store->db.driver;
    SCOPED_BUFFER names = {0};
    if (!add_ancestors(store, &names, part, reading, 0))
        return;

    reading->locked = db_later(
        &store->db, "SELECT name, retired, moved_to FROM pk_code%-s WHERE name IN (%-s)%-s",
        driver->by_primary_key, names.data, driver->try_to_read);
    if (driver->remote)
        reading->seen = db_later(&store->db, "SELECT name FROM pk_code%-s WHERE name IN (%-s)",
                                 driver->by_primary_key, names.data);
}

void ancestors_require(store *store, const batch_part *part, const ancestor_reading *reading) {
    const db_driver *driver = store->db.driver;
    SCOPED_BUFFER names = {0};
    SCOPED_BUFFER check = {0};
    size_t count = add_ancestors(store, &names, part, reading, 1);
    if (count == 0)
        return;

    db_later(&store->db, "SELECT 1 FROM pk_code%-s WHERE name IN (%-s) AND retired = 0%-s",
             driver->by_primary_key, names.data, driver->try_to_read);
    db_add(&store->db, &check, "FOUND_ROWS() = %jd", (int64_t)count);
    db_require(&store->db, check.data);
}

/* `places` has each name's row in `locked`, or -1 if it is held. */
static void judge(store *store, ancestors *each, reservation *item, const db_rows *locked,
                  const json_t *places) {
    code_record records[RULE_LEVELS + 1];
    const code_record *line[RULE_LEVELS + 1] = {0};
    for (int depth = 0; depth <= each->parent.depth; depth++) {
        char name[REGISTER_NAME_SIZE];
        name_ancestor(each, depth, name);
        int64_t place = get_number(places, name, INT64_MIN);
        each->held |= place == -1;
        item->must_be_read |= place == INT64_MIN && depth > 0;
        if (place < 0)
            continue;

        records[depth].retired = (int)db_number(locked, (size_t)place, 1);
        records[depth].moved_to = db_text(locked, (size_t)place, 2);
        line[depth] = &records[depth];
    }

    fault why;
    if (!ancestors_allow(each->tree, &each->parent, line, &why))
        each->barred = memcpy(store_allocate(store, sizeof why), &why, sizeof why);
}

/* Without a register, a parent is looked for only before its first child. */
static void ask_counters(store *store, const batch_part *part, const ancestor_reading *reading) {
    code_question *questions = store_allocate(store, part->count * sizeof *questions);
    for (size_t i = 0; i < part->count; i++)
        if (!is_registered(&reading->of[i]) && part->sets[i]->found == 0 &&
            reading->of[i].parent.depth > 0)
            questions[i] = (code_question){reading->of[i].tree, reading->of[i].parent, false};

    claims_answer(store, questions, part->count);
    for (size_t i = 0; i < part->count; i++)
        if (questions[i].tree && !questions[i].taken)
            claims_refuse_orphan(questions[i].tree, &questions[i].code,
                                 reading->of[i].barred = store_allocate(store, sizeof(fault)));
}

void ancestors_take(store *store, batch_part *part, ancestor_reading *reading) {
    json_auto_t *places = json_object();
    for (size_t i = 0; reading->seen && i < reading->seen->count; i++)
        json_object_set_new_nocheck(places, db_text(reading->seen, i, 0), json_integer(-1));
    for (size_t i = 0; reading->locked && i < reading->locked->count; i++)
        json_object_set_new_nocheck(places, db_text(reading->locked, i, 0),
                                    json_integer((json_int_t)i));

    for (size_t i = 0; i < part->count; i++)
        if (is_registered(&reading->of[i]))
            judge(store, &reading->of[i], &part->items[i], reading->locked, places);
    ask_counters(store, part, reading);
}

static void add_issued_codes(const ancestors *each, const reservation *item, buffer *codes) {
    for (size_t i = 0; i < item->exact_request_count; i++) {
        const exact_request *exact_request = item->exact_requests[i];
        if (exact_request->replayed || exact_request->refusal)
            continue;

        for (int64_t offset = 0; offset < exact_request->count; offset++) {
            grade_code child =
                code_child(&each->tree->rule, &each->parent, exact_request->first + offset);
            tree_record code = {each->tree, {child, .label = exact_request->label}};
            buffer_add(codes, (const char *)&code, sizeof code);
        }
    }
}

void ancestors_record(store *store, const batch_part *part, const ancestor_reading *reading) {
    SCOPED_BUFFER codes = {0};
    reuse_floor *floors = store_allocate(store, part->count * sizeof *floors);
    size_t floor_count = 0;

    for (size_t i = 0; i < part->count; i++) {
        const ancestors *each = &reading->of[i];
        const reservation *item = &part->items[i];
        if (!is_registered(each) || item->outcome != RESERVED)
            continue;

        add_issued_codes(each, item, &codes);
        if (item->margined && item->rows.moving)
            floors[floor_count++] =
                register_floor(store, each->tree, &each->parent, item->rows.value);
    }

    write_codes(store, WRITE_NEW, (tree_record *)(void *)codes.data,
                codes.length / sizeof(tree_record));
    write_floors(store, floors, floor_count);
}
