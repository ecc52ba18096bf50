/* `definitions` and `apply`: every definition as one JSON file, to keep in version control. */
#include "common/base/lines.h"
#include "common/model/layout.h"
#include "console/commands/command.h"

#include <stdio.h>
#include <strings.h>
#include <sys/param.h>

/* Each section has the name of the operation that lists it. */
static const struct {
    const char *name;
    operation_id define;
} sections[] = {
    {"serials", OP_SERIAL_DEFINE}, {"rules", OP_RULE_DEFINE}, {"layouts", OP_LAYOUT_DEFINE}};

/* A listing also has what is worked out, which no definition can set. */
static json_t *own_fields(const operation *op, const json_t *row) {
    json_t *kept = json_object();
    for (const field *each = op->fields; each->name; each++)
        if (!json_is_null(json_object_get(row, each->name)))
            json_object_set(kept, each->name, json_object_get(row, each->name));
    return kept;
}

static int read_section(const invocation *call, size_t section, json_t *out) {
    for (json_int_t offset = 0;; offset += PAGE_MAX) {
        json_auto_t *reply = NULL;
        json_auto_t *request = json_pack("{ss sI si sb}", "op", sections[section].name, "offset",
                                         offset, "limit", PAGE_MAX, "all", true);
        if (sections[section].define == OP_LAYOUT_DEFINE)
            json_object_del(request, "all");
        int status = command_ask(call, request, &reply);
        if (status != EXIT_DONE)
            return status;

        size_t index;
        const json_t *row;
        json_array_foreach (json_object_get(reply, "rows"), index, row) {
            layout ignored;
            if (get_flag(row, "damaged"))
                return command_fail(
                    call,
                    &(fault){
                        PKSEED_CONFLICT,
                        "a definition is damaged: 'pkseed serials' or 'pkseed rules' shows which"});
            if (!layout_builtin(get_text(row, "layout", ""), &ignored))
                json_array_append_new(out, own_fields(&operations[sections[section].define], row));
        }
        if (!get_flag(reply, "more"))
            return EXIT_DONE;
    }
}

int run_definitions(invocation *call) {
    json_auto_t *file = json_object();
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        json_object_set_new(file, sections[i].name, json_array());
        int status = read_section(call, i, json_object_get(file, sections[i].name));
        if (status != EXIT_DONE)
            return status;
    }

    json_dumpf(file, stdout, JSON_INDENT(2));
    putchar('\n');
    return EXIT_DONE;
}

static bool add_section(const char *name, const json_t *list, json_t *rows, fault *why) {
    size_t section = 0;
    while (section < COUNT_OF(sections) && strcasecmp(sections[section].name, name) != 0)
        section++;
    if (section == COUNT_OF(sections) || !json_is_array(list))
        return fail(why, PKSEED_BAD_REQUEST,
                    "'%.60s' is not one of the lists \"serials\", \"rules\" and \"layouts\"", name);

    size_t index;
    json_t *row;
    json_array_foreach (list, index, row) {
        if (json_object_set_new(row, "op",
                                json_string(operations[sections[section].define].name)) != 0)
            return fail(why, PKSEED_BAD_REQUEST, "item %zu of \"%s\" is not an object", index + 1,
                        name);
        json_array_append(rows, row);
    }
    return true;
}

int run_apply(invocation *call) {
    fault why;
    json_auto_t *lines = lines_read(operand(call, 0), &why), *rows = json_array();
    if (!lines)
        return command_fail(call, &why);

    SCOPED_BUFFER text = {0};
    for (size_t i = 0; i < json_array_size(lines); i++)
        buffer_printf(&text, "%s\n", json_string_value(json_array_get(lines, i)));
    json_error_t error;
    json_auto_t *file = json_loads(buffer_text(&text), JSON_REJECT_DUPLICATES, &error);
    if (!json_is_object(file))
        return command_file_error(call, file ? 0 : (size_t)MAX(error.line, 0),
                                  file ? "it is not an object, as 'pkseed definitions' prints"
                                       : error.text);

    const char *name;
    const json_t *list;
    json_object_foreach (file, name, list) {
        if (!add_section(name, list, rows, &why))
            return command_file_error(call, 0, why.message);
    }

    json_object_set(call->request, "rows", rows);
    return command_send(call);
}
