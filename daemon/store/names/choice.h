/* Which name a spelling has, given the spellings that are like it. It touches no store. */
#pragma once

#include "common/model/name.h"

enum { SPELLINGS_MAX = 100 }; /* of one name, that fold alike or that the collation equates */

typedef enum {
    NAME_STORED,       /* pk_name has this spelling */
    NAME_NEW_SPELLING, /* of a name that it has */
    NAME_NEW,
    NAME_REFUSED,
} name_state;

/* A row of pk_name, in a list. */
typedef struct known_spelling {
    const char *spelling, *name;
    bool folds;     /* other spellings that fold alike have this name too */
    bool is_stored; /* or else it is about to be */
    const struct known_spelling *next;
} known_spelling;

typedef struct {
    const char *spelling;
    bool ignores_case; /* the store takes ASCII letter case for no difference at all */
    bool apart;        /* it was a name of its own elsewhere, so folding alike is not enough */

    const known_spelling *folding_alike, *collating_alike;
    const char *row; /* the row of pk_seed that the table takes it for, or NULL */
} name_evidence;

typedef struct {
    name_state state;
    const char *name; /* its first spelling; NULL if that is yet to be this one */
} name_choice;

/* The exact spelling decides, or else the collation of pk_seed and the folded form, if they agree.
 */
name_choice name_choose(const name_evidence *evidence, fault *why);
