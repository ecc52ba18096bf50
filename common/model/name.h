/* The identity of a type or a scope, as opposed to the ways in which people spell it.
 *
 * Only the store can say which name a spelling has: see daemon/store/names. This file has the parts
 * that need no store. */
#pragma once

#include "common/base/text.h"

typedef enum { NAME_TYPE, NAME_SCOPE, NAME_KINDS } name_kind;

extern const char *const name_kind_names[NAME_KINDS];

/* Two names are the same if their keys have the same bytes. Both texts are NULL for no name. */
typedef struct {
    const char *text; /* as it was first spelled, and as rows of pk_seed have it */
    const char *key;  /* as the other tables have it */
} name;

bool name_equal(name a, name b);

/* Unicode's NFKC_Casefold, without white space at either end. To be freed. */
char *name_fold(const char *spelling);

/* Of the folded form, which can be many times as long as its spelling. */
enum { NAME_DIGEST_SIZE = 33 };
void name_digest(const char *spelling, char digest[NAME_DIGEST_SIZE]);

/* Copies the spelling without Unicode's white space at its ends. */
void name_trim(const char *spelling, char trimmed[NAME_SIZE]);

/* Under `exact_scopes` a scope is spelled with a mark at its end, which differs with letter case
 * and which no collation can ignore. The marked spelling is then resolved as any other. */
void name_mark_exact(const char *spelling, char marked[NAME_SIZE]);
size_t name_length_unmarked(const char *marked);
