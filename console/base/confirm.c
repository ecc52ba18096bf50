#include "console/base/confirm.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "console/base/print.h"

/* Each has `dry_run`, and counts only with its field, if it names one. */
static const struct {
    operation_id op;
    const char *field;
} lasting[] = {
    {OP_SERIAL_PRUNE, NULL}, {OP_SERIAL_CONTINUE, NULL},  {OP_SERIAL_VOID, "to"},
    {OP_SEED_RAISE, NULL},   {OP_SEED_RECOVER, "margin"}, {OP_SEED_RECOVER, "lift"},
    {OP_NODE_RAISE, NULL},   {OP_CODE_MOVE, NULL},
};

bool confirm_can_ask(const invocation *call) {
    if (wants_json(call))
        return false;

    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

bool confirm_by_typing(const char *word) {
    SCOPED_BUFFER visible = {0};
    text_add_visible(&visible, word);
    fflush(stdout);
    fprintf(stderr, "Type %s to go ahead: ", visible.data);

    char typed[NAME_SIZE];
    if (!fgets(typed, sizeof typed, stdin))
        return false;

    typed[strcspn(typed, "\r\n")] = '\0';
    return text_equal(text_trim(typed), word);
}

const char *confirm_refusal(const invocation *call, const fault *refusal) {
    const char *advice = strstr(refusal->message, CONFIRM_ADVICE);
    if (!advice || !confirm_can_ask(call))
        return NULL;

    complain("%.*s", (int)(advice - refusal->message), refusal->message);

    const char *word = advice + strlen(CONFIRM_ADVICE);
    return confirm_by_typing(word) ? word : NULL;
}

bool confirm_wants_preview(const invocation *call) {
    if (!confirm_can_ask(call) || get_flag(call->request, "dry_run"))
        return false;

    for (size_t i = 0; i < COUNT_OF(lasting); i++) {
        if (call->op != &operations[lasting[i].op])
            continue;
        if (!lasting[i].field || json_object_get(call->request, lasting[i].field))
            return true;
    }

    return false;
}
