/* pk_claim: grade codes given by hand, which no counter covers. With the counters, it tells whether
 * a code has been taken. */
#pragma once

#include "daemon/store/rows.h"

typedef struct {
    const char *type;
    rule rule;
    bool defined;
} code_tree;

/* The counter of the children of `code`'s first `depth` levels. */
bool claims_counter_of(store *store, const code_tree *tree, const char *code, int depth,
                       counter_spec *spec, fault *why);

/* Whether a code was claimed, or lies within what its counter has passed. */
typedef struct {
    const code_tree *tree;
    const char *code; /* NULL for no question */
    int depth;
    bool taken;
} code_question;

code_question claims_ask_about_parent(store *store, const char *row, const rule *rule);
void claims_answer(store *store, code_question *questions, size_t count);
bool claims_refuse_orphan(const char *row, fault *why); /* always false */

/* Returns how many of the object's keys were new. */
int64_t claims_record(store *store, const char *type_key, json_t *codes);
bool claims_any(store *store, const char *type_key);

/* Those of one length that begin with `parent`: how many there are, and a page of them. */
int64_t claims_count(store *store, const char *type_key, const char *parent, size_t length);
json_t *claims_list(store *store, const char *type_key, const char *parent, size_t length,
                    int64_t offset, int64_t limit);
