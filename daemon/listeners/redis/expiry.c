/* Timeouts. No counter expires, since its numbers would come again.
 *
 * A key with a date in its name has a timeout only to be tidied away, and works as well without.
 * Any other is meant to start again, as a lock or a rate limit is, or is one of too many to keep,
 * as a key for each second is. Its timeout is refused, so that its owner finds out. */
#include "daemon/listeners/redis/session.h"

#include <glib.h>

#define MARK "[-_/.:]?"
#define YEAR "20\\d\\d"
#define MONTH "(0[1-9]|1[0-2])"
#define DAY "(0[1-9]|[12]\\d|3[01])"
#define HOUR "([01]\\d|2[0-3])"
#define SIXTY "[0-5]\\d"
#define NUMBER(pattern) "(?<!\\d)(" pattern ")(?!\\d)"

// clang-format off
static const char date_pattern[] = NUMBER(
    YEAR MARK MONTH "(" MARK DAY HOUR "?)?|"
    "[2-4]\\d" MARK MONTH MARK DAY "|"
    DAY MARK MONTH MARK YEAR "|"
    MONTH MARK DAY MARK YEAR);

/* Digits that follow a date after a mark may be a shop's number, so only a clock's spelling counts. */
static const char time_pattern[] = NUMBER(
    "(20)?\\d\\d" MARK MONTH MARK DAY
    "([ T]" HOUR MARK SIXTY "(" MARK SIXTY ")?|" MARK HOUR "[-_.:]" SIXTY "[-_.:]" SIXTY ")");
// clang-format on

void expiry_open(redis *port) {
    port->dates = must_have(g_regex_new(date_pattern, G_REGEX_RAW, 0, NULL));
    port->times = must_have(g_regex_new(time_pattern, G_REGEX_RAW, 0, NULL));
}

void expiry_close(redis *port) {
    g_regex_unref(port->dates);
    g_regex_unref(port->times);
}

static bool holds(const GRegex *pattern, resp_word key) {
    return g_regex_match_full(pattern, key.text, (gssize)key.size, 0, 0, NULL, NULL);
}

static bool is_dated(const redis *port, resp_word key) {
    return holds(port->dates, key) && !holds(port->times, key);
}

bool expiry_admit(session *self, resp_word key, resp_word timeout) {
    int64_t number;
    if (!counting_read_number(self, timeout, &number))
        return false;

    if (number < 1) {
        resp_add_error(session_reply(self), "ERR", "invalid expire time in 'set' command");
        return false;
    }

    if (!is_dated(self->port, key)) {
        redis_refuse_timeout(session_reply(self));
        return false;
    }

    return true;
}

static bool is_condition(resp_word word) {
    static const char *const names[] = {"nx", "xx", "gt", "lt"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (resp_is(word, names[i]))
            return true;

    return false;
}

void run_expire(session *self, const resp_word *words, size_t count) {
    int64_t timeout;
    if (!counting_read_number(self, words[2], &timeout))
        return;

    for (size_t i = 3; i < count; i++) {
        if (!is_condition(words[i])) {
            resp_add_error(session_reply(self), "ERR", "syntax error");
            return;
        }
    }

    /* A timeout that has passed is a DEL. */
    if (timeout < 1) {
        run_lowering(self, words, count);
        return;
    }

    if (is_dated(self->port, words[1]))
        resp_add_number(session_reply(self), ':', 0);
    else
        counting_read(self, words[1], AS_EXPIRY);
}

void run_persist(session *self, const resp_word *words, size_t count) {
    (void)words;
    (void)count;
    resp_add_number(session_reply(self), ':', 0);
}

void run_ttl(session *self, const resp_word *words, size_t count) {
    (void)words;
    (void)count;
    resp_add_number(session_reply(self), ':', -1);
}
