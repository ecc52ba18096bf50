#include "console/tui/services/outcomes.h"

#include <string.h>

/* {name} is that field of the request, or else of the reply. */
static const char *const sentences[OP_COUNT] = {
    [OP_SERIAL_DEFINE] = "{type} is defined",
    [OP_RULE_DEFINE] = "{type} has the rule {rule}",
    [OP_LAYOUT_DEFINE] = "The layout {layout} is defined",
    [OP_SERIAL_VOID] = "{value} is void",
    [OP_SERIAL_UNVOID] = "{value} belongs to its key again",
    [OP_SERIAL_CLOSE] = "{type} is closed before {before}",
    [OP_SERIAL_SKIP] = "{type} goes on at {next}",
    [OP_SERIAL_CONTINUE] = "{type} goes on after {last}",
    [OP_SERIAL_RESTORE] = "{value} is in the ledger",
    [OP_RANGE_ADD] = "The range {first} to {last} is added",
    [OP_SEED_RAISE] = "{type} is raised to {value}",
    [OP_SEED_RESET] = "{type} starts again",
    [OP_SEED_RECOVER] = "The counters are recovered",
    [OP_TYPE_RETIRE] = "{type} is retired",
    [OP_TYPE_RESTORE] = "{type} is back in use",
    [OP_SCOPE_ADD] = "{scope} is added",
    [OP_SCOPE_RETIRE] = "{scope} is retired",
    [OP_SCOPE_RESTORE] = "{scope} is back in use",
    [OP_SCOPE_ERASE] = "{scope} is erased",
    [OP_CODE_LABEL] = "{code} is renamed",
    [OP_CODE_RETIRE] = "{code} is retired",
    [OP_CODE_RESTORE] = "{code} is back in use",
};

static void add_sentence(buffer *out, const char *sentence, const json_t *request,
                         const json_t *reply) {
    while (*sentence) {
        size_t plain = strcspn(sentence, "{");
        buffer_add(out, sentence, plain);
        sentence += plain;
        if (!*sentence)
            return;

        size_t length = strcspn(sentence + 1, "}");
        const json_t *value = json_object_getn(request, sentence + 1, length);
        value_add(out, value ? value : json_object_getn(reply, sentence + 1, length));
        sentence += length + 2;
    }
}

void outcome_add(buffer *out, const json_t *request, const json_t *reply) {
    const char *sentence = sentences[operation_find(get_text(request, "op", ""))];
    if (!sentence)
        return;

    if (get_flag(request, "dry_run")) {
        buffer_add_text(out, "That was a preview, and nothing has changed.");
        return;
    }

    add_sentence(out, sentence, request, reply);
    if (json_object_get(request, "scope") && !strstr(sentence, "{scope}"))
        add_sentence(out, " for {scope}", request, reply);
    buffer_add_text(out, json_is_false(json_object_get(reply, "changed")) ? ", as it was." : ".");
}
