/* A request from its arrival to its one reply, whichever listener it came through. */
#pragma once

#include "common/protocol.h"
#include "daemon/store/reserve.h"

enum { PEER_BUCKETS = 4096 };

struct engine;
typedef struct request request;

/* What a listener provides. It embeds `request` at the start of its own record. */
typedef struct {
    void (*deliver)(request *r, pkseed_status status, buffer *reply); /* may take the buffer */
    void (*release)(request *r);
    bool (*backed_up)(const request *r); /* the client is not reading; may be NULL */
} channel;

struct request {
    const channel *via;
    unsigned rights;
    unsigned peer; /* below PEER_BUCKETS; clients that share a bucket share its limits */
    char *who;     /* for the log of changes; owned */
    bool plain;    /* the reply is the bare value or message, not JSON */
    bool unpadded; /* a plain serial has no leading zeros */

    json_t *args;
    operation_id op; /* OP_COUNT until known */
    int64_t count, began_us, deadline_ms;
    bool parked, answered;
    bool held;                     /* by a job, which frees it if it has been answered meanwhile */
    request *older, *newer;        /* among the parked */
    request *prev, *next, **queue; /* among those waiting for the same thing */
    order *order;
    job *task;
};

typedef struct {
    request *parked[2]; /* in order of deadline: the usual, and the slow */
    request *early;     /* came before the store was opened */
    int waiting, tasks;
    int by_peer[PEER_BUCKETS];
    buffer reply;
    char last_error[sizeof((db *)0)->error]; /* of a reservation */
    int64_t last_error_ms;
} waiting_room;

json_t *request_decode(const char *text, size_t size, fault *why);

/* Each checks the request and returns true if it is ready for request_run. If not, it has been
 * answered. request_accept takes the object. */
bool request_parse(struct engine *core, request *r, const char *text, size_t size);
bool request_accept(struct engine *core, request *r, json_t *args);

/* Answers one that the listener itself found wanting. */
void request_reject(struct engine *core, request *r, pkseed_status status, const char *message);

/* Answers the request or parks it. A parked request is simply run again when things change. */
void request_run(struct engine *core, request *r);
void requests_run_list(struct engine *core, request **list);
void requests_run_again(struct engine *core); /* all that no job holds */
void requests_expire(struct engine *core, int64_t now_ms);

/* Each of these returns false after answering `busy`. */
bool request_park(struct engine *core, request *r);
bool request_may_reply(struct engine *core, request *r);

void request_wait_in(request *r, request **queue); /* NULL for none */

/* False if it was answered while held; it is then gone. */
bool request_unhold(request *r);

/* After any of these the request is gone. request_reply takes the object. */
void request_fail(struct engine *core, request *r, const fault *why);
void request_refuse(struct engine *core, request *r, pkseed_status status, const char *format, ...)
    PRINTF_LIKE(4);
void request_reply(struct engine *core, request *r, json_t *body);

void reply_begin_values(struct engine *core);
void reply_add_run(struct engine *core, const request *r, const shape *form, int64_t first,
                   int64_t count);
void reply_send_values(struct engine *core, request *r);

/* For reply.c: takes the request out of every list. */
void request_unpark(struct engine *core, request *r);
void request_free(request *r);
