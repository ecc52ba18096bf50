/* The Redis port's state, for this folder alone. */
#pragma once

#include "daemon/listeners/loop.h"
#include "daemon/listeners/redis/resp.h"

typedef struct session session;

/* How a result is written. */
typedef enum { AS_INTEGER, AS_VALUES, AS_LAST, AS_EXISTS, AS_STARTED, AS_SET } reply_form;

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
    watcher door;
    bool accepting;
    limit *connections;

    session *sessions, *stirred;
    int64_t session_count, last_id, checked_ms;
    size_t buffered; /* by all sessions */
    redis_request *spare;
    resp_command command;
} redis;

struct session {
    session *prev, *next, *next_stirred;
    redis *port;
    int fd;
    watcher watcher;
    uint32_t watched;
    bool is_stirred, ended, closing,
        broken; /* the client has sent all; so have we; nothing can be */
    int64_t id, opened_ms;

    buffer in, out;
    size_t written, counted; /* of `out`; in the port's `buffered` */
    slot *slots;
    size_t slot_count;
    redis_request *waiting;
    bool behind_barrier;           /* nothing runs until all that waits is answered */
    bool has_had_turn;             /* its last command was a large one */
    int64_t keys_left, keys_found; /* of an EXISTS */

    int version;
    buffer token, name;
    grant *grant;        /* NULL until it has authenticated */
    unsigned generation; /* of the tokens that gave it */

    bool in_multi, multi_failed;
    buffer queued, script; /* commands since MULTI; those of an EXEC still to run */
    size_t queued_count, script_done;
};

/* session.c */
void session_open(redis *port, int fd);
void session_serve(session *self); /* may close it */
void session_close(session *TAKEN self);
void session_stir(session *self);

/* Where the reply of the command in hand goes. */
buffer *session_reply(session *self);

/* requests.c: a command that the engine answers. */
request *redis_begin(session *from, operation_id op, reply_form form);
void redis_submit(request *TAKEN request, const fault *refusal);

/* commands.c. False if the command must wait for earlier replies, and has not been run. */
bool commands_run(session *self, const resp_command *command, resp_word raw);

typedef void command_work(session *self, const resp_word *words, size_t count);

/* counting.c */
command_work run_incr, run_incrby, run_get, run_exists, run_setnx, run_set, run_pk, run_lowering,
    run_expire, run_ttl;

/* greeting.c */
command_work run_ping, run_echo, run_hello, run_auth, run_select, run_client, run_info, run_config,
    run_quit;
bool session_authenticate(session *self); /* with the token that it has given, if any */
