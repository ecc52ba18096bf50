/* An operation that runs whole on a store worker: a listing from the store, an edit or a change. */
#pragma once

#include "daemon/generators/generator.h"

typedef struct task task;

typedef struct {
    json_t *(*run)(task *task); /* the reply, or NULL with task->why set */
    lane lane;
    bool (*check)(const issuer *issuer, task *task); /* before, on the engine's thread */
    void (*finish)(void *context, json_t *reply);    /* after, likewise */
} task_kind;

/* What tasks need of the engine. */
typedef struct {
    issuer *issuer;
    creation_policy creation;
    const char *owner; /* this daemon, in pk_daemon */
    void *context;
    void (*learn)(void *context, const feed *feed);
    int running[2]; /* for operators, and for applications */
} task_host;

struct task {
    job job;
    const task_kind *kind;
    task_host *host;  /* the engine's, not to be touched by `run` */
    request *request; /* likewise */
    const arguments *args;
    const arguments
        *outer; /* while `args` is one row of `apply`, which begins and commits for all */
    const char *who;
    int64_t user;
    int64_t now_ms, key_days;
    store_state known;
    creation_policy creation;
    char owner[OWNER_SIZE];
    json_t *notes; /* from `check` */
    buffer tails;  /* likewise: to hand back before the rest */

    store *store;
    store_state state; /* once it has begun */
    bool issuing;
    bool own_scope_only; /* its client must not reach numbers that have no scope */
    buffer raised;       /* row sets, for the guard once they are committed */
    json_t *reply, *warnings, *held;
    fault why;
    feed feed;
};

bool task_start(task_host *host, request *TAKEN_ON_SUCCESS request, const task_kind *kind,
                fault *why);

#define task_refuse(task, ...) (fault_set(&(task)->why, __VA_ARGS__), NULL)

/* A change takes a revision, and an edit only holds changes off. One that is begun and never
 * committed is rolled back. */
void task_begin(task *task);
bool task_begin_issuing(task *task); /* refuses while nothing may be issued */

/* Commits, unless this is a dry run; with an entry in the log, unless `subject` is NULL. */
void task_commit(task *task, const char *subject, json_t *TAKEN before, json_t *TAKEN after);

const char *task_who(task *task);

/* Adds to the reply's `warnings`. */
void task_warn(task *task, const char *format, ...) PRINTF_LIKE(2);

/* Keeps the value, which may be NULL, until the task ends. Returns it. */
json_t *task_hold(task *task, json_t *TAKEN value);

/* The type's definition in the store, or NULL. `key` is its name there. */
json_t *task_definition(task *task, definition_kind kind, const char *name, char key[NAME_SIZE]);

/* Room for `count` counters, which lasts as long as the task runs. */
row_set **task_new_sets(task *task, size_t count);

/* Reads and locks them, and refuses if one is rewound. A task that issues starts again if one has
 * changed all the same by the time that it is raised. */
bool task_lock_counters(task *task, row_set **sets, size_t count);

/* Raises each counter to its `target`, if it is lower; see rows_raise. `covering` is for counters
 * that daemons cache, where numbers up to the target may be reserved and still unissued: announce
 * the raise too. */
bool task_raise(task *task, row_set **sets, size_t count, bool covering);

/* Has every daemon drop what it has cached of a counter, or of EVERY_COUNTER, up to `value`. */
void task_announce_raise(task *task, const char *id, int64_t value);

/* The definitions of the serial types that these rows could belong to, by key. */
json_t *task_owning_serials(task *task, row_set **sets, size_t count);

/* Refuses a row of a gapless type among those, where moving the counter would leave a hole. */
bool task_may_move(task *task, const json_t *serials, const char *row);
