/* The commands that are about counters. */
#include <string.h>
#include <sys/param.h>

#include "daemon/listeners/redis/session.h"

/* After a larger request, its connection stops until the reply can be measured. */
enum { SMALL_COUNT = 16 };

static bool set_word(request *request, const char *name, resp_word word, fault *why) {
    return arguments_set(&request->args, name, word.text, word.size, why);
}

static void submit_for_key(request *request, resp_word key) {
    fault why;
    request->numeric = true;
    redis_submit(request, arguments_set_field(&request->args, operations[request->args.op].fields,
                                              key.text, key.size, &why)
                              ? NULL
                              : &why);
}

static bool read_number(session *self, resp_word word, int64_t *number) {
    size_t sign = word.size > 0 && *word.text == '-';
    if (!text_digits(word.text + sign, word.size - sign, number)) {
        resp_add_error(session_reply(self), "ERR", "value is not an integer or out of range");
        return false;
    }

    *number = sign ? -*number : *number;
    return true;
}

void run_incr(session *self, const resp_word *words, size_t count) {
    (void)count;
    submit_for_key(redis_begin(self, OP_SERIAL, AS_INTEGER), words[1]);
}

void run_incrby(session *self, const resp_word *words, size_t count) {
    int64_t step;
    (void)count;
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
    self->behind_barrier = step > 1 && self->slots;
}

void run_get(session *self, const resp_word *words, size_t count) {
    (void)count;
    submit_for_key(redis_begin(self, OP_SERIAL_LAST, AS_LAST), words[1]);
}

void run_exists(session *self, const resp_word *words, size_t count) {
    self->keys_left = (int64_t)count - 1;
    self->keys_found = 0;
    for (size_t i = 1; i < count; i++)
        submit_for_key(redis_begin(self, OP_SERIAL_LAST, AS_EXISTS), words[i]);
}

static void start(session *self, const resp_word *words, reply_form form) {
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
    start(self, words, AS_STARTED);
}

/* A timeout is passed over, as EXPIRE is. */
void run_set(session *self, const resp_word *words, size_t count) {
    bool only_if_new = false, known = true;
    for (size_t i = 3; i < count; i++) {
        bool timed = resp_is(words[i], "ex") || resp_is(words[i], "px") ||
                     resp_is(words[i], "exat") || resp_is(words[i], "pxat");
        if (timed && i + 1 == count) {
            resp_add_error(session_reply(self), "ERR", "syntax error");
            return;
        }

        only_if_new |= resp_is(words[i], "nx");
        known &= timed || resp_is(words[i], "nx") || resp_is(words[i], "keepttl");
        i += timed;
    }
    if (only_if_new && known)
        start(self, words, AS_SET);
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

void run_pk(session *self, const resp_word *words, size_t count) {
    operation_id op = resp_is(words[0], "pk.id")       ? OP_ID
                      : resp_is(words[0], "pk.serial") ? OP_SERIAL
                                                       : OP_CODE;
    size_t first = op == OP_ID ? 1 : 2;
    request *request = redis_begin(self, op, AS_VALUES);

    fault why;
    bool good = (op == OP_ID || set_word(request, "type", words[1], &why)) &&
                set_pairs(request, words + first, count - first, &why);
    bool large = request->args.count > SMALL_COUNT;
    redis_submit(request, good ? NULL : &why);
    self->behind_barrier = large && self->slots;
    self->has_had_turn = large;
}
