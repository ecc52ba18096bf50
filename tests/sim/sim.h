/* Several daemons' real engines in one process, on one in-memory store that fails on cue.
 * Everything follows from the seed. */
#pragma once

#include "daemon/engine/engine.h"
#include "tests/unit/dice.h"

enum { DAEMONS = 3, TENANTS = 4, JOBS_MAX = 128 };

typedef struct {
    engine *engine; /* NULL while it is down */
    guard *guard;
    int run;      /* numbers every start of any daemon */
    bool crashed; /* so nothing that it says is heard */
    int64_t clock_shift_ms, paused_until_ms;
    job *queued[JOBS_MAX], *finished[JOBS_MAX];
    int queued_count, finished_count;
} sim_daemon;

typedef struct {
    uint64_t seed, digest;
    dice luck;
    bool tracing, faulty;
    bool restoring; /* since the backup: keys may be lost, and any counter may be refused */
    int64_t now_ms, outage_until_ms;
    int runs;
    sim_daemon daemons[DAEMONS];
} world;

extern world sim;

void sim_trace(const char *format, ...) PRINTF_LIKE(1);
void sim_violation(const char *format, ...) PRINTF_LIKE(1) __attribute__((noreturn));

/* faulty_store.c */
void sim_store_open(void);
void sim_store_close(void);
db *sim_store_direct(void); /* never fails */
void sim_run_a_job(sim_daemon *owner);
void sim_reference_write(void);
void sim_rewind(const char *row);
void sim_repair(void);
void sim_back_up(void);
void sim_restore(void);

/* checker.c: knows only what was committed and what clients were told. */
enum { REFERENCE_WRITER = 0, ANY_WRITER = -1 };

void checker_reset(void);
void checker_row_moved(const char *row, int64_t from, int64_t to, int writer);
void checker_value(const char *row, int64_t number, int writer, const char *key);
void checker_key(const char *key, const json_t *values);
void checker_no_holes(const char *row, int64_t last);

/* clients.c */
void clients_reset(void);
void clients_define(void);
void clients_send_something(sim_daemon *to);
void clients_change_something(sim_daemon *to);
void clients_check_service(void);

/* main.c: runs every daemon until no request waits. */
void sim_settle(void);
