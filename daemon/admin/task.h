/* An operation that runs whole on a store worker: a listing from the store, a client write or an
 * admin write. */
#pragma once

#include "daemon/generators/generator.h"
#include "daemon/store/gate/gate.h"

#include <glib.h>

typedef struct task task;

typedef struct {
    json_t *(*run)(task *task); /* the reply, or NULL with task->why set */
    pool pool;
    gate_reason reason;                              /* for what it writes */
    bool (*check)(const issuer *issuer, task *task); /* before, on the engine's thread */
    void (*finish)(void *context, json_t *reply);    /* after, likewise */
} task_kind;

/* What tasks need of the engine. */
typedef struct {
    issuer *issuer;
    creation_policy creation;
    const char *owner; /* this daemon, in pk_daemon */
    bool sole_writer;
    void *context;
    void (*learn)(void *context, const change_list *change_list);
    int running[2]; /* for operators, and for applications */
} task_host;

struct task {
    job job;
    const task_kind *kind;
    task_host *host;  /* the engine's, not to be touched by `run` */
    request *request; /* likewise; NULL if the daemon started it */
    const arguments *args;
    arguments *own_args; /* if it has no request */

    /* Set while `args` is one row of `apply`, which begins and commits for all of them. */
    const arguments *outer;

    const char *who;
    int64_t user;
    bool is_admin;
    int64_t now_ms;
    int64_t key_days;
    store_state known;
    char owner[OWNER_SIZE];
    bool sole_writer;
    json_t *notes;        /* from `check` */
    buffer unused_ranges; /* likewise: to return before the rest */

    store *store;
    gate gate;
    bool own_scope_only;            /* its client must not reach numbers that have no scope */
    char admitted_scope[NAME_SIZE]; /* its key, as the client's grant was checked against it */
    json_t *reply;
    json_t *warnings;
    json_t *kept;     /* by task_keep */
    GPtrArray *owned; /* by task_own */
    fault why;
    change_list change_list;
};

bool task_start(task_host *host, request *TAKEN_ON_SUCCESS request, const task_kind *kind,
                fault *why);

/* For work that no client has asked for. It is logged as this operation. */
void task_start_own(task_host *host, const task_kind *kind, operation_id op);

#define task_refuse(task, ...) (fault_set(&(task)->why, __VA_ARGS__), NULL)

/* An admin write takes a revision, and a client write only keeps admin writes waiting. One that is
 * begun and never committed is rolled back. */
bool task_begin(task *task);

/* Commits, unless this is a dry run; with an entry in the log, unless `subject` is NULL. */
void task_commit(task *task, const char *subject, json_t *TAKEN before, json_t *TAKEN after);

const char *task_who(task *task);

/* For what cannot be undone: refuses unless `confirm` is the `word`. The rest says what would
 * change. */
bool task_check_confirmed(task *task, pkseed_status status, const char *word, const char *format,
                          ...) PRINTF_LIKE(4);

/* Adds to the reply's `warnings`. */
void task_warn(task *task, const char *format, ...) PRINTF_LIKE(2);

/* Keeps the value, which may be NULL, until the task ends. Returns it. */
json_t *task_keep(task *task, json_t *TAKEN value);

/* Likewise for what g_free is to free. */
void *task_own(task *task, void *TAKEN memory);

/* A type, the request's scope of it, and its definition. They last as long as the task. */
typedef struct {
    name type;
    name scope;
    json_t *stored; /* NULL if it is not defined */
} subject;

/* Resolves the spellings as the store has them now. A task that has begun records new ones. */
bool task_load_subject(task *task, definition_kind kind, spelling type, subject *out);

/* Resolves more scopes of the same type, such as those that are printed in values. */
bool task_name_scopes(task *task, const subject *subject, const char *const *spellings,
                      size_t count, name *scopes);

/* A scope under every type: its name, and then its name under `exact_scopes`. The second is left
 * out for a client that is limited to other letter case. */
typedef struct {
    name names[2];
    size_t count;
} tenant;

bool task_name_tenant(task *task, const char *spelling, tenant *out);

/* The spellings that a listing keeps to: the request's scope, or else those that its client is
 * limited to. NULL for any. */
const json_t *task_scopes_asked(task *task);

typedef struct {
    const char *type;
    const char *scope; /* NULL if there is none */
} shown_names;

/* How people spell the names in keys such as TYPE and TYPE##SCOPE. */
const shown_names *task_show_keys(task *task, const char *const *keys, size_t count);
