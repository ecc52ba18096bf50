/* type.retire and type.restore. Only a flag in the store changes: the counters stay, so nothing can
 * repeat, unless the type came with a scope and its counters are `elsewhere`. */
#include "daemon/admin/admin.h"

#include "daemon/store/records/seeds.h"

#include <string.h>

/* The groups of its rows, by which listings leave them out. */
static void add_groups(const seed_row *rows, size_t count, json_t *groups) {
    for (size_t i = 0; i < count; i++)
        json_object_setn_new_nocheck(groups, rows[i].name, counter_group_length(rows[i].name),
                                     json_true());
}

static bool check_may_restore(task *task, const json_t *record) {
    if (!get_flag(record, "elsewhere"))
        return true;

    return task_check_confirmed(task, PKSEED_CONFLICT, task->args->type.given,
                                "this type came with a scope, and its shared counters are in "
                                "another store, whose numbers this one would repeat");
}

static json_t *set_retired(task *task, bool retired) {
    subject named;
    if (!task_begin(task))
        return NULL;
    if (!task_load_subject(task, KIND_RETIRED, task->args->type, &named))
        return NULL;

    name type = named.type;
    const json_t *was = named.stored;
    json_auto_t *serial = definitions_read(task->store, KIND_SERIAL, type.key);
    json_auto_t *rule = definitions_read(task->store, KIND_RULE, type.key);

    unsigned which = SEEDS_OWN;
    if (serial)
        which |= SEEDS_PARTS;

    seed_row *serials;
    seed_row *codes;
    size_t serial_count = seeds_of_type(task->store, KIND_SERIAL, type, which, 1, &serials);
    size_t code_count = seeds_of_rule(task->store, type, &codes);

    bool is_defined = serial || rule;
    if (!is_defined && !was && serial_count + code_count == 0)
        return task_refuse(task, PKSEED_NOT_FOUND, "there is no type '%.200s'", type.text);

    if (!retired && !check_may_restore(task, was))
        return NULL;

    /* A group ends at the first '#', so that of such a name would hide other types too. */
    json_auto_t *groups = json_object();
    if (!strchr(type.text, '#'))
        add_groups(serials, serial_count, groups);
    add_groups(codes, code_count, groups);

    bool changed = get_flag(was, "retired") != retired;
    if (changed) {
        json_auto_t *body = json_pack("{sb sO}", "retired", retired, "groups", groups);
        definitions_write(task->store, task->gate.state.revision, KIND_RETIRED, type.key, body);
        task_commit(task, type.text, json_pack("{sb}", "retired", !retired),
                    json_pack("{sb}", "retired", retired));
    }

    return json_pack("{so sb sb}", "type", text_json(type.text), "retired", retired, "changed",
                     changed);
}

json_t *retire_type(task *task) {
    if (!task_check_confirmed(task, PKSEED_BAD_REQUEST, task->args->type.given,
                              "every request for this type will be refused"))
        return NULL;

    return set_retired(task, true);
}

json_t *restore_type(task *task) {
    return set_retired(task, false);
}
