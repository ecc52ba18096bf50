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
    const char *term = strsep(rest, last ? "" : " ");
    if (!term)
        return "";

    const char *equals = strchr(term, '=');
    if (!equals)
        return "";

    return equals + 1;
}

static bool is_number(const char *text, int64_t wanted) {
    int64_t number;
    if (!text_number(text, &number))
        return false;

    return number == wanted;
}

/* A term may differ if the type had no place for it then, or has none now. */
static bool agrees(const char *then, bool had_place, const char *now, bool has_place) {
    if (text_equal(then, now))
        return true;
    if (!*then && !had_place)
        return true;

    return !*now && !has_place;
}

/* Two times agree if they are one day, or were before the type's zone changed. */
static bool is_same_day(const char *then, const char *now) {
    if (text_equal(then, ANY_DATE))
        return true;
    if (*then && strncmp(then, now, strlen("YYYY-MM-DD")) == 0)
        return true;

    return text_equal(strchr(then, '@'), strchr(now, '@'));
}

/* "" if the request gave none, whatever '#' its type has. */
static const char *scope_of(const char *stored, const char *counter) {
    const char *term = strstr(stored, " scope=");
    if (!term || !term[strlen(" scope=")])
        return "";

    return counter_scope_in(counter);
}

/* `rest` is the stored terms after the count. */
static bool code_terms_match(const key_terms *asked, char *rest, const char *counter) {
    const char *widths = next_value(&rest, false);
    const char *parent = next_value(&rest, true);

    /* The type A##B has the same keys as the scope B of the type A. */
    counter_parts parts;
    bool is_code_row = counter_split(KIND_RULE, counter, &parts);
    bool was_scoped = is_code_row && *parts.name.scope;
    if (was_scoped != asked->takes_scope)
        return false;

    return agrees(widths, false, asked->rule, false) && text_equal(parent, asked->parent);
}

static bool dates_match(const key_terms *asked, const char *day, const char *counter) {
    if (is_same_day(day, asked->date))
        return true;

    counter_parts parts;
    counter_split(KIND_SERIAL, counter, &parts);
    bool had_period = *parts.name.period != '\0';
    return agrees(day, had_period, asked->date, asked->takes_date);
}

bool key_terms_match(const key_terms *asked, const char *stored, const char *counter) {
    char copy[TERMS_SIZE];
    text_copy(copy, sizeof copy, stored);

    char *rest = copy;
    const char *count = next_value(&rest, false);
    if (!is_number(count, asked->count))
        return false;
    if (asked->kind == KIND_RULE)
        return code_terms_match(asked, rest, counter);

    const char *width = next_value(&rest, false);
    if (asked->takes_width && !is_number(width, asked->width))
        return false;

    const char *day = next_value(&rest, false);
    if (!dates_match(asked, day, counter))
        return false;

    return agrees(scope_of(stored, counter), false, asked->scope, asked->takes_scope);
}

bool key_terms_share_scope(const key_terms *asked, const char *stored, const char *counter) {
    const char *scope = scope_of(stored, counter);
    return !*scope || text_equal(scope, asked->scope);
}

int key_terms_day(const char *stored, int64_t issued_ms, const char *zone) {
    const char *term = strstr(stored, " date=");
    if (!term)
        return NO_DAY;

    char text[DAY_SIZE - 1];
    text_copy(text, sizeof text, term + strlen(" date="));

    date given;
    if (text_date(text, &given))
        return calendar_number(given);

    int day = NO_DAY;
    if (*text == ' ') /* the date is empty, and the next term follows */
        calendar_day(zone, issued_ms, &day);

    return day;
}
