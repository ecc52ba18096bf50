/* pkseed status, check and doctor. */
#include "console/commands/command.h"

#include <stdio.h>

static void print_fields(const json_t *object, const char *format, const char *const *names) {
    SCOPED_BUFFER line = {0};
    for (; *format; format++)
        if (*format == '$')
            value_add(&line, json_object_get(object, *names++));
        else
            buffer_add(&line, format, 1);
    fputs(buffer_text(&line), stdout);
}

#define PRINT(object, format, ...) print_fields(object, format, (const char *const[]){__VA_ARGS__})

int run_status(invocation *call) {
    json_auto_t *reply = NULL;
    int status = command_ask(call, call->request, &reply);
    const json_t *alerts = json_object_get(reply, "alerts"), *alert;
    size_t index;
    if (status != EXIT_DONE)
        return status;
    if (wants_json(call)) {
        print_json(reply);
        return status;
    }

    PRINT(reply, "daemon   pkseedd $ on $, node $, up $ s\n", "version", "host", "node",
          "uptime_seconds");
    PRINT(reply, "store    $: $\n", "store", "store_health");
    PRINT(reply, "load     $ values/s, $ counters in memory, $ requests waiting\n", "rate",
          "counters", "waiting");

    if (json_array_size(alerts) == 0)
        puts("alerts   none");
    json_array_foreach (alerts, index, alert) {
        PRINT(alert, "alert    $ ($): $\n         $\n", "name", "severity", "message", "fix");
    }
    return status;
}

int run_check(invocation *call) {
    static const char *const words[] = {"OK", "WARNING", "CRITICAL", "UNKNOWN"};
    json_auto_t *request = json_pack("{ss}", "op", "status"), *reply = NULL;
    pkseed_status status = client_ask(call->client, request, PKSEED_REPEATABLE, &reply);
    const json_t *worst = json_array_get(json_object_get(reply, "alerts"), 0);
    int state = status >= PKSEED_UNREACHABLE                              ? NAGIOS_CRITICAL
                : status != PKSEED_OK                                     ? NAGIOS_UNKNOWN
                : text_equal(get_text(worst, "severity", ""), "critical") ? NAGIOS_CRITICAL
                : worst                                                   ? NAGIOS_WARNING
                                                                          : NAGIOS_OK;

    SCOPED_BUFFER text = {0};
    text_add_visible(&text, status  ? pkseed_message()
                            : worst ? get_text(worst, "message", "")
                                    : "no alerts");
    for (char *at = text.data; *at; at++)
        if (*at == '|') /* it would begin the performance data */
            *at = '/';

    printf("PKSEED %s - %s%s%s", words[state], get_text(worst, "name", ""), worst ? ": " : "",
           text.data);
    if (status == PKSEED_OK)
        PRINT(reply, " | rate=$ waiting=$ counters=$", "rate", "waiting", "counters");
    putchar('\n');
    return state;
}

int run_doctor(invocation *call) {
    json_auto_t *reply = NULL;
    int status = command_ask(call, call->request, &reply);
    const json_t *rows = json_object_get(reply, "rows");
    if (status == EXIT_DONE && wants_json(call))
        print_json(reply);

    for (size_t i = 0; !wants_json(call) && i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        bool passed = get_flag(row, "passed");
        PRINT(row, passed ? "ok    $: $\n" : "FIX   $: $\n      $\n", "check", "detail", "fix");
    }
    return status != EXIT_DONE || get_flag(reply, "healthy") ? status : EXIT_REFUSED;
}
