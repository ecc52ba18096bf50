/* This daemon's copy of the definitions. It may lag the store: every batch names the revision that
 * it was made from, and a reservation is turned back if its definition has changed since. */
#pragma once

#include "daemon/runtime/tallies.h"
#include "daemon/store/definitions.h"

#include <uthash.h>

enum { CATALOG_KINDS = KIND_LAYOUT + 1 };

typedef struct definition {
    UT_hash_handle hh;
    char *key, *name;
    int64_t revision;
    bool unreadable; /* so its type issues nothing */
    definition_body as;
    day_facts today; /* in a serial type's zone, as worked out in `today_minute` */
    int64_t today_minute;
    type_tally *tally; /* once it has been used */
} definition;

typedef struct {
    definition *all[CATALOG_KINDS];
    json_t *closings;  /* days, by their keys */
    json_t *retired;   /* the groups of each one's rows, by its key */
    store_state state; /* as of these definitions; its revision is -1 until they are known */
    bool ignores_case;
    bool took_leaf, took_tinyid;
} catalog;

/* Forgets all but the built-in layouts. */
void catalog_reset(catalog *catalog);
void catalog_free(catalog *catalog);
void catalog_put(catalog *catalog, definition_kind kind, const char *key, const json_t *body,
                 int64_t revision);

/* Layout names always ignore case; the others do as the counter table does. */
void catalog_key(const catalog *catalog, definition_kind kind, const char *name,
                 char key[NAME_SIZE]);
definition *catalog_find(const catalog *catalog, definition_kind kind, const char *name);

int64_t catalog_count(const catalog *catalog, definition_kind kind); /* those that are stored */

/* catalog_find for issuing: `*found` may be NULL, but is never unreadable. */
bool catalog_consult(const catalog *catalog, definition_kind kind, const char *name,
                     definition **found, fault *why);

void catalog_close(catalog *catalog, const char *key, int before);
int catalog_closed_before(const catalog *catalog, const char *type, const char *scope); /* or 0 */

void catalog_retire(catalog *catalog, const char *key, const json_t *notice); /* or restore */
bool catalog_is_retired(const catalog *catalog, const char *type);
