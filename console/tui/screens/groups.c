#include "console/tui/screens/groups.h"

#include "common/model/counter_name.h"
#include "common/model/name.h"

style groups_write_name(const json_t *row, const json_t *value, buffer *out) {
    const json_t *group = json_object_get(row, "group");

    if (group) {
        value_add(out, group);
        buffer_printf(out, " > %s", text_counted(get_number(row, "counters", 0), "counter").text);
    } else {
        value_add(out, value);
    }

    return STYLE_PLAIN;
}

static bool split_row(const char *row, counter_parts *parts) {
    if (counter_split(KIND_RULE, row, parts))
        return true;

    counter_split(KIND_SERIAL, row, parts);
    return false;
}

json_t *groups_as_fields(const json_t *row) {
    counter_parts parts;
    bool is_of_codes = split_row(get_text(row, "type", ""), &parts);

    json_t *fields = json_pack("{so}", "type", text_json(parts.name.type));
    if (*parts.name.scope && !json_object_get(row, "group"))
        json_object_set_new(fields, "scope",
                            json_stringn(parts.name.scope, name_length_unmarked(parts.name.scope)));
    if (is_of_codes)
        json_object_set_new(fields, "parent", text_json(parts.name.parent));
    else
        json_object_set_new(fields, "period", text_json(parts.name.period));

    return fields;
}

style groups_write_part(const json_t *row, const char *part, buffer *out) {
    json_auto_t *fields = groups_as_fields(row);
    bool is_group = json_object_get(row, "group");
    if (is_group && text_equal(part, "period") && get_number(row, "attention", 0) > 0) {
        buffer_printf(out, "%jd low", get_number(row, "attention", 0));
        return STYLE_WARNING;
    }

    if (is_group && text_equal(part, "scope"))
        buffer_printf(out, "> %s", text_counted(get_number(row, "counters", 0), "counter").text);
    else if (!is_group || text_equal(part, "type"))
        text_add_visible(out, get_text(fields, part, ""));

    return STYLE_PLAIN;
}

void groups_draw(table *rows, area box) {
    if (!rows->arguments)
        rows->arguments = json_pack("{sb}", "grouped", true);

    table_draw(rows, box, true);
}

void groups_open(table *rows) {
    const char *group = get_text(table_selected(rows), "group", NULL);
    if (!group) {
        popup_show_details(table_selected(rows));
        return;
    }

    table_retarget(rows, json_pack("{ss}", "within", group));
    notice_show(STYLE_PLAIN, "Esc goes back to every type.");
}

void groups_leave(table *rows) {
    if (rows->filter.length == 0 && json_object_get(rows->arguments, "within"))
        table_retarget(rows, json_pack("{sb}", "grouped", true));
    else
        table_clear_filter(rows);
}
