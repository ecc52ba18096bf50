/* pk_claim: grade codes given by hand, which no counter covers. With the counters, it tells whether
 * a code of a tree that has no register has been taken. */
#pragma once

#include "daemon/store/trees/code_tree.h"

/* Whether a code was claimed, or lies within what its counter has passed. */
typedef struct {
    const code_tree *tree; /* NULL for no question */
    grade_code code;
    bool taken;
} code_question;

void claims_answer(store *store, code_question *questions, size_t count);

/* Always false. */
/* Has guard.db remember a code that no counter gives, whoever wrote it. */
void claims_remember(store *store, const code_tree *tree, const grade_code *code);

bool claims_refuse_orphan(const code_tree *tree, const grade_code *parent, fault *why);

/* Those of all a type's trees, as [tree's key, plain code]. */
json_t *claims_of_type(store *store, name type, int64_t most);

/* Of a parent's children: how many there are, and a page of them. */
int64_t claims_count(store *store, const code_tree *tree, const grade_code *parent);
json_t *claims_list(store *store, const code_tree *tree, const grade_code *parent, int64_t offset,
                    int64_t limit);
