/* pkseed take-over. The daemon reads Leaf's and Tinyid's tables itself; a Redis is read from here.
 */
#include "console/commands/command.h"

#include <hiredis/hiredis.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

enum { SCAN_KEYS = 1000, PATIENCE_SECONDS = 10 };

static void free_reply(redisReply **reply) {
    freeReplyObject(*reply);
}

#define SCOPED_REPLY __attribute__((cleanup(free_reply))) redisReply

static bool is_good(const redisContext *redis, const redisReply *reply, fault *why) {
    return (reply && reply->type != REDIS_REPLY_ERROR) ||
           fail(why, PKSEED_UNAVAILABLE, "Redis: %.300s", reply ? reply->str : redis->errstr);
}

static redisContext *dial(const char *from, fault *why) {
    struct timeval patience = {PATIENCE_SECONDS, 0};
    const char *colon = strrchr(from, ':');
    int64_t port = 0;
    char host[256];
    if (!strchr(from, '/') && (!colon || !text_number(colon + 1, &port) || port > UINT16_MAX)) {
        fault_set(why, PKSEED_BAD_REQUEST, "--from is HOST:PORT, or the path of a socket");
        return NULL;
    }

    bool bracketed = *from == '[';
    text_copy(host, port ? MIN((size_t)(colon - from) + 1 - 2 * bracketed, sizeof host) : 1,
              from + bracketed);
    redisContext *redis = must_have(port ? redisConnectWithTimeout(host, (int)port, patience)
                                         : redisConnectUnixWithTimeout(from, patience));
    if (!redis->err && redisSetTimeout(redis, patience) == REDIS_OK)
        return redis;

    fault_set(why, PKSEED_UNAVAILABLE, "cannot reach Redis at %.200s: %s", from, redis->errstr);
    redisFree(redis);
    return NULL;
}

static bool log_in(redisContext *redis, const json_t *options, fault *why) {
    const char *password = getenv("REDISCLI_AUTH"), *user = get_text(options, "user", NULL);
    SCOPED_REPLY *entered = !password ? NULL
                            : user    ? redisCommand(redis, "AUTH %s %s", user, password)
                                      : redisCommand(redis, "AUTH %s", password);
    if (password && !is_good(redis, entered, why))
        return false;

    SCOPED_REPLY *chosen =
        redisCommand(redis, "SELECT %lld", (long long)get_number(options, "db", 0));
    return is_good(redis, chosen, why);
}

/* What is not a whole number is no counter, since INCR would refuse it too. */
static bool take_values(redisContext *redis, const redisReply *keys, json_t *rows, fault *why) {
    for (size_t i = 0; i < keys->elements; i++)
        redisAppendCommand(redis, "GET %b", keys->element[i]->str, keys->element[i]->len);

    for (size_t i = 0; i < keys->elements; i++) {
        const redisReply *key = keys->element[i];
        SCOPED_REPLY *value = NULL;
        int64_t number;
        redisGetReply(redis, (void **)&value);
        if ((!value || value->type != REDIS_REPLY_ERROR || !text_starts(value->str, "WRONGTYPE")) &&
            !is_good(redis, value, why))
            return false;

        if (value->type != REDIS_REPLY_STRING || strlen(value->str) != value->len ||
            strchr(value->str, '.') || !text_integer(value->str, &number))
            complain("'%.200s' does not hold a whole number, and is passed over", key->str);
        else if (strlen(key->str) != key->len ||
                 json_array_append_new(rows, json_pack("{ss sI}", "type", key->str, "value",
                                                       (json_int_t)number)) != 0)
            return fail(why, PKSEED_BAD_REQUEST,
                        "the key '%.200s' cannot be taken over: it is not UTF-8 text", key->str);
    }
    return true;
}

static bool scan(redisContext *redis, const char *pattern, json_t *rows, fault *why) {
    char cursor[32] = "0";
    do {
        SCOPED_REPLY *page =
            redisCommand(redis, "SCAN %s MATCH %s COUNT %d", cursor, pattern, SCAN_KEYS);
        if (!is_good(redis, page, why))
            return false;
        if (page->elements != 2 || !page->element[0]->str)
            return fail(why, PKSEED_UNAVAILABLE, "that server does not answer SCAN as Redis does");
        if (!take_values(redis, page->element[1], rows, why))
            return false;

        text_copy(cursor, sizeof cursor, page->element[0]->str);
        print_count("reading", json_array_size(rows), text_equal(cursor, "0"));
    } while (!text_equal(cursor, "0"));

    return json_array_size(rows) > 0 ||
           fail(why, PKSEED_NOT_FOUND, "no counter in that Redis matches '%.200s'", pattern);
}

/* Adds the replies up in `total`. */
static int send_all(const invocation *call, const json_t *rows, bool dry_run, json_t *total) {
    json_auto_t *warnings = json_array();
    json_object_update_new(total, json_pack("{sb s[] sI si sb}", "ok", true, "rows", "counters",
                                            (json_int_t)json_array_size(rows), "raised", 0,
                                            "dry_run", dry_run));
    for (size_t done = 0; done < json_array_size(rows);) {
        json_auto_t *request = json_copy(call->request), *page = json_array(), *reply = NULL;
        for (size_t bytes = 0; done < json_array_size(rows) && json_array_size(page) < IMPORT_MAX &&
                               bytes < REQUEST_BYTES / 2;) {
            json_array_append(page, json_array_get(rows, done));
            bytes += strlen(get_text(json_array_get(rows, done++), "type", "")) + 40;
        }

        json_object_update_new(request, json_pack("{sO sb}", "rows", page, "dry_run", dry_run));
        int status = command_ask(call, request, &reply);
        if (status != EXIT_DONE)
            return status;

        json_object_set_new(
            total, "raised",
            json_integer(get_number(total, "raised", 0) + get_number(reply, "raised", 0)));
        if (json_array_size(json_object_get(total, "rows")) == 0)
            json_object_set(total, "rows", json_object_get(reply, "rows"));
        json_array_extend(warnings, json_object_get(reply, "warnings"));
        print_progress(dry_run ? "checking" : "importing", done, json_array_size(rows));
    }

    if (json_array_size(warnings) > 0)
        json_object_set(total, "warnings", warnings);
    return EXIT_DONE;
}

int run_take_over(invocation *call) {
    const char *from = get_text(call->options, "from", NULL),
               *pattern = get_text(call->options, "match", NULL);
    bool redis_source = strcasecmp(get_text(call->request, "source", ""), "redis") == 0;
    if (redis_source ? !from || !pattern : from || pattern)
        return command_usage_error(
            call, &(fault){PKSEED_BAD_REQUEST,
                           "--from and --match go with the source redis, which needs both"});
    if (!redis_source)
        return command_send(call);

    fault why;
    json_auto_t *rows = json_array(), *total = json_object();
    redisContext *redis = dial(from, &why);
    bool read = redis && log_in(redis, call->options, &why) && scan(redis, pattern, rows, &why);
    if (redis)
        redisFree(redis);
    if (!read)
        return command_fail(call, &why);

    int status = send_all(call, rows, true, total);
    if (status == EXIT_DONE && !get_flag(call->request, "dry_run"))
        status = send_all(call, rows, false, total);
    if (status == EXIT_DONE)
        print_reply(call, total);
    return status;
}
