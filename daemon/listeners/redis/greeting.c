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

bool session_authenticate(session *self) {
    const loop *loop = self->port->loop;
    grant_release(self->grant);
    self->grant = grant_hold(tokens_find(loop_tokens(loop), self->token.data, self->token.length));
    self->generation = loop_generation(loop);
    return self->grant != NULL;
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
    return session_authenticate(self);
}

void run_auth(session *self, const resp_word *words, size_t count) {
    if (take_token(self, words[count - 1]))
        say_ok(self);
}

static void describe_server(session *self) {
    static const char *const pairs[] = {"server", "redis",      "version", REDIS_VERSION,
                                        "mode",   "standalone", "role",    "master"};
    buffer *out = session_reply(self);
    resp_add_number(out, self->version == 3 ? '%' : '*', self->version == 3 ? 7 : 14);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (i == COUNT_OF(pairs) / 2) {
            resp_add_text(out, "proto");
            resp_add_number(out, ':', self->version);
            resp_add_text(out, "id");
            resp_add_number(out, ':', self->id);
        }
        resp_add_text(out, pairs[i]);
    }
    resp_add_text(out, "modules");
    resp_add_number(out, '*', 0);
}

void run_hello(session *self, const resp_word *words, size_t count) {
    if (count > 1 && !resp_is(words[1], "2") && !resp_is(words[1], "3")) {
        resp_add_error(session_reply(self), "NOPROTO", "unsupported protocol version");
        return;
    }

    for (size_t i = 2; i < count; i += 2) {
        if (resp_is(words[i], "setname") && i + 1 < count) {
            keep_word(&self->name, words[i + 1]);
        } else if (!resp_is(words[i], "auth") || i + 2 >= count) {
            resp_add_error(session_reply(self), "ERR", "Syntax error in HELLO option");
            return;
        } else if (!take_token(self, words[++i + 1])) {
            return;
        }
    }

    if (!self->grant) {
        resp_add_error(session_reply(self), "NOAUTH",
                       "HELLO must be called with the client already authenticated, or with AUTH");
        return;
    }
    self->version = count > 1 ? *words[1].text - '0' : self->version;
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
    int64_t index;
    (void)count;
    if (text_digits(words[1].text, words[1].size, &index))
        say_ok(self);
    else
        resp_add_error(session_reply(self), "ERR", "value is not an integer or out of range");
}

void run_client(session *self, const resp_word *words, size_t count) {
    bool naming = resp_is(words[1], "setname") && count == 3;
    if (naming)
        keep_word(&self->name, words[2]);

    if (naming || resp_is(words[1], "setinfo") || resp_is(words[1], "no-evict") ||
        resp_is(words[1], "no-touch"))
        say_ok(self);
    else if (resp_is(words[1], "id"))
        resp_add_number(session_reply(self), ':', self->id);
    else if (resp_is(words[1], "getname") && self->name.length)
        resp_add_bytes(session_reply(self), self->name.data, self->name.length);
    else if (resp_is(words[1], "getname"))
        resp_add_null(session_reply(self), self->version);
    else
        resp_add_error(
            session_reply(self), "ERR",
            "unknown subcommand '%.*s'. pkseed has CLIENT ID, GETNAME, SETNAME and SETINFO",
            (int)MIN(words[1].size, 80), words[1].text);
}

void run_info(session *self, const resp_word *words, size_t count) {
    SCOPED_BUFFER text = {0};
    (void)words;
    (void)count;
    buffer_printf(&text,
                  "# Server\r\nredis_version:" REDIS_VERSION "\r\npkseed_version:" PKSEED_VERSION
                  "\r\nredis_mode:standalone\r\n\r\n"
                  "# Clients\r\nconnected_clients:%jd\r\n\r\n# Persistence\r\nloading:0\r\n\r\n"
                  "# Replication\r\nrole:master\r\nconnected_slaves:0\r\n\r\n# "
                  "Cluster\r\ncluster_enabled:0\r\n",
                  self->port->session_count);
    resp_add_text(session_reply(self), text.data);
}

/* redis-benchmark asks for these two. */
void run_config(session *self, const resp_word *words, size_t count) {
    buffer *out = session_reply(self);
    bool known = count == 3 && (resp_is(words[2], "save") || resp_is(words[2], "appendonly"));
    if (!resp_is(words[1], "get")) {
        resp_add_error(out, "FORBIDDEN", "the Redis port does not administer");
        return;
    }

    resp_add_number(out, self->version == 3 ? '%' : '*', known * (self->version == 3 ? 1 : 2));
    if (known) {
        resp_add_bytes(out, words[2].text, words[2].size);
        resp_add_text(out, resp_is(words[2], "save") ? "" : "yes");
    }
}

void run_quit(session *self, const resp_word *words, size_t count) {
    (void)words;
    (void)count;
    say_ok(self);
    self->closing = true;
}
