#include "common/model/name_places.h"

#include "common/model/counter_name.h"

#include <string.h>

#define SEED_ID "pk_seed/"

static name_span span_between(const char *text, const char *start, const char *end) {
    return (name_span){(size_t)(start - text), (size_t)(end - start)};
}

/* MySQL ignores spaces at the end of a row's name, and no request can have them. */
static const char *end_without_spaces(const char *start) {
    const char *end = start + strlen(start);
    while (end > start && end[-1] == ' ')
        end--;
    return end;
}

static void find_in_parts(const char *text, const char *row, const char *end,
                          const counter_parts *parts, name_span spans[NAME_KINDS]) {
    spans[NAME_TYPE] = span_between(text, row, row + strlen(parts->name.type));
    spans[NAME_SCOPE] = span_between(text, end - strlen(parts->name.scope), end);
}

static name_spans find_in_row(const char *text, const char *row) {
    const char *end = end_without_spaces(row);
    char trimmed[NAME_SIZE];
    name_span_copy(text, span_between(text, row, end), trimmed);

    counter_parts serial;
    counter_parts code;
    bool is_split = counter_split(KIND_SERIAL, trimmed, &serial);
    name_spans spans = {.is_serial = true};
    find_in_parts(text, row, end, &serial, spans.of);
    if (is_split)
        spans.whole = span_between(text, row, end);
    if (!counter_split(KIND_RULE, trimmed, &code))
        return spans;

    /* A serial's scope may end like a grade-code counter. */
    find_in_parts(text, row, end, &code, spans.as_code);
    if (!*counter_scope_in(code.name.type))
        name_spans_take_whole(&spans);
    return spans;
}

static name_spans find_in_scope_name(const char *text, const char *start, bool is_serial) {
    const char *end = strchrnul(start, '\t');
    const char *marks = strstr(start, "##");
    name_spans spans = {.of[NAME_TYPE] = span_between(text, start, end), .is_serial = is_serial};
    if (!marks || marks == start || marks + strlen("##") >= end)
        return spans;

    spans.whole = spans.of[NAME_TYPE];
    spans.of[NAME_TYPE] = span_between(text, start, marks);
    spans.of[NAME_SCOPE] = span_between(text, marks + strlen("##"), end);
    return spans;
}

static name_spans find_in_space(const char *text) {
    const char *slash = strchr(text, '/');
    if (!slash)
        return (name_spans){0};

    return find_in_scope_name(text, slash + 1, text_starts(text, kind_names[KIND_SERIAL]));
}

name_spans name_spans_find(name_place place, const char *text) {
    if (place == PLACE_SCOPE)
        return (name_spans){.of[NAME_SCOPE].length = strlen(text)};

    name_spans spans = {0};
    if (place == PLACE_TYPE)
        spans.of[NAME_TYPE].length = strlen(text);
    else if (place == PLACE_ROW)
        spans = find_in_row(text, text);
    else if (place == PLACE_ID && text_starts(text, SEED_ID))
        spans = find_in_row(text, text + strlen(SEED_ID));
    else if (place == PLACE_SERIES || place == PLACE_TREE)
        spans = find_in_scope_name(text, text, place == PLACE_SERIES);
    else if (place == PLACE_SPACE)
        spans = find_in_space(text);

    /* A row that begins with '#' has no type before it. */
    if (spans.of[NAME_TYPE].length == 0)
        name_spans_take_whole(&spans);
    return spans;
}

void name_spans_take_whole(name_spans *spans) {
    if (spans->as_code[NAME_TYPE].length > 0) {
        *spans = (name_spans){.of = {spans->as_code[NAME_TYPE], spans->as_code[NAME_SCOPE]}};
        return;
    }
    if (spans->whole.length == 0)
        return;

    spans->of[NAME_TYPE] = spans->whole;
    spans->of[NAME_SCOPE] = (name_span){0};
    spans->whole = (name_span){0};
}

void name_span_copy(const char *text, name_span span, char spelling[NAME_SIZE]) {
    text_copy(spelling, MIN(span.length + 1, NAME_SIZE), text + span.start);
}

void name_spans_replace(const char *text, const name_spans *spans, const char *type,
                        const char *scope, buffer *out) {
    const char *names[NAME_KINDS] = {type, scope};
    size_t copied = 0;

    for (name_kind kind = 0; kind < NAME_KINDS; kind++) {
        name_span span = spans->of[kind];
        if (span.length == 0)
            continue;

        buffer_add(out, text + copied, span.start - copied);
        buffer_add_text(out, names[kind]);
        copied = span.start + span.length;
    }

    const char *rest = text + copied;
    buffer_add(out, rest, (size_t)(end_without_spaces(rest) - rest));
}

name_place name_place_of_definition(const char *kind) {
    switch (kind_from_name(kind)) {
    case KIND_SERIAL:
    case KIND_RULE:
    case KIND_RETIRED:
        return PLACE_TYPE;
    case KIND_CLOSED:
    case KIND_PRINTED:
    case KIND_MISSING:
    case KIND_SERIES:
        return PLACE_SERIES;
    case KIND_ADDED:
    case KIND_SCOPE:
        return PLACE_SCOPE;
    case KIND_RAISED:
    case KIND_RESET:
        return PLACE_ID;
    default:
        return PLACE_NONE;
    }
}
