#include "console/commands/redis_counters.h"

#include <hiredis/hiredis.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "console/base/print.h"

enum { SCAN_KEYS = 1000, HOST_SIZE = 256 };

static const struct timeval patience = {.tv_sec = 10};

static void free_reply(redisReply **reply) {
    freeReplyObject(*reply);
}

#define SCOPED_REPLY __attribute__((cleanup(free_reply))) redisReply

static bool check_reply(const redisContext *redis, const redisReply *reply, fault *why) {
    if (!reply)
        return fail(why, PKSEED_UNAVAILABLE, "Redis: %.300s", redis->errstr);
    if (reply->type == REDIS_REPLY_ERROR)
        return fail(why, PKSEED_UNAVAILABLE, "Redis: %.300s", reply->str);

    return true;
}

static bool split_address(const char *address, char host[HOST_SIZE], int64_t *port) {
    const char *colon = strrchr(address, ':');
    if (!colon)
        return false;
    if (!text_number(colon + 1, port))
        return false;

    size_t length = (size_t)(colon - address);
    if (*address == '[' && length >= 2) { /* IPv6 */
        address++;
        length -= 2;
    }
    text_copy(host, MIN(length + 1, HOST_SIZE), address);

    return *port <= UINT16_MAX;
}

static redisContext *dial(const char *from, fault *why) {
    char host[HOST_SIZE];
    int64_t port = 0;

    bool is_path = strchr(from, '/');
    if (!is_path && !split_address(from, host, &port)) {
        fault_set(why, PKSEED_BAD_REQUEST, "--from is HOST:PORT, or the path of a socket");
        return NULL;
    }

    redisContext *redis;
    if (port)
        redis = must_have(redisConnectWithTimeout(host, (int)port, patience));
    else
        redis = must_have(redisConnectUnixWithTimeout(from, patience));

    if (!redis->err) {
        if (redisSetTimeout(redis, patience) == REDIS_OK)
            return redis;
    }

    fault_set(why, PKSEED_UNAVAILABLE, "cannot reach Redis at %.200s: %s", from, redis->errstr);
    redisFree(redis);
    return NULL;
}

static bool log_in(redisContext *redis, const char *user, fault *why) {
    const char *password = getenv("REDISCLI_AUTH");
    if (!password)
        return true;

    SCOPED_REPLY *reply = NULL;
    if (user)
        reply = redisCommand(redis, "AUTH %s %s", user, password);
    else
        reply = redisCommand(redis, "AUTH %s", password);

    return check_reply(redis, reply, why);
}

static bool select_database(redisContext *redis, int64_t number, fault *why) {
    SCOPED_REPLY *reply = redisCommand(redis, "SELECT %lld", (long long)number);

    return check_reply(redis, reply, why);
}

static bool is_wrong_type(const redisReply *reply) {
    if (!reply || reply->type != REDIS_REPLY_ERROR)
        return false;

    return text_starts(reply->str, "WRONGTYPE");
}

static bool has_nul(const redisReply *text) {
    return strlen(text->str) != text->len;
}

/* What is not a whole number is no counter, since INCR would refuse it too. */
static bool read_number(const redisReply *value, int64_t *number) {
    if (value->type != REDIS_REPLY_STRING)
        return false;
    if (has_nul(value) || strchr(value->str, '.'))
        return false;

    return text_integer(value->str, number);
}

static bool take_value(const redisReply *key, const redisReply *value, json_t *rows, fault *why) {
    int64_t number;
    if (!read_number(value, &number)) {
        complain("'%.200s' does not hold a whole number, and is passed over", key->str);
        return true;
    }

    json_auto_t *row = json_pack("{ss sI}", "type", key->str, "value", (json_int_t)number);
    if (!row || has_nul(key))
        return fail(why, PKSEED_BAD_REQUEST,
                    "the key '%.200s' cannot be taken over: it is not UTF-8 text", key->str);

    json_array_append(rows, row);
    return true;
}

/* Asks for all the values before it reads any, to save round trips. */
static bool take_values(redisContext *redis, const redisReply *keys, json_t *rows, fault *why) {
    for (size_t i = 0; i < keys->elements; i++)
        redisAppendCommand(redis, "GET %b", keys->element[i]->str, keys->element[i]->len);

    for (size_t i = 0; i < keys->elements; i++) {
        SCOPED_REPLY *value = NULL;
        redisGetReply(redis, (void **)&value);
        if (!is_wrong_type(value) && !check_reply(redis, value, why))
            return false;

        if (!take_value(keys->element[i], value, rows, why))
            return false;
    }

    return true;
}

static bool scan(redisContext *redis, const char *pattern, json_t *rows, fault *why) {
    char cursor[32] = "0";
    bool ended = false;

    while (!ended) {
        SCOPED_REPLY *page =
            redisCommand(redis, "SCAN %s MATCH %s COUNT %d", cursor, pattern, SCAN_KEYS);
        if (!check_reply(redis, page, why))
            return false;
        if (page->elements != 2 || !page->element[0]->str)
            return fail(why, PKSEED_UNAVAILABLE, "that server does not answer SCAN as Redis does");

        if (!take_values(redis, page->element[1], rows, why))
            return false;

        text_copy(cursor, sizeof cursor, page->element[0]->str);
        ended = text_equal(cursor, "0");
        print_count("reading", json_array_size(rows), ended);
    }

    if (json_array_size(rows) == 0)
        return fail(why, PKSEED_NOT_FOUND, "no counter in that Redis matches '%.200s'", pattern);

    return true;
}

static bool read_from(redisContext *redis, const json_t *options, json_t *rows, fault *why) {
    if (!log_in(redis, get_text(options, "user", NULL), why))
        return false;
    if (!select_database(redis, get_number(options, "db", 0), why))
        return false;

    return scan(redis, get_text(options, "match", ""), rows, why);
}

bool redis_counters_read(const json_t *options, json_t *rows, fault *why) {
    redisContext *redis = dial(get_text(options, "from", ""), why);
    if (!redis)
        return false;

    bool read = read_from(redis, options, rows, why);
    redisFree(redis);

    return read;
}
