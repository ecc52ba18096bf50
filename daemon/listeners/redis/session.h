/* The Redis port's state, for this folder alone. */
#pragma once

#include "daemon/listeners/loop.h"
#include "daemon/listeners/redis/resp.h"

#include <glib.h>

typedef struct session session;

/* How a result is written. */
typedef enum {
    AS_INTEGER,
    AS_EACH_INTEGER, /* a reply for each number */
    AS_VALUES,
    AS_BLOCK, /* its first number, and how many */
    AS_LAST,
    AS_EXISTS,
    AS_STARTED,
    AS_SET_IF_NEW,
    AS_SET,
    AS_EXPIRY,        /* a refusal, if the counter exists */
    AS_SCRIPT_STEP,   /* only a refusal; the session notes a success */
    AS_SCRIPT_NUMBER, /* not at all; the session keeps the counter's value */
} reply_form;

/* A place in a connection's order of replies, behind one that waits for the store. */
typedef struct slot {
    struct slot *prev, *next;
    bool done;
    buffer text;
} slot;

typedef struct redis_request {
    request request;
    struct redis *port;
    session *from; /* NULL once that has closed */
    slot *slot;    /* NULL while it may still be answered at once */
    reply_form form;
    struct redis_request *prev, *next;
} redis_request;

typedef struct redis {
    loop *loop;
    engine *engine;
    runtime *runtime;
    int socket, lock;
    char *path; /* of a socket file */
    watcher arrivals;
    bool accepting;
    limit *connections;
    GRegex *dates, *times; /* in keys */

    session *sessions;
    session *scheduled; /* to be served on the loop's next turn */
    int64_t session_count, last_id, checked_ms;
    size_t buffered;      /* by all sessions */
    redis_request *spare; /* kept, so that one answered at once needs no allocation */
    resp_command command;
} redis;

struct session {
    session *prev, *next, *next_scheduled;
    redis *port;
    int fd;
    watcher watcher;
    uint32_t watched;
    bool is_scheduled;
    bool ended;   /* the client will send no more */
    bool closing; /* no more commands are run, and it closes once its replies are sent */
    bool broken;  /* it closes without them */
    int64_t id, opened_ms;

    buffer in, out;
    size_t written; /* of `out` */
    size_t counted; /* in the port's `buffered` */
    slot *slots;
    size_t slot_count;
    redis_request *waiting;
    bool awaits_replies; /* nothing runs until all that waits is answered */
    bool has_had_turn;   /* its last command was a large one */

    /* A pipeline often repeats one INCR, and its copies can be answered together. */
    struct {
        resp_word raw;
        size_t bytes_after;
        size_t copies_run;
    } in_hand;

    /* The keys of one EXISTS are asked about one by one, and have one reply. */
    struct {
        int64_t left, found;
        bool failed;
    } exists;

    /* A script is run twice, the second time with the result of its first request. */
    struct {
        bool half_done;
        bool step_succeeded;
        int64_t number; /* or 0 */
    } script;

    int version;
    buffer token, name;
    grant *grant;        /* NULL until it has authenticated */
    unsigned generation; /* of the tokens that gave it */

    bool in_multi, multi_failed;
    buffer queued; /* commands since MULTI */
    size_t queued_count;
    buffer executing; /* those of an EXEC */
    size_t executed;  /* bytes of them */
};

/* connection.c */
void connection_open(redis *port, int fd);
void connection_serve(session *self); /* may close it */
void connection_close(session *TAKEN self);

/* session.c */
void session_schedule(session *self);
void session_authenticate(session *self); /* with the token that it has given, if any */

/* Where the reply of the command in hand goes. */
buffer *session_reply(session *self);
slot *session_add_slot(session *self);       /* for a reply that is still to come */
void session_await_replies(session *self);   /* holds back its next command until they all have */
void session_collect_replies(session *self); /* into `out`, as far as they have come */

/* What still waits is answered to nobody, and its numbers are skipped. */
void session_drop_replies(session *self);

/* requests.c: a command that the engine answers. */
request *redis_begin(session *from, operation_id op, reply_form form);
void redis_submit(request *TAKEN request);
void redis_refuse_timeout(buffer *out);

/* commands.c. False if the command must wait for replies, and is then to be run again. */
bool commands_run(session *self, const resp_command *command);

typedef void command_work(session *self, const resp_word *words, size_t count);

/* counting.c */
command_work run_incr, run_incrby, run_get, run_exists, run_pk, run_lowering;

/* Replies with an error if the word is not one. */
bool counting_read_number(session *self, resp_word word, int64_t *number);

void counting_take(session *self, resp_word key, int64_t count, reply_form form);
void counting_read(session *self, resp_word key, reply_form form);
void counting_start(session *self, resp_word key, int64_t after, reply_form form);

/* expiry.c */
void expiry_open(redis *port);
void expiry_close(redis *port);
command_work run_expire, run_persist, run_ttl;

/* For a key that is being set. Replies with an error if it may not have this timeout. */
bool expiry_admit(session *self, resp_word key, resp_word timeout);

/* setting.c */
command_work run_setnx, run_set, run_setex;

/* scripts.c */
command_work run_eval, run_evalsha, run_script;

/* greeting.c */
command_work run_ping, run_echo, run_hello, run_auth, run_select, run_client, run_info, run_config,
    run_quit;
