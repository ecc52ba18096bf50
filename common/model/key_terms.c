#include "common/model/key_terms.h"

#include <stdio.h>
#include <string.h>

void key_terms_print(const key_terms *terms, char out[TERMS_SIZE]) {
    if (terms->kind == KIND_RULE)
        snprintf(out, TERMS_SIZE, "count=%jd rule=%s parent=%.128s", terms->count, terms->rule,
                 terms->parent);
    else
        snprintf(out, TERMS_SIZE, "count=%jd width=%jd date=%.31s scope=%.256s", terms->count,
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

/* Two times agree if they are one day, or were before the type's zone changed. */
static bool is_same_day(const char *then, const char *now) {
    return text_equal(then, ANY_DATE) || (*then && strncmp(then, now, strlen("YYYY-MM-DD")) == 0) ||
           text_equal(strchr(then, '@'), strchr(now, '@'));
}

/* "" if the request gave none, whatever '#' its type has. */
static const char *scope_of(const char *stored, const char *counter) {
    const char *term = strstr(stored, " scope=");
    if (!term || !term[strlen(" scope=")])
        return "";

    return counter_scope_in(counter);
}

bool key_terms_match(const key_terms *asked, const char *stored, const char *counter) {
    char copy[TERMS_SIZE], *rest = copy;
    text_copy(copy, sizeof copy, stored);
    if (!is_number(next_value(&rest, false), asked->count))
        return false;

    /* The type A##B has the same keys as the scope B of the type A. */
    counter_parts parts;
    if (asked->kind == KIND_RULE) {
        const char *widths = next_value(&rest, false);
        bool scoped = counter_split(KIND_RULE, counter, &parts) && *parts.name.scope;
        return scoped == asked->takes_scope && agrees(widths, false, asked->rule, false) &&
               text_equal(next_value(&rest, true), asked->parent);
    }

    counter_split(KIND_SERIAL, counter, &parts);
    bool same_width = is_number(next_value(&rest, false), asked->width);
    const char *day = next_value(&rest, false);
    return (same_width || !asked->takes_width) &&
           (is_same_day(day, asked->date) ||
            agrees(day, *parts.name.period, asked->date, asked->takes_date)) &&
           agrees(scope_of(stored, counter), false, asked->scope, asked->takes_scope);
}

bool key_terms_share_scope(const key_terms *asked, const char *stored, const char *counter) {
    bool is_serial = strstr(stored, " scope=") != NULL;
    return !is_serial || text_equal(scope_of(stored, counter), asked->scope);
}

int key_terms_day(const char *stored, int64_t issued_ms, const char *zone) {
    const char *term = strstr(stored, " date=");
    if (!term)
        return NO_DAY;

    char text[DAY_SIZE - 1];
    date given;
    int day = NO_DAY;
    text_copy(text, sizeof text, term + strlen(" date="));
    if (text_date(text, &given))
        return calendar_number(given);
    if (*text == ' ')
        calendar_day(zone, issued_ms, &day);
    return day;
}
