/* A request from its arrival to its one reply, whichever listener it came through. */
#pragma once

#include "daemon/requests/result.h"
#include "daemon/runtime/runtime.h"
#include "daemon/store/reserve/reservation.h"

#include "common/protocol/arguments.h"
#include "daemon/requests/grant.h"

enum { PEER_BUCKETS = 4096, NO_USER = -1 };

/* The service whose route it came by. Once that has been taken over, names are read its way. */
typedef enum { DIALECT_OWN, DIALECT_LEAF, DIALECT_TINYID } dialect;

typedef struct request request;

/* What a listener provides. It embeds `request` at the start of its own record. */
typedef struct {
    void (*deliver)(request *request, const result *result);
    void (*release)(request *TAKEN request);
    bool (*backed_up)(const request *request); /* the client is not reading; may be NULL */
} channel;

/* Where requests wait for the store, and for how long. */
typedef struct {
    runtime *runtime;
    int64_t deadline_ms;
    int64_t max_waiting;
    request *parked[2]; /* in order of deadline: the usual, and the slow */
    int waiting;
    int issuing;
    int by_peer[PEER_BUCKETS];
    buffer runs;                 /* of the reply being made */
    char trouble[DB_ERROR_SIZE]; /* the store's last, for those that run out of time */
    int64_t trouble_ms;
} waiting_room;

/* Requests that wait for the same thing. */
typedef struct {
    request *first;
    int count;
} request_queue;

/* They are resolved each time that the request is run, and last only for that run. */
typedef struct {
    name type;
    name scope;
    name new_type;
    bool are_new; /* the store has yet to record one of them */
} request_names;

struct request {
    const channel *channel;
    waiting_room *room;
    void (*resume)(request *TAKEN request); /* runs it again from the start */
    void *owner;                            /* for `resume` */

    unsigned rights;
    grant *grant;        /* held; NULL if only `rights` limit it */
    type_totals *totals; /* or NULL */
    door door;
    dialect dialect;
    unsigned peer;      /* below PEER_BUCKETS; clients that share a bucket share its limits */
    char *who;          /* for the log of changes, unless `user` is known; owned */
    int64_t user;       /* on this host */
    bool unpadded;      /* a plain serial has no leading zeros */
    bool lenient;       /* fields that the type has no place for are passed over */
    bool bare;          /* its reply has room for values alone */
    bool numeric;       /* and those only as numbers */
    bool consecutive;   /* its numbers must follow each other */
    bool existing_only; /* it may not create a type */

    /* Requests for one number that follow it, all the same, and how many are answered with it. */
    int64_t copies;
    int64_t copies_served;

    int64_t full_range; /* the first number of the highest range that had no room for it */

    int64_t began_us;
    int64_t deadline_ms;
    bool parked;
    bool answered;
    bool key_is_new; /* the ledger has been asked, and does not have it */
    bool held;       /* by a job, which frees it if it has been answered meanwhile */
    request *older;  /* among the parked */
    request *newer;
    request *prev;
    request *next;
    request_queue *queue;
    exact_request *exact_request;
    job *job; /* that works for it alone */

    request_names names;
    arguments args;
};

void request_init(request *request, const channel *channel, waiting_room *room);

/* Starts its deadline. Fails with `busy` if too many wait. `queue` is NULL if a job is to hold it.
 */
bool request_park(request *request, request_queue *queue, fault *why);
void request_move(request *request, request_queue *queue); /* NULL for none */

/* Fails with `busy` if the reply may be large and its client has not read the earlier ones. */
bool request_is_heard(const request *request, fault *why);

/* Returns the request, or NULL if it was answered while it was held, and is now gone. */
request *request_unhold(request *TAKEN held);

void request_fail(request *TAKEN request, const fault *why);
void request_reply(request *TAKEN request, json_t *TAKEN body);

/* Values go out as the runs that were added. `extra`, which may be NULL, has further fields. */
void request_add_run(request *request, int64_t first, int64_t count);
void request_send_values(request *TAKEN request, const shape *shape, json_t *TAKEN extra);

/* Answers with what its exact_request was given. */
void request_send_exact_request(request *TAKEN request);

void request_resume(request *TAKEN request); /* runs it again from the start */
void requests_resume(request_queue *queue);
void requests_resume_all(waiting_room *room); /* that no job holds */

/* `trouble` is why the store cannot be used just now, or NULL. */
void requests_expire(waiting_room *room, int64_t now_ms, const char *trouble);
void requests_note_trouble(waiting_room *room, const char *error);

/* For a queue whose requests only share a trip. `is_first` says that none there wants the same. */
bool request_park_among_others(request *request, request_queue *queue, bool is_first, fault *why);

/* For reply.c. */
void request_unpark(request *request);
void request_free(request *TAKEN request);
