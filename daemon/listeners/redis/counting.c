/* The commands that are about counters. */
#include <string.h>
#include <sys/param.h>

#include "daemon/listeners/redis/session.h"

/* After a larger request, its connection stops until the reply can be measured. */
enum { SMALL_COUNT = 16 };
enum { COPIES_MAX = 127 };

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

bool counting_read_number(session *self, resp_word word, int64_t *number) {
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

/* How many times the command in hand comes again, straight after it. */
static int64_t count_copies(const session *self) {
    resp_word raw = self->in_hand.raw;
    size_t most = MIN(self->in_hand.bytes_after / raw.size, COPIES_MAX);

    size_t copies = 0;
    while (copies < most && memcmp(raw.text, raw.text + (copies + 1) * raw.size, raw.size) == 0)
        copies++;

    return (int64_t)copies;
}

void run_incr(session *self, const resp_word *words, size_t count) {
    (void)count;

    request *request = redis_begin(self, OP_SERIAL, AS_EACH_INTEGER);
    request->copies = count_copies(self);
    submit_for_key(request, words[1]);
}

void counting_take(session *self, resp_word key, int64_t count, reply_form form) {
    if (count < 1 || count > LEASE_MAX) {
        resp_add_error(session_reply(self), "BAD_REQUEST",
                       "the increment is 1 to %d: nothing lowers a counter", LEASE_MAX);
        return;
    }

    request *request = redis_begin(self, OP_SERIAL, form);
    request->args.count = count;
    request->consecutive = count > 1;
    submit_for_key(request, key);

    /* Or a smaller one after it could be served first, with a lower number. */
    if (count > 1)
        session_await_replies(self);
}

void run_incrby(session *self, const resp_word *words, size_t count) {
    (void)count;

    int64_t step;
    if (counting_read_number(self, words[2], &step))
        counting_take(self, words[1], step, AS_INTEGER);
}

void counting_read(session *self, resp_word key, reply_form form) {
    request *request = redis_begin(self, OP_SERIAL_LAST, form);
    submit_for_key(request, key);
}

void run_get(session *self, const resp_word *words, size_t count) {
    (void)count;
    counting_read(self, words[1], AS_LAST);
}

void run_exists(session *self, const resp_word *words, size_t count) {
    self->exists.left = (int64_t)count - 1;
    self->exists.found = 0;
    self->exists.failed = false;

    for (size_t i = 1; i < count; i++)
        counting_read(self, words[i], AS_EXISTS);
}

void counting_start(session *self, resp_word key, int64_t after, reply_form form) {
    request *request = redis_begin(self, OP_SERIAL_START, form);
    request->args.serial.after = after;
    request->who = duplicate(self->grant->name);
    submit_for_key(request, key);
}

void run_lowering(session *self, const resp_word *words, size_t count) {
    (void)count;
    resp_add_error(
        session_reply(self), "FORBIDDEN",
        "%.*s could make numbers repeat, and nothing lowers a counter. SETNX starts one, "
        "or moves it up",
        (int)words[0].size, words[0].text);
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
