/* `definitions` and `apply`: every definition as one JSON file, to keep in version control. */
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/model/layout.h"
#include "console/commands/command.h"

enum { PAGE_BYTES = REQUEST_BYTES - 1000 };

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

/* Takes the rows of one request from the front. */
static json_t *take_page(const json_t *rows, size_t *done) {
    json_t *page = json_array();
    size_t bytes = 0;
    while (*done < json_array_size(rows) && json_array_size(page) < IMPORT_MAX) {
        json_t *row = json_array_get(rows, *done);
        bytes += json_dumpb(row, NULL, 0, JSON_COMPACT) + 1;
        if (bytes > PAGE_BYTES && json_array_size(page) > 0)
            break;

        json_array_append(page, row);
        ++*done;
    }

    return page;
}

static void add_up(json_t *total, const json_t *reply) {
    json_array_extend(json_object_get(total, "rows"), json_object_get(reply, "rows"));
    static const char *const counts[] = {"changed", "unchanged"};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        json_int_t sum = get_number(total, counts[i], 0) + get_number(reply, counts[i], 0);
        json_object_set_new(total, counts[i], json_integer(sum));
    }
}

/* Each page is a transaction. */
static int send_pages(invocation *call, const json_t *rows) {
    json_auto_t *total = NULL;
    size_t done = 0;
    do {
        size_t applied = done;
        json_object_set_new(call->request, "rows", take_page(rows, &done));

        json_auto_t *reply = NULL;
        int status = command_ask(call, call->request, &reply);
        if (status != EXIT_DONE && applied > 0 && !get_flag(call->request, "dry_run"))
            complain("the file is long, and its first %zu items have been applied all the same",
                     applied);
        if (status != EXIT_DONE)
            return status;

        if (total)
            add_up(total, reply);
        else
            total = json_incref(reply);
    } while (done < json_array_size(rows));

    print_reply(call, total);
    return EXIT_DONE;
}

int run_apply(invocation *call) {
    g_autofree char *text = NULL;
    g_autoptr(GError) problem = NULL;
    size_t size;
    if (!g_file_get_contents(operand(call, 0), &text, &size, &problem))
        return command_refuse(call, PKSEED_BAD_REQUEST, problem->message);
    if (strlen(text) < size)
        return command_file_error(call, 0, "it is not UTF-8 text");

    json_error_t error;
    json_auto_t *file =
        json_loads(text_after_byte_order_mark(text), JSON_REJECT_DUPLICATES, &error);
    if (!file)
        return command_file_error(call, (size_t)MAX(error.line, 0), error.text);
    if (!json_is_object(file))
        return command_file_error(call, 0, "it is not an object, as 'pkseed definitions' prints");

    fault why;
    json_auto_t *rows = json_array();
    const char *name;
    const json_t *list;
    json_object_foreach (file, name, list) {
        if (!add_section(name, list, rows, &why))
            return command_file_error(call, 0, why.message);
    }

    return send_pages(call, rows);
}
