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
    /* They are searched in order, so the usual ones come first. */
    {"incr",        run_incr,    2, 2,   0},
    {"incrby",      run_incrby,  3, 3,   0},
    {"pk.id",       run_pk,      1, ANY, 0},
    {"pk.serial",   run_pk,      2, ANY, 0},
    {"pk.code",     run_pk,      2, ANY, 0},
    {"get",         run_get,     2, 2,   ALONE},
    {"exists",      run_exists,  2, ANY, ALONE},
    {"setnx",       run_setnx,   3, 3,   ALONE},
    {"set",         run_set,     3, ANY, ALONE},
    {"setex",       run_setex,   4, 4,   ALONE},
    {"psetex",      run_setex,   4, 4,   ALONE},

    {"eval",        run_eval,    3, ANY, ALONE},
    {"evalsha",     run_evalsha, 3, ANY, ALONE},
    {"script",      run_script,  2, ANY, 0},

    {"multi",       run_multi,   1, 1,   AT_ONCE},
    {"exec",        run_exec,    1, 1,   AT_ONCE},
    {"discard",     run_discard, 1, 1,   AT_ONCE},

    {"ping",        run_ping,    1, 2,   0},
    {"echo",        run_echo,    2, 2,   0},
    {"hello",       run_hello,   1, ANY, OPEN | ALONE},
    {"auth",        run_auth,    2, 3,   OPEN},
    {"select",      run_select,  2, 2,   0},
    {"client",      run_client,  2, ANY, 0},
    {"info",        run_info,    1, ANY, 0},
    {"command",     run_command, 1, ANY, 0},
    {"config",      run_config,  2, ANY, 0},
    {"quit",        run_quit,    1, ANY, OPEN | AT_ONCE},

    {"expire",      run_expire,  3, ANY, ALONE},
    {"pexpire",     run_expire,  3, ANY, ALONE},
    {"expireat",    run_expire,  3, ANY, ALONE},
    {"pexpireat",   run_expire,  3, ANY, ALONE},
    {"persist",     run_persist, 2, 2,   0},
    {"ttl",         run_ttl,     2, 2,   0},
    {"pttl",        run_ttl,     2, 2,   0},
    {"expiretime",  run_ttl,     2, 2,   0},
    {"pexpiretime", run_ttl,     2, 2,   0},

#define LOWERS(name) {name, run_lowering, 1, ANY, 0}
    LOWERS("del"), LOWERS("unlink"), LOWERS("decr"), LOWERS("decrby"), LOWERS("getset"),
    LOWERS("getdel"), LOWERS("mset"), LOWERS("msetnx"),
    LOWERS("incrbyfloat"), LOWERS("append"), LOWERS("setrange"), LOWERS("rename"),
    LOWERS("renamenx"), LOWERS("restore"), LOWERS("flushall"), LOWERS("flushdb"),
    LOWERS("swapdb"), LOWERS("move"), LOWERS("copy"),
};
// clang-format on

/* Clients use the descriptions only for hints and clusters, and do without them. */
static void run_command(session *self, const resp_word *words, size_t count) {
    buffer *out = session_reply(self);

    if (count > 1 && resp_is(words[1], "count"))
        resp_add_number(out, ':', COUNT_OF(kinds));
    else if (count > 1 && resp_is(words[1], "docs"))
        resp_add_map(out, self->version, 0);
    else
        resp_add_number(out, '*', 0);
}

static void run_multi(session *self, const resp_word *words, size_t count) {
    (void)words;
    (void)count;

    if (self->in_multi) {
        resp_add_error(session_reply(self), "ERR", "MULTI calls can not be nested");
        return;
    }

    self->in_multi = true;
    buffer_add_text(session_reply(self), "+OK\r\n");
}

static void end_multi(session *self) {
    buffer_free(&self->queued);
    self->queued_count = 0;
    self->in_multi = false;
    self->multi_failed = false;
}

static void run_discard(session *self, const resp_word *words, size_t count) {
    (void)words;
    (void)count;

    if (self->in_multi)
        buffer_add_text(session_reply(self), "+OK\r\n");
    else
        resp_add_error(session_reply(self), "ERR", "DISCARD without MULTI");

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

        buffer_free(&self->executing);
        self->executing = self->queued;
        self->executed = 0;
        self->queued = (buffer){0};
    }

    end_multi(self);
}

static const command_kind *find_kind(resp_word name) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (resp_is(name, kinds[i].name))
            return &kinds[i];

    return NULL;
}

/* Replies with an error if the command may not run. `kind` is NULL if it is unknown. */
static bool admit(session *self, const command_kind *kind, const resp_command *command) {
    if (!kind) {
        resp_word name = command->words[0];
        resp_add_error(session_reply(self), "ERR",
                       "unknown command '%.*s': pkseed serves counters only",
                       (int)MIN(name.size, 80), name.text);
        return false;
    }

    if (command->count < kind->fewest || command->count > kind->most) {
        resp_add_error(session_reply(self), "ERR", "wrong number of arguments for '%s' command",
                       kind->name);
        return false;
    }

    if (!self->grant && !(kind->traits & OPEN)) {
        resp_add_error(session_reply(self), "NOAUTH", "Authentication required.");
        return false;
    }

    if (self->queued.length > QUEUED_BYTES && !(kind->traits & AT_ONCE)) {
        resp_add_error(session_reply(self), "BUSY", "MULTI holds at most 32 MB of commands");
        return false;
    }

    return true;
}

static void queue(session *self, resp_word raw) {
    buffer_add(&self->queued, raw.text, raw.size);
    self->queued_count++;

    buffer_add_text(session_reply(self), "+QUEUED\r\n");
}

bool commands_run(session *self, const resp_command *command) {
    bool tokens_reloaded = self->generation != loop_generation(self->port->loop);
    if (tokens_reloaded)
        session_authenticate(self);

    const command_kind *kind = find_kind(command->words[0]);
    if (!admit(self, kind, command)) {
        self->multi_failed = self->in_multi;
        self->script.half_done = false; /* its token may have been withdrawn between the steps */
        return true;
    }

    if (self->in_multi && !(kind->traits & AT_ONCE)) {
        queue(self, self->in_hand.raw);
        return true;
    }

    bool alone = kind->traits & ALONE;
    if (alone && self->slots) {
        session_await_replies(self);
        return false;
    }

    kind->run(self, command->words, command->count);
    if (alone)
        session_await_replies(self);

    /* Its first request may have been answered at once, and then nothing else would wake it. */
    if (self->script.half_done)
        session_schedule(self);

    return !self->script.half_done;
}
