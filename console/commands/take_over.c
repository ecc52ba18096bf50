/* pkseed take-over. The daemon reads Leaf's and Tinyid's tables itself; a Redis is read from here.
 */
#include <string.h>
#include <strings.h>

#include "console/commands/command.h"
#include "console/commands/redis_counters.h"

enum {
    PAGE_BYTES = REQUEST_BYTES / 2, /* so that it fits if every character has to be escaped */
    BYTES_BESIDES_NAME = 40         /* in a row */
};

/* As many rows as fit a request, from `first` on. */
static json_t *page_of(const json_t *rows, size_t first) {
    json_t *page = json_array();
    size_t bytes = 0;

    size_t end = MIN(json_array_size(rows), first + IMPORT_MAX);
    for (size_t i = first; i < end && bytes < PAGE_BYTES; i++) {
        json_t *row = json_array_get(rows, i);
        json_array_append(page, row);
        bytes += strlen(get_text(row, "type", "")) + BYTES_BESIDES_NAME;
    }

    return page;
}

/* The rows that are shown are those of the first reply that has any. */
static void add_reply(json_t *total, const json_t *reply) {
    int64_t raised = get_number(total, "raised", 0) + get_number(reply, "raised", 0);
    json_object_set_new(total, "raised", json_integer(raised));

    if (json_array_size(json_object_get(total, "rows")) == 0)
        json_object_set(total, "rows", json_object_get(reply, "rows"));
}

/* Adds the replies up in `total`. */
static int send_all(const invocation *call, const json_t *rows, bool dry_run, json_t *total) {
    size_t count = json_array_size(rows);
    json_t *start = json_pack("{sb s[] sI si sb}", "ok", true, "rows", "counters",
                              (json_int_t)count, "raised", 0, "dry_run", dry_run);
    json_object_update_new(total, start);

    json_auto_t *warnings = json_array();
    size_t done = 0;

    while (done < count) {
        json_auto_t *page = page_of(rows, done);
        json_auto_t *request = json_copy(call->request);
        json_object_set(request, "rows", page);
        json_object_set_new(request, "dry_run", json_boolean(dry_run));

        json_auto_t *reply = NULL;
        int status = command_ask(call, request, &reply);
        if (status != EXIT_DONE)
            return status;

        add_reply(total, reply);
        json_array_extend(warnings, json_object_get(reply, "warnings"));

        done += json_array_size(page);
        print_import_progress(dry_run, done, count);
    }

    if (json_array_size(warnings) > 0)
        json_object_set(total, "warnings", warnings);

    return EXIT_DONE;
}

/* Tries every counter before it raises any. */
static int take_over_redis(const invocation *call) {
    fault why;
    json_auto_t *rows = json_array();
    if (!redis_counters_read(call->options, rows, &why))
        return command_fail(call, &why);

    json_auto_t *total = json_object();
    int status = send_all(call, rows, true, total);
    if (status != EXIT_DONE)
        return status;

    if (!get_flag(call->request, "dry_run")) {
        status = send_all(call, rows, false, total);
        if (status != EXIT_DONE)
            return status;
    }

    print_reply(call, total);
    return EXIT_DONE;
}

int run_take_over(invocation *call) {
    bool from_redis = strcasecmp(get_text(call->request, "source", ""), "redis") == 0;
    bool has_address = get_text(call->options, "from", NULL);
    bool has_pattern = get_text(call->options, "match", NULL);

    if (has_address != from_redis || has_pattern != from_redis)
        return command_misused(call,
                               "--from and --match go with the source redis, which needs both");

    if (from_redis)
        return take_over_redis(call);

    return command_send(call);
}
