/* The commands that are about counters. */
#include <string.h>
#include <sys/param.h>

#include "daemon/listeners/redis/session.h"

/* After a larger request, its connection stops until the reply can be measured. */
enum { SMALL_COUNT = 16 };

static bool set_word(request *request, const char *name, resp_word word, fault *why) {
    return arguments_set(&request->args, name, word.text, word.size, why);
}

static void submit_for_key(request *TAKEN request, resp_word key) {
    const field *type = &operations[request->args.op].fields[0]; /* it is always the first */
    request->numeric = true;

    fault why;
    if (arguments_set_field(&request->args, type, key.text, key.size, &why))
        redis_submit(request);
    else
        request_fail(request, &why);
}

/* Replies with an error if the word is not one. */
static bool read_number(session *self, resp_word word, int64_t *number) {
    bool negative = word.size > 0 && *word.text == '-';
    if (negative) {
        word.text++;
        word.size--;
    }

    if (!text_digits(word.text, word.size, number)) {
        resp_add_error(session_reply(self), "ERR", "value is not an integer or out of range");
        return false;
    }

    if (negative)
        *number = -*number;

    return true;
}

void run_incr(session *self, const resp_word *words, size_t count) {
    (void)count;

    request *request = redis_begin(self, OP_SERIAL, AS_INTEGER);
    submit_for_key(request, words[1]);
}

void run_incrby(session *self, const resp_word *words, size_t count) {
    (void)count;

    int64_t step;
    if (!read_number(self, words[2], &step))
        return;

    if (step < 1 || step > LEASE_MAX) {
        resp_add_error(session_reply(self), "BAD_REQUEST",
                       "the increment is 1 to %d: nothing lowers a counter", LEASE_MAX);
        return;
    }

    request *request = redis_begin(self, OP_SERIAL, AS_INTEGER);
    request->args.count = step;
    request->consecutive = step > 1;
    submit_for_key(request, words[1]);

    /* Or a smaller one after it could be served first, with a lower number. */
    if (step > 1)
        session_await_replies(self);
}

void run_get(session *self, const resp_word *words, size_t count) {
    (void)count;

    request *request = redis_begin(self, OP_SERIAL_LAST, AS_LAST);
    submit_for_key(request, words[1]);
}

void run_exists(session *self, const resp_word *words, size_t count) {
    self->exists.left = (int64_t)count - 1;
    self->exists.found = 0;
    self->exists.failed = false;

    for (size_t i = 1; i < count; i++) {
        request *request = redis_begin(self, OP_SERIAL_LAST, AS_EXISTS);
        submit_for_key(request, words[i]);
    }
}

static void start_counter(session *self, const resp_word *words, reply_form form) {
    int64_t after;
    if (!read_number(self, words[2], &after))
        return;

    if (after < 0) {
        resp_add_error(session_reply(self), "BAD_REQUEST", "a counter cannot start below 0");
        return;
    }

    request *request = redis_begin(self, OP_SERIAL_START, form);
    request->args.serial.after = after;
    request->who = duplicate(self->grant->name);
    submit_for_key(request, words[1]);
}

void run_setnx(session *self, const resp_word *words, size_t count) {
    (void)count;
    start_counter(self, words, AS_STARTED);
}

static bool is_timeout_option(resp_word word) {
    static const char *const names[] = {"ex", "px", "exat", "pxat"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (resp_is(word, names[i]))
            return true;

    return false;
}

/* A timeout is passed over, as EXPIRE is. */
void run_set(session *self, const resp_word *words, size_t count) {
    bool only_if_new = false;
    bool all_known = true;

    for (size_t i = 3; i < count; i++) {
        if (is_timeout_option(words[i])) {
            i++; /* its value */
            if (i == count) {
                resp_add_error(session_reply(self), "ERR", "syntax error");
                return;
            }
        } else if (resp_is(words[i], "nx")) {
            only_if_new = true;
        } else if (!resp_is(words[i], "keepttl")) {
            all_known = false;
        }
    }

    if (only_if_new && all_known)
        start_counter(self, words, AS_SET);
    else
        run_lowering(self, words, count);
}

void run_lowering(session *self, const resp_word *words, size_t count) {
    (void)count;
    resp_add_error(session_reply(self), "FORBIDDEN",
                   "%.*s could make numbers repeat, and nothing lowers a counter. SET with NX "
                   "starts a new one, and 'pkseed raise' moves one up",
                   (int)words[0].size, words[0].text);
}

void run_expire(session *self, const resp_word *words, size_t count) {
    (void)words;
    (void)count;
    resp_add_number(session_reply(self), ':', 0);
}

void run_ttl(session *self, const resp_word *words, size_t count) {
    (void)words;
    (void)count;
    resp_add_number(session_reply(self), ':', -1);
}

static bool set_pairs(request *request, const resp_word *words, size_t count, fault *why) {
    if (count % 2)
        return fail(why, PKSEED_BAD_REQUEST, "'%.*s' has no value: fields and values come in pairs",
                    (int)MIN(words[count - 1].size, 80), words[count - 1].text);

    for (size_t i = 0; i < count; i += 2) {
        char name[32] = "";
        memcpy(name, words[i].text, MIN(words[i].size, sizeof name - 1));
        text_fold(name, sizeof name, name);

        if (!set_word(request, name, words[i + 1], why))
            return false;
    }

    return true;
}

static operation_id pk_operation(resp_word command) {
    if (resp_is(command, "pk.id"))
        return OP_ID;
    if (resp_is(command, "pk.serial"))
        return OP_SERIAL;

    return OP_CODE;
}

/* All but PK.ID have a type before their pairs. */
static bool set_pk_fields(request *request, const resp_word *words, size_t count, fault *why) {
    if (request->args.op == OP_ID)
        return set_pairs(request, words + 1, count - 1, why);

    if (!set_word(request, "type", words[1], why))
        return false;

    return set_pairs(request, words + 2, count - 2, why);
}

void run_pk(session *self, const resp_word *words, size_t count) {
    request *request = redis_begin(self, pk_operation(words[0]), AS_VALUES);

    fault why;
    bool good = set_pk_fields(request, words, count, &why);
    bool large = request->args.count > SMALL_COUNT;

    if (good)
        redis_submit(request);
    else
        request_fail(request, &why);

    if (large) {
        session_await_replies(self);
        self->has_had_turn = true;
    }
}
