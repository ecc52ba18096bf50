/* pkseed take-over. The daemon reads Leaf's and Tinyid's tables itself; a Redis is read from here.
 */
#include <string.h>
#include <strings.h>

#include "console/commands/command.h"
#include "console/commands/redis_counters.h"

enum {
    PAGE_BYTES = REQUEST_BYTES / 2, /* so that it fits if every character has to be escaped */
    BYTES_BESIDES_NAME = 40,        /* in a row */
    NAMED_KEYS = 100                /* in each kind of warning */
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

static json_t *rows_of(const redis_counters *counters) {
    json_t *rows = json_array();
    const char *key;
    json_t *value;
    json_object_foreach (counters->values, key, value) {
        json_array_append_new(rows, json_pack("{ss sO}", "type", key, "value", value));
    }

    return rows;
}

static void warn_of_keys(json_t *warnings, json_t *keys, const char *what) {
    size_t named = 0;
    const char *key;
    const json_t *ignored;
    json_object_foreach (keys, key, ignored) {
        if (named == NAMED_KEYS)
            break;

        SCOPED_BUFFER text = {0};
        buffer_printf(&text, "'%s' %s", key, what);
        json_array_append_new(warnings, text_json(text.data));
        named++;
    }

    size_t others = json_object_size(keys) - named;
    if (others > 0)
        json_array_append_new(warnings, json_sprintf("each of %zu more keys %s", others, what));
}

static void add_warnings(json_t *total, const redis_counters *counters) {
    json_auto_t *warnings = json_array();
    json_array_extend(warnings, json_object_get(total, "warnings"));

    warn_of_keys(warnings, counters->passed_over,
                 "does not hold a whole number, and is passed over");
    warn_of_keys(warnings, counters->expiring,
                 "has an expiry in Redis, but will never expire or start again here");

    if (json_array_size(warnings) > 0)
        json_object_set(total, "warnings", warnings);
}

/* Reads Redis again: a writer that has passed the margin is taking numbers that pkseed will give.
 */
static bool check_not_overtaken(const invocation *call, const redis_counters *taken, fault *why) {
    SCOPED_COUNTERS now = {0};
    if (!redis_counters_read(call->options, &now, why))
        return false;

    int64_t margin = get_number(call->request, "margin", 0);
    const char *key;
    const json_t *value;
    json_object_foreach (now.values, key, value) {
        int64_t was = get_number(taken->values, key, 0);
        int64_t is = json_integer_value(value);
        bool is_new = !json_object_get(taken->values, key);

        if (is_new || (is > 0 && is - margin > was))
            return fail(
                why, PKSEED_CONFLICT,
                "'%.200s' is still counting in Redis, so its numbers would repeat here. Stop "
                "its writers, and run this again",
                key);
    }

    return true;
}

/* Tries every counter before it raises any. */
static int take_over_redis(const invocation *call) {
    fault why;
    SCOPED_COUNTERS counters = {0};
    if (!redis_counters_read(call->options, &counters, &why))
        return command_fail(call, &why);

    if (json_object_size(counters.values) == 0) {
        fault_set(&why, PKSEED_NOT_FOUND, "no counter in that Redis matches '%.200s'",
                  get_text(call->options, "match", ""));
        return command_fail(call, &why);
    }

    json_auto_t *rows = rows_of(&counters);
    json_auto_t *total = json_object();
    int status = send_all(call, rows, true, total);
    if (status != EXIT_DONE)
        return status;

    if (!get_flag(call->request, "dry_run")) {
        status = send_all(call, rows, false, total);
        if (status != EXIT_DONE)
            return status;
        if (!check_not_overtaken(call, &counters, &why))
            return command_fail(call, &why);
    }

    add_warnings(total, &counters);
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

    bool has_details =
        json_object_get(call->options, "db") || json_object_get(call->options, "user");
    if (has_details && !from_redis)
        return command_misused(call, "--db and --user go with the source redis");

    if (from_redis)
        return take_over_redis(call);

    return command_send(call);
}
