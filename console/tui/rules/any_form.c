#include "console/tui/rules/any_form.h"

#include "console/tui/rules/previews.h"
#include "console/tui/rules/serial_forms.h"
#include "console/tui/services/screen.h"
#include "console/tui/widgets/words.h"

static form definitions[] = {
    {"Define a grade-code rule",
     OP_RULE_DEFINE,
     {"type", "rule", "start", "max", "require_parent", "separator", "pad", "register", "fill",
      "exact_scopes", "masks"},
     .preview = preview_rule},
    {"Define a serial type",
     OP_SERIAL_DEFINE,
     {"type", "format", "mode", "zone", "start", "unique", "reset", "fiscal_start", "ordered",
      "scramble", "days_back", "days_ahead", "step", "max_step", "exact_scopes", "known_scopes",
      "day_starts", "ranges", "effective"},
     .preview = preview_serial,
     .sends_changes = true},
    {"Define a snowflake layout",
     OP_LAYOUT_DEFINE,
     {"layout", "fields", "epoch", "tick_ms"},
     .preview = preview_layout},
};

/* A tenant can have its own definition only where each has numbers of its own. */
static bool preview_tenant(const json_t *request, buffer *out, fault *why) {
    if (!json_object_get(request, "scope"))
        return fail(why, PKSEED_BAD_REQUEST, "'scope' is missing");

    json_auto_t *whole = json_pack("{ss ss}", "unique", "scope", "mode", "strict");
    json_object_update(whole, (json_t *)request);
    return preview_serial(whole, out, why);
}

form *tenant_definition_form(void) {
    static form dialog = {"A tenant's own numbering",
                          OP_SERIAL_DEFINE,
                          {"type", "scope", "effective", "format", "zone", "day_starts",
                           "fiscal_start", "reset", "start", "ordered", "ranges"},
                          .preview = preview_tenant,
                          .sends_changes = true};
    return &dialog;
}

static void warn_of_change(const json_t *request, buffer *out) {
    const operation *op = &operations[operation_find(get_text(request, "op", ""))];
    buffer_printf(out, "%s.\n", op->summary);

    json_auto_t *fields = json_copy((json_t *)request);
    json_object_del(fields, "op");
    json_object_del(fields, "confirm");
    words_add_details(out, fields);
}

static bool changes_something(const operation *op) {
    return !(op->traits & (TRAIT_REPEATABLE | TRAIT_ISSUES));
}

/* There is one, so it is not made anew while its request is under way. */
static form *form_from_fields(operation_id id) {
    static form dialog;
    const operation *op = &operations[id];
    if (dialog.waiting)
        return &dialog;

    json_decref(dialog.filled);
    dialog = (form){op->summary, id, .done = popup_show_reply};
    if (changes_something(op))
        dialog.warn = warn_of_change;

    size_t count = 0;
    for (const field *each = op->fields; each->name && count < FORM_FIELDS; each++) {
        if (each->help)
            dialog.names[count++] = each->name;
    }

    return &dialog;
}

form *any_form(operation_id op) {
    for (size_t i = 0; i < COUNT_OF(definitions); i++) {
        if (definitions[i].op == op)
            return &definitions[i];
    }

    form *made = serial_form_of(op);
    return made ? made : form_from_fields(op);
}

void any_form_open(operation_id op, json_t *fields) {
    form *dialog = any_form(op);
    if (dialog->names[0]) {
        action_open_filled(dialog, fields);
        return;
    }

    json_decref(fields);
    action_send(json_pack("{ss}", "op", operations[op].name), popup_show_reply);
}
