/* One tree of grade codes: a type's, or one scope's of it. */
#pragma once

#include "common/model/codes/code_text.h"
#include "daemon/store/records/rows.h"

typedef struct {
    const char *type, *scope; /* `scope` is NULL or empty for none */
    const char *key;          /* the store_key of its counter_scope_name */
    rule rule;
    bool defined;
} code_tree;

/* It lasts until the job ends, and points to the names. */
code_tree *code_tree_new(store *store, const char *type, const char *scope, const rule *rule,
                         bool defined);

/* The tree that a defined type's row belongs to, and the parent whose children it counts. */
code_tree *code_tree_of_row(store *store, const char *row, const rule *rule, grade_code *parent);

bool code_tree_counter(store *store, const code_tree *tree, const grade_code *parent,
                       counter_spec *spec, fault *why);
