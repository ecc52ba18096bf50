/* pk_scope: how each scope of a type was first spelled, so that every period prints it alike. */
#pragma once

#include "daemon/store/records/rows.h"

/* Starts zeroed. It does nothing on a store of format 1, or where letter case makes another scope.
 */
typedef struct {
    bool kept;
    buffer wanted;
    const db_rows *asked;
    json_t *known, *added; /* spellings by name */
} scope_book;

scope_book scopes_open(const store *store);
void scopes_close(scope_book *book);

/* Each takes the name of a serial's row, and passes over one that has no scope. */
void scopes_want(store *store, scope_book *book, const char *row);
const char *scopes_spelling(store *store, scope_book *book, const char *row); /* or NULL */
void scopes_add(store *store, scope_book *book, const char *row);

void scopes_ask(store *store, scope_book *book);   /* queued: for those wanted */
void scopes_write(store *store, scope_book *book); /* queued: those added */

/* A copy of the row's name, with its scope as the book spells it. It lasts until the job ends. */
const char *scopes_respell(store *store, scope_book *book, const char *row);
