/* Asking the server how pk_seed compares names. Nothing here imitates a collation: the server gives
 * a digest for each text, and two texts are one to the table if their digests are equal. */
#pragma once

#include "daemon/store/store.h"

/* Whether pk_seed takes more texts for the same than their keys do. */
bool collation_equates_more(const store *store);

typedef struct {
    const char *text;
    bool is_type; /* so it may have a row of its own; a scope ends the name of a row */

    const char *digest; /* NULL without such a collation, or if the table cannot hold the text */
    const char *row;    /* the row of pk_seed that it would find, or NULL */
} collation_question;

typedef struct {
    collation_question *questions;
    size_t count;
    const db_rows **answers, **spellings; /* for each slice of the questions */
    size_t slices;
} collation_inquiry;

/* Queued. With the digests come the rows of pk_name that have one of them, as `spellings`: the
 * digest, and then these columns. */
collation_inquiry collation_ask(store *store, collation_question *questions, size_t count,
                                const char *columns);

/* False if pk_name's digests are from another collation than this worker knows. */
bool collation_take(store *store, const collation_inquiry *inquiry);

/* Works the digests of pk_name out again, if the collation has changed. */
void collation_follow(store *store);

/* Refuses a collation for pk_seed that would take two of its names, or rows, for one. */
bool collation_check_other(store *store, const char *collation, fault *why);
