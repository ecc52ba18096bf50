#include "console/base/ask.h"

#include <glib.h>

#include "console/base/confirm.h"
#include "console/base/print.h"
#include "console/base/spelling.h"

int command_fail(const invocation *call, const fault *why) {
    const char *name = pkseed_status_name(why->status);

    if (wants_json(call)) {
        json_auto_t *reply =
            json_pack("{sb ss so sb}", "ok", false, "error", name, "message",
                      text_json(why->message), "retry", status_allows_retry(why->status));
        print_json(reply);
    } else {
        SCOPED_BUFFER message = {0};
        spelling_add_message(&message, call, why->message);
        complain("%s: %s", name, buffer_text(&message));
    }

    return why->status >= PKSEED_UNREACHABLE ? EXIT_UNREACHABLE : EXIT_REFUSED;
}

int command_refuse(const invocation *call, pkseed_status status, const char *message) {
    fault why;
    fault_set(&why, status, "%s", message);

    return command_fail(call, &why);
}

int command_refuse_readonly(const invocation *call) {
    return command_refuse(call, PKSEED_FORBIDDEN, "--readonly allows no issuing or change");
}

int command_file_error(const invocation *call, size_t line, const char *problem) {
    fault why;
    if (line)
        fault_set(&why, PKSEED_BAD_REQUEST, "%.300s:%zu: %s", operand(call, 0), line, problem);
    else
        fault_set(&why, PKSEED_BAD_REQUEST, "%.300s: %s", operand(call, 0), problem);

    return command_fail(call, &why);
}

int command_misused(const invocation *call, const char *message) {
    SCOPED_BUFFER spelled = {0};
    spelling_add_message(&spelled, call, message);

    if (call->op || call->special)
        complain("%s (see 'pkseed %s --help')", buffer_text(&spelled), call->name);
    else
        complain("%s (see 'pkseed --help')", buffer_text(&spelled));

    /* To a monitoring system, EXIT_USAGE would mean that the daemon is in a critical state. */
    if (text_equal(call->name, "check"))
        return NAGIOS_UNKNOWN;

    return EXIT_USAGE;
}

int command_usage_error(const invocation *call, const fault *why) {
    return command_misused(call, why->message);
}

int command_ask(const invocation *call, const json_t *request, json_t **reply) {
    unsigned flags = 0;
    if (!call->op || call->op->traits & TRAIT_REPEATABLE)
        flags = PKSEED_REPEATABLE;

    if (client_ask(call->client, request, flags, reply) == PKSEED_OK)
        return EXIT_DONE;

    fault refusal = *client_fault();
    const char *word = confirm_refusal(call, &refusal);
    if (!word)
        return command_fail(call, &refusal);

    json_auto_t *confirmed = json_deep_copy(request);
    json_object_set_new(confirmed, "confirm", text_json(word));
    g_clear_pointer(reply, json_decref);
    if (client_ask(call->client, confirmed, flags, reply) != PKSEED_OK)
        return command_fail(call, client_fault());

    return EXIT_DONE;
}

static int preview_and_ask(const invocation *call) {
    json_auto_t *trial = json_deep_copy(call->request);
    json_object_set_new(trial, "dry_run", json_true());

    json_auto_t *reply = NULL;
    int status = command_ask(call, trial, &reply);
    print_waiting(0);
    if (status != EXIT_DONE)
        return status;

    json_object_del(reply, "dry_run");
    complain("this is what '%s' will do:", call->name);
    print_reply(call, reply);
    if (!confirm_by_typing("yes"))
        return command_refuse(call, PKSEED_BAD_REQUEST, "nothing was changed");

    return EXIT_DONE;
}

int command_send(const invocation *call) {
    if (call->op && call->op->traits & TRAIT_SLOW)
        client_on_waiting(call->client, print_waiting);

    int status = EXIT_DONE;
    if (confirm_wants_preview(call))
        status = preview_and_ask(call);
    if (status != EXIT_DONE)
        return status;

    json_auto_t *reply = NULL;
    status = command_ask(call, call->request, &reply);
    print_waiting(0);
    if (status != EXIT_DONE)
        return status;

    print_reply(call, reply);

    /* A value comes with a state only if it has been voided. */
    const json_t *ids = json_object_get(reply, "ids");
    bool voided = ids && json_object_get(reply, "state");
    if (voided && !wants_json(call)) {
        complain(KEY_IS_VOID, json_string_value(json_array_get(ids, 0)));
        return EXIT_REFUSED;
    }

    return EXIT_DONE;
}
