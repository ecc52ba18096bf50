/* An operation that runs whole on a store worker: listings from the store, and every change. */
#pragma once

#include "daemon/generators/engine.h"

typedef struct task task;

typedef struct {
    json_t *(*run)(task *t); /* the reply, or NULL with t->why set */
    lane lane;
    bool (*check)(engine *core, json_t *args, fault *why); /* before, on the engine's thread */
    void (*finish)(engine *core, json_t *reply);           /* after, likewise */
} task_kind;

struct task {
    job work;
    const task_kind *kind;
    request *asker; /* the engine's, not to be touched by `run` */
    const char *action, *who;
    const json_t *args;
    bool dry_run;
    int64_t now_ms, known_revision;
    creation_policy creation;
    char owner[OWNER_SIZE];

    store *on;
    db *sql;
    int64_t revision; /* of the change under way */
    json_t *raised;   /* counter ids and values, for the guard once they are committed */
    json_t *reply;
    fault why;
    feed changes;
};

void task_start(engine *core, request *r, const task_kind *kind);

#define task_refuse(t, ...) (fault_set(&(t)->why, __VA_ARGS__), NULL)

/* A change that is begun and never committed is rolled back. */
void task_begin(task *t);

/* Logs the change and commits it, unless this is a dry run. Takes `before` and `after`. */
void task_commit(task *t, const char *subject, json_t *before, json_t *after);

/* Reads a counter under lock, respelling `spec` as the table has it. */
void task_read_counter(task *t, counter_spec *spec, row_set *set);

/* Raises a locked counter to `value` if it is lower. */
bool task_raise(task *t, row_set *set, int64_t value);

/* The same for a counter that daemons cache, where numbers up to `value` may be reserved and still
 * unissued. The row's version moves even then, so they cannot be handed back; announce it too. */
bool task_cover(task *t, row_set *set, int64_t value);

/* Has every daemon drop what it has cached of a counter, or of EVERY_COUNTER, up to `value`. */
void task_announce_raise(task *t, const char *id, int64_t value);

/* The type's definition in the store, or NULL. `key` is its name there. */
json_t *task_definition(task *t, definition_kind kind, const char *name, char key[NAME_SIZE]);

/* Refuses a row that belongs to a gapless type, where moving the counter would leave a hole. */
bool task_may_move(task *t, const char *row);

/* Runs a listing's query with the request's offset and limit, and returns {rows, more}. Each letter
 * of `types` makes a column a string (s), integer (i), flag (b), time (t) or embedded JSON (j). */
json_t *task_page(task *t, const char *query, const char *types, const char *const *names);
json_t *task_row_json(const db_rows *rows, size_t row, const char *types, const char *const *names);
