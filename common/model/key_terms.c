#include "common/model/key_terms.h"

#include <stdio.h>
#include <string.h>

void key_terms_print(const key_terms *terms, char out[TERMS_SIZE]) {
    if (terms->kind == KIND_RULE)
        snprintf(out, TERMS_SIZE, "count=%jd rule=%s parent=%.100s", terms->count, terms->rule,
                 terms->parent);
    else
        snprintf(out, TERMS_SIZE, "count=%jd width=%jd date=%.10s scope=%.256s", terms->count,
                 terms->width, terms->date, terms->scope);
}

/* Takes the next NAME=VALUE. Only the last value can hold a space. */
static const char *next_value(char **rest, bool last) {
    char *term = *rest ? strsep(rest, last ? "" : " ") : NULL;
    const char *equals = term ? strchr(term, '=') : NULL;
    return equals ? equals + 1 : "";
}

static bool is_number(const char *text, int64_t wanted) {
    int64_t number;
    return text_number(text, &number) && number == wanted;
}

/* A term may differ if the type had no place for it then, or has none now. */
static bool agrees(const char *then, bool had_place, const char *now, bool has_place) {
    return text_equal(then, now) || (!*then && !had_place) || (!*now && !has_place);
}

bool key_terms_match(const key_terms *asked, const char *stored, const char *counter) {
    char copy[TERMS_SIZE], *rest = copy;
    text_copy(copy, sizeof copy, stored);
    if (!is_number(next_value(&rest, false), asked->count))
        return false;

    if (asked->kind == KIND_RULE) {
        const char *widths = next_value(&rest, false);
        return agrees(widths, false, asked->rule, false) &&
               text_equal(next_value(&rest, true), asked->parent);
    }

    counter_parts parts;
    counter_split(KIND_SERIAL, counter, &parts);
    bool same_width = is_number(next_value(&rest, false), asked->width);
    const char *day = next_value(&rest, false);
    return (same_width || !asked->takes_width) &&
           agrees(day, *parts.name.period, asked->date, asked->takes_date) &&
           agrees(next_value(&rest, true), false, asked->scope, asked->takes_scope);
}
