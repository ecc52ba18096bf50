/* What all definitions share, and layout.define. */
#include "daemon/admin/admin.h"

#include "daemon/store/names/overlaps.h"
#include "daemon/store/records/seeds.h"

#include <string.h>

/* For the reply, and for the log, which any who may read can see. */
static json_t *as_shown(json_t *body) {
    json_t *copy = json_copy(body);
    static const char *const hidden[] = {"scramble_key", "has_series", "has_ranges", "splits_rows"};
    for (size_t i = 0; i < COUNT_OF(hidden); i++)
        json_object_del(copy, hidden[i]);

    return copy;
}

static bool check_overlaps(task *task, name type) {
    json_auto_t *written = json_object();
    json_object_set_new_nocheck(written, type.key, json_true());

    return overlaps_check_defined(task->store, written, &task->why);
}

json_t *store_definition(task *task, definition_kind kind, name type, json_t *old, json_t *body) {
    json_auto_t *stored = body;
    if (!old && definitions_count(task->store, kind) >= definitions_max(kind))
        return task_refuse(task, PKSEED_BAD_REQUEST,
                           "there are %jd %s definitions, which is the limit",
                           definitions_max(kind), kind_names[kind]);

    const char *shown = get_text(old, "name", type.text);
    json_t *reply = json_pack("{ss}", kind == KIND_LAYOUT ? "layout" : "type", shown);
    json_object_update_new(reply, as_shown(stored));
    json_object_del(reply, "earlier");
    json_object_set_new(stored, "name", json_string(shown));

    bool changed = !json_equal(old, stored);
    json_object_set_new(reply, "changed", json_boolean(changed));
    if (task->outer)
        json_object_set_new(reply, "before", as_shown(old));

    if (!changed)
        return reply;

    definitions_write(task->store, task->gate.state.revision, kind, type.key, stored);
    if (kind == KIND_SERIAL && !check_overlaps(task, type)) {
        json_decref(reply);
        return NULL;
    }

    task_commit(task, shown, as_shown(old), as_shown(stored));
    return reply;
}

static bool read_layout(task *task, const char *key, layout *layout) {
    if (key[strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "'layout' may have only ASCII letters, digits, '_' and '-'");
    if (layout_builtin(key, layout))
        return fail(&task->why, PKSEED_CONFLICT, "the layout '%.32s' is built in", key);

    if (!layout_from_json(task->args->given, layout, &task->why))
        return false;

    if (layout->epoch_ms > task->now_ms)
        return fail(&task->why, PKSEED_BAD_REQUEST, "'epoch' is in the future");
    if (layout_position_at(layout, task->now_ms) > layout_last_position(layout))
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "the time field has already run out: give it more bits or a later epoch");

    return true;
}

static bool is_layout_used(task *task, const char *key) {
    seed_row *marks;
    return seeds_of_type(task->store, KIND_LAYOUT, (name){key, key}, SEEDS_PARTS, 1, &marks) > 0;
}

json_t *define_layout(task *task) {
    char key[NAME_SIZE];
    text_fold(key, sizeof key, task->args->id.layout);

    layout layout;
    if (!read_layout(task, key, &layout))
        return NULL;

    if (!task_begin(task))
        return NULL;

    json_auto_t *stored = definitions_read(task->store, KIND_LAYOUT, key);
    json_auto_t *body = layout_to_json(&layout);
    json_auto_t *was = json_copy(stored);
    json_object_del(was, "name");

    bool changes = stored && !json_equal(was, body);
    if (changes && is_layout_used(task, key))
        return task_refuse(task, PKSEED_CONFLICT,
                           "the layout '%.32s' has been used and cannot change: define another",
                           key);

    name own = {task->args->id.layout, key};
    return store_definition(task, KIND_LAYOUT, own, stored, json_incref(body));
}
