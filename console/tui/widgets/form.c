#include "console/tui/widgets/form.h"

#include "console/tui/widgets/suggestions.h"
#include "console/tui/widgets/words.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { FORM_WIDTH = 72, LABEL_WIDTH = 16, NOTE_LINES = 7, FIELDS_SHOWN = 11 };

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
    } else if (value && !json_is_null(value)) {
        value_add(&text, value);
    }

    input_set(line, buffer_text(&text));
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

static json_t *typed_texts(const form *self) {
    json_t *typed = json_object();
    json_object_update(typed, self->hidden);
    for (int i = 0; i < count_of(self); i++) {
        if (self->lines[i].length > 0)
            json_object_set_new(typed, self->names[i], json_string(self->lines[i].text));
    }

    return typed;
}

void form_fill(form *self, const json_t *values) {
    for (int i = 0; i < count_of(self); i++)
        fill_line(&self->lines[i], json_object_get(values, self->names[i]));

    fault ignored;
    json_decref(self->filled);
    self->filled = json_object();
    add_typed_fields(self, self->filled, &ignored);

    self->focus = 0;
}

void form_drop_unchanged(const form *self, json_t *request) {
    bool is_same_subject =
        json_equal(json_object_get(request, "type"), json_object_get(self->filled, "type"));
    for (int i = 0; i < count_of(self) && self->sends_changes && is_same_subject; i++) {
        const char *name = self->names[i];
        bool names_it = text_equal(name, "type") || text_equal(name, "scope");
        if (!names_it &&
            json_equal(json_object_get(request, name), json_object_get(self->filled, name)))
            json_object_del(request, name);
    }
}

static int first_missing(const form *self) {
    for (int i = 0; i < count_of(self); i++) {
        if (is_missing(self, i))
            return i;
    }

    return -1;
}

void form_focus_on_gap(form *self) {
    self->focus = first_missing(self);
    for (int i = 0; i < count_of(self) && self->focus < 0; i++) {
        if (self->lines[i].length == 0)
            self->focus = i;
    }

    self->focus = MAX(self->focus, 0);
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

static suggestions suggest(const form *self, int index) {
    json_auto_t *typed = typed_texts(self);
    return suggestions_for(self->op, self->names[index], typed);
}

/* Returns the cells that it took from the end of the line. */
static int draw_if_new(const form *self, int index, area box, int y) {
    static const char mark[] = " NEW";
    bool is_a_name =
        text_equal(self->names[index], "type") || text_equal(self->names[index], "scope");
    if (!is_a_name || self->lines[index].length == 0)
        return 0;

    suggestions found = suggest(self, index);
    json_decref(found.names);
    if (!found.is_new)
        return 0;

    int cells = (int)strlen(mark);
    return draw_text(y, box.left + box.width - cells, cells, STYLE_WARNING, mark);
}

static void draw_field(const form *self, int index, area box, int y) {
    const field *spec = field_of(self, index);
    const input *line = &self->lines[index];
    int x = box.left + LABEL_WIDTH;
    int width = box.width - LABEL_WIDTH - draw_if_new(self, index, box, y);

    SCOPED_BUFFER label = {0};
    words_add_label(&label, self->names[index]);
    if (spec->required)
        buffer_add_text(&label, "*");

    if (index == self->focus) {
        draw_text(y, box.left, LABEL_WIDTH, STYLE_STRONG, label.data);
        int cursor = input_draw(line, y, x, width, STYLE_BAR);
        draw_place_cursor(y, cursor);
        return;
    }

    draw_text(y, box.left, LABEL_WIDTH, STYLE_PLAIN, label.data);
    input_draw(line, y, x, width, STYLE_STRONG);
    if (line->length == 0)
        draw_text(y, x, width, STYLE_FAINT, spec->help);
}

/* The first suggestion that would add something, or NULL. */
static const char *completion(const form *self, const json_t *names) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!text_equal(name, self->lines[self->focus].text))
            return name;
    }

    return NULL;
}

static void draw_hint(const form *self, area line, int fields_below) {
    json_auto_t *names = suggest(self, self->focus).names;
    SCOPED_BUFFER hint = {0};

    if (completion(self, names)) {
        buffer_add_text(&hint, "Right arrow completes:");
        for (size_t i = 0; i < json_array_size(names); i++) {
            const char *name = json_string_value(json_array_get(names, i));
            if (!text_equal(name, self->lines[self->focus].text))
                buffer_printf(&hint, "  %s", name);
        }
    } else if (field_of(self, self->focus)->type == FIELD_FLAG) {
        buffer_add_text(&hint, "Space switches it on and off.");
    } else if (fields_below > 0) {
        buffer_printf(&hint, "Fields below: %d", fields_below);
    }

    draw_text(line.top, line.left, line.width, STYLE_FAINT, buffer_text(&hint));
}

/* Returns the area that is left for a note. */
static area draw_fields(const form *self) {
    int shown = MIN(count_of(self), MAX(FIELDS_SHOWN, LINES - 24 + FIELDS_SHOWN));
    int first = MAX(self->focus + 1 - shown, 0);
    area box = draw_dialog(shown + 2 + NOTE_LINES, FORM_WIDTH, self->title);

    for (int i = 0; i < shown; i++)
        draw_field(self, first + i, box, box.top + i);

    int y = box.top + shown;
    SCOPED_BUFFER help = {0};
    words_add_label(&help, self->names[self->focus]);
    buffer_add_text(&help, ": ");
    words_add_message(&help, self->op, field_of(self, self->focus)->help);
    draw_text(y, box.left, box.width, STYLE_ACCENT, help.data);

    draw_hint(self, (area){y + 1, box.left, 1, box.width}, count_of(self) - first - shown);
    return (area){y + 2, box.left, box.height - shown - 2, box.width};
}

static void draw_problem(const form *self, area note, const fault *why) {
    bool is_only_unfinished = strstr(why->message, "' is missing") && !self->was_submitted;
    if (is_only_unfinished)
        return;

    SCOPED_BUFFER text = {0};
    words_add_message(&text, self->op, why->message);
    draw_wrapped(note, STYLE_WARNING, buffer_text(&text));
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
        draw_problem(self, note, &why);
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

static form_outcome try_submit(form *self) {
    SCOPED_BUFFER preview = {0};
    fault why;
    json_auto_t *request = form_request(self, &preview, &why);

    self->was_submitted = true;
    if (!request) {
        if (first_missing(self) >= 0)
            self->focus = first_missing(self);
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

static void edit_field(form *self, int key) {
    input *line = &self->lines[self->focus];
    if (key == ' ' && field_of(self, self->focus)->type == FIELD_FLAG) {
        input_set(line, text_equal(line->text, "yes") ? "no" : "yes");
        return;
    }

    if (key == SPECIAL(KEY_RIGHT) && line->cursor == line->length) {
        json_auto_t *names = suggest(self, self->focus).names;
        if (completion(self, names))
            input_set(line, completion(self, names));
        return;
    }

    input_key(line, key);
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
        edit_field(self, key);

    return FORM_STAYS;
}
