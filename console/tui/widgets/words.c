#include "console/tui/widgets/words.h"

#include <glib.h>
#include <string.h>

enum { LABEL_CELLS = 16 };

/* The others are plain enough, once they have spaces and a capital. */
static const char *const labels[][2] = {
    {"scope", "Tenant"},
    {"count", "How many"},
    {"value", "Number"},
    {"width", "Digits"},
    {"id", "ID"},
    {"ids", "Values"},
    {"zone", "Time zone"},
    {"unique", "Unique within"},
    {"reset", "Starts again"},
    {"fiscal_start", "Fiscal year"},
    {"effective", "From day"},
    {"ordered", "In date order"},
    {"step", "First segment"},
    {"max_step", "Top segment"},
    {"exact_scopes", "Mind case"},
    {"known_scopes", "Known only"},
    {"require_parent", "Needs parent"},
    {"scope_column", "Tenant column"},
    {"dry_run", "Only preview"},
    {"confirm", "Confirm"},
    {"is", "Kind"},
    {"tick_ms", "Tick (ms)"},
    {"max", "Highest"},
    {"own", "Own definition"},
};

void words_add_label(buffer *out, const char *field) {
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (text_equal(labels[i][0], field)) {
            buffer_add_text(out, labels[i][1]);
            return;
        }
    }

    g_autofree char *label = g_strdelimit(g_strdup(field), "_", ' ');
    label[0] = g_ascii_toupper(label[0]);
    text_add_visible(out, label);
}

static const field *field_quoted_at(operation_id op, const char *text) {
    for (const field *each = operations[op].fields; each->name; each++) {
        size_t length = strlen(each->name);
        if (text[0] == '\'' && text_starts(text + 1, each->name) && text[length + 1] == '\'')
            return each;
    }

    return NULL;
}

void words_add_message(buffer *out, operation_id op, const char *message) {
    while (*message) {
        const field *quoted = op < OP_COUNT ? field_quoted_at(op, message) : NULL;
        if (quoted) {
            buffer_add_text(out, "'");
            words_add_label(out, quoted->name);
            buffer_add_text(out, "'");
            message += strlen(quoted->name) + 2;
        } else {
            buffer_add(out, message, 1);
            message++;
        }
    }
}

static bool is_for_programs(const char *field) {
    static const char *const names[] = {"ok", "rows", "more", "stages", NULL};
    return g_strv_contains(names, field);
}

static void add_row(buffer *out, const json_t *row) {
    const char *field;
    const json_t *value;
    json_object_foreach ((json_t *)row, field, value) {
        if (json_is_null(value))
            continue;

        words_add_label(out, field);
        buffer_add_text(out, " ");
        value_add(out, value);
        buffer_add_text(out, "  ");
    }

    buffer_add_text(out, "\n");
}

void words_add_details(buffer *out, const json_t *object) {
    const char *field;
    const json_t *value;
    json_object_foreach ((json_t *)object, field, value) {
        if (is_for_programs(field))
            continue;

        SCOPED_BUFFER label = {0};
        words_add_label(&label, field);
        buffer_printf(out, "%-*s ", LABEL_CELLS, label.data);
        value_add(out, value);
        buffer_add_text(out, "\n");
    }

    static const char *const lists[] = {"stages", "rows"};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        const json_t *rows = json_object_get(object, lists[list]);
        for (size_t i = 0; i < json_array_size(rows); i++)
            add_row(out, json_array_get(rows, i));
    }
}
