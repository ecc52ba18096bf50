#include "daemon/admin/definitions/look_alikes.h"

#include "daemon/counters/grant_reach.h"

enum { LOOK_ALIKES_SHOWN = 3 };

static bool looks_alike(const catalog *catalog, const task *task, const definition *other,
                        const format *form) {
    const format *theirs = &other->as.serial.scheme.form;
    if (other->unreadable || format_is_plain(theirs))
        return false;
    if (!grant_reaches_type(task->request->grant, catalog->names, definition_name(other)))
        return false;

    return format_overlaps(theirs, 0, form);
}

/* Notes [name, format] of other types that could print the same values as a new format. */
void look_alikes_note(const catalog *catalog, task *task, const definition *own) {
    format form;
    fault ignored;
    if (!format_parse(get_text(task->args->given, "format", ""), &form, &ignored))
        return;

    bool is_unchanged = own && text_equal(own->as.serial.scheme.form.text, form.text);
    if (is_unchanged || format_is_plain(&form))
        return;

    task->notes = json_array();
    for (const definition *other = catalog->all[KIND_SERIAL]; other; other = other->hh.next) {
        if (other == own || !looks_alike(catalog, task, other, &form))
            continue;

        const char *theirs = other->as.serial.scheme.form.text;
        json_array_append_new(task->notes, json_pack("[ss]", other->name, theirs));
        if (json_array_size(task->notes) == LOOK_ALIKES_SHOWN)
            return;
    }
}

void look_alikes_warn(task *task) {
    for (size_t i = 0; i < json_array_size(task->notes); i++) {
        const json_t *other = json_array_get(task->notes, i);
        task_warn(task,
                  "the type '%.200s' could print the same values, under %s: keep the two out of "
                  "one column",
                  json_string_value(json_array_get(other, 0)),
                  json_string_value(json_array_get(other, 1)));
    }
}
