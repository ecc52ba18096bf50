#include "console/tui/rules/outline.h"

#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/text.h"

enum { ROWS_A_PAGE = 200 };

static void replace(json_t **place, json_t *TAKEN value) {
    json_decref(*place);
    *place = value;
}

void outline_open(outline *self, json_t *base) {
    replace(&self->base, base);
    replace(&self->children, json_object());
    replace(&self->wanted, NULL);
    self->data.problem.status = PKSEED_OK;

    if (!self->unfolded)
        self->unfolded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_remove_all(self->unfolded);
    outline_set_unfolded(self, "", true);
}

json_t *outline_request(const outline *self, const char *op, json_t *fields) {
    json_object_update(fields, self->base);
    json_object_set_new(fields, "op", json_string(op));

    return fields;
}

static json_t *page_request(const outline *self, const char *parent, size_t offset, size_t limit) {
    json_t *fields = json_pack("{ss sI sI}", "parent", parent, "offset", (json_int_t)offset,
                               "limit", (json_int_t)limit);

    return outline_request(self, "code.children", fields);
}

static json_t *rows_under(const outline *self, const char *parent) {
    return json_object_get(json_object_get(self->children, parent), "rows");
}

static bool is_for_this_tree(const outline *self, const json_t *request) {
    return text_equal(get_text(request, "type", ""), get_text(self->base, "type", "")) &&
           text_equal(get_text(request, "scope", ""), get_text(self->base, "scope", ""));
}

static void take_reply(outline *self) {
    const json_t *asked = self->data.asked;
    if (self->data.problem.status || !is_for_this_tree(self, asked))
        return;

    const char *parent = get_text(asked, "parent", "");
    json_t *children = json_deep_copy(self->data.reply);
    json_object_set_new(children, "fresh", json_true());

    json_t *earlier = rows_under(self, parent);
    json_t *further = json_object_get(children, "rows");
    if (get_number(asked, "offset", 0) > 0 && earlier && further) {
        json_array_extend(earlier, further);
        json_object_set(children, "rows", earlier);
    }

    json_object_set_new(self->children, parent, children);
}

/* Asks for one more than it has, so that a code that was just added is among them. */
static void want_again(outline *self, const char *parent) {
    size_t limit = MAX(json_array_size(rows_under(self, parent)) + 1, ROWS_A_PAGE);

    self->wanted = page_request(self, parent, 0, MIN(limit, PAGE_MAX));
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as a rule
static void add_lines(outline *self, const char *parent, int level) {
    const json_t *children = json_object_get(self->children, parent);
    if (!get_flag(children, "fresh") && !self->wanted)
        want_again(self, parent);

    json_t *row;
    size_t index;
    json_array_foreach (json_object_get(children, "rows"), index, row) {
        const char *code = get_text(row, "code", "");
        json_t *line =
            json_pack("{ss sO ss si}", "code", code, "row", row, "parent", parent, "level", level);
        json_array_append_new(self->lines, line);

        if (outline_is_unfolded(self, code))
            add_lines(self, code, level + 1);
    }

    if (get_flag(children, "more")) {
        json_t *name = json_sprintf("%s and more", parent); /* for the selection to follow */
        json_t *line = json_pack("{so ss si}", "code", name, "parent", parent, "level", level);
        json_array_append_new(self->lines, line);
    }
}

static bool may_ask(const source *data) {
    if (data->asking)
        return false;

    return data->problem.status == PKSEED_OK || steady_ms() >= data->due_ms;
}

void outline_update(outline *self) {
    if (source_collect(&self->data)) {
        if (!self->outdated)
            take_reply(self);
        replace(&self->wanted, NULL);
    }

    replace(&self->lines, json_array());
    add_lines(self, "", 0);

    if (self->wanted && may_ask(&self->data)) {
        self->outdated = false;
        source_send(&self->data, json_incref(self->wanted));
    }
}

void outline_set_unfolded(outline *self, const char *code, bool unfolded) {
    if (unfolded)
        g_hash_table_add(self->unfolded, g_strdup(code));
    else
        g_hash_table_remove(self->unfolded, code);

    json_object_del(json_object_get(self->children, code), "fresh");
}

bool outline_is_unfolded(const outline *self, const char *code) {
    return g_hash_table_contains(self->unfolded, code);
}

void outline_fetch_more(outline *self, const char *parent) {
    size_t offset = json_array_size(rows_under(self, parent));

    replace(&self->wanted, page_request(self, parent, offset, ROWS_A_PAGE));
}

void outline_refresh(outline *self) {
    const char *parent;
    json_t *children;
    json_object_foreach (self->children, parent, children) {
        json_object_del(children, "fresh");
    }

    self->outdated = true;
}
