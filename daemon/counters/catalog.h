/* This daemon's copy of the definitions. It may lag the store: every batch names the revision that
 * it was made from, and a reservation is turned back if its definition has changed since. */
#pragma once

#include "daemon/counters/name_cache.h"
#include "daemon/counters/series_cache.h"
#include "daemon/runtime/type_totals.h"
#include "daemon/store/records/closings.h"

#include <glib.h>
#include <uthash.h>

enum { CATALOG_KINDS = KIND_LAYOUT + 1 };

typedef struct definition {
    UT_hash_handle hh;
    char *key;
    char *name;
    int64_t revision;
    bool unreadable; /* so its type issues nothing */
    definition_body as;
    json_t *body; /* as it is stored, of a serial type that has dates or series of their own */
    series_rules rules;  /* for a series that has no record of its own */
    bool has_no_keys;    /* it is cached, and the ledger was found to have nothing of it */
    type_totals *totals; /* once it has been used */
} definition;

typedef struct {
    definition *all[CATALOG_KINDS];
    GHashTable *closings; /* by their keys */
    json_t *holds;        /* revisions by their keys; negative for a release */
    json_t *retired;      /* the groups of each one's rows, by its key */
    json_t *printed;      /* see KIND_PRINTED */
    json_t *stopped;      /* the records of retired scopes, by their keys */
    name_cache *names;
    series_cache *series;
    store_state state; /* as of these definitions; its revision is -1 until they are known */
    bool ignores_case;
    bool took_leaf;
    bool took_tinyid;
} catalog;

/* Forgets all but the built-in layouts. */
void catalog_reset(catalog *catalog);
void catalog_free(catalog *catalog);
void catalog_put(catalog *catalog, definition_kind kind, const char *key, const json_t *body,
                 int64_t revision);

definition *catalog_find(const catalog *catalog, definition_kind kind, name type);

/* For a key that is cut from a row's. */
definition *catalog_find_key(const catalog *catalog, definition_kind kind, const char *key);

/* Layouts are named in ASCII, and ignore letter case on every store. */
definition *catalog_find_layout(const catalog *catalog, const char *layout);

static inline name definition_name(const definition *known) {
    return (name){known->name, known->key};
}

int64_t catalog_count(const catalog *catalog, definition_kind kind); /* those that are stored */

/* Refuses a definition that is unreadable. NULL passes. */
bool catalog_check_readable(const definition *known, fault *why);

/* Whether the type's series are looked up one by one. */
bool catalog_needs_lookups(const definition *known);

/* The key of a series: without the scope, if the type has no place for one. */
void catalog_series_key(const definition *known, const char *scope_key, char key[NAME_SIZE]);

/* For a serial type that is readable. False if the series must be looked up, or is damaged. */
bool catalog_view(const catalog *catalog, const definition *known, const char *scope_key,
                  series_view *view);

bool catalog_has_ranges(const catalog *catalog);

void catalog_stop_scope(catalog *catalog, const char *key, const json_t *record); /* or restore */

void catalog_close(catalog *catalog, const char *key, closing closed);
int catalog_closed_before(const catalog *catalog, name type, name scope); /* or 0 */

/* See records/holds.h. */
void catalog_hold(catalog *catalog, const char *key, bool is_on, int64_t revision);
bool catalog_is_held(const catalog *catalog, name type, name scope);
int64_t catalog_count_holds(const catalog *catalog);
bool catalog_holds_all(const catalog *catalog);

void catalog_retire(catalog *catalog, const char *key, const json_t *broadcast); /* or restore */
bool catalog_is_retired(const catalog *catalog, name type);

void catalog_keep_printed(catalog *catalog, const char *key, const char *printed);

/* How a serial type prints a scope, given as its counter's row has it. `room` may be used. */
const char *catalog_printed_scope(const catalog *catalog, const definition *known,
                                  const char *scope, char room[NAME_SIZE]);
