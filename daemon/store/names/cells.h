/* Resolving the names within stored texts, such as a counter's row or a key's space, for texts that
 * come from outside: an operator, another service, an export, or an earlier format. */
#pragma once

#include "common/model/name_places.h"
#include "daemon/store/names/names.h"

typedef struct {
    name_place place;
    const char *text;

    /* These last until the job ends. */
    const char *resolved; /* the text, with each name's own spelling */
    name names[NAME_KINDS];
    bool is_serial;
} name_cell;

typedef enum {
    CELLS_LOOK_UP, /* a spelling that is not known stays as it is, and so does one that is refused
                    */
    CELLS_RECORD,  /* in a transaction */
    CELLS_KEEP,    /* likewise, but each spelling was in use, and folding merges it with no other */
} cell_mode;

bool cells_resolve(store *store, name_cell *cells, size_t count, cell_mode mode, fault *why);
