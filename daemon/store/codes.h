/* Grade-code counters, and what the store can tell about a code. */
#pragma once

#include "daemon/store/rows.h"

typedef struct {
    const char *type;
    rule grades;
    bool defined;
    int64_t revision;
} code_tree;

/* Settles the rule between the type's definition, which may be NULL, and the one in a request. */
bool codes_choose_rule(const char *type, const rule *defined, const char *given, rule *chosen,
                       fault *why);

/* The counter of the children of `code`'s first `depth` levels. */
bool codes_spec(const store *on, const code_tree *tree, const char *code, int depth,
                counter_spec *spec, fault *why);

/* Whether a code of `depth` levels was claimed, or lies within what its counter has passed. */
bool codes_taken(store *on, const code_tree *tree, const char *code, int depth);

/* True unless the rule requires parents and this one is known not to exist. */
bool codes_parent_exists(store *on, const counter_spec *children, const rule *grades, fault *why);
