/* SET and its kin, which start a counter or move it up. */
#include "daemon/listeners/redis/session.h"

static void set_counter(session *self, resp_word key, resp_word value, reply_form form) {
    int64_t after;
    if (!counting_read_number(self, value, &after))
        return;

    if (after < 0)
        resp_add_error(session_reply(self), "BAD_REQUEST", "a counter cannot start below 0");
    else
        counting_start(self, key, after, form);
}

void run_setnx(session *self, const resp_word *words, size_t count) {
    (void)count;
    set_counter(self, words[1], words[2], AS_STARTED);
}

typedef struct {
    bool if_new;
    bool replaces; /* it is about the value that the key had */
    bool keeps_timeout;
    const resp_word *timeout;
} set_options;

static bool is_timeout_option(resp_word word) {
    static const char *const names[] = {"ex", "px", "exat", "pxat"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (resp_is(word, names[i]))
            return true;

    return false;
}

static bool read_set_options(const resp_word *words, size_t count, set_options *options) {
    for (size_t i = 3; i < count; i++) {
        if (resp_is(words[i], "nx")) {
            options->if_new = true;
        } else if (resp_is(words[i], "xx") || resp_is(words[i], "get")) {
            options->replaces = true;
        } else if (resp_is(words[i], "keepttl")) {
            options->keeps_timeout = true;
        } else if (is_timeout_option(words[i]) && i + 1 < count && !options->timeout) {
            i++;
            options->timeout = &words[i];
        } else {
            return false;
        }
    }

    return !options->timeout || !options->keeps_timeout;
}

void run_set(session *self, const resp_word *words, size_t count) {
    set_options options = {0};
    if (!read_set_options(words, count, &options)) {
        resp_add_error(session_reply(self), "ERR", "syntax error");
        return;
    }

    if (options.replaces) {
        run_lowering(self, words, count);
        return;
    }

    if (options.timeout && !expiry_admit(self, words[1], *options.timeout))
        return;

    set_counter(self, words[1], words[2], options.if_new ? AS_SET_IF_NEW : AS_SET);
}

void run_setex(session *self, const resp_word *words, size_t count) {
    (void)count;

    if (expiry_admit(self, words[1], words[2]))
        set_counter(self, words[1], words[3], AS_SET);
}
