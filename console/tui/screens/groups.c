#include "console/tui/screens/groups.h"

style groups_write_name(const json_t *row, const json_t *value, buffer *out) {
    const json_t *group = json_object_get(row, "group");
    value_add(out, group ? group : value);
    if (group)
        buffer_printf(out, " > %jd counters", get_number(row, "counters", 0));
    return STYLE_PLAIN;
}

void groups_draw(table *rows, area box) {
    if (!rows->arguments)
        rows->arguments = json_pack("{sb}", "grouped", true);
    table_draw(rows, box, true);
}

void groups_open(table *rows, int key) {
    const char *group = get_text(table_selected(rows), "group", NULL);
    if (!group) {
        app_show_details(key);
        return;
    }

    table_retarget(rows, json_pack("{ss}", "within", group));
    app_notify(STYLE_PLAIN, "Esc goes back to every type.");
}

void groups_leave(table *rows, int key) {
    (void)key;
    if (rows->filter.length == 0 && json_object_get(rows->arguments, "within"))
        table_retarget(rows, json_pack("{sb}", "grouped", true));
    else
        table_clear_filter(rows);
}
