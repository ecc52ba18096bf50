#include "console/base/values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <uniwidth.h>

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, __VA_ARGS__)

static json_t *read_integer(const char *text, size_t length) {
    int64_t number;
    bool negative = length > 0 && *text == '-';
    if (!text_digits(text + negative, length - negative, &number))
        return NULL;
    return json_integer(negative ? -number : number);
}

/* 1001,1,1 for a list, and shard=3,line=1 for an object. */
static json_t *read_collection(const char *text, bool named) {
    json_auto_t *all = named ? json_object() : json_array();
    for (text += strspn(text, ",| "); *text; text += strspn(text, ",| ")) {
        size_t length = strcspn(text, ",| "), name = named ? strcspn(text, "=") + 1 : 0;
        json_t *number = name < length ? read_integer(text + name, length - name) : NULL;
        if (named ? json_object_setn_new(all, text, name - 1, number)
                  : json_array_append_new(all, number))
            return NULL;
        text += length;
    }
    return json_incref(all);
}

static json_t *read_flag(const char *text) {
    bool yes = strcasecmp(text, "yes") == 0 || strcasecmp(text, "true") == 0;
    return yes || strcasecmp(text, "no") == 0 || strcasecmp(text, "false") == 0 ? json_boolean(yes)
                                                                                : NULL;
}

/* A list is typed as JSON, since any character could be one of its texts. */
static json_t *read_texts(const char *typed) {
    return text_starts(typed, "[\"") ? json_loads(typed, 0, NULL) : json_string(typed);
}

/* Each time that it is given adds one. */
static json_t *appended(json_t *list, const char *typed) {
    json_auto_t *longer = list ? json_copy(list) : json_array();
    return json_array_append_new(longer, json_string(typed)) == 0 ? json_incref(longer) : NULL;
}

bool value_set(json_t *request, const field *spec, const char *typed, fault *why) {
    static const char *const expected[] = {[FIELD_NUMBER] = "a whole number",
                                           [FIELD_FLAG] = "yes or no",
                                           [FIELD_NUMBERS] = "numbers with commas between",
                                           [FIELD_OBJECT] = "NAME=NUMBER, with commas between",
                                           [FIELD_TEXTS] = "text, or a JSON list of texts"};
    field_type type = spec->type;
    json_t *value = type == FIELD_NUMBER  ? read_integer(typed, strlen(typed))
                    : type == FIELD_FLAG  ? read_flag(typed)
                    : type == FIELD_TEXTS ? read_texts(typed)
                    : type == FIELD_LIST  ? appended(json_object_get(request, spec->name), typed)
                    : type > FIELD_FLAG   ? read_collection(typed, type == FIELD_OBJECT)
                                          : json_string(typed);

    return json_object_set_new(request, spec->name, value) == 0 ||
           BAD("'%s' must be %s", spec->name,
               type < COUNT_OF(expected) && expected[type] ? expected[type] : "UTF-8 text");
}

/* JSON's own depth limit bounds the recursion. */
void value_add(buffer *out, const json_t *value) { // NOLINT(misc-no-recursion)
    const char *name, *separator = "";
    const json_t *member;
    size_t index;
    if (json_is_string(value)) {
        text_add_visible(out, json_string_value(value));
    } else if (json_is_integer(value)) {
        buffer_printf(out, "%lld", json_integer_value(value));
    } else if (json_is_real(value)) {
        buffer_printf(out, "%.2f", json_real_value(value));
    } else if (json_is_boolean(value)) {
        buffer_add_text(out, json_is_true(value) ? "yes" : "no");
    } else if (json_array_size(value) > 0) {
        json_array_foreach (value, index, member) {
            buffer_add_text(out, index ? "," : "");
            value_add(out, member);
        }
    } else if (json_object_size(value) > 0) {
        json_object_foreach ((json_t *)value, name, member) {
            buffer_add_text(out, separator);
            text_add_visible(out, name);
            buffer_add_text(out, "=");
            buffer_add_text(out, json_is_object(member) ? "(" : "");
            value_add(out, member);
            buffer_add_text(out, json_is_object(member) ? ")" : "");
            separator = " ";
        }
    } else {
        buffer_add_text(out, "-");
    }
}

void value_add_amount(buffer *out, double amount) {
    static const char *const units[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t unit = 0;
    for (; amount >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1000;
    bool whole = amount >= 99.95 || (unit == 0 && amount == (double)(int)amount);
    buffer_printf(out, "%.*f%s", whole ? 0 : 1, amount, units[unit]);
}

void value_add_duration(buffer *out, double seconds) {
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{31557600, "years"}, {86400, "days"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    size_t unit = 0;

    while (unit + 1 < COUNT_OF(units) && seconds < 2 * units[unit].seconds)
        unit++;
    if (seconds > 100 * units[0].seconds)
        buffer_add_text(out, ">100 years");
    else
        buffer_printf(out, "%d %s", (int)(seconds / units[unit].seconds), units[unit].name);
}

int text_cells(const char *text) {
    return u8_strwidth((const uint8_t *)text, "UTF-8");
}
