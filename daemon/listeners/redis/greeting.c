/* What clients send by themselves. */
#include <sys/param.h>

#include "daemon/listeners/redis/session.h"

#include "common/base/version.h"

/* Clients choose their commands by this. */
#define REDIS_VERSION "7.0.0"

static void say_ok(session *self) {
    buffer_add_text(session_reply(self), "+OK\r\n");
}

static void keep_word(buffer *kept, resp_word word) {
    buffer_cut(kept, 0);
    buffer_add(kept, word.text, MIN(word.size, TAG_BYTES * 4));
}

/* Where no token is needed any will do, so that a client's old password need not be taken out. */
static bool take_token(session *self, resp_word token) {
    if (!tokens_find(loop_tokens(self->port->loop), token.text, token.size)) {
        resp_add_error(
            session_reply(self), "WRONGPASS",
            "invalid username-password pair: the password is one of the daemon's tokens");
        return false;
    }

    buffer_cut(&self->token, 0);
    buffer_add(&self->token, token.text, token.size);
    session_authenticate(self);

    return true;
}

void run_auth(session *self, const resp_word *words, size_t count) {
    if (take_token(self, words[count - 1]))
        say_ok(self);
}

static void add_text_pair(buffer *out, const char *name, const char *text) {
    resp_add_text(out, name);
    resp_add_text(out, text);
}

static void add_number_pair(buffer *out, const char *name, int64_t number) {
    resp_add_text(out, name);
    resp_add_number(out, ':', number);
}

static void describe_server(session *self) {
    buffer *out = session_reply(self);
    resp_add_map(out, self->version, 7);

    add_text_pair(out, "server", "redis");
    add_text_pair(out, "version", REDIS_VERSION);
    add_number_pair(out, "proto", self->version);
    add_number_pair(out, "id", self->id);
    add_text_pair(out, "mode", "standalone");
    add_text_pair(out, "role", "master");

    resp_add_text(out, "modules");
    resp_add_number(out, '*', 0);
}

/* SETNAME NAME, and AUTH USER PASSWORD. Replies with an error if one is wrong. */
static bool take_hello_options(session *self, const resp_word *words, size_t count) {
    size_t at = 2;
    while (at < count) {
        if (resp_is(words[at], "setname") && at + 1 < count) {
            keep_word(&self->name, words[at + 1]);
            at += 2;
        } else if (resp_is(words[at], "auth") && at + 2 < count) {
            if (!take_token(self, words[at + 2]))
                return false;
            at += 3;
        } else {
            resp_add_error(session_reply(self), "ERR", "Syntax error in HELLO option");
            return false;
        }
    }

    return true;
}

void run_hello(session *self, const resp_word *words, size_t count) {
    if (count > 1 && !resp_is(words[1], "2") && !resp_is(words[1], "3")) {
        resp_add_error(session_reply(self), "NOPROTO", "unsupported protocol version");
        return;
    }

    if (!take_hello_options(self, words, count))
        return;

    if (!self->grant) {
        resp_add_error(session_reply(self), "NOAUTH",
                       "HELLO must be called with the client already authenticated, or with AUTH");
        return;
    }

    if (count > 1)
        self->version = *words[1].text - '0';

    describe_server(self);
}

void run_echo(session *self, const resp_word *words, size_t count) {
    (void)count;
    resp_add_bytes(session_reply(self), words[1].text, words[1].size);
}

void run_ping(session *self, const resp_word *words, size_t count) {
    if (count > 1)
        run_echo(self, words, count);
    else
        buffer_add_text(session_reply(self), "+PONG\r\n");
}

void run_select(session *self, const resp_word *words, size_t count) {
    (void)count;

    int64_t index;
    if (text_digits(words[1].text, words[1].size, &index))
        say_ok(self);
    else
        resp_add_error(session_reply(self), "ERR", "value is not an integer or out of range");
}

static void say_name(session *self) {
    buffer *out = session_reply(self);

    if (self->name.length > 0)
        resp_add_bytes(out, self->name.data, self->name.length);
    else
        resp_add_null(out, self->version);
}

void run_client(session *self, const resp_word *words, size_t count) {
    resp_word what = words[1];

    if (resp_is(what, "setname") && count == 3) {
        keep_word(&self->name, words[2]);
        say_ok(self);
    } else if (resp_is(what, "getname")) {
        say_name(self);
    } else if (resp_is(what, "id")) {
        resp_add_number(session_reply(self), ':', self->id);
    } else if (resp_is(what, "setinfo") || resp_is(what, "no-evict") || resp_is(what, "no-touch")) {
        say_ok(self);
    } else {
        resp_add_error(
            session_reply(self), "ERR",
            "unknown subcommand '%.*s'. pkseed has CLIENT ID, GETNAME, SETNAME and SETINFO",
            (int)MIN(what.size, 80), what.text);
    }
}

void run_info(session *self, const resp_word *words, size_t count) {
    (void)words;
    (void)count;

    SCOPED_BUFFER text = {0};
    buffer_printf(&text,
                  "# Server\r\n"
                  "redis_version:" REDIS_VERSION "\r\n"
                  "pkseed_version:" PKSEED_VERSION "\r\n"
                  "redis_mode:standalone\r\n"
                  "\r\n# Clients\r\n"
                  "connected_clients:%jd\r\n"
                  "\r\n# Persistence\r\n"
                  "loading:0\r\n"
                  "\r\n# Replication\r\n"
                  "role:master\r\n"
                  "connected_slaves:0\r\n"
                  "\r\n# Cluster\r\n"
                  "cluster_enabled:0\r\n",
                  self->port->session_count);

    resp_add_text(session_reply(self), text.data);
}

/* redis-benchmark asks for these two. NULL for any other. */
static const char *config_value(resp_word name) {
    if (resp_is(name, "save"))
        return "";
    if (resp_is(name, "appendonly"))
        return "yes";

    return NULL;
}

void run_config(session *self, const resp_word *words, size_t count) {
    buffer *out = session_reply(self);
    if (!resp_is(words[1], "get")) {
        resp_add_error(out, "FORBIDDEN", "the Redis port does not administer");
        return;
    }

    if (count != 3 || !config_value(words[2])) {
        resp_add_map(out, self->version, 0);
        return;
    }

    resp_add_map(out, self->version, 1);
    resp_add_bytes(out, words[2].text, words[2].size);
    resp_add_text(out, config_value(words[2]));
}

void run_quit(session *self, const resp_word *words, size_t count) {
    (void)words;
    (void)count;

    say_ok(self);
    self->closing = true;
}
