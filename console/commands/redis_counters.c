#include "console/commands/redis_counters.h"

#include <glib.h>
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

static void free_connection(redisContext **redis) {
    redisFree(*redis);
}

#define SCOPED_REPLY __attribute__((cleanup(free_reply))) redisReply
#define SCOPED_REDIS __attribute__((cleanup(free_connection))) redisContext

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
    if (*address == '[' && colon[-1] == ']') { /* IPv6 */
        address++;
        length -= 2;
    }
    text_copy(host, MIN(length + 1, HOST_SIZE), address);

    return *host && *port >= 1 && *port <= UINT16_MAX;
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
    if (!password && user)
        return fail(why, PKSEED_BAD_REQUEST, "--user needs its password in REDISCLI_AUTH");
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

static bool take_value(const redisReply *key, const redisReply *value, const redisReply *timeout,
                       redis_counters *counters, fault *why) {
    if (value->type == REDIS_REPLY_NIL) /* it has gone since it was listed */
        return true;

    int64_t number;
    if (!read_number(value, &number)) {
        json_object_set_new_nocheck(counters->passed_over, key->str, json_true());
        return true;
    }

    if (!g_utf8_validate_len(key->str, key->len, NULL))
        return fail(why, PKSEED_BAD_REQUEST,
                    "the key '%.200s' cannot be taken over: it is not UTF-8 text", key->str);

    int64_t highest = MAX(number, get_number(counters->values, key->str, number));
    json_object_set_new(counters->values, key->str, json_integer(highest));

    if (timeout->integer >= 0)
        json_object_set_new(counters->expiring, key->str, json_true());

    return true;
}

/* Asks for all the values before it reads any, to save round trips. */
static bool take_values(redisContext *redis, const redisReply *keys, redis_counters *counters,
                        fault *why) {
    for (size_t i = 0; i < keys->elements; i++) {
        redisAppendCommand(redis, "GET %b", keys->element[i]->str, keys->element[i]->len);
        redisAppendCommand(redis, "PTTL %b", keys->element[i]->str, keys->element[i]->len);
    }

    for (size_t i = 0; i < keys->elements; i++) {
        SCOPED_REPLY *value = NULL;
        redisGetReply(redis, (void **)&value);
        if (!is_wrong_type(value) && !check_reply(redis, value, why))
            return false;

        SCOPED_REPLY *timeout = NULL;
        redisGetReply(redis, (void **)&timeout);
        if (!check_reply(redis, timeout, why))
            return false;

        if (!take_value(keys->element[i], value, timeout, counters, why))
            return false;
    }

    return true;
}

static bool read_database(redisContext *redis, int64_t number, const json_t *options,
                          redis_counters *counters, fault *why) {
    if (!select_database(redis, number, why))
        return false;

    const char *pattern = get_text(options, "match", "");
    char cursor[32] = "0";
    bool ended = false;

    while (!ended) {
        SCOPED_REPLY *page =
            redisCommand(redis, "SCAN %s MATCH %s COUNT %d", cursor, pattern, SCAN_KEYS);
        if (!check_reply(redis, page, why))
            return false;
        if (page->elements != 2 || !page->element[0]->str)
            return fail(why, PKSEED_UNAVAILABLE, "that server does not answer SCAN as Redis does");

        if (!take_values(redis, page->element[1], counters, why))
            return false;

        text_copy(cursor, sizeof cursor, page->element[0]->str);
        ended = text_equal(cursor, "0");
        print_count("reading", json_object_size(counters->values), ended);
    }

    return true;
}

/* INFO has a line such as "db3:keys=1" for each database that is not empty. */
static bool read_databases(redisContext *redis, const char *info, const json_t *options,
                           redis_counters *counters, fault *why) {
    if (strstr(info, "\nrole:slave"))
        return fail(why, PKSEED_CONFLICT,
                    "that Redis is a replica, and may be behind: give its primary's address");

    if (json_object_get(options, "db"))
        return read_database(redis, get_number(options, "db", 0), options, counters, why);

    if (!strstr(info, "# Keyspace"))
        return fail(why, PKSEED_UNAVAILABLE,
                    "that server does not list its databases: allow INFO, or give each with --db");

    g_auto(GStrv) lines = g_strsplit(info, "\n", 0);
    for (char **line = lines; *line; line++) {
        int64_t number;
        if (!text_starts(*line, "db"))
            continue;
        if (!text_digits(*line + 2, strcspn(*line + 2, ":"), &number))
            continue;

        if (!read_database(redis, number, options, counters, why))
            return false;
    }

    return true;
}

/* Its INFO goes in `info`, which stays empty if the server or the user has no such command. */
static redisContext *open_server(const char *address, const json_t *options, buffer *info,
                                 fault *why) {
    SCOPED_REDIS *redis = dial(address, why);
    if (!redis)
        return NULL;
    if (!log_in(redis, get_text(options, "user", NULL), why))
        return NULL;

    SCOPED_REPLY *reply = redisCommand(redis, "INFO");
    bool lacks_info =
        reply && reply->type == REDIS_REPLY_ERROR && !text_starts(reply->str, "NOAUTH");
    if (!lacks_info && !check_reply(redis, reply, why))
        return NULL;

    if (reply->type == REDIS_REPLY_STRING)
        buffer_add_text(info, reply->str);

    return g_steal_pointer(&redis);
}

/* Each range of slots is [first, last, [host, port, ...] of its primary, replicas...]. */
static bool list_primaries(redisContext *redis, const char *from, json_t *addresses, fault *why) {
    SCOPED_REPLY *ranges = redisCommand(redis, "CLUSTER SLOTS");
    if (!check_reply(redis, ranges, why))
        return false;

    for (size_t i = 0; i < ranges->elements; i++) {
        const redisReply *range = ranges->element[i];
        if (range->elements < 3 || range->element[2]->elements < 2)
            return fail(why, PKSEED_UNAVAILABLE,
                        "that server does not list its cluster as Redis does");

        /* A node that has met no other does not know its own host. */
        const char *host = range->element[2]->element[0]->str;
        SCOPED_BUFFER address = {0};
        if (host && *host)
            buffer_printf(&address, "%s:%lld", host, range->element[2]->element[1]->integer);
        else
            buffer_add_text(&address, from);

        json_object_set_new_nocheck(addresses, address.data, json_true());
    }

    return true;
}

static bool read_cluster(redisContext *redis, const json_t *options, redis_counters *counters,
                         fault *why) {
    json_auto_t *addresses = json_object();
    if (!list_primaries(redis, get_text(options, "from", ""), addresses, why))
        return false;

    const char *address;
    const json_t *ignored;
    json_object_foreach (addresses, address, ignored) {
        SCOPED_BUFFER info = {0};
        SCOPED_REDIS *primary = open_server(address, options, &info, why);
        if (!primary)
            return false;

        if (!read_databases(primary, buffer_text(&info), options, counters, why))
            return false;
    }

    return true;
}

bool redis_counters_read(const json_t *options, redis_counters *counters, fault *why) {
    *counters = (redis_counters){json_object(), json_object(), json_object()};

    SCOPED_BUFFER info = {0};
    SCOPED_REDIS *redis = open_server(get_text(options, "from", ""), options, &info, why);
    if (!redis)
        return false;

    if (strstr(buffer_text(&info), "\ncluster_enabled:1"))
        return read_cluster(redis, options, counters, why);

    return read_databases(redis, buffer_text(&info), options, counters, why);
}

void redis_counters_free(redis_counters *counters) {
    json_decref(counters->values);
    json_decref(counters->expiring);
    json_decref(counters->passed_over);
}
