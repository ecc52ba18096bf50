#include "console/reconcile/series_lines.h"

void series_lines_init(series_lines *self, const json_t *summary) {
    const json_t *definitions = json_object_get(summary, "definitions");
    *self = (series_lines){.of_type = json_object_get(definitions, "type"),
                           .of_scopes = json_object_get(definitions, "scopes")};

    if (!definitions)
        self->of_type = json_object_get(summary, "definition");
}

void series_lines_free(series_lines *self) {
    timeline_free(&self->line);
}

const timeline *series_lines_of(series_lines *self, const char *scope) {
    const json_t *own = json_object_get(self->of_scopes, scope);
    if (self->is_read && own == self->own)
        return &self->line;

    fault ignored;
    timeline_free(&self->line);
    self->own = own;
    self->is_read = timeline_read(self->of_type, own, &self->line, &ignored);

    return self->is_read ? &self->line : NULL;
}

const serial_type *series_line_read(const timeline *line, const char *value, const char *scope,
                                    value_reading *reading) {
    const serial_type *fitting = NULL;

    for (size_t i = line->stage_count; i > 0; i--) {
        const serial_type *stage = &line->stages[i - 1];
        value_reading read;
        if (!numbering_read(&stage->scheme, &stage->key, value, scope, &read))
            continue;

        bool holds = span_holds(timeline_days(line, stage), read.day);
        if (holds || !fitting) {
            fitting = stage;
            *reading = read;
        }
        if (holds)
            break;
    }

    return fitting;
}
