/* The tree of grade codes that a request is about. All of it lasts as long as the task runs. */
#pragma once

#include "daemon/admin/task.h"
#include "daemon/store/trees/claims.h"
#include "daemon/store/trees/register.h"

enum { SUBTREE_MAX = 100000 }; /* codes in one move or retirement */

/* Each returns NULL if it refuses. The second needs a register, and the third a definition, since
 * it passes over the request's `rule`. */
const code_tree *tree_load(task *task, spelling type);
const code_tree *tree_load_registered(task *task, spelling type);
const code_tree *tree_load_as_defined(task *task, spelling type);

/* A code is read as a parent is, but a bad one is a bad request. */
bool tree_read_code(task *task, const code_tree *tree, const char *printed, grade_code *code);

/* One that has room for children. `printed` is NULL for the top. */
bool tree_read_parent(task *task, const code_tree *tree, const char *printed, grade_code *parent);

/* The request's `code` in the register, or NULL with not_found. To change it, its ancestors are
 * locked too, and `*under_retired` says whether one of them is retired. */
const code_record *tree_lock_record(task *task, const code_tree *tree, bool *under_retired);

/* Children that are being added to one parent. */
typedef struct {
    const code_tree *tree;
    grade_code parent;
    row_set *counter;
    claimed_numbers claimed;
    row_set *gaps; /* the tree's gap mark, once that is locked */
} child_allocation;

/* Checks that the parent takes children, and locks it and their counter. */
bool tree_open_child_allocation(task *task, const code_tree *tree, const grade_code *parent,
                                child_allocation *out);

/* Whether the parent's next child is the zero of a level that starts there. `reached` is the value
 * of its counter. */
bool tree_zero_is_next(task *task, const code_tree *tree, const grade_code *parent,
                       int64_t reached);

/* The next numbers that the counter would give, or that `fill` would. The first may be 0. */
bool tree_next_numbers(task *task, const child_allocation *siblings, int64_t *numbers,
                       size_t count);

/* Moves the counter, or the gap mark, for a child with this number, which is 0 for one by hand too.
 * Call it for each child before anything is written, and close the allocation just before the
 * commit. */
bool tree_note_child(task *task, child_allocation *siblings, int64_t number);
bool tree_close_child_allocation(task *task, child_allocation *siblings);

/* For one code, or one request's. */
void tree_register(task *task, db_writing how, const code_tree *tree, const code_record *records,
                   size_t count);

/* Locks the gap mark. Raising it is left to the caller. */
row_set *tree_lock_gaps(task *task, const code_tree *tree);

/* False if the request is refused, or its key has been used. */
bool tree_open_for_new_key(task *task, const code_tree *tree, const grade_code *parent,
                           child_allocation *out);

/* The request's key. Finding gives NULL if it has none or is new. */
const ledger_entry *tree_find_key(task *task, const code_tree *tree, const char *key);
bool tree_record_key(task *task, const child_allocation *siblings, const char *key,
                     const char *terms, int64_t first, int64_t last);
json_t *tree_refuse_key(task *task, const ledger_entry *earlier); /* always NULL */

/* The counters of every defined tree, with their floors, and with their values as targets. */
size_t tree_all_counters(task *task, row_set ***sets);

size_t tree_counters(task *task, const code_tree *tree, row_set ***sets); /* of one, likewise */

/* The top has a record only while its tree takes no codes. Its `moved_to` is the type that the tree
 * has been widened into; without one, its label is the tree that is being copied in. */
const code_record *tree_read_top(task *task, const code_tree *tree);

/* Refuses a tree whose top has a record. */
bool tree_check_open(task *task, const code_tree *tree);

/* For gap marks that a restore has taken back: puts a no-reuse floor at every counter of their
 * trees. */
void tree_close_lost_gaps(task *task, row_set **marks, size_t count);
