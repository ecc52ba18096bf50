/* `definitions` and `apply`: every definition as one JSON file, to keep in version control. */
#include <stdio.h>
#include <strings.h>
#include <sys/param.h>

#include "common/base/lines.h"
#include "common/model/layout.h"
#include "console/commands/command.h"

typedef struct {
    const char *name;
    operation_id list;
    operation_id define;
} section;

static const section sections[] = {
    {"serials", OP_SERIALS, OP_SERIAL_DEFINE},
    {"serials", OP_SCOPE_SERIALS, OP_SERIAL_DEFINE},
    {"rules", OP_RULES, OP_RULE_DEFINE},
    {"layouts", OP_LAYOUTS, OP_LAYOUT_DEFINE},
};

/* A listing also has what is worked out, which no definition can set. */
static json_t *own_fields(const section *part, const json_t *row) {
    json_t *kept = json_object();

    for (const field *each = operations[part->define].fields; each->name; each++) {
        json_t *value = json_object_get(row, each->name);
        if (value && !json_is_null(value))
            json_object_set(kept, each->name, value);
    }

    return kept;
}

/* A type that changes on a date has an item for each of its stages. */
static void add_items(const section *part, const json_t *row, json_t *out) {
    const json_t *stages = json_object_get(row, "stages");
    if (!stages)
        json_array_append_new(out, own_fields(part, row));

    for (size_t i = 0; i < json_array_size(stages); i++) {
        json_t *item = json_pack("{sO}", "type", json_object_get(row, "type"));
        json_object_update(item, json_array_get(stages, i));
        json_array_append_new(out, item);
    }
}

static bool is_builtin(const json_t *row) {
    layout ignored;

    return layout_builtin(get_text(row, "layout", ""), &ignored);
}

static int read_section(const invocation *call, const section *part, json_t *out) {
    for (json_int_t offset = 0;; offset += PAGE_MAX) {
        json_auto_t *request = json_pack("{ss sI si}", "op", operations[part->list].name, "offset",
                                         offset, "limit", PAGE_MAX);
        if (operation_field(&operations[part->list], "all"))
            json_object_set_new(request, "all", json_true());

        json_auto_t *reply = NULL;
        int status = command_ask(call, request, &reply);
        if (status != EXIT_DONE)
            return status;

        size_t index;
        const json_t *row;
        json_array_foreach (json_object_get(reply, "rows"), index, row) {
            if (get_flag(row, "damaged"))
                return command_refuse(
                    call, PKSEED_CONFLICT,
                    "a definition is damaged: 'pkseed serials' or 'pkseed rules' shows which");

            if (!is_builtin(row))
                add_items(part, row, out);
        }

        if (!get_flag(reply, "more"))
            return EXIT_DONE;
    }
}

int run_definitions(invocation *call) {
    json_auto_t *file = json_object();

    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const char *name = sections[i].name;
        if (!json_object_get(file, name))
            json_object_set_new(file, name, json_array());

        int status = read_section(call, &sections[i], json_object_get(file, name));
        if (status != EXIT_DONE)
            return status;
    }

    json_dumpf(file, stdout, JSON_INDENT(2));
    putchar('\n');

    return EXIT_DONE;
}

static const section *find_section(const char *name) {
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (strcasecmp(sections[i].name, name) == 0)
            return &sections[i];

    return NULL;
}

/* Adds each of the list's definitions to `rows`, as the request that would make it. */
static bool add_section(const char *name, const json_t *list, json_t *rows, fault *why) {
    const section *part = find_section(name);
    if (!part || !json_is_array(list))
        return fail(why, PKSEED_BAD_REQUEST,
                    "'%.60s' is not one of the lists \"serials\", \"rules\" and \"layouts\"", name);

    size_t index;
    json_t *row;
    json_array_foreach (list, index, row) {
        if (!json_is_object(row))
            return fail(why, PKSEED_BAD_REQUEST, "item %zu of \"%s\" is not an object", index + 1,
                        name);

        json_object_set_new(row, "op", json_string(operations[part->define].name));
        json_array_append(rows, row);
    }

    return true;
}

static json_t *parse_lines(const json_t *lines, json_error_t *error) {
    SCOPED_BUFFER text = {0};
    for (size_t i = 0; i < json_array_size(lines); i++)
        buffer_printf(&text, "%s\n", json_string_value(json_array_get(lines, i)));

    return json_loads(buffer_text(&text), JSON_REJECT_DUPLICATES, error);
}

int run_apply(invocation *call) {
    fault why;
    json_auto_t *lines = lines_read(operand(call, 0), &why);
    if (!lines)
        return command_fail(call, &why);

    json_error_t error;
    json_auto_t *file = parse_lines(lines, &error);
    if (!file)
        return command_file_error(call, (size_t)MAX(error.line, 0), error.text);
    if (!json_is_object(file))
        return command_file_error(call, 0, "it is not an object, as 'pkseed definitions' prints");

    json_auto_t *rows = json_array();
    const char *name;
    const json_t *list;
    json_object_foreach (file, name, list) {
        if (!add_section(name, list, rows, &why))
            return command_file_error(call, 0, why.message);
    }

    json_object_set(call->request, "rows", rows);
    return command_send(call);
}
