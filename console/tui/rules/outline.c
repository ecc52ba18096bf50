#include "console/tui/rules/outline.h"

#include <sys/param.h>

#include "common/base/clock.h"

enum { ROWS_A_PAGE = 200 };

static void replace(json_t **place, json_t *TAKEN value) {
    json_decref(*place);
    *place = value;
}

void outline_open(outline *self, json_t *base) {
    replace(&self->base, base);
    replace(&self->families, json_object());
    replace(&self->unfolded, json_pack("{sb}", "", true));
    replace(&self->wanted, NULL);
    self->data.problem.status = PKSEED_OK;
}

json_t *outline_request(const outline *self, const char *op, json_t *fields) {
    json_object_update(fields, self->base);
    json_object_set_new(fields, "op", json_string(op));
    return fields;
}

static json_t *page_request(const outline *self, const char *parent, size_t offset, size_t limit) {
    return outline_request(self, "code.children",
                           json_pack("{ss sI sI}", "parent", parent, "offset", (json_int_t)offset,
                                     "limit", (json_int_t)limit));
}

static size_t rows_held(const outline *self, const char *parent) {
    return json_array_size(json_object_get(json_object_get(self->families, parent), "rows"));
}

static void take_reply(outline *self) {
    const json_t *asked = self->data.asked;
    if (self->data.problem.status ||
        !text_equal(get_text(asked, "type", ""), get_text(self->base, "type", "")) ||
        !text_equal(get_text(asked, "scope", ""), get_text(self->base, "scope", "")))
        return;

    const char *parent = get_text(asked, "parent", "");
    json_t *family = json_deep_copy(self->data.reply),
           *earlier = json_object_get(json_object_get(self->families, parent), "rows");
    if (get_number(asked, "offset", 0) > 0 &&
        json_array_extend(earlier, json_object_get(family, "rows")) == 0)
        json_object_set(family, "rows", earlier);

    json_object_set_new(family, "fresh", json_true());
    json_object_set_new(self->families, parent, family);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as a rule
static void add_lines(outline *self, const char *parent, int level) {
    const json_t *family = json_object_get(self->families, parent);
    if (!get_flag(family, "fresh") && !self->wanted)
        self->wanted = page_request(self, parent, 0,
                                    MIN(MAX(rows_held(self, parent) + 1, ROWS_A_PAGE), PAGE_MAX));

    json_t *row;
    size_t index;
    json_array_foreach (json_object_get(family, "rows"), index, row) {
        const char *code = get_text(row, "code", "");
        json_array_append_new(self->lines, json_pack("{ss sO ss si}", "code", code, "row", row,
                                                     "parent", parent, "level", level));
        if (outline_is_unfolded(self, code))
            add_lines(self, code, level + 1);
    }
    if (get_flag(family, "more"))
        json_array_append_new(self->lines,
                              json_pack("{so ss si}", "code", json_sprintf("%s and more", parent),
                                        "parent", parent, "level", level));
}

void outline_update(outline *self) {
    if (source_collect(&self->data)) {
        if (!self->outdated)
            take_reply(self);
        replace(&self->wanted, NULL);
    }

    replace(&self->lines, json_array());
    add_lines(self, "", 0);
    if (self->wanted && !self->data.asking &&
        (!self->data.problem.status || steady_ms() >= self->data.due_ms)) {
        self->outdated = false;
        source_send(&self->data, json_incref(self->wanted));
    }
}

void outline_set_unfolded(outline *self, const char *code, bool unfolded) {
    json_object_set_new(self->unfolded, code, json_boolean(unfolded));
    json_object_del(json_object_get(self->families, code), "fresh");
}

bool outline_is_unfolded(const outline *self, const char *code) {
    return get_flag(self->unfolded, code);
}

void outline_fetch_more(outline *self, const char *parent) {
    replace(&self->wanted, page_request(self, parent, rows_held(self, parent), ROWS_A_PAGE));
}

void outline_refresh(outline *self) {
    const char *parent;
    json_t *family;
    json_object_foreach (self->families, parent, family) {
        json_object_del(family, "fresh");
    }
    self->outdated = true;
}
