/* Several daemons' real engines in one thread, on real stores that fail on cue. Time, scheduling
 * and faults all follow from seeds. The simulator does things; tests/explorer chooses and judges.
 */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/store/drivers/schemes/schemes.h"
#include "tests/unit/dice.h"

#include <glib.h>

enum { STORES = 2, DAEMONS = 5, WORKERS_IN_POOL = 4 };

/* Ten seconds before 2025-02-25, so that most histories cross a midnight. */
#define FIRST_MS INT64_C(1740441590000)

/* The manual gives a daemon this long to learn of a change that was made through another. */
enum { HEARING_MS = 2000 };

/* A throwaway database server, whose root has no password, and the simulator's own SQL for it. */
typedef struct {
    const char *driver;
    char *socket;     /* NULL if none was given */
    const char *url;  /* of a store, from its name and the socket */
    const char *home; /* a store that is always there */
    const char *create, *drop, *list_tables;
    const char *set_up, *clean_up; /* a connection: when it is new, and when a job has lost it */
    const char *be_patient;        /* lets a connection wait for locks */
    const char *before_skipping;   /* a statement that has SKIP LOCKED */
    const char *drop_keys, *make_keys; /* NULL if its dumps keep a key with its table */
} sim_server;

typedef struct {
    const char *name;
    const sim_server *server;  /* NULL for SQLite */
    const char *collation;     /* of pk_seed on MariaDB; else NULL */
    const char *adopted_table; /* makes pk_seed before any daemon starts; or NULL */
    bool minds_case;
} store_kind;

typedef struct {
    const store_kind *kind;
    store_url url;
    char name[48];
    db direct;           /* the simulator's own connection, which never fails */
    GQueue idle;         /* connections that no job is using */
    bool in_transaction; /* on SQLite, where all jobs share the direct connection */
    GQueue backup;       /* for each table in name order, the SQL that brings its rows back */

    /* The server that daemons take it for, and the same as SQL. */
    server_facts facts;
    char server[24], started[24], is_weak[4];
    bool may_be_copy;
    db_driver faulty;
} sim_store;

typedef struct {
    store view;
    bool busy;
} sim_worker;

typedef struct {
    const char *name;
    sim_store *store;
    engine *engine;         /* NULL while it is down */
    high_water *high_water; /* its state dir; NULL until it first starts, and after that is lost */
    int run;                /* numbers every start of any daemon */
    int state_dir;          /* the run that made it */
    bool crashed;           /* so nothing that it says is heard */
    int64_t clock_shift_ms, paused_until_ms, cut_until_ms;
    GQueue queued, finished;
    sim_worker workers[POOL_COUNT][WORKERS_IN_POOL];
} sim_daemon;

/* A request and its reply, as the client saw them. */
typedef struct {
    json_t *request, *reply; /* no reply yet, or none ever if the daemon crashed */
    sim_store *store;
    int run, state_dir;
    bool plain_route;   /* as /getSerialNum, which passes over fields that it has no use for */
    int sent, answered; /* moments; `answered` is INT_MAX until the client stops waiting */
    int64_t sent_ms, answered_ms;
    int64_t heard_ms; /* when it was sent, every daemon knew of the changes up to this time */
    bool untroubled;  /* no fault, pause or race came near it */
    int64_t clock_shift_ms;
} exchange;

typedef enum {
    CALM,   /* jobs run whole, and in order */
    RACES,  /* other jobs run between a job's statements */
    FAULTS, /* and statements and their replies get lost */
} weather;

typedef struct {
    sim_store stores[STORES];
    sim_daemon daemons[DAEMONS];
    sim_daemon *working; /* whose job is running */
    int depth;           /* of jobs within jobs */
    int runs;

    int64_t now_ms; /* Unix time, by the stores' clock */
    int64_t troubled_until_ms, heard_ms;
    int64_t faulty_ms; /* when statements were last being lost */
    int moments;       /* orders whatever happens, also within one millisecond */

    weather weather;
    dice luck;
    int race_odds; /* against another job running before a statement */

    GPtrArray *exchanges;
    int unanswered;
    void (*on_sent)(const exchange *);
    void (*on_answered)(const exchange *);
} world;

extern world sim;

/* chance.c */
extern bool sim_tracing;
void sim_trace(const char *format, ...) PRINTF_LIKE(1);
void sim_give_up(const char *format, ...) PRINTF_LIKE(1) __attribute__((noreturn));
void sim_seed_libraries(void);

/* world.c */
void sim_begin(void);
void sim_end(void);
sim_daemon *sim_daemon_named(const char *name); /* or NULL */
void sim_start(sim_daemon *self);               /* unless it is running */
void sim_stop(sim_daemon *self);
void sim_crash(sim_daemon *self);
void sim_lose_state_dir(sim_daemon *self);
void sim_wake(sim_daemon *self);
void sim_trouble_until(int64_t until_ms);
void sim_wait(int64_t ms);
bool sim_await_replies(void); /* false if some never come */
void sim_maybe_interleave(void);

/* requests.c. A reply to `id` has `runs` of [first, last] in place of `ids`. */
const exchange *sim_send(sim_daemon *to, const json_t *request, bool plain_route);
const exchange *sim_ask(sim_daemon *to, const json_t *request); /* and waits */
exchange *sim_new_exchange(sim_store *on, const json_t *request);
void sim_answer(exchange *asked, json_t *TAKEN reply);
void sim_free_exchange(void *TAKEN asked);

/* stores.c */
extern const store_kind store_kinds[]; /* ends with a NULL name */
extern sim_server sim_mariadb, sim_postgresql;
const store_kind *store_kind_named(const char *name);
db *sim_store_direct(sim_store *self); /* opens it at its first use */
void sim_store_close(sim_store *self);
void sim_leave_server(void);
void sim_back_up(sim_store *self);
void sim_restore(sim_store *self, int most_tables); /* of those that it has yet to */
void sim_set_keys(sim_store *self, bool are_there);
const char *sim_row_at(sim_store *self, int place); /* of pk_seed, going round; NULL if empty */
void sim_lower_row(sim_store *self, const char *row);
void sim_java_issues(sim_store *self, const char *type);
bool sim_collation_equates(const char *collation, const char *a, const char *b);

/* drivers.c */
const db_driver *sim_real_driver(const sim_store *of);
const db_driver *sim_faulty_driver(sim_store *of);
void sim_set_server(sim_store *of, server_facts server);
void sim_set_store_clock(void);
void sim_lend_connection(sim_store *from, db *to);
void sim_take_connection_back(sim_store *to, db *from);

/* console.c: `pkseed export` and `pkseed import`, on one file. False if the command fails. */
bool sim_export(sim_daemon *from, const char *scope);
bool sim_import(sim_daemon *into);
void sim_remove_export(void);
