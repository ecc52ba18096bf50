/* The table of commands, and MULTI. */
#include <sys/param.h>

#include "daemon/listeners/redis/session.h"

enum { QUEUED_BYTES = 32 << 20 };

enum {
    OPEN = 1,    /* needs no token */
    AT_ONCE = 2, /* MULTI does not queue it */
    ALONE = 4,   /* it must see what comes before it, and be seen by what comes after */
};

typedef struct {
    const char *name;
    command_work *run;
    size_t fewest, most; /* words */
    unsigned traits;
} command_kind;

static command_work run_multi, run_exec, run_discard, run_command;

// clang-format off
#define ANY RESP_WORDS
static const command_kind kinds[] = {
    {"incr", run_incr, 2, 2, 0},           {"incrby", run_incrby, 3, 3, 0},
    {"pk.id", run_pk, 1, ANY, 0},          {"pk.serial", run_pk, 2, ANY, 0},
    {"pk.code", run_pk, 2, ANY, 0},        {"get", run_get, 2, 2, ALONE},
    {"exists", run_exists, 2, ANY, ALONE}, {"setnx", run_setnx, 3, 3, ALONE},
    {"set", run_set, 3, ANY, ALONE},

    {"multi", run_multi, 1, 1, AT_ONCE},   {"exec", run_exec, 1, 1, AT_ONCE},
    {"discard", run_discard, 1, 1, AT_ONCE},

    {"ping", run_ping, 1, 2, 0},           {"echo", run_echo, 2, 2, 0},
    {"hello", run_hello, 1, ANY, OPEN | ALONE}, {"auth", run_auth, 2, 3, OPEN},
    {"select", run_select, 2, 2, 0},       {"client", run_client, 2, ANY, 0},
    {"info", run_info, 1, ANY, 0},         {"command", run_command, 1, ANY, 0},
    {"config", run_config, 2, ANY, 0},     {"quit", run_quit, 1, ANY, OPEN | AT_ONCE},

    {"expire", run_expire, 3, ANY, 0},     {"pexpire", run_expire, 3, ANY, 0},
    {"expireat", run_expire, 3, ANY, 0},   {"pexpireat", run_expire, 3, ANY, 0},
    {"persist", run_expire, 2, 2, 0},      {"ttl", run_ttl, 2, 2, 0},
    {"pttl", run_ttl, 2, 2, 0},            {"expiretime", run_ttl, 2, 2, 0},
    {"pexpiretime", run_ttl, 2, 2, 0},

#define LOWERS(name) {name, run_lowering, 1, ANY, 0}
    LOWERS("del"), LOWERS("unlink"), LOWERS("decr"), LOWERS("decrby"), LOWERS("getset"), LOWERS("getdel"),
    LOWERS("setex"), LOWERS("psetex"), LOWERS("mset"), LOWERS("msetnx"), LOWERS("incrbyfloat"),
    LOWERS("append"), LOWERS("setrange"), LOWERS("rename"), LOWERS("renamenx"), LOWERS("restore"),
    LOWERS("flushall"), LOWERS("flushdb"), LOWERS("swapdb"), LOWERS("move"), LOWERS("copy"),
};
// clang-format on

/* Clients use the descriptions only for hints and clusters, and do without them. */
static void run_command(session *self, const resp_word *words, size_t count) {
    if (count > 1 && resp_is(words[1], "count"))
        resp_add_number(session_reply(self), ':', COUNT_OF(kinds));
    else
        resp_add_number(session_reply(self),
                        count > 1 && resp_is(words[1], "docs") && self->version == 3 ? '%' : '*',
                        0);
}

static void run_multi(session *self, const resp_word *words, size_t count) {
    (void)words;
    (void)count;
    buffer_add_text(session_reply(self),
                    self->in_multi ? "-ERR MULTI calls can not be nested\r\n" : "+OK\r\n");
    self->in_multi = true;
}

static void end_multi(session *self) {
    buffer_free(&self->queued);
    self->queued_count = 0;
    self->in_multi = self->multi_failed = false;
}

static void run_discard(session *self, const resp_word *words, size_t count) {
    (void)words;
    (void)count;
    buffer_add_text(session_reply(self),
                    self->in_multi ? "+OK\r\n" : "-ERR DISCARD without MULTI\r\n");
    end_multi(self);
}

/* The replies then simply follow their count. */
static void run_exec(session *self, const resp_word *words, size_t count) {
    (void)words;
    (void)count;
    if (!self->in_multi) {
        resp_add_error(session_reply(self), "ERR", "EXEC without MULTI");
    } else if (self->multi_failed) {
        resp_add_error(session_reply(self), "EXECABORT",
                       "Transaction discarded because of previous errors.");
    } else {
        resp_add_number(session_reply(self), '*', (int64_t)self->queued_count);
        buffer_free(&self->script);
        self->script = self->queued;
        self->script_done = 0;
        self->queued = (buffer){0};
    }
    end_multi(self);
}

static bool is_allowed(session *self, const command_kind *kind, const resp_command *command) {
    resp_word name = command->words[0];
    if (self->generation != loop_generation(self->port->loop))
        session_authenticate(self);

    if (!kind)
        resp_add_error(session_reply(self), "ERR",
                       "unknown command '%.*s': pkseed serves counters only",
                       (int)MIN(name.size, 80), name.text);
    else if (command->count < kind->fewest || command->count > kind->most)
        resp_add_error(session_reply(self), "ERR", "wrong number of arguments for '%s' command",
                       kind->name);
    else if (!self->grant && !(kind->traits & OPEN))
        resp_add_error(session_reply(self), "NOAUTH", "Authentication required.");
    else if (self->queued.length > QUEUED_BYTES && !(kind->traits & AT_ONCE))
        resp_add_error(session_reply(self), "BUSY", "MULTI holds at most 32 MB of commands");
    else
        return true;
    return false;
}

bool commands_run(session *self, const resp_command *command, resp_word raw) {
    const command_kind *kind = kinds;
    while (kind < kinds + COUNT_OF(kinds) && !resp_is(command->words[0], kind->name))
        kind++;

    if (!is_allowed(self, kind < kinds + COUNT_OF(kinds) ? kind : NULL, command)) {
        self->multi_failed = self->in_multi;
    } else if (self->in_multi && !(kind->traits & AT_ONCE)) {
        buffer_add(&self->queued, raw.text, raw.size);
        self->queued_count++;
        buffer_add_text(session_reply(self), "+QUEUED\r\n");
    } else if (kind->traits & ALONE && self->slots) {
        self->behind_barrier = true;
        return false;
    } else {
        kind->run(self, command->words, command->count);
        self->behind_barrier |= kind->traits & ALONE && self->slots;
    }
    return true;
}
