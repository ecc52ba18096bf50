#include "console/tui/widgets/form.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { FORM_WIDTH = 72, LABEL_WIDTH = 15, NOTE_LINES = 7, FIELDS_SHOWN = 10 };

static int count_of(const form *self) {
    int count = 0;
    while (count < FORM_FIELDS && self->names[count])
        count++;

    return count;
}

static const field *field_of(const form *self, int index) {
    if (self->own_fields)
        return &self->own_fields[index];

    return operation_field(&operations[self->op], self->names[index]);
}

static bool is_missing(const form *self, int index) {
    return field_of(self, index)->required && self->lines[index].length == 0;
}

static void fill_line(input *line, const json_t *value) {
    SCOPED_BUFFER text = {0};

    if (json_is_string(json_array_get(value, 0))) { /* a list of texts is typed as JSON */
        char *list = must_have(json_dumps(value, JSON_COMPACT));
        buffer_add_text(&text, list);
        free(list);
    } else if (value) {
        value_add(&text, value);
    }

    input_set(line, buffer_text(&text));
}

void form_fill(form *self, const json_t *values) {
    for (int i = 0; i < count_of(self); i++)
        fill_line(&self->lines[i], json_object_get(values, self->names[i]));

    self->focus = 0;
}

static bool add_typed_fields(const form *self, json_t *request, fault *why) {
    for (int i = 0; i < count_of(self); i++) {
        /* An operation's fields are checked later, all together. */
        if (self->own_fields && is_missing(self, i))
            return fail(why, PKSEED_BAD_REQUEST, "'%s' is missing", self->names[i]);

        if (self->lines[i].length == 0)
            continue;
        if (!value_set(request, field_of(self, i), self->lines[i].text, why))
            return false;
    }

    return true;
}

json_t *form_request(const form *self, buffer *preview, fault *why) {
    json_auto_t *request = json_pack("{ss}", "op", operations[self->op].name);
    json_object_update(request, self->hidden);

    if (!add_typed_fields(self, request, why))
        return NULL;
    if (!self->own_fields && !arguments_check(request, why))
        return NULL;
    if (self->preview && !self->preview(request, preview, why))
        return NULL;

    return json_incref(request);
}

static void draw_confirmation(const form *self, const json_t *request) {
    SCOPED_BUFFER question = {0};
    self->warn(request, &question);

    int lines = draw_count_lines(question.data, FORM_WIDTH);
    area box = draw_dialog(lines + 2, FORM_WIDTH, "Are you sure?");
    draw_wrapped(box, STYLE_WARNING, question.data);

    int y = box.top + box.height - 1;
    if (self->confirmed) {
        draw_text(y, box.left, 12, STYLE_PLAIN, "  Cancel  ");
        draw_text(y, box.left + 12, 14, STYLE_ALARM, "[ Go ahead ]");
    } else {
        draw_text(y, box.left, 12, STYLE_SELECTED, "[ Cancel ]");
        draw_text(y, box.left + 12, 14, STYLE_PLAIN, "  Go ahead  ");
    }
}

static void draw_field(const form *self, int index, area box, int y) {
    const field *spec = field_of(self, index);
    const input *line = &self->lines[index];
    const char *mark = spec->required ? "*" : "";
    int x = box.left + LABEL_WIDTH;
    int width = box.width - LABEL_WIDTH;

    if (index == self->focus) {
        draw_format(y, box.left, LABEL_WIDTH, STYLE_STRONG, "%s%s", self->names[index], mark);
        int cursor = input_draw(line, y, x, width, STYLE_BAR);
        draw_place_cursor(y, cursor);
        return;
    }

    draw_format(y, box.left, LABEL_WIDTH, STYLE_PLAIN, "%s%s", self->names[index], mark);
    input_draw(line, y, x, width, STYLE_STRONG);
    if (line->length == 0)
        draw_text(y, x, width, STYLE_FAINT, spec->help);
}

/* Returns the area that is left for a note. */
static area draw_fields(const form *self) {
    int shown = MIN(count_of(self), FIELDS_SHOWN);
    int first = MAX(self->focus + 1 - shown, 0);
    area box = draw_dialog(shown + 2 + NOTE_LINES, FORM_WIDTH, self->title);

    for (int i = 0; i < shown; i++)
        draw_field(self, first + i, box, box.top + i);

    int y = box.top + shown;
    draw_format(y, box.left, box.width, STYLE_ACCENT, "%s: %s", self->names[self->focus],
                field_of(self, self->focus)->help);

    int below = count_of(self) - first - shown;
    if (below > 0)
        draw_format(y + 1, box.left, box.width, STYLE_FAINT, "%d more fields below", below);

    return (area){y + 2, box.left, box.height - shown - 2, box.width};
}

void form_draw(const form *self) {
    SCOPED_BUFFER preview = {0};
    fault why = {0};
    json_auto_t *request = form_request(self, &preview, &why);

    if (self->confirming && request) {
        draw_confirmation(self, request);
        return;
    }

    area note = draw_fields(self);

    if (self->waiting)
        draw_wrapped(note, STYLE_WARNING, "Waiting for the daemon...");
    else if (self->refusal.status)
        draw_wrapped(note, STYLE_BAD, self->refusal.message);
    else if (!request)
        draw_wrapped(note, STYLE_WARNING, why.message);
    else if (preview.length > 0)
        draw_wrapped(note, STYLE_GOOD, preview.data);
    else
        draw_wrapped(note, STYLE_GOOD, "Ready: press Enter.");
}

static form_outcome confirmation_key(form *self, int key) {
    if (key == KEY_TAB || key == SPECIAL(KEY_LEFT) || key == SPECIAL(KEY_RIGHT))
        self->confirmed = !self->confirmed;
    if (key != KEY_RETURN && key != KEY_ESCAPE)
        return FORM_STAYS;

    self->confirming = false;
    if (key == KEY_RETURN && self->confirmed)
        return FORM_SUBMITTED;

    return FORM_CANCELLED;
}

static void focus_first_missing(form *self) {
    for (int i = 0; i < count_of(self); i++) {
        if (is_missing(self, i)) {
            self->focus = i;
            return;
        }
    }
}

static form_outcome try_submit(form *self) {
    SCOPED_BUFFER preview = {0};
    fault why;
    json_auto_t *request = form_request(self, &preview, &why);

    if (!request) {
        focus_first_missing(self);
        return FORM_STAYS;
    }

    if (self->warn) {
        form_ask_to_confirm(self);
        return FORM_STAYS;
    }

    return FORM_SUBMITTED;
}

void form_ask_to_confirm(form *self) {
    self->confirming = true;
    self->confirmed = false;
}

form_outcome form_key(form *self, int key) {
    if (self->confirming)
        return confirmation_key(self, key);
    if (key == KEY_ESCAPE)
        return FORM_CANCELLED;
    if (self->waiting)
        return FORM_STAYS;

    self->refusal.status = PKSEED_OK;
    if (key == KEY_RETURN)
        return try_submit(self);

    int count = MAX(count_of(self), 1);
    if (key == KEY_TAB || key == SPECIAL(KEY_DOWN))
        self->focus = (self->focus + 1) % count;
    else if (key == SPECIAL(KEY_BTAB) || key == SPECIAL(KEY_UP))
        self->focus = (self->focus + count - 1) % count;
    else
        input_key(&self->lines[self->focus], key);

    return FORM_STAYS;
}
