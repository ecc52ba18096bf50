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
    return self->own_fields ? &self->own_fields[index]
                            : operation_field(&operations[self->op], self->names[index]);
}

void form_fill(form *self, const json_t *values) {
    for (int i = 0; i < count_of(self); i++) {
        SCOPED_BUFFER text = {0};
        const json_t *value = json_object_get(values, self->names[i]);
        char *list =
            json_is_string(json_array_get(value, 0)) ? json_dumps(value, JSON_COMPACT) : NULL;
        if (value)
            value_add(&text, value);
        input_set(&self->lines[i], list ? list : buffer_text(&text));
        free(list);
    }
    self->focus = 0;
}

json_t *form_request(const form *self, buffer *preview, fault *why) {
    json_auto_t *request = json_pack("{ss}", "op", operations[self->op].name);
    json_object_update(request, self->hidden);
    for (int i = 0; i < count_of(self); i++)
        if (self->lines[i].length > 0
                ? !value_set(request, field_of(self, i), self->lines[i].text, why)
                : self->own_fields && field_of(self, i)->required &&
                      !fail(why, PKSEED_BAD_REQUEST, "'%s' is missing", self->names[i]))
            return NULL;

    if ((!self->own_fields && !arguments_check(request, why)) ||
        (self->preview && !self->preview(request, preview, why)))
        return NULL;
    return json_incref(request);
}

static void draw_confirmation(const form *self, const json_t *request) {
    SCOPED_BUFFER question = {0};
    self->warn(request, &question);
    int lines = draw_wrapped((area){.width = FORM_WIDTH}, STYLE_PLAIN, question.data);
    area box = draw_dialog(lines + 2, FORM_WIDTH, "Are you sure?");
    int y = box.top + box.height - 1;

    draw_wrapped(box, STYLE_WARNING, question.data);
    draw_text(y, box.left, 12, self->confirmed ? STYLE_PLAIN : STYLE_SELECTED,
              self->confirmed ? "  Cancel  " : "[ Cancel ]");
    draw_text(y, box.left + 12, 14, self->confirmed ? STYLE_ALARM : STYLE_PLAIN,
              self->confirmed ? "[ Go ahead ]" : "  Go ahead  ");
}

void form_draw(const form *self) {
    SCOPED_BUFFER preview = {0};
    fault why = {0};
    json_auto_t *request = form_request(self, &preview, &why);
    if (self->confirming && request) {
        draw_confirmation(self, request);
        return;
    }

    int count = MIN(count_of(self), FIELDS_SHOWN), first = MAX(self->focus + 1 - count, 0);
    area box = draw_dialog(count + 2 + NOTE_LINES, FORM_WIDTH, self->title);
    if (first + count < count_of(self))
        draw_format(box.top + count + 1, box.left, box.width, STYLE_FAINT, "%d more fields below",
                    count_of(self) - first - count);

    for (int i = first; i < first + count; i++) {
        bool focused = i == self->focus;
        int x = box.left + LABEL_WIDTH, width = box.width - LABEL_WIDTH;
        draw_format(box.top + i - first, box.left, LABEL_WIDTH,
                    focused ? STYLE_STRONG : STYLE_PLAIN, "%s%s", self->names[i],
                    field_of(self, i)->required ? "*" : "");
        int cursor = input_draw(&self->lines[i], box.top + i - first, x, width,
                                focused ? STYLE_BAR : STYLE_STRONG);
        if (focused)
            draw_place_cursor(box.top + i - first, cursor);
        else if (self->lines[i].length == 0)
            draw_text(box.top + i - first, x, width, STYLE_FAINT, field_of(self, i)->help);
    }

    draw_format(box.top + count, box.left, box.width, STYLE_ACCENT, "%s: %s",
                self->names[self->focus], field_of(self, self->focus)->help);
    area note = {box.top + count + 2, box.left, box.height - count - 2, box.width};
    if (self->waiting)
        draw_wrapped(note, STYLE_WARNING, "Waiting for the daemon...");
    else if (self->refusal.status)
        draw_wrapped(note, STYLE_BAD, self->refusal.message);
    else if (!request)
        draw_wrapped(note, STYLE_WARNING, why.message);
    else
        draw_wrapped(note, STYLE_GOOD, preview.length ? preview.data : "Ready: press Enter.");
}

static form_outcome confirmation_key(form *self, int key) {
    if (key == KEY_TAB || key == SPECIAL(KEY_LEFT) || key == SPECIAL(KEY_RIGHT))
        self->confirmed = !self->confirmed;
    if (key != KEY_RETURN && key != KEY_ESCAPE)
        return FORM_STAYS;
    self->confirming = false;
    return key == KEY_RETURN && self->confirmed ? FORM_SUBMITTED : FORM_CANCELLED;
}

/* Enter on an unfinished form goes to what is missing. */
static form_outcome try_submit(form *self) {
    SCOPED_BUFFER preview = {0};
    fault why;
    json_auto_t *request = form_request(self, &preview, &why);
    for (int i = count_of(self) - 1; !request && i >= 0; i--)
        if (field_of(self, i)->required && self->lines[i].length == 0)
            self->focus = i;

    self->confirming = request && self->warn;
    self->confirmed = false;
    return request && !self->warn ? FORM_SUBMITTED : FORM_STAYS;
}

form_outcome form_key(form *self, int key) {
    int count = MAX(count_of(self), 1);
    if (self->confirming)
        return confirmation_key(self, key);
    if (key == KEY_ESCAPE)
        return FORM_CANCELLED;
    if (self->waiting)
        return FORM_STAYS;

    self->refusal.status = PKSEED_OK;
    if (key == KEY_RETURN)
        return try_submit(self);

    if (key == KEY_TAB || key == SPECIAL(KEY_DOWN))
        self->focus = (self->focus + 1) % count;
    else if (key == SPECIAL(KEY_BTAB) || key == SPECIAL(KEY_UP))
        self->focus = (self->focus + count - 1) % count;
    else
        input_key(&self->lines[self->focus], key);
    return FORM_STAYS;
}
