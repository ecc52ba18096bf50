/* Work for the store. The engine makes a job, a worker runs it, and the engine reads the result:
 * nothing else is shared between them. */
#pragma once

#include "daemon/store/guard.h"

#include <stdatomic.h>

enum { STORE_FORMAT = 1 };

/* One worker's view. */
typedef struct {
    db sql;
    guard *memory;
    table_facts facts; /* read when first needed */
    void (*pause)(int64_t ms);
} store;

/* Each lane has workers of its own, so a long listing or import delays no reservation. */
typedef enum { LANE_RESERVE, LANE_HEARTBEAT, LANE_READ, LANE_CHANGE, LANE_COUNT } lane;

struct engine;
typedef struct job job;
struct job {
    job *prev, *next;
    lane lane;
    void (*run)(job *, store *);          /* on a worker; runs again after a lost race */
    void (*done)(job *, struct engine *); /* on the engine's thread; frees the job */
    atomic_bool abandoned;                /* nobody waits for it, so do not begin */
    int races;                            /* lost so far */
    db_status status;
    char error[sizeof((db *)0)->error];
    int64_t took_us;
};

void store_run(store *on, job *work);

/* Reads what pk_seed is like now, and fails if it is of no use. */
void store_describe(store *on);

/* Creates whatever tables are missing. */
void store_open(store *on);

/* The name under which the cache, the definitions and the guard know a row or type. */
void store_key(bool ignores_case, const char *name, char key[NAME_SIZE]);
bool store_same_key(bool ignores_case, const char *a, const char *b);
