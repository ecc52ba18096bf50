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

/* Has guard.db remember a code that no counter gives, whoever wrote it. */
void claims_remember(store *store, const code_tree *tree, const grade_code *code);

/* Always false. */
bool claims_refuse_orphan(const code_tree *tree, const grade_code *parent, fault *why);

/* Those of all a type's trees, as [tree's key, plain code]. */
json_t *claims_of_type(store *store, name type, int64_t most);
size_t claims_longest(store *store, name type); /* the length of the longest of those */

/* The claims among a parent's children that its level would also issue. Besides its zero, those are
 * letters that were claimed while the type had no masks, and that a recovery or an import has
 * brought in since. */
typedef struct {
    bool has_zero;
    int64_t highest; /* or 0 */
} claimed_numbers;

claimed_numbers claims_in_turn(store *store, const code_tree *tree, const grade_code *parent);

/* Of a parent's children that were given by hand: how many there are, and a page of them. */
int64_t claims_count(store *store, const code_tree *tree, const grade_code *parent);
json_t *claims_list(store *store, const code_tree *tree, const grade_code *parent, int64_t offset,
                    int64_t limit);
