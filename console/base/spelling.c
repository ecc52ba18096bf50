#include "console/base/spelling.h"

#include <ctype.h>
#include <string.h>

enum { FIELD_NAME_SIZE = 32 };

char spelling_of_letter(char letter) {
    if (letter == '_')
        return '-';

    return (char)tolower((unsigned char)letter);
}

void spelling_add_flag(buffer *out, const char *field_name) {
    buffer_add_text(out, "--");

    for (const char *at = field_name; *at; at++) {
        char letter = spelling_of_letter(*at);
        buffer_add(out, &letter, 1);
    }
}

static void add_operand(buffer *out, const char *field_name) {
    for (const char *at = field_name; *at; at++) {
        char letter = (char)toupper(*at);
        buffer_add(out, &letter, 1);
    }
}

void spelling_add_field(buffer *out, const field *spec) {
    if (spec->required)
        add_operand(out, spec->name);
    else
        spelling_add_flag(out, spec->name);
}

static bool was_typed_as_a_value(const invocation *call, const char *word) {
    const char *name;
    const json_t *value;

    json_object_foreach (call->request, name, value) {
        if (!text_equal(name, "op") && text_equal(json_string_value(value), word))
            return true;
    }

    return false;
}

/* The field whose name stands in quotes at the start of the text, or NULL. */
static const field *quoted_field(const invocation *call, const char *text) {
    if (*text != '\'')
        return NULL;

    size_t length = strspn(text + 1, "abcdefghijklmnopqrstuvwxyz_");
    if (length == 0 || text[length + 1] != '\'')
        return NULL;

    char word[FIELD_NAME_SIZE];
    text_copy(word, MIN(length + 1, sizeof word), text + 1);

    /* Messages quote the user's own text too, which must stay as it is. */
    if (was_typed_as_a_value(call, word))
        return NULL;

    return invocation_field(call, word);
}

void spelling_add_message(buffer *out, const invocation *call, const char *message) {
    const char *at = message;

    while (*at) {
        const field *spec = quoted_field(call, at);
        if (spec) {
            spelling_add_field(out, spec);
            at += strlen(spec->name) + strlen("''");
        } else {
            buffer_add(out, at, 1);
            at++;
        }
    }
}
