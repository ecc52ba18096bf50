/* pkseed status, check and doctor. */
#include <stdio.h>

#include "console/commands/command.h"

/* Prints the format, with each $ replaced by the next of the named fields. */
static void print_fields(const json_t *object, const char *format, const char *const *names) {
    SCOPED_BUFFER line = {0};

    for (const char *at = format; *at; at++) {
        if (*at == '$') {
            value_add(&line, json_object_get(object, *names));
            names++;
        } else {
            buffer_add(&line, at, 1);
        }
    }

    fputs(buffer_text(&line), stdout);
}

#define PRINT(object, format, ...) print_fields(object, format, (const char *const[]){__VA_ARGS__})

static void print_status(const json_t *reply) {
    PRINT(reply, "daemon   pkseedd $ on $, node $, up $ s\n", "version", "host", "node",
          "uptime_seconds");
    PRINT(reply, "store    $: $\n", "store", "store_health");
    PRINT(reply, "load     $ values/s, $ counters in memory, $ requests waiting\n", "rate",
          "counters", "waiting");

    const json_t *alerts = json_object_get(reply, "alerts");
    if (json_array_size(alerts) == 0)
        puts("alerts   none");

    for (size_t i = 0; i < json_array_size(alerts); i++) {
        const json_t *alert = json_array_get(alerts, i);
        PRINT(alert, "alert    $ ($): $\n         $\n", "name", "severity", "message", "fix");
    }
}

int run_status(invocation *call) {
    json_auto_t *reply = NULL;
    int status = command_ask(call, call->request, &reply);
    if (status != EXIT_DONE)
        return status;

    if (wants_json(call))
        print_json(reply);
    else
        print_status(reply);

    return EXIT_DONE;
}

static int nagios_state(pkseed_status status, const json_t *worst_alert) {
    if (status >= PKSEED_UNREACHABLE)
        return NAGIOS_CRITICAL;
    if (status != PKSEED_OK)
        return NAGIOS_UNKNOWN;

    if (!worst_alert)
        return NAGIOS_OK;
    if (text_equal(get_text(worst_alert, "severity", ""), "critical"))
        return NAGIOS_CRITICAL;

    return NAGIOS_WARNING;
}

static void print_nagios_message(const char *message) {
    SCOPED_BUFFER text = {0};
    text_add_visible(&text, message);

    for (char *at = text.data; *at; at++)
        if (*at == '|') /* it would begin the performance data */
            *at = '/';

    fputs(text.data, stdout);
}

int run_check(invocation *call) {
    static const char *const state_names[] = {"OK", "WARNING", "CRITICAL", "UNKNOWN"};

    json_auto_t *request = json_pack("{ss}", "op", "status");
    json_auto_t *reply = NULL;
    pkseed_status status = client_ask(call->client, request, PKSEED_REPEATABLE, &reply);

    const json_t *worst = json_array_get(json_object_get(reply, "alerts"), 0);
    int state = nagios_state(status, worst);
    printf("PKSEED %s - ", state_names[state]);

    if (status != PKSEED_OK) {
        print_nagios_message(pkseed_message());
    } else if (worst) {
        printf("%s: ", get_text(worst, "name", ""));
        print_nagios_message(get_text(worst, "message", ""));
    } else {
        print_nagios_message("no alerts");
    }

    if (status == PKSEED_OK)
        PRINT(reply, " | rate=$ waiting=$ counters=$", "rate", "waiting", "counters");
    putchar('\n');

    return state;
}

static void print_findings(const json_t *rows) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);

        if (get_flag(row, "passed"))
            PRINT(row, "ok    $: $\n", "check", "detail");
        else
            PRINT(row, "FIX   $: $\n      $\n", "check", "detail", "fix");
    }
}

int run_doctor(invocation *call) {
    json_auto_t *reply = NULL;
    int status = command_ask(call, call->request, &reply);
    if (status != EXIT_DONE)
        return status;

    if (wants_json(call))
        print_json(reply);
    else
        print_findings(json_object_get(reply, "rows"));

    return get_flag(reply, "healthy") ? EXIT_DONE : EXIT_REFUSED;
}
