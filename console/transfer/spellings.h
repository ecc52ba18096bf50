/* The spellings of an export, grouped into the names that they had in its store. */
#pragma once

#include "common/model/name.h"
#include "console/transfer/likeness.h"

typedef struct exported_spelling {
    name_kind kind;
    char *text;
    struct exported_spelling *same; /* an earlier spelling of its name; NULL in the first */
    size_t order;
    bool folds;

    /* These two are set in a name's first spelling. */
    bool is_bound; /* to a definition or to records, so it must not merge with another name */
    char *lands;   /* what the store that imports it has said: see store.import */
} exported_spelling;

typedef struct {
    likeness level;
    GPtrArray *all;
    GHashTable *by_key[NAME_KINDS][LIKENESSES];
} spelling_list;

void spellings_init(spelling_list *self, likeness level);
void spellings_free(spelling_list *self);

/* The nearest one, or NULL. */
exported_spelling *spellings_find(const spelling_list *self, name_kind kind, const char *text);

/* As a row of pk_name has it. */
void spellings_add_listed(spelling_list *self, name_kind kind, const char *text, const char *first,
                          bool folds);

/* It has the name of the nearest one, if there is any. */
exported_spelling *spellings_add(spelling_list *self, name_kind kind, const char *text);

void spellings_join(exported_spelling *a, exported_spelling *b);
exported_spelling *spellings_first(exported_spelling *spelling);

/* Two that are so alike, and have different names. */
bool spellings_find_pair(const spelling_list *self, likeness level,
                         const exported_spelling *pair[2]);

/* Rows of pk_name for store.import, in the order of `all`. */
json_t *spellings_to_rows(const spelling_list *self);
