/* What a daemon remembers outside its store: who it is, how far it has reserved each counter, and
 * whatever else a store must not lose if nothing is to repeat. Any thread may call these.
 *
 * A failure here is reported on `caller`, so that the job in hand fails and issues nothing. */
#pragma once

#include "daemon/store/drivers/db.h"

enum { OWNER_SIZE = 33, HIGH_WATER_FORMAT = 3 };

/* How long daemons that are gone, and pruned counters, are remembered. */
#define HIGH_WATER_MEMORY_MS (INT64_C(30) * 24 * 3600 * 1000)

typedef struct high_water high_water;

typedef struct {
    int64_t value;
    int64_t reset; /* the stamp of the counter's last reset; a later one voids the mark */
} high_water_mark;

/* Creates the file if there is none. NULL for `path` keeps it in memory, for tests. */
high_water *high_water_open(const char *path, fault *why);
void high_water_close(high_water *high_water);

/* marks.c */

typedef struct {
    const char *counter;
    high_water_mark mark;
} high_water_entry;

/* Fills in the marks of the counters that have one. */
void high_water_read(high_water *high_water, db *caller, high_water_entry *entries, size_t count);
void high_water_raise(high_water *high_water, db *caller, int64_t fence,
                      const high_water_entry *entries, size_t count);
void high_water_lower(high_water *high_water, db *caller, int64_t fence,
                      const high_water_entry *entries, size_t count);

/* Has a counter's mark go by another key in its table. If that has one too, the higher stays. */
void high_water_rename(high_water *high_water, db *caller, const char *table, const char *from,
                       const char *to);

/* A file of format 1 has its marks under the spellings that the rows had. It has the present format
 * once they go by their names. */
bool high_water_is_outdated(high_water *high_water, db *caller);
void high_water_set_current(high_water *high_water, db *caller);

/* For pruned counters: forgets those that were first given here HIGH_WATER_MEMORY_MS ago. */
void high_water_forget(high_water *high_water, db *caller, const high_water_entry *entries,
                       size_t count, int64_t now_ms);

/* The next counters' names in order, as a JSON array. */
json_t *high_water_list(high_water *high_water, db *caller, const char *after, int64_t most);

/* daemons.c */

typedef struct {
    int64_t id;
    int64_t started;
    bool is_weak;
} server_facts;

typedef struct {
    char owner[OWNER_SIZE];
    int64_t store_id; /* 0 until it has seen one */

    /* As of the last heartbeat that the store accepted. */
    int64_t beat;
    server_facts server;
    bool awaits_recovery;

    /* How far its copy of the definitions goes. */
    int64_t recoveries;
    int64_t revision;

    /* Raised when the store turns out to have changed. A job that began under a lower one may have
     * committed on the old server, too late to be put back, so it fails when it comes to write
     * here. */
    int64_t fence;
} high_water_visit;

high_water_visit high_water_last_visit(high_water *high_water);
void high_water_new_identity(high_water *high_water, db *caller);
void high_water_adopt_store(high_water *high_water, db *caller, int64_t store_id);

/* Takes a heartbeat's part of it, and the fence. Also flushes the file to disk: between flushes,
 * only a loss of power can lose a mark. */
void high_water_set_visit(high_water *high_water, db *caller, const high_water_visit *visit);

/* The daemons that this one has seen, itself too, each with the last of its heartbeats. */
typedef struct {
    const char *owner;
    int64_t beat;
    int64_t seen_ms;
    int node;
} high_water_daemon;

/* `recoveries` is the store's count of them: a later one covers what these daemons have done. */
void high_water_note_daemons(high_water *high_water, db *caller, const high_water_daemon *seen,
                             size_t count, int64_t recoveries);

void high_water_forget_daemons(high_water *high_water, db *caller, int64_t now_ms);

/* {beat, recoveries, node} by owner. */
json_t *high_water_daemons(high_water *high_water, db *caller);

/* records.c */

typedef struct {
    const json_t *changes; /* as a change list has them */
    bool whole;
    int64_t revision;
    int64_t recoveries; /* after another, the store's definitions take the place of these */
} high_water_changes;

void high_water_follow(high_water *high_water, db *caller, int64_t fence,
                       const high_water_changes *seen);

/* The next {key, body, revision} of a kind, in order of their keys. */
json_t *high_water_definitions(high_water *high_water, db *caller, const char *kind,
                               const char *after, int64_t most);

/* These are stored, and so never change. */
typedef enum {
    NOTE_TYPE,  /* a name's first spelling */
    NOTE_SCOPE, /* likewise */
    NOTE_CLAIM, /* a row of pk_claim: its tree and its code */
    NOTE_CODE,  /* a row of pk_code that no counter gives: its name and its printed code */
} note_kind;

void high_water_add_note(const high_water *high_water, buffer *notes, note_kind kind,
                         const char *text, const char *detail);
void high_water_save_notes(high_water *high_water, db *caller, int64_t fence, const buffer *notes);

/* The next {text, detail} in order. `after` is the last of the page before, or NULL. */
json_t *high_water_notes(high_water *high_water, db *caller, note_kind kind, const json_t *after,
                         int64_t most);

/* For definitions that were looked up, and came in no change list. */
void high_water_keep_definitions(high_water *high_water, db *caller, int64_t fence,
                                 const json_t *changes);
