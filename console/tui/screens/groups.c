#include "console/tui/screens/groups.h"

style groups_write_name(const json_t *row, const json_t *value, buffer *out) {
    const json_t *group = json_object_get(row, "group");

    if (group) {
        value_add(out, group);
        buffer_printf(out, " > %jd counters", get_number(row, "counters", 0));
    } else {
        value_add(out, value);
    }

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
