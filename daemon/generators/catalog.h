/* This daemon's copy of the definitions. It may lag the store: every reservation names the revision
 * it was made from, and the store refuses it if its definition has changed since. */
#pragma once

#include "daemon/store/change.h"

#include <uthash.h>

enum { CATALOG_KINDS = KIND_LAYOUT + 1 };

typedef struct {
    UT_hash_handle hh;
    char *key, *name;
    int64_t revision;
    bool unreadable; /* so its type issues nothing */
    union {
        serial_type serial;
        rule grades;
        layout plan;
    };
    date today; /* in a serial type's zone, as worked out in `today_minute` */
    int64_t today_minute;
} definition;

typedef struct {
    definition *all[CATALOG_KINDS];
    int64_t revision;
    bool ignores_case;
} catalog;

/* Forgets all but the built-in layouts. */
void catalog_reset(catalog *known);
void catalog_free(catalog *known);
void catalog_put(catalog *known, definition_kind kind, const char *key, const json_t *body,
                 int64_t revision);

/* Layout names always ignore case; the others do as the counter table does. */
void catalog_key(const catalog *known, definition_kind kind, const char *name, char key[NAME_SIZE]);
definition *catalog_find(const catalog *known, definition_kind kind, const char *name);

/* catalog_find for issuing: `*found` may be NULL, but is never unreadable. */
bool catalog_consult(const catalog *known, definition_kind kind, const char *name,
                     definition **found, fault *why);
