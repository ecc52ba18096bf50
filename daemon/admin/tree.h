/* The tree of grade codes that a request is about. */
#pragma once

#include "daemon/admin/task.h"
#include "daemon/store/claims.h"

/* `key` is the type's name in the store. */
bool tree_load(task *task, code_tree *tree, char key[NAME_SIZE]);

/* A code is checked as a parent is, but a bad one is a bad request. */
bool tree_depth(task *task, const code_tree *tree, const char *code, int *depth);
