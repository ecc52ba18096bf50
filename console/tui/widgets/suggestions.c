#include "console/tui/widgets/suggestions.h"

#include "common/model/counter_name.h"
#include "common/model/name.h"

#include <glib.h>
#include <stdlib.h>

enum { ROWS_ASKED = 100 };

typedef struct {
    char *folded; /* what is typed */
    json_t *names;
    bool is_found;
    bool is_complete; /* every listing has answered in full */
} search;

static void offer(search *self, const char *name) {
    char *folded = name_fold(name);
    bool begins_so = text_starts(folded, self->folded);
    self->is_found |= text_equal(folded, self->folded);
    free(folded);

    for (size_t i = 0; i < json_array_size(self->names); i++)
        begins_so &= !text_equal(json_string_value(json_array_get(self->names, i)), name);
    if (begins_so)
        json_array_append_new(self->names, text_json(name));
}

/* The rows of an earlier text still serve as suggestions, but prove nothing. */
static const json_t *list(search *self, source *from, json_t *TAKEN request) {
    json_object_set_new(request, "limit", json_integer(ROWS_ASKED));
    source_follow(from, json_incref(request));

    self->is_complete &= json_equal(request, from->answered) && !get_flag(from->reply, "more");
    json_decref(request);
    return json_object_get(from->reply, "rows");
}

static void offer_all(search *self, const json_t *rows, const char *field) {
    for (size_t i = 0; i < json_array_size(rows); i++)
        offer(self, get_text(json_array_get(rows, i), field, ""));
}

static json_t *filtered(const char *op, const char *text) {
    return json_pack("{ss ss}", "op", op, "filter", text);
}

/* Whether the listing, though it goes on, has got past the rows of a type with this name. Those go
 * on with '#' or '-', which sort before '.'. */
static bool has_passed(const source *seeds, const char *text) {
    const json_t *rows = json_object_get(seeds->reply, "rows");
    const json_t *last = json_array_get(rows, json_array_size(rows) - 1);
    g_autofree char *end = g_strconcat(text, ".", NULL);

    return text_equal(get_text(seeds->answered, "filter", ""), text) &&
           g_ascii_strcasecmp(get_text(last, "type", ""), end) > 0;
}

/* A type needs no definition, and then has only its rows. */
static void find_types(search *self, operation_id op, const char *text) {
    static source defined;
    static source used;
    bool is_of_codes = text_starts(operations[op].name, "code") || op == OP_RULE_DEFINE;
    offer_all(self, list(self, &defined, filtered(is_of_codes ? "rules" : "serials", text)),
              "type");
    if (self->is_found || !*text)
        return;

    bool knows_definitions = self->is_complete;
    const json_t *rows = list(self, &used, filtered("seeds", text));
    if (knows_definitions && has_passed(&used, text))
        self->is_complete = true;

    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *row = get_text(json_array_get(rows, i), "type", "");
        counter_parts parts;
        bool is_code_row = counter_split(KIND_RULE, row, &parts);
        if (!is_code_row)
            counter_split(KIND_SERIAL, row, &parts);
        if (is_code_row == is_of_codes)
            offer(self, parts.name.type);
    }
}

/* The top level, or the children of what is typed. */
static void find_parents(search *self, const json_t *typed) {
    static source top;
    static source below;
    json_auto_t *request =
        json_pack("{ss sO* sO* sO*}", "op", "code.children", "type", json_object_get(typed, "type"),
                  "scope", json_object_get(typed, "scope"), "rule", json_object_get(typed, "rule"));
    if (!json_object_get(typed, "type"))
        return;

    offer_all(self, list(self, &top, json_copy(request)), "code");
    if (!json_object_get(typed, "parent"))
        return;

    json_object_set(request, "parent", json_object_get(typed, "parent"));
    offer_all(self, list(self, &below, json_incref(request)), "code");
}

suggestions suggestions_for(operation_id op, const char *field, const json_t *typed) {
    static source scopes;
    const char *text = get_text(typed, field, "");
    bool is_type = text_equal(field, "type") && !(operations[op].traits & TRAIT_NAMES_A_ROW);
    bool is_scope = text_equal(field, "scope");
    search self = {name_fold(text), json_array(), .is_complete = is_type || is_scope};

    if (is_type)
        find_types(&self, op, text);
    else if (is_scope)
        offer_all(&self, list(&self, &scopes, filtered("scopes", text)), "scope");
    else if (text_equal(field, "parent"))
        find_parents(&self, typed);

    free(self.folded);
    return (suggestions){self.names, *text && self.is_complete && !self.is_found};
}
