#include "console/base/values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <uniwidth.h>

#define SEPARATORS ",| "

/* Each reader returns NULL if the text is not of its kind. */

static json_t *read_integer(const char *text, size_t length) {
    bool negative = length > 0 && *text == '-';
    if (negative) {
        text++;
        length--;
    }

    int64_t number;
    if (!text_digits(text, length, &number))
        return NULL;

    return json_integer(negative ? -number : number);
}

static bool add_number(json_t *list, const char *item, size_t length) {
    json_t *number = read_integer(item, length);

    return json_array_append_new(list, number) == 0;
}

static bool add_named_number(json_t *object, const char *item, size_t length) {
    size_t name_length = strcspn(item, "=");
    size_t number_start = name_length + 1;
    if (number_start >= length)
        return false;

    json_t *number = read_integer(item + number_start, length - number_start);

    return json_object_setn_new(object, item, name_length, number) == 0;
}

/* 1001,1,1 for a list, and shard=3,line=1 for an object. */
static json_t *read_items(const char *text, json_t *TAKEN all,
                          bool (*add)(json_t *all, const char *item, size_t length)) {
    text += strspn(text, SEPARATORS);

    while (*text) {
        size_t length = strcspn(text, SEPARATORS);
        if (!add(all, text, length)) {
            json_decref(all);
            return NULL;
        }

        text += length;
        text += strspn(text, SEPARATORS);
    }

    return all;
}

static json_t *read_flag(const char *text) {
    if (strcasecmp(text, "yes") == 0 || strcasecmp(text, "true") == 0)
        return json_true();
    if (strcasecmp(text, "no") == 0 || strcasecmp(text, "false") == 0)
        return json_false();

    return NULL;
}

/* A list is typed as JSON, since any character could be one of its texts. */
static json_t *read_texts(const char *typed) {
    if (text_starts(typed, "[\""))
        return json_loads(typed, 0, NULL);

    return json_string(typed);
}

/* Each time that the flag is given adds one to the list so far, which may be NULL. */
static json_t *read_another(json_t *list, const char *typed) {
    json_t *text = json_string(typed);
    if (!text)
        return NULL;

    json_t *longer = json_array();
    json_array_extend(longer, list);
    json_array_append_new(longer, text);

    return longer;
}

static json_t *read_value(const json_t *request, const field *spec, const char *typed) {
    switch (spec->type) {
    case FIELD_NUMBER:
        return read_integer(typed, strlen(typed));
    case FIELD_FLAG:
        return read_flag(typed);
    case FIELD_TEXTS:
        return read_texts(typed);
    case FIELD_LIST:
        return read_another(json_object_get(request, spec->name), typed);
    case FIELD_NUMBERS:
        return read_items(typed, json_array(), add_number);
    case FIELD_OBJECT:
        return read_items(typed, json_object(), add_named_number);
    default:
        return json_string(typed);
    }
}

static const char *expected_form(field_type type) {
    switch (type) {
    case FIELD_NUMBER:
        return "a whole number";
    case FIELD_FLAG:
        return "yes or no";
    case FIELD_TEXTS:
        return "text, or a JSON list of texts";
    case FIELD_NUMBERS:
        return "numbers with commas between";
    case FIELD_OBJECT:
        return "NAME=NUMBER, with commas between";
    default:
        return "UTF-8 text";
    }
}

bool value_set(json_t *request, const field *spec, const char *typed, fault *why) {
    json_t *value = read_value(request, spec, typed);
    if (!value)
        return fail(why, PKSEED_BAD_REQUEST, "'%s' must be %s", spec->name,
                    expected_form(spec->type));

    json_object_set_new(request, spec->name, value);
    return true;
}

/* JSON's own depth limit bounds the recursion. */
// NOLINTBEGIN(misc-no-recursion)

static void add_list(buffer *out, const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (i > 0)
            buffer_add_text(out, ",");
        value_add(out, json_array_get(list, i));
    }
}

static void add_object(buffer *out, const json_t *object) {
    const char *separator = "";
    const char *name;
    const json_t *member;

    json_object_foreach ((json_t *)object, name, member) {
        buffer_add_text(out, separator);
        separator = " ";

        text_add_visible(out, name);
        buffer_add_text(out, "=");

        if (json_is_object(member)) {
            buffer_add_text(out, "(");
            value_add(out, member);
            buffer_add_text(out, ")");
        } else {
            value_add(out, member);
        }
    }
}

void value_add(buffer *out, const json_t *value) {
    if (json_is_string(value))
        text_add_visible(out, json_string_value(value));
    else if (json_is_integer(value))
        buffer_printf(out, "%lld", json_integer_value(value));
    else if (json_is_real(value))
        buffer_printf(out, "%.2f", json_real_value(value));
    else if (json_is_true(value))
        buffer_add_text(out, "yes");
    else if (json_is_false(value))
        buffer_add_text(out, "no");
    else if (json_array_size(value) > 0)
        add_list(out, value);
    else if (json_object_size(value) > 0)
        add_object(out, value);
    else
        buffer_add_text(out, "-");
}

// NOLINTEND(misc-no-recursion)

void value_add_amount(buffer *out, double amount) {
    static const char *const units[] = {"", "k", "M", "G", "T", "P", "E"};

    /* The limits are those at which rounding would make a fourth digit. */
    size_t unit = 0;
    while (amount >= 999.5 && unit + 1 < COUNT_OF(units)) {
        amount /= 1000;
        unit++;
    }

    if (amount >= 99.95 || (unit == 0 && amount == (double)(int)amount))
        buffer_printf(out, "%.0f%s", amount, units[unit]);
    else
        buffer_printf(out, "%.1f%s", amount, units[unit]);
}

void value_add_duration(buffer *out, double seconds) {
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{31557600, "years"}, {86400, "days"}, {3600, "h"}, {60, "min"}, {1, "s"}};

    if (seconds > 100 * units[0].seconds) {
        buffer_add_text(out, ">100 years");
        return;
    }

    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && seconds < 2 * units[unit].seconds)
        unit++;

    buffer_printf(out, "%d %s", (int)(seconds / units[unit].seconds), units[unit].name);
}

int text_cells(const char *text) {
    return u8_strwidth((const uint8_t *)text, "UTF-8");
}
