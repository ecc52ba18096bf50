/* definitions.apply: many definitions in one transaction. Each row is a request to define. */
#include "daemon/admin/admin.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { LOGGED = 50 };

static bool check_is_definition(const arguments *args, fault *why) {
    if (operations[args->op].traits & TRAIT_DEFINES)
        return true;

    return fail(why, PKSEED_BAD_REQUEST,
                "its 'op' must be serial.define, rule.define or layout.define");
}

/* Has the task stand for one row, until leave_row. */
static bool enter_row(task *task, const json_t *row, arguments *args) {
    char *text = must_have(json_dumps(row, JSON_COMPACT | JSON_ENCODE_ANY));
    arguments_init(args);
    task->outer = task->args;
    task->args = args;

    bool decoded = arguments_decode(args, text, strlen(text), NULL, &task->why);
    free(text);
    if (!decoded)
        return false;

    return check_is_definition(args, &task->why);
}

static void leave_row(task *task, arguments *args) {
    task->args = task->outer;
    task->outer = NULL;
    arguments_free(args);
}

/* Names the row in the refusal that it has caused. */
static bool blame_row(task *task, const json_t *row) {
    fault cause = task->why;
    const char *name = get_text(row, "type", get_text(row, "layout", "an item with no name"));

    return fail(&task->why, cause.status, "nothing has changed, because of '%.100s': %.380s", name,
                cause.message);
}

bool check_apply(const issuer *issuer, task *task) {
    const json_t *rows = task->args->seed.rows;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);

        arguments args;
        bool good = enter_row(task, row, &args);
        if (good && args.op == OP_SERIAL_DEFINE)
            good = check_serial_definition(issuer, task);
        leave_row(task, &args);

        if (!good)
            return blame_row(task, row);
    }

    return true;
}

static void add_value(buffer *out, const json_t *value) {
    if (!value) {
        buffer_add_text(out, "default");
        return;
    }

    char *text = must_have(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY));
    buffer_add_text(out, text);
    free(text);
}

static json_t *describe_change(const operation *op, const char *name, const json_t *reply) {
    const json_t *before = json_object_get(reply, "before");
    SCOPED_BUFFER text = {0};

    /* The first field is the name. */
    for (const field *each = op->fields + 1; each->name; each++) {
        const json_t *was = json_object_get(before, each->name);
        const json_t *now = json_object_get(reply, each->name);
        if (was == now || json_equal(was, now) || each->offset != 0)
            continue;

        if (text.length > 0)
            buffer_add_text(&text, ", ");
        buffer_printf(&text, "%s ", each->name);

        if (before) {
            add_value(&text, was);
            buffer_add_text(&text, " -> ");
        }
        add_value(&text, now);
    }

    return json_pack("{ss# so sO* sO* ss so}", "kind", op->name, (int)strcspn(op->name, "."),
                     "name", text_json(name), "scope", json_object_get(reply, "scope"), "effective",
                     json_object_get(reply, "effective"), "change", before ? "changed" : "added",
                     "differences", text_json(buffer_text(&text)));
}

static json_t *define_row(task *task) {
    if (task->args->op == OP_SERIAL_DEFINE)
        return define_serial(task);
    if (task->args->op == OP_RULE_DEFINE)
        return define_rule(task);

    return define_layout(task);
}

/* The reply has the name's own spelling, whichever the row had. */
static bool apply_row(task *task, GHashTable *seen, json_t *changes) {
    const operation *op = &operations[task->args->op];
    json_auto_t *reply = define_row(task);
    if (!reply)
        return false;

    const char *defined = get_text(reply, "type", get_text(reply, "layout", ""));
    bool is_first =
        g_hash_table_add(seen, g_strjoin("\t", op->name, defined, get_text(reply, "scope", ""),
                                         get_text(reply, "effective", ""), NULL));
    if (!is_first)
        return fail(&task->why, PKSEED_BAD_REQUEST, "it is defined twice");

    if (get_flag(reply, "changed"))
        json_array_append_new(changes, describe_change(op, defined, reply));
    return true;
}

static void commit_changes(task *task, const json_t *changes) {
    size_t count = json_array_size(changes);
    json_t *first = json_array();
    for (size_t i = 0; i < MIN(count, LOGGED); i++)
        json_array_append(first, json_array_get(changes, i));

    json_t *logged = json_pack("{sI so}", "changed", (json_int_t)count, "first", first);
    task_commit(task, "definitions", NULL, logged);
}

json_t *apply_definitions(task *task) {
    const json_t *rows = task->args->seed.rows;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_auto_t *changes = json_array();
    if (!task_begin(task))
        return NULL;

    for (size_t i = 0; i < json_array_size(rows) && store_ok(task->store); i++) {
        const json_t *row = json_array_get(rows, i);

        arguments args;
        bool good = enter_row(task, row, &args);
        if (good)
            good = apply_row(task, seen, changes);
        leave_row(task, &args);

        if (!good) {
            blame_row(task, row);
            return NULL;
        }
    }

    size_t count = json_array_size(changes);
    if (count > 0)
        commit_changes(task, changes);

    return json_pack("{sO sI sI sb}", "rows", changes, "changed", (json_int_t)count, "unchanged",
                     (json_int_t)(json_array_size(rows) - count), "dry_run", task->args->dry_run);
}
