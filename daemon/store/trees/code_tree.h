/* One tree of grade codes: a type's, or one scope's of it. */
#pragma once

#include "common/model/codes/code_text.h"
#include "daemon/store/records/rows.h"

typedef struct {
    name type;
    name scope;
    const char *key; /* the counter_scope_name of theirs */
    rule rule;
    bool defined;
} code_tree;

/* It lasts until the job ends, and points to the names. */
code_tree *code_tree_new(store *store, name type, name scope, const rule *rule, bool defined);

/* The tree that a defined type's row belongs to, and the parent whose children it counts. The
 * row must have its names' own spellings. */
code_tree *code_tree_of_row(store *store, const char *row, const rule *rule, grade_code *parent);

bool code_tree_counter(store *store, const code_tree *tree, const grade_code *parent,
                       counter_spec *spec, fault *why);
